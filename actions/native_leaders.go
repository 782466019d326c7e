package actions

import (
	"fmt"
	"slices"

	"ballast/cluster"
)

// inMaintenance is also true of a broker whose Membership shows only that it is draining.
func inMaintenance(s *cluster.Snapshot, id cluster.BrokerID) bool {
	b, handover := s.Broker(id), s.Server.Maintenance
	return b != nil && b.Membership == cluster.Maintenance || handover != nil && handover.Broker == id
}

// breaksPin reports a leader that the server would replace, since another replica is in a rack that the topic's
// leaders are pinned to.
func breaksPin(s *cluster.Snapshot, t *cluster.Topic, part *cluster.Partition, leader cluster.BrokerID) bool {
	racks := s.Server.LeaderRacks[t.Name]
	preferred := func(id cluster.BrokerID) bool {
		return s.Broker(id) != nil && slices.Contains(racks, s.Broker(id).Rack)
	}
	return len(racks) > 0 && !preferred(leader) && slices.ContainsFunc(part.ISR, preferred)
}

func planNativeDemote(p *planner) {
	p.plan.Title = "Demote " + brokersNamed(p.r.Brokers...)
	if p.requireBrokers(p.r.Brokers) && p.require(cluster.AdminAPI) {
		enterMaintenance(p)
		adviseMaintenance(p)
	}
}

func enterMaintenance(p *planner) {
	id, handover := p.r.Brokers[0], p.s.Server.Maintenance
	others := brokersWhere(p.s, func(b *cluster.Broker) bool { return b.ID != id && inMaintenance(p.s, b.ID) })
	switch {
	case len(p.r.Brokers) > 1:
		p.refuse("supported", "Redpanda allows one broker in maintenance at a time.", "Demote them one after another.")
	case len(others) > 0:
		p.refuse("supported", brokersAre(others...)+" in maintenance, and Redpanda allows one at a time.", "Promote it first.")
	case len(p.s.Brokers) == 1:
		p.refuse("other-leader", "No other broker can take the lead.", "Add a broker first.")
	case inMaintenance(p.s, id) && (handover == nil || handover.Finished || !p.s.Alive(id)):
		p.note("nothing-to-do", fmt.Sprintf("Broker %d is already in maintenance.", id))
	default:
		p.plan.Steps.Native.EnterMaintenance = p.r.Brokers
		p.note("demote", "Redpanda's maintenance mode hands leadership to other replicas, and the job waits until it has. Nothing is copied.")
		checkSuccessors(p, id)
	}
}

func checkSuccessors(p *planner, leader cluster.BrokerID) {
	var alone, waiting []cluster.PartitionID
	for t, part := range p.s.Partitions() {
		switch {
		case part.Leader != leader:
		case len(part.Origin()) == 1:
			alone = append(alone, t.IDOf(part))
		case len(cluster.Without(part.ISR, leader)) == 0:
			waiting = append(waiting, t.IDOf(part))
		}
	}
	if len(alone) > 0 {
		p.warn("other-leader", counted(len(alone), "partition", "has no other replica, and keeps its", "have no other replica, and keep their")+" leader.",
			"Raise the RF before you stop the broker.", partitionNames(alone)...)
	}
	if len(waiting) > 0 {
		p.warn("in-sync", counted(len(waiting), "partition", "has", "have")+" no other replica in sync to take the lead.",
			"The job waits until one has caught up.", partitionNames(waiting)...)
	}
}

func planNativePromote(p *planner) {
	p.plan.Title = "Promote " + brokersNamed(p.r.Brokers...)
	if p.requireBrokers(p.r.Brokers) && p.require(cluster.AdminAPI) {
		leaveMaintenance(p, p.r.Brokers, false)
	}
}

func leaveMaintenance(p *planner, ids []cluster.BrokerID, regardless bool) {
	for _, id := range ids {
		if regardless || inMaintenance(p.s, id) {
			p.plan.Steps.Native.LeaveMaintenance = append(p.plan.Steps.Native.LeaveMaintenance, id)
			p.note("promote", fmt.Sprintf("Broker %d leaves maintenance, and Redpanda's leader balancer gives it leaders again.", id))
		} else {
			p.note("nothing-to-do", fmt.Sprintf("Broker %d is not in maintenance.", id))
		}
	}
}

func planNativeElect(p *movePlanner) {
	steps := &p.plan.Steps.Native
	switch {
	case !findPartitionsToElect(&p.planner) || !p.require(cluster.AdminAPI):
	case p.r.Unclean:
		recoverMajorities(p)
	case p.r.Leader.Known:
		transferToChosen(p)
	default:
		for _, id := range duePreferred(&p.planner) {
			_, part := p.s.Partition(id)
			steps.Transfers = append(steps.Transfers, Transfer{id, part.Replicas[0]})
		}
	}
	if len(steps.Transfers) > 0 {
		p.note("leader-balancer", "Redpanda has no preferred leaders, and its leader balancer may move these again.")
	}
}

func transferToChosen(p *movePlanner) {
	leader, steps := p.r.Leader.Value, &p.plan.Steps.Native
	if !p.requireBrokers([]cluster.BrokerID{leader}) {
		return
	}
	if inMaintenance(p.s, leader) {
		p.refuse("maintenance", fmt.Sprintf("Broker %d is in maintenance, so it cannot lead a partition.", leader), "Promote it first.")
		return
	}
	var pinned []cluster.PartitionID
	p.eachSelected(func(t *cluster.Topic, part *cluster.Partition) {
		switch id := t.IDOf(part); {
		case part.Leader == leader:
		case part.Leaderless():
			p.block(id, noMajority, cluster.NoBroker)
		case !part.InSync(leader) || !p.s.Answers(leader):
			p.block(id, cannotLead, leader)
		case breaksPin(p.s, t, part, leader):
			pinned = append(pinned, id)
		default:
			steps.Transfers = append(steps.Transfers, Transfer{id, leader})
		}
	})
	if len(pinned) > 0 {
		p.skippable(Check{Name: "pinned", AtFault: partitionNames(pinned),
			Summary: fmt.Sprintf("%s pinned to other racks than that of broker %d, so Redpanda would move the lead back.", counted(len(pinned), "leader", "is", "are"), leader),
			Remedy:  "Choose a broker in those racks, or change the topic's redpanda.leaders.preference."})
	} else if p.plan.Idle() && len(p.plan.Blocked) == 0 {
		p.note("nothing-to-do", fmt.Sprintf("Broker %d leads already.", leader))
	}
}
