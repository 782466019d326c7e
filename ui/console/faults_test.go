package console

import (
	"strings"
	"testing"

	"ballast/cluster"
)

func TestABrokerThatDoesNotAnswerIsNeitherUpNorDown(t *testing.T) {
	s := sample()
	s.Broker(3).Unreachable = "connection refused"
	r := newRig(t, showing(s), Options{})
	r.shows("Health unknown", "1 broker silent", "5/6 up", "Broker 3 is listed as running, but not answering.").lacks("DOWN").lacks("ealthy")
	r.keys("3").shows("c ? 1/2 up")
	r.keys("2").shows("› 3 c ? no answer").keys("enter").shows("does not answer. Connection refused.")
}

func TestConnectionErrorsLeaveRoomForTheMainFacts(t *testing.T) {
	s := degraded().reading.Snapshot
	for _, id := range (ids{2, 3}) {
		s.Broker(id).Unreachable = "timed out"
		reason := "broker " + id.String() + " did not answer. " + strings.Repeat("Check the network. ", 14)
		s.Gaps = append(s.Gaps, cluster.Gap{Detail: cluster.Sizes, Broker: id, Reason: reason})
	}
	newRig(t, showing(s), Options{}).shows("broker 2 did not answer", "broker 3 did not answer", "Rack c")
	header, _, _ := strings.Cut(newRig(t, degraded(), Options{}).text(), "\n")
	if !strings.Contains(header, "21 under-replicated") {
		t.Errorf("the header is %q", header)
	}
}

func TestADeadVoterIsNamed(t *testing.T) {
	r := newRig(t, deadVoter(), Options{}).shows("1 voter down", "Degraded", "Controller 102 is down or behind.", "Bring back controller 102")
	r.lacks("fewer copies")
}

func TestAFailedLogDirectoryIsNamedWithItsPath(t *testing.T) {
	r := newRig(t, failedDisk(), Options{}).shows("1 disk failed", "Broker 5 has a failed log directory (/data/b).", "replace the disk of broker 5")
	r.lacks("disk and network").keys("2").shows("› 5 b ✖ disk failed").keys("enter").shows("/data/b").keys("enter").shows("5 b ✖ disk failed")
}

func TestAnUnknownControllerIsNotAMissingOne(t *testing.T) {
	s := sample()
	s.Controller = cluster.Maybe[cluster.BrokerID]{}
	newRig(t, showing(s), Options{}).shows("controller unknown", "The controller is unknown.").lacks("o controller")
}

func TestAnUnknownLeaderIsOfferedNoUncleanElection(t *testing.T) {
	r := newRig(t, unnamedLeaders(), Options{}).shows("The leaders of some partitions are unknown.").lacks("Outage").lacks("last resort")
	r.keys("5 /orders:0 enter").shows("orders:0 unknown").lacks("unclean").keys("E").shows("may have a leader").lacks("Offline partitions")
	r.keys("enter").shows("Whether reads and writes work is unknown", "no listener").lacks("unclean").keys("E E").shows("may have a leader")
}

func TestAnOutageShowsBesideUnknownLeaders(t *testing.T) {
	s := unnamedLeaders().reading.Snapshot
	_, p := s.Partition(cluster.PartitionID{Topic: "payments", Partition: 0})
	p.Leader, p.LeaderUnknown = cluster.NoBroker, false
	r := newRig(t, showing(s), Options{}).shows("some offline", "Outage Some partitions cannot be read or written.")
	r.keys("5 /orders:0 enter space esc esc").keys("g space /orders:0 enter space / ctrl+u enter g E").shows("Partitions payments:0 │")
}

func TestADemotedBrokerShowsAsDemoted(t *testing.T) {
	s := sample()
	s.Broker(2).Demoted = true
	newRig(t, showing(s), Options{}).shows("Broker 2 is demoted.").keys("2 j").shows("2 b → up, demoted", "P promote")
}

func TestTheThrottleInForceIsNamedWithItsSource(t *testing.T) {
	const held = "Broker 6 catches up under a throttle of 1 MiB/s, set as the cluster's default."
	r := newRig(t, throttled(), Options{}).shows(held, "press 7").lacks("disk and network")
	r.keys("5 enter").shows(held).keys("2 enter").shows("As follower: 1 MiB/s, set as the cluster's default.")

	s := throttled().reading.Snapshot
	s.Broker(6).FollowerRate = 4 * mib
	newRig(t, showing(s), Options{}).shows("throttle of 4 MiB/s, set on broker 6.")
	s.Topic("orders").FollowerThrottled = "1:6" // the rate holds only the replicas that are listed
	newRig(t, showing(s), Options{}).shows("disk and network of broker 6. Press 8").lacks("throttle")
}

