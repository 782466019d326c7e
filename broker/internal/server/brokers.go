package server

import (
	"slices"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"ballast/broker/internal/core"
	"ballast/broker/internal/errcode"
	"ballast/broker/internal/settings"
)

const (
	brokerEndpoints = 1
	metadataTopic   = "__cluster_metadata"
	// firstStandby is where the search for ids of the two standby controllers begins.
	firstStandby = 9001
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

// describeQuorum names the controller's broker and two standby voters, which are no brokers. They
// stand for what holds here: no stopping of brokers can cost the quorum.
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
	for id := int32(firstStandby); len(out.CurrentVoters) < 3; id++ {
		if c.cluster.Node(id) == nil {
			out.CurrentVoters = append(out.CurrentVoters, current(id))
		}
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

// describeLogDirs reports the broker's memory budget as its disk. As in Kafka, OffsetLag is always 0.
func (c *call) describeLogDirs(req *kmsg.DescribeLogDirsRequest, resp *kmsg.DescribeLogDirsResponse) {
	wanted := map[string][]int32{}
	for _, t := range req.Topics {
		wanted[t.Topic] = append(wanted[t.Topic], t.Partitions...)
	}
	for _, partitions := range wanted {
		slices.Sort(partitions)
	}
	n := c.node
	dir := kmsg.DescribeLogDirsResponseDir{Dir: settings.LogDir, TotalBytes: n.Disk, UsableBytes: n.Free(), IsCordoned: n.Cordoned()}
	var current *core.Topic
	for _, r := range n.Replicas() {
		p := r.Partition
		if _, asked := slices.BinarySearch(wanted[p.Topic.Name], p.Index); !asked && req.Topics != nil {
			continue
		}
		if p.Topic != current {
			current = p.Topic
			dir.Topics = append(dir.Topics, kmsg.DescribeLogDirsResponseDirTopic{Topic: current.Name})
		}
		out := &dir.Topics[len(dir.Topics)-1]
		out.Partitions = append(out.Partitions, kmsg.DescribeLogDirsResponseDirTopicPartition{Partition: p.Index, Size: r.Log.Size()})
	}
	resp.Dirs = append(resp.Dirs, dir)
}
