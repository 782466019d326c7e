package broker_test

import (
	"slices"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"ballast/broker"
)

const acksAll = -1

func TestAcksAllWaitsForTheWholeISR(t *testing.T) {
	simulate(t, topicOn(ids(1, 2, 3), 0), func(t *testing.T, r *rig) {
		r.ok(r.Slow(3))
		r.code("acks=1", r.write(1, 1, "a"), nil)
		r.same("readable while 3 lacks it", r.read(1), []string{})

		began := time.Now()
		r.code("acks=all", r.write(1, acksAll, "b"), nil)
		if waited := time.Since(began); waited < 10*time.Second || waited > 15*time.Second {
			t.Fatalf("waited %v, want the lag time plus at most half of it", waited)
		}
		r.expect("leader 1 of [1 2 3], ISR [1 2]")
		r.same("shrinking leaves the epoch", r.partitions("t")[0].LeaderEpoch, 0)
		r.same("readable", r.read(1), []string{"a", "b"})
		r.same("log end of 3", r.logEnd(3), 0)

		r.ok(r.Heal(3))
		r.expect("leader 1 of [1 2 3], ISR [1 2 3]")
		r.same("readable on 3", r.read(3), []string{"a", "b"})
	})
}

func TestIdleSlowFollowerStaysInSync(t *testing.T) {
	simulate(t, topicOn(ids(1, 2, 3), 1000), func(_ *testing.T, r *rig) {
		r.ok(r.Slow(3))
		r.pass(time.Hour)
		r.expect("leader 1 of [1 2 3], ISR [1 2 3]")
	})
}

func TestLagInMessagesShrinksAtOnce(t *testing.T) {
	for limit, want := range map[string]string{"4000": "ISR [1 2]", "0": "ISR [1 2 3]"} {
		config := topicOn(ids(1, 2, 3), 0)
		config.Settings = map[string]string{"replica.lag.max.messages": limit}
		simulate(t, config, func(_ *testing.T, r *rig) {
			r.ok(r.Slow(3))
			r.write(1, 1, make([]string, 4000)...)
			r.expect("leader 1 of [1 2 3], ISR [1 2 3]")
			r.write(1, 1, make([]string, 4001)...) // more than the limit, yet 2 is not dropped
			r.expect("leader 1 of [1 2 3], " + want)
		})
	}
}

func TestBelowMinISRWritesFailAndReadsFreeze(t *testing.T) {
	simulate(t, topicOn(ids(1, 2, 3), 0), func(_ *testing.T, r *rig) {
		r.ok(r.Stop(2))
		r.code("at the minimum", r.write(1, acksAll, "a"), nil)
		r.ok(r.Stop(3))
		r.expect("leader 1 of [1 2 3], ISR [1], ELR [3]")
		r.code("acks=all", r.write(1, acksAll, "refused"), kerr.NotEnoughReplicas)
		r.code("acks=1", r.write(1, 1, "b"), nil)
		r.same("readable", r.read(1), []string{"a"})
		r.same("high watermark and log end", []int64{r.offset(1, -1, -1).Offset, r.logEnd(1)}, []int{1, 2})

		r.setTopic("min.insync.replicas", "1")
		r.expect("leader 1 of [1 2 3], ISR [1]")
		r.same("readable", r.read(1), []string{"a", "b"})
	})
}

