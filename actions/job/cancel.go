package job

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"ballast/actions"
	"ballast/actions/job/progress"
	"ballast/cluster"
)

// planCancel replaces the job's steps with those that cancel it. They are planned and checked here, not taken from
// the preview, since more moves may have been sent and more replicas lost since then.
func (d *driver) planCancel(ctx context.Context) error {
	if d.cancelling {
		return nil
	}
	d.phase, d.server, d.pacing = "cancelling", nil, progress.Amount{}
	defer func() { d.obstacles = nil }()
	return d.persist(ctx, func() error {
		request := *d.cancel
		request.Undo, request.Pace = d.undo(), d.pace
		snap, err := d.readMoves(ctx, request.Query())
		if err != nil {
			return err
		}
		d.settle(snap, d.moves.in(MoveOpen))
		if slices.ContainsFunc(d.moves.in(MoveOpen), func(t *task) bool { return t.trouble != "" && t.trouble != targetDown }) {
			return errNotYet // a move that was just sent may not show yet
		}
		history, err := d.store.History(d.Plan.ClusterID)
		if err != nil {
			return meaning(errFatal, "%v", err)
		}
		plan, err := actions.Prepare(snap, history, request)
		switch {
		case err != nil:
			return meaning(errFatal, "planning the cancel: %v", err)
		case plan.Refused():
			check := refusal(plan)
			d.obstacles = []progress.Stall{{
				Cause: progress.Unsafe, Broker: cluster.NoBroker, Summary: "the cancel waits: " + check.Summary, Remedy: check.Remedy, Count: len(check.AtFault),
			}}
			return errNotYet
		}
		d.write(record{Cancel: &plan.Steps})
		return nil
	})
}

// cancelMoves cancels the open moves that the steps name, and waits until the cluster no longer lists them.
func (d *driver) cancelMoves(ctx context.Context) error {
	d.phase = "cancelling the open moves"
	pending, kept := slices.Clone(d.steps.Cancels), map[cluster.PartitionID]bool{}
	query := cluster.Query{Want: cluster.Moves, Topics: topicsOf(pending)}
	err := d.persist(ctx, func() error {
		if len(pending) == 0 {
			return nil
		}
		snap, err := d.readMoves(ctx, query)
		if err != nil {
			return err
		}
		pending = slices.DeleteFunc(pending, func(id cluster.PartitionID) bool { return kept[id] || !d.stillOpen(snap, id) })
		if len(pending) == 0 {
			return nil
		}
		return d.sendCancels(ctx, snap, pending, kept)
	})
	if err != nil {
		return err
	}
	if d.cancelling {
		return d.restoreOrder(ctx, kept)
	}
	for id := range kept {
		d.write(record{Unproven: fmt.Sprintf("the move of %s could not be cancelled", id)})
	}
	return nil
}

// stillOpen reports a move that is open, and has not been replaced by someone else's.
func (d *driver) stillOpen(snap *cluster.Snapshot, id cluster.PartitionID) bool {
	_, p := snap.Partition(id)
	t := d.moves.byID[id]
	return p != nil && p.Move != nil && (!d.cancelling || t == nil || sameSet(p.Target(), t.To))
}

func (d *driver) sendCancels(ctx context.Context, snap *cluster.Snapshot, open []cluster.PartitionID, kept map[cluster.PartitionID]bool) error {
	var ids []cluster.PartitionID
	for _, id := range open {
		// Kafka refuses this too, unless the topic allows unclean election.
		if _, p := snap.Partition(id); len(p.ISR) > 0 && len(cluster.Without(p.ISR, p.Move.Adding...)) == 0 {
			kept[id] = true
			d.write(record{Log: fmt.Sprintf("the move of %s stays open: only its new replicas are in sync", id)})
		} else {
			ids = append(ids, id)
		}
	}
	if log := "cancel the moves of " + few(ids); len(ids) > 0 && d.log[len(d.log)-1].Text != log {
		d.write(record{Log: log})
	}
	if err := d.commit(ctx); err != nil {
		return err
	}
	failed, err := d.cluster.CancelMoves(ctx, ids)
	if err != nil {
		return err
	}
	for id, cause := range failed {
		switch {
		case forbidden(cause):
			return cause
		case errors.Is(cause, cluster.ErrRejected):
			kept[id] = true
			d.write(record{Log: fmt.Sprintf("the move of %s stays open: %v", id, cause)})
		}
	}
	return errNotYet
}

// restoreOrder queues the reorders that follow a cancel. A move that ended before the cancel reached it counts as
// made, and one that could not be cancelled stays throttled until it ends.
func (d *driver) restoreOrder(ctx context.Context, kept map[cluster.PartitionID]bool) error {
	err := d.persist(ctx, func() error {
		var cancelled []*task
		for _, id := range d.steps.Cancels {
			if t := d.moves.byID[id]; t != nil && t.stage == MoveOpen && !kept[id] {
				cancelled = append(cancelled, t)
			}
		}
		snap, err := d.readMoves(ctx, cluster.Query{Topics: topicsOf(idsOf(cancelled))})
		if err != nil {
			return err
		}
		var back, others []*task
		for _, t := range cancelled {
			if _, p := snap.Partition(t.PartitionID); p != nil && p.Move == nil && sameSet(p.Replicas, t.From) {
				back = append(back, t)
			} else {
				others = append(others, t)
			}
		}
		d.stage(MoveCancelled, "", back...)
		if d.settle(snap, others); slices.ContainsFunc(others, func(t *task) bool { return t.stage == MoveOpen && t.trouble != "" && t.trouble != targetDown }) {
			return errNotYet
		}
		return nil
	})
	if err != nil {
		return err
	}
	moves := slices.DeleteFunc(slices.Clone(d.steps.Moves), func(m actions.Move) bool {
		t := d.moves.byID[m.PartitionID]
		return t != nil && t.stage != MoveCancelled
	})
	d.write(record{Finished: stepCancels, Planned: &actions.Steps{Moves: moves, Elections: d.steps.Elections}})
	d.queue = nil
	return nil
}
