package progress

import (
	"strconv"
	"strings"

	"ballast/cluster"
)

// Limit is a throttle that is in force on a copy.
type Limit struct {
	BytesPerSecond int64            `json:"bytes_per_second"`
	Broker         cluster.BrokerID `json:"broker"` // that obeys it
	Source         cluster.Source   `json:"source"` // the broker itself, or the cluster's default
}

func (l Limit) String() string {
	return cluster.Rate{BytesPerSecond: l.BytesPerSecond, Source: l.Source}.Describe(l.Broker)
}

// throttles finds the throttles in one snapshot. Unlike Snapshot.ThrottleOnCopy it parses each list only once, since
// thousands of open moves may share one.
type throttles struct {
	snap  *cluster.Snapshot
	lists map[string]map[string]bool
}

func (th throttles) listed(list string, p *cluster.Partition, id cluster.BrokerID) bool {
	pairs, parsed := th.lists[list]
	if !parsed {
		pairs = map[string]bool{}
		for pair := range strings.SplitSeq(list, ",") {
			pairs[strings.TrimSpace(pair)] = true
		}
		th.lists[list] = pairs
	}
	return pairs["*"] || pairs[strconv.Itoa(int(p.ID))+":"+id.String()]
}

func (th throttles) onLeader(t *cluster.Topic, p *cluster.Partition) *Limit {
	b := th.snap.Broker(p.Leader)
	if b == nil || !th.listed(t.LeaderThrottled, p, b.ID) {
		return nil
	}
	rate, _ := th.snap.ThrottleOn(b)
	return limitOf(b.ID, rate)
}

func (th throttles) onFollower(t *cluster.Topic, p *cluster.Partition, id cluster.BrokerID) *Limit {
	b := th.snap.Broker(id)
	if b == nil || !th.listed(t.FollowerThrottled, p, id) {
		return nil
	}
	_, rate := th.snap.ThrottleOn(b)
	return limitOf(id, rate)
}

func (th throttles) lowest(t *cluster.Topic, p *cluster.Partition, followers []cluster.BrokerID) *Limit {
	if len(followers) == 0 {
		return nil
	}
	lowest := th.onLeader(t, p)
	for _, id := range followers {
		if l := th.onFollower(t, p, id); l != nil && (lowest == nil || l.BytesPerSecond < lowest.BytesPerSecond) {
			lowest = l
		}
	}
	return lowest
}

func limitOf(id cluster.BrokerID, rate cluster.Rate) *Limit {
	if rate.BytesPerSecond == 0 {
		return nil
	}
	return &Limit{rate.BytesPerSecond, id, rate.Source}
}
