package actions

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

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

func planConfigure(p *planner) {
	p.plan.Title = settingsTitle(p.r.Settings)
	changeSettings(p, p.r.Settings)
}

func changeSettings(p *planner, changes []cluster.SettingChange) {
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
	if slices.ContainsFunc(changes, isMinISR) {
		p.require(cluster.MinISRSetting)
	}
	p.plan.Steps.Settings = slices.DeleteFunc(slices.Clone(changes), func(c cluster.SettingChange) bool { return inForce(p, c) })
	if len(p.plan.Steps.Settings) == 0 {
		p.note("nothing-to-do", "The setting already has that value.")
	}
	checkMinISRChanges(p)
	checkEligible(p, p.plan.Steps.Settings)
	checkUncleanSetting(p)
	checkRetention(p)
	checkCordonSetting(p)
	checkJournalSettings(p)
	if slices.ContainsFunc(changes, isThrottle) && anyMoving(p.s) {
		p.warn("throttle", "Moves are open, and changing a throttle changes how fast they copy.", "")
	}
}

// checkUncleanSetting guards the setting with which Kafka itself elects a replica that is behind.
func checkUncleanSetting(p *planner) {
	var topics []string
	for _, c := range p.plan.Steps.Settings {
		// Inheriting may turn it on as well, but what would be inherited is not read.
		if c.Name == cluster.UncleanElectionKey && !strings.EqualFold(c.Value, "false") {
			topics = append(topics, cluster.Plain(c.Resource.String()))
		}
	}
	if len(topics) > 0 {
		p.risk(Check{Name: "data-loss", Risk: DataLoss, AtFault: topics,
			Summary: "This may allow unclean election: Kafka then lets a replica that is behind lead, and acknowledged records are lost.",
			Remedy:  "Set it to false, and run an unclean election by hand when you need one. Or accept the loss (--accept data-loss)."})
	}
}

// checkCordonSetting keeps a cordon from being lifted behind the back of a decommission.
func checkCordonSetting(p *planner) {
	for _, c := range p.plan.Steps.Settings {
		if id := c.Resource.Broker; c.Name == cluster.CordonKey && slices.Contains(p.h.Leaving, id) && !slices.Contains(p.h.Unrestored, c) {
			p.refuse("cordon", fmt.Sprintf("Broker %d is being decommissioned, and its cordon is part of that.", id),
				"To keep the broker: "+p.h.Target.CommandFor(*newRequest(Recommission, []cluster.BrokerID{id})), brokersNamed(id))
		}
	}
}

func isMinISR(c cluster.SettingChange) bool { return c.Name == cluster.MinISRKey }

func isThrottle(c cluster.SettingChange) bool {
	return slices.Contains([]string{cluster.LeaderRateKey, cluster.FollowerRateKey, cluster.LeaderThrottledKey, cluster.FollowerThrottledKey, cluster.DirRateKey}, c.Name)
}

func anyMoving(s *cluster.Snapshot) bool {
	for _, p := range s.Partitions() {
		if p.Move != nil || p.ChangingDisks() {
			return true
		}
	}
	return false
}

func settingsTitle(changes []cluster.SettingChange) string {
	c := changes[0]
	switch {
	case !slices.ContainsFunc(changes, func(c cluster.SettingChange) bool { return !c.ChangesRetention() }):
		return "Set the retention of " + topicsNamed(topicsChanged(changes))
	case len(changes) > 1:
		return "Change " + units.Count(len(changes), "setting")
	case c.Name == cluster.MinISRKey && c.Edit == cluster.Set:
		return cluster.Plain(fmt.Sprintf("Set the min ISR of %s to %s", c.Resource, c.Value))
	case c.Name == cluster.MinISRKey:
		return cluster.Plain(fmt.Sprintf("Let %s inherit its min ISR", c.Resource))
	}
	return cluster.Plain(fmt.Sprintf("Change %s of %s", c.Name, c.Resource))
}

// inForce reports a change of a topic's min ISR or retention that would change nothing, and that no journal is waiting for.
func inForce(p *planner, c cluster.SettingChange) bool {
	t := p.s.Topic(c.Resource.Topic)
	if t != nil && c.ChangesRetention() {
		return retentionInForce(t, c)
	}
	if t == nil || c.Name != cluster.MinISRKey || t.MinISRSource == "" || slices.Contains(p.h.Unrestored, c) {
		return false
	}
	if c.Edit == cluster.Delete {
		return t.MinISRSource != cluster.FromTopic
	}
	return t.MinISRSource == cluster.FromTopic && strconv.Itoa(t.MinISR.Value) == c.Value
}
