package conformance

import (
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"
)

var fetchScenarios = []func(*kit){
	fetchesOutsideTheLogAreRefused,
	aFetchWaitsForRecords,
	aFetchReturnsOneBatchAboveItsLimit,
	leaderEpochsFenceFetches,
	consumersReadFromTheirOwnRack,
	onlyDebuggersListOffsetsOnFollowers,
	offsetsAreFoundByTime,
	retentionDropsOldRecords,
	retentionBoundsTheSize,
}

func fetchesOutsideTheLogAreRefused(k *kit) {
	topic := k.topic(on(1))
	k.write(topic, "a", "b")
	k.is("from the middle", valuesOf(k.fetchAt(1, topic, 1)), "[b]")
	end := k.fetchAt(1, topic, 2)
	k.is("at the end", []any{code(end.ErrorCode), end.HighWatermark, valuesOf(end)}, []any{none, 2, "[]"})
	k.is("past the end", code(k.fetchAt(1, topic, 3).ErrorCode), offsetOutOfRange)
	k.is("on a broker without a replica", code(k.fetchAt(2, topic, 0).ErrorCode), notLeader)
}

func aFetchWaitsForRecords(k *kit) {
	topic := k.topic(on(1, 2))
	request, _ := fetchRequest(topic, 0)
	request.MinBytes, request.MaxWaitMillis = 1, patienceMillis
	conn := k.connect(1)
	defer conn.Close()
	k.send(conn, request)
	k.write(topic, "a")
	response := &kmsg.FetchResponse{Version: request.Version}
	k.receive(conn, response)
	k.is("records", valuesOf(response.Topics[0].Partitions[0]), "[a]")
}

func aFetchReturnsOneBatchAboveItsLimit(k *kit) {
	topic := k.topic(on(1))
	k.write(topic, "a", "b")
	request, partition := fetchRequest(topic, 0)
	partition.PartitionMaxBytes = 1
	k.is("records", valuesOf(k.fetch(1, request)), "[a]")
}

func leaderEpochsFenceFetches(k *kit) {
	topic := k.topic(on(1, 2))
	k.is("the first epoch", k.partition(topic).Epoch, 0)
	k.reassign(topic, 2, 1)
	k.elect(preferred, topic)
	k.settles(topic, "leader 2 replicas [2 1] isr [1 2]")
	k.is("the epoch after an election", k.partition(topic).Epoch, 1)
	leader := k.leader(topic)
	for epoch, want := range []code{fencedEpoch, none, unknownEpoch} {
		request, partition := fetchRequest(topic, 0)
		partition.CurrentLeaderEpoch = int32(epoch)
		k.is("a fetch", code(k.fetch(leader, request).ErrorCode), want)
	}
}

func consumersReadFromTheirOwnRack(k *kit) {
	topic := k.topic(on(1, 2, 3))
	k.write(topic, "a")
	request, _ := fetchRequest(topic, 0)
	for rack, want := range map[string]int32{"b": 2, "c": 3, "a": -1, "elsewhere": -1} {
		request.Rack = rack
		k.becomes("the replica for rack "+rack, func() any { return k.fetch(1, request).PreferredReadReplica }, want)
	}
	k.becomes("records on the follower", func() any { return k.read(2, topic) }, "[a]")
}

func onlyDebuggersListOffsetsOnFollowers(k *kit) {
	topic := k.topic(on(1, 2))
	k.write(topic, "a")
	k.is("a consumer", code(k.listOffset(2, topic, asConsumer, latest).ErrorCode), notLeader)
	k.is("a debugger", k.logEnd(2, topic), 1)
	k.is("a broker without a replica", code(k.listOffset(4, topic, asDebugger, latest).ErrorCode), notLeader)
	k.is("an unknown topic", code(k.listOffset(2, "no-such-topic", asDebugger, latest).ErrorCode), unknownPartition)
}

func offsetsAreFoundByTime(k *kit) {
	topic := k.topic(on(1))
	now := time.Now()
	k.produce(1, topic, acksAll, batchAt(now.Add(-time.Hour), "a", "b"))
	k.produce(1, topic, acksAll, batchAt(now, "c"))
	for since, want := range map[time.Duration]int64{-2 * time.Hour: 0, -time.Minute: 2, time.Minute: -1} {
		k.is("the offset at "+since.String(), k.listOffset(1, topic, asConsumer, now.Add(since).UnixMilli()).Offset, want)
	}
}

func retentionDropsOldRecords(k *kit) {
	topic := k.topic(on(1, 2), "retention.ms=3600000")
	k.produce(1, topic, acksAll, batchAt(time.Now().Add(-2*time.Hour), "a", "b"))
	k.becomes("the log start", func() any { return k.logStart(1, topic) }, 2)
	k.is("a fetch before it", code(k.fetchAt(1, topic, 0).ErrorCode), offsetOutOfRange)
	k.write(topic, "c")
	k.is("records", valuesOf(k.fetchAt(1, topic, 2)), "[c]")
}

func retentionBoundsTheSize(k *kit) {
	topic := k.topic(on(1), "retention.bytes=1048576", "segment.bytes=1048576")
	k.c.Fill(k.t, topic, 4<<20)
	k.becomes("at most a segment above the limit", func() any { return k.size(1, topic) <= 2<<20 }, true)
	k.is("the limit is kept", k.size(1, topic) >= 1<<20, true)
	k.is("the log start has moved", k.logStart(1, topic) > 0, true)
}
