package actions

import (
	"fmt"
	"slices"

	"ballast/actions/placement"
	"ballast/cluster"
	"ballast/cluster/units"
)

func (p nativePlanner) scale() {
	selected, ok := p.findTopicsToScale()
	if !ok || !p.canScale() {
		return
	}
	p.plan.Preview.Estimate = true
	topics := p.placeScale(selected)
	if len(topics) == 0 {
		return
	}
	p.noteEstimate()
	stuck := map[string]bool{}
	for _, b := range p.plan.Blocked {
		stuck[b.Topic] = true
	}
	p.moves = slices.DeleteFunc(p.moves, func(m Move) bool { return stuck[m.Topic] })
	for _, t := range topics {
		if !stuck[t.Name] {
			p.plan.Steps.Native.Rescale = append(p.plan.Steps.Native.Rescale, Rescale{t.Name, p.r.RF})
		}
	}
}

func (p nativePlanner) canScale() bool {
	if strategy, _ := placement.ParseStrategy(p.r.Strategy); strategy != placement.Balanced {
		p.refuse("supported", "Redpanda places replicas itself, so it cannot follow a strategy.", "Leave the strategy out.")
	}
	p.requireOddRF(p.r.RF)
	if !p.s.Can(cluster.AdminAPI) {
		p.warn("health", "Without the Admin API, neither these partitions' health nor the disks can be checked.", sentence(p.s.Lacks[cluster.AdminAPI]))
	}
	return !p.plan.Refused()
}

func (p nativePlanner) requireOddRF(rf int) {
	if rf > 0 && rf%2 == 0 {
		p.refuse("supported", fmt.Sprintf("Redpanda needs an odd RF: a majority of %d survives no more losses than one of %d.", rf, rf-1),
			fmt.Sprintf("Choose RF %d or %d.", rf-1, rf+1))
	}
}

func (p nativePlanner) elect() {
	switch {
	case !p.findPartitionsToElect():
		return
	case p.r.Unclean:
		p.refuse("supported", "Redpanda has no unclean election: only a majority of replicas can choose a leader.", "Start the brokers that are down.")
		return
	case p.r.Leader.Known:
		p.refuse("supported", "Choosing a leader is not offered on Redpanda.", "Leave --leader out.")
		return
	case !p.require(cluster.AdminAPI):
		return
	}
	steps := &p.plan.Steps.Native
	for _, id := range p.duePreferred() {
		_, part := p.s.Partition(id)
		steps.Transfers = append(steps.Transfers, Transfer{id, part.Replicas[0]})
	}
	if len(steps.Transfers) > 0 {
		p.note("leader-balancer", "Redpanda has no preferred leaders, and its leader balancer may move these again.")
	}
}

func (p nativePlanner) rebalance() {
	p.plan.Title = "Rebalance"
	p.refuse("supported", "Redpanda balances replicas and leaders itself, and would undo another plan.", "See its settings partition_autobalancing_mode and enable_leader_balancer.")
}

func (p nativePlanner) apply() {
	p.planner.apply()
	p.noteBalancer()
}

func (p nativePlanner) noteBalancer() {
	if len(p.moves) > 0 {
		p.note("balancer", "Redpanda's balancer may undo these moves unless partition_autobalancing_mode is off.")
	}
}

func (p nativePlanner) undo() {
	p.planner.undo()
	p.noteBalancer()
	onlyEnds := len(p.plan.Steps.Cancels)+len(p.plan.Steps.Native.Undrain)+len(p.plan.Steps.Settings) == 0
	if p.r.Kind == Rollback && onlyEnds && len(p.r.Undo.Moves) == 0 {
		p.refuse("supported", "Redpanda placed this job's replicas itself, so there is no earlier assignment to go back to.", "To undo a change of RF, scale the topic back.")
	}
}

func (p nativePlanner) createTopic() {
	p.planner.createTopic()
	p.requireOddRF(p.r.NewTopic.RF)
	if p.r.NewTopic.MinISR > 0 {
		p.refuseMinISR()
	}
}

func (p nativePlanner) configure() {
	if !slices.ContainsFunc(p.r.Settings, isMinISR) {
		p.planner.configure()
		return
	}
	p.plan.Title = settingsTitle(p.r.Settings)
	p.refuseMinISR()
}

func (p nativePlanner) refuseMinISR() {
	p.refuse("supported", "Redpanda ignores min ISR: a write needs a majority of the replicas.", "Set the RF instead.")
}

func (p nativePlanner) checkRecoveryRate() {
	switch pace := p.r.Pace; {
	case !pace.ThrottleChosen:
		p.note("throttle", "Redpanda copies at its own recovery rate, which is left as it is.")
	case !p.s.Can(cluster.AdminAPI):
		p.refuse("throttle", "Redpanda's recovery rate can be set only through its Admin API.", "Leave the throttle out.")
	case p.throttleSuffices():
		p.note("throttle", "The recovery rate of the whole cluster is "+units.Rate(pace.Throttle)+" until the job ends.")
	}
}
