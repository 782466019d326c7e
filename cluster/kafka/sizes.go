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
		stored := r.eachLog(reply.value.dirs, func(p *cluster.Partition, size int64) {
			if p.Has(b.ID) {
				p.Logs = append(p.Logs, cluster.Log{Broker: b.ID, Size: cluster.Known(size)})
			}
		})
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
	if len(r.unlistedTopics) > 0 && !r.anyHidden(ctx) {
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

// eachLog visits the logs that belong to the snapshot's partitions, and sums up all of them.
func (r *reading) eachLog(dirs logDirs, visit func(p *cluster.Partition, size int64)) cluster.Storage {
	var stored cluster.Storage
	for _, dir := range dirs {
		for _, listed := range dir.Topics {
			t := r.snap.Topic(listed.Topic)
			for _, log := range listed.Partitions {
				stored.Bytes += log.Size
				if log.IsFuture {
					continue // a second copy, on its way to another of the broker's disks
				}
				stored.Replicas++
				if t == nil || t.Partition(log.Partition) == nil {
					stored.Unseen++
					r.unlistedTopics[listed.Topic] = true
					continue
				}
				visit(t.Partition(log.Partition), log.Size)
			}
		}
	}
	return stored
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
