package conformance

// A stopped target holds a move open for as long as a scenario needs.

func aMoveToAStoppedBrokerWaitsForIt(k *kit) story {
	topic := k.topic(on(3, 4, 5))
	return story{
		twoDown: func() {
			for _, attempt := range []string{"the move", "the same again"} {
				k.is(attempt, k.reassign(topic, 2, 5, 4), none)
				k.is("what is listed", k.move(topic), "[2 5 4 3] adding [2] removing [3]")
			}
			k.settles(topic, "leader 3 replicas [2 5 4 3] isr [3 4 5]")
		},
		twoBack: func() { k.settles(topic, "leader 2 replicas [2 5 4] isr [2 4 5]") },
	}
}

func aCancelDropsNewReplicasButKeepsTheOrder(k *kit) story {
	topic := k.topic(on(3, 4))
	return story{twoDown: func() {
		k.reassign(topic, 2, 5, 4)
		k.settles(topic, "leader 3 replicas [2 5 4 3] isr [3 4 5]")
		k.is("the cancel", k.reassign(topic), none)
		k.settles(topic, "leader 3 replicas [4 3] isr [3 4]")
		k.becomes("the replica that had caught up", func() any { return k.size(5, topic) }, -1)
	}}
}

func aSecondMoveStartsFromTheWidenedList(k *kit) story {
	topic := k.topic(on(3, 4))
	return story{bothDown: func() {
		k.reassign(topic, 3, 1)
		k.reassign(topic, 3, 2)
		k.is("what is listed", k.move(topic), "[3 2 1 4] adding [2] removing [1 4]")
		k.reassign(topic)
		k.settles(topic, "leader 3 replicas [3 1 4] isr [3 4]")
	}}
}

func growingASingleReplicaBlocksWrites(k *kit) story {
	topic := k.topic(on(3), minISR+"=2")
	write := func() any { return k.produce(3, topic, acksAll, batch("a")) }
	return story{twoDown: func() {
		k.is("before", write(), none)
		k.reassign(topic, 3, 2)
		k.settles(topic, "leader 3 replicas [3 2] isr [3]")
		k.becomes("during", func() any {
			request := produceRequest(topic, acksAll, encode(batch("a")))
			request.TimeoutMillis = 100
			result, _ := k.submit(3, request)
			return result
		}, notEnoughReplicas)
		k.alter(ofTopic(topic), set, minISR, "1")
		k.becomes("with the minimum lowered", write, none)
	}}
}

func aStoppedReplicaBlocksShrinkingButNotGrowing(k *kit) story {
	topic := k.topic(on(3, 2))
	return story{
		twoDown: func() {
			k.reassign(topic, 3, 2, 4)
			k.becomes("after growing", func() any { return k.move(topic) }, "none")
			k.reassign(topic, 3, 2)
			k.is("after shrinking", k.move(topic), "[3 2 4] adding [] removing [4]")
		},
		twoBack: func() { k.settles(topic, "leader 3 replicas [3 2] isr [2 3]") },
	}
}
