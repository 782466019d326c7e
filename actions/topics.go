package actions

import (
	"fmt"
	"slices"
	"strconv"

	"ballast/cluster"
	"ballast/cluster/units"
)

// MinISRChange sets a topic's min ISR, or for zero has it inherit the cluster's.
func MinISRChange(topic string, minISR int) cluster.SettingChange {
	change := cluster.SettingChange{Resource: cluster.TopicResource(topic), Name: cluster.MinISRKey, Edit: cluster.Delete}
	if minISR != 0 {
		change.Edit, change.Value = cluster.Set, strconv.Itoa(minISR)
	}
	return change
}

func (p *planner) createTopic() {
	topic := p.r.NewTopic
	p.plan.Title = "Create topic " + topic.Name
	for i := range p.s.Topics {
		if other := p.s.Topics[i].Name; other == topic.Name {
			p.refuse("topic-exists", "Topic "+other+" exists already.", "Choose another name.", other)
		} else if collisionForm(other) == collisionForm(topic.Name) {
			p.refuse("topic-exists", "Topic "+other+" exists, and Kafka takes '.' and '_' for the same.", "Choose another name.", other)
		}
	}
	if brokers := len(brokersWhere(p.s, usable)); topic.RF > brokers {
		p.refuseRF(topic.RF, brokers)
	}
	minISR := topic.MinISR
	if p.redpanda() {
		p.requireOddRF(topic.RF)
		if minISR > 0 {
			p.refuseMinISR()
		}
	} else if minISR == 0 {
		minISR = p.s.DefaultMinISR.Value
	}
	switch {
	case topic.RF == 0:
		p.note("defaults", "The RF is the cluster's default.")
	case topic.MinISR > topic.RF:
		p.refuse("rf-min-isr", fmt.Sprintf("Min ISR %d is above RF %d.", topic.MinISR, topic.RF), "Keep the min ISR below the RF: RF 3 with min ISR 2 is the norm.")
	case minISR > topic.RF:
		p.warn("rf-min-isr", fmt.Sprintf("The topic would inherit min ISR %d, above its RF of %d, so moving it would stop acks=all writes.", minISR, topic.RF), "Give it a min ISR of its own (--min-isr).")
	case minISR == topic.RF && topic.RF > 1:
		p.warnNoMargin()
	}
	if topic.RF == 1 {
		p.warnSingleCopy()
	}
	if leaving := brokersWhere(p.s, func(b *cluster.Broker) bool { return b.Alive && b.Membership == cluster.Draining }); len(leaving) > 0 && !p.redpanda() && !p.s.Can(cluster.Cordoning) {
		p.warn("cordon", brokersAre(leaving...)+" leaving, but this cluster has no cordons and may put replicas there.", "Decommission again before you stop a broker.")
	}
	p.plan.Steps.Create = []cluster.NewTopic{topic}
}

func (p *planner) refuseMinISR() {
	p.refuse("supported", "Redpanda ignores min ISR: a write needs a majority of the replicas.", "Set the RF instead.")
}

func (p *planner) configure() {
	changes := p.r.Settings
	p.plan.Title = settingsTitle(changes)
	var topics []string
	var brokers []cluster.BrokerID
	for _, c := range changes {
		if c.Resource.Topic != "" {
			topics = append(topics, c.Resource.Topic)
		} else if c.Resource.Broker != cluster.NoBroker {
			brokers = append(brokers, c.Resource.Broker)
		}
	}
	if knownTopics, knownBrokers := p.requireTopics(topics, nil), p.requireBrokers(brokers); !knownTopics || !knownBrokers {
		return
	}
	if down := slices.DeleteFunc(distinct(brokers), p.s.Alive); len(down) > 0 {
		p.refuse("broker-down", brokersAre(down...)+" down, and a broker's settings change only while it runs.", "Start it first.", brokerNames(down)...)
	}
	if slices.ContainsFunc(changes, func(c cluster.SettingChange) bool { return c.Name == cluster.MinISRKey }) {
		if p.redpanda() {
			p.refuseMinISR()
			return
		}
		p.require(cluster.MinISRSetting)
	}
	p.plan.Steps.Settings = slices.DeleteFunc(slices.Clone(changes), p.inForce)
	if len(p.plan.Steps.Settings) == 0 {
		p.note("nothing-to-do", "That is the setting already.")
	}
	p.checkMinISRChanges()
	if slices.ContainsFunc(changes, isThrottle) && anyMoving(p.s) {
		p.warn("throttle", "Moves are open, and changing a throttle changes how fast they copy.", "")
	}
}

func isThrottle(c cluster.SettingChange) bool {
	return slices.Contains([]string{cluster.LeaderRateKey, cluster.FollowerRateKey, cluster.LeaderThrottledKey, cluster.FollowerThrottledKey}, c.Name)
}

func anyMoving(s *cluster.Snapshot) bool {
	for _, p := range s.Partitions() {
		if p.Move != nil {
			return true
		}
	}
	return false
}

