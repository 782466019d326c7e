package actions

import (
	"fmt"
	"slices"

	"ballast/actions/placement"
	"ballast/cluster"
	"ballast/cluster/units"
)

func planScale(p *movePlanner) {
	if topics, ok := findTopicsToScale(&p.planner); ok && p.require(cluster.Reassigning) {
		placeScale(p, topics)
	}
}

func findTopicsToScale(p *planner) (topics []*cluster.Topic, ok bool) {
	rf := p.r.RF
	topics = p.selectedTopics()
	if p.r.Select.sweeps() {
		topics = slices.DeleteFunc(topics, func(t *cluster.Topic) bool { return t.Internal || slices.Contains(p.s.Server.Protected, t.Name) })
	}
	subject := p.r.Select.Topics
	if p.r.Select.sweeps() {
		subject = namesOf(topics)
	}
	p.plan.Title = fmt.Sprintf("Scale %s to RF %d", topicsNamed(distinct(subject)), rf)
	if !p.requireTopics(p.r.Select.Topics, nil) {
		return nil, false
	}
	if len(topics) == 0 && p.r.Select.Match != "" && !p.running {
		p.refuse("unknown-topic", fmt.Sprintf("No topic matches %q.", p.r.Select.Match), "The pattern must match the whole name, as in orders.*, and skips internal topics.")
		return nil, false
	}
	return topics, true
}

// placeScale places the replicas of those selected topics that need another RF, and returns these topics.
func placeScale(p *movePlanner, selected []*cluster.Topic) []*cluster.Topic {
	rf, topics := p.r.RF, topicsToScale(p, selected)
	if len(topics) == 0 || !enoughBrokersFor(&p.planner, topics) {
		return nil
	}
	strategy, _ := placement.ParseStrategy(p.r.Strategy) // Validate has parsed it
	result := placement.Scale(p.s, p.rules(), namesOf(topics), rf, strategy)
	if !p.r.mayLower() {
		result.Changes = slices.DeleteFunc(result.Changes, func(c placement.Change) bool { return c.Partition.RF() > rf })
	}
	p.place(result)
	checkThinner(p, topics)
	return topics
}

func namesOf(topics []*cluster.Topic) []string {
	names := make([]string, len(topics))
	for i, t := range topics {
		names[i] = t.Name
	}
	return names
}

func (r Request) mayLower() bool { return r.AllowLower || !r.Select.sweeps() }

// topicsToScale leaves out the topics that have the RF already, may not be lowered, or would fall below min ISR.
func topicsToScale(p *movePlanner, selected []*cluster.Topic) []*cluster.Topic {
	rf := p.r.RF
	var topics []*cluster.Topic
	var higher []string
	already := 0
	for _, t := range selected {
		lowest, highest := t.RFRange()
		kept := highest > rf && !p.r.mayLower()
		if kept {
			higher = append(higher, t.Name)
		}
		switch {
		case lowest == rf && highest == rf:
			already++
		case kept && lowest >= rf:
		case rf < strictestMinISR(p.s, t).Value:
			for i := range t.Partitions {
				p.block(t.IDOf(&t.Partitions[i]), belowMinISR, cluster.NoBroker)
			}
		default:
			topics = append(topics, t)
		}
	}
	if already > 0 {
		p.note("nothing-to-do", fmt.Sprintf("%s RF %d already.", counted(already, "topic", "has", "have"), rf))
	}
	if len(higher) > 0 {
		p.add(Check{Name: "allow-lower", Verdict: Warn, Offers: []Offer{OfferAllowLower}, AtFault: withReplication(p.s, higher),
			Summary: fmt.Sprintf("%s an RF above %d, which is kept.", counted(len(higher), "topic", "has", "have"), rf),
			Remedy:  "To drop the extra replicas, allow it (--allow-lower)."})
	}
	return topics
}

// enoughBrokersFor refuses an RF that no partition could reach. A replica on a dead broker may stay, so placement
// judges the cases in between.
func enoughBrokersFor(p *planner, topics []*cluster.Topic) bool {
	if p.r.RF <= len(p.s.Brokers) {
		return true
	}
	p.refuseRF(p.r.RF, len(usableBrokers(p.s)), topicNames(namesOf(topics))...)
	return false
}

// checkThinner warns of what the new RF leaves no margin for.
func checkThinner(p *movePlanner, topics []*cluster.Topic) {
	rf := p.r.RF
	var tight, unknown []string
	for _, t := range topics {
		_, highest := t.RFRange()
		switch {
		case !p.s.Can(cluster.ISRReplication) || rf == 1:
		case strictestMinISR(p.s, t) == cluster.Known(rf):
			tight = append(tight, t.Name)
		case !t.MinISR.Known && highest > rf:
			unknown = append(unknown, t.Name)
		}
	}
	if rf == 1 {
		p.warnSingleCopy(topicNames(namesOf(topics))...)
	}
	if len(tight) > 0 {
		p.warnNoMargin(topicNames(tight)...)
	}
	if len(unknown) > 0 {
		c := Check{Name: "rf-min-isr", Verdict: Warn, AtFault: topicNames(unknown),
			Summary: fmt.Sprintf("The min ISR of %s is unknown, and may be above RF %d.", topicsNamed(unknown), rf)}
		if gap := p.s.Gap(cluster.Configs); gap != nil {
			c.Verdict, c.Remedy = Refuse, sentence(gap.Reason)
		}
		p.add(c)
	}
	dropped := 0
	for _, m := range p.moves {
		dropped += max(0, len(m.From)-len(m.To))
	}
	if dropped > 0 {
		p.note("drops-replicas", counted(dropped, "replica", "is", "are")+" deleted. Raising the RF later would have to copy "+agree(dropped, "it", "them")+" again.")
	} else if len(p.moves) > 0 && len(p.blocked[tooFewBrokers].partitions) == 0 {
		p.pass("enough-brokers", fmt.Sprintf("%s can take replicas, enough for RF %d.", units.Count(len(usableBrokers(p.s)), "broker"), rf))
	}
}
