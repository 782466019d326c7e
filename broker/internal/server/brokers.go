package server

import (
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"ballast/broker/internal/errcode"
)

const (
	brokerEndpoints = 1
	metadataTopic   = "__cluster_metadata"
)

func (c *call) describeCluster(req *kmsg.DescribeClusterRequest, resp *kmsg.DescribeClusterResponse) {
	if req.EndpointType != brokerEndpoints {
		resp.ErrorCode, resp.ErrorMessage = errcode.Split(errcode.New(kerr.MismatchedEndpointType, "this is a broker's endpoint"))
		return
	}
	resp.ClusterID, resp.ControllerID = c.cluster.ID, c.cluster.AnyLiveNode()
	if req.IncludeClusterAuthorizedOperations {
		resp.ClusterAuthorizedOperations = clusterOperations
	}
	for _, n := range c.cluster.Nodes() {
		if !n.Unregistered && (!n.Fenced || req.IncludeFencedBrokers) {
			resp.Brokers = append(resp.Brokers, kmsg.DescribeClusterResponseBroker{
				NodeID: n.ID, Host: c.host, Port: n.Port, Rack: rackOf(n), IsFenced: n.Fenced,
			})
		}
	}
}

// describeQuorum names the controller's broker and the two standby voters. The metadata log holds no records.
func (c *call) describeQuorum(req *kmsg.DescribeQuorumRequest, resp *kmsg.DescribeQuorumResponse) {
	if resp.ErrorCode, resp.ErrorMessage = errcode.Split(c.cluster.NeedController()); resp.ErrorCode != 0 {
		return
	}
	for _, topic := range req.Topics {
		out := kmsg.DescribeQuorumResponseTopic{Topic: topic.Topic}
		for _, asked := range topic.Partitions {
			answer := kmsg.DescribeQuorumResponseTopicPartition{Partition: asked.Partition, ErrorCode: kerr.UnknownTopicOrPartition.Code}
			if topic.Topic == metadataTopic && asked.Partition == 0 {
				answer = c.quorum()
			}
			out.Partitions = append(out.Partitions, answer)
		}
		resp.Topics = append(resp.Topics, out)
	}
}

func (c *call) quorum() kmsg.DescribeQuorumResponseTopicPartition {
	quorum, now := c.cluster.Quorum(), c.cluster.Now.UnixMilli()
	current := func(id int32) kmsg.DescribeQuorumResponseTopicPartitionReplicaState {
		return kmsg.DescribeQuorumResponseTopicPartitionReplicaState{ReplicaID: id, LastFetchTimestamp: now, LastCaughtUpTimestamp: now}
	}
	out := kmsg.DescribeQuorumResponseTopicPartition{LeaderID: quorum.Leader, LeaderEpoch: quorum.Epoch}
	out.CurrentVoters = append(out.CurrentVoters, current(quorum.Leader))
	for _, standby := range c.cluster.Standbys() {
		voter := current(standby.ID)
		if !standby.DownSince.IsZero() { // Kafka takes 3 s to doubt a voter, and this one is known to have stopped
			voter.LastFetchTimestamp, voter.LastCaughtUpTimestamp = standby.DownSince.UnixMilli(), -1
		}
		out.CurrentVoters = append(out.CurrentVoters, voter)
	}
	for _, n := range c.cluster.Nodes() {
		if n.Serving() && n.ID != quorum.Leader {
			out.Observers = append(out.Observers, current(n.ID))
		}
	}
	return out
}

func (c *call) unregisterBroker(req *kmsg.UnregisterBrokerRequest, resp *kmsg.UnregisterBrokerResponse) {
	resp.ErrorCode, resp.ErrorMessage = errcode.Split(c.cluster.Unregister(req.BrokerID))
}
