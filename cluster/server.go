package cluster

import "time"

// Server is what a server that manages its own replicas, as Redpanda does, says of its cluster. It is empty for Kafka.
// Its JSON form is part of a snapshot file.
type Server struct {
	// Faults are sentences that say why the cluster is unhealthy. Any one stands, whatever the partitions show.
	Faults []string `json:"faults,omitempty"`
	// InRecoveryMode lists brokers that run and vote for the controller, but serve no partition of a topic.
	InRecoveryMode []BrokerID `json:"in_recovery_mode,omitempty"`
	// Disabled lists the partitions that an operator has turned off. They have no leader, and cannot move.
	Disabled []PartitionID `json:"disabled,omitempty"`
	// Maintenance is nil unless a broker is in maintenance mode. That broker may be draining as well.
	Maintenance *Handover `json:"maintenance,omitempty"`
	Balancer    Balancer  `json:"balancer,omitzero"`

	// Protected lists the topics whose settings no client may change, and so not their RF either.
	Protected []string `json:"protected_topics,omitempty"`
	// LeaderRacks holds, for each topic whose leaders are pinned, the racks that they are pinned to.
	LeaderRacks map[string][]string `json:"leader_racks,omitempty"`
	// DefaultRF is the RF of a topic that is created without one.
	DefaultRF Maybe[int] `json:"default_rf,omitzero"`
}

// Handover is how far a broker in maintenance mode has come in giving up its leaders.
type Handover struct {
	Broker   BrokerID `json:"broker"`
	Finished bool     `json:"finished"`
	// Left counts the partitions that it still has to hand over, and Failed those at which its last attempt failed.
	Left   Maybe[int] `json:"left"`
	Failed int        `json:"failed,omitempty"`
}

// BalancerStatus is the state of the server's own balancer, in the server's word. It is "" if unknown.
type BalancerStatus string

// The states that ballast acts on. A server may name others.
const (
	BalancerOff     BalancerStatus = "off"
	BalancerReady   BalancerStatus = "ready"
	BalancerWorking BalancerStatus = "in_progress"
	BalancerStalled BalancerStatus = "stalled" // it has work that it cannot do
)

// Balancer is the part of the server that plans drains, recoveries and rebalances.
type Balancer struct {
	Status BalancerStatus `json:"status,omitempty"`
	// Mode is partition_autobalancing_mode, or "" if unknown. While it is "off", only drains and recoveries are planned.
	Mode string `json:"mode,omitempty"`
	// RanAt is when it last looked at the cluster, at the earliest; zero if unknown.
	RanAt time.Time `json:"ran_at,omitzero"`
	// Unavailable and Full are the brokers that it wants to move replicas off.
	Unavailable []BrokerID `json:"unavailable,omitempty"`
	Full        []BrokerID `json:"full,omitempty"`
}
