package actions

import (
	"slices"

	"ballast/cluster"
)

// obstacle is a reason why one partition cannot be handled.
type obstacle int

const (
	none obstacle = iota
	tooFewBrokers
	belowMinISR
	noRoom
	offline
	noMajority
	deadTarget
	leavingTarget
	keepsCordoned
	keepsUnregistered
	keepsDead
	dropsLastCopy
	dropsInSync
	alreadyMoving
	noOtherLeader
	noSurvivor
	changedSince
	changesRF
	leaderUnknown
	cannotLead
	closedDir
	lostReplica
	outrun
)

// obstacles words each obstacle. The reason follows a partition's name, or "3 partitions are blocked:".
var obstacles = [...]struct{ check, reason, remedy string }{
	tooFewBrokers:     {"enough-brokers", "too few brokers are left for the RF", "Add a broker, or choose a lower RF."},
	belowMinISR:       {"rf-min-isr", "the RF would be below the min ISR", "Lower the topic's min ISR first, or keep more replicas."},
	noRoom:            {"disk-room", "a disk would be filled past the limit", "Add a broker or disk space, shorten retention, or raise the limit (--disk-limit)."},
	offline:           {"offline", "no leader is up to copy from", "Start a broker that holds the data. If you cannot, an unclean election can make an out-of-sync replica the leader, which loses records."},
	noMajority:        {"majority", "a majority of the replicas is down", "Start the brokers that are down."},
	deadTarget:        {"target", "a new replica would be on a broker that is down or does not answer", "Start that broker, or choose another."},
	leavingTarget:     {"target", "a new replica would be on a leaving broker", "Recommission that broker, or choose another."},
	keepsCordoned:     {"cordoned", "Kafka refuses a replica list that keeps a cordoned broker", "Finish that broker's decommission, or recommission it."},
	keepsUnregistered: {"unregistered", "Kafka refuses a replica list that keeps an unregistered broker", "Decommission that broker to replace its replicas."},
	keepsDead:         {"dead-replica", "the move would wait for ever on a replica that is down", "Start that broker, or include it in a decommission."},
	dropsLastCopy:     {"last-copy", "the only in-sync copy would be dropped", "Wait until a replica that stays is in sync."},
	dropsInSync:       {"in-sync-copies", "too few of the replicas that stay are in sync to meet the min ISR", "Wait until they have caught up."},
	alreadyMoving:     {"already-moving", "another move is open", "Wait for it to end, or cancel it."},
	noOtherLeader:     {"other-leader", "no other replica is in sync to take the lead", "Raise the RF, or wait for a follower to catch up."},
	noSurvivor:        {"survivors", "no replica is on a running broker", "Start a broker that holds one."},
	changedSince:      {"changed-since", "the replicas were changed again after that job", "Set them as you want with a reassignment file (apply)."},
	changesRF:         {"supported", "Redpanda cannot change RF by reassignment", "Scale the topic instead."},
	leaderUnknown:     {"leader-unknown", "the broker that was asked cannot name the leader", "Give every broker the listener that this client uses, or connect through one that all of them have."},
	closedDir:         {"log-dirs", "the target directory has failed, is cordoned or is gone", "Choose another directory, or lift its cordon."},
	lostReplica:       {"failed-disk", "Kafka cannot bring back a replica that was lost with a directory before its broker restarts", "Replace that disk and restart the broker, or use another broker."},
	outrun:            {"throttle", "new writes would outrun the copy between disks, and with retention paused it would grow until a disk fails", "Raise the throttle (--throttle) well above the partition's write rate."},
	cannotLead:        {"in-sync", "the chosen broker is not a running, in-sync replica", "Choose one of the replicas that are in sync."},
}

