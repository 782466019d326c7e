package watch

import (
	"context"
	"slices"
	"sync"
	"time"

	"ballast/cluster"
)

// Reader takes snapshots.
type Reader interface {
	Read(context.Context, cluster.Query) (*cluster.Snapshot, error)
}

// Poller reads a cluster again and again, one poll at a time, and hands each result to its subscribers.
type Poller struct {
	reader   Reader
	interval time.Duration
	wake     chan struct{}

	mu          sync.Mutex
	view        *View
	subscribers map[*Subscription]struct{}
	wantAll     bool
	memory      memory
}

// New returns a poller that waits this long between polls. Nothing is read until Run.
func New(reader Reader, interval time.Duration) *Poller {
	return &Poller{reader: reader, interval: interval, wake: make(chan struct{}, 1), subscribers: map[*Subscription]struct{}{}}
}

// Fixed returns a poller that shows one snapshot for good. It needs no Run.
func Fixed(s *cluster.Snapshot) *Poller {
	p := New(nil, 0)
	p.view = Still(s)
	return p
}

// Run polls until the context ends. A failed poll is published too, and tried again.
func (p *Poller) Run(ctx context.Context) {
	var due schedule
	var pace pace
	for {
		started := time.Now()
		query := p.nextQuery(&due, started)
		snapshot, err := p.reader.Read(ctx, query)
		if ctx.Err() != nil {
			return
		}
		took := time.Since(started)
		period, rest := took+p.interval, p.interval
		if err == nil {
			due.done(query, snapshot, started, p.interval)
			period, rest = pace.after(took, p.interval)
		}
		p.publish(snapshot, err, period)
		if !p.rest(ctx, rest, max(took, minRest)) {
			return
		}
	}
}

// minRest bounds the load that viewers can cause by asking for refreshes.
const minRest = 250 * time.Millisecond

// rest waits for the usual time, or only the least if a refresh is asked for. It reports whether to go on.
func (p *Poller) rest(ctx context.Context, usual, least time.Duration) bool {
	next := time.NewTimer(usual)
	defer next.Stop()
	soonest := time.Now().Add(min(usual, least))
	for {
		select {
		case <-ctx.Done():
			return false
		case <-next.C:
			return true
		case <-p.wake:
			next.Reset(time.Until(soonest))
		}
	}
}

func (p *Poller) nextQuery(due *schedule, now time.Time) cluster.Query {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.wantAll {
		*due, p.wantAll = schedule{}, false
	}
	query := cluster.Query{Want: due.wanted(now), OffsetLimit: offsetsPerPoll}
	if p.view != nil {
		query.Previous = p.view.Snapshot
	}
	if query.Previous == nil {
		query.Want &^= cluster.Groups // the first screen does not wait for them
	}
	for s := range p.subscribers {
		query.Focus = append(query.Focus, s.focus...)
	}
	slices.Sort(query.Focus)
	query.Focus = slices.Compact(query.Focus)
	return query
}

func (p *Poller) publish(snapshot *cluster.Snapshot, err error, period time.Duration) {
	var next View
	if last := p.View(); last != nil {
		next = *last
	}
	next.Err, next.Interval = err, period
	if err == nil {
		p.memory.advance(&next, snapshot)
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.view = &next
	for s := range p.subscribers {
		s.offer(p.view)
	}
}

// View returns the latest view, or nil before the first poll has ended.
func (p *Poller) View() *View {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.view
}

// Refresh brings the next poll forward, and has it read the costly facts too.
func (p *Poller) Refresh() {
	p.mu.Lock()
	p.wantAll = true
	p.mu.Unlock()
	p.hurry()
}

func (p *Poller) hurry() {
	select {
	case p.wake <- struct{}{}:
	default:
	}
}
