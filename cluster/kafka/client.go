// Package kafka reads and changes a cluster through the Kafka protocol. A broker that hangs, or a call that is
// denied, costs only its own part of a snapshot. A read-only client cannot send a request that changes anything.
package kafka

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"ballast/cluster/profile"
)

const (
	contactTimeout    = 4 * time.Second  // leaves time to diagnose a failure within ten seconds
	readTimeout       = 30 * time.Second // for an answer that grows with the cluster
	controllerTimeout = 3 * time.Second  // a controller that is silent for so long counts as away
	writeTimeout      = 15 * time.Second
)

// Client is a connection to one cluster. It is safe for concurrent use.
type Client struct {
	conn *profile.Connection
	// A broker serves a connection's requests one at a time, and holds those that it forwards for as long as the
	// controller is away. They get their own connections so that they never hold up the rest.
	direct, forwarded *lane

	mu       sync.Mutex
	features *features
	releases map[string]string // by a broker's list of requests
}

// New prepares a client; the first call connects.
func New(conn *profile.Connection) (*Client, error) {
	options := slices.Concat([]kgo.Opt{
		kgo.DisableClientMetrics(),
		kgo.BrokerMaxReadBytes(1 << 30),
		kgo.RequestTimeoutOverhead(readTimeout),
		kgo.RequestRetries(3),
	}, conn.Options())
	first := new(favourite)
	direct, err := newLane(gate{conn.ReadOnly}, first, options)
	if err != nil {
		return nil, fmt.Errorf("connecting to %s: %w", conn.Name, err)
	}
	forwarded, err := newLane(gate{conn.ReadOnly}, first, options)
	if err != nil {
		direct.kgo.Close()
		return nil, fmt.Errorf("connecting to %s: %w", conn.Name, err)
	}
	return &Client{conn: conn, direct: direct, forwarded: forwarded, releases: map[string]string{}}, nil
}

// Close ends the client's connections.
func (c *Client) Close() {
	c.direct.kgo.Close()
	c.forwarded.kgo.Close()
}

// toController sends a request that only the controller can answer. Under KRaft any broker forwards it.
func (c *Client) toController(limit time.Duration) sender {
	return func(ctx context.Context, req kmsg.Request) (kmsg.Response, error) {
		if err := c.forwarded.gate.admit(req); err != nil {
			return nil, err
		}
		f, err := c.learnFeatures(ctx)
		if err != nil {
			return nil, err
		}
		if !f.has(kmsg.Key(req.Key())) {
			return nil, unsupported(kmsg.Key(req.Key()))
		}
		bounded, cancel := context.WithTimeout(ctx, limit)
		defer cancel()
		send := c.forwarded.toAny
		if !f.has(kmsg.DescribeQuorum) {
			send = c.forwarded.kgo.Request
		}
		resp, err := send(bounded, req)
		if err != nil && ctx.Err() == nil {
			return nil, controllerSilent(err)
		}
		return resp, err
	}
}

// sender is a way to get a request to a broker. It fits kmsg's typed RequestWith methods.
type sender func(context.Context, kmsg.Request) (kmsg.Response, error)

func (s sender) Request(ctx context.Context, req kmsg.Request) (kmsg.Response, error) {
	return s(ctx, req)
}
