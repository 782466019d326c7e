package kafka

import (
	"cmp"
	"context"
	"slices"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"ballast/cluster"
)

// addDisks takes the log directories of each broker that described them.
func (r *reading) addDisks(replies []reply[brokerFacts]) {
	whole := r.query.Wants(cluster.Sizes) && r.query.Topics == nil
	for _, reply := range replies {
		if len(reply.value.dirs) > 0 {
			r.addDisk(r.snap.Broker(reply.broker), reply.value, whole)
		}
	}
}

// setLogDirs replaces what is known of one broker's directories. Unless they list all their logs, each keeps the sum
// from the last time that it did.
func (r *reading) setLogDirs(id cluster.BrokerID, report dirReport, whole bool) {
	own := make([]cluster.LogDir, len(report.dirs))
	for i, listed := range report.dirs {
		dir := &own[i]
		*dir = cluster.LogDir{Broker: id, Path: cluster.Plain(listed.Dir), Offline: listed.ErrorCode != 0, Cordoned: listed.IsCordoned}
		if dir.Offline {
			continue
		}
		if listed.TotalBytes > 0 {
			dir.Total, dir.Free = cluster.Known(listed.TotalBytes), cluster.Known(listed.UsableBytes)
		}
		was := r.earlierDir(dir.ID())
		if was != nil && was.CordonIgnored && !dir.Cordoned { // until the broker's settings are read again
			dir.Cordoned, dir.CordonIgnored = was.Cordoned, true
		}
		if whole {
			dir.Stored = cluster.Known(report.contents[i].sum)
		} else if was != nil {
			dir.Stored = was.Stored
		}
	}
	all := append(slices.DeleteFunc(r.snap.LogDirs, func(dir cluster.LogDir) bool { return dir.Broker == id }), own...)
	slices.SortFunc(all, func(a, b cluster.LogDir) int {
		return cmp.Or(cmp.Compare(a.Broker, b.Broker), cmp.Compare(a.Path, b.Path))
	})
	r.snap.LogDirs = all
}

func (r *reading) earlierDir(id cluster.DirID) *cluster.LogDir {
	if dir := r.snap.Dir(id); dir != nil || r.query.Previous == nil {
		return dir
	}
	return r.query.Previous.Dir(id)
}

// sumLogs counts a future copy's bytes, but not as a replica.
func sumLogs(dir kmsg.DescribeLogDirsResponseDir) (stored cluster.Storage) {
	for _, topic := range dir.Topics {
		for _, log := range topic.Partitions {
			if stored.Bytes += log.Size; !log.IsFuture {
				stored.Replicas++
			}
		}
	}
	return stored
}

// addDisk adds up the broker's file systems.
func (r *reading) addDisk(b *cluster.Broker, facts brokerFacts, whole bool) {
	r.setLogDirs(b.ID, facts.dirReport, whole)
	own := r.snap.DirsOf(b.ID)
	if len(facts.settings) > 0 && facts.settings[0].Err == nil && r.snap.Can(cluster.Cordoning) {
		addIgnoredCordons(own, facts.settings[0])
	}
	b.OfflineDirs = len(r.snap.FailedDirs(b.ID))
	if b.OfflineDirs > 0 {
		b.Stored = cluster.Maybe[cluster.Storage]{} // a sum from before the failure no longer holds
	}
	if total, free := cluster.Capacity(own); total.Known {
		b.DiskTotal, b.DiskFree = total, free
	}
	if len(own) > b.OfflineDirs {
		r.setCordoned(b, !slices.ContainsFunc(own, func(dir cluster.LogDir) bool { return dir.Open() }))
	}
}

func (r *reading) setCordoned(b *cluster.Broker, cordoned bool) {
	b.Membership = cluster.Active
	// Older brokers store the setting and ignore it.
	if cordoned && r.snap.Can(cluster.Cordoning) {
		b.Membership = cluster.Cordoned
	}
}

// MoveToDirs has a broker keep each partition in the directory with the given path. A replica that is elsewhere is
// copied there, and naming the directory that it is in cancels such a copy. For a replica that the broker has yet to
// get, it remembers the path until it restarts.
func (c *Client) MoveToDirs(ctx context.Context, broker cluster.BrokerID, paths map[cluster.PartitionID]string) (cluster.PartitionErrors, error) {
	ids := make([]cluster.PartitionID, 0, len(paths))
	for id := range paths {
		ids = append(ids, id)
	}
	slices.SortFunc(ids, cluster.PartitionID.Compare)
	return inBatches(ids, func(batch []cluster.PartitionID, report reportFunc) error {
		req := kmsg.NewPtrAlterReplicaLogDirsRequest()
		byPath := map[string][]cluster.PartitionID{}
		for _, id := range batch {
			byPath[paths[id]] = append(byPath[paths[id]], id)
		}
		for path, ids := range byPath {
			req.Dirs = append(req.Dirs, kmsg.AlterReplicaLogDirsRequestDir{Dir: path,
				Topics: byTopic(ids, func(topic string, partitions []int32) kmsg.AlterReplicaLogDirsRequestDirTopic {
					return kmsg.AlterReplicaLogDirsRequestDirTopic{Topic: topic, Partitions: partitions}
				})})
		}
		resp, err := req.RequestWith(ctx, c.changeBroker(broker))
		if err != nil {
			return err
		}
		for _, t := range resp.Topics {
			for _, p := range t.Partitions {
				if p.ErrorCode == kerr.ReplicaNotAvailable.Code {
					p.ErrorCode = 0 // the path is remembered
				}
				report(t.Topic, p.Partition, c.answered(kmsg.AlterReplicaLogDirs, p.ErrorCode, nil))
			}
		}
		return nil
	})
}
