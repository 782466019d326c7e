package admin

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"net/url"

	"ballast/cluster"
)

// Balancer is the state of the controller's planner, as of its last run.
type Balancer struct {
	Status     string             `json:"status"`
	SecondsAgo cluster.Maybe[int] `json:"seconds_since_last_tick"`
	Violations struct {
		Unavailable []cluster.BrokerID `json:"unavailable_nodes"`
		Full        []cluster.BrokerID `json:"over_disk_limit_nodes"`
	} `json:"violations"`
}

// Balancer reads the planner's state.
func (c *Client) Balancer(ctx context.Context) (Balancer, error) {
	return get[Balancer](ctx, c, request{path: "/cluster/partition_balancer/status"})
}

// Rebalance asks the planner to even out the counts of replicas. A run that is under way already is no error.
func (c *Client) Rebalance(ctx context.Context) error {
	if err := c.change(ctx, http.MethodPost, "/partitions/rebalance"); !errors.Is(err, errUnderWay) {
		return err
	}
	return nil
}

// LostMajority is a partition that cannot elect a leader without the dead brokers. The server wants it back unchanged.
type LostMajority struct {
	NTP       NTP                `json:"ntp"`
	Revision  int64              `json:"topic_revision"`
	Replicas  json.RawMessage    `json:"replicas"`
	DeadNodes []cluster.BrokerID `json:"dead_nodes"`
}

// LostMajorities lists the partitions that have no majority without these brokers. The server does not check that
// the brokers are dead.
func (c *Client) LostMajorities(ctx context.Context, dead []cluster.BrokerID) ([]LostMajority, error) {
	return get[[]LostMajority](ctx, c, request{path: "/partitions/majority_lost", query: url.Values{"dead_nodes": {cluster.JoinIDs(dead)}}})
}

// ForceRecovery has the planner replace the dead replicas of these partitions, and the survivors elect a leader.
func (c *Client) ForceRecovery(ctx context.Context, dead []cluster.BrokerID, partitions []LostMajority) error {
	return c.changeWith(ctx, http.MethodPost, "/partitions/force_recover_from_nodes", struct {
		Dead       []cluster.BrokerID `json:"dead_nodes"`
		Partitions []LostMajority     `json:"partitions_to_force_recover"`
	}{dead, partitions})
}
