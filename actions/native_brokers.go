package actions

import (
	"fmt"
	"slices"

	"ballast/cluster"
)

// blockAll leaves partitions out for a reason that only Redpanda has.
func (p *movePlanner) blockAll(check string, partitions []cluster.PartitionID, reason, remedy string) {
	for _, id := range partitions {
		p.plan.Blocked = append(p.plan.Blocked, Blocked{id, reason})
	}
	if len(partitions) > 0 {
		p.skippable(Check{Name: check, AtFault: partitionNames(partitions), Remedy: remedy,
			Summary: counted(len(partitions), "partition", "is", "are") + " blocked: " + reason + "."})
	}
}

func planNativeDecommission(p *movePlanner) {
	leaving, ok := findLeavers(&p.planner)
	if !ok {
		return
	}
	if len(p.r.ReplaceWith) > 0 {
		p.refuse("supported", "Redpanda chooses where replicas go, so it cannot be given a replacement.", "Add the new broker, then decommission without --replace-with.")
		return
	}
	if !p.require(cluster.AdminAPI) {
		return
	}
	p.plan.Preview.Estimate = true
	d := decommissionPlanner{p, leaving}
	if len(leaving) == 0 || !d.placeDrain() {
		return
	}
	nameDisabled(p)
	checkRecoveryMode(&p.planner, leaving...)
	for _, id := range leaving {
		d.checkLeaver(p.s.Broker(id), "")
	}
	d.checkCapacity()
	d.drainNatively()
}

func (p decommissionPlanner) drainNatively() {
	p.plan.Steps.Native.Drain = p.leaving
	p.plan.TypeToConfirm = cluster.JoinIDs(p.leaving)
	noteEstimate(&p.planner)
	p.warn("irreversible", "Redpanda removes a broker as soon as it is empty, and its id can never rejoin.", "Until then, cancelling the job recommissions it.")
	p.afterwards("Stop " + brokersNamed(p.leaving...) + ". Redpanda has removed " + agree(len(p.leaving), "it", "them") + " from the cluster by then.")
}

func noteEstimate(p *planner) {
	p.note("estimate", "Redpanda places replicas itself, so this preview is an estimate.")
	if p.s.RackAware == cluster.Known(false) && hasRacks(p.s) {
		p.warn("rack-awareness", "Redpanda's rack awareness is off, so it will ignore racks: the spread may end worse than shown.", "Turn on enable_rack_awareness first.")
	}
}

// checkRecoveryMode looks for brokers that would hold up the server's moves. Those that are leaving take no replica.
func checkRecoveryMode(p *planner, leaving ...cluster.BrokerID) {
	const name, remedy = "recovery-mode", "Turn recovery_mode_enabled off there, and restart the broker."
	recovering := p.s.Server.InRecoveryMode
	if controller := p.s.Controller.Or(cluster.NoBroker); slices.Contains(recovering, controller) {
		p.refuse(name, fmt.Sprintf("The controller, broker %d, is in recovery mode, so it plans no move.", controller), remedy, brokersNamed(controller))
	} else if staying := cluster.Without(recovering, leaving...); len(staying) > 0 {
		p.warn(name, brokersAre(staying...)+" in recovery mode. A replica that Redpanda puts there is not copied.", remedy, brokerNames(staying)...)
	}
}

// nameDisabled takes the disabled partitions out of those that are blocked as offline, since the remedy is another.
func nameDisabled(p *movePlanner) {
	blocked := &p.blocked[offline].partitions
	disabled := slices.DeleteFunc(slices.Clone(*blocked), func(id cluster.PartitionID) bool { return !isDisabled(p.s, id) })
	*blocked = slices.DeleteFunc(*blocked, func(id cluster.PartitionID) bool { return isDisabled(p.s, id) })
	p.plan.Blocked = slices.DeleteFunc(p.plan.Blocked, func(b Blocked) bool { return slices.Contains(disabled, b.PartitionID) })
	blockDisabled(p, disabled)
}

func blockDisabled(p *movePlanner, partitions []cluster.PartitionID) {
	p.blockAll("disabled", partitions, "the partition is disabled", "Turn it on again with rpk cluster partitions enable.")
}

func isDisabled(s *cluster.Snapshot, id cluster.PartitionID) bool {
	return slices.Contains(s.Server.Disabled, id)
}

func planNativeRecommission(p *planner) {
	back := findReturners(p)
	if !p.require(cluster.AdminAPI) {
		return
	}
	back = slices.DeleteFunc(back, func(id cluster.BrokerID) bool {
		if p.s.Broker(id) == nil {
			p.refuse("removed", fmt.Sprintf("Redpanda has removed broker %d, and its id can never rejoin.", id), "Add the machine as a new broker, with an empty disk.")
		}
		return p.s.Broker(id) == nil
	})
	if len(back) > 0 {
		p.plan.Steps.Native.Undrain = back
		p.note("recommission", "Redpanda cancels the open moves of the drain. Replicas that have moved stay where they are.")
	}
}

func planNativeUnregister(p *planner) {
	p.plan.Title = "Unregister " + brokersNamed(p.r.Brokers...)
	p.refuse("supported", "Redpanda does not need this step: it removes a broker when its decommission ends.", "Decommission the broker instead.")
}
