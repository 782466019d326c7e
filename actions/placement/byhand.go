package placement

import (
	"slices"

	"ballast/cluster"
)

// scaleByHand applies Shift or Pattern to the drafts of one topic.
func (l *layout) scaleByHand(t *cluster.Topic, drafts []*draft, rf int, strategy Strategy) {
	if len(drafts) == 0 {
		return
	}
	ring := l.ring(t)
	var classic *pattern
	if _, highest := t.RFRange(); strategy == Pattern || highest == 1 {
		if classic = l.recoverPattern(t, ring); classic == nil {
			l.notes = append(l.notes, Note{t.Name, "its assignment does not follow Kafka's classic pattern, so the ring of broker ids is walked instead"})
		}
	}

	removals := 0
	for _, d := range drafts {
		removals += max(0, len(d.from)-rf)
	}
	fairShare := (removals + len(ring) - 1) / max(1, len(ring))
	if classic != nil {
		fairShare = removals // the pattern of a lower RF is the start of each list
	}
	lost := map[*node]int{}
	for _, d := range drafts {
		switch {
		case len(d.from) > rf:
			l.assign(d, d.trimmed(rf, lost, fairShare))
		case classic != nil:
			l.extend(d, rf, classic.order(d.ID))
		default:
			l.extend(d, rf, ringAfter(ring, d.from))
		}
	}
}

// ring lists, by id, the brokers that hold a replica of the topic or could.
func (l *layout) ring(t *cluster.Topic) []*node {
	holders := map[cluster.BrokerID]bool{}
	for i := range t.Partitions {
		for _, id := range t.Partitions[i].Replicas {
			holders[id] = true
		}
	}
	return slices.DeleteFunc(slices.Clone(l.nodes), func(n *node) bool { return !n.open && !holders[n.ID] })
}

// ringAfter is the ring as seen from the last of the replicas.
func ringAfter(ring, replicas []*node) []*node {
	if len(replicas) == 0 {
		return ring
	}
	next := slices.Index(ring, replicas[len(replicas)-1]) + 1
	return slices.Concat(ring[next:], ring[:next])
}

// extend appends the first nodes of an order that the draft admits.
func (l *layout) extend(d *draft, rf int, order []*node) {
	l.assign(d, d.seatsFor(rf))
	for position := len(d.from); position < rf; position++ {
		at := slices.IndexFunc(order, d.admits)
		if at < 0 {
			l.blockUnfilled(d, l.nodes)
			return
		}
		l.put(seat{d, position}, order[at])
	}
}

// trimmed drops the least fit replicas. Among equals it drops the last whose broker has not lost its fair share, or
// else the last, and so never the first.
func (d *draft) trimmed(rf int, lost map[*node]int, fairShare int) []*node {
	kept := slices.Clone(d.from)
	for len(kept) > rf {
		drop := len(kept) - 1
		for at := drop - 1; at >= 0; at-- {
			mine, theirs := d.fitness(kept[at]), d.fitness(kept[drop])
			spared := at > 0 && lost[kept[drop]] >= fairShare && lost[kept[at]] < fairShare
			if mine > theirs || mine == theirs && spared {
				drop = at
			}
		}
		lost[kept[drop]]++
		kept = slices.Delete(kept, drop, drop+1)
	}
	return kept
}

// pattern is Kafka's classic rack-unaware assignment. The brokers are rotated so that its start index is 0.
type pattern struct {
	brokers []*node
	shift   int
}

// order lists all brokers in the order in which a partition takes them as its RF grows.
func (p *pattern) order(partition int32) []*node {
	n := len(p.brokers)
	first := int(partition) % n
	order := append(make([]*node, 0, n), p.brokers[first])
	for follower := range n - 1 {
		order = append(order, p.brokers[(first+1+(p.shift+int(partition)/n+follower)%(n-1))%n])
	}
	return order
}

// recoverPattern returns the pattern that reproduces a topic's assignment, or nil.
func (l *layout) recoverPattern(t *cluster.Topic, ring []*node) *pattern {
	p := &pattern{}
	for i := range t.Partitions {
		target := t.Partitions[i].Target()
		if len(target) == 0 {
			return nil
		}
		if first := l.byID[target[0]]; !slices.Contains(p.brokers, first) {
			p.brokers = append(p.brokers, first)
		}
	}
	for _, n := range ring {
		if !slices.Contains(p.brokers, n) {
			p.brokers = append(p.brokers, n)
		}
	}
	if target := t.Partitions[0].Target(); len(target) > 1 {
		p.shift = slices.Index(p.brokers, l.byID[target[1]]) - 1
	}
	for i := range t.Partitions {
		target := t.Partitions[i].Target()
		expected := p.order(t.Partitions[i].ID)[:len(target)]
		if !slices.EqualFunc(expected, target, func(n *node, id cluster.BrokerID) bool { return n.ID == id }) {
			return nil
		}
	}
	return p
}
