package kafka

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"ballast/cluster"
)

// maxWatched bounds the lagging partitions that one read looks at closely. Moving and focused ones are not limited.
const maxWatched = 5000

// Replica ids with which ListOffsets gives a consumer's view, and any replica's own log end.
const (
	asConsumer = -1
	asDebugger = -2
)

type offsets map[cluster.PartitionID]int64

// replicaFacts is what one broker says of the partitions that are being watched.
type replicaFacts struct {
	dirs       logDirs
	ends       offsets
	watermarks offsets
}

// watched lists, for each live broker, its partitions that move, lag, have no leader or are in focus.
func (r *reading) watched() map[cluster.BrokerID][]cluster.PartitionID {
	held := map[cluster.BrokerID][]cluster.PartitionID{}
	lagging := 0
	for t, p := range r.snap.Partitions() {
		behind := func(id cluster.BrokerID) bool { return r.catchingUp(p, id) }
		switch {
		case p.Move != nil || slices.Contains(r.query.Focus, t.Name):
		case lagging < maxWatched && len(p.ISR) < len(p.Replicas)-t.Observers && slices.ContainsFunc(p.Replicas, behind):
			lagging++
		default:
			continue
		}
		for _, id := range p.Replicas {
			if r.listed[id] != "" {
				held[id] = append(held[id], t.IDOf(p))
			}
		}
	}
	return held
}

func (r *reading) askReplicas(ctx context.Context) []reply[replicaFacts] {
	held := r.watched()
	return askBrokers(ctx, r, slices.Collect(maps.Keys(held)), func(ctx context.Context, id cluster.BrokerID, via sender) (replicaFacts, error) {
		hasOffsets := r.snap.Can(cluster.ReplicaOffsets)
		led := slices.DeleteFunc(slices.Clone(held[id]), func(partition cluster.PartitionID) bool {
			_, p := r.snap.Partition(partition)
			return p.Leader != id
		})
		watermarks := ifWanted(hasOffsets, func() (offsets, error) { return r.client.listOffsets(ctx, via, asConsumer, led) })
		ends := ifWanted(hasOffsets, func() (offsets, error) { return r.client.listOffsets(ctx, via, asDebugger, held[id]) })
		dirs := ifWanted(!r.query.Wants(cluster.Sizes), func() (logDirs, error) { return r.client.describeDirs(ctx, via, held[id]) })

		var facts replicaFacts
		var errs [3]error
		facts.watermarks, errs[0] = watermarks.wait()
		facts.ends, errs[1] = ends.wait()
		facts.dirs, errs[2] = dirs.wait()
		for partition, watermark := range facts.watermarks {
			// The watermark may have been read later, and the log end is never behind it.
			if end, told := facts.ends[partition]; told {
				facts.ends[partition] = max(end, watermark)
			}
		}
		return facts, cmp.Or(errs[:]...)
	})
}

// inTransit are the codes of a replica that does not exist yet or any more, or whose leader is changing.
var inTransit = []*kerr.Error{
	kerr.NotLeaderForPartition, kerr.UnknownTopicOrPartition, kerr.ReplicaNotAvailable, kerr.LeaderNotAvailable, kerr.OffsetNotAvailable,
}

// listOffsets returns the latest offsets that the broker knows. It leaves out replicas in transit, and for any other
// that it leaves out it returns an error as well.
func (c *Client) listOffsets(ctx context.Context, via sender, as int32, ids []cluster.PartitionID) (offsets, error) {
	return c.listOffsetsAt(ctx, via, as, latest, ids)
}

func (c *Client) listOffsetsAt(ctx context.Context, via sender, as int32, timestamp int64, ids []cluster.PartitionID) (offsets, error) {
	if len(ids) == 0 {
		return nil, nil
	}
	req := kmsg.NewPtrListOffsetsRequest()
	req.ReplicaID = as
	req.Topics = byTopic(ids, func(topic string, partitions []int32) kmsg.ListOffsetsRequestTopic {
		entry := kmsg.ListOffsetsRequestTopic{Topic: topic}
		for _, number := range partitions {
			asked := kmsg.NewListOffsetsRequestTopicPartition()
			asked.Partition, asked.Timestamp = number, timestamp
			entry.Partitions = append(entry.Partitions, asked)
		}
		return entry
	})
	resp, err := req.RequestWith(ctx, via)
	if err != nil {
		return nil, err
	}
	found := make(offsets, len(ids))
	for _, t := range resp.Topics {
		for _, p := range t.Partitions {
			switch {
			case p.ErrorCode == 0 && p.Offset >= 0:
				found[cluster.PartitionID{Topic: t.Topic, Partition: p.Partition}] = p.Offset
			case err == nil && !slices.Contains(inTransit, kerr.TypedErrorForCode(p.ErrorCode)):
				err = c.answered(kmsg.ListOffsets, p.ErrorCode, nil)
			}
		}
	}
	if err != nil {
		return found, fmt.Errorf("some log ends could not be read: %w", err)
	}
	return found, nil
}

func (r *reading) addLag(replies []reply[replicaFacts]) {
	touched := map[*cluster.Partition]bool{}
	logOf := func(p *cluster.Partition, id cluster.BrokerID) *cluster.Log {
		if !touched[p] {
			touched[p] = true
			p.Logs = slices.Clone(p.Logs) // they may be the previous snapshot's
		}
		i := slices.IndexFunc(p.Logs, func(log cluster.Log) bool { return log.Broker == id })
		if i < 0 {
			i, p.Logs = len(p.Logs), append(p.Logs, cluster.Log{Broker: id})
		}
		return &p.Logs[i]
	}
	for _, reply := range replies {
		if reply.err != nil {
			r.missing(cluster.Lag, reply.broker, reply.err)
		}
		if facts := reply.value; len(facts.dirs) > 0 {
			r.addDisk(r.snap.Broker(reply.broker), brokerFacts{dirs: facts.dirs}, false)
			r.eachLog(reply.broker, facts.dirs, func(p *cluster.Partition, log cluster.Log) {
				own := logOf(p, reply.broker)
				own.Size, own.Dir, own.Future = log.Size, log.Dir, log.Future
			})
		}
		for id, end := range reply.value.ends {
			if _, p := r.snap.Partition(id); p != nil {
				logOf(p, reply.broker).End = cluster.Known(end)
			}
		}
		for id, watermark := range reply.value.watermarks {
			if _, p := r.snap.Partition(id); p != nil {
				p.HighWatermark = cluster.Known(watermark)
			}
		}
	}
	for p := range touched {
		settleSize(p)
	}
}
