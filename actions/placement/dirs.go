package placement

import (
	"slices"

	"ballast/actions/internal/diskroom"
	"ballast/cluster"
)

// Evict moves these partitions' replicas off a broker that stays in the cluster.
func Evict(s *cluster.Snapshot, rules Rules, broker cluster.BrokerID, partitions map[cluster.PartitionID]bool) Result {
	rules.Leaving = slices.Concat(rules.Leaving, []cluster.BrokerID{broker})
	l := newLayout(s, rules)
	for t, p := range s.Partitions() {
		if !partitions[t.IDOf(p)] {
			continue
		}
		d := l.draft(t, p)
		if position := slices.Index(p.Target(), broker); position >= 0 && d.blocked == "" {
			l.lift(seat{d, position})
		}
		l.blockIfRefused(d)
	}
	(&search{layout: l}).fill()
	l.settleLeaders(s)
	return l.result()
}

// jbod is the directories of a node that has several, and which of them each planned copy goes to.
type jbod struct {
	*diskroom.Broker
	chosen map[*draft]*diskroom.Dir
}

// openDirs makes the room of each node with several directories that of its best one.
func (l *layout) openDirs(s *cluster.Snapshot, limit float64) {
	for id, dirs := range diskroom.Open(s, limit) {
		if n := l.byID.Get(id); n != nil {
			n.jbod, n.room = &jbod{dirs, map[*draft]*diskroom.Dir{}}, dirs.Room()
		}
	}
}

// bookRoom takes the room for a copy of the draft, or with a negative sign gives it back.
func (n *node) bookRoom(d *draft, sign int) {
	switch j := n.jbod; {
	case j == nil:
		n.room -= int64(sign) * d.need
		return
	case !j.Steered:
		j.BookAnywhere(int64(sign) * d.need)
	case sign > 0:
		if j.chosen[d] = j.Best(d.need, ""); j.chosen[d] != nil {
			j.chosen[d].Book(d.need)
		}
	case j.chosen[d] != nil:
		j.chosen[d].Release(d.need)
		delete(j.chosen, d)
	}
	n.room = n.jbod.Room()
}

// chosenDirs names the directory of each new replica that has one. It also returns a node on which a copy has found
// none, as when other copies took the room while its seat was lifted.
func (d *draft) chosenDirs() (dirs []cluster.DirID, full *node) {
	for _, n := range d.to {
		if n == nil || n.jbod == nil || !n.jbod.Steered || slices.Contains(d.from, n) {
			continue
		}
		if n.jbod.chosen[d] == nil {
			return nil, n
		}
		dirs = append(dirs, n.jbod.chosen[d].ID())
	}
	return dirs, nil
}
