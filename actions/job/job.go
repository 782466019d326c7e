package job

import (
	"cmp"
	"context"
	"sync/atomic"
	"time"

	"ballast/actions/job/internal/journal/file"
	"ballast/actions/job/internal/journal/topic"
)

// Job is a handle on a job. Its Run must be called, once: until that returns, it may hold the job's lock.
type Job struct {
	store      *Store
	dir        file.Job
	by         string
	cancelling bool // a cancel is what the caller wants
	// withoutLock lets this process go on while the cluster's lock cannot be had.
	withoutLock bool
	// suspect is the shared job as it was when it was to be resumed, if its holder has not been heard from since.
	suspect *topic.Job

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
	// Restart restarts the nodes of a rolling restart. Without it, the job asks the operator to.
	Restart RestartFunc
	// OnStatus is given each new status, the last one included, on the goroutine of Run.
	OnStatus func(*Status)
}

// ID names the job.
func (j *Job) ID() string { return j.dir.ID() }

// Status returns the latest status. Any goroutine may call it.
func (j *Job) Status() *Status { return j.status.Load() }

// Driving reports whether this process carries the job out, rather than watching another one do so.
func (j *Job) Driving() bool { return j.driver.Load() != nil }

// Run carries the job out, or watches the process that does, until it ends. When the context ends, Run sends nothing
// more and returns ErrInterrupted at once; open moves, throttles and cordons stay for whoever resumes the job.
func (j *Job) Run(ctx context.Context, c Cluster, options Options) error {
	return j.store.spelled(j.run(ctx, c, options))
}

func (j *Job) run(ctx context.Context, c Cluster, options Options) error {
	options = j.withDefaults(options)
	if j.driver.Load() == nil {
		if err := j.follow(ctx, options.OnStatus); err != nil || j.driver.Load() == nil {
			return err
		}
	}
	d := j.driver.Load()
	onlyRestores := d.ledger.Ended() && !j.cancelling
	if err := d.run(ctx, c, options); err != nil || onlyRestores {
		return err
	}
	return statusOf(d.ledger, nil).outcome(j.cancelling)
}

// withDefaults also makes OnStatus the one way by which a status leaves the job.
func (j *Job) withDefaults(options Options) Options {
	tell := options.OnStatus
	return Options{
		Interval: cmp.Or(options.Interval, time.Second), Patience: cmp.Or(options.Patience, 30*time.Second),
		Restart: options.Restart,
		OnStatus: func(s *Status) {
			s = j.store.present(s, nil)
			if j.status.Store(s); tell != nil {
				tell(s)
			}
		},
	}
}
