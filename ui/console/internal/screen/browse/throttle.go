package browse

import (
	"fmt"

	"ballast/cluster"
)

// throttleOnCopy is a sentence about the throttle that holds back a running replica outside the ISR, or "" if none does.
func throttleOnCopy(s *cluster.Snapshot, t *cluster.Topic, p *cluster.Partition, follower cluster.BrokerID) string {
	if p.InSync(follower) || p.Leaderless() || !s.Runs(p, follower) {
		return ""
	}
	rate, setOn := s.ThrottleOnCopy(t, p, follower)
	if rate.BytesPerSecond == 0 {
		return ""
	}
	return fmt.Sprintf("Broker %d catches up under a throttle of %s.", follower, rate.Describe(setOn))
}

// throttleOnLaggards is throttleOnCopy for the first replica that lags under a throttle.
func throttleOnLaggards(s *cluster.Snapshot) string {
	for t, p := range s.Partitions() {
		if t.LeaderThrottled == "" && t.FollowerThrottled == "" {
			continue
		}
		for _, id := range p.Replicas {
			if held := throttleOnCopy(s, t, p, id); held != "" && t.Lags(p, id) {
				return held
			}
		}
	}
	return ""
}
