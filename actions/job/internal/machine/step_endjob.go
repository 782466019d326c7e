package machine

import (
	"time"

	"ballast/actions"
	"ballast/actions/internal/step"
	"ballast/actions/job/internal/journal"
)

func (s *scheduler) EndJob(e step.EndJob) {
	if s.job.After != nil {
		s.add(scheduled{executor: &jobEnder{job: s.job, id: e.Job}})
	}
}

// jobEnder is the start of a rollback of an unfinished job. It has that job cancelled, and since that changes the
// cluster, plans the rollback afresh.
type jobEnder struct {
	*job
	id    string
	undo  *actions.Undo // once the job has ended
	ended time.Time
}

func (e *jobEnder) round() next {
	switch {
	case e.undo == nil:
		return e.cancel()
	case e.since(e.ended) < staleness: // a read could still show the moves and throttles of that job
		return poll()
	}
	e.view.Phase = "planning the rollback"
	request := e.Plan.Request
	request.Undo, request.Pace = e.undo, e.Pace
	query := request.Query()
	return e.read(reading{query: &query, moves: true, memory: true}, func(s seen) next {
		plan, err := actions.Prepare(s.snap, s.memory.History(), request)
		switch {
		case err != nil:
			return fail(Errorf(errFatal, "planning the rollback: %v", err))
		case plan.Refused():
			return fail(Errorf(ErrRefused, "job %s has ended, but its rollback is now refused: %s", e.id, Refusal(plan).Summary))
		case plan.MovesData() && !e.Needs.Exclusive:
			return fail(Errorf(ErrRefused, "job %s has ended, but its rollback would now copy data: `ballast jobs rollback %[1]s` shows the new plan", e.id))
		}
		e.record(journal.Record{Plan: plan, Log: "job " + e.id + " has ended, and its rollback is planned again"})
		if e.Needs.Exclusive {
			adoptLeftovers(e.job, s.snap, s.memory)
		}
		return rewind()
	})
}

func (e *jobEnder) cancel() next {
	e.view.Phase = "cancelling job " + e.id + " first"
	e.logOnce("cancel job " + e.id)
	id, order := e.id, journal.CancelOrder(e.Plan.Request, e.By)
	send := func(w World) (a Answer) {
		a.Other, a.Err = w.EndJob(id, order)
		return a
	}
	return write(send, orFail(func(a Answer) next {
		e.view.stalls, e.undo, e.ended = a.Other.Stalls, a.Other.Undo, e.now
		if a.Other.Failure != nil && e.undo == nil {
			return fail(Errorf(errFatal, "job %s could not be cancelled: %v", e.id, a.Other.Failure))
		}
		return poll()
	}))
}
