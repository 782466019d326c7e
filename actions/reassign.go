package actions

import (
	"fmt"
	"slices"

	"ballast/actions/placement"
	"ballast/cluster"
	"ballast/cluster/units"
)

func planRebalance(p *movePlanner) {
	if p.r.Disks {
		planRebalanceDisks(p)
		return
	}
	p.plan.Title = "Rebalance"
	if p.r.LeadersOnly {
		p.plan.Title += " leaders"
	} else if len(p.r.Brokers) > 0 {
		p.plan.Title += " onto " + brokersNamed(p.r.Brokers...)
	}
	if !p.require(cluster.Reassigning) || !p.requireUsable(p.r.Brokers) {
		return
	}
	matches, _ := p.r.Select.matcher() // Validate has compiled it
	if p.r.Select.Match != "" && !p.running && len(p.selectedTopics()) == 0 {
		p.refuse("unknown-topic", fmt.Sprintf("No topic matches %q.", p.r.Select.Match), "The pattern must match the whole name, as in orders.*.")
		return
	}
	p.place(placement.Rebalance(p.s, p.rules(), placement.Goal{
		Onto: p.r.Brokers, MaxMove: p.r.MaxMove, LeadersOnly: p.r.LeadersOnly, Tolerance: p.r.Tolerance, Only: matches,
	}))
	restoreLeaders(p, matches)
	noteRates(&p.planner)
	if len(p.moves)+len(p.plan.Steps.Elections)+len(p.plan.Blocked) == 0 {
		summary := "No move would make the cluster more even."
		if p.r.MaxMove.Known {
			summary = "No move within " + units.Bytes(p.r.MaxMove.Value) + " would make the cluster more even."
		}
		p.note("nothing-to-do", summary)
	}
}

// restoreLeaders elects the first replicas that the placement has left first. It counts them as the leaders, so its
// balance holds only once they are.
func restoreLeaders(p *movePlanner, matches func(topic string) bool) {
	settled := map[cluster.PartitionID]bool{}
	for _, m := range p.moves {
		settled[m.PartitionID] = m.To[0] != m.From[0]
	}
	for _, id := range p.plan.Steps.Elections {
		settled[id] = true
	}
	var due []cluster.PartitionID
	for t, part := range p.s.Partitions() {
		if misled(p.s, t, part) && matches(t.Name) && !settled[t.IDOf(part)] {
			due = append(due, t.IDOf(part))
		}
	}
	if len(due) > 0 {
		p.plan.Steps.Elections = append(p.plan.Steps.Elections, due...)
		p.note("leader", counted(len(due), "partition", "goes back to its", "go back to their")+" preferred leader, which copies nothing.", partitionNames(due)...)
	}
}

// misled reports a partition whose first replica does not lead it, and could and should.
func misled(s *cluster.Snapshot, t *cluster.Topic, part *cluster.Partition) bool {
	return len(part.Replicas) > 0 && part.Leader != part.Replicas[0] && part.Move == nil && s.Can(cluster.Electing) && s.Can(cluster.PreferredLeaders) &&
		barToElection(s, t, part) == noBar && usable(s, s.Broker(part.Replicas[0]))
}

func emptyBrokers(s *cluster.Snapshot, loads cluster.Loads) []cluster.BrokerID {
	return brokersWhere(s, func(b *cluster.Broker) bool { return usable(s, b) && loads[b.ID].Replicas == 0 })
}

// planApply holds assignments from a file to the same rules as ballast's own.
func planApply(p *movePlanner) {
	p.plan.Title = "Reassign " + units.Count(len(p.r.Assignments), "partition")
	ids := make([]cluster.PartitionID, len(p.r.Assignments))
	var brokers []cluster.BrokerID
	for i, a := range p.r.Assignments {
		ids[i] = a.PartitionID
		for _, id := range a.Replicas {
			if p.s.Broker(id) == nil && !slices.Contains(brokers, id) {
				brokers = append(brokers, id)
			}
		}
	}
	if !p.require(cluster.Reassigning) {
		return
	}
	if topics, known := p.requireTopics(nil, ids), p.requireBrokers(brokers); !topics || !known || !requireAssignedDirs(&p.planner) {
		return
	}
	disks := p.disks()
	already := 0
	for _, a := range p.r.Assignments {
		t, part := p.s.Partition(a.PartitionID)
		if part == nil {
			continue
		}
		switch dirs := assignedDirs(p.s, part, a); {
		case len(dirs) > 0:
			p.assignIn(t, part, a.Replicas, dirs, disks)
		case slices.Equal(part.Target(), a.Replicas), !p.s.Can(cluster.PreferredLeaders) && sameSet(part.Target(), a.Replicas):
			already++
		default:
			p.assign(t, part, a.Replicas, disks)
		}
	}
	if already > 0 {
		p.note("nothing-to-do", counted(already, "partition", "is", "are")+" already on these brokers, or moving to them.")
	}
	p.checkRFChanges()
}
