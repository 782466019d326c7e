package actions

import (
	"fmt"
	"slices"

	"ballast/cluster"
)

// nativePlanner plans for a server that places replicas and leaders itself, as Redpanda does. Its plans ask the
// server to act, and their moves are only an estimate.
type nativePlanner struct{ *planner }

// blockAll leaves partitions out for a reason that only such a server has.
func (p nativePlanner) blockAll(check string, partitions []cluster.PartitionID, reason, remedy string) {
	for _, id := range partitions {
		p.plan.Blocked = append(p.plan.Blocked, Blocked{id, reason})
	}
	if len(partitions) > 0 {
		p.skippable(Check{Name: check, AtFault: partitionNames(partitions), Remedy: remedy,
			Summary: counted(len(partitions), "partition", "is", "are") + " blocked: " + reason + "."})
	}
}

func (p nativePlanner) decommission() {
	leaving, ok := p.findLeavers()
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
	if len(leaving) == 0 || !p.placeDrain(leaving) {
		return
	}
	p.nameDisabled()
	p.checkRecoveryMode(leaving...)
	for _, id := range leaving {
		p.checkLeaver(p.s.Broker(id), "")
	}
	p.checkCapacity(leaving)
	p.drainNatively(leaving)
}

func (p nativePlanner) drainNatively(leaving []cluster.BrokerID) {
	p.plan.Steps.Native.Drain = leaving
	p.plan.TypeToConfirm = cluster.JoinIDs(leaving)
	p.noteEstimate()
	p.warn("irreversible", "Redpanda removes a broker as soon as it is empty, and its id can never rejoin.", "Until then, cancelling the job recommissions it.")
	p.afterwards("Stop " + brokersNamed(leaving...) + ". Redpanda has removed " + agree(len(leaving), "it", "them") + " from the cluster by then.")
}

func (p nativePlanner) noteEstimate() {
	p.note("estimate", "Redpanda places replicas itself, so this preview is an estimate.")
	if p.s.RackAware == cluster.Known(false) && hasRacks(p.s) {
		p.warn("rack-awareness", "Redpanda's rack awareness is off, so it will ignore racks: the spread may end worse than shown.", "Turn on enable_rack_awareness first.")
	}
}

// checkRecoveryMode looks for brokers that would hold up the server's moves. Those that are leaving take no replica.
func (p nativePlanner) checkRecoveryMode(leaving ...cluster.BrokerID) {
	const name, remedy = "recovery-mode", "Turn recovery_mode_enabled off there, and restart the broker."
	recovering := p.s.Server.InRecoveryMode
	if controller := p.s.Controller.Or(cluster.NoBroker); slices.Contains(recovering, controller) {
		p.refuse(name, fmt.Sprintf("The controller, broker %d, is in recovery mode, so it plans no move.", controller), remedy, brokersNamed(controller))
	} else if staying := cluster.Without(recovering, leaving...); len(staying) > 0 {
		p.warn(name, brokersAre(staying...)+" in recovery mode. A replica that Redpanda puts there is not copied.", remedy, brokerNames(staying)...)
	}
}

// nameDisabled takes the disabled partitions out of those that are blocked as offline, since the remedy is another.
func (p nativePlanner) nameDisabled() {
	blocked := &p.blocked[offline].partitions
	disabled := slices.DeleteFunc(slices.Clone(*blocked), func(id cluster.PartitionID) bool { return !p.disabled(id) })
	*blocked = slices.DeleteFunc(*blocked, p.disabled)
	p.plan.Blocked = slices.DeleteFunc(p.plan.Blocked, func(b Blocked) bool { return slices.Contains(disabled, b.PartitionID) })
	p.blockDisabled(disabled)
}

func (p nativePlanner) blockDisabled(partitions []cluster.PartitionID) {
	p.blockAll("disabled", partitions, "the partition is disabled", "Turn it on again with rpk cluster partitions enable.")
}

func (p nativePlanner) disabled(id cluster.PartitionID) bool {
	return slices.Contains(p.s.Server.Disabled, id)
}

func (p nativePlanner) recommission() {
	back := p.findReturners()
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

func (p nativePlanner) unregister() {
	p.plan.Title = "Unregister " + brokersNamed(p.r.Brokers...)
	p.refuse("supported", "Redpanda does not need this step: it removes a broker when its decommission ends.", "Decommission the broker instead.")
}
