package kafka

import (
	"context"
	"net"
	"reflect"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
	"github.com/twmb/franz-go/pkg/kversion"
)

// purpose keeps kinds of request on connections of their own. A broker serves a connection's requests one at a time,
// and holds one that it forwards for as long as the controller is away.
type purpose int

const (
	forMetadata   purpose = iota // what any broker can tell from its copy of the metadata
	forOwnFacts                  // what only this broker can tell
	forController                // questions to the controller
	forChanges
	forJournal // the topic of the shared jobs
	forMarkers
)

// route names one connection.
type route struct {
	address string
	purpose purpose
}

// pool holds the connections to a cluster. Each is a franz-go client with one address, used only for its handshake
// and framing. Left to route by itself, franz-go would spend a round trip on metadata of its own, and resend changes.
type pool struct {
	gate    gate
	options []kgo.Opt

	mu          sync.Mutex
	versions    *kversion.Versions
	connections map[route]*connection
	closed      bool
}

type connection struct {
	client   *kgo.Client
	answered atomic.Bool // its last request got an answer
	dials    atomic.Int64
}

// OnBrokerConnect is a hook of franz-go.
func (c *connection) OnBrokerConnect(kgo.BrokerMetadata, time.Duration, net.Conn, error) {
	c.dials.Add(1)
}

func newPool(g gate, options []kgo.Opt) (*pool, error) {
	p := &pool{gate: g, connections: map[route]*connection{}}
	p.greetWith(commonGreeting)
	p.options = slices.Concat([]kgo.Opt{
		kgo.DisableClientMetrics(),
		kgo.BrokerMaxReadBytes(1 << 30),
		kgo.MetadataMaxAge(time.Hour), // as seldom as franz-go allows: nothing here uses its metadata
	}, options)
	return p, kgo.ValidateOpts(p.options...)
}

// commonGreeting is a version of ApiVersions that every broker since Kafka 2.4 knows.
const commonGreeting = 3

// greetWith sets the version of ApiVersions with which new connections open. One that the broker does not know costs a
// round trip.
func (p *pool) greetWith(version int16) {
	key := kmsg.ApiVersions.Int16()
	versions := p.gate.versions() // open connections keep the old table
	newest, _ := versions.LookupMaxKeyVersion(key)
	versions.SetMaxKeyVersion(key, min(max(version, 0), newest))
	p.mu.Lock()
	defer p.mu.Unlock()
	p.versions = versions
}

func (p *pool) connection(to route) (*connection, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.closed {
		return nil, kgo.ErrClientClosed
	}
	if open := p.connections[to]; open != nil {
		return open, nil
	}
	conn := &connection{}
	client, err := kgo.NewClient(slices.Concat(p.options, []kgo.Opt{kgo.SeedBrokers(to.address), kgo.MaxVersions(p.versions), kgo.WithHooks(conn)})...)
	if err != nil {
		return nil, err
	}
	conn.client, p.connections[to] = client, conn
	return conn, nil
}

// to returns a sender for one connection. It sends a change once only.
func (p *pool) to(address string, why purpose) sender {
	return func(ctx context.Context, req kmsg.Request) (kmsg.Response, error) {
		if err := p.gate.admit(req); err != nil {
			return nil, err
		}
		conn, err := p.connection(route{address, why})
		if err != nil {
			return nil, err
		}
		wasOpen := conn.answered.Load()
		resp, err := conn.send(ctx, req)
		if err != nil && wasOpen && ctx.Err() == nil && changesNothing(req) {
			return conn.send(ctx, req) // a restart may have closed the socket while it was idle
		}
		return resp, err
	}
}

func (c *connection) send(ctx context.Context, req kmsg.Request) (kmsg.Response, error) {
	resp, err := c.client.SeedBrokers()[0].Request(ctx, plainRequest{duplicate(req)})
	if err != nil && ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	c.answered.Store(err == nil)
	return resp, err
}

// plainRequest hides a request's timeout field from franz-go, which would open a second socket for it.
type plainRequest struct{ kmsg.Request }

// duplicate copies a request shallowly, because franz-go writes the version into each one that it sends.
func duplicate(req kmsg.Request) kmsg.Request {
	original := reflect.ValueOf(req).Elem()
	dup := reflect.New(original.Type())
	dup.Elem().Set(original)
	return dup.Interface().(kmsg.Request)
}

// drop closes the connections that match.
func (p *pool) drop(matches func(route) bool) {
	var dropped []*connection
	p.mu.Lock()
	for to, conn := range p.connections {
		if matches(to) {
			dropped = append(dropped, conn)
			delete(p.connections, to)
		}
	}
	p.mu.Unlock()
	for _, conn := range dropped {
		conn.client.Close()
	}
}

func (p *pool) close() {
	p.mu.Lock()
	p.closed = true
	p.mu.Unlock()
	p.drop(func(route) bool { return true })
}
