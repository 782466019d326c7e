package cluster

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