// hazard finds what would make Kafka refuse new replicas for a partition at rest, never finish the move, or lose
// data by it. It also returns the broker at fault, or NoBroker.
func hazard(s *cluster.Snapshot, t *cluster.Topic, p *cluster.Partition, to []cluster.BrokerID) (obstacle, cluster.BrokerID) {
	for _, id := range to {
		if found := listingHazard(s, s.Broker(id), !p.Has(id)); found != none {
			return found, id
		}
	}
	if sameSet(p.Replicas, to) {
		return none, cluster.NoBroker // a reorder applies at once
	}
	if p.LeaderUnknown {
		return leaderUnknown, cluster.NoBroker
	}
	if p.Leader == cluster.NoBroker {
		return offline, cluster.NoBroker
	}
	if !s.Can(cluster.ISRReplication) {
		if len(p.ISR) <= len(p.Replicas)/2 {
			return noMajority, cluster.NoBroker
		}
		return none, cluster.NoBroker
	}
	inSync := shared(to, p.ISR) + len(to) - shared(to, p.Replicas)
	if inSync == 0 {
		return dropsLastCopy, cluster.NoBroker
	}
	if waitsForKept(s, p, to) {
		if i := slices.IndexFunc(to, func(id cluster.BrokerID) bool { return !s.Alive(id) }); i >= 0 {
			return keepsDead, to[i]
		}
	}
	// The move ends under the first replica, or under today's leader if that one cannot be elected.
	needed := max(s.MinISRUnder(t, to[0], len(to)).Or(0), s.MinISRUnder(t, p.Leader, len(to)).Or(0))
	if writable(s, t, p) && inSync < needed && inSync < len(p.ISR) {
		return dropsInSync, cluster.NoBroker
	}
	return none, cluster.NoBroker
}

// waitsForKept reports a move that ends only once every replica that it keeps is in sync.
func waitsForKept(s *cluster.Snapshot, p *cluster.Partition, to []cluster.BrokerID) bool {
	return s.Can(cluster.ISRReplication) && !sameSet(p.Replicas, to) && (!s.Can(cluster.FinishingPastLaggards) || len(to) < len(p.Replicas))
}

// listingHazard finds why a replica list may not name the broker.
func listingHazard(s *cluster.Snapshot, b *cluster.Broker, added bool) obstacle {
	switch {
	case added && (b == nil || !s.Serves(b.ID)):
		return deadTarget
	case added && !usable(s, b):
		return leavingTarget
	case b == nil:
		return none
	case b.Membership == cluster.Unregistered:
		return keepsUnregistered
	case b.Membership == cluster.Cordoned:
		return keepsCordoned
	case b.Membership == cluster.Draining && b.Alive && !s.Can(cluster.ServerPlacement) && s.Can(cluster.Cordoning):
		return keepsCordoned // its decommission began with the cordon
	}
	return none
}

func writable(s *cluster.Snapshot, t *cluster.Topic, p *cluster.Partition) bool {
	return !p.Leaderless() && len(p.ISR) >= s.MinISR(t, p).Or(0)
}

// strictestMinISR is the highest min ISR that a leader of the topic could enforce. It is unknown where the server
// ignores the setting.
func strictestMinISR(s *cluster.Snapshot, t *cluster.Topic) cluster.Maybe[int] {
	if !s.Can(cluster.ISRReplication) {
		return cluster.Maybe[int]{}
	}
	_, highest := s.MinISRRange(t)
	return highest
}

// blocksWrites reports whether copying would take a writable partition under its min ISR. Kafka caps the minimum at
// the number of replicas, and counts those still being added.
func blocksWrites(s *cluster.Snapshot, t *cluster.Topic, p *cluster.Partition, to []cluster.BrokerID) cluster.Maybe[bool] {
	added := len(to) - shared(to, p.Replicas)
	switch {
	case added == 0 || !s.Can(cluster.ISRReplication) || !s.Can(cluster.CappedMinISR):
		return cluster.Known(false)
	case !t.MinISR.Known:
		return cluster.Maybe[bool]{}
	}
	return cluster.Known(writable(s, t, p) && len(p.ISR) < s.MinISRUnder(t, p.Leader, len(p.Replicas)+added).Value)
}
