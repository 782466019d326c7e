package kafka

import (
	"slices"

	"ballast/cluster"
)

// reusePrevious copies from the previous snapshot the costly facts that are not being read this time.
func (r *reading) reusePrevious() {
	previous, s := r.query.Previous, r.snap
	if previous == nil {
		return
	}
	reused := r.reusable()
	for _, gap := range previous.Gaps {
		if gap.Detail&reused != 0 && (gap.Broker == cluster.NoBroker || s.Alive(gap.Broker)) {
			r.addGap(gap)
		}
	}
	if reused&cluster.Members != 0 {
		s.Version, s.Controller, s.Voters, s.MetadataLog = previous.Version, previous.Controller, previous.Voters, previous.MetadataLog
	}
	s.SizedAt, s.DefaultMinISR = previous.SizedAt, previous.DefaultMinISR
	s.DefaultLeaderRate, s.DefaultFollowerRate, s.DefaultDirRate = previous.DefaultLeaderRate, previous.DefaultFollowerRate, previous.DefaultDirRate
	if reused&cluster.Sizes != 0 {
		s.LogDirs = slices.DeleteFunc(slices.Clone(previous.LogDirs), func(dir cluster.LogDir) bool { return !s.Alive(dir.Broker) })
		s.Strays = previous.Strays
	}
	for i := range s.Brokers {
		if b, was := &s.Brokers[i], previous.Broker(s.Brokers[i].ID); was != nil && b.Alive {
			reuseBroker(b, was, reused)
		}
	}
	for i := range s.Topics {
		if t, was := &s.Topics[i], r.earlier(&s.Topics[i]); was != nil {
			reuseTopic(t, was, reused)
		}
	}
}

// reusable is the details that this reading does not bring anew, whether for their own sake or along with another.
func (r *reading) reusable() cluster.Detail {
	reused := (cluster.Members | surveyed) &^ r.query.Want
	if r.query.Wants(ownSettings) {
		reused &^= cluster.Throttles
	}
	if r.query.Wants(surveyed) {
		reused &^= cluster.Liveness
	}
	return reused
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

// earlierLogs returns the partition's logs in the previous snapshot.
func (r *reading) earlierLogs(t *cluster.Topic, p *cluster.Partition) []cluster.Log {
	if was := r.earlier(t); was != nil {
		if old := was.Partition(p.ID); old != nil {
			return old.Logs
		}
	}
	return nil
}

// earlierBroker returns the broker in the previous snapshot, or nil.
func (r *reading) earlierBroker(id cluster.BrokerID) *cluster.Broker {
	if r.query.Previous == nil {
		return nil
	}
	return r.query.Previous.Broker(id)
}

func reuseBroker(b, was *cluster.Broker, reused cluster.Detail) {
	b.Version = was.Version
	if was.Membership == cluster.Cordoned {
		b.Membership = cluster.Cordoned // until the broker says otherwise
	}
	if reused&cluster.Sizes != 0 {
		b.DiskTotal, b.DiskFree, b.OfflineDirs, b.Stored = was.DiskTotal, was.DiskFree, was.OfflineDirs, was.Stored
	}
	if reused&cluster.Throttles != 0 {
		b.LeaderRate, b.FollowerRate, b.DirRate, b.MinISR = was.LeaderRate, was.FollowerRate, was.DirRate, was.MinISR
	}
	if b.Unreachable == "" && was.Unreachable != lacksListener(b.ID) {
		b.Unreachable = was.Unreachable // until the broker answers
	}
}

func reuseTopic(t, was *cluster.Topic, reused cluster.Detail) {
	if reused&cluster.Configs != 0 {
		t.MinISR, t.MinISRSource, t.Unclean = was.MinISR, was.MinISRSource, was.Unclean
		t.LeaderThrottled, t.FollowerThrottled = was.LeaderThrottled, was.FollowerThrottled
		t.Constraint, t.Observers, t.Retention = was.Constraint, was.Observers, was.Retention
	}
	for i := range t.Partitions {
		p := &t.Partitions[i]
		old := was.Partition(p.ID)
		if old == nil {
			continue
		}
		if p.Leaderless() {
			// Nothing is written without a leader, so these still hold.
			p.Size, p.HighWatermark = old.Size, old.HighWatermark
		}
		if reused&cluster.Sizes != 0 {
			p.Size, p.Logs = old.Size, reusableLogs(p, old)
		}
	}
}

// reusableLogs keeps the sizes of replicas that were in sync. Log ends, and copies under way, go stale too quickly.
func reusableLogs(p, old *cluster.Partition) []cluster.Log {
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
