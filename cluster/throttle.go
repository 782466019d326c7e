package cluster

import (
	"strconv"
	"strings"

	"ballast/cluster/units"
)

// Rate is a throttle rate in force, and where it is set.
type Rate struct {
	BytesPerSecond int64  // zero if there is none
	Source         Source // FromBroker or FromCluster; "" if there is none
}

// ThrottleOn returns the rates in force on a broker, as a leader that sends and as a follower that fetches.
func (s *Snapshot) ThrottleOn(b *Broker) (leader, follower Rate) {
	return s.rateInForce(b.LeaderRate, s.DefaultLeaderRate), s.rateInForce(b.FollowerRate, s.DefaultFollowerRate)
}

func (s *Snapshot) rateInForce(own, inherited int64) Rate {
	switch {
	case own > 0:
		return Rate{own, FromBroker}
	case inherited > 0 && s.Can(DefaultThrottle):
		return Rate{inherited, FromCluster}
	}
	return Rate{}
}

// ThrottleOnCopy is the lower of the rates that hold a replica back while it copies or catches up: its leader's and
// its own broker's. A rate holds only the replicas that the topic's list names.
func (s *Snapshot) ThrottleOnCopy(t *Topic, p *Partition, follower BrokerID) (rate Rate, setOn BrokerID) {
	setOn = NoBroker
	if b := s.Broker(p.Leader); b != nil && listsReplica(t.LeaderThrottled, p.ID, b.ID) {
		if sending, _ := s.ThrottleOn(b); sending.BytesPerSecond > 0 {
			rate, setOn = sending, b.ID
		}
	}
	if b := s.Broker(follower); b != nil && listsReplica(t.FollowerThrottled, p.ID, b.ID) {
		if _, fetching := s.ThrottleOn(b); fetching.BytesPerSecond > 0 && (setOn == NoBroker || fetching.BytesPerSecond < rate.BytesPerSecond) {
			rate, setOn = fetching, b.ID
		}
	}
	return rate, setOn
}

func listsReplica(list string, partition int32, broker BrokerID) bool {
	pair := strconv.Itoa(int(partition)) + ":" + broker.String()
	for item := range strings.SplitSeq(list, ",") {
		if item = strings.TrimSpace(item); item == "*" || item == pair {
			return true
		}
	}
	return false
}

// Describe words a rate that is in force on a broker, as in "2 MiB/s, set as the cluster's default".
func (r Rate) Describe(broker BrokerID) string {
	if r.Source == FromCluster {
		return units.Rate(r.BytesPerSecond) + ", set as the cluster's default"
	}
	return units.Rate(r.BytesPerSecond) + ", set on broker " + broker.String()
}
