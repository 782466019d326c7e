package broker_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"
)

const (
	mib          = 1 << 20
	leaderRate   = "leader.replication.throttled.rate"
	followerRate = "follower.replication.throttled.rate"
	leaderList   = "leader.replication.throttled.replicas"
	followerList = "follower.replication.throttled.replicas"
)

func (r *rig) openMoves() []string {
	var moves []string
	for _, t := range ask[*kmsg.ListPartitionReassignmentsResponse](r, r.anyBroker(), &kmsg.ListPartitionReassignmentsRequest{}).Topics {
		for _, p := range t.Partitions {
			moves = append(moves, fmt.Sprintf("%v +%v -%v", p.Replicas, p.AddingReplicas, p.RemovingReplicas))
		}
	}
	return moves
}

func (r *rig) usedNear(id int32, want, tolerance int64) {
	r.t.Helper()
	if got := r.used(id); got < want-tolerance || got > want+tolerance {
		r.t.Fatalf("broker %d holds %d bytes, want %d give or take %d", id, got, want, tolerance)
	}
}

func TestThrottledMoveTakesSizeOverRate(t *testing.T) {
	for name, throttle := range map[string]func(*rig){
		"leader":   func(r *rig) { r.setBroker(1, leaderRate, "1048576"); r.setTopic(leaderList, "*") },
		"follower": func(r *rig) { r.setBroker(4, followerRate, "1048576"); r.setTopic(followerList, "0:4") },
	} {
		t.Run(name, func(t *testing.T) {
			simulate(t, topicOn(ids(1, 2, 3), 50*mib), func(_ *testing.T, r *rig) {
				throttle(r)
				r.code("move", r.move(0, ids(4, 3, 2)), nil)
				r.same("moves", r.openMoves(), []string{"[4 3 2 1] +[4] -[1]"})
				r.usedNear(4, mib, 0)
				r.pass(48 * time.Second)
				r.usedNear(4, 48*mib, mib)
				r.expect("leader 1 of [4 3 2 1], ISR [1 2 3]")
				r.pass(3 * time.Second)
				r.expect("leader 4 of [4 3 2], ISR [2 3 4]")
				r.same("bytes on the old and the new broker", []int64{r.used(1), r.used(4)}, []int{0, 50 * mib})
			})
		})
	}
}

func TestThrottleNeedsBothARateAndAListing(t *testing.T) {
	simulate(t, topicOn(ids(1), 10*mib), func(_ *testing.T, r *rig) {
		r.setBroker(2, followerRate, "1")
		r.setTopic(followerList, "0:3,1:2")
		r.move(0, ids(2, 3))
		r.expect("leader 2 of [2 3], ISR [2 3]")
	})
}

func TestMovesShareOneRateEvenly(t *testing.T) {
	config := topicOn(ids(1), 10*mib, followerList, "*")
	config.Topics[0].Partitions = append(config.Topics[0].Partitions, config.Topics[0].Partitions[0])
	simulate(t, config, func(t *testing.T, r *rig) {
		r.setBroker(2, followerRate, "1048576")
		r.move(0, ids(2))
		r.move(1, ids(2))
		r.pass(10 * time.Second)
		r.usedNear(2, 10*mib, mib)
		for _, p := range r.logDir(2).Topics[0].Partitions {
			if p.Size < 4*mib {
				t.Errorf("partition %d has only %d bytes", p.Partition, p.Size)
			}
		}
	})
}

func TestLoweringARateStallsTheCopy(t *testing.T) {
	simulate(t, topicOn(ids(1), 60*mib, followerList, "*"), func(t *testing.T, r *rig) {
		r.setBroker(2, followerRate, fmt.Sprint(4*mib))
		r.move(0, ids(2))
		r.pass(11 * time.Second)
		r.setBroker(2, followerRate, fmt.Sprint(mib))
		before := r.used(2)
		r.pass(6 * time.Second)
		r.same("bytes while the old samples count", r.used(2), before)
		r.pass(6 * time.Second)
		if r.used(2) == before {
			t.Fatal("the copy did not go on")
		}
	})
}

