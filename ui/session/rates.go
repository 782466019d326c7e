package session

import (
	"context"
	"fmt"
	"sync"
	"time"

	"ballast/actions"
	"ballast/actions/job"
	"ballast/cluster"
)

// pollsPerSample makes the sample for a plan that needs one last ten seconds at the default interval.
const pollsPerSample = 5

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

// SampleFor is how long traffic should be measured before a request is planned. It is zero unless the plan goes by traffic.
func (s *shared) SampleFor(ctx context.Context, request actions.Request) (time.Duration, error) {
	if s.store == nil || request.Kind != actions.Rebalance || request.Disks {
		return 0, nil
	}
	brokers, err := s.read(ctx, cluster.Query{Topics: []string{}})
	if err != nil || brokers.Can(cluster.ServerPlacement) {
		return 0, err
	}
	return pollsPerSample * min(s.interval, DefaultInterval), nil
}

// Measure returns once traffic has been measured for this long, which the poller may have done already. Snapshots
// and plans then have rates. A snapshot from a file keeps its own.
func (s *shared) Measure(ctx context.Context, sample time.Duration) error {
	if s.store == nil || s.rates.lacking(sample) <= sample/100 {
		return nil
	}
	// Commits are read only at the start and the end: a large cluster has many, and they need no intervals.
	query := cluster.Query{Want: cluster.RateDetails | cluster.Groups}
	for {
		began := time.Now()
		if _, err := s.read(ctx, query); err != nil {
			return err
		}
		left, took := s.rates.lacking(sample), time.Since(began)
		if left <= sample/100 && query.Wants(cluster.Groups) {
			return nil
		}
		// A slow cluster gets as much rest as its answers take, but the last reading is not put off for that.
		interval := max(sample/sampleIntervals, shortestInterval, 2*took)
		if query.Want = cluster.RateDetails; left < interval*3/2 {
			interval, query.Want = left, query.Want|cluster.Groups
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(interval - took):
		}
	}
}

// canPaceItself refuses an automatic throttle on a cluster that has no throttles. On Redpanda it would turn down the
// recovery rate of the whole cluster, with nothing to steer it by.
func (s *shared) canPaceItself(ctx context.Context) error {
	brokers, err := s.read(ctx, cluster.Query{Topics: []string{}})
	if err == nil && !brokers.Can(cluster.Throttling) {
		return fmt.Errorf("%w: the throttle cannot be automatic, because %s; give a rate instead", job.ErrRefused, brokers.Lacks[cluster.Throttling])
	}
	return err
}
