package machine

import (
	"cmp"
	"fmt"
	"time"

	"ballast/actions/internal/step"
	"ballast/actions/job/internal/journal"
	"ballast/actions/job/internal/ledger"
	"ballast/actions/job/progress"
	"ballast/cluster"
)

const (
	// A server's balancer takes up a recovery at its next run, which is every 30 s unless that was changed.
	recoverySlow   = time.Minute
	recoveryFailed = 5 * time.Minute
)

func (s *scheduler) Recover(step.Recover) {
	s.add(scheduled{executor: &recoverer{elector: elector{job: s.job, required: true}}, whilePaused: true})
}

// recoverer has the server force partitions on without their dead replicas, and waits until each has a leader.
type recoverer struct {
	elector
	// askedAt starts the wait for a leader. A request with no answer counts too: the server may have taken it, and
	// then calls itself busy at every repeat.
	askedAt  time.Time
	answered bool
}

func (r *recoverer) round() next {
	waiting := r.Leaders.In(journal.Waiting)
	if len(waiting) == 0 {
		return finish()
	}
	r.view.Phase = "waiting for the server to recover the partitions"
	return r.readServer(cluster.Query{Topics: topicsOfTasks(waiting)}, func(snap *cluster.Snapshot) next {
		if r.view.stalls = nil; r.Paused && !r.answered {
			r.askedAt = time.Time{} // a pause does not use up the wait
		}
		for _, t := range waiting {
			r.judge(snap, t.PartitionID)
		}
		switch ids := ledger.IDs(r.Leaders.In(journal.Waiting)); {
		case len(ids) == 0:
			return finish()
		case r.Cancel != nil: // it came during the read, and the request could not be taken back
			return again()
		case !r.answered && !r.Paused:
			return r.ask(ids)
		}
		return rest(r.longestWait())
	})
}

func (r *recoverer) judge(snap *cluster.Snapshot, id cluster.PartitionID) {
	_, p := snap.Partition(id)
	asked := !r.askedAt.IsZero()
	switch {
	case p == nil:
		r.stageLeaders(journal.Skipped, "the topic was deleted", id)
	case p.Leader != cluster.NoBroker:
		r.stageLeaders(journal.Done, "", id)
	case !r.answered && r.lostSurvivor(snap, id) != cluster.NoBroker: // more would be lost than was accepted
		r.stageLeaders(journal.Undone, fmt.Sprintf("broker %d, whose log was chosen, no longer runs", r.lostSurvivor(snap, id)), id)
	case asked && r.since(r.askedAt) > recoveryFailed:
		r.stageLeaders(journal.Undone, "it still has no leader; the server keeps a request that has reached it, and may yet carry it out", id)
	case asked && r.since(r.askedAt) > recoverySlow:
		stall := progress.Explain(progress.Unplaceable, cluster.NoBroker)
		stall.Summary, stall.Remedy = "the server has not yet replaced the dead replicas", "start or add a broker with room for each of them"
		r.view.stalls = progress.Tally(r.view.stalls, stall, id)
	}
}

// lostSurvivor is the broker whose log the operator chose to keep, if it has stopped since; else NoBroker.
func (r *recoverer) lostSurvivor(snap *cluster.Snapshot, id cluster.PartitionID) cluster.BrokerID {
	_, p := snap.Partition(id)
	for _, survivor := range r.Plan.Preview.Survivors {
		if survivor.Chosen && survivor.PartitionID == id && !snap.Runs(p, survivor.Broker) {
			return survivor.Broker
		}
	}
	return cluster.NoBroker
}

func (r *recoverer) ask(ids []cluster.PartitionID) next {
	send := func(w World) Answer { return perPartition(w.ElectUnclean(ids)) }
	r.askedAt = cmp.Or(r.askedAt, r.now)
	return handOver(r.job, "force the recovery of "+step.Few(ids), send, orFail(func(a Answer) next {
		r.askedAt, r.answered = r.now, true
		for _, id := range ids {
			if cause := a.Partitions[id]; cause != nil {
				r.stageLeaders(journal.Undone, cause.Error(), id)
			}
		}
		return again()
	}))
}
