package server

import (
	"slices"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"ballast/broker/internal/core"
	"ballast/broker/internal/errcode"
)

// describeLogDirs reports memory budgets as disks. As in Kafka, OffsetLag is 0 for all but a future copy.
func (c *call) describeLogDirs(req *kmsg.DescribeLogDirsRequest, resp *kmsg.DescribeLogDirsResponse) {
	wanted := map[string][]int32{}
	for _, t := range req.Topics {
		wanted[t.Topic] = append(wanted[t.Topic], t.Partitions...)
	}
	for _, partitions := range wanted {
		slices.Sort(partitions)
	}
	for _, d := range c.node.Dirs {
		if d.Failed {
			resp.Dirs = append(resp.Dirs, kmsg.DescribeLogDirsResponseDir{Dir: d.Path, ErrorCode: kerr.KafkaStorageError.Code, TotalBytes: -1, UsableBytes: -1})
			continue
		}
		dir := kmsg.DescribeLogDirsResponseDir{Dir: d.Path, TotalBytes: d.Size, UsableBytes: d.Free(), IsCordoned: d.Cordoned}
		for _, r := range c.node.Replicas() {
			if _, asked := slices.BinarySearch(wanted[r.Partition.Topic.Name], r.Partition.Index); asked || req.Topics == nil {
				listLog(&dir, d, r)
			}
		}
		resp.Dirs = append(resp.Dirs, dir)
	}
}

// listLog adds the replica, or its future copy, if that is in the directory.
func listLog(out *kmsg.DescribeLogDirsResponseDir, d *core.Dir, r *core.Replica) {
	log := kmsg.DescribeLogDirsResponseDirTopicPartition{Partition: r.Partition.Index, Size: r.Log.Size()}
	if f := r.Future; f != nil && f.Dir == d {
		log.Size, log.OffsetLag, log.IsFuture = f.Log.Size(), max(0, r.Log.End()-f.Log.End()), true
	} else if r.Dir != d {
		return
	}
	if name := r.Partition.Topic.Name; len(out.Topics) == 0 || out.Topics[len(out.Topics)-1].Topic != name {
		out.Topics = append(out.Topics, kmsg.DescribeLogDirsResponseDirTopic{Topic: name})
	}
	topic := &out.Topics[len(out.Topics)-1]
	topic.Partitions = append(topic.Partitions, log)
}

func (c *call) alterReplicaLogDirs(req *kmsg.AlterReplicaLogDirsRequest, resp *kmsg.AlterReplicaLogDirsResponse) {
	for _, dir := range req.Dirs {
		for _, t := range dir.Topics {
			out := kmsg.AlterReplicaLogDirsResponseTopic{Topic: t.Topic}
			for _, index := range t.Partitions {
				code := errcode.Of(c.cluster.MoveToDir(c.node, t.Topic, index, dir.Dir))
				out.Partitions = append(out.Partitions, kmsg.AlterReplicaLogDirsResponseTopicPartition{Partition: index, ErrorCode: code})
			}
			resp.Topics = append(resp.Topics, out)
		}
	}
}
