package admin

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"time"

	"ballast/cluster"
)

// identity is the outcome of comparing a node's cluster id with the expected one.
type identity struct {
	clusterID string
	checkedAt time.Time
}

// Expect names the cluster, as Metadata spells its id, that every address must belong to.
func (c *Client) Expect(clusterID string) { c.clusterID.Store(&clusterID) }

// identify keeps a mistyped port or a stale tunnel from draining a broker of another cluster. Every change is preceded
// by the check; reads repeat it once a minute. Only a superuser may ask, but then only a superuser may change anything.
func (c *Client) identify(ctx context.Context, n *node, changing bool) error {
	want := c.clusterID.Load()
	if want == nil {
		return nil
	}
	if last := n.identity.Load(); !changing && last != nil && last.clusterID == *want && time.Since(last.checkedAt) < time.Minute {
		return nil
	}
	got, err := c.clusterIDAt(ctx, n)
	switch {
	case err != nil && (changing || !errors.Is(err, cluster.ErrDenied)):
		return err
	case err == nil && got != *want:
		return fmt.Errorf("%w: the Admin API at %s belongs to cluster %s, but the brokers to %s; correct the address",
			cluster.ErrRejected, n.url.Host, got, *want)
	}
	n.identity.Store(&identity{clusterID: *want, checkedAt: time.Now()})
	return nil
}

func (c *Client) clusterIDAt(ctx context.Context, n *node) (string, error) {
	body, err := c.send(ctx, n, request{method: http.MethodGet, path: "/cluster_config", query: url.Values{"key": {"cluster_id"}}})
	config := struct {
		ID string `json:"cluster_id"`
	}{ID: "initializing"} // what Metadata shows while the setting is null
	switch {
	case errors.Is(err, cluster.ErrNotFound), err == nil && json.Unmarshal(body, &config) != nil:
		return "", fmt.Errorf("%w: %s does not answer like Redpanda's Admin API, whose usual port is 9644", cluster.ErrUnreachable, n.url.Host)
	case err != nil:
		return "", err
	}
	return "redpanda." + cluster.Plain(config.ID), nil
}
