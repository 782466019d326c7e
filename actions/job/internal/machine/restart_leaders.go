package machine

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	"ballast/actions/internal/roll"
	"ballast/actions/internal/step"
	"ballast/actions/job/internal/journal"
	"ballast/actions/job/internal/ledger"
	"ballast/actions/job/progress"
	"ballast/cluster"
	"ballast/cluster/units"
)

// returnAttempts is how often leadership is sent back before what is still amiss is reported.
const returnAttempts = 2

// leaderMover takes leadership off the brokers of one turn, and gives it back. Kafka elects only a first replica, so it
// reorders for a while, and the journal has each partition's order and leader first.
type leaderMover struct {
	*job
	handed   map[cluster.PartitionID]bool
	sentAt   time.Time // of the last request that a read may not show yet
	attempts int
	refusal  error // the last reason that the cluster gave for not taking an order back
}

// takeOff calls then in a round that has nothing left to send. Its error is one that no retry would cure.
func (m *leaderMover) takeOff(snap *cluster.Snapshot, nodes []cluster.BrokerID, then func(error) next) next {
	handovers := roll.Handovers(snap, nodes)
	if snap.Can(cluster.MaintenanceMode) {
		return m.enterMaintenance(snap, nodes, handovers, then)
	}
	if snap.MovesUnknown { // a new order would replace an open move
		return fail(fmt.Errorf("%s", progress.Blind(snap).Summary))
	}
	stranded := slices.DeleteFunc(roll.Stranded(snap, nodes), func(lead roll.Lead) bool {
		known := m.Roll.Leads[lead.PartitionID]
		return known != nil && known.Out
	})
	if len(stranded) > 0 {
		m.record(journal.Record{Roll: &journal.Roll{Leads: stranded}})
	}
	var leads []roll.Lead
	var orders []cluster.Assignment
	var ids, kept []cluster.PartitionID
	for _, h := range handovers {
		if m.handed[h.PartitionID] {
			kept = append(kept, h.PartitionID)
			continue
		}
		leads, ids = append(leads, h.Lead), append(ids, h.PartitionID)
		if !slices.Equal(h.Order, h.Replicas) {
			orders = append(orders, cluster.Assignment{PartitionID: h.PartitionID, Replicas: h.Order})
		}
	}
	switch {
	case len(leads) > 0:
	case len(kept) == 0:
		return then(nil)
	case m.since(m.sentAt) < staleness:
		return rest(m.backoff(m.sentAt))
	default:
		m.logOnce("the leadership of " + step.Few(kept) + " did not move, so Kafka moves it when its broker stops")
		return then(nil)
	}
	m.record(journal.Record{Roll: &journal.Roll{Leads: leads}})
	m.logOnce("move the leadership of " + units.Count(len(leads), "partition") + " off " + step.Brokers(nodes))
	return m.lead(orders, ids, nil, func(refusal error) next {
		if forbidden(refusal) {
			return then(refusal)
		}
		for _, id := range ids {
			m.handed[id] = true
		}
		return rest(shortestWait)
	})
}

// lead reorders, elects, and reorders again. A partition that the cluster refuses does not hold the others up.
func (m *leaderMover) lead(first []cluster.Assignment, elect []cluster.PartitionID, last []cluster.Assignment, then func(refusal error) next) next {
	var refusal error
	send := func(needed bool, request func(World) (cluster.PartitionErrors, error), then func() next) next {
		if !needed {
			return then()
		}
		return write(func(w World) Answer { return perPartition(request(w)) }, func(a Answer) next {
			if a.Err != nil && !permanent(a.Err) {
				return fail(a.Err)
			}
			m.sentAt, refusal = m.now, cmp.Or(refusal, a.Err)
			for _, id := range slices.SortedFunc(maps.Keys(a.Partitions), cluster.PartitionID.Compare) {
				refusal = cmp.Or(refusal, a.Partitions[id])
			}
			return then()
		})
	}
	m.sentAt = m.now
	return send(len(first) > 0, func(w World) (cluster.PartitionErrors, error) { return w.Reassign(first) }, func() next {
		return send(len(elect) > 0, func(w World) (cluster.PartitionErrors, error) { return w.ElectPreferred(elect) }, func() next {
			return send(len(last) > 0, func(w World) (cluster.PartitionErrors, error) { return w.Reassign(last) }, func() next { return then(refusal) })
		})
	})
}