func TestWaitingWriteEnds(t *testing.T) {
	for name, test := range map[string]struct {
		event func(*rig)
		want  *kerr.Error
	}{
		"by timeout when the ISR falls below the minimum": {func(r *rig) { r.ok(r.Stop(2)); r.ok(r.Stop(3)) }, kerr.RequestTimedOut},
		"when leadership moves":                           {func(r *rig) { r.move(0, ids(2, 1, 3)); r.elect(preferred, 0) }, kerr.NotLeaderForPartition},
		"when the topic is deleted":                       {func(r *rig) { must(r.admin.DeleteTopic(r.t.Context(), "t")) }, kerr.UnknownTopicOrPartition},
		"well when the slow follower is removed":          {func(r *rig) { r.move(0, ids(1, 2)) }, nil},
	} {
		t.Run(name, func(t *testing.T) {
			simulate(t, topicOn(ids(1, 2, 3), 0), func(t *testing.T, r *rig) {
				r.ok(r.Slow(3))
				conn := must(r.network.Dial(t.Context(), "tcp", r.Addr(1)))
				defer conn.Close()
				answer := make(chan kmsg.Response)
				go func() { answer <- must(exchange(conn, produceRequest(acksAll, records("a")))) }()
				r.pass(time.Second)
				test.event(r)
				r.code("write", (<-answer).(*kmsg.ProduceResponse).Topics[0].Partitions[0].ErrorCode, test.want)
			})
		})
	}
}

func TestDivergedLeaderTruncatesWhenItReturns(t *testing.T) {
	simulate(t, topicOn(ids(1, 2, 3), 0), func(_ *testing.T, r *rig) {
		r.write(1, acksAll, "kept")
		r.ok(r.Slow(2))
		r.ok(r.Slow(3))
		r.write(1, 1, "lost", "lost too")
		r.ok(r.Stop(1))
		r.ok(r.Heal(2))
		r.ok(r.Heal(3))
		r.code("write to the new leader", r.write(2, acksAll, "new"), nil)
		r.ok(r.Start(1))
		r.expect("leader 2 of [1 2 3], ISR [1 2 3]")
		r.same("log of 1", r.read(1), []string{"kept", "new"})
		r.same("bytes on 1", r.used(1), r.used(2))

		req := fetchRequest(3)
		asked := &req.Topics[0].Partitions[0]
		asked.LastFetchedEpoch = 0
		diverging := r.fetch(2, req).DivergingEpoch
		r.same("diverging epoch and its end", []any{diverging.Epoch, diverging.EndOffset}, []int{0, 1})
		asked.CurrentLeaderEpoch = 0
		r.code("stale epoch", r.fetch(2, req).ErrorCode, kerr.FencedLeaderEpoch)
		asked.CurrentLeaderEpoch = 2
		r.code("future epoch", r.fetch(2, req).ErrorCode, kerr.UnknownLeaderEpoch)
	})
}

func TestEligibleReplicaLeadsAndAStaleOneDoesNot(t *testing.T) {
	simulate(t, topicOn(ids(1, 2, 3), 0), func(_ *testing.T, r *rig) {
		r.ok(r.Stop(3))
		r.write(1, acksAll, "a")
		r.ok(r.Stop(2))
		r.ok(r.Stop(1))
		r.ok(r.Start(3))
		r.expect("leader -1 of [1 2 3], ISR [], ELR [1 2]")
		r.ok(r.Start(2))
		r.expect("leader 2 of [1 2 3], ISR [2 3]")
		r.same("records", r.read(2), []string{"a"})
	})
}

func TestCrashedBrokerLooksAliveThenLosesEligibility(t *testing.T) {
	simulate(t, topicOn(ids(1, 2), 0), func(_ *testing.T, r *rig) {
		r.ok(r.Crash(2))
		r.pass(8 * time.Second)
		r.expect("leader 1 of [1 2], ISR [1 2]")
		r.pass(time.Second)
		r.expect("leader 1 of [1 2], ISR [1], ELR [2]")
		r.ok(r.Crash(1))
		r.pass(9 * time.Second)
		r.ok(r.Start(2))
		r.expect("leader -1 of [1 2], ISR [], ELR [1]")
		r.ok(r.Start(1)) // the last known leader is the final resort
		r.expect("leader 1 of [1 2], ISR [1 2]")
	})
}

func TestFrozenBrokerIsFencedLateAndStaysEligible(t *testing.T) {
	simulate(t, topicOn(ids(1, 2), 0), func(_ *testing.T, r *rig) {
		r.ok(r.Freeze(2))
		r.pass(8 * time.Second)
		r.ok(r.Thaw(2))
		r.pass(8 * time.Second)
		r.expect("leader 1 of [1 2], ISR [1 2]")
		r.ok(r.Freeze(2))
		r.pass(9 * time.Second)
		r.expect("leader 1 of [1 2], ISR [1], ELR [2]")
		r.ok(r.Stop(1))
		r.ok(r.Thaw(2))
		r.expect("leader 2 of [1 2], ISR [2], ELR [1]")
	})
}