func settingsTitle(changes []cluster.SettingChange) string {
	c := changes[0]
	switch {
	case len(changes) > 1:
		return "Change " + units.Count(len(changes), "setting")
	case c.Name == cluster.MinISRKey && c.Edit == cluster.Set:
		return cluster.Plain(fmt.Sprintf("Set the min ISR of %s to %s", c.Resource, c.Value))
	case c.Name == cluster.MinISRKey:
		return cluster.Plain(fmt.Sprintf("Let %s inherit its min ISR", c.Resource))
	}
	return cluster.Plain(fmt.Sprintf("Change %s of %s", c.Name, c.Resource))
}

// inForce reports a change of a topic's min ISR that would change nothing, and that no journal is waiting for.
func (p *planner) inForce(c cluster.SettingChange) bool {
	t := p.s.Topic(c.Resource.Topic)
	if t == nil || c.Name != cluster.MinISRKey || t.MinISRSource == "" || slices.Contains(p.h.Unrestored, c) {
		return false
	}
	if c.Edit == cluster.Delete {
		return t.MinISRSource != cluster.FromTopic
	}
	return t.MinISRSource == cluster.FromTopic && strconv.Itoa(t.MinISR.Value) == c.Value
}

// minISREffects sorts topics by what a new min ISR does to them.
type minISREffects struct {
	above, tight, weak, unknown []string
	stopped                     []cluster.PartitionID
}

func (p *planner) checkMinISRChanges() {
	var e minISREffects
	for _, c := range p.plan.Steps.Settings {
		if c.Name != cluster.MinISRKey {
			continue
		}
		value, err := strconv.Atoi(c.Value)
		minISR := cluster.Maybe[int]{Value: value, Known: err == nil}
		if t := p.s.Topic(c.Resource.Topic); t != nil {
			if c.Edit == cluster.Delete {
				minISR = p.s.DefaultMinISR
			}
			e.add(p.s, t, minISR, slices.Contains(p.h.Unrestored, c))
			continue
		}
		for i := range p.s.Topics { // a default reaches every topic that does not set its own
			if t := &p.s.Topics[i]; t.MinISRSource != cluster.FromTopic {
				e.add(p.s, t, minISR, false)
			}
		}
	}
	p.reportMinISR(e)
}

// add judges one topic. Putting back what a job borrowed is allowed even above the RF, since it was so before.
func (e *minISREffects) add(s *cluster.Snapshot, t *cluster.Topic, minISR cluster.Maybe[int], restoring bool) {
	lowest, _ := t.RFRange()
	switch {
	case !minISR.Known || !t.MinISR.Known && s.Gap(cluster.Configs) != nil:
		e.unknown = append(e.unknown, t.Name)
		return
	case minISR.Value > lowest && !restoring && minISR != t.MinISR:
		e.above = append(e.above, t.Name)
		return
	case minISR.Value == lowest && lowest > 1:
		e.tight = append(e.tight, t.Name)
	case minISR.Value == 1 && lowest > 1:
		e.weak = append(e.weak, t.Name)
	}
	after := *t
	after.MinISR = minISR
	for i := range t.Partitions {
		if part := &t.Partitions[i]; writable(s, t, part) && !writable(s, &after, part) {
			e.stopped = append(e.stopped, t.IDOf(part))
		}
	}
}

func (p *planner) reportMinISR(e minISREffects) {
	if len(e.above) > 0 {
		p.refuse("rf-min-isr", "The min ISR would be above the RF of "+topicsNamed(e.above)+".", "Raise the RF first, or choose a lower min ISR.", p.withReplication(e.above)...)
	}
	if len(e.stopped) > 0 {
		p.risk(Check{Name: "write-outage", Risk: WriteOutage, AtFault: partitionNames(e.stopped),
			Summary: counted(len(e.stopped), "partition", "has", "have") + " too few replicas in sync for that min ISR, and would refuse acks=all writes at once.",
			Remedy:  "Wait for the replicas to catch up, or accept the outage (--accept write-outage)."})
	}
	if len(e.tight) > 0 {
		p.warnNoMargin(topicNames(e.tight)...)
	}
	if len(e.weak) > 0 {
		p.warn("min-isr-1", "With min ISR 1, a write can be acknowledged by one broker and lost with it.", "RF 3 with min ISR 2 is the norm.", topicNames(e.weak)...)
	}
	if len(e.unknown) == 0 {
		return
	}
	if gap := p.s.Gap(cluster.Configs); gap != nil && gap.Denied {
		p.refuse("permission", sentence(gap.Reason), "This change needs AlterConfigs on the topic, which includes DescribeConfigs.", topicNames(e.unknown)...)
	} else {
		p.warn("rf-min-isr", "The min ISR that would apply is unknown, so it could not be checked against the RF.", "", topicNames(e.unknown)...)
	}
}
