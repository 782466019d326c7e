package job

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"ballast/actions"
	"ballast/cluster"
)

const (
	// mostAtOnce bounds one request, well under the 10,000 changes that a controller takes.
	mostAtOnce = 2000
	// mostRejections is how often the cluster may reject a move that passes every check.
	mostRejections = 5
)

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
	large := slices.ContainsFunc(picked, func(t *task) bool { return t.copies() && !t.small() })
	if large || slices.ContainsFunc(picked, (*task).copies) && time.Since(d.known.SizedAt) >= d.options.Interval {
		// The room on each disk, and what the open moves will still take of it. Small moves make do with a recent figure.
		query.Want, query.Topics = query.Want|cluster.Sizes, topicsOf(idsOf(slices.Concat(picked, d.moves.in(MoveOpen))))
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
