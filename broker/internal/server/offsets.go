package server

import (
	"cmp"
	"slices"

	"github.com/twmb/franz-go/pkg/kmsg"

	"ballast/broker/internal/core"
	"ballast/broker/internal/errcode"
	"ballast/broker/internal/replica"
)

// The timestamps with which ListOffsets asks for something else.
const (
	latest        = -1
	earliest      = -2
	maxTimestamp  = -3
	earliestLocal = -4
)

// The replica ids with which ListOffsets says who asks.
const (
	consumerID = -1 // gets the high watermark, from the leader
	debuggerID = -2 // gets the log end, from any replica
)

func (c *call) listOffsets(req *kmsg.ListOffsetsRequest, resp *kmsg.ListOffsetsResponse) {
	for _, topic := range req.Topics {
		out := kmsg.ListOffsetsResponseTopic{Topic: topic.Topic}
		for _, asked := range topic.Partitions {
			answer := kmsg.ListOffsetsResponseTopicPartition{Partition: asked.Partition, Timestamp: -1, Offset: -1, LeaderEpoch: -1}
			r, err := c.findReplica(topic.Topic, asked.Partition, asked.CurrentLeaderEpoch, req.ReplicaID == debuggerID)
			if answer.ErrorCode = errcode.Of(err); err == nil {
				limit := r.Log.End()
				if req.ReplicaID == consumerID {
					limit = r.Readable()
				}
				lookUp(r, asked.Timestamp, limit, &answer)
			}
			out.Partitions = append(out.Partitions, answer)
		}
		resp.Topics = append(resp.Topics, out)
	}
}

func (c *call) findReplica(topic string, index, epoch int32, followerWillDo bool) (*core.Replica, error) {
	p, err := c.cluster.Topic(topic).Partition(index)
	if err != nil {
		return nil, err
	}
	return c.replicaFor(p, epoch, followerWillDo)
}

// lookUp finds the offset for a timestamp among the records below limit.
func lookUp(r *core.Replica, timestamp, limit int64, answer *kmsg.ListOffsetsResponseTopicPartition) {
	start := r.Log.Start()
	entries := r.Log.Between(start, limit)
	switch {
	case timestamp == latest:
		answer.Offset, answer.LeaderEpoch = limit, r.Partition.Epoch
		return
	case timestamp == earliest || timestamp == earliestLocal:
		if answer.Offset, answer.LeaderEpoch = start, r.Log.EpochAt(start); answer.LeaderEpoch < 0 {
			answer.LeaderEpoch = r.Partition.Epoch
		}
		return
	case timestamp == maxTimestamp && len(entries) > 0:
		timestamp = slices.MaxFunc(entries, func(a, b replica.Entry) int { return cmp.Compare(a.MaxTimestamp, b.MaxTimestamp) }).MaxTimestamp
	case timestamp < 0:
		return // the rest ask about tiered storage
	}
	for _, e := range entries {
		if e.MaxTimestamp < timestamp {
			continue
		}
		if index, found, ok := e.Search(int32(max(start-e.Base, 0)), timestamp); ok {
			answer.Offset, answer.Timestamp, answer.LeaderEpoch = e.Base+int64(index), found, e.Epoch
			return
		}
	}
}

func (c *call) offsetForLeaderEpoch(req *kmsg.OffsetForLeaderEpochRequest, resp *kmsg.OffsetForLeaderEpochResponse) {
	for _, topic := range req.Topics {
		out := kmsg.OffsetForLeaderEpochResponseTopic{Topic: topic.Topic}
		for _, asked := range topic.Partitions {
			answer := kmsg.OffsetForLeaderEpochResponseTopicPartition{Partition: asked.Partition, LeaderEpoch: -1, EndOffset: -1}
			r, err := c.findReplica(topic.Topic, asked.Partition, asked.CurrentLeaderEpoch, false)
			if answer.ErrorCode = errcode.Of(err); err == nil {
				answer.LeaderEpoch, answer.EndOffset = r.EndOfEpoch(asked.LeaderEpoch)
			}
			out.Partitions = append(out.Partitions, answer)
		}
		resp.Topics = append(resp.Topics, out)
	}
}

func (c *call) deleteRecords(req *kmsg.DeleteRecordsRequest, resp *kmsg.DeleteRecordsResponse) {
	for _, topic := range req.Topics {
		out := kmsg.DeleteRecordsResponseTopic{Topic: topic.Topic}
		for _, asked := range topic.Partitions {
			answer := kmsg.DeleteRecordsResponseTopicPartition{Partition: asked.Partition, LowWatermark: -1}
			p, err := c.cluster.Topic(topic.Topic).Partition(asked.Partition)
			if err == nil {
				answer.LowWatermark, err = c.cluster.DeleteRecords(c.node, p, asked.Offset)
			}
			answer.ErrorCode = errcode.Of(err)
			out.Partitions = append(out.Partitions, answer)
		}
		resp.Topics = append(resp.Topics, out)
	}
}
