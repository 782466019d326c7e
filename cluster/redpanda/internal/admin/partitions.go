package admin

import (
	"context"
	"net/http"
	"net/url"
	"strconv"
	"strings"

	"ballast/cluster"
)

// userNamespace holds the topics that the Kafka API shows.
const userNamespace = "kafka"

// NTP is Redpanda's name for a partition: namespace, topic and number.
type NTP struct {
	Namespace string `json:"ns"`
	Topic     string `json:"topic"`
	Partition int32  `json:"partition"`
}

// ID is the partition's name in a snapshot. A topic of an internal namespace is called "NAMESPACE/TOPIC", which no
// Kafka topic can be.
func (n NTP) ID() cluster.PartitionID {
	name := n.Topic
	if n.Namespace != userNamespace {
		name = n.Namespace + "/" + name
	}
	return cluster.PartitionID{Topic: cluster.Plain(name), Partition: n.Partition}
}

// ParseID reads "NAMESPACE/TOPIC/PARTITION".
func ParseID(text string) (cluster.PartitionID, bool) {
	parts := strings.Split(text, "/")
	if len(parts) != 3 {
		return cluster.PartitionID{}, false
	}
	number, err := strconv.ParseInt(parts[2], 10, 32)
	return NTP{parts[0], parts[1], int32(number)}.ID(), err == nil
}

// Hidden reports a topic of an internal namespace, which the Kafka API cannot name.
func Hidden(topic string) bool { return strings.Contains(topic, "/") }

func topicPath(topic string) string {
	if Hidden(topic) {
		return "/" + topic
	}
	return "/" + userNamespace + "/" + topic
}

func pathOf(id cluster.PartitionID) string {
	return topicPath(id.Topic) + "/" + strconv.Itoa(int(id.Partition))
}

// Replicas is an assignment.
type Replicas []struct {
	Node cluster.BrokerID `json:"node_id"`
}

// IDs lists the brokers, in order.
func (r Replicas) IDs() []cluster.BrokerID {
	ids := make([]cluster.BrokerID, len(r))
	for i, replica := range r {
		ids[i] = replica.Node
	}
	return ids
}

// Partition is a partition's leader and its assignment, which during a move is the target.
type Partition struct {
	Namespace string                          `json:"ns"`
	Topic     string                          `json:"topic"`
	Number    int32                           `json:"partition_id"`
	Leader    cluster.Maybe[cluster.BrokerID] `json:"leader_id"`
	Replicas  Replicas                        `json:"replicas"`
	Disabled  bool                            `json:"disabled"`
}

// ID is the partition's name in a snapshot.
func (p Partition) ID() cluster.PartitionID { return NTP{p.Namespace, p.Topic, p.Number}.ID() }

// AllPartitions lists every partition of every namespace. Release 24.1 names no leader in it.
func (c *Client) AllPartitions(ctx context.Context) ([]Partition, error) {
	return get[[]Partition](ctx, c, request{path: "/cluster/partitions", query: url.Values{"with_internal": {"true"}}, timeout: listTimeout})
}

// TopicPartitions lists one topic's partitions. In every release, one that names no leader has none.
func (c *Client) TopicPartitions(ctx context.Context, topic string) ([]Partition, error) {
	return get[[]Partition](ctx, c, request{path: "/partitions" + topicPath(topic)})
}

// Move is an open reconfiguration. Moved is summed over the new replicas, and from release 26 over any voter that
// recovers too. Size is zero until the leader reports.
type Move struct {
	NTP
	From  Replicas             `json:"previous_replicas"`
	To    Replicas             `json:"current_replicas"`
	Moved cluster.Maybe[int64] `json:"bytes_moved"`
	Left  int64                `json:"bytes_left_to_move"`
	Size  int64                `json:"partition_size"`
}

// Moves lists the open reconfigurations, the balancer's too.
func (c *Client) Moves(ctx context.Context) ([]Move, error) {
	return get[[]Move](ctx, c, request{path: "/partitions/reconfigurations"})
}

// ReplicaState is what one replica says of itself. Only the leader lists followers. The offsets are Raft's, which
// also count the log's own entries, and are negative for an empty log.
type ReplicaState struct {
	Size       cluster.Maybe[int64] `json:"log_size_bytes"`
	LastOffset cluster.Maybe[int64] `json:"dirty_offset"`
	Raft       struct {
		Node      cluster.BrokerID `json:"node_id"`
		Leads     bool             `json:"is_leader"`
		Followers []Follower       `json:"followers"`
	} `json:"raft_state"`
}

// Follower is a replica as its leader sees it.
type Follower struct {
	Node       cluster.BrokerID     `json:"id"`
	Learner    bool                 `json:"is_learner"`
	Recovering bool                 `json:"is_recovering"`
	LastOffset cluster.Maybe[int64] `json:"match_index"`
	SilentMS   float64              `json:"ms_since_last_heartbeat"`
}

// Behind reports a voter that is catching up, or has not answered for Raft's default election timeout.
func (f Follower) Behind() bool { return !f.Learner && (f.Recovering || f.SilentMS > 1500) }

// ReplicaStates asks each live replica of a partition for its state.
func (c *Client) ReplicaStates(ctx context.Context, id cluster.PartitionID) ([]ReplicaState, error) {
	state, err := get[struct {
		Replicas []ReplicaState `json:"replicas"`
	}](ctx, c, request{path: "/debug/partition" + pathOf(id)})
	return state.Replicas, err
}

// TransferLeader hands a partition's leadership to one of its voters.
func (c *Client) TransferLeader(ctx context.Context, id cluster.PartitionID, to cluster.BrokerID) error {
	path := "/partitions" + pathOf(id) + "/transfer_leadership"
	_, err := c.do(ctx, request{method: http.MethodPost, path: path, query: url.Values{"target": {to.String()}}})
	return err
}

// CancelMove is rejected for a partition that is not moving.
func (c *Client) CancelMove(ctx context.Context, id cluster.PartitionID) error {
	return c.change(ctx, http.MethodPost, "/partitions"+pathOf(id)+"/cancel_reconfiguration")
}