func TestInSyncTrafficCountsAgainstTheThrottle(t *testing.T) {
	simulate(t, topicOn(ids(1, 2, 3), 10*mib, leaderList, "*"), func(_ *testing.T, r *rig) {
		r.setBroker(1, leaderRate, "180000") // two followers take 200,000 a second
		writeFor := func(seconds int) {
			for range 10 * seconds {
				r.code("write", r.write(1, acksAll, strings.Repeat("x", 10_000)), nil)
				r.pass(100 * time.Millisecond)
			}
		}
		writeFor(11)
		r.move(0, ids(1, 2, 4))
		writeFor(30)
		r.same("bytes copied", r.used(4), 0)
		r.pass(2 * time.Minute)
		r.expect("leader 1 of [1 2 4], ISR [1 2 4]")
	})
}

func TestGrowingOneReplicaUnderMinISRTwoIsAnOutage(t *testing.T) {
	simulate(t, topicOn(ids(1), 0), func(_ *testing.T, r *rig) {
		r.code("at rest", r.write(1, acksAll, "a"), nil)
		r.ok(r.Slow(2))
		r.move(0, ids(1, 2))
		r.code("while copying", r.write(1, acksAll, "b"), kerr.NotEnoughReplicas)
		r.code("cancel", r.move(0, nil), nil)
		r.code("after cancelling", r.write(1, acksAll, "c"), nil)
	})
}

func TestReassignmentErrors(t *testing.T) {
	simulate(t, topicOn(ids(1, 2, 3), 0), func(_ *testing.T, r *rig) {
		r.code("unknown partition", r.move(7, ids(1)), kerr.UnknownTopicOrPartition)
		r.code("nothing to cancel", r.move(0, nil), kerr.NoReassignmentInProgress)
		r.setBroker(3, "cordoned.log.dirs", "*")
		r.same("cordoned", r.logDir(3).IsCordoned, true)
		for _, target := range [][]int32{{}, {1, 1}, {1, 99}, {3, 2, 1}} {
			r.code(fmt.Sprint(target), r.move(0, target), kerr.InvalidReplicaAssignment)
		}
		strict := &kmsg.AlterPartitionAssignmentsRequest{Version: 1, Topics: []kmsg.AlterPartitionAssignmentsRequestTopic{
			{Topic: "t", Partitions: []kmsg.AlterPartitionAssignmentsRequestTopicPartition{{Replicas: ids(1, 2)}}},
		}}
		answer := ask[*kmsg.AlterPartitionAssignmentsResponse](r, 1, strict).Topics[0].Partitions[0]
		r.code("forbidden change of factor", answer.ErrorCode, kerr.InvalidReplicationFactor)
		r.expect("leader 1 of [1 2 3], ISR [1 2 3]")
	})
}

func TestMoveToADeadBrokerWaitsForIt(t *testing.T) {
	simulate(t, topicOn(ids(1, 2, 3), mib), func(_ *testing.T, r *rig) {
		r.ok(r.Stop(4))
		r.code("move", r.move(0, ids(1, 2, 4)), nil)
		r.pass(time.Hour)
		r.same("moves", r.openMoves(), []string{"[1 2 4 3] +[4] -[3]"})
		r.ok(r.Start(4))
		r.expect("leader 1 of [1 2 4], ISR [1 2 4]")
		r.same("epoch after dropping a replica", r.partitions("t")[0].LeaderEpoch, 1)
	})
}

func TestAutomaticLeaderRebalance(t *testing.T) {
	config := topicOn(ids(1, 2, 3), 0)
	config.Settings = map[string]string{"auto.leader.rebalance.enable": "true"}
	simulate(t, config, func(_ *testing.T, r *rig) {
		r.move(0, ids(2, 1, 3))
		r.pass(299 * time.Second)
		r.expect("leader 1 of [2 1 3], ISR [1 2 3]")
		r.pass(time.Second)
		r.expect("leader 2 of [2 1 3], ISR [1 2 3]")
	})
}
