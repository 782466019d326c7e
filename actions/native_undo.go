package actions

import (
	"slices"

	"ballast/cluster"
)

func planNativeUndo(p *movePlanner) {
	u, undoer := p.r.Undo, undoPlanner{movePlanner: p}
	if u != nil {
		undoer.undoRequests(u.Native)
	}
	undoer.undo()
	if u != nil && p.r.Kind == Cancel {
		recommissionMissing(&p.planner, u.Native.Drain)
	}
	noteBalancer(p)
	steps := &p.plan.Steps
	onlyEnds := len(steps.Cancels)+len(steps.Native.Undrain)+len(steps.Settings) == 0
	if p.r.Kind == Rollback && onlyEnds && len(u.Moves)+len(u.Native.EnterMaintenance)+len(u.Native.Recover) == 0 {
		p.refuse("supported", "Redpanda placed this job's replicas itself, so there is no earlier assignment to go back to.", "To undo a change of RF, scale the topic back.")
	}
}

// recommissionMissing deals with drained brokers that the snapshot lacks. Without the Admin API a dead one looks like
// one that was removed, and its drain would go on. With it, the job still asks, and records the server's answer.
func recommissionMissing(p *planner, drained []cluster.BrokerID) {
	missing := slices.DeleteFunc(slices.Clone(drained), func(id cluster.BrokerID) bool { return p.s.Broker(id) != nil })
	if len(missing) == 0 || p.plan.Refused() || !p.require(cluster.AdminAPI) {
		return
	}
	p.plan.Steps.Native.Undrain = append(p.plan.Steps.Native.Undrain, missing...)
	p.warn("removed", "Redpanda has removed "+brokersNamed(missing...)+" already, and a removed id can never rejoin.",
		"Add the machine as a new broker, with an empty disk.", brokerNames(missing)...)
}

// undoRequests stops what the job has asked of the server, which would otherwise go on without it.
func (p *undoPlanner) undoRequests(asked Native) {
	switch {
	case len(asked.Recover) > 0:
		p.refuse("supported", "Redpanda cannot undo a forced recovery.", "If the job is still waiting, it ends by itself.")
	case len(asked.EnterMaintenance) > 0 && p.require(cluster.AdminAPI):
		// The broker that was read may not have heard of the maintenance yet, so a cancel ends it regardless.
		leaveMaintenance(&p.planner, asked.EnterMaintenance, p.r.Kind == Cancel)
	case p.r.Kind != Cancel:
	case asked.Rebalance && p.s.Server.Balancer.Mode != "off":
		p.refuse("balancer", "Redpanda's balancer would plan the cancelled moves again.", "Set "+balancingMode+" to off, and then cancel. Or let it finish.")
	case asked.Rebalance || len(asked.Rescale) > 0:
		p.cancelServersMoves(asked)
	}
}

// cancelServersMoves cancels the open moves of a scale or a rebalance, of which the job's journal names none.
func (p *undoPlanner) cancelServersMoves(asked Native) {
	draining := brokersWhere(p.s, func(b *cluster.Broker) bool { return b.Membership == cluster.Draining })
	var mixed []string
	for i := range p.s.Topics {
		t := &p.s.Topics[i]
		scaled, rfs := slices.ContainsFunc(asked.Rescale, func(r Rescale) bool { return r.Topic == t.Name }), map[int]bool{}
		for j := range t.Partitions {
			part := &t.Partitions[j]
			rf := part.RF()
			ours := part.Move != nil && (scaled && len(part.Origin()) != rf || asked.Rebalance && shared(part.Move.Removing, draining) == 0)
			if ours && p.cancel(t, part) {
				rf = len(part.Origin())
			}
			rfs[rf] = true
		}
		if scaled && len(rfs) > 1 {
			mixed = append(mixed, t.Name)
		}
	}
	if len(mixed) > 0 {
		p.warn("mixed-rf", "Some partitions of "+topicsNamed(mixed)+" have the new RF already, and keep it.", "Scale again afterwards, to give all of them one RF.", topicNames(mixed)...)
	}
}
