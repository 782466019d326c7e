package conformance

import (
	"errors"
	"net"
	"syscall"
	"testing"

	"github.com/twmb/franz-go/pkg/kmsg"

	"ballast/cluster/clustertest"
)

// TestConformanceInACrash crashes broker 1 while the controller is away, which
// keeps it in the ISR. The controller then returns, and the broker is unregistered.
func TestConformanceInACrash(t *testing.T) {
	// With so long a session, only lag can take a crashed follower out of the ISR.
	c := start(t, clustertest.Options{Brokers: 3, Settings: map[string]string{"broker.session.timeout.ms": "3600000"}})
	k := &kit{t, c}
	topic, lone := k.topic(on(3, 2, 1), minISR+"=2"), k.topic(on(1))
	k.write(topic, "a")
	c.WaitInSync(t, topic)
	run := func(scenario func(*kit, string), topic string) {
		t.Run(nameOf(scenario), func(t *testing.T) { scenario(&kit{t, c}, topic) })
	}

	c.StopController(t)
	run(leadersServeWithoutAController, topic)
	c.Crash(t, 1)
	run(acksAllWaitsForTheWholeISR, topic)
	c.StartController(t)
	run(aLaggingFollowerLeavesTheISR, topic)
	run(aCrashedBrokerIsListedUntilItsSessionEnds, lone)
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
	k.becomes("the live follower's log end", func() any { return k.logEnd(2, topic) }, end+1)
	k.is("the high watermark", k.highWatermark(3, topic), end)
	k.is("records that can be read", len(k.read(3, topic)), end)
}

func aLaggingFollowerLeavesTheISR(k *kit, topic string) {
	k.write(topic, "d")
	k.settles(topic, "leader 3 replicas [3 2 1] isr [2 3]")
	k.is("brokers that look alive", k.members(), "[1a 2b 3c]")
	k.is("the epoch", k.partition(topic).Epoch, 0)
	k.is("records that can be read", len(k.read(3, topic)), k.logEnd(3, topic))
}

func aCrashedBrokerIsListedUntilItsSessionEnds(k *kit, topic string) {
	_, err := net.Dial("tcp", k.c.Addr(1))
	k.is("its port refuses connections", errors.Is(err, syscall.ECONNREFUSED), true)
	k.is("brokers that look alive", k.members(), "[1a 2b 3c]")
	k.settles(topic, "leader 1 replicas [1] isr [1]")
}

func unregisteringSparesNoPartition(k *kit, topic string) {
	unregister := func() code {
		return code(ask[*kmsg.UnregisterBrokerResponse](k, asked, &kmsg.UnregisterBrokerRequest{BrokerID: 1}).ErrorCode)
	}
	k.is("the holder of the only replica", unregister(), none)
	k.is("the same again", unregister(), brokerIDNotRegistered)
	k.becomes("brokers", k.members, "[2b 3c]")
	k.settles(topic, "leader -1 replicas [1] isr []")
	k.is("a list that keeps it", k.reassign(topic, 1, 3), invalidAssignment)
}
