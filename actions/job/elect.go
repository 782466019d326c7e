package job

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"ballast/actions"
	"ballast/cluster"
)

// elect hands out leadership once the moves are made.
func (d *driver) elect(ctx context.Context) error {
	if d.leaders.count().Waiting == 0 {
		return nil
	}
	if err := d.proceed(ctx, true); err != nil {
		return err
	}
	d.phase = "electing leaders"
	started, elected := time.Now(), map[cluster.PartitionID]bool{}
	return d.persist(ctx, func() error {
		waiting := d.leaders.in(MoveWaiting)
		snap, err := d.read(ctx, cluster.Query{Topics: topicsOf(idsOf(waiting))})
		if err != nil {
			return err
		}
		ballot := d.ballot(snap, waiting, elected, time.Since(started) > staleness)
		failed, err := d.vote(ctx, ballot)
		if err != nil {
			return err
		}
		for _, id := range slices.Concat(ballot.preferred, ballot.unclean, ballot.transferred()) {
			switch cause := failed[id]; {
			case cause == nil:
				elected[id], started = true, time.Now()
			case forbidden(cause), errors.Is(cause, cluster.ErrNoController):
				return cause
			case time.Since(started) > staleness:
				d.concede(id, cause.Error())
			}
		}
		if d.leaders.count().Waiting > 0 {
			return errNotYet
		}
		return nil
	})
}

// ballot is the elections to ask for.
type ballot struct {
	preferred, unclean []cluster.PartitionID
	transfers          []actions.Transfer
}

func (b ballot) transferred() []cluster.PartitionID {
	ids := make([]cluster.PartitionID, len(b.transfers))
	for i, t := range b.transfers {
		ids[i] = t.PartitionID
	}
	return ids
}

// ballot settles the partitions that need no election, or can have none, and returns the others.
func (d *driver) ballot(snap *cluster.Snapshot, waiting []*task, elected map[cluster.PartitionID]bool, overdue bool) ballot {
	named, unclean := d.candidates()
	var b ballot
	var done []cluster.PartitionID
	for _, t := range waiting {
		id := t.PartitionID
		_, p := snap.Partition(id)
		move := d.moves.byID[id]
		candidate, isNamed := named[id]
		switch {
		case move != nil && move.stage != MoveDone && !move.tidy:
			d.write(record{Leaders: &staging{Stage: move.stage, Note: move.note, Partitions: []cluster.PartitionID{id}}})
		case p == nil:
			if overdue {
				d.write(record{Leaders: &staging{Stage: MoveSkipped, Note: "the topic was deleted", Partitions: []cluster.PartitionID{id}}})
			}
		case elected[id] && overdue, led(p, move, candidate, isNamed, unclean[id]):
			done = append(done, id)
		case elected[id]:
		case unclean[id] && isNamed && firstAlive(snap, p) != candidate:
			if overdue { // Kafka would pick a log other than the one that was confirmed
				d.concede(id, fmt.Sprintf("broker %d, whose log was chosen, is no longer the first live replica", candidate))
			}
		case unclean[id]:
			b.unclean = append(b.unclean, id)
		case isNamed:
			b.transfers = append(b.transfers, actions.Transfer{PartitionID: id, To: candidate})
		default:
			b.preferred = append(b.preferred, id)
		}
	}
	if len(done) > 0 {
		d.write(record{Leaders: &staging{Stage: MoveDone, Partitions: done}})
	}
	return b
}

// candidates returns the leaders that the plan names, and the partitions whose election is unclean.
func (d *driver) candidates() (named map[cluster.PartitionID]cluster.BrokerID, unclean map[cluster.PartitionID]bool) {
	named, unclean = map[cluster.PartitionID]cluster.BrokerID{}, map[cluster.PartitionID]bool{}
	for _, id := range d.steps.UncleanElections {
		unclean[id] = true
	}
	for _, s := range d.Plan.Preview.Survivors {
		if s.Chosen && unclean[s.PartitionID] {
			named[s.PartitionID] = s.Broker
		}
	}
	for _, t := range d.steps.Native.Transfers {
		named[t.PartitionID] = t.To
	}
	return named, unclean
}

// led reports a partition that has the leader which it should. After a move the order is taken from the move, since a
// stale reading still has the old leader first.
func led(p *cluster.Partition, move *task, candidate cluster.BrokerID, isNamed, unclean bool) bool {
	switch {
	case unclean:
		return p.Leader != cluster.NoBroker
	case isNamed:
		return p.Leader == candidate
	case move != nil:
		return p.Leader == move.To[0]
	}
	return len(p.Replicas) > 0 && p.Leader == p.Replicas[0]
}

func firstAlive(snap *cluster.Snapshot, p *cluster.Partition) cluster.BrokerID {
	if i := slices.IndexFunc(p.Replicas, snap.Alive); i >= 0 {
		return p.Replicas[i]
	}
	return cluster.NoBroker
}

// concede gives an election up. That leaves a job incomplete only if leadership is what it is for.
func (d *driver) concede(id cluster.PartitionID, reason string) {
	stage := MoveSkipped
	if kind := d.Plan.Request.Kind; !d.cancelling && (kind == actions.Elect || kind == actions.Demote || kind == actions.Promote) {
		stage = MoveUndone
	}
	d.write(record{Leaders: &staging{Stage: stage, Note: cluster.Plain("no election: " + reason), Partitions: []cluster.PartitionID{id}}})
}

func (d *driver) vote(ctx context.Context, b ballot) (cluster.PartitionErrors, error) {
	failed := cluster.PartitionErrors{}
	for _, round := range []struct {
		log  string
		ids  []cluster.PartitionID
		call func(context.Context, []cluster.PartitionID) (cluster.PartitionErrors, error)
	}{
		{"elect the preferred leader of ", b.preferred, d.cluster.ElectPreferred},
		{"elect a leader uncleanly for ", b.unclean, d.cluster.ElectUnclean},
		{"transfer the leadership of ", b.transferred(), func(ctx context.Context, _ []cluster.PartitionID) (cluster.PartitionErrors, error) {
			return d.transfer(ctx, b.transfers)
		}},
	} {
		if len(round.ids) == 0 {
			continue
		}
		if log := round.log + few(round.ids); len(d.log) == 0 || d.log[len(d.log)-1].Text != log {
			d.write(record{Log: log})
		}
		if err := d.commit(ctx); err != nil {
			return nil, err
		}
		some, err := round.call(ctx, round.ids)
		if err != nil {
			return nil, err
		}
		for id, cause := range some {
			failed[id] = cause
		}
	}
	return failed, nil
}
