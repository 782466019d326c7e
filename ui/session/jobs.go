package session

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"ballast/actions"
	"ballast/actions/job"
)

// Job is a job that runs in the background. It belongs to the session, and outlives whoever started it.
type Job struct {
	handle *job.Job
	done   chan struct{}
	err    error
}

// ID is the job's name in the journal.
func (j *Job) ID() string { return j.handle.ID() }

// Status is where the job stands now.
func (j *Job) Status() *job.Status { return j.handle.Status() }

// Done is closed once the job has ended, or the session has stopped driving it.
func (j *Job) Done() <-chan struct{} { return j.done }

// Err waits for Done, and is nil if the job reached its goal.
func (j *Job) Err() error {
	<-j.done
	return j.err
}

// Start reads the cluster and checks a confirmed plan once more, then journals it and begins to carry it out. If there
// is anything that the operator has not agreed to, the error is a *PlanChangedError. The context bounds only the start.
func (s *Session) Start(ctx context.Context, plan *actions.Plan) (*Job, error) {
	if err := s.mayWrite(); err != nil {
		return nil, err
	}
	plan, err := s.reconfirm(ctx, plan)
	if err != nil {
		return nil, err
	}
	handle, err := s.store.Start(ctx, plan, s.who)
	if err != nil {
		return nil, err
	}
	return s.drive(handle), nil
}

// Resume takes up a job that was paused or interrupted; "" is the cluster's unfinished one. If another process
// drives it, the result only follows it.
func (s *Session) Resume(ctx context.Context, id string) (*Job, error) {
	return s.resume(ctx, id, false)
}

// ResumeWithoutLock is Resume for a job that is to go on while the lock of a cluster that shares its jobs cannot be had.
func (s *Session) ResumeWithoutLock(ctx context.Context, id string) (*Job, error) {
	return s.resume(ctx, id, true)
}

func (s *Session) resume(ctx context.Context, id string, withoutLock bool) (*Job, error) {
	if err := s.mayWrite(); err != nil {
		return nil, err
	}
	clusterID, err := s.beforeWriting(ctx, withoutLock)
	if err != nil {
		return nil, err
	}
	resume := s.store.Resume
	if withoutLock {
		resume = s.store.ResumeWithoutLock
	}
	handle, err := resume(clusterID, id, s.who)
	if err != nil {
		return nil, err
	}
	return s.drive(handle), nil
}

func (s *Session) drive(handle *job.Job) *Job {
	j := &Job{handle: handle, done: make(chan struct{})}
	s.mu.Lock()
	s.running[j] = struct{}{}
	s.mu.Unlock()
	s.background(func(ctx context.Context) {
		j.err = handle.Run(ctx, s.writer, job.Options{Restart: s.restart, Interval: s.interval})
		if ctx.Err() == nil {
			s.mu.Lock()
			delete(s.running, j)
			s.mu.Unlock()
		}
		close(j.done)
		s.Refresh()
	})
	s.Refresh()
	return j
}

// Driving lists the unfinished jobs that this process drives, or drove until the session was closed.
func (s *shared) Driving() []*job.Status {
	s.mu.Lock()
	defer s.mu.Unlock()
	var statuses []*job.Status
	for j := range s.running {
		if status := j.Status(); j.handle.Driving() && !status.State.Ended() {
			statuses = append(statuses, status)
		}
	}
	slices.SortFunc(statuses, func(a, b *job.Status) int { return strings.Compare(a.ID, b.ID) })
	return statuses
}

// Send gives an order to a job, whichever process drives it.
func (s *Session) Send(ctx context.Context, id string, order job.Order) error {
	if err := s.mayWrite(); err != nil {
		return err
	}
	clusterID, err := s.journalled(ctx)
	if err != nil {
		return err
	}
	s.store.AwaitTopic(ctx)
	if order.AutoThrottle {
		if err := s.canPaceItself(ctx); err != nil {
			return err
		}
	}
	order.By = s.who
	return s.store.Send(clusterID, id, order)
}

// Jobs lists the cluster's jobs, the newest first.
func (s *shared) Jobs(ctx context.Context) ([]*job.Status, error) {
	if s.store == nil {
		return nil, nil
	}
	clusterID, err := s.journalled(ctx)
	if err != nil {
		return nil, err
	}
	return s.store.List(clusterID)
}

// journalled returns the id under which the cluster's jobs are filed, once the store knows the shared ones.
func (s *shared) journalled(ctx context.Context) (id string, err error) {
	if s.store == nil {
		return "", fmt.Errorf("%w: a snapshot has none, so name a live cluster", job.ErrNoJob)
	}
	err = s.alongWithJournals(ctx, func(ctx context.Context) (err error) {
		id, err = s.clusterID(ctx)
		return err
	})
	return id, err
}

// Job is one job's status; "" is the cluster's unfinished one.
func (s *shared) Job(ctx context.Context, id string) (*job.Status, error) {
	clusterID, err := s.journalled(ctx)
	if err != nil {
		return nil, err
	}
	return s.store.Status(clusterID, id)
}

// Record is all that a job was confirmed with and has done.
func (s *shared) Record(ctx context.Context, id string) (*job.Record, error) {
	clusterID, err := s.journalled(ctx)
	if err != nil {
		return nil, err
	}
	return s.store.Record(clusterID, id)
}

// Undo is the request that cancels or rolls back a job. It is checked and confirmed like any other.
func (s *shared) Undo(ctx context.Context, id string, kind actions.Kind) (actions.Request, error) {
	clusterID, err := s.journalled(ctx)
	if err != nil {
		return actions.Request{}, err
	}
	return s.store.Undo(clusterID, id, kind)
}

// Repeats names the unfinished job, if this request asks for the same thing again.
func (s *shared) Repeats(ctx context.Context, request actions.Request) (id string, ok bool) {
	clusterID, err := s.journalled(ctx)
	if err != nil {
		return "", false // the Prepare that follows reports it
	}
	return s.store.Repeats(clusterID, request)
}

// RepeatsSaved is Repeats for a plan from a file. The same goal is not enough, since it can be met by other steps.
func (s *shared) RepeatsSaved(ctx context.Context, saved *actions.SavedPlan) (id string, ok bool) {
	if id, ok = s.Repeats(ctx, saved.Plan.Request); !ok {
		return "", false
	}
	if plan, err := s.store.Plan(saved.Plan.ClusterID, id); err != nil || !saved.Is(plan) {
		return "", false
	}
	return id, true
}
