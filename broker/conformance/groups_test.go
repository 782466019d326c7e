package conformance

import (
	"context"
	"slices"
	"sync/atomic"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
)

var groupScenarios = []func(*kit){
	aMemberJoinsSyncsAndLeaves,
	committedOffsetsAreKeptByTheCoordinator,
	membersShareAndTakeOverPartitions,
	aGroupsNameDecidesWhichBrokerListsIt,
}

// coordinator waits until the group's coordinator has loaded it.
func (k *kit) coordinator(group string) (id int32) {
	k.becomes("the coordinator", func() any {
		found := ask[*kmsg.FindCoordinatorResponse](k, asked, &kmsg.FindCoordinatorRequest{Version: 3, CoordinatorKey: group})
		if id = found.NodeID; found.ErrorCode != 0 {
			return code(found.ErrorCode)
		}
		return code(ask[*kmsg.OffsetFetchResponse](k, id, &kmsg.OffsetFetchRequest{Version: 7, Group: group}).ErrorCode)
	}, none)
	return id
}

func aMemberJoinsSyncsAndLeaves(k *kit) {
	const group = "by-hand"
	coordinator := k.coordinator(group)
	join := func(member, protocol string) *kmsg.JoinGroupResponse {
		return ask[*kmsg.JoinGroupResponse](k, coordinator, &kmsg.JoinGroupRequest{
			Version: 7, Group: group, MemberID: member, SessionTimeoutMillis: patienceMillis, RebalanceTimeoutMillis: patienceMillis,
			ProtocolType: "test", Protocols: []kmsg.JoinGroupRequestProtocol{{Name: protocol}},
		})
	}
	heartbeat := func(member string, generation int32) code {
		return code(ask[*kmsg.HeartbeatResponse](k, coordinator, &kmsg.HeartbeatRequest{Version: 4, Group: group, MemberID: member, Generation: generation}).ErrorCode)
	}
	first := join("", "range")
	k.is("joining without an id", code(first.ErrorCode), memberIDRequired)
	member := first.MemberID
	joined := join(member, "range")
	k.is("joining with it", []any{code(joined.ErrorCode), joined.Generation, joined.LeaderID}, []any{none, 1, member})

	synced := ask[*kmsg.SyncGroupResponse](k, coordinator, &kmsg.SyncGroupRequest{
		Version: 4, Group: group, MemberID: member, Generation: 1,
		GroupAssignment: []kmsg.SyncGroupRequestGroupAssignment{{MemberID: member, MemberAssignment: []byte("mine")}},
	})
	k.is("the assignment", string(synced.MemberAssignment), "mine")
	k.is("a heartbeat", heartbeat(member, 1), none)
	k.is("one of another generation", heartbeat(member, 2), illegalGeneration)
	k.is("joining with another protocol", code(join("", "sticky").ErrorCode), inconsistentProtocol)

	ask[*kmsg.LeaveGroupResponse](k, coordinator, &kmsg.LeaveGroupRequest{Version: 2, Group: group, MemberID: member})
	k.is("a heartbeat after leaving", heartbeat(member, 1), unknownMember)
}

func committedOffsetsAreKeptByTheCoordinator(k *kit) {
	const group = "commits"
	topic, coordinator := k.topic(on(1)), k.coordinator(group)
	commit := func(broker int32, topic string) code {
		return code(ask[*kmsg.OffsetCommitResponse](k, broker, &kmsg.OffsetCommitRequest{
			Version: 8, Group: group, Generation: -1,
			Topics: []kmsg.OffsetCommitRequestTopic{{Topic: topic, Partitions: []kmsg.OffsetCommitRequestTopicPartition{{Offset: 42, LeaderEpoch: -1}}}},
		}).Topics[0].Partitions[0].ErrorCode)
	}
	committed := func() int64 {
		return ask[*kmsg.OffsetFetchResponse](k, coordinator, &kmsg.OffsetFetchRequest{
			Version: 7, Group: group, Topics: []kmsg.OffsetFetchRequestTopic{{Topic: topic, Partitions: []int32{0}}},
		}).Topics[0].Partitions[0].Offset
	}
	k.is("on another broker", commit(coordinator%5+1, topic), notCoordinator)
	k.is("for an unknown topic", commit(coordinator, "no-such-topic"), unknownPartition)
	k.is("before a commit", committed(), -1)
	k.is("on the coordinator", commit(coordinator, topic), none)
	k.is("after it", committed(), 42)
	k.is("the offsets topic is internal", k.metadata("__consumer_offsets").Topics[0].IsInternal, true)
}

func membersShareAndTakeOverPartitions(k *kit) {
	topic := k.c.Topic(k.t, [][]int32{{1}, {2}, {3}, {4}})
	var owned [2]atomic.Int32
	member := func(count *atomic.Int32) *kgo.Client {
		by := func(sign int32) func(context.Context, *kgo.Client, map[string][]int32) {
			return func(_ context.Context, _ *kgo.Client, changed map[string][]int32) {
				count.Add(sign * int32(len(changed[topic])))
			}
		}
		return k.c.Client(k.t, kgo.ConsumerGroup(topic), kgo.ConsumeTopics(topic), kgo.HeartbeatInterval(100*time.Millisecond),
			kgo.OnPartitionsAssigned(by(1)), kgo.OnPartitionsRevoked(by(-1)), kgo.OnPartitionsLost(by(-1)))
	}
	shares := func() any { return []int32{owned[0].Load(), owned[1].Load()} }

	first := member(&owned[0])
	k.becomes("one member's share", shares, "[4 0]")
	member(&owned[1])
	k.becomes("two members' shares", shares, "[2 2]")
	first.Close()
	k.becomes("the shares after one has left", shares, "[0 4]")
}

func aGroupsNameDecidesWhichBrokerListsIt(k *kit) {
	topic := k.topic(on(1))
	for group, javaHash := range map[string]int{"hello": 99162322, "Hello World": 862545276, "polygenelubricants": 0, "😀": 1772899} {
		coordinator := k.coordinator(group)
		partitions := k.c.Partitions(k.t, "__consumer_offsets")
		k.is("the coordinator of "+group, coordinator, partitions[javaHash%len(partitions)].Leader)
		k.c.Commit(k.t, group, topic, 1)
		for _, id := range k.c.Running() {
			k.becomes("whether a broker lists "+group, func() any {
				listed := ask[*kmsg.ListGroupsResponse](k, id, &kmsg.ListGroupsRequest{Version: 2}).Groups
				return slices.ContainsFunc(listed, func(g kmsg.ListGroupsResponseGroup) bool { return g.Group == group })
			}, id == coordinator)
		}
	}
}
