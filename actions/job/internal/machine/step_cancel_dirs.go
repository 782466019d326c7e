package machine

import (
	"fmt"
	"slices"
	"time"

	"ballast/actions/job/internal/journal"
	"ballast/actions/job/internal/ledger"
	"ballast/actions/job/progress"
	"ballast/cluster"
)

// dirCanceller stops the job's copies between disks, by naming the directory that each replica is in. Should a copy
// end just before, that starts one back, which the next round stops in the same way.
type dirCanceller struct {
	*job
	started time.Time
}

// unsettled lists the moves that have named directories, and are not known to have ended.
func (c *dirCanceller) unsettled() []*ledger.Task {
	return slices.DeleteFunc(slices.Clone(c.Moves.All), func(t *ledger.Task) bool {
		return t.Sends == 0 || len(t.Sent.Dirs) == 0 || t.Stage == journal.Done
	})
}

func (c *dirCanceller) round() next {
	tasks := c.unsettled()
	if len(tasks) == 0 || !c.Cancelling {
		return finish()
	}
	if c.view.Phase = "cancelling the moves between disks"; c.started.IsZero() {
		c.started = c.now
	}
	return c.read(reading{query: &cluster.Query{Want: cluster.Sizes, Topics: topicsOfTasks(tasks)}}, func(s seen) next {
		requests, silent := c.findCopies(s.snap, tasks)
		c.view.stalls = nil
		for _, id := range silent {
			c.view.stalls = append(c.view.stalls, progress.Explain(progress.TargetDown, id))
		}
		switch {
		case len(requests) > 0:
			return c.cancel(s.snap, requests)
		case len(silent) > 0 && c.since(c.started) < c.options.Patience:
			return poll()
		}
		for _, id := range silent {
			c.record(journal.Record{Afterwards: fmt.Sprintf("Broker %d did not answer, so any move between its disks goes on when it starts: `ballast disks --broker %[1]d` shows it.", id)})
		}
		c.conclude(s.snap, tasks)
		return finish()
	})
}

// findCopies returns the requests that stop the job's copies, and the brokers that could not tell of theirs.
func (c *dirCanceller) findCopies(snap *cluster.Snapshot, tasks []*ledger.Task) (requests dirRequests, silent []cluster.BrokerID) {
	requests = dirRequests{}
	for _, t := range tasks {
		_, p := snap.Partition(t.PartitionID)
		for _, change := range t.Sent.Dirs {
			switch id := change.Broker; {
			case p == nil || !p.Has(id):
			case len(snap.DirsOf(id)) == 0:
				if change.From != "" && !slices.Contains(silent, id) {
					silent = append(silent, id)
				}
			case p.Log(id).Future != nil && (p.Log(id).Future.Dir == change.To || p.Log(id).Future.Dir == change.From):
				requests.add(id, t.PartitionID, p.Log(id).Dir)
			}
		}
	}
	return requests, silent
}

func (c *dirCanceller) cancel(snap *cluster.Snapshot, requests dirRequests) next {
	if cordoned := requests.cordoned(snap); len(cordoned) > 0 {
		return c.uncordon(snap, cordoned[0])
	}
	c.logOnce("cancel the moves between disks")
	return requests.send(unlessForbidden(func(cluster.PartitionErrors) next { return poll() }))
}

// uncordon lifts the cordon of a directory, since Kafka refuses to have it named. The cancel takes the job's own cordon
// back in any case. Anyone else's is lifted only for a while.
func (c *dirCanceller) uncordon(snap *cluster.Snapshot, id cluster.DirID) next {
	_, own := c.Changed[cordonKey(id.Broker)]
	_, partial := c.DirCordonEdit(cordonKey(id.Broker)) // the job's edit may be of another directory
	lift := cordonLift{broker: id.Broker, paths: []string{id.Path}, temporary: !own || partial,
		log: "lift the cordon of " + id.String() + ", without which its moves cannot be cancelled"}
	return lift.send(c.job, snap, poll)
}

// conclude settles the moves that were all within their brokers. One that has changed any disk counts as made.
func (c *dirCanceller) conclude(snap *cluster.Snapshot, tasks []*ledger.Task) {
	for _, t := range tasks {
		if t.Stage != journal.Open || !t.WithinBrokers() {
			continue
		}
		stage := journal.Cancelled
		for _, change := range t.Dirs {
			if _, p := snap.Partition(t.PartitionID); p != nil && p.Log(change.Broker).Dir == change.To {
				stage = journal.Done
			}
		}
		c.stage(stage, "", t)
	}
}
