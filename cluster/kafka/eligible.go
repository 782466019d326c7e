package kafka

import (
	"context"
	"errors"

	"github.com/twmb/franz-go/pkg/kmsg"

	"ballast/cluster"
	"ballast/cluster/internal/idlist"
)

// addEligible reads the ELR. It is empty unless the ISR is below its minimum, so a healthy cluster is not asked.
func (r *reading) addEligible(ctx context.Context) {
	if !r.query.Wants(cluster.Eligible) || !r.snap.Can(cluster.EligibleList) {
		return
	}
	var short []cluster.PartitionID
	for t, p := range r.snap.Partitions() {
		if len(p.ISR) < r.snap.MinISR(t, p).Or(len(p.Replicas)) {
			short = append(short, t.IDOf(p))
		}
	}
	if len(short) == 0 {
		return
	}
	ctx, cancel := r.client.limits.within(ctx, longestWait)
	defer cancel()
	req := kmsg.NewPtrDescribeTopicPartitionsRequest()
	req.Topics = byTopic(short, func(topic string, _ []int32) kmsg.DescribeTopicPartitionsRequestTopic {
		return kmsg.DescribeTopicPartitionsRequestTopic{Topic: topic}
	})
	for {
		resp, err := req.RequestWith(ctx, r.client.toAny(forMetadata))
		if err != nil {
			r.missing(cluster.Eligible, cluster.NoBroker, unread("the eligible leader replicas", err))
			return
		}
		for _, t := range resp.Topics {
			if err := r.client.answered(kmsg.DescribeTopicPartitions, t.ErrorCode, nil); err != nil && !errors.Is(err, cluster.ErrNotFound) {
				r.missing(cluster.Eligible, cluster.NoBroker, err)
			}
			for _, listed := range t.Partitions {
				if _, p := r.snap.Partition(cluster.PartitionID{Topic: text(t.Topic), Partition: listed.Partition}); p != nil {
					p.ELR = idlist.Convert[cluster.BrokerID](listed.EligibleLeaderReplicas)
				}
			}
		}
		if resp.NextCursor == nil {
			return
		}
		req.Cursor = &kmsg.DescribeTopicPartitionsRequestCursor{Topic: resp.NextCursor.Topic, Partition: resp.NextCursor.Partition}
	}
}
