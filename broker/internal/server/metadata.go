package server

import (
	"slices"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"ballast/broker/internal/controller"
	"ballast/broker/internal/core"
	"ballast/broker/internal/errcode"
	"ballast/broker/internal/settings"
)

// pageSize is the most partitions in a DescribeTopicPartitions response.
const pageSize = 2000

// There are no ACLs, so a client may do all that can be done. These are Kafka's bit fields for that.
const (
	topicOperations   = 0b1101_1111_1000
	clusterOperations = 0b1_1111_1010_0000
	groupOperations   = 0b1101_0100_1000
)

func rackOf(n *core.Node) *string {
	if n.Rack == "" {
		return nil
	}
	return &n.Rack
}

// metadata leaves fenced brokers out and names a random broker as the controller, as KRaft does.
func (c *call) metadata(req *kmsg.MetadataRequest, resp *kmsg.MetadataResponse) {
	resp.ClusterID, resp.ControllerID = &c.cluster.ID, c.cluster.AnyLiveNode()
	for _, n := range c.cluster.Nodes() {
		if !n.Fenced {
			resp.Brokers = append(resp.Brokers, kmsg.MetadataResponseBroker{NodeID: n.ID, Host: c.host, Port: n.Port, Rack: rackOf(n)})
		}
	}
	if req.Topics == nil || req.Version == 0 && len(req.Topics) == 0 {
		resp.Topics = make([]kmsg.MetadataResponseTopic, 0, len(c.cluster.Topics()))
		for _, t := range c.cluster.Topics() {
			resp.Topics = append(resp.Topics, topicMetadata(t))
		}
	}
	mayCreate := (req.AllowAutoTopicCreation || req.Version < 4) && c.cluster.Settings().Bool(settings.AutoCreateTopics)
	listed := map[*core.Topic]bool{}
	for _, asked := range req.Topics {
		t, err := c.findTopic(asked.Topic, asked.TopicID)
		if err != nil {
			missing := kmsg.NewMetadataResponseTopic()
			missing.Topic, missing.TopicID = asked.Topic, asked.TopicID
			if asked.Topic != nil {
				err = c.missingTopic(*asked.Topic, mayCreate)
			}
			missing.ErrorCode = errcode.Of(err)
			resp.Topics = append(resp.Topics, missing)
		} else if !listed[t] {
			listed[t] = true
			resp.Topics = append(resp.Topics, topicMetadata(t))
		}
	}
	if req.IncludeTopicAuthorizedOperations {
		for i := range resp.Topics {
			resp.Topics[i].AuthorizedOperations = topicOperations
		}
	}
}

// findTopic finds a topic by name or, if that is nil, by id.
func (c *call) findTopic(name *string, id [16]byte) (*core.Topic, error) {
	if name == nil {
		if t := c.cluster.TopicByID(id); t != nil {
			return t, nil
		}
		return nil, kerr.UnknownTopicID
	}
	if t := c.cluster.Topic(*name); t != nil {
		return t, nil
	}
	return nil, kerr.UnknownTopicOrPartition
}

// missingTopic returns the error for a topic that does not exist. One that is created now is still
// unknown in this response, as in Kafka, and the client asks again.
func (c *call) missingTopic(name string, create bool) error {
	err := core.CheckTopicName(name)
	if err == nil && create {
		err = c.cluster.AutoCreate(name)
	}
	if err == nil {
		return kerr.UnknownTopicOrPartition
	}
	return err
}

func topicMetadata(t *core.Topic) kmsg.MetadataResponseTopic {
	out := kmsg.NewMetadataResponseTopic()
	out.Topic, out.TopicID, out.IsInternal = &t.Name, t.ID, t.Internal()
	out.Partitions = make([]kmsg.MetadataResponseTopicPartition, len(t.Partitions))
	for i, p := range t.Partitions {
		out.Partitions[i] = kmsg.MetadataResponseTopicPartition{
			Partition: p.Index, Leader: p.Leader, LeaderEpoch: p.Epoch,
			Replicas: p.Replicas, ISR: p.ISR, OfflineReplicas: p.OfflineReplicas(),
		}
		if p.Leader == controller.NoLeader {
			out.Partitions[i].ErrorCode = kerr.LeaderNotAvailable.Code
		}
	}
	return out
}

func (c *call) describeTopicPartitions(req *kmsg.DescribeTopicPartitionsRequest, resp *kmsg.DescribeTopicPartitionsResponse) {
	var cursor kmsg.DescribeTopicPartitionsRequestCursor
	if req.Cursor != nil {
		cursor = *req.Cursor
	}
	names := c.namesInOrder(req.Topics)
	from, _ := slices.BinarySearch(names, cursor.Topic)
	room := max(min(int(req.ResponsePartitionLimit), pageSize), 1)
	for _, name := range names[from:] {
		out := kmsg.DescribeTopicPartitionsResponseTopic{Topic: &name, AuthorizedOperations: topicOperations}
		t := c.cluster.Topic(name)
		if t == nil {
			out.ErrorCode = errcode.Of(c.missingTopic(name, false))
			resp.Topics = append(resp.Topics, out)
			continue
		}
		rest := t.Partitions
		if name == cursor.Topic {
			rest = rest[min(max(int(cursor.Partition), 0), len(rest)):]
		}
		page := rest[:min(room, len(rest))]
		if room > 0 {
			out.TopicID, out.IsInternal, out.Partitions = t.ID, t.Internal(), describePartitions(page)
			resp.Topics = append(resp.Topics, out)
		}
		if room -= len(page); len(page) < len(rest) {
			resp.NextCursor = &kmsg.DescribeTopicPartitionsResponseNextCursor{Topic: name, Partition: rest[len(page)].Index}
			return
		}
	}
}

// namesInOrder sorts the topics asked for. None means all.
func (c *call) namesInOrder(asked []kmsg.DescribeTopicPartitionsRequestTopic) []string {
	var names []string
	if len(asked) == 0 {
		for _, t := range c.cluster.Topics() {
			names = append(names, t.Name)
		}
		return names
	}
	for _, t := range asked {
		names = append(names, t.Topic)
	}
	slices.Sort(names)
	return slices.Compact(names)
}

func describePartitions(partitions []*core.Partition) []kmsg.DescribeTopicPartitionsResponseTopicPartition {
	out := make([]kmsg.DescribeTopicPartitionsResponseTopicPartition, len(partitions))
	for i, p := range partitions {
		out[i] = kmsg.DescribeTopicPartitionsResponseTopicPartition{
			Partition: p.Index, LeaderID: p.Leader, LeaderEpoch: p.Epoch, Replicas: p.Replicas, ISR: p.ISR,
			EligibleLeaderReplicas: notNull(p.ELR), LastKnownELR: []int32{}, OfflineReplicas: p.OfflineReplicas(),
		}
		if p.Leader == controller.NoLeader && len(p.LastKnown) > 0 {
			out[i].LastKnownELR = p.LastKnown[:1]
		}
	}
	return out
}

// notNull keeps an empty list from going on the wire as null, which means "not supported".
func notNull(ids []int32) []int32 {
	if ids == nil {
		return []int32{}
	}
	return ids
}
