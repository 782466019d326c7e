package machine

import (
	"cmp"
	"slices"

	"ballast/actions/job/internal/journal"
	"ballast/actions/job/internal/ledger"
	"ballast/cluster"
)

// queue puts the partitions most at risk first. Among equals, each pair of source and target advances at the same
// pace through its own share, so that every throttle is in use from the first move to the last.
func queue(moves *ledger.Roster, snap *cluster.Snapshot) []*ledger.Task {
	type route struct{ from, to cluster.BrokerID }
	type ranked struct {
		*ledger.Task
		route route
		risk  int
		place float64
	}
	waiting := moves.In(journal.Waiting)
	list, shares := make([]ranked, len(waiting)), map[route]float64{}
	for i, t := range waiting {
		list[i] = ranked{Task: t, route: route{cluster.NoBroker, cluster.NoBroker}}
		if topic, p := snap.Partition(t.PartitionID); p != nil {
			list[i].risk, list[i].route.from = risk(snap, topic, p), p.Leader
		}
		if t.Topic == cluster.JournalTopic && list[i].risk == 0 {
			list[i].risk = -1 // last, since a change of its leader holds up every other move
		}
		if t.Copies() {
			list[i].route.to = t.Added[0]
		}
		shares[list[i].route] += weight(t)
	}
	slices.SortStableFunc(list, func(a, b ranked) int { return cmp.Compare(b.Size.Value, a.Size.Value) })
	before := map[route]float64{}
	for i := range list {
		r := &list[i]
		r.place = before[r.route] / shares[r.route]
		before[r.route] += weight(r.Task)
	}
	slices.SortStableFunc(list, func(a, b ranked) int { return cmp.Or(cmp.Compare(b.risk, a.risk), cmp.Compare(a.place, b.place)) })
	sorted := moves.In(journal.Open) // an open one may have to be sent again
	for _, r := range list {
		sorted = append(sorted, r.Task)
	}
	return sorted
}

func weight(t *ledger.Task) float64 { return float64(t.Size.Value) + 1 }

// risk is higher the closer a partition is to losing writes or records. It is zero for one that lacks nothing.
func risk(snap *cluster.Snapshot, t *cluster.Topic, p *cluster.Partition) int {
	state, _ := snap.State(t, p)
	switch {
	case !state.Has(cluster.Faults):
		return 0
	case state.Has(cluster.UnderMinISR):
		return 4
	case len(p.ISR) == 1:
		return 3
	case state.Has(cluster.AtMinISR):
		return 2
	}
	return 1
}
