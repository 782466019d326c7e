package actions

import (
	"maps"
	"slices"

	"ballast/actions/placement"
	"ballast/cluster"
)

func planDemote(p *movePlanner) {
	ids := p.r.Brokers
	p.plan.Title = "Demote " + brokersNamed(ids...)
	if !p.requireBrokers(ids) || !p.require(cluster.Reassigning) || !p.require(cluster.Electing) {
		return
	}
	p.place(placement.Demote(p.s, p.rules(), ids))
	electAwayFrom(p, ids)
	if len(p.moves)+len(p.plan.Steps.Elections)+len(p.plan.Blocked) == 0 {
		p.note("nothing-to-do", "No partition is led by "+brokersNamed(ids...)+" or prefers "+agree(len(ids), "it.", "them."))
		return
	}
	p.note("demote", "Only the order of replicas changes. Nothing is copied.")
	adviseMaintenance(&p.planner)
}

func adviseMaintenance(p *planner) {
	p.next(Advice{Text: "Before stopping", Args: []string{"whatif", "--stop", cluster.JoinIDs(p.r.Brokers)}})
	p.next(Advice{Text: "After the maintenance", Request: newRequest(Promote, p.r.Brokers)})
}

// electAwayFrom covers the partitions that the brokers lead without being first in the list.
func electAwayFrom(p *movePlanner, ids []cluster.BrokerID) {
	handled := touched(p.moves, p.plan.Steps.Cancels, nil)
	for _, b := range p.plan.Blocked {
		handled[b.PartitionID] = true
	}
	elected := map[cluster.PartitionID]bool{}
	for _, id := range p.plan.Steps.Elections {
		elected[id] = true
	}
	for _, m := range p.moves {
		if _, part := p.s.Partition(m.PartitionID); !elected[m.PartitionID] && slices.Contains(ids, part.Leader) && part.InSync(m.To[0]) {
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

func planPromote(p *movePlanner) {
	ids := p.r.Brokers
	p.plan.Title = "Promote " + brokersNamed(ids...)
	if !p.requireBrokers(ids) || !p.require(cluster.Reassigning) || !p.require(cluster.Electing) {
		return
	}
	if down := slices.DeleteFunc(slices.Clone(ids), p.s.Alive); len(down) > 0 {
		p.refuse("broker-down", brokersAre(down...)+" down and cannot lead.", "Promote once the broker is running again.", brokerNames(down)...)
		return
	}
	behind := restoreOrder(p, ids)
	reordered := touched(p.moves, p.plan.Steps.Cancels, nil)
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
		p.note("nothing-to-do", "No earlier replica order is on record, and there is no leadership to give back.")
	}
}

// restoreOrder gives the brokers their places from before the demotion, and returns the partitions that cannot be
// elected yet. Brokers that stay demoted stay last.
func restoreOrder(p *movePlanner, ids []cluster.BrokerID) (behind []cluster.PartitionID) {
	seen := map[cluster.PartitionID]bool{}
	stillDemoted := func(id cluster.BrokerID) bool { return len(p.h.Demoted[id]) > 0 && !slices.Contains(ids, id) }
	// The others' records count too: a broker that was last anyway has none of its own.
	for _, id := range slices.Concat(ids, cluster.Without(slices.Sorted(maps.Keys(p.h.Demoted)), ids...)) {
		for _, m := range p.h.Demoted[id] {
			t, part := p.s.Partition(m.PartitionID)
			if part == nil || recreated(t, m) || seen[m.PartitionID] || !slices.ContainsFunc(ids, part.Has) {
				continue
			}
			seen[m.PartitionID] = true
			order := m.From
			if !sameSet(part.Target(), m.From) {
				order = reseated(part.Target(), m.From, ids)
			}
			if order = withLast(order, stillDemoted); slices.Equal(order, part.Target()) {
				continue
			}
			p.propose(t, part, order)
			if slices.Contains(ids, order[0]) && !part.InSync(order[0]) {
				behind = append(behind, m.PartitionID)
			}
		}
	}
	return behind
}

// reseated puts brokers back at the positions that they had in an earlier list of other replicas.
func reseated(now, earlier, brokers []cluster.BrokerID) []cluster.BrokerID {
	order := slices.Clone(now)
	for position, id := range earlier {
		if slices.Contains(brokers, id) && slices.Contains(now, id) {
			order = cluster.Without(order, id)
			order = slices.Insert(order, min(position, len(order)), id)
		}
	}
	return order
}
