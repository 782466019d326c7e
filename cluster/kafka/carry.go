package kafka

import (
	"slices"

	"ballast/cluster"
)

// carryOver copies from the previous snapshot the costly facts that are not being read this time.
func (r *reading) carryOver() {
	previous, s := r.query.Previous, r.snap
	if previous == nil {
		return
	}
	carried := (cluster.Members | cluster.Sizes | cluster.Configs | cluster.Throttles) &^ r.query.Want
	for _, gap := range previous.Gaps {
		if gap.Detail&carried != 0 && (gap.Broker == cluster.NoBroker || s.Alive(gap.Broker)) {
			r.gaps.Lock()
			s.Gaps = append(s.Gaps, gap)
			r.gaps.Unlock()
		}
	}
	if carried&cluster.Members != 0 {
		s.Version, s.Controller, s.Voters = previous.Version, previous.Controller, previous.Voters
	}
	s.SizedAt, s.DefaultMinISR = previous.SizedAt, previous.DefaultMinISR
	for i := range s.Brokers {
		if b, was := &s.Brokers[i], previous.Broker(s.Brokers[i].ID); was != nil && b.Alive {
			carryBroker(b, was, carried)
		}
	}
	for i := range s.Topics {
		if t, was := &s.Topics[i], r.earlier(&s.Topics[i]); was != nil {
			carryTopic(t, was, carried)
		}
	}
}

// earlier returns the same topic in the previous snapshot, or nil.
func (r *reading) earlier(t *cluster.Topic) *cluster.Topic {
	if r.query.Previous == nil {
		return nil
	}
	if was := r.query.Previous.Topic(t.Name); was != nil && was.UID == t.UID {
		return was
	}
	return nil
}

func carryBroker(b, was *cluster.Broker, carried cluster.Detail) {
	b.Version = was.Version
	if was.Membership == cluster.Cordoned {
		b.Membership = cluster.Cordoned // until the broker says otherwise
	}
	if carried&cluster.Sizes != 0 {
		b.DiskTotal, b.DiskFree, b.OfflineDirs, b.Stored = was.DiskTotal, was.DiskFree, was.OfflineDirs, was.Stored
	}
	if carried&cluster.Throttles != 0 {
		b.LeaderRate, b.FollowerRate = was.LeaderRate, was.FollowerRate
	}
}

func carryTopic(t, was *cluster.Topic, carried cluster.Detail) {
	if carried&cluster.Configs != 0 {
		t.MinISR, t.MinISRSource, t.Unclean = was.MinISR, was.MinISRSource, was.Unclean
		t.LeaderThrottled, t.FollowerThrottled = was.LeaderThrottled, was.FollowerThrottled
	}
	for i := range t.Partitions {
		p := &t.Partitions[i]
		old := was.Partition(p.ID)
		if old == nil {
			continue
		}
		if p.Leader == cluster.NoBroker {
			// Nothing is written without a leader, so these still hold.
			p.Size, p.HighWatermark = old.Size, old.HighWatermark
		}
		if carried&cluster.Sizes != 0 {
			p.Size, p.Logs = old.Size, lastingLogs(p, old)
		}
	}
}

// lastingLogs keeps the sizes of replicas that were in sync. Log ends, and copies under way, go stale too quickly.
func lastingLogs(p, old *cluster.Partition) []cluster.Log {
	fleeting := func(log cluster.Log) bool { return !p.Has(log.Broker) || old.Adding(log.Broker) }
	if !slices.ContainsFunc(old.Logs, func(log cluster.Log) bool { return log.End.Known || fleeting(log) }) {
		return old.Logs
	}
	logs := slices.DeleteFunc(slices.Clone(old.Logs), fleeting)
	for i := range logs {
		logs[i].End = cluster.Maybe[int64]{}
	}
	return logs
}
