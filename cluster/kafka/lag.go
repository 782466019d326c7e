package kafka

import (
	"context"
	"maps"
	"slices"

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
		case lagging < maxWatched && len(p.ISR) < len(p.Replicas) && slices.ContainsFunc(p.Replicas, behind):
			lagging++
		default:
			continue
		}
		for _, id := range p.Replicas {
			if r.snap.Alive(id) && !slices.Contains(r.unlistedBrokers, id) {
				held[id] = append(held[id], t.IDOf(p))
			}
		}
	}
	return held
}

func (r *reading) askReplicas(ctx context.Context) []reply[replicaFacts] {
	held := r.watched()
	return askBrokers(ctx, r, slices.Collect(maps.Keys(held)), func(ctx context.Context, id cluster.BrokerID, via sender) (replicaFacts, error) {
		var facts replicaFacts
		var err error
		if r.snap.Can(cluster.ReplicaOffsets) {
			led := slices.DeleteFunc(slices.Clone(held[id]), func(partition cluster.PartitionID) bool {
				_, p := r.snap.Partition(partition)
				return p.Leader != id
			})
			// The watermark comes first, so that it is never ahead of the leader's log end.
			if facts.watermarks, err = listOffsets(ctx, via, asConsumer, led); err != nil {
				return facts, err
			}
			if facts.ends, err = listOffsets(ctx, via, asDebugger, held[id]); err != nil {
				return facts, err
			}
		}
		if !r.query.Wants(cluster.Sizes) {
			facts.dirs, err = describeDirs(ctx, via, held[id])
		}
		return facts, err
	})
}

// listOffsets returns the latest offsets that the broker knows. It leaves out replicas that do not exist yet.
func listOffsets(ctx context.Context, via sender, as int32, ids []cluster.PartitionID) (offsets, error) {
	if len(ids) == 0 {
		return nil, nil
	}
	req := kmsg.NewPtrListOffsetsRequest()
	req.ReplicaID = as
	req.Topics = byTopic(ids, func(topic string, partitions []int32) kmsg.ListOffsetsRequestTopic {
		entry := kmsg.ListOffsetsRequestTopic{Topic: topic}
		for _, number := range partitions {
			latest := kmsg.NewListOffsetsRequestTopicPartition()
			latest.Partition, latest.Timestamp = number, -1
			entry.Partitions = append(entry.Partitions, latest)
		}
		return entry
	})
	resp, err := req.RequestWith(ctx, via)
	if err != nil {
		return nil, err
	}
	found := offsets{}
	for _, t := range resp.Topics {
		for _, p := range t.Partitions {
			if p.ErrorCode == 0 && p.Offset >= 0 {
				found[cluster.PartitionID{Topic: t.Topic, Partition: p.Partition}] = p.Offset
			}
		}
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
			r.addDisk(r.snap.Broker(reply.broker), facts.dirs)
			r.eachLog(facts.dirs, func(p *cluster.Partition, size int64) { logOf(p, reply.broker).Size = cluster.Known(size) })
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
