// Package placement decides which brokers hold each partition. Its functions are pure: they never modify a snapshot,
// and the same input gives the same plan.
//
// The rules are ranked, and a lower one never breaks a higher one:
//
//  1. No duplicate replica, and no new one on a broker that is dead, silent, leaving, cordoned or short of disk.
//     A broker with a failed log directory is the last resort. Room is that of one log directory, never their sum.
//  2. Only what must be copied is copied.
//  3. Lowering RF drops dead and out-of-sync replicas first, and keeps the leader.
//  4. Each partition is spread over racks as evenly as its kept replicas allow.
//  5. A preferred leader that stays remains first; orphaned leaderships even out leadership.
//  6. Bytes, replica counts and, where it is known, traffic are evened out. Each topic and its leaders are spread.
//
// A demoted broker goes last in every list that a plan changes.
// A partition with an open move counts as being at its target, and is never changed.
package placement

import (
	"slices"

	"ballast/cluster"
)

// DefaultDiskLimit is the share of a disk beyond which no replica is added.
const DefaultDiskLimit = 0.85

// Rules is what a plan must respect and a snapshot does not tell.
type Rules struct {
	Leaving   []cluster.BrokerID // these take no new replica, like brokers that the snapshot shows as draining
	Demoted   []cluster.BrokerID // these are given no leadership that another replica could take
	CopyRate  int64              // bytes a second, for the growth of a partition while it is copied; zero leaves that out
	DiskLimit float64            // zero means DefaultDiskLimit
}

func (r Rules) leaving(b *cluster.Broker) bool {
	return b.Membership == cluster.Draining || slices.Contains(r.Leaving, b.ID)
}

// Result is a plan. Changes and Blocked are in the snapshot's order, and no partition is in both.
type Result struct {
	Changes []Change
	Blocked []Blocked
	Notes   []Note
}

// Change gives a partition other replicas, or another order. Topic and Partition point into the snapshot.
type Change struct {
	Topic     *cluster.Topic
	Partition *cluster.Partition
	To        []cluster.BrokerID
	Dirs      []cluster.DirID // for the new replicas on brokers that have several
}

// Reason is why a partition cannot be handled.
type Reason string

// The reasons.
const (
	NoRoom            Reason = "no-room"
	TooFewBrokers     Reason = "too-few-brokers"
	KeepsCordoned     Reason = "keeps-cordoned"
	KeepsUnregistered Reason = "keeps-unregistered"
	AlreadyMoving     Reason = "already-moving"
	NoOtherLeader     Reason = "no-other-leader"
)

// Blocked is a partition that needs a change and cannot have it.
type Blocked struct {
	cluster.PartitionID
	Reason Reason
	Broker cluster.BrokerID // the one at fault, or NoBroker
}

// Note is something to tell the operator about a plan.
type Note struct {
	Topic string // "" if it is about the whole plan
	Text  string
}
