package diskroom

import (
	"cmp"
	"slices"

	"ballast/cluster"
)

// Replica is one that may be moved to another of its broker's directories.
type Replica struct {
	cluster.PartitionID
	Dir        string
	Size, Need int64
}

// Shift is the move of a replica to a directory.
type Shift struct {
	Replica
	To string
}

// unit is a disk as far as evenness goes: one or more directories, with the bytes that they will end with.
type unit struct {
	dirs        []*Dir
	used, total float64
	replicas    []Replica // the largest first
}

func (u *unit) share() float64 { return u.used / u.total }

// units leaves out the directories that take no replicas. Those that may share a file system are one unit, unless
// they hold nothing: empty disks cannot be told apart, and most likely have just been added.
func (b *Broker) units() []*unit {
	var units []*unit
	shared := map[*volume]*unit{}
	for _, d := range b.Dirs {
		if !d.Open() || !d.Share().Known {
			continue
		}
		bare := !slices.ContainsFunc(b.Dirs, func(other *Dir) bool { return other.volume == d.volume && other.Bytes.Value > d.Total.Value/100 })
		if u := shared[d.volume]; u != nil && !bare {
			u.dirs = append(u.dirs, d)
			continue
		}
		shared[d.volume] = &unit{dirs: []*Dir{d}, used: float64(d.Used.Value + d.Arriving), total: float64(d.Total.Value)}
		units = append(units, shared[d.volume])
	}
	return units
}

// Even moves replicas off the fullest disk until that is within the tolerance of the broker's mean, both as shares of
// a disk. It moves none twice, books the room, and takes the bytes that it copies off the budget. It also returns by
// how much the fullest disk then exceeds the mean.
func (b *Broker) Even(replicas []Replica, tolerance float64, budget *int64) (shifts []Shift, excess float64) {
	units := b.units()
	if len(units) < 2 {
		return nil, 0
	}
	slices.SortStableFunc(replicas, func(x, y Replica) int { return cmp.Compare(y.Size, x.Size) })
	var used, total float64
	for _, u := range units {
		used, total = used+u.used, total+u.total
		for _, r := range replicas {
			if r.Size > 0 && slices.Contains(u.dirs, b.Dir(r.Dir)) {
				u.replicas = append(u.replicas, r)
			}
		}
	}
	ceiling := used/total + tolerance
	byShare := func(x, y *unit) int { return cmp.Compare(x.share(), y.share()) }
	for givers := slices.Clone(units); len(givers) > 0; {
		giver := slices.MaxFunc(givers, byShare)
		if giver.share() <= ceiling {
			break
		}
		slices.SortStableFunc(units, byShare)
		if shift, ok := giver.shed(units, ceiling, *budget); ok {
			shifts, *budget = append(shifts, shift), *budget-shift.Size
		} else {
			givers = slices.DeleteFunc(givers, func(u *unit) bool { return u == giver })
		}
	}
	return shifts, slices.MaxFunc(units, byShare).share() - used/total
}

// shed makes one move. The largest replica that the unit has too much goes first, and failing that the smallest.
// A taker stays under the ceiling if any can, and else at least ends less full than the giver was.
func (u *unit) shed(takers []*unit, ceiling float64, budget int64) (Shift, bool) {
	surplus := u.used - ceiling*u.total
	first, _ := slices.BinarySearchFunc(u.replicas, surplus, func(r Replica, most float64) int { return cmp.Compare(most, float64(r.Size)) })
	order := make([]int, 0, len(u.replicas))
	for i := first; i < len(u.replicas); i++ {
		order = append(order, i)
	}
	// Small ones that cannot add up to the surplus would be copied for nothing, since a large one has to follow.
	var small float64
	for _, r := range u.replicas[first:] {
		small += float64(r.Size)
	}
	for i := first - 1; i >= 0; i-- {
		order = append(order, i)
	}
	if small < surplus && first > 0 {
		order = slices.Insert(order, 0, first-1)
	}
	for _, most := range []float64{ceiling, u.share() - 1e-9} {
		for _, i := range order {
			if r := u.replicas[i]; r.Size <= budget {
				if d := u.give(r, takers, most); d != nil {
					u.replicas = slices.Delete(u.replicas, i, i+1)
					return Shift{r, d.Path}, true
				}
			}
		}
	}
	return Shift{}, false
}

// give books a replica with the first taker that has room for it and ends no fuller than this share.
func (u *unit) give(r Replica, takers []*unit, most float64) *Dir {
	for _, taker := range takers {
		if taker == u || (taker.used+float64(r.Size))/taker.total > most {
			continue
		}
		if d := (&Broker{Dirs: taker.dirs}).Best(r.Need, ""); d != nil {
			d.Book(r.Need)
			u.used, taker.used = u.used-float64(r.Size), taker.used+float64(r.Size)
			return d
		}
	}
	return nil
}
