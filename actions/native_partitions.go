package actions

import (
	"fmt"
	"slices"
	"strings"

	"ballast/actions/placement"
	"ballast/cluster"
	"ballast/cluster/units"
)

func planNativeScale(p *movePlanner) {
	selected, ok := findTopicsToScale(&p.planner)
	if !ok || !canScaleNatively(&p.planner) {
		return
	}
	p.plan.Preview.Estimate = true
	topics := placeScale(p, scalableTopics(&p.planner, selected))
	if len(topics) == 0 {
		return
	}
	noteEstimate(&p.planner)
	nameDisabled(p)
	checkRecoveryMode(&p.planner)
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

// scalableTopics leaves out the topics whose RF the server would not change as asked.
func scalableTopics(p *planner, selected []*cluster.Topic) []*cluster.Topic {
	rf := p.r.RF
	var protected, mixed []string
	for _, t := range p.selectedTopics() {
		lowest, highest := t.RFRange()
		switch first := t.Partition(0); {
		case first == nil || lowest == rf && highest == rf || t.Internal && p.r.Select.sweeps():
		case slices.Contains(p.s.Server.Protected, t.Name) || strings.Contains(t.Name, "/"):
			protected = append(protected, t.Name)
		case first.RF() == rf || lowest < rf && rf < highest:
			mixed = append(mixed, t.Name)
		}
	}
	if len(protected) > 0 {
		c := Check{Name: "protected", Verdict: Note, AtFault: topicNames(protected),
			Summary: "Redpanda lets no client change the RF of " + topicsNamed(protected) + ".",
			Remedy: "It raises the RF of its own topics to internal_topic_replication_factor by itself. " +
				"Any other must first be taken out of kafka_nodelete_topics and kafka_noproduce_topics."}
		if !p.r.Select.sweeps() {
			c.Verdict = Refuse
		}
		p.add(c)
	}
	if len(mixed) > 0 {
		p.skippable(Check{Name: "mixed-rf", AtFault: withReplication(p.s, mixed),
			Summary: "The partitions of " + topicsNamed(mixed) + " differ in RF. Redpanda goes by partition 0, and would not bring the others to this RF.",
			Remedy:  "First scale to the topic's lowest or highest RF, whichever partition 0 does not have."})
	}
	return slices.DeleteFunc(selected, func(t *cluster.Topic) bool {
		return slices.Contains(protected, t.Name) || slices.Contains(mixed, t.Name)
	})
}

func canScaleNatively(p *planner) bool {
	if strategy, _ := placement.ParseStrategy(p.r.Strategy); strategy != placement.Balanced {
		p.refuse("supported", "Redpanda places replicas itself, so it cannot follow a strategy.", "Leave the strategy out.")
	}
	requireOddRF(p, p.r.RF)
	if !p.s.Can(cluster.AdminAPI) {
		p.warn("health", "Without the Admin API, neither these partitions' health nor the disks can be checked.", sentence(p.s.Lacks[cluster.AdminAPI]))
	}
	return !p.plan.Refused()
}

func requireOddRF(p *planner, rf int) {
	if rf > 0 && rf%2 == 0 {
		p.refuse("supported", fmt.Sprintf("Redpanda needs an odd RF: RF %d survives no more failures than RF %d.", rf, rf-1),
			fmt.Sprintf("Choose RF %d or %d.", rf-1, rf+1))
	}
}

func planNativeApply(p *movePlanner) {
	planApply(p)
	nameDisabled(p)
	noteBalancer(p)
}

func noteBalancer(p *movePlanner) {
	if len(p.moves) > 0 {
		p.note("balancer", "Redpanda's balancer may undo these moves unless partition_autobalancing_mode is off.")
	}
}

func planNativeCreateTopic(p *planner) {
	planCreateTopic(p)
	requireOddRF(p, p.r.NewTopic.RF)
	if p.r.NewTopic.MinISR > 0 {
		refuseMinISR(p)
	}
	const remedy = "Give the RF (--rf 3)."
	switch inherited := p.s.Server.DefaultRF; {
	case p.r.NewTopic.RF != 0:
	case !inherited.Known:
		p.warn("single-copy", "The cluster's default RF could not be read. Unless it was changed it is 1, and a failed disk would lose the topic.", remedy)
	case inherited.Value == 1:
		p.warn("single-copy", "The cluster's default RF is 1: a broker's restart takes the topic's partitions offline, and a failed disk loses them.", remedy)
	}
}

func planNativeConfigure(p *planner) {
	if !slices.ContainsFunc(p.r.Settings, isMinISR) {
		planConfigure(p)
		return
	}
	p.plan.Title = settingsTitle(p.r.Settings)
	refuseMinISR(p)
}

func refuseMinISR(p *planner) {
	p.refuse("supported", "Redpanda ignores min ISR: a write needs a majority of the replicas.", "Set the RF instead.")
}

func checkRecoveryRate(p *movePlanner) {
	switch pace := p.r.Pace; {
	case !pace.ThrottleChosen:
		p.note("throttle", "Redpanda copies at its own recovery rate, which is left as it is.")
	case !p.s.Can(cluster.AdminAPI):
		p.refuse("throttle", "Redpanda's recovery rate can be set only through its Admin API.", "Leave the throttle out.")
	case throttleSuffices(p):
		p.note("throttle", "The recovery rate of the whole cluster is "+units.Rate(pace.Throttle)+" until the job ends.")
	}
}
