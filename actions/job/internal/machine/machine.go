// Package machine decides what a job does next. It has no clock, context, goroutine or file: whoever drives it says
// what has happened and when, and is told what to write, what to send and when to wake it.
//
// The machine takes the steps of a plan in order. A step works in rounds. Each round starts from the ledger, reads
// the cluster, and only then changes it. Any error that may pass ends the round, and the next one reads again. So a
// request whose answer was lost is never simply repeated, and a job that is resumed needs no path of its own.
package machine

import (
	"errors"
	"fmt"
	"time"

	"ballast/actions/job/internal/journal"
	"ballast/actions/job/internal/ledger"
	"ballast/actions/job/progress"
	"ballast/cluster"
)

// State is where the machine stands. docs/architecture.md has the transitions.
type State int

const (
	// Opening reads the cluster once, to be sure that it is the job's own, and looks at what earlier jobs left.
	Opening State = iota
	// Running takes the steps of the plan.
	Running
	// PlanningCancel works out the steps of a cancel from the cluster as it is now. It waits while they are unsafe.
	PlanningCancel
	// Cancelling takes the steps of the cancel.
	Cancelling
	// Unwinding puts settings back after an error that stopped the job before it had moved anything.
	Unwinding
	// RestoringLate tries again to put back what a job that has ended could not. It takes no orders.
	RestoringLate
	// Deposed has lost the lease. It writes and sends nothing more, since someone else may be driving the job.
	Deposed
	// Stopped has nothing more to do in this process, whether or not the job has ended.
	Stopped
)

func (s State) String() string {
	return [...]string{"opening", "running", "planning the cancel", "cancelling", "unwinding", "restoring late", "deposed", "stopped"}[s]
}

// Options are the machine's times.
type Options struct {
	Interval time.Duration // between measurements of progress
	Patience time.Duration // for what a restart would cure
	Restarts bool          // the driver has a restart command
}

// Ready is what the driver must do after an event, in the order of the fields.
type Ready struct {
	// Records must be durable before a request that writes is sent.
	Records []journal.Record
	// Request, if there is one, is to be sent once, and its Answer fed back.
	Request *Request
	// WakeAt is when to feed a Wake, if there is no request.
	WakeAt time.Time
	// Stop says that the machine takes no more events. Err is then nil if the job has ended and met no error.
	Stop bool
	Err  error
}

// Machine drives one job. It is not safe for concurrent use.
type Machine struct {
	job   *job
	state State
	ready Ready

	steps []scheduled // those of this state that are still to be taken; the first is under way

	onAnswer func(Answer) next // while a request is out
	onWake   func() next       // while a round waits; otherwise a Wake starts the next round

	stepSince    time.Time
	failingSince time.Time // zero unless the last round failed
	failure      error     // why the machine is Unwinding
}

// New returns a machine that carries on from wherever the ledger stands. Its first event must be a Wake.
func New(l *ledger.Ledger, options Options) *Machine {
	m := &Machine{job: newJob(l, options)}
	m.enter(Opening, scheduled{executor: &opener{m.job}, whilePaused: true})
	return m
}

// State tells where the machine stands.
func (m *Machine) State() State { return m.state }

// View is what the machine knows beyond the ledger.
func (m *Machine) View() *View { return &m.job.view }

// Step feeds the machine an event. Orders only ever yield records: a request that is out, or a wait, goes on.
func (m *Machine) Step(now time.Time, event Event) Ready {
	m.job.now, m.ready = now, Ready{}
	if m.state == Deposed || m.state == Stopped {
		return Ready{Stop: true, Err: errors.New("this process no longer runs the job")}
	}
	switch e := event.(type) {
	case Orders:
		m.job.takeOrders(e)
	case Wake:
		m.proceed(m.wake())
	case Answer:
		m.proceed(m.onAnswer(e))
	case Interrupt:
		m.job.log("interrupted")
		m.stop(Errorf(ErrInterrupted, "job %s is interrupted, and its open moves go on: `ballast jobs resume %[1]s` carries on with it", m.job.ID))
	case LeaseLost:
		if m.stop(fmt.Errorf("job %s: %w", m.job.ID, e.Cause)); !errors.Is(e.Cause, journal.ErrTakenOver) {
			m.ready.Err = fmt.Errorf("%w%s", m.ready.Err, stillOverridden(m.job.Overrides))
		}
		m.state = Deposed
	}
	m.ready.Records, m.job.records = m.job.records, nil
	return m.ready
}

func (m *Machine) wake() next {
	resume := m.onWake
	if m.onWake = nil; resume != nil {
		return resume()
	}
	return again()
}

