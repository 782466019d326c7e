package machine

import (
	"fmt"

	"ballast/actions"
	"ballast/actions/internal/step"
	"ballast/actions/job/internal/journal"
	"ballast/actions/job/internal/ledger"
	"ballast/actions/job/progress"
	"ballast/cluster"
	"ballast/cluster/units"
)

// recheck returns the moves that may be sent, and settles or holds the others. Before 4.3 Kafka does not know which
// brokers are leaving, so the journals are asked too.
func recheck(j *job, s seen, picked []*ledger.Task) []*ledger.Task {
	history := actions.History{Leaving: s.memory.Leaving}
	if j.Cancelling {
		history.Leaving = cluster.Without(history.Leaving, j.Draining()...)
	} else if undo := j.Plan.Request.Undo; undo != nil {
		history.Leaving = cluster.Without(history.Leaving, undo.Cordoned...)
	}
	snap := history.Mark(s.snap)
	checker := newRechecker(j, snap)
	var cleared, done, disordered []*ledger.Task
	for _, t := range picked {
		switch ruling := checker.Check(t.Move); {
		case ruling.Outcome == actions.Send, ruling.Outcome == actions.Underway: // the same request again changes nothing
			cleared = append(cleared, t)
		case ruling.Outcome == actions.Done && t.RestoresOrder: // the read may be older than the move that was cancelled
			cleared = append(cleared, t)
		case ruling.Outcome == actions.Done:
			done = append(done, t)
		default:
			theirs := ruling.Outcome == actions.Changed || ruling.Outcome == actions.Foreign // and so is the order now
			if postpone(j, snap, t, ruling); t.Stage == journal.Cancelled && !theirs {
				disordered = append(disordered, t)
			}
		}
	}
	if len(disordered) > 0 {
		j.record(journal.Record{Afterwards: orderStays(j.ID, step.Few(ledger.IDs(disordered)))})
	}
	j.stage(journal.Done, "", done...)
	return cleared
}

// newRechecker goes by the throttle in force, which an order may have changed since the plan.
func newRechecker(j *job, snap *cluster.Snapshot) *actions.Rechecker {
	request := j.Plan.Request
	request.Pace = j.Pace
	return actions.NewRechecker(snap, request)
}

// postpone holds a move that cannot be sent now, and decides what follows if that lasts.
func postpone(j *job, snap *cluster.Snapshot, t *ledger.Task, ruling actions.Ruling) {
	lasted := t.NoteProblem(ledger.Problem(ruling.Outcome), j.now)
	outdated := ruling.Outcome == actions.Changed
	switch {
	case lasted < staleness:
	case ruling.Outcome == actions.Gone:
		j.stage(journal.Skipped, ruling.Reason, t)
		return
	case t.RestoresOrder: // the order of replicas is not worth waiting for
		j.stage(journal.Cancelled, "its order could not be put back: "+ruling.Reason, t)
		return
	case outdated && !j.Needs.Replans, !j.Needs.OutlastsOutage:
		j.stage(journal.Undone, ruling.Reason, t)
		return
	}
	if outdated {
		t.ReplanAt = t.ProblemSince.Add(staleness)
	} else if ruling.Outcome != actions.Gone && ruling.Outcome != actions.Foreign {
		t.ReplanAt = t.ProblemSince.Add(j.options.Patience)
	}
	stall := t.Stall
	if stall.Cause != progress.Unplaceable && lasted >= j.longestWait()/2 { // any sooner, it may be a stale read
		stall = stallOf(snap, t, ruling)
	}
	hold(j, t, ruling.Reason, stall)
}

func stallOf(snap *cluster.Snapshot, t *ledger.Task, ruling actions.Ruling) progress.Stall {
	_, p := snap.Partition(t.PartitionID)
	var stall progress.Stall
	switch ruling.Outcome {
	case actions.Gone, actions.Changed:
		return stall
	case actions.Foreign:
		return progress.Explain(progress.Foreign, cluster.NoBroker)
	case actions.NoLeader:
		if p == nil || p.Leaderless() {
			return progress.Explain(progress.NoLeader, cluster.NoBroker)
		}
		if p.LeaderUnknown {
			stall = progress.Explain(progress.Unreachable, cluster.NoBroker)
			break
		}
		lagging := firstWhere(cluster.Without(t.To, t.Added...), func(id cluster.BrokerID) bool { return !p.InSync(id) })
		return progress.Explain(progress.KeptOutOfSync, lagging)
	case actions.TargetDown:
		switch silent := firstWhere(t.Receivers(), func(id cluster.BrokerID) bool { return !snap.Serves(id) }); {
		case silent == cluster.NoBroker:
			stall = progress.Explain(progress.Unplaceable, cluster.NoBroker)
		case snap.Alive(silent):
			stall = progress.Explain(progress.Unreachable, silent)
		default:
			return progress.Explain(progress.TargetDown, silent)
		}
	case actions.Outrun:
		stall = progress.Stall{Cause: progress.ThrottleTooLow, Broker: cluster.NoBroker,
			Remedy: fmt.Sprintf("raise the throttle to %s or more (`ballast jobs throttle RATE`)", units.Rate(2*t.WriteRate))}
	case actions.NoRoom:
		stall = progress.Explain(progress.DiskFull, fullest(snap, t.Receivers()))
	default:
		stall = progress.Explain(progress.Unsafe, cluster.NoBroker)
	}
	stall.Summary = ruling.Reason
	return stall
}

func fullest(snap *cluster.Snapshot, ids []cluster.BrokerID) cluster.BrokerID {
	worst, share, loads := cluster.NoBroker, -1.0, snap.Loads()
	for _, id := range ids {
		if b := snap.Broker(id); b != nil && b.DiskShare(loads[id]).Value > share {
			worst, share = id, b.DiskShare(loads[id]).Value
		}
	}
	return worst
}

// hold keeps a move waiting. It is tried again soon while the cause may be a stale read, and ever less often after.
func hold(j *job, t *ledger.Task, note string, stall progress.Stall) {
	if t.Problem == "" {
		t.NoteProblem(ledger.Problem(note), j.now)
	}
	t.Note, t.Stall, t.Throttled = cluster.Plain(note), stall, false
	t.RetryAt = j.now.Add(min(max(j.since(t.ProblemSince)/2, 2*shortestWait), 5*j.options.Interval))
}
