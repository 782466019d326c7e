package job

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"time"

	"ballast/actions/job/internal/journal"
	"ballast/actions/job/internal/ledger"
	"ballast/actions/job/internal/machine"
	"ballast/actions/job/internal/runner"
	"ballast/actions/job/progress"
	"ballast/cluster"
)

// driver joins a job's files to a runner, and publishes the job's status. All of it belongs to the goroutine of Run.
type driver struct {
	job    *Job
	ledger *ledger.Ledger
	held   *hold
	name   string

	runner           runner.Runner
	tell             func(*Status)
	published, saved time.Time
	savedState       State
	savedRestarting  int
}

// drive makes this process the job's driver, and shows that at once.
func (j *Job) drive(held *hold) {
	l := held.ledger
	d := &driver{job: j, ledger: l, held: held, name: j.driverName()}
	held.Reclaim = func(do func() error) error {
		return j.store.alone(j.dir.Cluster(), l.Needs.Exclusive, func(jobs) error { return do() }, l.ID, l.Steps.EndJob)
	}
	d.prepare(j.withDefaults(Options{}))
	d.runner.TakeOrders()
	d.publish()
	j.driver.Store(d)
}

func (j *Job) driverName() string {
	host, _ := os.Hostname()
	return fmt.Sprintf("%s (process %d on %s)", j.by, os.Getpid(), host)
}

func (d *driver) prepare(options Options) {
	d.tell = options.OnStatus
	d.runner = runner.Runner{
		Machine: machine.New(d.ledger, machine.Options{Interval: options.Interval, Patience: options.Patience, Restarts: options.Restart != nil}), Ledger: d.ledger,
		Log: d.held, Lease: d.held, Inbox: d.held, Publish: d.publish, Heartbeat: min(options.Interval, time.Second),
	}
}

// run drives the job until it ends or cannot go on, and gives it up. It returns nil if the job has ended.
func (d *driver) run(ctx context.Context, c Cluster, options Options) error {
	late := d.ledger.Ended()
	w := &world{ctx: ctx, cluster: c, job: d.job, options: options}
	d.prepare(options)
	d.runner.World = w
	err := adviseInMidJob(d.runner.Run(ctx), d.ledger.ID)
	w.close()

	last := d.lastStatus()
	if !last.State.Ended() && err != nil && !errors.Is(err, ErrInterrupted) {
		last.Error = cluster.Plain(err.Error())
	}
	if d.runner.Machine.State() == machine.Stopped {
		d.save(last)
	}
	if unsent := d.held.release(); unsent != nil && last.State.Ended() {
		last.Afterwards = append(slices.Clone(last.Afterwards), "When the lock is back, run `ballast jobs share` with this state directory: "+cluster.Plain(unsent.Error())+".")
	}
	if errors.Is(err, journal.ErrTakenOver) {
		last = d.job.store.load(d.job.dir).Status
	}
	if late { // the plan's advice is old by now: the broker that it says to stop may hold replicas again
		last.Afterwards = slices.DeleteFunc(slices.Clone(last.Afterwards), func(line string) bool { return slices.Contains(d.ledger.Plan.Afterwards, line) })
	}
	d.tell(last)
	return err
}

// lastStatus is the job as others will find it. After a failed write, that is less than this process knows.
func (d *driver) lastStatus() *Status {
	l, view := d.ledger, d.runner.Machine.View()
	if d.held.Sync() != nil {
		if kept, _, err := replay(d.job.dir); err == nil {
			l, view = kept, &machine.View{}
		} else {
			l.End.Outcome, l.EndedAt = "", time.Time{}
		}
	}
	s := statusOf(l, view.Queue)
	if p := view.Server; p != nil {
		s.Copied, s.Total, s.Partitions = p.Amount.Copied, p.Amount.Total, Counts(p.Counts)
	}
	if !s.State.Ended() {
		s.markUndriven()
	}
	return s
}

// publish shows the status to this process a few times a second, and to others once a second.
func (d *driver) publish() {
	changed := stateOf(d.ledger) != d.savedState || len(d.ledger.Roll.In(journal.NodeAsked)) != d.savedRestarting
	if !changed && time.Since(d.published) < 100*time.Millisecond {
		return
	}
	s := liveStatus(d.ledger, d.runner.Machine.View())
	s.Driver, s.Updated = d.name, time.Now()
	if trouble := d.held.lockTrouble(); trouble != nil && !slices.ContainsFunc(s.Stalls, func(s progress.Stall) bool { return s.Cause == progress.NoLock }) {
		s.Stalls, s.Left = append(s.Stalls, machine.LockStall(trouble)), cluster.Maybe[time.Duration]{}
	}
	if changed || time.Since(d.saved) >= d.runner.Heartbeat*9/10 {
		d.save(s)
	}
	d.published = time.Now()
	d.tell(s)
}

func (d *driver) save(s *Status) {
	d.saved, d.savedState, d.savedRestarting = time.Now(), stateOf(d.ledger), len(d.ledger.Roll.In(journal.NodeAsked))
	d.held.save(d.job.dir, s)
}
