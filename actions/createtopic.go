package actions

import (
	"fmt"

	"ballast/cluster"
)

func planCreateTopic(p *planner) {
	topic := p.r.NewTopic
	p.plan.Title = "Create topic " + topic.Name
	for i := range p.s.Topics {
		if other := p.s.Topics[i].Name; other == topic.Name {
			p.refuse("topic-exists", "Topic "+other+" exists already.", "Choose another name.", other)
		} else if collisionForm(other) == collisionForm(topic.Name) {
			p.refuse("topic-exists", "Topic "+other+" exists, and Kafka treats '.' and '_' as the same character.", "Choose another name.", other)
		}
	}
	if brokers := len(usableBrokers(p.s)); topic.RF > brokers {
		p.refuseRF(topic.RF, brokers)
	}
	minISR := topic.MinISR
	if minISR == 0 && p.s.Can(cluster.ISRReplication) {
		_, inherited := defaultMinISRRange(p.s)
		minISR = inherited.Value
	}
	switch {
	case topic.RF == 0:
		p.note("defaults", "The RF is the cluster's default.")
	case topic.MinISR > topic.RF:
		p.refuse("rf-min-isr", fmt.Sprintf("Min ISR %d is above RF %d.", topic.MinISR, topic.RF), "Keep the min ISR below the RF. The usual choice is RF 3 with min ISR 2.")
	case minISR > topic.RF:
		p.warn("rf-min-isr", fmt.Sprintf("The topic would inherit min ISR %d, above its RF of %d, so moving it would stop acks=all writes.", minISR, topic.RF), "Give it a min ISR of its own (--min-isr).")
	case minISR == topic.RF && topic.RF > 1:
		p.warnNoMargin()
	}
	if topic.RF == 1 {
		p.warnSingleCopy()
	}
	if leaving := brokersWhere(p.s, func(b *cluster.Broker) bool { return b.Alive && b.Membership == cluster.Draining }); len(leaving) > 0 && !p.s.Can(cluster.ServerPlacement) && !p.s.Can(cluster.Cordoning) {
		p.warn("cordon", brokersAre(leaving...)+" leaving, but this cluster has no cordons and may put replicas there.", "Decommission again before you stop a broker.")
	}
	p.plan.Steps.Create = []cluster.NewTopic{topic}
}
