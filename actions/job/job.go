package job

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"sync/atomic"
	"time"

	"ballast/actions"
	"ballast/actions/job/internal/disk"
)

// Job is a handle on a job. Its Run must be called, once: until that returns, it may hold the job's lock.
type Job struct {
	store             *Store
	id, clusterID, by string
	cancelling        bool // a cancel is what the caller wants

	first *Job            // the cancel that has to end before this job can begin
	then  actions.Request // what to plan once it has

	driver atomic.Pointer[driver] // nil while another process drives the job
	status atomic.Pointer[Status]
}

// Options tunes a run. The zero value is ready to use.
type Options struct {
	// Interval is the time between measurements of progress, one second by default. Completions are seen sooner.
	Interval time.Duration
	// Patience is how long to wait out what a restart would cure, such as a target that is down, before planning
	// around it or giving it up. It is 30 seconds by default.
	Patience time.Duration
	// OnStatus is given each new status, the last one included, on the goroutine of Run.
	OnStatus func(*Status)
}

// ID names the job.
func (j *Job) ID() string { return j.id }

// Status returns the latest status. Any goroutine may call it.
func (j *Job) Status() *Status { return j.status.Load() }

// Driving reports whether this process carries the job out, rather than watching another one do so.
func (j *Job) Driving() bool { return j.first != nil || j.driver.Load() != nil }

// Run carries the job out, or watches the process that does, until it ends. When the context ends, Run sends nothing
// more and returns ErrInterrupted at once; open moves, throttles and cordons stay for whoever resumes the job.
func (j *Job) Run(ctx context.Context, c Cluster, options Options) error {
	options.Interval, options.Patience = cmp.Or(options.Interval, time.Second), cmp.Or(options.Patience, 30*time.Second)
	tell := options.OnStatus
	options.OnStatus = func(s *Status) {
		j.status.Store(s)
		if tell != nil {
			tell(s)
		}
	}
	if j.first != nil {
		if err := j.afterCancel(ctx, c, options); err != nil {
			ended := *j.Status()
			ended.State, ended.Phase, ended.Error, ended.Ended = Failed, "not started", err.Error(), time.Now()
			options.OnStatus(&ended)
			return err
		}
	}
	if j.driver.Load() == nil {
		if err := j.follow(ctx, options.OnStatus); err != nil || j.driver.Load() == nil {
			return err
		}
	}
	d := j.driver.Load()
	onlyRepays := d.state().Ended() && !j.cancelling
	if err := d.run(ctx, c, options); err != nil || onlyRepays {
		return err
	}
	return j.Status().outcome(j.cancelling)
}

func (j *Job) drive(l *ledger, journal *disk.Log[record], release func()) {
	host, _ := os.Hostname()
	d := &driver{
		ledger: l, store: j.store, folder: j.folder(), journal: journal, release: release, phase: "starting",
		resumed: len(l.log) > 1,
		name:    fmt.Sprintf("%s (process %d on %s)", j.by, os.Getpid(), host), options: Options{OnStatus: j.status.Store},
	}
	_ = d.takeOrders() // a cancel is met again by the first step
	d.publish(true)
	j.driver.Store(d)
}

// follow watches another process drive the job. A cancel must not be lost, so it takes over if that process goes.
func (j *Job) follow(ctx context.Context, tell func(*Status)) error {
	for {
		e := j.store.load(j.folder())
		tell(e.Status)
		switch {
		case e.driven:
		case !e.unfinished():
			return e.Status.outcome(j.cancelling)
		case !j.cancelling:
			return interrupted(j.id)
		default:
			if err := j.take(); !errors.Is(err, disk.ErrLocked) {
				return err
			}
		}
		select {
		case <-ctx.Done():
			return meaning(ErrInterrupted, "job %s goes on in another process: `ballast jobs show %[1]s` tells how far it is", j.id)
		case <-time.After(200 * time.Millisecond):
		}
	}
}

func interrupted(id string) error {
	return meaning(ErrInterrupted, "job %s is interrupted, and its open moves go on: `ballast jobs resume %[1]s` carries on with it", id)
}

// afterCancel ends the job that this one displaces. That changes the cluster, so the request is planned afresh.
func (j *Job) afterCancel(ctx context.Context, c Cluster, options Options) error {
	err := j.first.Run(ctx, c, Options{Interval: options.Interval, Patience: options.Patience, OnStatus: func(s *Status) {
		waiting := *j.Status()
		waiting.Updated, waiting.Stalls, waiting.Log = s.Updated, s.Stalls, s.Log
		options.OnStatus(&waiting)
	}})
	if !j.first.Status().State.Ended() {
		return err
	}
	cancelled, _, err := j.first.folder().replay()
	if err != nil {
		return err
	}
	request := j.then
	request.Undo = cancelled.undo()
	snap, err := c.Read(ctx, request.Query())
	if err != nil {
		return err
	}
	history, err := j.store.History(j.clusterID)
	if err != nil {
		return err
	}
	plan, err := actions.Prepare(snap, history, request)
	switch {
	case err != nil:
		return err
	case plan.Refused():
		return meaning(ErrRefused, "job %s is cancelled, but its rollback is now refused: %s", j.first.id, refusal(plan).Summary)
	}
	return j.create(plan)
}
