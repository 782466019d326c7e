// Package redpanda reads and changes a Redpanda cluster, whose Kafka API does not tell the truth about in-sync
// replicas, leaders or moves. It wraps a Kafka client and corrects its answers from the Admin API. Any cluster can
// be reached through it: Apache Kafka's snapshots and changes pass through untouched, at no extra cost.
package redpanda

import (
	"context"
	"fmt"
	"net"
	"slices"
	"sync/atomic"
	"time"

	"ballast/cluster"
	"ballast/cluster/profile"
	"ballast/cluster/redpanda/internal/admin"
)

// Kafka is the client that speaks the Kafka protocol. It enforces read-only mode for its own requests.
type Kafka interface {
	Read(ctx context.Context, q cluster.Query) (*cluster.Snapshot, error)
	Describe(ctx context.Context, resources []cluster.Resource, names ...string) ([]cluster.Described, error)
	Alter(ctx context.Context, changes []cluster.SettingChange) (cluster.ResourceErrors, error)
	Reassign(ctx context.Context, assignments []cluster.Assignment) (cluster.PartitionErrors, error)
	CancelMoves(ctx context.Context, partitions []cluster.PartitionID) (cluster.PartitionErrors, error)
	ElectPreferred(ctx context.Context, partitions []cluster.PartitionID) (cluster.PartitionErrors, error)
	ElectUnclean(ctx context.Context, partitions []cluster.PartitionID) (cluster.PartitionErrors, error)
	CreateTopic(ctx context.Context, topic cluster.NewTopic) error
	Unregister(ctx context.Context, id cluster.BrokerID) error
}

// Options says how to reach the Admin API, should the cluster turn out to be Redpanda.
type Options struct {
	Admin    profile.Admin
	ReadOnly bool
	// Timeout is the longest wait for one answer. Zero waits as long as the server may take.
	Timeout time.Duration
	// Dial opens the connections beneath TLS. Nil means TCP.
	Dial func(ctx context.Context, network, addr string) (net.Conn, error)
}

// Client is safe for concurrent use. The calls that it does not override go straight to Kafka.
type Client struct {
	Kafka
	admin    *admin.Client // nil if adminErr says why
	adminErr error
	seen     atomic.Pointer[lastRead]
}

// lastRead is what the latest answer of the Kafka API showed, and when.
type lastRead struct {
	flavor     cluster.Flavor
	controller cluster.Maybe[cluster.BrokerID]
	at         time.Time
}

// steerable is a Kafka client that can be told which broker to ask first.
type steerable interface{ Prefer(cluster.BrokerID) }

// New wraps a Kafka client. It contacts nothing.
func New(kafka Kafka, opts Options) *Client {
	c := &Client{Kafka: kafka}
	c.admin, c.adminErr = admin.New(admin.Config{
		URLs:      opts.Admin.URLs,
		TLS:       opts.Admin.TLS,
		Authorize: opts.Admin.Authorize,
		ReadOnly:  opts.ReadOnly,
		Timeout:   opts.Timeout,
		Dial:      opts.Dial,
	})
	return c
}

// Close drops the connections to the Admin API. The Kafka client stays open.
func (c *Client) Close() {
	if c.admin != nil {
		c.admin.Close()
	}
}

// note remembers which cluster the brokers belong to.
func (c *Client) note(s *cluster.Snapshot) {
	if c.admin != nil && s.Flavor == cluster.Redpanda {
		c.admin.Expect(s)
	}
	c.seen.Store(&lastRead{s.Flavor, s.Controller, time.Now()})
}

// steer sends the next Kafka requests to the controller, whose view is current. Left alone they would stay with a
// broker that has been removed, whose view is frozen, or with one in recovery mode, which names no leaders.
func (c *Client) steer(s *cluster.Snapshot) {
	kafka, ok := c.Kafka.(steerable)
	if !ok {
		return
	}
	if id := s.Controller.Or(cluster.NoBroker); s.Serves(id) {
		kafka.Prefer(id)
	} else if i := slices.IndexFunc(s.Brokers, func(b cluster.Broker) bool { return s.Serves(b.ID) }); i >= 0 {
		kafka.Prefer(s.Brokers[i].ID)
	}
}

// readMembers asks the Kafka API for the brokers alone.
func (c *Client) readMembers(ctx context.Context) (*cluster.Snapshot, error) {
	s, err := c.Kafka.Read(ctx, cluster.Query{Topics: []string{}})
	if err != nil {
		return nil, err
	}
	if c.note(s); s.Flavor == cluster.Redpanda {
		c.steer(s)
	}
	return s, nil
}

// isRedpanda asks the brokers only if nothing has been read yet.
func (c *Client) isRedpanda(ctx context.Context) (bool, error) {
	if c.seen.Load() == nil {
		if _, err := c.readMembers(ctx); err != nil {
			return false, err
		}
	}
	return c.seen.Load().flavor == cluster.Redpanda, nil
}

// api returns the Admin API of a cluster that is known to be Redpanda, aimed at its present controller.
func (c *Client) api(ctx context.Context) (*admin.Client, error) {
	stale := c.seen.Load() == nil || time.Since(c.seen.Load().at) > time.Second
	if stale {
		if _, err := c.readMembers(ctx); err != nil {
			return nil, err
		}
	}
	switch {
	case c.seen.Load().flavor != cluster.Redpanda:
		return nil, fmt.Errorf("%w: only Redpanda has an Admin API", cluster.ErrUnsupported)
	case c.admin == nil:
		return nil, fmt.Errorf("%w: %w (%s HOST:%d)", cluster.ErrUnsupported, c.adminErr, adminFlag, adminPort)
	case stale:
		_ = c.admin.Locate(ctx) // the call itself then fails with the same cause
	}
	return c.admin, nil
}
