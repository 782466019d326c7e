package machine

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"ballast/actions/internal/step"
	"ballast/actions/job/internal/journal"
	"ballast/actions/job/internal/ledger"
	"ballast/cluster"
)

func (s *scheduler) Elect(e step.Elect) {
	el := &elector{
		job: s.job, required: e.Required, chosen: map[cluster.PartitionID]cluster.BrokerID{},
		unclean: map[cluster.PartitionID]bool{}, accepted: map[cluster.PartitionID]time.Time{},
	}
	for _, id := range e.Unclean {
		el.unclean[id] = true
	}
	for _, survivor := range s.job.Plan.Preview.Survivors {
		if survivor.Chosen && el.unclean[survivor.PartitionID] {
			el.chosen[survivor.PartitionID] = survivor.Broker
		}
	}
	for id, to := range e.Transfers {
		el.chosen[id] = to
	}
	s.add(scheduled{executor: el, whilePaused: true})
}

// elector hands out leadership once the moves are made.
type elector struct {
	*job
	required bool
	chosen   map[cluster.PartitionID]cluster.BrokerID // the leaders that the plan names
	unclean  map[cluster.PartitionID]bool
	accepted map[cluster.PartitionID]time.Time // when the cluster acknowledged the election
}

// election is one way to get a leader, and the partitions that need it.
type election struct {
	log  string
	ids  []cluster.PartitionID
	send func(World, []cluster.PartitionID) (cluster.PartitionErrors, error)
}

func (e *elector) round() next {
	waiting := e.Leaders.In(journal.Waiting)
	switch {
	case len(waiting) == 0:
		return finish()
	case e.Paused:
		return rest(e.longestWait() / 4)
	}
	e.view.Phase = "electing leaders"
	return e.read(reading{query: &cluster.Query{Topics: topicsOfTasks(waiting)}}, func(s seen) next {
		return e.hold(e.sort(s.snap, waiting))
	})
}

// sort settles the partitions that need no election, or can have none, and returns the elections for the others.
func (e *elector) sort(snap *cluster.Snapshot, waiting []*ledger.Task) []election {
	preferred := election{log: "elect the preferred leader of ", send: World.ElectPreferred}
	unclean := election{log: "elect a leader uncleanly for ", send: World.ElectUnclean}
	transfers := election{log: "transfer the leadership of ", send: transferTo(e.chosen)}
	var done []cluster.PartitionID
	for _, t := range waiting {
		id := t.PartitionID
		_, p := snap.Partition(id)
		move := e.Moves.ByID[id]
		candidate, named := e.chosen[id]
		at, accepted := e.accepted[id]
		switch {
		case move != nil && move.Stage != journal.Done && !move.RestoresOrder:
			e.stageLeaders(move.Stage, move.Note, id)
		case p == nil:
			if t.NoteProblem(gone, e.now) >= staleness {
				e.stageLeaders(journal.Skipped, "the topic was deleted", id)
			}
		case accepted && e.since(at) >= staleness, e.led(p, id):
			done = append(done, id)
		case accepted:
		case e.unclean[id] && named && firstElectable(snap, p) != candidate: // Kafka would pick another log than the confirmed one
			e.giveUpLater(t, fmt.Sprintf("broker %d, whose log was chosen, is no longer the first live replica", candidate))
		case e.unclean[id]:
			unclean.ids = append(unclean.ids, id)
		case named:
			transfers.ids = append(transfers.ids, id)
		default:
			preferred.ids = append(preferred.ids, id)
		}
	}
	e.stageLeaders(journal.Done, "", done...)
	return slices.DeleteFunc([]election{preferred, unclean, transfers}, func(el election) bool { return len(el.ids) == 0 })
}

// hold sends the elections, one request after another.
func (e *elector) hold(elections []election) next {
	if e.Leaders.Count().Waiting == 0 {
		return finish()
	}
	if len(elections) == 0 {
		return poll()
	}
	el := elections[0]
	e.logOnce(el.log + step.Few(el.ids))
	return write(func(w World) Answer { return perPartition(el.send(w, el.ids)) }, orFail(func(a Answer) next {
		for _, id := range el.ids {
			switch cause := a.Partitions[id]; {
			case cause == nil:
				e.accepted[id] = e.now
			case forbidden(cause), errors.Is(cause, cluster.ErrNoController), errors.Is(cause, cluster.ErrOutcomeUnknown):
				return fail(cause)
			default:
				e.giveUpLater(e.Leaders.ByID[id], cause.Error())
			}
		}
		return e.hold(elections[1:])
	}))
}

// led reports a partition that has the leader which it should. After a move the order is taken from the move, since a
// stale read still has the old leader first.
func (e *elector) led(p *cluster.Partition, id cluster.PartitionID) bool {
	candidate, named := e.chosen[id]
	switch move := e.Moves.ByID[id]; {
	case e.unclean[id]:
		return !p.Leaderless()
	case named:
		return p.Leader == candidate
	case move != nil:
		return p.Leader == move.To[0]
	}
	return len(p.Replicas) > 0 && p.Leader == p.Replicas[0]
}

func firstElectable(snap *cluster.Snapshot, p *cluster.Partition) cluster.BrokerID {
	return firstWhere(p.Replicas, func(id cluster.BrokerID) bool { return snap.Runs(p, id) })
}

func firstWhere(ids []cluster.BrokerID, holds func(cluster.BrokerID) bool) cluster.BrokerID {
	if i := slices.IndexFunc(ids, holds); i >= 0 {
		return ids[i]
	}
	return cluster.NoBroker
}

// giveUpLater gives an election up once it has failed for longer than a read can be stale.
func (e *elector) giveUpLater(t *ledger.Task, reason string) {
	if t.NoteProblem("no election", e.now) < staleness {
		return
	}
	stage := journal.Skipped
	if e.required {
		stage = journal.Undone
	}
	e.stageLeaders(stage, "no election: "+reason, t.PartitionID)
}

func (e *elector) stageLeaders(stage journal.Stage, note string, ids ...cluster.PartitionID) {
	if len(ids) > 0 {
		e.record(journal.Record{Leaders: &journal.Staging{Stage: stage, Note: cluster.Plain(note), Partitions: ids}})
	}
}
