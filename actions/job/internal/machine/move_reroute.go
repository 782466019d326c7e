package machine

import (
	"cmp"
	"slices"
	"time"

	"ballast/actions"
	"ballast/actions/internal/step"
	"ballast/actions/job/internal/journal"
	"ballast/actions/job/internal/ledger"
	"ballast/actions/job/progress"
	"ballast/cluster"
)

// rerouter finds other targets for the moves that have been held up for too long, and leaves the rest as confirmed.
type rerouter struct {
	*job
	allowed bool // the request names a goal. Any other was confirmed move by move, and keeps to its moves
	planned time.Time
}

func (r *rerouter) due(t *ledger.Task) bool {
	return t.Active() && !t.ReplanAt.IsZero() && t.ReplanAt.Before(r.now)
}

func (r *rerouter) reroute(then func() next) next {
	if !r.allowed || r.since(r.planned) < 5*r.options.Interval || !slices.ContainsFunc(r.Moves.All, r.due) {
		return then()
	}
	return r.read(forPlanning(), func(s seen) next {
		r.planned = r.now
		stuck := r.stuck(s.snap)
		if len(stuck) == 0 {
			return then()
		}
		request := r.Plan.Request
		request.Select = narrowed(request.Select, topicsOfTasks(stuck))
		plan, err := replan(r.job, withoutMoves(s.snap, stuck), s.memory, request)
		if err != nil {
			return fail(err)
		}
		return r.follow(plan, stuck, then)
	})
}

// stuck lists the moves that are due for a new plan, and with them those that wait for the same dead brokers.
func (r *rerouter) stuck(snap *cluster.Snapshot) []*ledger.Task {
	dead := func(id cluster.BrokerID) bool { return !snap.Alive(id) }
	givenUp := map[cluster.BrokerID]bool{}
	for _, t := range r.Moves.All {
		for _, id := range t.Added {
			givenUp[id] = givenUp[id] || r.due(t) && dead(id)
		}
	}
	return slices.DeleteFunc(slices.Clone(r.Moves.All), func(t *ledger.Task) bool {
		topic, p := snap.Partition(t.PartitionID)
		switch {
		case p == nil || t.TopicUID != "" && topic.UID != t.TopicUID:
			return true
		case t.Stage == journal.Open:
			return !r.due(t) || p.Move == nil || !sameSet(p.Target(), t.To) || !slices.ContainsFunc(t.Added, dead) ||
				p.Leader == cluster.NoBroker || uncancellable(snap, p) != ""
		}
		doomed := slices.ContainsFunc(t.Added, func(id cluster.BrokerID) bool { return givenUp[id] })
		return t.Stage != journal.Waiting || p.Move != nil || !r.due(t) && !doomed
	})
}

// withoutMoves is the cluster as it would be with these moves cancelled. No copy is dropped before there is a better one to make.
func withoutMoves(snap *cluster.Snapshot, tasks []*ledger.Task) *cluster.Snapshot {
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

// follow takes the new plan's moves for the stuck ones. An open move is cancelled first: a new target sent on top of it
// would start from the widened list, and never end well.
func (r *rerouter) follow(plan *actions.Plan, stuck []*ledger.Task, then func() next) next {
	moves, blocked := map[cluster.PartitionID]actions.Move{}, blockedReasons(plan)
	for _, move := range plan.Steps.Moves {
		moves[move.PartitionID] = move
	}
	var rerouted []actions.Move
	var open []cluster.PartitionID
	for _, t := range stuck {
		move, planned := moves[t.PartitionID]
		switch reason := cmp.Or(blocked[t.PartitionID], Refusal(plan).Summary); {
		case reason != "":
			r.keepOrGiveUp(t, reason)
		case !planned && t.Stage == journal.Waiting:
			r.stage(journal.Skipped, "someone else has made the change", t)
		case !planned, slices.Equal(move.To, t.To) && sameSet(move.From, t.From) && (t.Stage == journal.Open || slices.Equal(move.Dirs, t.Dirs)):
		case t.Stage == journal.Open:
			t.Listed, open = false, append(open, t.PartitionID)
		default:
			rerouted = append(rerouted, move)
		}
	}
	adopt(r.job, plan, rerouted, "planned again: ")
	if len(open) == 0 {
		return then()
	}
	r.log("cancel the moves of " + step.Few(open) + ", whose targets stay down")
	return write(func(w World) Answer { return perPartition(w.CancelMoves(open)) }, orFail(func(a Answer) next {
		var cancelled []actions.Move
		for _, id := range open {
			if cause := a.Partitions[id]; forbidden(cause) {
				return fail(cause)
			} else if cause == nil {
				cancelled = append(cancelled, moves[id])
			}
		}
		adopt(r.job, plan, cancelled, "planned again: ")
		return then()
	}))
}

// keepOrGiveUp deals with a move for which there is no other plan: it keeps waiting, unless the operator chose to skip such.
func (r *rerouter) keepOrGiveUp(t *ledger.Task, reason string) {
	switch {
	case t.Stage == journal.Open:
	case r.Plan.Request.SkipBlocked:
		r.stage(journal.Undone, reason, t)
	case t.Stall.Cause == "":
		t.Stall = progress.Explain(progress.Unplaceable, cluster.NoBroker)
		t.Stall.Summary = reason
	}
}
