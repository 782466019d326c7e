package kafka

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"ballast/cluster"
)

type offsets map[cluster.PartitionID]int64

// lookUpOffsets looks up a timestamp in each partition, as a consumer would. The answer is cluster.NoOffset if no record is
// that new. A partition whose leader is missing, changing or silent is left out.
func (r *reading) lookUpOffsets(ctx context.Context, detail cluster.Detail, timestamp int64, ids []cluster.PartitionID) offsets {
	led := map[cluster.BrokerID][]cluster.PartitionID{}
	for _, id := range ids {
		if _, p := r.snap.Partition(id); p != nil && r.listed[p.Leader] != "" && r.snap.Answers(p.Leader) {
			led[p.Leader] = append(led[p.Leader], id)
		}
	}
	replies := askBrokers(ctx, r, slices.Collect(maps.Keys(led)), func(ctx context.Context, id cluster.BrokerID, via sender) (*kmsg.ListOffsetsResponse, error) {
		req := kmsg.NewPtrListOffsetsRequest()
		req.Topics = byTopic(led[id], func(topic string, partitions []int32) kmsg.ListOffsetsRequestTopic {
			entry := kmsg.ListOffsetsRequestTopic{Topic: topic}
			for _, number := range partitions {
				entry.Partitions = append(entry.Partitions, kmsg.ListOffsetsRequestTopicPartition{Partition: number, CurrentLeaderEpoch: -1, Timestamp: timestamp})
			}
			return entry
		})
		return req.RequestWith(ctx, via)
	})
	found := make(offsets, len(ids))
	for _, reply := range replies {
		err := reply.err
		if err == nil {
			err = r.client.collectOffsets(reply.value, found)
		}
		if err != nil {
			r.missing(detail, reply.broker, fmt.Errorf("the offsets of some partitions could not be read: %w", err))
		}
	}
	return found
}

// collectOffsets adds an answer's offsets, and returns the first error that is not of a partition in transit.
func (c *Client) collectOffsets(resp *kmsg.ListOffsetsResponse, into offsets) (err error) {
	for _, t := range resp.Topics {
		for _, p := range t.Partitions {
			if p.ErrorCode == 0 {
				into[cluster.PartitionID{Topic: t.Topic, Partition: p.Partition}] = max(p.Offset, cluster.NoOffset)
			} else if err == nil && !slices.Contains(inTransit, kerr.TypedErrorForCode(p.ErrorCode)) {
				err = c.answered(kmsg.ListOffsets, p.ErrorCode, nil)
			}
		}
	}
	return err
}
