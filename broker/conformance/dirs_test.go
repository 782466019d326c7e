package conformance

import (
	"testing"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"ballast/cluster/clustertest"
)

const dirRate = "replica.alter.log.dirs.io.max.bytes.per.second"

// TestLogDirs runs on three brokers with two directories each. The last scenario breaks one for good.
func TestLogDirs(t *testing.T) {
	clustertest.Long(t)
	c := start(t, clustertest.Options{Brokers: 3, LogDirs: 2})
	for _, scenario := range []func(*kit){
		aNewReplicaGoesWhereThereAreFewestLogs, aReplicaMovesBetweenDirectories, aPathIsRememberedForAReplicaToCome,
		aMoveIsCancelledByNamingItsSource, aFailedDirectoryLosesItsReplicas,
	} {
		t.Run(nameOf(scenario), func(t *testing.T) { scenario(&kit{t, c}) })
	}
}

func (k *kit) moveToDir(broker int32, topic, path string) code {
	k.t.Helper()
	return code(k.c.MoveToDir(k.t, broker, topic, 0, path))
}

// dirs returns the directory that holds a broker's replica, and its other one.
func (k *kit) dirs(broker int32, topic string) (own, other string) {
	k.t.Helper()
	k.becomes("the log exists", func() any { return k.c.Placed(k.t, broker, topic, 0).Dir != "" }, true)
	paths := k.c.LogDirs(broker)
	if k.c.Placed(k.t, broker, topic, 0).Dir == paths[0] {
		return paths[0], paths[1]
	}
	return paths[1], paths[0]
}

func aNewReplicaGoesWhereThereAreFewestLogs(k *kit) {
	first := k.topic(on(1))
	own, other := k.dirs(1, first)
	second, _ := k.dirs(1, k.topic(on(1)))
	k.is("the second log's directory", second, other)

	k.override(ofBroker(1), cordon, own)
	k.becomes("a move into a cordoned directory", func() any { return k.moveToDir(1, first, own) }, invalidAssignment)
	for range 2 {
		next, _ := k.dirs(1, k.topic(on(1)))
		k.is("the directory beside a cordoned one", next, other)
	}
	k.is("cordoning a path that the broker lacks", k.alter(ofBroker(1), set, cordon, "/nowhere"), invalidRequest)
}

func aReplicaMovesBetweenDirectories(k *kit) {
	topic := k.topic(on(1))
	k.write(topic, "a")
	own, other := k.dirs(1, topic)
	k.is("naming its own directory", k.moveToDir(1, topic, own), none)
	for _, path := range []string{"any", other + "/", "/nowhere"} {
		k.is("naming "+path, k.moveToDir(1, topic, path), code(kerr.LogDirNotFound.Code))
	}
	k.is("an unknown topic", k.moveToDir(1, k.c.TopicName(k.t), other), code(kerr.UnknownTopicOrPartition.Code))
	k.is("moving", k.moveToDir(1, topic, other), none)
	k.c.WaitPlaced(k.t, 1, topic, 0, other)
	k.is("its log end", k.logEnd(1, topic), 1)
}

func aPathIsRememberedForAReplicaToCome(k *kit) {
	for range 3 { // the directory with the fewest logs would be the other one by now
		topic, path := k.topic(on(1)), k.c.LogDirs(2)[1]
		k.is("naming a path", k.moveToDir(2, topic, path), code(kerr.ReplicaNotAvailable.Code))
		k.is("reassigning", k.reassign(topic, 2), none)
		k.c.WaitPlaced(k.t, 2, topic, 0, path)
	}
}

func aMoveIsCancelledByNamingItsSource(k *kit) {
	topic := k.topic(on(1))
	k.c.Fill(k.t, topic, 8<<20)
	own, other := k.dirs(1, topic)
	k.override(ofBroker(1), dirRate, "16384")
	k.is("moving", k.moveToDir(1, topic, other), none)
	k.becomes("the future copy grows", func() any {
		placed := k.c.Placed(k.t, 1, topic, 0)
		return placed.Dir == own && placed.Future == other && placed.Copied > 0
	}, true)
	k.is("the listed reassignment", k.move(topic), "none")

	k.override(ofBroker(1), cordon, own)
	k.becomes("its source is cordoned", func() any {
		for _, dir := range ask[*kmsg.DescribeLogDirsResponse](k, 1, &kmsg.DescribeLogDirsRequest{Version: 5}).Dirs {
			if dir.IsCordoned {
				return dir.Dir
			}
		}
		return nil
	}, own)
	k.is("cancelling then", k.moveToDir(1, topic, own), invalidAssignment)
	k.alter(ofBroker(1), remove, cordon, "")
	k.becomes("cancelling", func() any { return k.moveToDir(1, topic, own) }, none)
	k.c.WaitPlaced(k.t, 1, topic, 0, own)
}

func aFailedDirectoryLosesItsReplicas(k *kit) {
	topic := k.topic(on(2, 1))
	_, other := k.dirs(2, topic)
	failed := k.c.FailLogDir(k.t, 2, topic, 0)
	offline := func() any { return k.metadata(topic).Topics[0].Partitions[0].OfflineReplicas }
	k.settles(topic, "leader 1 replicas [2 1] isr [1]")
	k.becomes("the offline replicas", offline, on(2))
	k.is("the brokers", k.members(), []string{"1a", "2b", "3c"})
	for _, dir := range ask[*kmsg.DescribeLogDirsResponse](k, 2, &kmsg.DescribeLogDirsRequest{Version: 5}).Dirs {
		if dir.Dir == failed {
			k.is("its size and topics", []any{dir.TotalBytes, len(dir.Topics)}, []int{-1, 0})
		}
	}
	k.is("moving a replica out of it", k.moveToDir(2, topic, other), code(kerr.KafkaStorageError.Code))
	fresh := k.topic(on(2))
	k.c.WaitPlaced(k.t, 2, fresh, 0, other)
	k.is("moving a replica into it", k.moveToDir(2, fresh, failed), code(kerr.KafkaStorageError.Code))
	k.is("dropping the lost replica", k.reassign(topic, 1), none)
	k.settles(topic, "leader 1 replicas [1] isr [1]")
}
