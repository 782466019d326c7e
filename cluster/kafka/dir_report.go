package kafka

import (
	"cmp"
	"context"
	"slices"
	"sort"
	"strings"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"ballast/cluster"
)

// logDirs is a broker's local log directories.
type logDirs []kmsg.DescribeLogDirsResponseDir

// dirReport is a broker's answer to DescribeLogDirs. A read holds those of all brokers at once, so each is brought down
// to 16 bytes a log as soon as it arrives.
type dirReport struct {
	dirs     logDirs       // without their logs
	contents []dirContents // for each of dirs
	futures  map[cluster.PartitionID]*cluster.Future
	unlisted []string // the topics that the snapshot lacks
}

type dirContents struct {
	sum  cluster.Storage
	logs []heldLog // without future copies
}

type heldLog struct {
	topic     int32 // a position in the snapshot's topics, which the report's unlisted ones continue
	partition int32
	size      int64
}

// describeDirs asks a broker for the sizes of these partitions, or of all if nil.
func (r *reading) describeDirs(ctx context.Context, via sender, only []cluster.PartitionID) (dirReport, error) {
	req := kmsg.NewPtrDescribeLogDirsRequest()
	if only != nil {
		req.Topics = byTopic(only, func(topic string, partitions []int32) kmsg.DescribeLogDirsRequestTopic {
			return kmsg.DescribeLogDirsRequestTopic{Topic: topic, Partitions: partitions}
		})
	}
	resp, err := req.RequestWith(ctx, via)
	if err != nil {
		return dirReport{}, err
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
	if err := r.client.answered(kmsg.DescribeLogDirs, code, nil); err != nil {
		return dirReport{}, err
	}
	remote := func(dir kmsg.DescribeLogDirsResponseDir) bool { return strings.HasPrefix(dir.Dir, "remote://") }
	return newDirReport(r.snap.Topics, slices.DeleteFunc(resp.Dirs, remote)), nil
}

// newDirReport takes the logs out of dirs. It reads only the topics' names, since the rest is still being filled in.
func newDirReport(topics []cluster.Topic, dirs logDirs) dirReport {
	report := dirReport{dirs: dirs, contents: make([]dirContents, len(dirs)), futures: futuresIn(dirs)}
	for i, dir := range dirs {
		sum := sumLogs(dir)
		logs := make([]heldLog, 0, sum.Replicas)
		for _, listed := range dir.Topics {
			at, found := sort.Find(len(topics), func(i int) int { return strings.Compare(listed.Topic, topics[i].Name) })
			if !found {
				at, report.unlisted = len(topics)+len(report.unlisted), append(report.unlisted, listed.Topic)
			}
			for _, log := range listed.Partitions {
				if !log.IsFuture {
					logs = append(logs, heldLog{int32(at), log.Partition, log.Size})
				}
			}
		}
		report.contents[i], dirs[i].Topics = dirContents{sum, logs}, nil
	}
	return report
}

// topicOf returns a log's topic, which is nil if the snapshot lacks it, and its name.
func (d dirReport) topicOf(s *cluster.Snapshot, log heldLog) (*cluster.Topic, string) {
	if beyond := int(log.topic) - len(s.Topics); beyond >= 0 {
		return nil, d.unlisted[beyond]
	}
	return &s.Topics[log.topic], s.Topics[log.topic].Name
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
