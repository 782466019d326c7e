package machine

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"ballast/actions"
	"ballast/actions/internal/step"
	"ballast/actions/job/internal/journal"
	"ballast/actions/job/internal/ledger"
	"ballast/actions/job/progress"
	"ballast/cluster"
)

// cancelPlanner replaces the job's steps with those that cancel it. They are planned and checked here, not taken from
// the preview, since more moves may have been sent and more replicas lost since then.
type cancelPlanner struct{ *job }

func (c *cancelPlanner) round() next {
	c.view.Phase, c.view.Server, c.view.Pacing = "cancelling", nil, progress.Amount{}
	request := *c.Cancel
	request.Undo, request.Pace = c.Undo(), c.Pace
	if c.After != nil { // a rollback that has yet to plan has changed nothing
		c.record(journal.Record{Cancel: &actions.Steps{EndJob: c.ID}})
		return finish()
	}
	if len(request.Undo.Native.Recover) > 0 { // the cancel was checked before the request went, and no wait would make it pass now
		const tooLate = "the forced recovery may have reached Redpanda already, and then cannot be taken back"
		c.record(journal.Record{Cancel: &actions.Steps{EndJob: c.ID}, Unproven: tooLate, Log: tooLate})
		return finish()
	}
	query := request.Query()
	return c.read(reading{query: &query, moves: true, memory: true}, func(s seen) next {
		settle(c.job, s.snap, c.Moves.In(journal.Open))
		if slices.ContainsFunc(c.Moves.In(journal.Open), unconfirmed) {
			return poll()
		}
		plan, err := actions.Prepare(s.snap, s.memory.History(), request)
		switch {
		case err != nil:
			return fail(Errorf(errFatal, "planning the cancel: %v", err))
		case plan.Refused():
			check := Refusal(plan)
			c.view.stalls = []progress.Stall{{
				Cause: progress.Unsafe, Broker: cluster.NoBroker, Summary: "the cancel waits: " + check.Summary, Remedy: check.Remedy, Count: len(check.AtFault),
			}}
			return poll()
		}
		record := journal.Record{Cancel: &plan.Steps}
		if at := slices.IndexFunc(plan.Checks, func(check actions.Check) bool { return check.Name == "order" }); at >= 0 {
			record.Afterwards = orderStays(c.ID, step.Few(plan.Checks[at].AtFault))
		}
		c.record(record)
		return finish()
	})
}

// orderStays tells of partitions that a cancel leaves on their earlier brokers, but in another order.
func orderStays(jobID, partitions string) string {
	return fmt.Sprintf("The replica order of %s could not be put back, so preferred leaders may differ from before. "+
		"Once their brokers run and have no cordon, `ballast jobs rollback %s` restores it, and also reverses any finished moves.", partitions, jobID)
}

func (s *scheduler) CancelMoves(c step.CancelMoves) {
	s.add(scheduled{executor: &dirCanceller{job: s.job}})
	s.add(scheduled{executor: &canceller{job: s.job, left: slices.Clone(c.Partitions), accepted: map[cluster.PartitionID]bool{}}, mark: cancelsMark})
}

const cancelsMark journal.Mark = "cancels"

// canceller cancels open moves, and waits until the cluster no longer lists them. If a move of the job's own cannot be
// cancelled, it stays throttled and is tried again until it ends one way or the other.
type canceller struct {
	*job
	left     []cluster.PartitionID
	accepted map[cluster.PartitionID]bool // the cluster has acknowledged their cancel
	started  time.Time
}

func (c *canceller) round() next {
	c.view.Phase = "cancelling the open moves"
	if c.started.IsZero() {
		c.started = c.now
	}
	if len(c.left) == 0 {
		return c.conclude()
	}
	return c.read(reading{query: &cluster.Query{Topics: topicsOf(c.left)}, moves: true}, func(s seen) next {
		c.left = slices.DeleteFunc(c.left, func(id cluster.PartitionID) bool { return c.closed(s.snap, id) })
		if len(c.left) == 0 {
			return c.conclude()
		}
		if c.Cancelling && c.since(c.started) >= staleness && c.since(c.surveyed) >= c.options.Interval {
			c.surveyed = c.now
			return throttler{c.job}.renew(s.snap, again)
		}
		return c.send(s.snap)
	})
}

