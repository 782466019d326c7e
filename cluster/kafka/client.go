// Package kafka reads and changes a cluster through the Kafka protocol. A broker that hangs, or a call that is
// denied, costs only its own part of a snapshot: that part is unknown, and a gap says why. A change is sent once, and
// if its answer is lost the error matches cluster.ErrOutcomeUnknown. A read-only client cannot send a change.
package kafka

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"

	"ballast/cluster"
	"ballast/cluster/profile"
)

// Client is a connection to one cluster. It is safe for concurrent use.
type Client struct {
	conn      *profile.Connection
	pool      *pool
	directory *directory
	limits    *limits

	mu       sync.Mutex
	features *features
	releases map[string]string       // by a broker's fingerprint
	took     map[int16]time.Duration // the time of the last answer, by request key
	// waitedOut is when the controller last left a kind of request unanswered for a whole time limit, by request key.
	waitedOut map[int16]time.Time
}

// New prepares a client; the first call connects.
func New(conn *profile.Connection) (*Client, error) {
	limits := &limits{timeout: conn.Timeout}
	pool, err := newPool(gate{conn.ReadOnly}, slices.Concat(conn.Options(), limits.options()))
	if err != nil {
		return nil, fmt.Errorf("connecting to %s: %w", conn.Name, err)
	}
	return &Client{
		conn: conn, pool: pool, limits: limits, directory: &directory{bootstrap: conn.Bootstrap, sticky: conn.Bootstrap[0]},
		releases: map[string]string{}, took: map[int16]time.Duration{}, waitedOut: map[int16]time.Time{},
	}, nil
}

// Close ends the client's connections.
func (c *Client) Close() { c.pool.close() }

// Prefer makes a listed broker the first to be asked, for as long as it answers. It sends nothing.
func (c *Client) Prefer(id cluster.BrokerID) { c.directory.stickTo(id) }

// sender is a way to get a request to a broker. It fits kmsg's typed RequestWith methods.
type sender func(context.Context, kmsg.Request) (kmsg.Response, error)

func (s sender) Request(ctx context.Context, req kmsg.Request) (kmsg.Response, error) {
	return s(ctx, req)
}
