package job

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"ballast/actions"
	"ballast/actions/job/progress"
	"ballast/cluster"
)

// canReplan reports a job whose request names a goal. Any other was confirmed move by move, and keeps to its moves.
func (d *driver) canReplan() bool {
	kind := d.Plan.Request.Kind
	return !d.cancelling && (kind == actions.Decommission || kind == actions.Scale)
}

// replan puts the job's request to the planner again.
func (d *driver) replan(snap *cluster.Snapshot, request actions.Request) (*actions.Plan, error) {
	history, err := d.store.History(d.Plan.ClusterID)
	if err != nil {
		return nil, meaning(errFatal, "%v", err)
	}
	request.Pace = d.pace
	plan, err := actions.Replan(snap, history, request)
	if err != nil {
		return nil, meaning(errFatal, "planning again: %v", err)
	}
	return plan, nil
}

// replanStuck finds other targets for the moves that have been held up for too long, and leaves the rest as confirmed.
func (d *driver) replanStuck(ctx context.Context) error {
	now := time.Now()
	due := func(t *task) bool { return t.active() && !t.replanAt.IsZero() && t.replanAt.Before(now) }
	if !d.canReplan() || now.Sub(d.replanned) < 5*d.options.Interval || !slices.ContainsFunc(d.moves.all, due) {
		return nil
	}
	snap, err := d.readMoves(ctx, wholeCluster)
	if err != nil {
		return err
	}
	d.replanned = time.Now()
	stuck := d.stuck(snap, due)
	request := d.Plan.Request
	if request.Kind == actions.Scale {
		request.Select = actions.Selection{Topics: topicsOf(idsOf(stuck))}
	}
	if len(stuck) == 0 {
		return nil
	}
	plan, err := d.replan(withoutMoves(snap, stuck), request)
	if err != nil {
		return err
	}
	return d.reroute(ctx, stuck, plan)
}

// wholeCluster is what planning needs.
var wholeCluster = cluster.Query{Want: cluster.Moves | cluster.Members | cluster.Sizes | cluster.Configs | cluster.Throttles}

// stuck lists the moves that are due for a new plan, and with them those that wait for the same dead brokers.
func (d *driver) stuck(snap *cluster.Snapshot, due func(*task) bool) []*task {
	dead := func(id cluster.BrokerID) bool { return !snap.Alive(id) }
	givenUp := map[cluster.BrokerID]bool{}
	for _, t := range d.moves.all {
		for _, id := range t.adding {
			givenUp[id] = givenUp[id] || due(t) && dead(id)
		}
	}
	return slices.DeleteFunc(slices.Clone(d.moves.all), func(t *task) bool {
		topic, p := snap.Partition(t.PartitionID)
		switch {
		case p == nil || t.TopicUID != "" && topic.UID != t.TopicUID:
			return true
		case t.stage == MoveOpen: // cancelling must leave a copy in sync
			return !due(t) || p.Move == nil || !sameSet(p.Target(), t.To) || !slices.ContainsFunc(t.adding, dead) ||
				p.Leader == cluster.NoBroker || len(cluster.Without(p.ISR, p.Move.Adding...)) == 0
		}
		doomed := slices.ContainsFunc(t.adding, func(id cluster.BrokerID) bool { return givenUp[id] })
		return t.stage != MoveWaiting || p.Move != nil || !due(t) && !doomed
	})
}

// withoutMoves is the cluster as it would be with these moves cancelled. No copy is dropped before there is a better one to make.
func withoutMoves(snap *cluster.Snapshot, tasks []*task) *cluster.Snapshot {
	snap = snap.Clone()
	for _, t := range tasks {
		_, p := snap.Partition(t.PartitionID)
		if p.Move != nil {
			p.Replicas, p.ISR, p.Move = p.Origin(), cluster.Without(p.ISR, p.Move.Adding...), nil
		}
		if sameSet(p.Replicas, t.From) {
			p.Replicas = t.From // a cancel loses the order
		}
	}
	return snap
}

func (d *driver) reroute(ctx context.Context, stuck []*task, plan *actions.Plan) error {
	moves, blocked := map[cluster.PartitionID]actions.Move{}, map[cluster.PartitionID]string{}
	for _, move := range plan.Steps.Moves {
		moves[move.PartitionID] = move
	}
	for _, b := range plan.Blocked {
		blocked[b.PartitionID] = b.Reason
	}
	var rerouted []actions.Move
	for _, t := range stuck {
		move, planned := moves[t.PartitionID]
		reason, isBlocked := blocked[t.PartitionID]
		switch {
		case plan.Refused() || isBlocked:
			d.strand(t, orRefusal(reason, plan))
		case !planned && t.stage == MoveWaiting:
			d.stage(MoveSkipped, "someone else has made the change", t)
		case !planned, slices.Equal(move.To, t.To) && sameSet(move.From, t.From):
		case t.stage == MoveOpen:
			if err := d.recall(ctx, t); err != nil {
				return err
			}
			fallthrough
		default:
			if t.stage == MoveWaiting {
				rerouted = append(rerouted, move)
			}
		}
	}
	d.adopt(plan, rerouted, "planned again: ")
	return nil
}

func orRefusal(reason string, plan *actions.Plan) string {
	if reason != "" {
		return reason
	}
	return refusal(plan).Summary
}

// strand deals with a move for which there is no other plan: it keeps waiting, unless the operator chose to skip such.
func (d *driver) strand(t *task, reason string) {
	switch {
	case t.stage == MoveOpen:
	case d.Plan.Request.SkipBlocked:
		d.stage(MoveUndone, reason, t)
	case t.stall.Cause == "":
		t.stall = progress.Explain(progress.Unplaceable, cluster.NoBroker)
		t.stall.Summary = reason
	}
}

// recall cancels an open move. A new target sent on top of it would start from the widened list, and never end well.
func (d *driver) recall(ctx context.Context, t *task) error {
	t.seen = false
	d.write(record{Log: fmt.Sprintf("cancel the move of %s, whose target stays down", t.PartitionID)})
	if err := d.commit(ctx); err != nil {
		return err
	}
	failed, err := d.cluster.CancelMoves(ctx, []cluster.PartitionID{t.PartitionID})
	if err == nil && failed[t.PartitionID] == nil {
		d.stage(MoveWaiting, "", t)
	} else if cause := errors.Join(err, failed[t.PartitionID]); forbidden(cause) {
		return cause
	}
	return err
}

// adopt adds some of a new plan's moves to the job, with the elections and temporary settings that go with them.
func (d *driver) adopt(plan *actions.Plan, moves []actions.Move, why string) {
	if len(moves) == 0 {
		return
	}
	ids, topics := map[cluster.PartitionID]bool{}, map[string]bool{}
	var shown []*task
	for _, move := range moves {
		ids[move.PartitionID], topics[move.Topic] = true, true
		shown = append(shown, &task{Move: move})
	}
	d.write(record{Log: why + few(shown), Planned: &actions.Steps{
		Moves:     moves,
		Elections: slices.DeleteFunc(slices.Clone(plan.Steps.Elections), func(id cluster.PartitionID) bool { return !ids[id] }),
		Borrowed:  slices.DeleteFunc(slices.Clone(plan.Steps.Borrowed), func(c cluster.SettingChange) bool { return !topics[c.Resource.Topic] }),
	}})
	d.queue = nil
}
