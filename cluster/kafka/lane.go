package kafka

import (
	"context"
	"errors"
	"reflect"
	"slices"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"ballast/cluster"
)

// patience is how long a broker has to answer a small request before the next one is asked too.
const patience = 700 * time.Millisecond

// lane is one set of connections to a cluster.
type lane struct {
	kgo       *kgo.Client
	gate      gate
	favourite *favourite

	mu     sync.Mutex
	took   map[int16]time.Duration // the last answer's time, by request key
	live   []endpoint
	routed bool // franz-go knows the live brokers' addresses

	routing chan struct{} // a lock that a context can give up waiting for
}

type endpoint struct {
	id   cluster.BrokerID
	host string
	port int32
}

func newLane(g gate, f *favourite, options []kgo.Opt) (*lane, error) {
	client, err := kgo.NewClient(slices.Concat(options, g.options())...)
	if err != nil {
		return nil, err
	}
	return &lane{kgo: client, gate: g, favourite: f, took: map[int16]time.Duration{}, routing: make(chan struct{}, 1)}, nil
}

// learn takes note of the live brokers, and has franz-go look them up while that is possible: the bootstrap address
// may be that of the broker which is about to stop.
func (l *lane) learn(live []endpoint) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if !slices.Equal(l.live, live) {
		l.live, l.routed = live, false
	}
	if !l.routed {
		go func() {
			ctx, cancel := context.WithTimeout(l.kgo.Context(), contactTimeout)
			defer cancel()
			_ = l.route(ctx) // the next metadata tries again
		}()
	}
}

// toAny sends a request that any broker can answer.
func (l *lane) toAny(ctx context.Context, req kmsg.Request) (kmsg.Response, error) {
	if err := l.gate.admit(req); err != nil {
		return nil, err
	}
	candidates := l.candidates()
	l.mu.Lock()
	wait := patience + 2*l.took[req.Key()]
	l.mu.Unlock()
	if !changesNothing(req) {
		wait = writeTimeout // a write goes to the next broker only once it has failed
	}

	started := time.Now()
	resp, winner, err := firstAnswer(ctx, len(candidates), wait, func(ctx context.Context, i int) (kmsg.Response, error) {
		return candidates[i].on(l.kgo).Request(ctx, duplicate(req))
	})
	if err != nil {
		return nil, err
	}
	l.favourite.replace(candidates[0], candidates[winner])
	l.mu.Lock()
	defer l.mu.Unlock()
	l.took[req.Key()] = time.Since(started)
	return resp, nil
}

// candidates lists the favourite, then the other bootstrap addresses, then the live brokers.
func (l *lane) candidates() []peer {
	first := l.favourite.get()
	var others []peer
	for i := range l.kgo.SeedBrokers() {
		others = append(others, peer{seed: i})
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, b := range l.live {
		others = append(others, peer{advertised: true, id: b.id})
	}
	// The favourite comes again at the end, since a restart or an abandoned call may have closed its connection.
	return slices.Concat([]peer{first}, slices.DeleteFunc(others, func(p peer) bool { return p == first }), []peer{first})
}

// toBroker sends to one broker alone.
func (l *lane) toBroker(id cluster.BrokerID) sender {
	return func(ctx context.Context, req kmsg.Request) (kmsg.Response, error) {
		if err := l.gate.admit(req); err != nil {
			return nil, err
		}
		if err := l.route(ctx); err != nil {
			return nil, err
		}
		resp, err := l.kgo.Broker(int(id)).Request(ctx, req)
		if err != nil && ctx.Err() == nil && changesNothing(req) {
			// The connection may have been closed by a restart, or by another call that gave up on it.
			return l.kgo.Broker(int(id)).Request(ctx, req)
		}
		return resp, err
	}
}

// route brings franz-go's addresses up to date. It learns them only from Metadata calls that it routes itself.
func (l *lane) route(ctx context.Context) error {
	select {
	case l.routing <- struct{}{}:
		defer func() { <-l.routing }()
	case <-ctx.Done():
		return ctx.Err()
	}
	l.mu.Lock()
	routed := l.routed
	l.routed = true
	l.mu.Unlock()
	if routed {
		return nil
	}
	const attempts = 4 // franz-go turns to another broker for each
	_, _, err := firstAnswer(ctx, attempts, patience, func(ctx context.Context, _ int) (kmsg.Response, error) {
		return l.kgo.Request(ctx, metadataRequest([]string{}))
	})
	if err != nil {
		l.mu.Lock()
		l.routed = false
		l.mu.Unlock()
	}
	return err
}

// firstAnswer tries up to n ways to get an answer. It starts the next when one fails or has taken longer than wait,
// and abandons the rest once one succeeds.
func firstAnswer(ctx context.Context, n int, wait time.Duration, try func(context.Context, int) (kmsg.Response, error)) (kmsg.Response, int, error) {
	type answer struct {
		from int
		resp kmsg.Response
		err  error
	}
	ctx, abandon := context.WithCancel(ctx)
	defer abandon()
	answers := make(chan answer, n)
	impatient := time.NewTimer(wait)
	defer impatient.Stop()

	var firstErr error
	for started, failed := 0, 0; failed < n; {
		if i := started; i < n {
			started++
			impatient.Reset(wait)
			go func() {
				resp, err := try(ctx, i)
				answers <- answer{i, resp, err}
			}()
		}
		select {
		case a := <-answers:
			if a.err == nil {
				return a.resp, a.from, nil
			}
			if failed++; firstErr == nil {
				firstErr = a.err
			}
		case <-impatient.C:
		case <-ctx.Done():
			return nil, 0, ctx.Err()
		}
	}
	if firstErr == nil {
		firstErr = errors.New("no broker is known")
	}
	return nil, 0, firstErr
}

// duplicate copies a request shallowly, because franz-go writes the version into each one that it sends.
func duplicate(req kmsg.Request) kmsg.Request {
	dup := kmsg.RequestForKey(req.Key())
	reflect.ValueOf(dup).Elem().Set(reflect.ValueOf(req).Elem())
	return dup
}
