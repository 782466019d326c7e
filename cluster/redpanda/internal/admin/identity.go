package admin

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"time"

	"ballast/cluster"
)

const (
	identityPath = "/cluster_config"
	// identityAge is how long reads rely on what an address was last found to be.
	identityAge = time.Minute
)

func (c *Client) identified(a *address) bool {
	defer c.directory.lock()()
	return time.Since(a.checkedAt) < identityAge
}

// identify keeps a mistyped port or a stale tunnel from draining a broker of another cluster. Every change is preceded
// by the check; reads repeat it once a minute. Only a superuser may ask, but then only a superuser may change anything.
func (c *Client) identify(ctx context.Context, a *address, changing bool) error {
	known := c.identified(a)
	if known && !changing {
		return nil
	}
	started := time.Now()
	got, err := c.clusterIDAt(ctx, a)
	denied := errors.Is(err, cluster.ErrDenied)
	if err != nil && (changing || !denied) {
		return err
	}
	c.roundTrip.Store(int64(time.Since(started)))
	d := &c.directory
	unlock := d.lock()
	want := d.clusterID
	unlock()
	if !denied && got != want {
		return fmt.Errorf("%w: the Admin API at %s belongs to cluster %s, but the brokers to %s; correct the address",
			cluster.ErrRejected, a.url.Host, got, want)
	}
	if known {
		return nil
	}
	var node struct {
		ID cluster.Maybe[cluster.BrokerID] `json:"node_id"`
	}
	if !denied {
		body, err := c.send(ctx, a, request{path: "/node_config"})
		if err != nil && !final(err) {
			return err
		}
		_ = json.Unmarshal(body, &node) // the broker then stays unknown, as for any other user
	}
	defer d.lock()()
	a.checkedAt, a.removed, a.broker = time.Now(), a.removed && a.broker == node.ID, node.ID
	return nil
}

func (c *Client) clusterIDAt(ctx context.Context, a *address) (string, error) {
	body, err := c.send(ctx, a, request{path: identityPath, query: url.Values{"key": {"cluster_id"}}})
	config := struct {
		ID string `json:"cluster_id"`
	}{ID: "initializing"} // what Metadata shows while the setting is null
	switch {
	case errors.Is(err, cluster.ErrNotFound), err == nil && json.Unmarshal(body, &config) != nil:
		return "", fmt.Errorf("%w: %s does not answer like Redpanda's Admin API, whose usual port is 9644", cluster.ErrUnreachable, a.url.Host)
	case err != nil:
		return "", err
	}
	return "redpanda." + cluster.Plain(config.ID), nil
}
