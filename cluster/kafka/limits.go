package kafka

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// How long a server may take, not counting the link. The connection's Timeout replaces each of these.
const (
	stragglerWait  = 2500 * time.Millisecond // for a broker, once half of the others have answered
	controllerWait = 3 * time.Second
	settingsWait   = 6 * time.Second  // for one broker's settings
	brokerWait     = 10 * time.Second // for all that one broker is asked in a read
	writeWait      = 15 * time.Second
	longestWait    = 30 * time.Second // for an answer that grows with the cluster, and for any on a slow link
)

const (
	// promptWait is how long a broker in good health takes at most over a small request.
	promptWait = 700 * time.Millisecond
	// tripsPerAnswer covers an answer on a new connection: TCP, TLS, ApiVersions, SASL and the request itself.
	tripsPerAnswer = 10
)

// limits sets time limits by the measured round trip and the user's own timeout.
type limits struct {
	timeout time.Duration // zero if the user gave none

	mu    sync.Mutex
	trips []time.Duration // the latest round trips
}

// OnBrokerE2E is franz-go's hook for each request. It times ApiVersions, which costs a broker nothing and opens every
// connection. An answer that comes after its caller has given up counts too, so the limits follow a link that slows.
func (l *limits) OnBrokerE2E(_ kgo.BrokerMetadata, key int16, e2e kgo.BrokerE2E) {
	if key != kmsg.ApiVersions.Int16() || e2e.Err() != nil {
		return
	}
	const kept = 8
	l.mu.Lock()
	defer l.mu.Unlock()
	l.trips = append(l.trips[max(0, len(l.trips)-kept+1):], e2e.DurationE2E())
}

// travel is the most that the link adds to one answer. It goes by the quickest of the latest round trips, since the
// others may have queued behind a large request.
func (l *limits) travel() time.Duration {
	l.mu.Lock()
	defer l.mu.Unlock()
	if len(l.trips) == 0 {
		return 0
	}
	return tripsPerAnswer * slices.Min(l.trips)
}

// prompt is when a small request is overdue, whatever the user's timeout.
func (l *limits) prompt() time.Duration { return promptWait + l.travel() }

// byLink is a limit that leaves time to travel to two brokers, in case the first one hangs.
func (l *limits) byLink(wait time.Duration) time.Duration { return min(wait+2*l.travel(), longestWait) }

// of is the limit for an answer that may take this long at the server.
func (l *limits) of(wait time.Duration) time.Duration {
	if l.timeout > 0 {
		return l.timeout + l.travel()
	}
	return l.byLink(wait)
}

// millis is the time that a request tells the server it has.
func (l *limits) millis(wait time.Duration) int32 {
	return int32(min(max(wait, l.timeout), longestSocketWait).Milliseconds())
}

// longestSocketWait is the most that franz-go waits on a socket.
const longestSocketWait = 15 * time.Minute

// options makes franz-go measure the link, and keeps its own deadlines out of the way.
func (l *limits) options() []kgo.Opt {
	return []kgo.Opt{kgo.WithHooks(l), kgo.RequestTimeoutOverhead(min(max(l.timeout, longestWait), longestSocketWait))}
}

// within is context.WithTimeout for the limit of an answer that may take this long at the server.
func (l *limits) within(ctx context.Context, wait time.Duration) (context.Context, context.CancelFunc) {
	return withMovingTimeout(ctx, func() time.Duration { return l.of(wait) })
}

// withMovingTimeout asks for the limit again when it is reached, because the link is measured while a request waits.
// The context's cause is then context.DeadlineExceeded.
func withMovingTimeout(parent context.Context, limit func() time.Duration) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancelCause(parent)
	started := time.Now()
	go func() {
		for left := limit(); left > 0; left = limit() - time.Since(started) {
			select {
			case <-time.After(left):
			case <-ctx.Done():
				return
			}
		}
		cancel(context.DeadlineExceeded)
	}()
	return ctx, func() { cancel(nil) }
}
