package conformance

import (
	"testing"

	"ballast/cluster/clustertest"
)

func aChangeOfMinISRStrandsAPartition(k *kit) story {
	topic := k.topic(on(1, 2), minISR+"=2")
	k.write(topic, "a")
	return story{
		bothDown: func() {
			k.becomes("the ELR", k.eligible(topic), "[1 2]")
			k.is("the change", k.alter(ofTopic(topic), set, minISR, "1"), none)
			k.becomes("the ELR", k.eligible(topic), "[]")
		},
		bothBack: func() { k.needsAnUncleanElection(topic, "[1 2]") },
	}
}

func (k *kit) needsAnUncleanElection(topic, replicas string) {
	k.settles(topic, "leader -1 replicas "+replicas+" isr []")
	k.is("a preferred election", k.elect(preferred, topic), preferredNotAvailable)
	k.is("an unclean election", k.elect(unclean, topic), none)
	k.c.WaitInSync(k.t, topic)
}

func overridingMinISRWithTheSameValueClearsTheELR(k *kit) story {
	overridden, inheriting := k.topic(on(2)), k.topic(on(2), minISR+"=1")
	return story{twoDown: func() {
		for topic, change := range map[string]func() code{
			overridden: func() code { return k.alter(ofTopic(overridden), set, minISR, "1") },
			inheriting: func() code { return k.alter(ofTopic(inheriting), remove, minISR, "") },
		} {
			k.becomes("the ELR", k.eligible(topic), "[2]")
			k.is("the change", change(), none)
			k.becomes("the ELR", k.eligible(topic), "[]")
		}
	}}
}

func otherChangesKeepTheELR(k *kit) story {
	topic := k.topic(on(2), minISR+"=1")
	return story{
		twoDown: func() {
			k.is("the value that it has", k.alter(ofTopic(topic), set, minISR, "1"), none)
			k.is("another config", k.alter(ofTopic(topic), set, leaderList, "0:2"), none)
		},
		twoBack: func() { k.settles(topic, "leader 2 replicas [2] isr [2]") },
	}
}

func aCancelIsRefusedWhileTheISRIsEmpty(k *kit) story {
	topic := k.topic(on(2))
	return story{
		twoDown: func() {
			k.is("the move", k.reassign(topic, 2, 3), none)
			k.becomes("the ELR", k.eligible(topic), "[2]")
			k.is("the cancel", k.reassign(topic), invalidAssignment)
			k.is("what is listed", k.move(topic), "[2 3] adding [3] removing []")
		},
		twoBack: func() { k.settles(topic, "leader 2 replicas [2 3] isr [2 3]") },
	}
}

// This needs an outage of its own, since it would strand the other scenarios' partitions.
func settingTheDefaultMinISRClearsEveryELR(k *kit) {
	topic := k.topic(on(1), minISR+"=1")
	k.stop(1)
	k.becomes("the ELR", k.eligible(topic), "[1]")
	k.is("setting the value that the default has", k.alter(ofCluster, set, minISR, "1"), none)
	k.becomes("the ELR of a topic with its own minimum", k.eligible(topic), "[]")
	k.c.Start(k.t, 1)
	k.needsAnUncleanElection(topic, "[1]")
}

// TestConformanceWithoutELR has broker 3 alone start with a minimum ISR of 2, and stops broker 1.
func TestConformanceWithoutELR(t *testing.T) {
	c := start(t, clustertest.Options{Brokers: 3, NoELR: true, NodeSettings: map[int32]map[string]string{3: {minISR: "2"}}})
	k := &kit{t, c}
	strict, lax, lone := k.topic(on(3, 1)), k.topic(on(2, 1)), k.topic(on(1))
	k.stop(1)
	write := func(leader int32, topic string) func() any {
		return func() any { return k.produce(leader, topic, acksAll, batch("a")) }
	}

	k.is("as broker 3 tells it", k.config(ofTopic(lax), minISR)(), "2 from STATIC_BROKER_CONFIG")
	k.becomes("a write to broker 3", write(3, strict), notEnoughReplicas)
	k.becomes("a write to broker 2", write(2, lax), none)
	k.override(ofBroker(3), minISR, "1")
	k.becomes("a write to broker 3, with a dynamic minimum", write(3, strict), none)
	k.is("setting the default", k.alter(ofCluster, set, minISR, "2"), none)
	k.becomes("a write to broker 2, with a default", write(2, lax), notEnoughReplicas)
	k.is("deleting the default", k.alter(ofCluster, remove, minISR, ""), none)

	k.settles(lone, "leader -1 replicas [1] isr [1]")
	k.is("the ELR", k.eligible(lone)(), "[]")
	k.reassign(lone, 1, 2)
	k.is("a cancel while the last in-sync replica is dead", k.reassign(lone), none)
	k.is("a change of its minimum", k.alter(ofTopic(lone), set, minISR, "1"), none)
	c.Start(t, 1)
	k.settles(lone, "leader 1 replicas [1] isr [1]")
}
