package actions

import (
	"slices"
	"strconv"

	"ballast/cluster"
)

// checkEligible refuses a change of min ISR that would strand a partition. Any such change makes Kafka forget the
// topic's eligible leader replicas, and a partition with no replica in sync then needs an unclean election.
func checkEligible(p *planner, changes []cluster.SettingChange) {
	changed := map[string]bool{} // "" stands for a default, which reaches every topic
	for _, c := range changes {
		changed[c.Resource.Topic] = changed[c.Resource.Topic] || isMinISR(c)
	}
	var stranded, weakened []cluster.PartitionID
	for i := range p.s.Topics {
		if t := &p.s.Topics[i]; changed[t.Name] || changed[""] {
			stranded, weakened = append(stranded, p.s.DependsOnELR(t)...), append(weakened, withELR(t)...)
		}
	}
	if len(stranded) > 0 {
		p.refuse("clears-elr", counted(len(stranded), "partition", "has", "have")+" no running replica in sync. A change of min ISR makes Kafka forget which replicas may lead (the ELR), so "+
			agree(len(stranded), "it", "they")+" would stay offline even after the brokers return.",
			"Start the brokers that hold these partitions. Change the min ISR once each has a leader.", partitionNames(stranded)...)
	} else if len(weakened) > 0 {
		p.warn("clears-elr", counted(len(weakened), "partition", "has", "have")+" replicas outside the ISR that may still lead (the ELR). "+
			"A change of min ISR makes Kafka forget them, so they could not take over if the leader were lost.",
			"If writes can wait, bring those replicas back first.", partitionNames(weakened)...)
	}
}

// withELR lists the topic's partitions that have eligible leader replicas.
func withELR(t *cluster.Topic) (ids []cluster.PartitionID) {
	for i := range t.Partitions {
		if part := &t.Partitions[i]; len(part.ELR) > 0 {
			ids = append(ids, t.IDOf(part))
		}
	}
	return ids
}

// minISREffects sorts topics by what a new min ISR does to them.
type minISREffects struct {
	above, tight, weak, unknown []string
	stopped                     []cluster.PartitionID
}

func checkMinISRChanges(p *planner) {
	var e minISREffects
	for _, c := range p.plan.Steps.Settings {
		if c.Name != cluster.MinISRKey {
			continue
		}
		value, err := strconv.Atoi(c.Value)
		minISR := cluster.Maybe[int]{Value: value, Known: err == nil}
		if t := p.s.Topic(c.Resource.Topic); t != nil {
			if c.Edit == cluster.Delete {
				_, minISR = defaultMinISRRange(p.s)
			}
			e.add(p.s, t, minISR, slices.Contains(p.h.Unrestored, c) || p.r.Kind == Rollback)
			continue
		}
		for i := range p.s.Topics { // a default reaches every topic that does not set its own
			if t := &p.s.Topics[i]; t.MinISRSource != cluster.FromTopic {
				e.add(p.s, t, minISR, false)
			}
		}
	}
	reportMinISR(p, e)
}

// add judges one topic. Putting back what a job changed is allowed even above the RF, since it was so before.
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
	after.MinISR, after.MinISRSource = minISR, cluster.FromTopic
	for i := range t.Partitions {
		// A broker that does not answer may have just died, so the new minimum must hold without it.
		part := &t.Partitions[i]
		sure := *part
		sure.ISR = slices.DeleteFunc(slices.Clone(part.ISR), func(id cluster.BrokerID) bool { return !s.Answers(id) })
		if writable(s, t, part) && !writable(s, &after, part) || writable(s, t, &sure) && !writable(s, &after, &sure) {
			e.stopped = append(e.stopped, t.IDOf(part))
		}
	}
}

func reportMinISR(p *planner, e minISREffects) {
	if len(e.above) > 0 {
		p.refuse("rf-min-isr", "The min ISR would be above the RF of "+topicsNamed(e.above)+".", "Raise the RF first, or choose a lower min ISR.", withReplication(p.s, e.above)...)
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
		p.warn("min-isr-1", "With min ISR 1, a write can be acknowledged by one broker and lost with it.", "Use RF 3 with min ISR 2.", topicNames(e.weak)...)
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
