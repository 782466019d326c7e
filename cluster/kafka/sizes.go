package kafka

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"ballast/cluster"
)

// logDirs is a broker's local log directories.
type logDirs []kmsg.DescribeLogDirsResponseDir

// describeDirs asks a broker for the sizes of these partitions, or of all if nil.
func (c *Client) describeDirs(ctx context.Context, via sender, only []cluster.PartitionID) (logDirs, error) {
	req := kmsg.NewPtrDescribeLogDirsRequest()
	if only != nil {
		req.Topics = byTopic(only, func(topic string, partitions []int32) kmsg.DescribeLogDirsRequestTopic {
			return kmsg.DescribeLogDirsRequestTopic{Topic: topic, Partitions: partitions}
		})
	}
	resp, err := req.RequestWith(ctx, via)
	if err != nil {
		return nil, err
	}
	code := resp.ErrorCode
	if code == 0 && len(resp.Dirs) == 0 && only == nil {
		code = kerr.ClusterAuthorizationFailed.Code // before v3 a denial looks like a broker without directories
	}
	for _, dir := range resp.Dirs {
		if dir.ErrorCode != kerr.KafkaStorageError.Code { // only that one says that the directory has failed
			code = cmp.Or(code, dir.ErrorCode)
		}
	}
	if err := c.answered(kmsg.DescribeLogDirs, code, nil); err != nil {
		return nil, err
	}
	remote := func(dir kmsg.DescribeLogDirsResponseDir) bool { return strings.HasPrefix(dir.Dir, "remote://") }
	return slices.DeleteFunc(resp.Dirs, remote), nil
}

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
	r.reserveLogs()
	for _, reply := range replies {
		if reply.value.dirsErr != nil {
			r.missing(cluster.Sizes, reply.broker, reply.value.dirsErr)
			continue
		}
		b := r.snap.Broker(reply.broker)
		stored, others := r.eachLog(b.ID, reply.value.dirs, func(p *cluster.Partition, log cluster.Log) { p.Logs = append(p.Logs, log) })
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

// reserveLogs gives each partition room for its replicas' logs, with one allocation for a topic.
func (r *reading) reserveLogs() {
	for i := range r.snap.Topics {
		partitions, total := r.snap.Topics[i].Partitions, 0
		for j := range partitions {
			total += len(partitions[j].Replicas)
		}
		free := make([]cluster.Log, total)
		for j := range partitions {
			n := len(partitions[j].Replicas)
			partitions[j].Logs, free = free[:0:n], free[n:]
		}
	}
}

// eachLog visits the logs of the replicas that the snapshot assigns to a broker. It sums up all logs, and returns the others.
func (r *reading) eachLog(id cluster.BrokerID, dirs logDirs, visit func(*cluster.Partition, cluster.Log)) (stored cluster.Storage, others []cluster.Stray) {
	futures := futuresIn(dirs)
	for _, dir := range dirs {
		path := cluster.Plain(dir.Dir)
		for _, listed := range dir.Topics {
			t := r.snap.Topic(listed.Topic)
			for _, log := range listed.Partitions {
				if stored.Bytes += log.Size; log.IsFuture {
					continue
				}
				stored.Replicas++
				var p *cluster.Partition
				if t != nil {
					p = t.Partition(log.Partition)
				}
				if p == nil {
					stored.Unseen++
					r.unlistedTopics[listed.Topic] = true
				}
				partition := cluster.PartitionID{Topic: listed.Topic, Partition: log.Partition}
				if p != nil && p.Has(id) {
					visit(p, cluster.Log{Broker: id, Size: cluster.Known(log.Size), Dir: path, Future: futures[partition]})
					continue
				}
				partition.Topic = cluster.Plain(partition.Topic)
				others = append(others, cluster.Stray{Dir: cluster.DirID{Broker: id, Path: path}, Partition: partition, Size: log.Size})
			}
		}
	}
	return stored, others
}

// futuresIn finds the second copies that are on their way to another of the broker's disks.
func futuresIn(dirs logDirs) map[cluster.PartitionID]*cluster.Future {
	if len(dirs) < 2 {
		return nil
	}
	futures := map[cluster.PartitionID]*cluster.Future{}
	for _, dir := range dirs {
		for _, listed := range dir.Topics {
			for _, log := range listed.Partitions {
				if log.IsFuture {
					futures[cluster.PartitionID{Topic: listed.Topic, Partition: log.Partition}] = &cluster.Future{Dir: cluster.Plain(dir.Dir), Size: log.Size}
				}
			}
		}
	}
	return futures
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
