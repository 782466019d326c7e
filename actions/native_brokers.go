package actions

import (
	"fmt"
	"slices"

	"ballast/cluster"
)

// nativePlanner plans for a server that places replicas and leaders itself, as Redpanda does. Its plans ask the
// server to act, and their moves are only an estimate.
type nativePlanner struct{ *planner }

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
	p.refuse("supported", "Redpanda has no unregistering: it removes a broker when its decommission ends.", "Decommission the broker instead.")
}

func (p nativePlanner) demote() {
	p.plan.Title = "Demote " + brokersNamed(p.r.Brokers...)
	if p.requireBrokers(p.r.Brokers) {
		p.enterMaintenance()
		p.adviseMaintenance()
	}
}

func (p nativePlanner) enterMaintenance() {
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

func (p nativePlanner) promote() {
	p.plan.Title = "Promote " + brokersNamed(p.r.Brokers...)
	if p.requireBrokers(p.r.Brokers) {
		p.leaveMaintenance()
	}
}

func (p nativePlanner) leaveMaintenance() {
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