func TestUncleanElectionTakesTheFirstLiveReplicaNotTheLongestLog(t *testing.T) {
	simulate(t, topicOn(ids(1, 2, 3), 0, "min.insync.replicas", "1"), func(_ *testing.T, r *rig) {
		for _, id := range ids(2, 3, 1) {
			r.write(1, acksAll, "x")
			r.ok(r.Stop(id))
		}
		r.code("with no live replica", r.elect(unclean, 0), kerr.EligibleLeadersNotAvailable)
		r.ok(r.Start(2))
		r.ok(r.Start(3))
		r.same("log ends", []int64{r.logEnd(2), r.logEnd(3)}, []int{1, 2})
		r.code("preferred", r.elect(preferred, 0), kerr.PreferredLeaderNotAvailable)
		r.code("unclean", r.elect(unclean, 0), nil)
		r.expect("leader 2 of [1 2 3], ISR [2 3]")
		r.same("log end of 3", r.logEnd(3), 1)
		r.code("again", r.elect(unclean, 0), kerr.ElectionNotNeeded)
	})
}

// The same faults twice: only the minimum ISR differs.
func TestMinISROnePermitsLosingAnAcknowledgedRecord(t *testing.T) {
	for minISR, wantAck := range map[string]*kerr.Error{"1": nil, "2": kerr.NotEnoughReplicas} {
		simulate(t, topicOn(ids(1, 2, 3), 0, "min.insync.replicas", minISR), func(_ *testing.T, r *rig) {
			r.code("first write", r.write(1, acksAll, "on three disks"), nil)
			r.ok(r.Stop(2))
			r.ok(r.Stop(3))
			r.code("second write", r.write(1, acksAll, "on one disk"), wantAck)
			r.ok(r.Wipe(1))
			r.ok(r.Start(2))
			r.ok(r.Start(3))
			if minISR == "1" {
				// The wiped broker was the whole ISR, so it leads, and the others truncate to match it.
				r.expect("leader 1 of [1 2 3], ISR [1 2 3]")
				r.same("records", r.read(1), []string{})
			} else {
				r.expect("leader 3 of [1 2 3], ISR [1 2 3]")
				r.same("records", r.read(3), []string{"on three disks"})
			}
		})
	}
}

func TestNothingChangesWithoutAController(t *testing.T) {
	simulate(t, topicOn(ids(1, 2, 3), 0), func(_ *testing.T, r *rig) {
		r.ok(r.StopController())
		r.code("write", r.write(1, acksAll, "a"), nil)
		r.code("move", r.move(0, ids(4, 2, 3)), kerr.RequestTimedOut)
		r.ok(r.Stop(3))
		r.code("write that needs a shrink", r.write(1, acksAll, "b"), kerr.RequestTimedOut)
		r.ok(r.Wipe(1))
		r.expect("leader 1 of [1 2 3], ISR [1 2 3]")
		r.code("write to a broker that could not register", r.write(1, 1, "c"), kerr.NotLeaderForPartition)

		r.ok(r.MoveController(5))
		r.expect("leader 2 of [1 2 3], ISR [1 2]")
		r.same("records", r.read(1), []string{"a", "b"})
	})
}

func TestConsumerIsSentToTheFollowerInItsRack(t *testing.T) {
	simulate(t, topicOn(ids(1, 2, 3), 0), func(t *testing.T, r *rig) {
		r.write(1, acksAll, "a")
		req := fetchRequest(0)
		for rack, want := range map[string]int32{"a": -1, "b": 2, "c": 3, "elsewhere": -1} {
			req.Rack = rack
			r.same("replica for rack "+rack, r.fetch(1, req).PreferredReadReplica, want)
		}
		r.same("read", consume(t, r.newClient(kgo.Rack("c"), kgo.ConsumeTopics("t")), 1), []string{"a"})
		r.code("fetch from a stranger", r.fetch(4, req).ErrorCode, kerr.NotLeaderForPartition)
	})
}

