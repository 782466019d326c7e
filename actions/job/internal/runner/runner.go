// Package runner drives a machine. It is the only loop of a job, and does all of its I/O and waiting.
package runner

import (
	"context"
	"errors"
	"time"

	"ballast/actions/job/internal/journal"
	"ballast/actions/job/internal/ledger"
	"ballast/actions/job/internal/machine"
)

// Silence is how long a runner may go without a sign of life before others take it for hung, and before it
// distrusts what it has read.
const Silence = 15 * time.Second

// errSuspended answers a write that was decided on before the process stood still.
var errSuspended = errors.New("this process was suspended, so it reads the cluster again")

// Runner holds what one job needs to run.
type Runner struct {
	Machine *machine.Machine
	Ledger  *ledger.Ledger
	World   machine.World
	Log     journal.Log
	Lease   journal.Lease
	Inbox   journal.Inbox
	// Publish is called on the goroutine of Run whenever the job waits, and at least once a Heartbeat.
	Publish   func()
	Heartbeat time.Duration

	heartbeat *time.Ticker
	lastAlive time.Time
	suspended bool
}

// Run feeds the machine until it stops, and returns its error. If the log fails, it returns that error at once and
// sends nothing more. The ledger may then be ahead of the log.
func (r *Runner) Run(ctx context.Context) error {
	r.heartbeat, r.lastAlive = time.NewTicker(r.Heartbeat), time.Now()
	defer r.heartbeat.Stop()
	for event := machine.Event(machine.Wake{}); ; {
		if _, lost := event.(machine.LeaseLost); !lost {
			r.TakeOrders()
		}
		ready := r.Machine.Step(time.Now(), event)
		r.Log.Append(ready.Records...)
		var err error
		switch {
		case ready.Stop && r.Machine.State() == machine.Deposed:
			return ready.Err
		case ready.Stop:
			if err := r.Log.Sync(); err != nil {
				return err
			}
			if err := r.Lease.Renew(); errors.Is(err, journal.ErrLeaseLost) && ready.Err == nil {
				return err
			}
			return ready.Err
		case ready.Request != nil:
			event, err = r.send(ctx, ready.Request)
		default:
			event, err = r.wait(ctx, ready.WakeAt)
		}
		if err != nil {
			return err
		}
	}
}

// TakeOrders feeds the machine the orders that have come in. Those that cannot be read now are read the next time.
func (r *Runner) TakeOrders() {
	if orders, err := r.Inbox.Orders(r.Ledger.LastOrder); err == nil && len(orders) > 0 {
		r.Log.Append(r.Machine.Step(time.Now(), machine.Orders(orders)).Records...)
	}
}

// send makes a request. One that writes goes only once the records are durable and the lease is known to be held.
func (r *Runner) send(ctx context.Context, request *machine.Request) (machine.Event, error) {
	if request.Writes {
		if err := r.Log.Sync(); err != nil {
			return nil, err
		}
		switch err := r.Lease.Confirm(); {
		case errors.Is(err, journal.ErrLeaseLost):
			return machine.LeaseLost{Cause: err}, nil
		case err != nil:
			return machine.Answer{Err: err}, nil
		}
		if r.noteAlive(); r.suspended {
			r.suspended = false
			return machine.Answer{Err: errSuspended}, nil
		}
	}
	if ctx.Err() != nil {
		return machine.Interrupt{}, nil
	}
	answers := make(chan machine.Answer, 1)
	go func() { answers <- request.Send(r.World) }()
	for {
		select {
		case answer := <-answers:
			if r.noteAlive(); ctx.Err() != nil {
				return machine.Interrupt{}, nil
			}
			return answer, nil
		case <-r.heartbeat.C: // a slow cluster must not make the driver look hung
			r.noteAlive()
			r.TakeOrders()
			r.Publish()
		}
	}
}

func (r *Runner) wait(ctx context.Context, until time.Time) (machine.Event, error) {
	if err := r.Log.Sync(); err != nil {
		return nil, err
	}
	if err := r.Lease.Renew(); errors.Is(err, journal.ErrLeaseLost) {
		return machine.LeaseLost{Cause: err}, nil
	}
	r.Publish()
	select {
	case <-ctx.Done():
		return machine.Interrupt{}, nil
	case <-time.After(time.Until(until)):
		r.noteAlive()
		return machine.Wake{}, nil
	}
}

func (r *Runner) noteAlive() {
	r.suspended, r.lastAlive = r.suspended || time.Since(r.lastAlive) > Silence, time.Now()
}
