package server

import (
	"maps"
	"slices"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"ballast/broker/internal/errcode"
	"ballast/broker/internal/group"
)

// maxCommitMetadata is Kafka's default offset.metadata.max.bytes.
const maxCommitMetadata = 4096

// offsetCommit fails when Kafka's would: while the group's partition cannot take an acks=all write.
func (c *call) offsetCommit(req *kmsg.OffsetCommitRequest, resp *kmsg.OffsetCommitResponse) {
	home, refusal := c.coordinating(req.Group)
	if refusal == nil && home.UnderMin() {
		refusal = kerr.CoordinatorNotAvailable
	}
	for _, topic := range req.Topics {
		out := kmsg.OffsetCommitResponseTopic{Topic: topic.Topic}
		for _, asked := range topic.Partitions {
			err := refusal
			if err == nil {
				err = c.commit(req, topic.Topic, asked)
			}
			out.Partitions = append(out.Partitions, kmsg.OffsetCommitResponseTopicPartition{Partition: asked.Partition, ErrorCode: errcode.Of(err)})
		}
		resp.Topics = append(resp.Topics, out)
	}
}

func (c *call) commit(req *kmsg.OffsetCommitRequest, topic string, asked kmsg.OffsetCommitRequestTopicPartition) error {
	if _, err := c.cluster.Topic(topic).Partition(asked.Partition); err != nil {
		return err
	}
	offset := group.Offset{At: asked.Offset, LeaderEpoch: asked.LeaderEpoch}
	if asked.Metadata != nil {
		offset.Metadata = *asked.Metadata
	}
	if len(offset.Metadata) > maxCommitMetadata {
		return kerr.OffsetMetadataTooLarge
	}
	caller := group.Caller{MemberID: req.MemberID, InstanceID: req.InstanceID, Generation: req.Generation}
	return c.groups.Commit(req.Group, caller, topic, asked.Partition, offset)
}

func (c *call) offsetFetch(req *kmsg.OffsetFetchRequest, resp *kmsg.OffsetFetchResponse) {
	for _, asked := range req.Groups {
		resp.Groups = append(resp.Groups, c.committed(asked))
	}
	if req.Version >= 8 {
		return
	}
	// Older versions ask the same of one group, in types of their own.
	asked := kmsg.OffsetFetchRequestGroup{Group: req.Group}
	if req.Topics != nil {
		asked.Topics = []kmsg.OffsetFetchRequestGroupTopic{}
	}
	for _, t := range req.Topics {
		asked.Topics = append(asked.Topics, kmsg.OffsetFetchRequestGroupTopic{Topic: t.Topic, Partitions: t.Partitions})
	}
	answer := c.committed(asked)
	resp.ErrorCode = answer.ErrorCode
	for _, t := range answer.Topics {
		out := kmsg.OffsetFetchResponseTopic{Topic: t.Topic}
		for _, p := range t.Partitions {
			out.Partitions = append(out.Partitions, kmsg.OffsetFetchResponseTopicPartition(p))
		}
		resp.Topics = append(resp.Topics, out)
	}
}

// committed returns a group's offsets. Null topics means all that it has.
func (c *call) committed(asked kmsg.OffsetFetchRequestGroup) kmsg.OffsetFetchResponseGroup {
	answer := kmsg.OffsetFetchResponseGroup{Group: asked.Group, ErrorCode: c.refusal(asked.Group)}
	var offsets group.Offsets
	if answer.ErrorCode == 0 {
		offsets = c.groups.Committed(asked.Group)
	}
	if asked.Topics == nil {
		for _, name := range slices.Sorted(maps.Keys(offsets)) {
			asked.Topics = append(asked.Topics, kmsg.OffsetFetchRequestGroupTopic{Topic: name, Partitions: slices.Sorted(maps.Keys(offsets[name]))})
		}
	}
	for _, topic := range asked.Topics {
		out := kmsg.OffsetFetchResponseGroupTopic{Topic: topic.Topic}
		for _, index := range topic.Partitions {
			offset, ok := offsets[topic.Topic][index]
			if !ok {
				offset = group.Offset{At: -1, LeaderEpoch: -1}
			}
			out.Partitions = append(out.Partitions, kmsg.OffsetFetchResponseGroupTopicPartition{
				Partition: index, Offset: offset.At, LeaderEpoch: offset.LeaderEpoch, Metadata: &offset.Metadata, ErrorCode: answer.ErrorCode,
			})
		}
		answer.Topics = append(answer.Topics, out)
	}
	return answer
}
