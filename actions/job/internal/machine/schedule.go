package machine

import (
	"ballast/actions/internal/step"
	"ballast/actions/job/internal/journal"
)

// executor carries out one step.
type executor interface {
	// round starts from the ledger and the executor's own few fields. It may be called after any other round, in
	// this process or in one that was killed.
	round() next
}

// scheduled is an executor with what the machine must know to run it.
type scheduled struct {
	executor
	mark        journal.Mark // written when it finishes; none for a step that works out from the cluster what is left
	whilePaused bool         // it goes on during a pause, and holds back by itself what a pause forbids
}

// scheduler turns typed steps into executors. Each step's file holds its method.
type scheduler struct {
	job   *job
	steps []scheduled
}

func schedule(j *job) []scheduled {
	s := &scheduler{job: j}
	for _, one := range j.Sequence() {
		step.Visit(one, s)
	}
	return s.steps
}

func (s *scheduler) add(one scheduled) {
	if !s.job.Finished[one.mark] {
		s.steps = append(s.steps, one)
	}
}
