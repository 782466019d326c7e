package placement

import (
	"slices"

	"ballast/cluster"
	"ballast/cluster/units"
)

// Drain moves every replica off these brokers, and no other replica. If replacements are named, they take all the
// copies, except of partitions that are on each of them already.
func Drain(s *cluster.Snapshot, rules Rules, brokers, replacements []cluster.BrokerID) Result {
	return drain(s, rules, brokers, replacements, func(*cluster.Partition) bool { return true })
}

// DrainPartitions moves the replicas of the chosen partitions off these brokers.
func DrainPartitions(s *cluster.Snapshot, rules Rules, brokers []cluster.BrokerID, chosen func(*cluster.Partition) bool) Result {
	return drain(s, rules, brokers, nil, chosen)
}

func drain(s *cluster.Snapshot, rules Rules, brokers, replacements []cluster.BrokerID, chosen func(*cluster.Partition) bool) Result {
	rules.Leaving = slices.Concat(rules.Leaving, brokers)
	l := newLayout(s, rules)
	drained := func(id cluster.BrokerID) bool { return slices.Contains(brokers, id) }
	for t, p := range s.Partitions() {
		if !slices.ContainsFunc(p.Target(), drained) || !chosen(p) {
			continue
		}
		d := l.draft(t, p)
		for position, n := range d.from {
			if d.blocked == "" && drained(n.ID) {
				l.lift(seat{d, position})
			}
		}
		l.blockIfRefused(d)
	}

	search := search{layout: l}
	for _, n := range l.nodes {
		if slices.Contains(replacements, n.ID) {
			search.preferred = append(search.preferred, n)
		}
	}
	search.fill()
	search.noteStrays()
	l.settleLeaders(s)
	return l.result()
}

func (s *search) noteStrays() {
	strays := 0
	for _, seat := range s.seats {
		if len(s.preferred) > 0 && !slices.Contains(s.preferred, seat.holder()) {
			strays++
		}
	}
	if strays > 0 {
		s.notes = append(s.notes, Note{
			Text: "other brokers take " + units.Count(strays, "replica") + ", since a replacement cannot hold a partition twice",
		})
	}
}
