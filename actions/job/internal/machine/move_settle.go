package machine

import (
	"fmt"
	"slices"

	"ballast/actions/job/internal/journal"
	"ballast/actions/job/internal/ledger"
	"ballast/actions/job/progress"
	"ballast/cluster"
)

// The problems of an open move.
const (
	gone       ledger.Problem = "gone"        // its topic is missing, or is another of the same name
	unproven   ledger.Problem = "unproven"    // it has its new replicas, but not the proof that it is complete
	missing    ledger.Problem = "missing"     // it is neither open nor made
	targetDown ledger.Problem = "target down" // the one problem of a move that the cluster lists
)

// settle compares the open moves with the cluster. Any broker's answer may be stale, so it believes at once only
// what no stale answer could show.
func settle(j *job, snap *cluster.Snapshot, open []*ledger.Task) {
	var done []*ledger.Task
	for _, t := range open {
		topic, p := snap.Partition(t.PartitionID)
		switch {
		case p == nil || t.TopicUID != "" && topic.UID != "" && topic.UID != t.TopicUID:
			if t.NoteProblem(gone, j.now) >= staleness {
				j.stage(journal.Skipped, "the topic was deleted", t)
			}
		case awaitsDirs(j, p, t):
			t.ClearProblem()
		case t.WithinBrokers():
			done = append(done, t)
		case p.Move != nil && sameSet(p.Target(), t.To):
			watchTargets(j, snap, t)
		case t.RestoresOrder && !t.Acknowledged && j.since(t.Since) < staleness:
			// A read from before the cancelled move has this very order.
		case p.Move == nil && arrived(snap, p, t):
			done = append(done, t)
		case p.Move != nil || !sameSet(p.Replicas, t.To):
			if t.NoteProblem(missing, j.now) >= staleness {
				requeue(j, t, p)
			}
		case t.NoteProblem(unproven, j.now) < staleness:
		case t.Reorders() && snap.Can(cluster.PreferredLeaders):
			requeue(j, t, p)
		default:
			done = append(done, t)
		}
	}
	j.stage(journal.Done, "", done...)
}

// arrived reports proof that a move is complete. The replicas alone are none: while a partition gains replicas, or
// moves at all on a server without an ISR, they already read as the target.
func arrived(snap *cluster.Snapshot, p *cluster.Partition, t *ledger.Task) bool {
	if !snap.Can(cluster.ISRReplication) {
		return t.Listed && sameSet(p.Replicas, t.To)
	}
	return slices.Equal(p.Replicas, t.To) && len(cluster.Without(t.Added, p.ISR...)) == 0
}

// watchTargets gives a target that is down as long to return as its copy has taken so far, within bounds.
func watchTargets(j *job, snap *cluster.Snapshot, t *ledger.Task) {
	t.Listed = true
	if !slices.ContainsFunc(t.Added, func(id cluster.BrokerID) bool { return !snap.Alive(id) }) {
		t.ClearProblem()
	} else if t.NoteProblem(targetDown, j.now); t.ReplanAt.IsZero() {
		t.ReplanAt = j.now.Add(min(max(j.since(t.Since), j.options.Patience), 20*j.options.Patience))
	}
}

// requeue deals with a move that the cluster does not have: it never arrived, or someone else has cancelled or replaced it.
func requeue(j *job, t *ledger.Task, p *cluster.Partition) {
	cancelled := t.Listed && p.Move == nil && sameSet(p.Replicas, t.From)
	if cancelled {
		t.Failures++
	}
	switch {
	case j.Cancel != nil && !t.RestoresOrder:
		j.stage(journal.Cancelled, "", t)
	case cancelled && t.Failures > 1:
		j.log(fmt.Sprintf("someone else has cancelled the move of %s again, so it is given up", t.PartitionID))
		j.stage(journal.Undone, "someone else cancelled its move twice", t)
	default:
		j.log(fmt.Sprintf("the move of %s is not open, and has not been made", t.PartitionID))
		j.stage(journal.Waiting, "", t)
		t.Amount, t.Throttled = progress.Amount{}, false
	}
}
