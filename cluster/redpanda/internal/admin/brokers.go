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
		Path  string               `json:"path"`
		Free  cluster.Maybe[int64] `json:"free"`
		Total cluster.Maybe[int64] `json:"total"`
	} `json:"disk_space"`
	Maintenance struct {
		On bool `json:"draining"`
		// The rest is from the broker's last health report, and all zero until that knows of the maintenance.
		Finished bool `json:"finished"`
		Eligible int  `json:"eligible"`
		Failed   int  `json:"failed"`
	} `json:"maintenance_status"`
	RecoveryMode bool `json:"recovery_mode_enabled"`
}

// Draining reports a broker that is being decommissioned.
func (b Broker) Draining() bool { return b.Membership == "draining" }

// Brokers lists the members, dead ones included. While one of them hangs the answer can take over 10 s, which only a
// patient caller waits for.
func (c *Client) Brokers(ctx context.Context, patient bool) ([]Broker, error) {
	req := request{path: "/brokers"}
	if patient {
		req.timeout = longTimeout
	}
	brokers, err := get[[]Broker](ctx, c, req)
	return slices.DeleteFunc(brokers, func(b Broker) bool { return b.Membership == "removed" }), err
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
	return get[Decommission](ctx, c, request{path: brokerPath(id, "decommission")})
}

// Removed asks whether a drain has finished. That is never undone, so even a broker that has left may be the witness.
func (c *Client) Removed(ctx context.Context, id cluster.BrokerID) bool {
	status, err := get[Decommission](ctx, c, request{path: brokerPath(id, "decommission"), anyAddress: true})
	return err == nil && status.Finished
}

// StartDecommission is rejected for a broker that is already draining.
func (c *Client) StartDecommission(ctx context.Context, id cluster.BrokerID) error {
	return c.change(ctx, http.MethodPut, brokerPath(id, "decommission"))
}

// Recommission is rejected for a broker that is not draining.
func (c *Client) Recommission(ctx context.Context, id cluster.BrokerID) error {
	return c.change(ctx, http.MethodPut, brokerPath(id, "recommission"))
}

// SetMaintenance turns a broker's maintenance mode on or off.
func (c *Client) SetMaintenance(ctx context.Context, id cluster.BrokerID, on bool) error {
	method := http.MethodDelete
	if on {
		method = http.MethodPut
	}
	return c.change(ctx, method, brokerPath(id, "maintenance"))
}
