package job

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"ballast/actions"
	"ballast/actions/job/progress"
	"ballast/cluster"
)

const (
	// mostAtOnce bounds one request, well under the 10,000 changes that a controller takes.
	mostAtOnce = 2000
	// mostRejections is how often the cluster may reject a move that passes every check.
	mostRejections = 5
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

// pick returns the next moves for which the limits have room. A reorder takes no room: it is never open.
func (d *driver) pick() []*task {
	free, incoming := cmp.Or(d.pace.MaxMoves, actions.DefaultPace().MaxMoves), map[cluster.BrokerID]int{}
	limit := cmp.Or(d.pace.MaxMovesPerBroker, actions.DefaultPace().MaxMovesPerBroker)
	book := func(t *task) {
		if !t.reorders() {
			free--
		}
		for _, id := range t.adding {
			if !t.small() {
				incoming[id]++
			}
		}
	}
	for _, t := range d.moves.in(MoveOpen) {
		book(t)
	}
	full := func(id cluster.BrokerID) bool { return incoming[id] >= limit }
	var picked []*task
	now := time.Now()
	for _, t := range d.queue {
		switch {
		case len(picked) == mostAtOnce:
			return picked
		case t.stage != MoveWaiting || t.retryAt.After(now):
		case t.reorders() || free > 0 && (t.small() || !slices.ContainsFunc(t.adding, full)):
			picked = append(picked, t)
			book(t)
		}
	}
	return picked
}

// fill sends the next moves, each checked against a reading taken for the purpose.
func (d *driver) fill(ctx context.Context) error {
	if d.moves.count().Waiting == 0 {
		return nil
	}
	if err := d.resort(ctx); err != nil {
		return err
	}
	picked := d.pick()
	if len(picked) == 0 {
		return nil
	}
	if err := d.borrow(ctx, picked); err != nil {
		return err
	}
	query := cluster.Query{Want: cluster.Configs, Topics: topicsOf(idsOf(picked))}
	if slices.ContainsFunc(picked, func(t *task) bool { return t.copies() && !t.small() }) {
		// The room on a disk, less what the open moves will still take. Small moves make do with the last survey's.
		query.Want, query.Topics = query.Want|cluster.Lag, topicsOf(idsOf(slices.Concat(picked, d.moves.in(MoveOpen))))
	}
	snap, err := d.readMoves(ctx, query)
	if err != nil {
		return err
	}
	batch, err := d.throttleFor(ctx, snap, d.recheck(snap, picked))
	if err != nil {
		return err
	}
	if err := d.takeOrders(); err != nil || d.paused {
		return err
	}
	return d.reassign(ctx, batch)
}

// recheck returns the moves that may be sent, and settles or holds the others.
func (d *driver) recheck(snap *cluster.Snapshot, picked []*task) []*task {
	checker := actions.NewRechecker(snap, d.Plan.Request)
	var cleared, done []*task
	for _, t := range picked {
		switch ruling := checker.Check(t.Move); ruling.Outcome {
		case actions.Send, actions.Underway: // the same request again changes nothing
			cleared = append(cleared, t)
		case actions.Done:
			done = append(done, t)
		default:
			d.rule(snap, t, ruling)
		}
	}
	d.stage(MoveDone, "", done...)
	return cleared
}

// rule holds a move that cannot be sent now, and decides what follows if that lasts.
func (d *driver) rule(snap *cluster.Snapshot, t *task, ruling actions.Ruling) {
	lasted := t.troubled(string(ruling.Outcome))
	outdated := ruling.Outcome == actions.Changed
	switch {
	case lasted < staleness:
	case ruling.Outcome == actions.Gone:
		d.stage(MoveSkipped, ruling.Reason, t)
		return
	case t.tidy: // the order of replicas is not worth waiting for
		d.stage(MoveCancelled, "its order could not be put back: "+ruling.Reason, t)
		return
	case outdated && !d.canReplan(), !d.Plan.MovesData():
		d.stage(MoveUndone, ruling.Reason, t)
		return
	}
	if outdated {
		t.replanAt = t.troubleSince.Add(staleness)
	} else if ruling.Outcome != actions.Gone && ruling.Outcome != actions.Foreign {
		t.replanAt = t.troubleSince.Add(d.options.Patience)
	}
	stall := t.stall
	if stall.Cause != progress.Unplaceable {
		stall = stallOf(snap, t, ruling)
	}
	d.hold(t, ruling.Reason, stall)
}

func stallOf(snap *cluster.Snapshot, t *task, ruling actions.Ruling) progress.Stall {
	_, p := snap.Partition(t.PartitionID)
	first := func(ids []cluster.BrokerID, at func(cluster.BrokerID) bool) cluster.BrokerID {
		if i := slices.IndexFunc(ids, at); i >= 0 {
			return ids[i]
		}
		return cluster.NoBroker
	}
	var stall progress.Stall
	switch ruling.Outcome {
	case actions.Gone, actions.Changed:
		return stall
	case actions.Foreign:
		return progress.Explain(progress.Foreign, cluster.NoBroker)
	case actions.NoLeader:
		if p == nil || p.Leader == cluster.NoBroker {
			return progress.Explain(progress.NoLeader, cluster.NoBroker)
		}
		return progress.Explain(progress.KeptOutOfSync, first(cluster.Without(t.To, t.adding...), func(id cluster.BrokerID) bool { return !p.InSync(id) }))
	case actions.TargetDown:
		if dead := first(t.adding, func(id cluster.BrokerID) bool { return !snap.Alive(id) }); dead != cluster.NoBroker {
			return progress.Explain(progress.TargetDown, dead)
		}
		stall = progress.Explain(progress.Unplaceable, cluster.NoBroker)
	case actions.NoRoom:
		stall = progress.Explain(progress.DiskFull, fullest(snap, t.adding))
	default:
		stall = progress.Explain(progress.Unsafe, cluster.NoBroker)
	}
	stall.Summary = ruling.Reason
	return stall
}

func fullest(snap *cluster.Snapshot, ids []cluster.BrokerID) cluster.BrokerID {
	worst, share := cluster.NoBroker, -1.0
	for _, id := range ids {
		if b := snap.Broker(id); b != nil && b.DiskShare(cluster.Load{}).Value > share {
			worst, share = id, b.DiskShare(cluster.Load{}).Value
		}
	}
	return worst
}

// hold keeps a move waiting. It is tried again soon while the cause may be a stale reading, and ever less often after.
func (d *driver) hold(t *task, note string, stall progress.Stall) {
	if t.trouble == "" {
		t.troubled(note)
	}
	t.note, t.stall, t.listed = cluster.Plain(note), stall, false
	t.retryAt = time.Now().Add(min(max(time.Since(t.troubleSince)/2, 2*briefly), 5*d.options.Interval))
}

// reassign sends moves. A request that fails as a whole may still have applied, so its moves count as open.
func (d *driver) reassign(ctx context.Context, batch []*task) error {
	if len(batch) == 0 {
		return nil
	}
	assignments := make([]cluster.Assignment, len(batch))
	for i, t := range batch {
		assignments[i] = cluster.Assignment{PartitionID: t.PartitionID, Replicas: t.To}
	}
	d.write(record{Moves: &staging{Stage: MoveOpen, Partitions: idsOf(batch)}, Log: "reassign " + few(batch)})
	if err := d.commit(ctx); err != nil {
		return err
	}
	failed, err := d.cluster.Reassign(ctx, assignments)
	if lasting(err) {
		d.write(record{Moves: &staging{Stage: MoveWaiting, Rejected: true, Partitions: idsOf(batch)}})
	}
	if err != nil {
		return err
	}
	for _, t := range batch {
		if cause := failed[t.PartitionID]; lasting(cause) {
			d.reject(t, cause)
			if forbidden(cause) {
				err = cause
			}
		}
	}
	return err
}

// reject takes back a move that the cluster has turned down. Most often the next check then sees why.
func (d *driver) reject(t *task, cause error) {
	d.write(record{
		Moves: &staging{Stage: MoveWaiting, Rejected: true, Partitions: []cluster.PartitionID{t.PartitionID}},
		Log:   "the move of " + t.PartitionID.String() + " was rejected: " + cause.Error(),
	})
	if t.failures++; t.failures >= mostRejections && !errors.Is(cause, cluster.ErrNotFound) {
		d.stage(MoveUndone, cause.Error(), t)
		return
	}
	t.note, t.retryAt = cluster.Plain(cause.Error()), time.Now().Add(time.Duration(t.failures)*staleness/6)
}
