package actions

import (
	"fmt"
	"slices"
	"strings"

	"ballast/cluster"
)

// sweeps reports whether the selection takes topics that it does not name.
func (sel Selection) sweeps() bool { return sel.All || sel.Match != "" }

// named lists the topics that the selection names, itself or by a partition.
func (sel Selection) named() []string {
	return distinct(slices.Concat(sel.Topics, topicsOf(sel.Partitions)))
}

// matcher returns a test of a topic's name against Match and Exclude.
func (sel Selection) matcher() (func(name string) bool, error) {
	match, err := cluster.ParseTopicPattern(sel.Match)
	if err != nil {
		return nil, err
	}
	exclude, err := cluster.ParseTopicPattern(sel.Exclude)
	if err != nil {
		return nil, err
	}
	return func(name string) bool { return (sel.Match == "" || match.Matches(name)) && !exclude.Matches(name) }, nil
}

// selectedTopics returns the topics that the request takes whole, in order. An empty selection takes all.
func (p *planner) selectedTopics() []*cluster.Topic {
	sel := p.r.Select
	matches, _ := sel.matcher() // Validate has compiled it
	names := distinct(sel.Topics)
	everything := sel.sweeps() || len(sel.Topics)+len(sel.Partitions) == 0
	var topics []*cluster.Topic
	for i := range p.s.Topics {
		t := &p.s.Topics[i]
		if _, named := slices.BinarySearch(names, t.Name); (named || everything) && matches(t.Name) {
			topics = append(topics, t)
		}
	}
	return topics
}

// eachSelected visits every selected partition once.
func (p *planner) eachSelected(visit func(*cluster.Topic, *cluster.Partition)) {
	whole := map[string]bool{}
	for _, t := range p.selectedTopics() {
		whole[t.Name] = true
		for i := range t.Partitions {
			visit(t, &t.Partitions[i])
		}
	}
	ids := slices.SortedFunc(slices.Values(p.r.Select.Partitions), cluster.PartitionID.Compare)
	for _, id := range slices.Compact(ids) {
		if t, part := p.s.Partition(id); part != nil && !whole[id.Topic] {
			visit(t, part)
		}
	}
}

// requireTopics refuses names that the cluster does not have, and reports whether it has them all.
func (p *planner) requireTopics(topics []string, partitions []cluster.PartitionID) bool {
	if p.running {
		return true // a topic that is deleted under a job is skipped
	}
	var missing, beyond []string
	for _, name := range distinct(slices.Concat(topics, topicsOf(partitions))) {
		if p.s.Topic(name) == nil {
			missing = append(missing, name)
		}
	}
	for _, id := range partitions {
		if t, part := p.s.Partition(id); t != nil && part == nil {
			beyond = append(beyond, fmt.Sprintf("%s (the last is %d)", cluster.Plain(id.String()), len(t.Partitions)-1))
		}
	}
	if len(missing) > 0 {
		summary := counted(len(missing), "topic", "does", "do") + " not exist, or this user may not see " + agree(len(missing), "it.", "them.")
		p.refuse("unknown-topic", summary, suggestTopic(p.s, missing[0]), topicNames(missing)...)
	}
	if len(beyond) > 0 {
		p.refuse("unknown-partition", counted(len(beyond), "partition", "does", "do")+" not exist.", "Partitions are numbered from 0.", beyond...)
	}
	return len(missing)+len(beyond) == 0
}

func suggestTopic(s *cluster.Snapshot, name string) string {
	for i := range s.Topics {
		if other := s.Topics[i].Name; strings.EqualFold(collisionForm(other), collisionForm(name)) || len(name) > 2 && strings.HasPrefix(other, name) {
			return "Did you mean " + cluster.Plain(other) + "?"
		}
	}
	return "Check the name, and that this user has Describe on the topic."
}

// collisionForm is what Kafka compares topic names by: it takes '.' and '_' for the same.
func collisionForm(name string) string { return strings.ReplaceAll(name, ".", "_") }

// requireBrokers refuses ids that the cluster does not have, and reports whether it has them all.
func (p *planner) requireBrokers(ids []cluster.BrokerID) bool {
	unknown := slices.DeleteFunc(distinct(ids), func(id cluster.BrokerID) bool { return p.s.Broker(id) != nil })
	if len(unknown) > 0 {
		p.refuse("unknown-broker", brokersAre(unknown...)+" not in this cluster.", brokerList(p.s), brokerNames(unknown)...)
	}
	return len(unknown) == 0
}

func brokerList(s *cluster.Snapshot) string {
	const fitsOnALine = 16
	ids := brokersWhere(s, func(*cluster.Broker) bool { return true })
	switch {
	case len(ids) == 0:
		return "It has no brokers."
	case len(ids) > fitsOnALine:
		return fmt.Sprintf("Its %d brokers have ids from %d to %d.", len(ids), ids[0], ids[len(ids)-1])
	}
	return "It has " + brokersNamed(ids...) + "."
}

func brokersWhere(s *cluster.Snapshot, test func(*cluster.Broker) bool) []cluster.BrokerID {
	var ids []cluster.BrokerID
	for i := range s.Brokers {
		if test(&s.Brokers[i]) {
			ids = append(ids, s.Brokers[i].ID)
		}
	}
	return ids
}

// usable reports whether a broker may take a new replica.
func usable(s *cluster.Snapshot, b *cluster.Broker) bool {
	return b != nil && s.Serves(b.ID) && (b.Membership == cluster.Active || b.Membership == cluster.Maintenance)
}

func usableBrokers(s *cluster.Snapshot) []cluster.BrokerID {
	return brokersWhere(s, func(b *cluster.Broker) bool { return usable(s, b) })
}

// requireUsable refuses brokers that cannot take new replicas, and reports whether all can.
func (p *planner) requireUsable(ids []cluster.BrokerID) bool {
	ok := p.requireBrokers(ids)
	for _, id := range distinct(ids) {
		b := p.s.Broker(id)
		if b == nil || usable(p.s, b) {
			continue
		}
		ok = false
		state, remedy := "is "+b.Membership.String(), "Recommission it"
		switch {
		case !b.Alive:
			state, remedy = "is down", "Start it"
		case b.Unreachable != "":
			state, remedy = "does not answer", sentence(b.Unreachable)+" Mend that"
		case !p.s.Serves(id):
			state, remedy = "is in recovery mode", "Restart it without that mode"
		}
		p.refuse("target", fmt.Sprintf("Broker %d %s, so it cannot take replicas.", id, state), remedy+", or name another broker.", brokersNamed(id))
	}
	return ok
}
