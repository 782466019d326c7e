package actions

import (
	"fmt"
	"slices"

	"ballast/cluster"
	"ballast/cluster/units"
)

func checkThrottle(p *movePlanner) {
	switch {
	case p.r.Pace.Auto && p.s.Can(cluster.RecoveryRate):
		p.refuse("throttle", "The throttle cannot be automatic on Redpanda, which does not show how far its followers are behind.", "Give a rate (--throttle), or leave the throttle out.")
	case p.s.Can(cluster.RecoveryRate):
		checkRecoveryRate(p)
	case p.r.Pace.Throttle > 0 && !p.s.Can(cluster.Throttling):
		p.refuse("throttle", sentence(p.s.Lacks[cluster.Throttling]), "Copy without a throttle (--throttle off).")
	case p.r.Pace.Auto:
		p.note("throttle", "The job sets its own throttle. It speeds up while the cluster keeps up, and slows down when followers lag or brokers answer slowly.")
	default:
		throttleSuffices(p)
	}
}

// throttleSuffices warns of a throttle that is off or too low, and reports whether it is neither.
func throttleSuffices(p *movePlanner) bool {
	const name = "throttle"
	pace, written := p.r.Pace, p.r.Sizing.WriteRate
	perBroker := written.Value / int64(max(1, len(usableBrokers(p.s))))
	switch {
	case pace.Throttle == 0:
		if rate, broker := lowestThrottle(p.s, p.moves); rate.BytesPerSecond > 0 {
			p.warn(name, "This job sets no throttle, but one that is already in force limits its copies to "+rate.Describe(broker)+".",
				"Give the job a rate of its own (--throttle), or remove that throttle.")
		} else {
			p.warn(name, "There is no throttle, so the copies may slow producers and consumers.", "Give a rate to limit them (--throttle).")
		}
	case p.s.Rated():
		return throttleOutrunsWrites(p)
	case written.Known && pace.Throttle <= perBroker:
		p.warn(name, fmt.Sprintf("The throttle of %s is below the %s written to an average broker, so a busy partition may never catch up.", units.Rate(pace.Throttle), units.Rate(perBroker)),
			"Raise it (--throttle). It can also be raised while the job runs.")
	default:
		return true
	}
	return false
}

// lowestThrottle is the lowest rate that the cluster's present settings would put on any copy of these moves.
func lowestThrottle(s *cluster.Snapshot, moves []Move) (lowest cluster.Rate, setOn cluster.BrokerID) {
	for _, m := range moves {
		t, part := s.Partition(m.PartitionID)
		if t.LeaderThrottled == "" && t.FollowerThrottled == "" {
			continue
		}
		for _, id := range m.Adding() {
			if rate, on := s.ThrottleOnCopy(t, part, id); rate.BytesPerSecond > 0 && (lowest.BytesPerSecond == 0 || rate.BytesPerSecond < lowest.BytesPerSecond) {
				lowest, setOn = rate, on
			}
		}
	}
	return lowest, setOn
}

// throttleRemovals lists the edits that would remove every throttle that no job of these journals owes.
func throttleRemovals(s *cluster.Snapshot, h History) []cluster.SettingChange {
	var changes []cluster.SettingChange
	remove := func(set bool, r cluster.Resource, key string) {
		owed := func(c cluster.SettingChange) bool { return c.Resource == r && c.Name == key }
		if set && !slices.ContainsFunc(h.Unrestored, owed) {
			changes = append(changes, cluster.SettingChange{Resource: r, Name: key, Edit: cluster.Delete})
		}
	}
	remove(s.DefaultLeaderRate > 0 && s.Can(cluster.DefaultThrottle), cluster.ClusterResource(), cluster.LeaderRateKey)
	remove(s.DefaultFollowerRate > 0 && s.Can(cluster.DefaultThrottle), cluster.ClusterResource(), cluster.FollowerRateKey)
	remove(s.DefaultDirRate > 0, cluster.ClusterResource(), cluster.DirRateKey)
	for i := range s.Brokers {
		b := &s.Brokers[i]
		remove(b.Alive && b.LeaderRate > 0, cluster.BrokerResource(b.ID), cluster.LeaderRateKey)
		remove(b.Alive && b.FollowerRate > 0, cluster.BrokerResource(b.ID), cluster.FollowerRateKey)
		remove(b.Alive && b.DirRate > 0, cluster.BrokerResource(b.ID), cluster.DirRateKey)
	}
	for i := range s.Topics {
		t := &s.Topics[i]
		remove(t.LeaderThrottled != "", cluster.TopicResource(t.Name), cluster.LeaderThrottledKey)
		remove(t.FollowerThrottled != "", cluster.TopicResource(t.Name), cluster.FollowerThrottledKey)
	}
	return changes
}

// throttleHolders names the resources of these removals, each with the rate that it has.
func throttleHolders(s *cluster.Snapshot, removals []cluster.SettingChange) []string {
	names := make([]string, len(removals))
	for i, c := range removals {
		names[i] = cluster.Plain(c.Resource.String())
		if b := s.Broker(c.Resource.Broker); b != nil {
			names[i] += " (" + lowestRate(b.LeaderRate, b.FollowerRate, b.DirRate) + ")"
		} else if c.Resource.Topic == "" {
			names[i] = "the cluster's default (" + lowestRate(s.DefaultLeaderRate, s.DefaultFollowerRate, s.DefaultDirRate) + ")"
		}
	}
	return slices.Compact(names)
}

// lowestRate words the lowest of the rates that are set.
func lowestRate(rates ...int64) string {
	var lowest int64
	for _, rate := range rates {
		if rate > 0 && (lowest == 0 || rate < lowest) {
			lowest = rate
		}
	}
	return units.Rate(lowest)
}

func slowsOnlyDisks(removals []cluster.SettingChange) bool {
	return !slices.ContainsFunc(removals, func(c cluster.SettingChange) bool { return c.Name != cluster.DirRateKey })
}

func throttlesInWords(removals []cluster.SettingChange) string {
	if slowsOnlyDisks(removals) {
		return "Throttles of moves between disks"
	}
	return "Replication throttles"
}

// checkStrangers warns of throttles and cordons that these journals do not explain. They may belong to the job of an
// operator with another state directory, which between two batches has no move open.
func checkStrangers(p *planner) {
	if p.running || p.h.Unfinished != nil || !p.plan.MovesData() || p.r.Kind == Restart {
		return
	}
	if removals := throttleRemovals(p.s, p.h); len(removals) > 0 {
		p.warn("foreign-throttle", throttlesInWords(removals)+" are set that no known job owns. Another operator may be moving data.",
			"Ask before you go on. If they are meant to stay, the job puts them back when it ends.", throttleHolders(p.s, removals)...)
	}
	cordoned := brokersWhere(p.s, func(b *cluster.Broker) bool {
		return b.Membership == cluster.Cordoned && !slices.Contains(p.h.Leaving, b.ID)
	})
	if len(cordoned) > 0 {
		p.warn("foreign-cordon", brokersAre(cordoned...)+" cordoned, but not by a known job. Another operator may be decommissioning "+agree(len(cordoned), "it.", "them."),
			"Ask before you go on: two decommissions block each other.", brokerNames(cordoned)...)
	}
}