// giveBack restores order and leaders, and calls then once a read shows that. With final, no later turn will, so it
// leaves what is still amiss to the operator.
func (m *leaderMover) giveBack(nodes []cluster.BrokerID, final bool, then func() next) next {
	if m.known.Can(cluster.MaintenanceMode) {
		return m.leaveMaintenance(nodes, then)
	}
	var due []*ledger.Lead
	var ids []cluster.PartitionID
	for _, id := range slices.SortedFunc(maps.Keys(m.Roll.Leads), cluster.PartitionID.Compare) {
		// One that is no longer out may have been put back while its leader was down.
		if lead := m.Roll.Leads[id]; lead.Out || slices.Contains(nodes, lead.Leader) {
			due, ids = append(due, lead), append(ids, id)
		}
	}
	if len(due) == 0 {
		return then()
	}
	return m.read(reading{query: &cluster.Query{Topics: topicsOf(ids)}, moves: true}, func(s seen) next {
		a := audit(s.snap, due)
		switch {
		case m.attempts > 0 && len(a.disordered)+len(a.misled)+len(a.changed) == 0:
		case m.attempts > 0 && m.since(m.sentAt) < staleness:
			return rest(m.backoff(m.sentAt))
		case m.attempts < returnAttempts:
			return m.sendBack(s.snap, nodes, due)
		}
		m.report(a, final)
		return then()
	})
}

// sendBack writes whatever the read shows, since that may be from before the handover.
func (m *leaderMover) sendBack(snap *cluster.Snapshot, nodes []cluster.BrokerID, due []*ledger.Lead) next {
	var first, last []cluster.Assignment
	var elect []cluster.PartitionID
	var leads []roll.Lead
	for _, lead := range due {
		p := partitionOf(snap, lead)
		if p == nil || !lead.Out && (p.Leader == lead.Leader || !slices.Equal(p.Replicas, lead.Replicas)) {
			continue
		}
		order := cluster.Assignment{PartitionID: lead.PartitionID, Replicas: lead.Replicas}
		if canLead(snap, p, lead.Leader) {
			if elect = append(elect, lead.PartitionID); lead.Replicas[0] != lead.Leader {
				last, order.Replicas = append(last, order), roll.WithFirst(lead.Replicas, lead.Leader)
			}
		}
		if first = append(first, order); !lead.Out {
			leads = append(leads, lead.Lead)
		}
	}
	if len(leads) > 0 {
		m.record(journal.Record{Roll: &journal.Roll{Leads: leads}})
	}
	if len(first) > 0 && m.attempts == 0 {
		m.log("give the order and leadership of " + units.Count(len(first), "partition") + " back to " + step.Brokers(nodes))
	}
	return m.lead(first, elect, last, func(refusal error) next {
		m.attempts, m.refusal = m.attempts+1, refusal
		return rest(shortestWait)
	})
}

// leadAudit sorts the partitions that are not as the roll found them.
type leadAudit struct {
	disordered []cluster.PartitionID
	misled     []cluster.PartitionID // their leader could lead, and does not
	leaderAway []cluster.PartitionID
	changed    []cluster.PartitionID // someone has deleted or moved them
}

func audit(snap *cluster.Snapshot, due []*ledger.Lead) (a leadAudit) {
	for _, lead := range due {
		switch p := partitionOf(snap, lead); {
		case !lead.Out && (p == nil || !slices.Equal(p.Replicas, lead.Replicas)):
		case p == nil:
			a.changed = append(a.changed, lead.PartitionID)
		case !slices.Equal(p.Replicas, lead.Replicas):
			a.disordered = append(a.disordered, lead.PartitionID)
		case p.Leader == lead.Leader:
		case canLead(snap, p, lead.Leader):
			a.misled = append(a.misled, lead.PartitionID)
		default:
			a.leaderAway = append(a.leaderAway, lead.PartitionID)
		}
	}
	return a
}

func (m *leaderMover) report(a leadAudit, final bool) {
	if len(a.changed) > 0 {
		m.log("leave " + step.Few(a.changed) + " as they are, since someone has moved or deleted them")
	}
	if len(a.disordered) > 0 && !final {
		return // they stay out, for the next driver
	}
	record := journal.Record{Roll: &journal.Roll{Returned: true}}
	if len(a.disordered) > 0 {
		record.Unproven = "the replica order of " + step.Few(a.disordered) + " could not be put back"
		if m.refusal != nil {
			record.Unproven += ": " + cluster.Plain(m.refusal.Error())
		}
		m.record(journal.Record{Afterwards: "The replica order of " + step.Few(a.disordered) + " has changed: `ballast rebalance --leaders-only` evens leadership out."})
	}
	if left := slices.Concat(a.misled, a.leaderAway); len(left) > 0 && final {
		record.Afterwards = "The leadership of " + step.Few(left) + " could not be given back: `ballast elect` does so once the brokers are in sync."
	}
	m.record(record)
}

// partitionOf returns the partition unless it is gone, is moving, or has other replicas by now.
func partitionOf(snap *cluster.Snapshot, lead *ledger.Lead) *cluster.Partition {
	if t, p := snap.Partition(lead.PartitionID); p != nil && t.UID == lead.TopicUID && p.Move == nil && sameSet(p.Replicas, lead.Replicas) {
		return p
	}
	return nil
}

func canLead(snap *cluster.Snapshot, p *cluster.Partition, id cluster.BrokerID) bool {
	return p.InSync(id) && snap.Alive(id)
}
