package job

import (
	"cmp"
	"context"
	"slices"
	"time"

	"ballast/cluster"
)

// order is the queue, or before there is one, the plan's order.
func (d *driver) order() []*task {
	if d.queue == nil {
		return d.moves.all
	}
	return d.queue
}

// sortQueue puts the partitions most at risk first. Among equals, each pair of source and target advances at the
// same pace through its own share, so that every throttle is in use from the first move to the last.
func (d *driver) sortQueue(snap *cluster.Snapshot) {
	type route struct{ from, to cluster.BrokerID }
	type ranked struct {
		*task
		route route
		risk  int
		place float64
	}
	waiting := d.moves.in(MoveWaiting)
	list, shares := make([]ranked, len(waiting)), map[route]float64{}
	for i, t := range waiting {
		list[i] = ranked{task: t, route: route{cluster.NoBroker, cluster.NoBroker}}
		if topic, p := snap.Partition(t.PartitionID); p != nil {
			list[i].risk, list[i].route.from = risk(snap, topic, p), p.Leader
		}
		if t.copies() {
			list[i].route.to = t.adding[0]
		}
		shares[list[i].route] += weight(t)
	}
	slices.SortStableFunc(list, func(a, b ranked) int { return cmp.Compare(b.Size.Value, a.Size.Value) })
	before := map[route]float64{}
	for i := range list {
		r := &list[i]
		r.place = before[r.route] / shares[r.route]
		before[r.route] += weight(r.task)
	}
	slices.SortStableFunc(list, func(a, b ranked) int { return cmp.Or(cmp.Compare(b.risk, a.risk), cmp.Compare(a.place, b.place)) })
	d.queue, d.sorted = d.moves.in(MoveOpen), time.Now() // an open one may have to be sent again
	for _, r := range list {
		d.queue = append(d.queue, r.task)
	}
}

func weight(t *task) float64 { return float64(t.Size.Value) + 1 }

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

// resort orders the queue at the start, after new moves, and when a broker has come or gone.
func (d *driver) resort(ctx context.Context) error {
	alive := slices.DeleteFunc(slices.Clone(d.known.Brokers), func(b cluster.Broker) bool { return !b.Alive })
	if d.queue != nil && len(alive) == d.aliveAtSort && time.Since(d.sorted) < 5*time.Minute {
		return nil
	}
	snap, err := d.readMoves(ctx, cluster.Query{Topics: topicsOf(idsOf(d.moves.in(MoveWaiting)))})
	if err == nil {
		d.sortQueue(snap)
		d.aliveAtSort = len(alive)
	}
	return err
}
