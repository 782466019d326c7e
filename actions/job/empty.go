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

// moveUntilEmpty makes the moves and elections, then those that scans of the draining brokers add, and puts settings back.
func (d *driver) moveUntilEmpty(ctx context.Context) error {
	for again := true; again; {
		if err := d.moveAll(ctx); err != nil {
			return err
		}
		if err := d.elect(ctx); err != nil {
			return err
		}
		var err error
		if again, err = d.rescan(ctx); err != nil {
			return err
		}
	}
	d.phase = "putting settings back"
	return d.repay(ctx, anyLoan)
}

// rescan waits for proof that the draining brokers hold nothing. It reports whether it has found more to move.
func (d *driver) rescan(ctx context.Context) (more bool, err error) {
	if len(d.steps.Empty) == 0 {
		return false, nil
	}
	d.phase = "proving " + brokerWords(d.steps.Empty) + " empty"
	defer func() { d.obstacles = nil }()
	for started := time.Now(); ; {
		var snap *cluster.Snapshot
		if err := d.persist(ctx, func() (err error) { snap, err = d.readMoves(ctx, wholeCluster); return err }); err != nil {
			return false, err
		}
		doubt := d.doubt(snap)
		if doubt == nil {
			d.write(record{Finished: stepProof, Log: brokerWords(d.steps.Empty) + " proven empty"})
			return false, nil
		}
		more, pending, err := d.planLeftovers(snap)
		switch {
		case err != nil || more:
			return more, err
		case pending:
			started = time.Now().Add(-min(time.Since(started), staleness))
		case len(d.undone()) > 0:
			return false, nil
		case time.Since(started) > d.options.Patience+staleness:
			// Nothing that this user can see is left to move, and yet the broker's disks are not empty.
			d.write(record{Unproven: cluster.Plain(doubt.Error())})
			return false, nil
		}
		if err := d.wait(ctx, max(d.backoff(started), time.Since(snap.TakenAt))); err != nil {
			return false, err
		}
	}
}

func (d *driver) doubt(snap *cluster.Snapshot) error {
	for _, id := range d.steps.Empty {
		if err := actions.ProvenEmpty(snap, id); err != nil {
			return err
		}
	}
	return nil
}

// planLeftovers plans for the partitions that are still on the brokers. It also reports whether any has to be waited for.
func (d *driver) planLeftovers(snap *cluster.Snapshot) (more, pending bool, err error) {
	leftovers := d.leftovers(snap)
	d.obstacles = nil
	if len(leftovers) == 0 {
		return false, false, nil
	}
	plan, err := d.replan(snap, d.Plan.Request)
	if err != nil {
		return false, false, err
	}
	moves := slices.DeleteFunc(slices.Clone(plan.Steps.Moves), func(m actions.Move) bool { return !leftovers[m.PartitionID] || d.justMoved(m) })
	if len(moves) > 0 && !plan.Refused() {
		d.adopt(plan, moves, "the scan found more to move: ")
		return true, false, nil
	}
	reasons := map[cluster.PartitionID]string{}
	for _, b := range plan.Blocked {
		reasons[b.PartitionID] = b.Reason
	}
	for t, p := range snap.Partitions() {
		if id := t.IDOf(p); leftovers[id] && d.awaitLeftover(t, p, orRefusal(reasons[id], plan)) {
			pending = true
		}
	}
	return false, pending, nil
}

// justMoved reports a move that has only now been made. To see it undone is to see a stale reading.
func (d *driver) justMoved(m actions.Move) bool {
	t := d.moves.byID[m.PartitionID]
	return t != nil && t.stage == MoveDone && t.TopicUID == m.TopicUID && time.Since(t.since) < staleness
}

// leftovers holds the partitions that name a draining broker, less those that the job has given up.
func (d *driver) leftovers(snap *cluster.Snapshot) map[cluster.PartitionID]bool {
	found := map[cluster.PartitionID]bool{}
	for t, p := range snap.Partitions() {
		if slices.ContainsFunc(d.steps.Empty, p.Has) {
			known := d.moves.byID[t.IDOf(p)]
			if known == nil || known.stage != MoveUndone || known.TopicUID != t.UID {
				found[t.IDOf(p)] = true
			}
		}
	}
	return found
}

// awaitLeftover shows why a partition has no move, and reports whether the job is to wait for that to change.
func (d *driver) awaitLeftover(t *cluster.Topic, p *cluster.Partition, reason string) bool {
	stall := progress.Explain(progress.Unplaceable, cluster.NoBroker)
	switch id := t.IDOf(p); {
	case p.Move != nil:
		stall = progress.Explain(progress.Foreign, cluster.NoBroker)
	case reason == "":
		return true
	case d.Plan.Request.SkipBlocked:
		d.write(record{
			Planned: &actions.Steps{Moves: []actions.Move{{PartitionID: id, TopicUID: t.UID, From: p.Replicas, To: p.Replicas}}},
			Moves:   &staging{Stage: MoveUndone, Note: reason, Partitions: []cluster.PartitionID{id}},
		})
		return false
	case p.Leader == cluster.NoBroker:
		stall = progress.Explain(progress.NoLeader, cluster.NoBroker)
	default:
		stall.Summary = reason
	}
	d.obstacles = progress.Tally(d.obstacles, stall, t.IDOf(p))
	return true
}

// unregister has the controller forget each broker, once that has stopped and holds nothing. Kafka checks neither.
func (d *driver) unregister(ctx context.Context) error {
	for _, id := range d.steps.Unregister {
		for !slices.Contains(d.unregistered, id) && !d.incomplete() {
			if err := d.tryUnregister(ctx, id); err != nil {
				return fmt.Errorf("unregistering broker %d: %w", id, err)
			}
		}
	}
	return nil
}

func (d *driver) tryUnregister(ctx context.Context, id cluster.BrokerID) error {
	d.phase = fmt.Sprintf("broker %d is empty: stop it, and it will be unregistered", id)
	if !d.stopped(ctx, id) || d.paused {
		return d.wait(ctx, d.beat())
	}
	d.phase = "unregistering broker " + id.String()
	var objection error
	err := d.persist(ctx, func() error { // every try has its own check: the broker may be back
		snap, err := d.readMoves(ctx, wholeCluster)
		if err != nil {
			return err
		}
		if b := snap.Broker(id); b != nil && b.Membership != cluster.Unregistered {
			if objection = actions.CanUnregister(snap, id); objection != nil {
				return nil
			}
		}
		d.write(record{Log: "unregister broker " + id.String()})
		if err := d.commit(ctx); err != nil {
			return err
		}
		if err := d.cluster.Unregister(ctx, id); !errors.Is(err, cluster.ErrNotFound) {
			return err
		}
		return nil
	})
	switch {
	case err != nil:
		return err
	case objection == nil:
		d.write(record{Unregistered: []cluster.BrokerID{id}})
		return d.await(ctx, cluster.Query{Want: cluster.Members, Topics: []string{}}, func(s *cluster.Snapshot) bool { return s.Broker(id) == nil })
	case len(d.steps.Empty) == 0:
		return meaning(ErrRefused, "%v", objection)
	}
	// A topic has landed on it since the proof.
	if err := d.wait(ctx, d.beat()); err != nil {
		return err
	}
	return d.moveUntilEmpty(ctx)
}
