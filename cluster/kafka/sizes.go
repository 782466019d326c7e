package kafka

import (
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"ballast/cluster"
)

// partitionsToSize is nil for all partitions. It is empty where only the directories themselves are wanted.
func (r *reading) partitionsToSize() []cluster.PartitionID {
	only := []cluster.PartitionID{}
	switch {
	case !r.query.Wants(cluster.Sizes):
	case r.query.Topics == nil:
		return nil
	default:
		for t, p := range r.snap.Partitions() {
			only = append(only, t.IDOf(p))
		}
	}
	return only
}

func (r *reading) addSizes(ctx context.Context, replies []reply[brokerFacts]) {
	if !r.query.Wants(cluster.Sizes) {
		return
	}
	for _, reply := range replies {
		if reply.value.dirsErr != nil {
			r.missing(cluster.Sizes, reply.broker, reply.value.dirsErr)
			continue
		}
		b := r.snap.Broker(reply.broker)
		stored, others := r.eachLog(b.ID, reply.value.dirReport, r.addLog)
		if r.query.Topics == nil {
			r.snap.Strays = append(r.snap.Strays, others...)
		}
		switch {
		case b.OfflineDirs > 0:
			r.missing(cluster.Sizes, b.ID, errors.New("broker "+b.ID.String()+" has a failed log directory, whose contents cannot be listed"))
		case r.query.Topics == nil:
			b.Stored = cluster.Known(stored)
		}
		r.snap.SizedAt = r.snap.TakenAt
	}
	for _, p := range r.snap.Partitions() {
		settleSize(p)
	}
	switch {
	case len(r.unlistedTopics) == 0:
	case r.anyHidden(ctx): // the log of a hidden topic cannot be told from that of a deleted one
		r.snap.Strays = slices.DeleteFunc(r.snap.Strays, func(stray cluster.Stray) bool { return r.snap.Topic(stray.Partition.Topic) == nil })
	default:
		for i := range r.snap.Brokers {
			r.snap.Brokers[i].Stored.Value.Unseen = 0
		}
	}
}

// anyHidden tells topics that this user may not see from those created or deleted while the snapshot was taken.
// Only a topic that is asked for by name is denied aloud, which the cluster logs, so that is done once.
func (r *reading) anyHidden(ctx context.Context) bool {
	hadHidden := func(b cluster.Broker) bool { return b.Stored.Value.Unseen > 0 }
	if previous := r.query.Previous; previous != nil && slices.ContainsFunc(previous.Brokers, hadHidden) {
		return true
	}
	metadata, err := r.client.metadata(ctx, slices.Collect(maps.Keys(r.unlistedTopics)))
	if err != nil {
		r.missing(cluster.Sizes, cluster.NoBroker, unread("topics that only the log directories name", err))
		return true
	}
	return slices.ContainsFunc(metadata.Topics, func(t kmsg.MetadataResponseTopic) bool {
		return t.ErrorCode == kerr.TopicAuthorizationFailed.Code
	})
}

// addLog gives a partition one more log. For as long as its logs are those of the previous snapshot, the two share them.
func (r *reading) addLog(t *cluster.Topic, p *cluster.Partition, log cluster.Log) {
	n, earlier := len(p.Logs), r.earlierLogs(t, p)
	if n < len(earlier) && earlier[n] == log && slices.Equal(earlier[:n], p.Logs) {
		p.Logs = earlier[: n+1 : n+1] // with no room to spare, so that nothing is appended in place
		return
	}
	p.Logs = append(slices.Grow(p.Logs, max(0, len(p.Replicas)-n)), log)
}

type logVisitor func(*cluster.Topic, *cluster.Partition, cluster.Log)

// eachLog visits the logs of the replicas that the snapshot assigns to a broker. It sums up all logs, and returns the others.
func (r *reading) eachLog(id cluster.BrokerID, report dirReport, visit logVisitor) (stored cluster.Storage, others []cluster.Stray) {
	for i, held := range report.contents {
		path := cluster.Plain(report.dirs[i].Dir)
		stored.Bytes, stored.Replicas = stored.Bytes+held.sum.Bytes, stored.Replicas+held.sum.Replicas
		for _, log := range held.logs {
			t, name := report.topicOf(r.snap, log)
			var p *cluster.Partition
			if t != nil {
				p = t.Partition(log.partition)
			}
			if p == nil {
				stored.Unseen++
				r.unlistedTopics[name] = true
			}
			partition := cluster.PartitionID{Topic: name, Partition: log.partition}
			if p != nil && p.Has(id) {
				visit(t, p, cluster.Log{Broker: id, Size: cluster.Known(log.size), Dir: path, Future: report.futures[partition]})
				continue
			}
			partition.Topic = cluster.Plain(partition.Topic)
			others = append(others, cluster.Stray{Dir: cluster.DirID{Broker: id, Path: path}, Partition: partition, Size: log.size})
		}
	}
	return stored, others
}

// settleSize takes the leader's log as the partition's size, or else the longest that is not still being copied in.
func settleSize(p *cluster.Partition) {
	if size := p.Log(p.Leader).Size; size.Known {
		p.Size = size
		return
	}
	for _, log := range p.Logs {
		if log.Size.Known && !p.Adding(log.Broker) {
			p.Size = cluster.Known(max(p.Size.Value, log.Size.Value))
		}
	}
}
