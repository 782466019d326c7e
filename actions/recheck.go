package actions

import (
	"fmt"
	"slices"

	"ballast/cluster"
)

// Outcome is what to do with a planned move now.
type Outcome string

// Only Send lets a move go.
const (
	Send          Outcome = "send"
	Done          Outcome = "done"            // the partition has these replicas already
	Underway      Outcome = "underway"        // this very move is open
	Gone          Outcome = "gone"            // the topic was deleted or re-created: skip it
	Foreign       Outcome = "foreign"         // another move is open, or may be: wait
	Changed       Outcome = "changed"         // the replicas are not those it was planned from: plan again
	TargetDown    Outcome = "target-down"     // the list names a broker that it may not: plan again
	NoRoom        Outcome = "no-room"         // wait
	Outrun        Outcome = "outrun"          // the throttle is below the writes to a partition that is to change disks: wait
	NoLeader      Outcome = "no-leader"       // it could not finish, for want of a leader or a kept replica: wait
	BlocksWrites  Outcome = "blocks-writes"   // wait
	DropsLastCopy Outcome = "drops-last-copy" // wait
)

// Ruling is an outcome with its reason, worded to follow the partition's name.
type Ruling struct {
	Outcome Outcome
	Reason  string
}

// Rechecker judges planned moves against one fresh snapshot. It books the disk room of each move that it lets go.
type Rechecker struct {
	s     *cluster.Snapshot
	r     Request
	disks *diskLedger
}

// NewRechecker starts a round of checks for the job that carries out r.
func NewRechecker(s *cluster.Snapshot, r Request) *Rechecker {
	s = r.Undo.restoring(s, cluster.Draining)
	disks := newDiskLedger(s, r)
	disks.asPlanned = true
	return &Rechecker{s: s, r: r, disks: disks}
}

// Check judges a move.
func (c *Rechecker) Check(m Move) Ruling {
	t, p := c.s.Partition(m.PartitionID)
	switch {
	case p == nil:
		return Ruling{Gone, "its topic was deleted"}
	case recreated(t, m):
		return Ruling{Gone, "its topic was deleted and created again"}
	case p.Move != nil && sameSet(p.Target(), m.To):
		return Ruling{Underway, "it is being moved"}
	case p.Move != nil:
		return Ruling{Foreign, "someone else is moving it to " + cluster.JoinIDs(p.Target())}
	case c.s.MovesUnknown:
		return Ruling{Foreign, "open moves cannot be listed, so one could be overwritten"}
	case choosesDirs(m) && slices.Equal(p.Replicas, m.To), m.WithinBrokers() && sameSet(p.Replicas, m.To):
		return c.checkDirs(t, p, m)
	case slices.Equal(p.Replicas, m.To), !c.s.Can(cluster.PreferredLeaders) && sameSet(p.Replicas, m.To):
		return Ruling{Done, "it has its new replicas"}
	case !sameSet(p.Replicas, m.From) && !sameSet(p.Replicas, m.To):
		return Ruling{Changed, fmt.Sprintf("its replicas are now %s, not %s", cluster.JoinIDs(p.Replicas), cluster.JoinIDs(m.From))}
	}
	if why, broker := moveHazard(c.s, t, p, m); why != none {
		return Ruling{outcomeOf(why), reasonFor(why, broker)}
	}
	if i := slices.IndexFunc(m.To, func(id cluster.BrokerID) bool { return !c.s.Answers(id) }); i >= 0 && c.s.Can(cluster.ServerPlacement) {
		return Ruling{NoLeader, "the server refuses a replica list that keeps a broker which is down (" + brokersNamed(m.To[i]) + ")"}
	}
	switch outage := blocksWrites(c.s, t, p, m.To); {
	case c.r.accepts(WriteOutage):
	case outage.Value:
		return Ruling{BlocksWrites, "the copy would take it under its min ISR and stop acks=all writes"}
	case !outage.Known && c.s.Gap(cluster.Configs) != nil:
		return Ruling{BlocksWrites, "its min ISR cannot be read, so the copy could stop acks=all writes"}
	}
	m.From = p.Replicas
	if p.Size.Known {
		m.Size = p.Size
	}
	return c.book(m)
}

func (c *Rechecker) book(m Move) Ruling {
	if why, broker := c.disks.book(&m); why != none {
		return Ruling{outcomeOf(why), reasonFor(why, broker)}
	}
	return Ruling{Outcome: Send}
}

func recreated(t *cluster.Topic, m Move) bool {
	return m.TopicUID != "" && t.UID != "" && m.TopicUID != t.UID
}

func outcomeOf(why obstacle) Outcome {
	switch why {
	case deadTarget, leavingTarget, keepsCordoned, keepsUnregistered, closedDir, lostReplica:
		return TargetDown
	case noRoom:
		return NoRoom
	case outrun:
		return Outrun
	case alreadyMoving:
		return Foreign
	case dropsLastCopy:
		return DropsLastCopy
	case dropsInSync:
		return BlocksWrites
	}
	return NoLeader
}
