package admin

import (
	"context"
	"slices"

	"ballast/cluster"
)

// Overview is the cluster's own account of its health, from reports that are up to 10 s old. Its partition lists are
// cut short; its counts are whole.
type Overview struct {
	Healthy cluster.Maybe[bool] `json:"is_healthy"`
	Reasons []string            `json:"unhealthy_reasons"`
	Reason  string              `json:"unhealthy_reason"` // what the earliest releases have instead

	Controller     cluster.Maybe[cluster.BrokerID] `json:"controller_id"`
	Members        []cluster.BrokerID              `json:"all_nodes"`
	Down           []cluster.BrokerID              `json:"nodes_down"`
	InRecoveryMode []cluster.BrokerID              `json:"nodes_in_recovery_mode"`
	ShortOfDisk    []cluster.BrokerID              `json:"high_disk_usage_nodes"`

	Leaderless           []string           `json:"leaderless_partitions"`
	LeaderlessCount      cluster.Maybe[int] `json:"leaderless_count"`
	UnderReplicated      []string           `json:"under_replicated_partitions"`
	UnderReplicatedCount cluster.Maybe[int] `json:"under_replicated_count"`
}

// Blind reports an overview whose lists prove nothing, because the node could not renew the reports behind them.
func (o Overview) Blind() bool { return slices.Contains(o.Reasons, "no_health_report") }

// Overview reads the cluster's health.
func (c *Client) Overview(ctx context.Context) (Overview, error) {
	return get[Overview](ctx, c, request{path: "/cluster/health_overview"})
}