// isOpen reports a move that is open, and has not been replaced by someone else's.
func (c *canceller) isOpen(p *cluster.Partition, id cluster.PartitionID) bool {
	t := c.Moves.ByID[id]
	return p != nil && p.Move != nil && (!c.Cancelling || t == nil || sameSet(p.Target(), t.To))
}

// closed reports a move that is known to be over. A read that shows none may be older than the move itself.
func (c *canceller) closed(snap *cluster.Snapshot, id cluster.PartitionID) bool {
	_, p := snap.Partition(id)
	t := c.Moves.ByID[id]
	own := c.Cancelling && t != nil
	switch {
	case c.isOpen(p, id):
		return false
	case own && p != nil && p.Move == nil && arrived(snap, p, t):
		return true // it ended before the cancel reached it
	case !c.accepted[id] && c.since(c.started) < staleness:
		return false
	case own && t.Stage == journal.Open && p != nil && p.Move == nil && sameSet(p.Replicas, t.From):
		c.stage(journal.Cancelled, "", t)
	case own && t.Stage == journal.Open:
		// The controller no longer lists the move, but the broker that names the replicas may not have heard of the cancel.
		return t.NoteProblem(missing, c.now) >= staleness
	}
	return true
}

// uncancellable says why a move must not be cancelled now, or is "". Kafka refuses such a cancel too, unless the
// topic allows unclean election.
func uncancellable(snap *cluster.Snapshot, p *cluster.Partition) string {
	switch {
	case len(cluster.Without(p.ISR, p.Move.Adding...)) > 0 || len(p.ISR) == 0 && !snap.Can(cluster.ISRReplication):
		return ""
	case len(p.ISR) == 0:
		return "none of its replicas is in sync"
	}
	return "only its new replicas are in sync"
}

func (c *canceller) send(snap *cluster.Snapshot) next {
	var ids []cluster.PartitionID
	refused := map[cluster.PartitionID]string{}
	for _, id := range c.left {
		if _, p := snap.Partition(id); c.isOpen(p, id) {
			if refused[id] = uncancellable(snap, p); refused[id] == "" {
				ids = append(ids, id)
			}
		}
	}
	if len(ids) == 0 {
		return c.wait(refused)
	}
	c.logOnce("cancel the moves of " + step.Few(ids))
	return write(func(w World) Answer { return perPartition(w.CancelMoves(ids)) }, orFail(func(a Answer) next {
		for _, id := range ids {
			switch cause := a.Partitions[id]; {
			case cause == nil:
				c.accepted[id] = true
			case forbidden(cause):
				return fail(cause)
			case errors.Is(cause, cluster.ErrRejected):
				refused[id] = cause.Error()
			}
		}
		return c.wait(refused)
	}))
}

// wait shows the cancels that are refused. Someone else's move is given up, and leaves the job incomplete.
func (c *canceller) wait(refused map[cluster.PartitionID]string) next {
	c.view.stalls = nil
	var given []string
	c.left = slices.DeleteFunc(c.left, func(id cluster.PartitionID) bool {
		if refused[id] == "" {
			return false
		}
		text := cluster.Plain(fmt.Sprintf("the move of %s could not be cancelled: %s", id, refused[id]))
		c.logOnce(text)
		if !c.Cancelling && c.since(c.started) >= staleness {
			given = append(given, text)
			return true
		}
		stall := progress.Explain(progress.Unsafe, cluster.NoBroker)
		stall.Summary, stall.Remedy = text, "start a broker that held the partition before the move; ballast then cancels it"
		c.view.stalls = progress.Tally(c.view.stalls, stall, id)
		return false
	})
	if len(given) > 0 {
		c.record(journal.Record{Unproven: step.Few(given)})
	}
	return poll()
}

// conclude queues the reorders that follow a job's cancel. A move that ended before the cancel reached it stays made.
func (c *canceller) conclude() next {
	if c.Cancelling {
		moves := slices.DeleteFunc(slices.Clone(c.Steps.Moves), func(m actions.Move) bool {
			t := c.Moves.ByID[m.PartitionID]
			return t != nil && t.Stage != journal.Cancelled
		})
		c.record(journal.Record{Finished: cancelsMark, Planned: &actions.Steps{Moves: moves, Elections: c.Steps.Elections}})
		c.view.Queue = nil
	}
	return finish()
}

// unconfirmed reports an open move that the last read did not show as open. It may only just have been sent.
func unconfirmed(t *ledger.Task) bool { return t.Problem != "" && t.Problem != targetDown }