func TestMinISRIsTheOneThatTheLeaderEnforces(t *testing.T) {
	s := sample()
	for i := range s.Brokers {
		s.Brokers[i].MinISR = cluster.Known(2)
	}
	s.Broker(4).MinISR = cluster.Known(1)
	for i := range s.Topic("inventory").Partitions {
		s.Topic("inventory").Partitions[i].Replicas, s.Topic("inventory").Partitions[i].ISR, s.Topic("inventory").Partitions[i].Leader = ids{1}, ids{1}, 1
	}
	r := newRig(t, showing(s), Options{}).keys("4").shows("orders 12 3 1-2 by leader", "inventory 6 1 1 RF")
	r.keys("5 /orders:0 enter enter").shows("min ISR 1 (source: broker)")
}

func TestTheMinISROfAnOfflineTopicIsNotSuggested(t *testing.T) {
	r := newRig(t, outage(), Options{}).keys("4 /orders enter").shows("s scale").lacks("m min ISR")
	r.keys("esc /payments enter").shows("m min ISR")
}

func TestTheServersOwnVerdictIsShown(t *testing.T) {
	s := sample()
	s.Flavor, s.Server = cluster.Redpanda, cluster.Server{
		Faults: []string{"Broker 1 is low on disk space."}, InRecoveryMode: ids{2}, Maintenance: &cluster.Handover{Broker: 3, Left: cluster.Known(5)},
	}
	s.Broker(3).Membership = cluster.Maintenance
	r := newRig(t, showing(s), Options{}).shows("Unhealthy", "Broker 1 is low on disk space.", "Broker 2 is in recovery mode.")
	r.keys("2").shows("2 b ✖ recovery mode").keys("/maintenance enter enter").shows("leadership of 5 partitions")
}

func TestABrokerThatVotesIsNotCountedTwice(t *testing.T) {
	s := withStopped(sample(), 2)
	s.Flavor = cluster.Redpanda
	newRig(t, showing(s), Options{}).shows("Broker 2 is down").lacks("Controller 2").lacks("voter")
}

func TestWhatIfAControllerStopped(t *testing.T) {
	r := newRig(t, deadVoter(), Options{}).keys(":whatif space 100 enter").shows("What if controller 100 stopped", "Not safe", "quorum would be lost")
	r.keys(":whatif space 102 enter").shows("Controller 102 is down already.")
	r.keys(":whatif space 103 enter enter").shows("there is no broker or controller 103")
}

// withSingleCopy has one topic that lies on broker 1 alone.
func withSingleCopy() *standIn {
	s := sample()
	for i := range s.Topic("inventory").Partitions {
		p := &s.Topic("inventory").Partitions[i]
		p.Replicas, p.ISR, p.Leader = ids{1}, ids{1}, 1
	}
	return showing(s)
}

func TestWhatIfGivesARemedyAndTakesAnExclusion(t *testing.T) {
	const accepted = "Safe for the topics that are not excluded. In the excluded topics, 6 partitions would go offline."
	r := newRig(t, withSingleCopy(), Options{}).keys("2").shows("6 would go offline").keys("w").shows("Not safe: 6 partitions would go offline.")
	r.shows("Give inventory enough replicas", "whatif --stop 1 --exclude inventory").keys("N").shows("Plan:", "inventory", "Ready").keys("esc")
	r.keys("e tab ( enter").shows("is not a regular expression").keys("inv.* enter").shows(accepted, "Excluded: inv.*", "inventory:0")
	r.keys("esc").shows("IF STOPPED").keys(":whatif space 1 space --exclude space inventory enter").shows(accepted)
}

func TestWhatIfListsPartitionsThatAreHurtAlready(t *testing.T) {
	r := newRig(t, degraded(), Options{}).keys(":whatif space 6 enter").shows("would lose another running replica")
	r.keys("/orders:0 enter").shows("› orders:0")
}

func TestOverviewNamesWhatWillBecomeAnOutage(t *testing.T) {
	newRig(t, busy(), Options{}).shows("Healthy", "Traffic is uneven: broker", "Press b to rebalance.")
	newRig(t, jbod(), Options{}).shows("A disk is filling up: 2:")
	newRig(t, healthy(), Options{}).lacks("Risk")
}
