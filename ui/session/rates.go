package session

import (
	"context"
	"sync"
	"time"

	"ballast/cluster"
)

// DefaultSample is how long traffic is measured for a plan that needs it.
const DefaultSample = 10 * time.Second

// A sample has several intervals, so that retention or compaction spoils only some.
const (
	sampleIntervals  = 10
	shortestInterval = 250 * time.Millisecond
)

// rates is the one meter that the poller and samples feed, and that every snapshot takes its rates from.
type rates struct {
	mu    sync.Mutex
	meter cluster.RateMeter
}

// apply gives a new snapshot its rates, after learning from it if it has what that takes.
func (r *rates) apply(s *cluster.Snapshot, q cluster.Query) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if q.Wants(cluster.Offsets) {
		r.meter.Observe(s)
	}
	r.meter.Fill(s)
}

// lacking returns how much longer the meter must run to cover a sample, and has it keep that much.
func (r *rates) lacking(sample time.Duration) time.Duration {
	r.mu.Lock()
	defer r.mu.Unlock()
	covered := r.meter.Measured()
	r.meter.Window = max(r.meter.Window, cluster.DefaultRateWindow, sample)
	return sample - covered
}

// Measure returns once traffic has been measured for this long, which the poller may have done already. Snapshots
// and plans then have rates. A snapshot from a file keeps its own.
func (s *shared) Measure(ctx context.Context, sample time.Duration) error {
	if s.store == nil || s.rates.lacking(sample) < shortestInterval/10 {
		return nil
	}
	for {
		began := time.Now()
		if _, err := s.read(ctx, cluster.Query{Want: cluster.RateDetails}); err != nil {
			return err
		}
		left, took := s.rates.lacking(sample), time.Since(began)
		if left < shortestInterval/10 {
			return nil
		}
		// A slow cluster gets as much rest as its answers take, but the last reading is not put off for that.
		interval := max(sample/sampleIntervals, shortestInterval, 2*took)
		if left < interval*3/2 {
			interval = left
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(interval - took):
		}
	}
}
