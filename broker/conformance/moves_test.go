package conformance

import (
	"fmt"
	"time"
)

var moveScenarios = []func(*kit){
	aMoveCopiesTheLogAndDeletesTheOldReplica,
	noAcknowledgedRecordIsLostInMoves,
	aReorderMovesNoLeaderUntilAnElection,
	droppingAReplicaBumpsTheEpoch,
	badMovesAreRefused,
	aThrottlePacesAMove,
	aThrottleHoldsAMoveUntilLifted,
	aDefaultRateHoldsWhereABrokerHasNone,
}

func aMoveCopiesTheLogAndDeletesTheOldReplica(k *kit) {
	topic := k.topic(on(1, 2))
	k.write(topic, "a", "b")
	k.is("the move", k.reassign(topic, 4, 5), none)
	k.settles(topic, "leader 4 replicas [4 5] isr [4 5]")
	k.is("open moves", k.move(topic), "none")
	k.becomes("records", func() any { return k.read(4, topic) }, "[a b]")
	k.becomes("the old replicas", func() any { return []int64{k.size(1, topic), k.size(2, topic)} }, "[-1 -1]")
}

func noAcknowledgedRecordIsLostInMoves(k *kit) {
	topic := k.topic(on(1, 2, 3), minISR+"=2")
	producer := k.c.Produce(k.t, topic)
	k.reassign(topic, 4, 5, 3)
	k.settles(topic, "leader 4 replicas [4 5 3] isr [3 4 5]")
	producer.WaitForMore(k.t, 10)
	k.reassign(topic, 1, 2)
	k.settles(topic, "leader 1 replicas [1 2] isr [1 2]")
	producer.WaitForMore(k.t, 10)
	producer.Verify(k.t)
}

func aReorderMovesNoLeaderUntilAnElection(k *kit) {
	topic := k.topic(on(1, 2, 3))
	k.is("electing the leader", k.elect(preferred, topic), electionNotNeeded)
	k.is("the reorder", k.reassign(topic, 3, 2, 1), none)
	k.is("open moves", k.move(topic), "none")
	k.settles(topic, "leader 1 replicas [3 2 1] isr [1 2 3]")
	k.is("an unclean election", k.elect(unclean, topic), electionNotNeeded)
	k.is("a preferred election", k.elect(preferred, topic), none)
	k.settles(topic, "leader 3 replicas [3 2 1] isr [1 2 3]")
	k.is("one for an unknown topic", k.elect(preferred, "no-such-topic"), unknownPartition)
}

func droppingAReplicaBumpsTheEpoch(k *kit) {
	topic := k.topic(on(1, 2, 3))
	k.reassign(topic, 2, 1)
	k.settles(topic, "leader 1 replicas [2 1] isr [1 2]")
	k.is("the epoch", k.partition(topic).Epoch, 1)
}

func badMovesAreRefused(k *kit) {
	topic := k.topic(on(1, 2))
	k.is("an unknown topic", k.reassign("no-such-topic", 1), unknownPartition)
	k.is("an empty list", k.submitMove(reassignRequest(topic, []int32{})), invalidAssignment)
	k.is("a replica twice", k.reassign(topic, 1, 1), invalidAssignment)
	k.is("an unknown broker", k.reassign(topic, 1, 9), invalidAssignment)
	k.is("nothing to cancel", k.reassign(topic), noReassignment)
	sameFactor := reassignRequest(topic, on(1, 2, 3))
	sameFactor.AllowReplicationFactorChange = false
	k.is("a forbidden change of factor", k.submitMove(sameFactor), invalidFactor)
	k.settles(topic, "leader 1 replicas [1 2] isr [1 2]")
}

// throttled returns a topic on one broker whose copy to another is limited.
func (k *kit) throttled(from, to int32, bytes, rate int) string {
	topic := k.topic(on(from), fmt.Sprintf("%s=0:%d", leaderList, from), fmt.Sprintf("%s=0:%d", followerList, to))
	k.c.Fill(k.t, topic, bytes)
	k.override(ofBroker(from), leaderRate, fmt.Sprint(rate))
	k.override(ofBroker(to), followerRate, fmt.Sprint(rate))
	return topic
}

// The copy needs four seconds, less a fetch or two that pass at once. Only a
// lower bound is asserted, which a busy machine cannot break.
func aThrottlePacesAMove(k *kit) {
	topic := k.throttled(1, 2, 16<<20, 4<<20)
	start := time.Now()
	k.reassign(topic, 2)
	k.settles(topic, "leader 2 replicas [2] isr [2]")
	if took := time.Since(start); took < 2500*time.Millisecond {
		k.t.Errorf("16 MiB at 4 MiB/s took %v", took)
	}
}

func aThrottleHoldsAMoveUntilLifted(k *kit) {
	topic := k.throttled(4, 5, 32<<20, 100<<10)
	k.reassign(topic, 4, 5)
	k.becomes("the first fetch has passed", func() any { return k.size(5, topic) > 0 }, true)
	k.is("the move", k.move(topic), "[4 5] adding [5] removing []")
	k.is("the copy is behind", k.logEnd(5, topic) < k.logEnd(4, topic), true)
	_, replica := k.logDir(5, topic)
	k.is("the lag in DescribeLogDirs", replica.OffsetLag, 0)

	k.alter(ofBroker(4), remove, leaderRate, "")
	k.alter(ofBroker(5), remove, followerRate, "")
	k.settles(topic, "leader 4 replicas [4 5] isr [4 5]")
	k.is("the copy's size", k.size(5, topic), k.size(4, topic))
}

func aDefaultRateHoldsWhereABrokerHasNone(k *kit) {
	topic := k.topic(on(1), leaderList+"=*", followerList+"=*")
	k.c.Fill(k.t, topic, 32<<20)
	for _, rate := range []string{leaderRate, followerRate} {
		k.override(ofCluster, rate, "102400")
		for _, id := range on(1, 3) {
			k.becomes("a broker's rate", k.config(ofBroker(id), rate), "102400 from DYNAMIC_DEFAULT_BROKER_CONFIG")
		}
	}
	k.reassign(topic, 1, 3)
	k.becomes("the first fetch has passed", func() any { return k.size(3, topic) > 0 }, true)
	time.Sleep(time.Second) // time enough for a free copy; a busy machine cannot make the next line fail
	k.is("the copy is under a quarter done", k.size(3, topic) < 8<<20, true)

	k.override(ofBroker(1), leaderRate, "1000000000")
	k.override(ofBroker(3), followerRate, "1000000000")
	k.settles(topic, "leader 1 replicas [1 3] isr [1 3]")
}
