package actions

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"ballast/actions/internal/diskroom"
	"ballast/cluster"
)

// diskTolerance is how far above its broker's mean a rebalance leaves a disk, as a share of the disk.
const diskTolerance = 0.02

// planRebalanceDisks evens out each broker's own disks.
func planRebalanceDisks(p *movePlanner) {
	p.plan.Title = "Rebalance the disks"
	if !p.s.HasJBOD() {
		if gap := p.s.Gap(cluster.Sizes); gap != nil {
			p.refuse("log-dirs", "The brokers' log directories could not be read.", sentence(gap.Reason))
		} else {
			p.note("nothing-to-do", "No broker is known to have more than one log directory.")
		}
		return
	}
	if !p.require(cluster.ChoosingDirs) {
		return
	}
	if p.r.Select.Match != "" && len(p.selectedTopics()) == 0 {
		p.refuse("unknown-topic", fmt.Sprintf("No topic matches %q.", p.r.Select.Match), "The pattern must match the whole name, as in orders.*.")
		return
	}
	shifts, uneven := evenDisks(&p.planner)
	if p.confirmed != nil { // which replicas it picks depends on their sizes
		clear(shifts)
		for _, m := range p.confirmed {
			shifts[m.PartitionID] = m.Dirs
		}
	}
	disks := p.disks()
	for t, part := range p.s.Partitions() {
		dirs := slices.DeleteFunc(slices.Clone(shifts[t.IDOf(part)]), func(c DirChange) bool { return part.Log(c.Broker).Dir != c.From })
		if len(dirs) > 0 {
			p.proposeIn(t, part, part.Replicas, dirs, disks)
		}
	}
	if unsized := brokersWhere(p.s, func(b *cluster.Broker) bool { return disks.dirs(b.ID) != nil && !disks.dirs(b.ID).Steered }); len(unsized) > 0 {
		p.warn("disk-room", "The disks of "+brokersNamed(unsized...)+" are left as they are, since their sizes are unknown.", "Upgrade to Kafka 3.3 or later, which reports the sizes of disks.", brokerNames(unsized)...)
	}
	if len(uneven) > 0 {
		p.note("uneven-disks", "The disks of "+brokersNamed(uneven...)+" stay uneven, since no further replica can move there within the limits and make them more even.", brokerNames(uneven)...)
	} else if len(p.moves) == 0 {
		p.note("nothing-to-do", "No disk is more than "+points(p.r.Tolerance.Or(diskTolerance))+" above its broker's mean. Directories that seem to share a file system count as one disk.")
	}
}

func points(share float64) string { return fmt.Sprintf("%.3g points", 100*share) }

// evenDisks finds the moves for every broker, and the brokers that they leave outside the tolerance.
func evenDisks(p *planner) (shifts map[cluster.PartitionID][]DirChange, uneven []cluster.BrokerID) {
	disks, movable := p.disks(), map[cluster.BrokerID][]diskroom.Replica{}
	matches, _ := p.r.Select.matcher() // Validate has compiled it
	for t, part := range p.s.Partitions() {
		if part.Move != nil || !matches(t.Name) {
			continue
		}
		for _, log := range part.Logs {
			if log.Future == nil && log.Dir != "" {
				size := log.Size.Or(part.Size.Value)
				if need, ends := diskroom.NeedWithin(part, size, disks.copyRate); ends {
					movable[log.Broker] = append(movable[log.Broker], diskroom.Replica{PartitionID: t.IDOf(part), Dir: log.Dir, Size: size, Need: need})
				}
			}
		}
	}
	// A limit on the bytes is best spent on the fullest disks.
	brokers, loads := brokersWhere(p.s, func(b *cluster.Broker) bool { return p.s.Answers(b.ID) && disks.dirs(b.ID) != nil }), p.s.Loads()
	slices.SortStableFunc(brokers, func(a, b cluster.BrokerID) int {
		return cmp.Compare(loads[b].FullestDisk.Value, loads[a].FullestDisk.Value)
	})
	shifts = map[cluster.PartitionID][]DirChange{}
	budget, tolerance := p.r.MaxMove.Or(math.MaxInt64), p.r.Tolerance.Or(diskTolerance)
	for _, id := range brokers {
		moves, excess := disks.dirs(id).Even(movable[id], tolerance, &budget)
		for _, m := range moves {
			shifts[m.PartitionID] = append(shifts[m.PartitionID], DirChange{id, m.Dir, m.To})
		}
		if excess > tolerance+1e-9 {
			uneven = append(uneven, id)
		}
	}
	return shifts, distinct(uneven)
}
