package conformance

import "slices"

var configScenarios = []func(*kit){
	topicsInheritWithTheSourceTold,
	minISRIsAClusterDefault,
	listsAreEditedItemByItem,
	badConfigsAreRefused,
	aBrokerChangesOnlyItsOwnConfigs,
	aCordonedBrokerGetsNoAssignment,
}

func topicsInheritWithTheSourceTold(k *kit) {
	const own, inherited = "max.message.bytes", "message.max.bytes"
	topic := ofTopic(k.topic(on(1)))
	k.becomes("built in", k.config(topic, own), "1048588 from DEFAULT_CONFIG")
	k.override(ofCluster, inherited, "2000000")
	k.becomes("from the cluster", k.config(topic, own), "2000000 from DYNAMIC_DEFAULT_BROKER_CONFIG")
	k.override(ofBroker(asked), inherited, "3000000")
	k.becomes("from the broker asked", k.config(topic, own), "3000000 from DYNAMIC_BROKER_CONFIG")
	k.alter(topic, set, own, "4000000")
	k.becomes("its own", k.config(topic, own), "4000000 from DYNAMIC_TOPIC_CONFIG")
	k.alter(topic, remove, own, "")
	k.becomes("inherited again", k.config(topic, own), "3000000 from DYNAMIC_BROKER_CONFIG")
	k.becomes("from the broker's file", k.config(ofBroker(1), "replica.lag.time.max.ms"), "5000 from STATIC_BROKER_CONFIG")
}

func minISRIsAClusterDefault(k *kit) {
	topic := ofTopic(k.topic(on(1)))
	k.becomes("at first", k.config(topic, minISR), "1 from DYNAMIC_DEFAULT_BROKER_CONFIG")
	k.is("setting it on a broker", k.alter(ofBroker(1), set, minISR, "2"), invalidConfig)
	k.is("deleting it on a broker", k.alter(ofBroker(1), remove, minISR, ""), invalidConfig)
	k.is("deleting the default", k.alter(ofCluster, remove, minISR, ""), invalidConfig)
	for _, value := range []string{"2", "1"} {
		k.is("changing the default", k.alter(ofCluster, set, minISR, value), none)
		k.becomes("an existing topic", k.config(topic, minISR), value+" from DYNAMIC_DEFAULT_BROKER_CONFIG")
	}
}

func listsAreEditedItemByItem(k *kit) {
	topic := ofTopic(k.topic(on(1)))
	list := k.config(topic, leaderList)
	k.alter(topic, add, leaderList, "0:1,0:2")
	k.alter(topic, add, leaderList, "0:2,0:3")
	k.becomes("appended", list, "0:1,0:2,0:3 from DYNAMIC_TOPIC_CONFIG")
	k.alter(topic, subtract, leaderList, "0:2,0:9")
	k.becomes("subtracted", list, "0:1,0:3 from DYNAMIC_TOPIC_CONFIG")
	k.alter(topic, subtract, leaderList, "0:1,0:3")
	k.becomes("emptied", list, " from DYNAMIC_TOPIC_CONFIG")
	k.alter(topic, remove, leaderList, "")
	k.becomes("deleted", list, " from DEFAULT_CONFIG")
}

func badConfigsAreRefused(k *kit) {
	topic := ofTopic(k.topic(on(1), leaderList+"=*"))
	k.is("an unknown name", k.alter(topic, set, "no.such.config", "1"), invalidConfig)
	k.is("not a number", k.alter(topic, set, minISR, "two"), invalidConfig)
	k.is("out of range", k.alter(topic, set, minISR, "0"), invalidConfig)
	k.is("appending to a number", k.alter(topic, add, minISR, "1"), invalidConfig)
	k.is("a pair beside a star", k.alter(topic, add, leaderList, "0:1"), invalidConfig)
	k.is("changing an unknown topic", k.alter(ofTopic("no-such-topic"), set, minISR, "1"), unknownPartition)
	k.is("describing one", k.config(ofTopic("no-such-topic"), minISR)(), unknownPartition)
}

func aBrokerChangesOnlyItsOwnConfigs(k *kit) {
	misdirected := ofBroker(1)
	misdirected.via = 2
	k.is("changing", k.alter(misdirected, set, leaderRate, "1000"), invalidRequest)
	k.is("describing", k.config(misdirected, leaderRate)(), invalidRequest)
}

func aCordonedBrokerGetsNoAssignment(k *kit) {
	topic := k.topic(on(1, 4))
	cordoned := func() any {
		dir, _ := k.logDir(4, topic)
		return dir.IsCordoned
	}
	k.override(ofBroker(4), cordon, "*")
	k.becomes("its log directory is cordoned", cordoned, true)
	k.becomes("a list that keeps it", func() any { return k.reassign(topic, 1, 4) }, invalidAssignment)
	k.is("a new topic that names it", k.create(k.c.TopicName(k.t), -1, -1, on(4)), invalidAssignment)
	k.is("it is chosen for a new topic", slices.Contains(slices.Concat(k.placed(10, 3)...), 4), false)
	k.write(topic, "a")
	k.is("its replica's log end", k.logEnd(4, topic), 1)

	k.alter(ofBroker(4), remove, cordon, "")
	k.becomes("its log directory is cordoned", cordoned, false)
	k.becomes("a list that keeps it", func() any { return k.reassign(topic, 4, 1) }, none)
}