// proceed runs until there is something for the driver to do.
func (m *Machine) proceed(n next) {
	for m.state != Stopped {
		switch n.verb {
		case asking:
			m.ready.Request, m.onAnswer = n.request, n.onAnswer
			return
		case resting, polling:
			if n.onWake == nil {
				m.job.view.outage, m.failingSince = nil, time.Time{}
			}
			if n.verb == polling {
				n.pause = m.job.backoff(m.stepSince)
			}
			m.ready.WakeAt, m.onWake = m.job.now.Add(n.pause), n.onWake
			return
		case failing:
			if m.retries(n.err) {
				m.ready.WakeAt = m.job.now.Add(m.job.backoff(m.failingSince))
				return
			}
			m.fail(n.err)
		case finishing:
			m.finishStep()
		case rewinding:
			m.enter(m.state, schedule(m.job)...)
		case continuing:
		}
		if m.state != Stopped {
			n = m.round()
		}
	}
}

// round starts the next round. Only here do a cancel and a pause take hold, so no answer goes unheard.
func (m *Machine) round() next {
	j := m.job
	if j.Cancel != nil && m.state == Running {
		m.enter(PlanningCancel, scheduled{executor: &cancelPlanner{j}})
	}
	if m.stepSince.IsZero() {
		m.stepSince = j.now
	}
	switch {
	case len(m.steps) == 0:
		m.conclude()
		return again()
	case j.Paused && !m.steps[0].whilePaused:
		return rest(j.longestWait() / 4)
	}
	return m.steps[0].round()
}

func (m *Machine) enter(state State, steps ...scheduled) {
	m.state, m.steps = state, steps
	m.beginStep()
}

func (m *Machine) beginStep() {
	m.stepSince, m.failingSince, m.job.view.outage, m.job.view.stalls = time.Time{}, time.Time{}, nil, nil
}

func (m *Machine) finishStep() {
	if mark := m.steps[0].mark; mark != "" && !m.job.Finished[mark] {
		m.job.record(journal.Record{Finished: mark})
	}
	m.steps = m.steps[1:]
	m.beginStep()
}

// conclude leaves a state whose steps have all been taken.
func (m *Machine) conclude() {
	j := m.job
	switch {
	case m.state == Opening && j.Ended():
		m.enter(RestoringLate, scheduled{executor: newLateRestorer(j), whilePaused: true})
	case m.state == RestoringLate:
		m.stop(nil)
	case m.state == Unwinding:
		j.record(journal.Record{End: &journal.End{Outcome: journal.JobFailed, Error: cluster.Plain(m.failure.Error())}})
		m.stop(fmt.Errorf("job %s failed: %w", j.ID, m.failure))
	case m.state == Running || m.state == Cancelling:
		end := &journal.End{Outcome: journal.JobDone}
		if j.Cancelling {
			end.Outcome, end.Error = journal.JobCancelled, j.Unproven
		} else if j.Incomplete() {
			end.Outcome, end.Error = journal.JobPartial, j.Unproven
		}
		j.record(journal.Record{End: end, Log: "ended: " + string(end.Outcome)})
		m.stop(nil)
	case j.Cancelling:
		m.enter(Cancelling, schedule(j)...)
	default:
		m.enter(Running, schedule(j)...)
	}
}

// retries reports whether the job waits for an error to pass, which it then shows as a stall. A job that moves data
// outlasts any outage, but someone is waiting at a prompt for any other.
func (m *Machine) retries(err error) bool {
	j := m.job
	if m.failingSince.IsZero() {
		m.failingSince = j.now
	}
	if permanent(err) || (!j.Needs.OutlastsOutage || j.Ended()) && j.since(m.failingSince) > j.options.Patience {
		return false
	}
	stall := progress.Explain(progress.NoController, cluster.NoBroker)
	if !errors.Is(err, errNoController) {
		stall = unreachable(err)
	}
	// Nothing is measured meanwhile, so no rate or time is shown either.
	open := j.Moves.In(journal.Open)
	for _, t := range open {
		t.Amount, t.Stall = progress.Amount{Copied: t.Amount.Copied, Total: t.Amount.Total}, progress.Stall{}
	}
	stall.Count, j.surveyed = len(open), time.Time{}
	j.view.outage, j.view.Pacing, j.view.Others = &stall, progress.Amount{}, nil
	return true
}

// fail ends a job that has moved nothing, and leaves nothing of it behind. Any other stays, to be resumed or cancelled.
func (m *Machine) fail(cause error) {
	j := m.job
	if m.state == Unwinding {
		j.log("settings could not be put back: " + cause.Error())
		m.steps = nil
		return
	}
	j.log("stopped: " + cause.Error())
	switch {
	case j.Ended():
		m.stop(cause)
	case errors.Is(cause, errFatal) || j.Needs.Exclusive && j.Underway():
		m.stop(fmt.Errorf("%w. Job %s has not ended: `ballast jobs resume %[2]s` continues it, and `ballast jobs cancel %[2]s` ends it", cause, j.ID))
	default:
		m.failure = cause
		overrideOwnCordons(j)
		m.enter(Unwinding, scheduled{executor: newRestorer(j), whilePaused: true})
	}
}

func (m *Machine) stop(err error) { m.state, m.ready.Stop, m.ready.Err = Stopped, true, err }
