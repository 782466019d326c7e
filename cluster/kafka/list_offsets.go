package kafka

import (
	"context"
	"fmt"
	"iter"
	"slices"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"ballast/cluster"
)

// Replica ids with which ListOffsets gives a consumer's view, and any replica's own log end.
const (
	asConsumer = -1
	asDebugger = -2
)

// The timestamps with which ListOffsets asks for an end of the log.
const (
	latest        = -1
	earliest      = -2
	earliestLocal = -4 // from version 8. With tiered storage, only what follows it counts in a log's size.
)

// inTransit are the codes of a replica that does not exist yet or any more, or whose leader is changing.
var inTransit = []*kerr.Error{
	kerr.NotLeaderForPartition, kerr.UnknownTopicOrPartition, kerr.ReplicaNotAvailable, kerr.LeaderNotAvailable, kerr.OffsetNotAvailable,
}

// toldOffsets is one broker's answer to ListOffsets. It shares the question's list of partitions, so that an answer
// takes eight bytes for each.
type toldOffsets struct {
	asked   []cluster.PartitionID // ascending
	offsets []int64               // for each of those, cluster.NoOffset where it was left out
}

func (o toldOffsets) answered() bool { return o.offsets != nil }

func (o toldOffsets) find(id cluster.PartitionID) (int, bool) {
	return slices.BinarySearchFunc(o.asked, id, cluster.PartitionID.Compare)
}

func (o toldOffsets) of(id cluster.PartitionID) cluster.Maybe[int64] {
	if i, asked := o.find(id); asked && o.offsets[i] != cluster.NoOffset {
		return cluster.Known(o.offsets[i])
	}
	return cluster.Maybe[int64]{}
}

// all yields the offsets that were told.
func (o toldOffsets) all() iter.Seq2[cluster.PartitionID, int64] {
	return func(yield func(cluster.PartitionID, int64) bool) {
		for i, offset := range o.offsets {
			if offset != cluster.NoOffset && !yield(o.asked[i], offset) {
				return
			}
		}
	}
}

// offsetsRequest spells out its partitions only while it is being encoded. Every broker has two such requests open at
// once, which together name each partition of the cluster twice.
type offsetsRequest struct {
	kmsg.ListOffsetsRequest
	ids       []cluster.PartitionID
	timestamp int64
}

// AppendTo is how franz-go encodes a request.
func (r *offsetsRequest) AppendTo(wire []byte) []byte {
	full := r.ListOffsetsRequest
	full.Topics = make([]kmsg.ListOffsetsRequestTopic, 0, len(r.ids))
	partitions := make([]kmsg.ListOffsetsRequestTopicPartition, len(r.ids))
	for i, id := range r.ids {
		if i == 0 || id.Topic != r.ids[i-1].Topic {
			full.Topics = append(full.Topics, kmsg.ListOffsetsRequestTopic{Topic: id.Topic, Partitions: partitions[i:i]})
		}
		asked, topic := kmsg.NewListOffsetsRequestTopicPartition(), &full.Topics[len(full.Topics)-1]
		asked.Partition, asked.Timestamp = id.Partition, r.timestamp
		topic.Partitions = append(topic.Partitions, asked)
	}
	return full.AppendTo(wire)
}

// listOffsets returns the latest offsets that the broker knows, of partitions in ascending order. It leaves out replicas
// in transit, and for any other that it leaves out it returns an error as well.
func (c *Client) listOffsets(ctx context.Context, via sender, as int32, ids []cluster.PartitionID) (toldOffsets, error) {
	return c.listOffsetsAt(ctx, via, as, latest, ids)
}

func (c *Client) listOffsetsAt(ctx context.Context, via sender, as int32, timestamp int64, ids []cluster.PartitionID) (toldOffsets, error) {
	if len(ids) == 0 {
		return toldOffsets{}, nil
	}
	req := &offsetsRequest{kmsg.NewListOffsetsRequest(), ids, timestamp}
	req.ReplicaID = as
	resp, err := via(ctx, req)
	if err != nil {
		return toldOffsets{}, err
	}
	told := toldOffsets{ids, slices.Repeat([]int64{cluster.NoOffset}, len(ids))}
	for _, t := range resp.(*kmsg.ListOffsetsResponse).Topics {
		for _, p := range t.Partitions {
			switch {
			case p.ErrorCode == 0 && p.Offset >= 0:
				if i, asked := told.find(cluster.PartitionID{Topic: t.Topic, Partition: p.Partition}); asked {
					told.offsets[i] = p.Offset
				}
			case err == nil && !slices.Contains(inTransit, kerr.TypedErrorForCode(p.ErrorCode)):
				err = c.answered(kmsg.ListOffsets, p.ErrorCode, nil)
			}
		}
	}
	if err != nil {
		return told, fmt.Errorf("some log ends could not be read: %w", err)
	}
	return told, nil
}
