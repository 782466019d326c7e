package job

import (
	"slices"
	"time"

	"ballast/actions"
	"ballast/actions/job/progress"
	"ballast/cluster"
)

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
	if stall.Cause != progress.Unplaceable && lasted >= d.beat()/2 { // any sooner, it may be a stale reading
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
