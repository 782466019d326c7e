package watch

import (
	"time"

	"ballast/cluster"
)

// everyPoll is what is cheap, or read only for the partitions that are in trouble.
const everyPoll = cluster.Moves | cluster.Members | cluster.Liveness | cluster.Eligible | cluster.Lag | cluster.Retentions

// schedule spaces out the reads whose cost grows with the cluster. In the zero value everything is due.
type schedule struct {
	sizes, configs, groups time.Time
}

func (s *schedule) wanted(now time.Time) cluster.Detail {
	want := everyPoll
	if !now.Before(s.sizes) {
		want |= cluster.RateDetails
	}
	if !now.Before(s.configs) {
		want |= cluster.Configs | cluster.Throttles
	}
	if !now.Before(s.groups) {
		want |= cluster.Groups
	}
	return want
}

// done sets the next due times: sizes every poll up to 5,000 partitions and every 15th at most, configs every 5th
// to 30th. A change of the brokers, the partitions or the set of open moves brings both forward.
func (s *schedule) done(query cluster.Query, got *cluster.Snapshot, at time.Time, interval time.Duration) {
	scale := 1 + got.PartitionCount()/5000
	after := func(polls int) time.Time { return at.Add(time.Duration(polls)*interval - interval/2) }
	if query.Wants(cluster.Sizes) {
		s.sizes = after(min(scale, 15))
	}
	if query.Wants(cluster.Configs) {
		s.configs = after(min(5*scale, 30))
	}
	if query.Wants(cluster.Groups) {
		s.groups = at.Add(restAfterGroups(got))
	}
	if query.Previous != nil && outline(query.Previous) != outline(got) {
		soon := after(min(scale, 5))
		s.sizes, s.configs = earliest(s.sizes, soon), earliest(s.configs, soon)
	}
}

func earliest(a, b time.Time) time.Time {
	if a.Before(b) {
		return a
	}
	return b
}

// shape is what tells that sizes, cordons or throttles have probably changed.
type shape struct {
	alive, silent, partitions int
	moving                    bool
}

func outline(s *cluster.Snapshot) shape {
	var o shape
	for i := range s.Brokers {
		if s.Brokers[i].Alive {
			o.alive++
		}
		if s.Brokers[i].Unreachable != "" {
			o.silent++
		}
	}
	for _, p := range s.Partitions() {
		o.partitions++
		o.moving = o.moving || p.Move != nil
	}
	return o
}
