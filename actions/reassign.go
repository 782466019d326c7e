package actions

import (
	"fmt"
	"slices"

	"ballast/actions/placement"
	"ballast/cluster"
	"ballast/cluster/units"
)

func (p *planner) rebalance() {
	if p.r.Disks {
		p.rebalanceDisks()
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
	p.restoreLeaders(matches)
	p.noteRates()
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
func (p *planner) restoreLeaders(matches func(topic string) bool) {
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

// apply holds assignments from a file to the same rules as ballast's own.
func (p *planner) apply() {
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
	if topics, known := p.requireTopics(nil, ids), p.requireBrokers(brokers); !topics || !known || !p.requireAssignedDirs() {
		return
	}
	disks := p.disks()
	already := 0
	for _, a := range p.r.Assignments {
		t, part := p.s.Partition(a.PartitionID)
		if part == nil {
			continue
		}
		switch dirs := p.assignedDirs(part, a); {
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

// assign proposes replicas that no placement has vetted.
func (p *planner) assign(t *cluster.Topic, part *cluster.Partition, to []cluster.BrokerID, disks *diskLedger) {
	p.assignIn(t, part, to, nil, disks)
}

// assignIn is assign with directories for some of the replicas.
func (p *planner) assignIn(t *cluster.Topic, part *cluster.Partition, to []cluster.BrokerID, dirs []DirChange, disks *diskLedger) {
	dead := slices.IndexFunc(to, func(id cluster.BrokerID) bool { return !p.s.Alive(id) })
	switch {
	case !p.s.Can(cluster.ReassigningRF) && len(to) != part.RF():
		p.block(t.IDOf(part), changesRF, cluster.NoBroker)
	case p.s.Can(cluster.ServerPlacement) && dead >= 0 && part.Has(to[dead]): // it takes only lists of live brokers
		p.block(t.IDOf(part), keepsDead, to[dead])
	case p.r.Kind == Apply && len(to) != part.RF() && len(to) < strictestMinISR(p.s, t).Value:
		p.block(t.IDOf(part), belowMinISR, cluster.NoBroker)
	default:
		p.proposeIn(t, part, to, dirs, disks)
	}
}

func (p *planner) checkRFChanges() {
	var changed, single, tight []cluster.PartitionID
	for _, m := range p.moves {
		if len(m.To) == len(m.From) {
			continue
		}
		changed = append(changed, m.PartitionID)
		if len(m.To) == 1 {
			single = append(single, m.PartitionID)
		} else if len(m.To) <= strictestMinISR(p.s, p.s.Topic(m.Topic)).Value {
			tight = append(tight, m.PartitionID)
		}
	}
	if len(changed) > 0 {
		p.warn("rf-change", "This changes the RF of "+units.Count(len(changed), "partition")+".", "", partitionNames(changed)...)
	}
	if len(single) > 0 {
		p.warnSingleCopy(partitionNames(single)...)
	}
	if len(tight) > 0 {
		p.warnNoMargin(partitionNames(tight)...)
	}
}
