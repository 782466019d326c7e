package kafka

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"strconv"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"ballast/cluster"
	"ballast/cluster/internal/idlist"
)

// partitionsPerRequest stays well under the 10,000 changes that a controller takes at once.
const partitionsPerRequest = 5000

// Reassign starts moving partitions to their new replicas.
func (c *Client) Reassign(ctx context.Context, assignments []cluster.Assignment) (cluster.PartitionErrors, error) {
	ids := make([]cluster.PartitionID, len(assignments))
	targets := make(map[cluster.PartitionID][]int32, len(assignments))
	for i, a := range assignments {
		if len(a.Replicas) == 0 { // on the wire that is a cancel
			return nil, fmt.Errorf("the assignment of %s has no replicas", a.PartitionID)
		}
		ids[i], targets[a.PartitionID] = a.PartitionID, idlist.Convert[int32](a.Replicas)
	}
	return c.alterAssignments(ctx, ids, targets)
}

// CancelMoves drops the replicas that open moves are adding. It does not restore the earlier order.
func (c *Client) CancelMoves(ctx context.Context, ids []cluster.PartitionID) (cluster.PartitionErrors, error) {
	return c.alterAssignments(ctx, ids, nil)
}

func (c *Client) alterAssignments(ctx context.Context, ids []cluster.PartitionID, targets map[cluster.PartitionID][]int32) (cluster.PartitionErrors, error) {
	const key = kmsg.AlterPartitionAssignments
	return inBatches(ids, func(batch []cluster.PartitionID, report reportFunc) error {
		req := kmsg.NewPtrAlterPartitionAssignmentsRequest()
		req.TimeoutMillis = c.limits.millis(writeWait)
		req.Topics = byTopic(batch, func(topic string, partitions []int32) kmsg.AlterPartitionAssignmentsRequestTopic {
			entry := kmsg.AlterPartitionAssignmentsRequestTopic{Topic: topic}
			for _, number := range partitions {
				entry.Partitions = append(entry.Partitions, kmsg.AlterPartitionAssignmentsRequestTopicPartition{
					Partition: number, Replicas: targets[cluster.PartitionID{Topic: topic, Partition: number}],
				})
			}
			return entry
		})
		resp, err := req.RequestWith(ctx, sender(c.changeCluster))
		if err != nil {
			return err
		}
		for _, t := range resp.Topics {
			for _, p := range t.Partitions {
				report(t.Topic, p.Partition, c.answered(key, p.ErrorCode, p.ErrorMessage))
			}
		}
		return c.answered(key, resp.ErrorCode, resp.ErrorMessage)
	})
}

// ElectPreferred hands each partition to its first replica, if that is in sync.
func (c *Client) ElectPreferred(ctx context.Context, ids []cluster.PartitionID) (cluster.PartitionErrors, error) {
	return c.elect(ctx, kadm.ElectPreferredReplica, ids)
}

// ElectUnclean hands each leaderless partition to its first live replica, whatever records that one lacks.
func (c *Client) ElectUnclean(ctx context.Context, ids []cluster.PartitionID) (cluster.PartitionErrors, error) {
	return c.elect(ctx, kadm.ElectLiveReplica, ids)
}

func (c *Client) elect(ctx context.Context, how kadm.ElectLeadersHow, ids []cluster.PartitionID) (cluster.PartitionErrors, error) {
	return inBatches(ids, func(batch []cluster.PartitionID, report reportFunc) error {
		req := kmsg.NewPtrElectLeadersRequest()
		req.ElectionType, req.TimeoutMillis = int8(how), c.limits.millis(writeWait)
		req.Topics = byTopic(batch, func(topic string, partitions []int32) kmsg.ElectLeadersRequestTopic {
			return kmsg.ElectLeadersRequestTopic{Topic: topic, Partitions: partitions}
		})
		resp, err := req.RequestWith(ctx, sender(c.changeCluster))
		if err != nil {
			return err
		}
		for _, t := range resp.Topics {
			for _, p := range t.Partitions {
				if p.ErrorCode == kerr.ElectionNotNeeded.Code {
					p.ErrorCode = 0
				}
				report(t.Topic, p.Partition, c.answered(kmsg.ElectLeaders, p.ErrorCode, p.ErrorMessage))
			}
		}
		return c.answered(kmsg.ElectLeaders, resp.ErrorCode, nil)
	})
}

var errNotSent error = &failure{"it was not sent, since the request before it failed", cluster.ErrRetriable, nil}

type reportFunc func(topic string, partition int32, err error)

// inBatches sends nothing for an empty list, which to Kafka would mean every partition. A partition counts as
// changed only once the cluster has said so.
func inBatches(ids []cluster.PartitionID, send func([]cluster.PartitionID, reportFunc) error) (cluster.PartitionErrors, error) {
	failed := cluster.PartitionErrors{}
	var stopped error
	for batch := range slices.Chunk(ids, partitionsPerRequest) {
		untold := make(map[cluster.PartitionID]bool, len(batch))
		for _, id := range batch {
			untold[id] = true
		}
		cause := errNotSent
		if stopped == nil {
			stopped = send(batch, func(topic string, partition int32, err error) {
				id := cluster.PartitionID{Topic: topic, Partition: partition}
				if delete(untold, id); err != nil {
					failed[id] = err
				}
			})
			cause = cmp.Or(stopped, errChangeLeftOut)
		}
		for id := range untold {
			failed[id] = cause
		}
	}
	return failed, stopped
}

// CreateTopic creates a topic and leaves its placement to the cluster.
func (c *Client) CreateTopic(ctx context.Context, topic cluster.NewTopic) error {
	if topic.Partitions > math.MaxInt32 || topic.RF > math.MaxInt16 {
		return fmt.Errorf("topic %s would have more partitions or replicas than Kafka can count: %w", topic.Name, cluster.ErrRejected)
	}
	entry := kmsg.CreateTopicsRequestTopic{Topic: topic.Name, NumPartitions: -1, ReplicationFactor: -1}
	if topic.Partitions > 0 {
		entry.NumPartitions = int32(topic.Partitions)
	}
	if topic.RF > 0 {
		entry.ReplicationFactor = int16(topic.RF)
	}
	if topic.MinISR > 0 {
		entry.Configs = []kmsg.CreateTopicsRequestTopicConfig{{Name: cluster.MinISRKey, Value: new(strconv.Itoa(topic.MinISR))}}
	}
	if topic.Name == cluster.JournalTopic {
		entry.Configs = append(entry.Configs, journalConfigs()...)
	}
	req := kmsg.NewPtrCreateTopicsRequest()
	req.TimeoutMillis, req.Topics = c.limits.millis(writeWait), []kmsg.CreateTopicsRequestTopic{entry}
	resp, err := req.RequestWith(ctx, sender(c.changeCluster))
	if err != nil {
		return err
	}
	if len(resp.Topics) == 0 {
		return errChangeLeftOut
	}
	return c.answered(kmsg.CreateTopics, resp.Topics[0].ErrorCode, resp.Topics[0].ErrorMessage)
}

// Unregister makes the controller forget a broker. Kafka does so even if the broker runs or holds the only copy of
// a partition: the caller must have checked.
func (c *Client) Unregister(ctx context.Context, id cluster.BrokerID) error {
	req := kmsg.NewPtrUnregisterBrokerRequest()
	req.BrokerID = int32(id)
	resp, err := req.RequestWith(ctx, sender(c.changeCluster))
	if err != nil {
		return err
	}
	return c.answered(kmsg.UnregisterBroker, resp.ErrorCode, resp.ErrorMessage)
}