func TestParkedFetchReturnsWithTheFirstRecord(t *testing.T) {
	simulate(t, topicOn(ids(1, 2, 3), 0), func(t *testing.T, r *rig) {
		req := fetchRequest(0)
		req.MinBytes, req.MaxWaitMillis = 1, 60_000
		conn := must(r.network.Dial(t.Context(), "tcp", r.Addr(1)))
		defer conn.Close()
		began, answer := time.Now(), make(chan kmsg.Response)
		go func() { answer <- must(exchange(conn, req)) }()
		r.pass(time.Second)
		r.write(1, 1, "a")
		r.same("records", values((<-answer).(*kmsg.FetchResponse).Topics[0].Partitions[0]), []string{"a"})
		r.same("wait", time.Since(began), time.Second)
	})
}

func TestRetention(t *testing.T) {
	simulate(t, topicOn(ids(1, 2, 3), 1<<20), func(_ *testing.T, r *rig) {
		r.setTopic("retention.bytes", "65536")
		r.same("bytes on a follower", r.used(2), 65536)
		r.code("fetch before the start", r.fetch(1, fetchRequest(0)).ErrorCode, kerr.OffsetOutOfRange)

		r.ok(r.Stop(3))
		r.setTopic("retention.ms", "60000")
		r.pass(40 * time.Second)
		end := r.logEnd(1)
		r.write(1, acksAll, "young")
		r.pass(30 * time.Second)
		r.same("log start", r.offset(1, -1, -2).Offset, end)
		r.ok(r.Start(3))
		r.same("log of a follower that slept through it", values(r.fetch(3, fetchRequest(end))), []string{"young"})
		r.pass(time.Minute)
		r.same("bytes", []int64{r.used(1), r.used(2), r.used(3)}, []int{0, 0, 0})
	})
}

func TestFullDiskRefusesWritesAndStallsCopies(t *testing.T) {
	config := topicOn(ids(1, 2), 1<<20)
	config.Nodes = broker.Nodes(3)
	config.Nodes[0].Disk, config.Nodes[2].Disk = 1<<20, 256<<10
	simulate(t, config, func(_ *testing.T, r *rig) {
		r.code("write", r.write(1, 1, "a"), kerr.KafkaStorageError)
		r.move(0, ids(1, 3))
		r.pass(time.Minute)
		r.expect("leader 1 of [1 3 2], ISR [1 2]")
		r.same("room on 3", r.logDir(3).UsableBytes, 0)

		r.setTopic("retention.bytes", "131072")
		r.pass(time.Second)
		r.expect("leader 1 of [1 3], ISR [1 3]")
		r.code("write", r.write(1, acksAll, "a"), nil)
	})
}

func TestOffsetsByTimestamp(t *testing.T) {
	simulate(t, topicOn(ids(1, 2, 3), 0), func(t *testing.T, r *rig) {
		now := time.Now().UnixMilli()
		var batch []*kgo.Record
		for _, age := range []int64{30, 10, 20} {
			batch = append(batch, &kgo.Record{Topic: "t", Value: slices.Repeat([]byte("x"), 500), Timestamp: time.UnixMilli(now - age)})
		}
		r.ok(r.client.ProduceSync(t.Context(), batch...).FirstErr())
		for timestamp, want := range map[int64]int64{now - 40: 0, now - 25: 1, now: -1, -3: 1, -2: 0, -1: 3} {
			r.same("offset", r.offset(1, -1, timestamp).Offset, want)
		}
		r.code("high watermark from a follower", r.offset(2, -1, -1).ErrorCode, kerr.NotLeaderForPartition)
		r.code("log end from a stranger", r.offset(4, -2, -1).ErrorCode, kerr.NotLeaderForPartition)
	})
}
