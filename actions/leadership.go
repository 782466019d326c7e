package actions

import (
	"fmt"
	"maps"
	"slices"

	"ballast/actions/placement"
	"ballast/cluster"
)

func (p *planner) demote() {
	ids := p.r.Brokers
	p.plan.Title = "Demote " + brokersNamed(ids...)
	if !p.requireBrokers(ids) {
		return
	}
	if p.redpanda() {
		p.enterMaintenance()
	} else if p.require(cluster.Reassigning) && p.require(cluster.Electing) {
		p.place(placement.Demote(p.s, p.rules(), ids))
		p.electAwayFrom(ids)
		if len(p.moves)+len(p.plan.Steps.Elections)+len(p.plan.Blocked) == 0 {
			p.note("nothing-to-do", "No partition is led by "+brokersNamed(ids...)+" or prefers "+agree(len(ids), "it.", "them."))
			return
		}
		p.note("demote", "Only the order of replicas changes. Nothing is copied.")
	}
	p.afterwards("Before stopping: ballast whatif --stop "+cluster.JoinIDs(ids), "After the maintenance: ballast promote "+cluster.JoinIDs(ids))
}

// electAwayFrom covers the partitions that the brokers lead without being first in the list.
func (p *planner) electAwayFrom(ids []cluster.BrokerID) {
	handled := p.touched(nil)
	for _, b := range p.plan.Blocked {
		handled[b.PartitionID] = true
	}
	elected := map[cluster.PartitionID]bool{}
	for _, id := range p.plan.Steps.Elections {
		elected[id] = true
	}
	for _, m := range p.moves {
		if _, part := p.s.Partition(m.PartitionID); !elected[m.PartitionID] && part.Leader != m.To[0] && part.InSync(m.To[0]) && part.Leader != cluster.NoBroker {
			p.plan.Steps.Elections = append(p.plan.Steps.Elections, m.PartitionID)
		}
	}
	for t, part := range p.s.Partitions() {
		if !slices.Contains(ids, part.Leader) || handled[t.IDOf(part)] {
			continue
		}
		if first := part.Replicas[0]; part.InSync(first) && !slices.Contains(ids, first) {
			p.plan.Steps.Elections = append(p.plan.Steps.Elections, t.IDOf(part))
		} else {
			p.block(t.IDOf(part), noOtherLeader, cluster.NoBroker)
		}
	}
}

func (p *planner) enterMaintenance() {
	if !p.require(cluster.AdminAPI) {
		return
	}
	id := p.r.Brokers[0]
	others := cluster.Without(brokersWhere(p.s, func(b *cluster.Broker) bool { return b.Membership == cluster.Maintenance }), id)
	switch {
	case len(p.r.Brokers) > 1:
		p.refuse("supported", "Redpanda allows one broker in maintenance at a time.", "Demote them one after another.")
	case len(others) > 0:
		p.refuse("supported", brokersAre(others...)+" in maintenance, and Redpanda allows one at a time.", "Promote it first.")
	case len(p.s.Brokers) == 1:
		p.refuse("other-leader", "No other broker can take the lead.", "Add a broker first.")
	case p.s.Broker(id).Membership == cluster.Maintenance:
		p.note("nothing-to-do", fmt.Sprintf("Broker %d is already in maintenance.", id))
	default:
		p.plan.Steps.Native.EnterMaintenance = p.r.Brokers
		p.note("demote", "Redpanda's maintenance mode hands leadership to other replicas. Nothing is copied.")
	}
}

func (p *planner) promote() {
	ids := p.r.Brokers
	p.plan.Title = "Promote " + brokersNamed(ids...)
	if !p.requireBrokers(ids) {
		return
	}
	if p.redpanda() {
		p.leaveMaintenance()
		return
	}
	if !p.require(cluster.Reassigning) || !p.require(cluster.Electing) {
		return
	}
	if down := slices.DeleteFunc(slices.Clone(ids), p.s.Alive); len(down) > 0 {
		p.refuse("broker-down", brokersAre(down...)+" down and cannot lead.", "Promote once the broker is running again.", brokerNames(down)...)
		return
	}
	behind := p.restoreOrder(ids)
	reordered := p.touched(nil)
	for t, part := range p.s.Partitions() {
		if len(part.Replicas) == 0 || !slices.Contains(ids, part.Replicas[0]) || part.Leader == part.Replicas[0] || reordered[t.IDOf(part)] {
			continue
		}
		if part.InSync(part.Replicas[0]) {
			p.plan.Steps.Elections = append(p.plan.Steps.Elections, t.IDOf(part))
		} else {
			behind = append(behind, t.IDOf(part))
		}
	}
	if len(behind) > 0 {
		p.warn("in-sync", counted(len(behind), "partition", "keeps its", "keep their")+" leader for now: the promoted replica is not yet in sync.", "Elect preferred leaders once it has caught up.", partitionNames(behind)...)
	} else if len(p.moves)+len(p.plan.Steps.Elections)+len(p.plan.Blocked) == 0 {
		p.note("nothing-to-do", "No earlier order is on record to restore, and no leadership is due.")
	}
}

// stillDemoted drops the demotions of which nothing is left to undo, as after a rollback. A promote would have nothing
// to do, so no job would ever strike them from the journals.
func (h History) stillDemoted(s *cluster.Snapshot) map[cluster.BrokerID][]Move {
	demoted := maps.Clone(h.Demoted)
	maps.DeleteFunc(demoted, func(_ cluster.BrokerID, moves []Move) bool {
		return !slices.ContainsFunc(moves, func(m Move) bool {
			t, part := s.Partition(m.PartitionID)
			return part != nil && !recreated(t, m) && !slices.Equal(part.Replicas, m.From)
		})
	})
	return demoted
}

// restoreOrder puts back the order from before the demotion, and returns the partitions that cannot be elected yet.
func (p *planner) restoreOrder(ids []cluster.BrokerID) (behind []cluster.PartitionID) {
	var changed []cluster.PartitionID
	seen := map[cluster.PartitionID]bool{}
	stillDemoted := func(id cluster.BrokerID) bool { return len(p.h.Demoted[id]) > 0 && !slices.Contains(ids, id) }
	for _, id := range ids {
		for _, m := range p.h.Demoted[id] {
			t, part := p.s.Partition(m.PartitionID)
			if part == nil || recreated(t, m) || seen[m.PartitionID] || slices.Equal(part.Replicas, m.From) || stillDemoted(m.From[0]) {
				continue
			}
			seen[m.PartitionID] = true
			if !sameSet(part.Target(), m.From) {
				changed = append(changed, m.PartitionID)
				continue
			}
			p.propose(t, part, m.From, nil)
			if !part.InSync(m.From[0]) {
				behind = append(behind, m.PartitionID)
			}
		}
	}
	if len(changed) > 0 {
		p.note("changed-since", counted(len(changed), "partition", "has other replicas by now and keeps its", "have other replicas by now and keep their")+" order.", partitionNames(changed)...)
	}
	return behind
}

func (p *planner) leaveMaintenance() {
	if !p.require(cluster.AdminAPI) {
		return
	}
	for _, id := range p.r.Brokers {
		if p.s.Broker(id).Membership == cluster.Maintenance {
			p.plan.Steps.Native.LeaveMaintenance = append(p.plan.Steps.Native.LeaveMaintenance, id)
			p.note("promote", fmt.Sprintf("Broker %d leaves maintenance, and Redpanda's leader balancer gives it leaders again.", id))
		} else {
			p.note("nothing-to-do", fmt.Sprintf("Broker %d is not in maintenance.", id))
		}
	}
}
