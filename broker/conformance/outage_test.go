package conformance

import (
	"slices"
	"testing"

	"github.com/twmb/franz-go/pkg/kmsg"

	"ballast/cluster/clustertest"
)

// story is what a scenario does at each stage of one outage, which all share
// because restarting Apache Kafka is slow. Broker 2 stops, then 1. Broker 2,
// which has missed the most, is the first to return.
type story struct{ twoDown, bothDown, twoBack, bothBack func() }

var outageScenarios = []func(*kit) story{
	aStoppedBrokerIsFenced,
	leadershipMovesOnAndReturnsOnlyByElection,
	underMinISRWritesFailAndReadsFreeze,
	anEligibleReplicaLeadsWhenTheISRIsEmpty,
	aCleanElectionWaitsForTheLastInSyncReplica,
	anUncleanElectionTruncatesTheLongerLog,
	aTopicMayAllowUncleanElections,
	aMoveToAStoppedBrokerWaitsForIt,
	aCancelDropsNewReplicasButKeepsTheOrder,
	aSecondMoveStartsFromTheWidenedList,
	growingASingleReplicaBlocksWrites,
	aStoppedReplicaBlocksShrinkingButNotGrowing,
	aChangeOfMinISRStrandsAPartition,
	overridingMinISRWithTheSameValueClearsTheELR,
	otherChangesKeepTheELR,
	aCancelIsRefusedWhileTheISRIsEmpty,
}

func runOutage(t *testing.T, c *clustertest.Cluster) {
	k := &kit{t, c}
	var stories []story
	for _, scenario := range outageScenarios {
		stories = append(stories, scenario(k))
	}
	stage := func(name string, part func(story) func()) {
		c.WaitApplied(t)
		for i, s := range stories {
			if play := part(s); play != nil {
				t.Run(nameOf(outageScenarios[i])+"/"+name, func(t *testing.T) {
					k.t = t
					play()
				})
			}
		}
	}
	c.Stop(t, 2)
	stage("two down", func(s story) func() { return s.twoDown })
	c.Stop(t, 1)
	stage("both down", func(s story) func() { return s.bothDown })
	c.Start(t, 2)
	stage("two back", func(s story) func() { return s.twoBack })
	c.Start(t, 1)
	stage("both back", func(s story) func() { return s.bothBack })
}

func aStoppedBrokerIsFenced(k *kit) story {
	topic := k.topic(on(3, 2))
	return story{twoDown: func() {
		k.is("brokers in Metadata", k.members(), "[1a 3c 4a 5b]")
		k.is("offline replicas", k.metadata(topic).Topics[0].Partitions[0].OfflineReplicas, "[2]")
		all := ask[*kmsg.DescribeClusterResponse](k, asked, &kmsg.DescribeClusterRequest{Version: 2, EndpointType: 1, IncludeFencedBrokers: true}).Brokers
		fenced := slices.DeleteFunc(all, func(b kmsg.DescribeClusterResponseBroker) bool { return !b.IsFenced })
		k.is("fenced brokers", []any{len(fenced), fenced[0].NodeID, *fenced[0].Rack}, "[1 2 b]")
		k.is("it is chosen for a new topic", slices.Contains(slices.Concat(k.placed(10, 3)...), 2), false)
	}}
}

func leadershipMovesOnAndReturnsOnlyByElection(k *kit) story {
	topic := k.topic(on(2, 4, 3))
	k.write(topic, "a")
	return story{
		twoDown: func() {
			k.settles(topic, "leader 4 replicas [2 4 3] isr [3 4]")
			k.is("a preferred election", k.elect(preferred, topic), preferredNotAvailable)
			k.write(topic, "b")
		},
		twoBack: func() {
			k.settles(topic, "leader 4 replicas [2 4 3] isr [2 3 4]")
			k.is("a preferred election", k.elect(preferred, topic), none)
			k.settles(topic, "leader 2 replicas [2 4 3] isr [2 3 4]")
			k.becomes("records", func() any { return k.read(2, topic) }, "[a b]")
		},
	}
}

func underMinISRWritesFailAndReadsFreeze(k *kit) story {
	topic := k.topic(on(3, 2), minISR+"=2")
	k.write(topic, "a")
	return story{
		twoDown: func() {
			k.is("acks=all", k.produce(3, topic, acksAll, batch("refused")), notEnoughReplicas)
			k.is("acks=1", k.produce(3, topic, 1, batch("b")), none)
			k.is("log end and high watermark", []int64{k.logEnd(3, topic), k.highWatermark(3, topic)}, "[2 1]")
			k.is("records", k.read(3, topic), "[a]")
		},
		twoBack: func() { k.becomes("records", func() any { return k.read(3, topic) }, "[a b]") },
	}
}

func anEligibleReplicaLeadsWhenTheISRIsEmpty(k *kit) story {
	topic := k.topic(on(1, 2), minISR+"=2")
	k.write(topic, "a")
	return story{
		twoDown: func() { k.becomes("the ELR", k.eligible(topic), "[2]") },
		bothDown: func() {
			k.settles(topic, "leader -1 replicas [1 2] isr []")
			k.becomes("the ELR", k.eligible(topic), "[1 2]")
		},
		twoBack: func() {
			k.settles(topic, "leader 2 replicas [1 2] isr [2]")
			k.becomes("the ELR", k.eligible(topic), "[1]")
		},
		bothBack: func() {
			k.becomes("the ELR", k.eligible(topic), "[]")
			k.becomes("records", func() any { return k.read(2, topic) }, "[a]")
		},
	}
}

func aCleanElectionWaitsForTheLastInSyncReplica(k *kit) story {
	topic := k.topic(on(1, 2))
	return story{
		twoDown: func() { k.write(topic, "a") },
		bothDown: func() {
			k.is("the error in Metadata", code(k.metadata(topic).Topics[0].Partitions[0].ErrorCode), leaderNotAvailable)
			k.is("an unclean election", k.elect(unclean, topic), noEligibleLeader)
		},
		twoBack: func() { k.settles(topic, "leader -1 replicas [1 2] isr []") },
		bothBack: func() {
			k.settles(topic, "leader 1 replicas [1 2] isr [1 2]")
			k.becomes("records", func() any { return k.read(1, topic) }, "[a]")
		},
	}
}

func anUncleanElectionTruncatesTheLongerLog(k *kit) story {
	topic := k.topic(on(1, 2))
	k.write(topic, "a")
	return story{
		twoDown: func() { k.write(topic, "lost", "lost", "lost") },
		twoBack: func() {
			k.is("an unclean election", k.elect(unclean, topic), none)
			k.settles(topic, "leader 2 replicas [1 2] isr [2]")
			k.write(topic, "b")
			request, partition := fetchRequest(topic, 2)
			partition.LastFetchedEpoch = 0
			diverging := k.fetch(2, request).DivergingEpoch
			k.is("where a reader of the old log is sent", []any{diverging.Epoch, diverging.EndOffset}, "[0 1]")
		},
		bothBack: func() {
			k.settles(topic, "leader 2 replicas [1 2] isr [1 2]")
			k.is("the old leader's log end", k.logEnd(1, topic), 2)
			k.becomes("its records", func() any { return k.read(1, topic) }, "[a b]")
		},
	}
}

func aTopicMayAllowUncleanElections(k *kit) story {
	topic := k.topic(on(1, 2), "unclean.leader.election.enable=true")
	return story{
		twoDown: func() { k.write(topic, "lost") },
		twoBack: func() {
			k.settles(topic, "leader 2 replicas [1 2] isr [2]")
			k.is("the log end", k.logEnd(k.leader(topic), topic), 0)
		},
	}
}
