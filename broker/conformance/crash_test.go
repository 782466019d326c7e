package conformance

import (
	"testing"

	"github.com/twmb/franz-go/pkg/kmsg"

	"ballast/cluster/clustertest"
)

// runCrash crashes broker 5 while the controller is away, which keeps it in
// the ISR. The controller then returns, and at last the broker is unregistered.
func runCrash(t *testing.T, c *clustertest.Cluster) {
	k := &kit{t, c}
	topic, lone := k.topic(on(3, 4, 5), minISR+"=2"), k.topic(on(5))
	k.write(topic, "a")
	c.WaitInSync(t, topic)
	run := func(scenario func(*kit, string), topic string) {
		t.Run("crash/"+nameOf(scenario), func(t *testing.T) { scenario(&kit{t, c}, topic) })
	}

	c.StopController(t)
	run(leadersServeWithoutAController, topic)
	c.Crash(t, 5)
	run(acksAllWaitsForTheWholeISR, topic)
	c.StartController(t)
	run(aLaggingFollowerLeavesTheISR, topic)
	run(unregisteringSparesNoPartition, lone)
}

func leadersServeWithoutAController(k *kit, topic string) {
	k.write(topic, "b")
	k.is("records", k.read(3, topic), "[a b]")
}

func acksAllWaitsForTheWholeISR(k *kit, topic string) {
	end := k.logEnd(3, topic)
	request := produceRequest(topic, acksAll, encode(batch("c")))
	request.TimeoutMillis = 300
	result, _ := k.submit(3, request)
	k.is("acks=all", result, timedOut)
	k.becomes("the live follower's log end", func() any { return k.logEnd(4, topic) }, end+1)
	k.is("the high watermark", k.highWatermark(3, topic), end)
	k.is("records that can be read", len(k.read(3, topic)), end)
}

func aLaggingFollowerLeavesTheISR(k *kit, topic string) {
	k.write(topic, "d")
	k.settles(topic, "leader 3 replicas [3 4 5] isr [3 4]")
	k.is("brokers that look alive", k.members(), "[1a 2b 3c 4a 5b]")
	k.is("the epoch", k.partition(topic).Epoch, 0)
	k.is("records that can be read", len(k.read(3, topic)), k.logEnd(3, topic))
}

func unregisteringSparesNoPartition(k *kit, topic string) {
	unregister := func() code {
		return code(ask[*kmsg.UnregisterBrokerResponse](k, asked, &kmsg.UnregisterBrokerRequest{BrokerID: 5}).ErrorCode)
	}
	k.is("the holder of the only replica", unregister(), none)
	k.is("the same again", unregister(), brokerIDNotRegistered)
	k.becomes("brokers", k.members, "[1a 2b 3c 4a]")
	k.settles(topic, "leader -1 replicas [5] isr []")
	k.is("a list that keeps it", k.reassign(topic, 5, 3), invalidAssignment)
}
