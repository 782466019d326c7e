package admin

import (
	"context"
	"net/http"
	"slices"

	"ballast/cluster"
)

// Broker is a member of the cluster. The server leaves out what it does not know.
type Broker struct {
	ID         cluster.BrokerID    `json:"node_id"`
	Cores      cluster.Maybe[int]  `json:"num_cores"`
	Rack       string              `json:"rack"`
	Membership string              `json:"membership_status"`
	Alive      cluster.Maybe[bool] `json:"is_alive"`
	Version    string              `json:"version"`
	// Disks starts with the one that holds the data; a second is the cache.
	Disks []struct {
		Free  cluster.Maybe[int64] `json:"free"`
		Total cluster.Maybe[int64] `json:"total"`
	} `json:"disk_space"`
	Maintenance struct {
		On bool `json:"draining"`
	} `json:"maintenance_status"`
}

// Draining reports a broker that is being decommissioned.
func (b Broker) Draining() bool { return b.Membership == "draining" }

// Brokers lists the members, dead ones included.
func (c *Client) Brokers(ctx context.Context) ([]Broker, error) {
	brokers, err := get[[]Broker](ctx, c, "/brokers", nil)
	return slices.DeleteFunc(brokers, func(b Broker) bool { return b.Membership == "removed" }), err
}

// Overview is the cluster's own account of its health. Its partition lists are cut short; its counts are whole.
type Overview struct {
	Reasons              []string                        `json:"unhealthy_reasons"`
	Controller           cluster.Maybe[cluster.BrokerID] `json:"controller_id"`
	Down                 []cluster.BrokerID              `json:"nodes_down"`
	Leaderless           []string                        `json:"leaderless_partitions"`
	LeaderlessCount      cluster.Maybe[int]              `json:"leaderless_count"`
	UnderReplicated      []string                        `json:"under_replicated_partitions"`
	UnderReplicatedCount cluster.Maybe[int]              `json:"under_replicated_count"`
}

// Blind reports an overview whose empty lists prove nothing, because the node has no report to draw them from.
func (o Overview) Blind() bool { return slices.Contains(o.Reasons, "no_health_report") }

// Overview reads the cluster's health. A node that is cut off, or was decommissioned, still answers but sees no
// controller, so the others are asked before that is believed; later calls go to the one that knew best.
func (c *Client) Overview(ctx context.Context) (Overview, error) {
	var overview Overview
	for asked := range c.nodes {
		next, err := get[Overview](ctx, c, "/cluster/health_overview", nil)
		if err != nil && asked == 0 {
			return overview, err
		}
		if err != nil {
			break
		}
		overview = next
		if !overview.Blind() && overview.Controller != cluster.Known(cluster.NoBroker) {
			break
		}
		c.prefer(c.inOrder()[1%len(c.nodes)])
	}
	return overview, nil
}

// Decommission is the progress of a broker's drain.
type Decommission struct {
	Finished     bool     `json:"finished"`
	ReplicasLeft int      `json:"replicas_left"`
	Unplaced     []string `json:"allocation_failures"`
	Details      []struct {
		NTP
		Error string `json:"error"`
	} `json:"reallocation_failure_details"`
}

func brokerPath(id cluster.BrokerID, action string) string {
	return "/brokers/" + id.String() + "/" + action
}

// Decommission reads the progress of a drain. It is rejected for an active broker.
func (c *Client) Decommission(ctx context.Context, id cluster.BrokerID) (Decommission, error) {
	return get[Decommission](ctx, c, brokerPath(id, "decommission"), nil)
}

// StartDecommission is rejected for a broker that is already draining.
func (c *Client) StartDecommission(ctx context.Context, id cluster.BrokerID) error {
	return c.change(ctx, request{method: http.MethodPut, path: brokerPath(id, "decommission")})
}

// Recommission is rejected for a broker that is not draining.
func (c *Client) Recommission(ctx context.Context, id cluster.BrokerID) error {
	return c.change(ctx, request{method: http.MethodPut, path: brokerPath(id, "recommission")})
}

// SetMaintenance turns a broker's maintenance mode on or off.
func (c *Client) SetMaintenance(ctx context.Context, id cluster.BrokerID, on bool) error {
	method := http.MethodDelete
	if on {
		method = http.MethodPut
	}
	return c.change(ctx, request{method: method, path: brokerPath(id, "maintenance")})
}
