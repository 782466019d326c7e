package job

import (
	"context"
	"errors"
	"slices"
	"time"

	"ballast/actions/job/progress"
	"ballast/cluster"
)

// wait publishes the status, lets time pass, and takes new orders.
func (d *driver) wait(ctx context.Context, duration time.Duration) error {
	if err := d.commit(ctx); err != nil {
		return err
	}
	d.publish(false)
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(duration):
		return d.takeOrders()
	}
}

// beat is the longest wait, and so the longest that an order goes unnoticed.
func (d *driver) beat() time.Duration { return min(d.options.Interval, time.Second) }

// backoff is a wait that grows with the time for which nothing has happened.
func (d *driver) backoff(since time.Time) time.Duration {
	return min(max(time.Since(since)/4, briefly), d.beat())
}

// persist tries until it succeeds or meets an error that will last. Meanwhile the error shows as a stall. A job that
// moves data outlasts any outage, but someone is waiting at a prompt for any other.
func (d *driver) persist(ctx context.Context, try func() error) error {
	started := time.Now()
	for answered := started; ; {
		err := try()
		d.obstacles = slices.DeleteFunc(d.obstacles, func(s progress.Stall) bool {
			return s.Cause == progress.Unreachable || s.Cause == progress.NoController && !errors.Is(err, errNotYet)
		})
		switch {
		case err == nil || lasting(err) || ctx.Err() != nil:
			return err
		case errors.Is(err, errNotYet):
			answered = time.Now()
		case !d.Plan.MovesData() && time.Since(answered) > d.options.Patience:
			return err
		default:
			d.obstruct(err)
		}
		if err := d.wait(ctx, d.backoff(started)); err != nil {
			return err
		}
	}
}

// obstruct shows an error as a stall. Nothing is measured meanwhile, so no rate or time is shown either.
func (d *driver) obstruct(err error) {
	stall := progress.Explain(progress.NoController, cluster.NoBroker)
	if !errors.Is(err, cluster.ErrNoController) {
		stall = unreachable(err)
	}
	open := d.moves.in(MoveOpen)
	stall.Count, d.pacing, d.surveyed = len(open), progress.Amount{}, time.Time{}
	d.obstacles = []progress.Stall{stall}
	for _, t := range open {
		t.amount, t.stall = progress.Amount{Copied: t.amount.Copied, Total: t.amount.Total}, progress.Stall{}
	}
}

func unreachable(err error) progress.Stall {
	stall := progress.Explain(progress.Unreachable, cluster.NoBroker)
	stall.Summary = cluster.Plain(err.Error())
	return stall
}

// await waits until a change shows, so that the next command sees it. The change is made either way.
func (d *driver) await(ctx context.Context, query cluster.Query, shows func(*cluster.Snapshot) bool) error {
	started := time.Now()
	return d.persist(ctx, func() error {
		snap, err := d.read(ctx, query)
		if err == nil && !shows(snap) && time.Since(started) < staleness {
			return errNotYet
		}
		return err
	})
}
