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
			l.extend(d, rf, len(ring), func(step int) *node { return classic.replica(d.ID, step) })
		default:
			next := 0
			if len(d.from) > 0 {
				next = slices.Index(ring, d.from[len(d.from)-1]) + 1
			}
			l.extend(d, rf, len(ring), func(step int) *node { return ring[(next+step)%len(ring)] })
		}
	}
}

// ring lists, by id, the brokers that hold a replica of the topic or could.
func (l *layout) ring(t *cluster.Topic) []*node {
	holders := make([]bool, len(l.nodes))
	for i := range t.Partitions {
		for _, id := range t.Partitions[i].Replicas {
			holders[l.byID.Get(id).index] = true
		}
	}
	return slices.DeleteFunc(slices.Clone(l.nodes), func(n *node) bool { return !n.open && !holders[n.index] })
}

// extend appends the first nodes that the draft admits, on a walk of so many steps.
func (l *layout) extend(d *draft, rf, steps int, walk func(step int) *node) {
	l.assign(d, d.seatsFor(rf))
	position := len(d.from)
	// A broker with a failed directory is passed over the first time round.
	for step := 0; step < 2*steps && position < rf; step++ {
		if n := walk(step % steps); d.admits(n) && (n.OfflineDirs == 0 || step >= steps) {
			l.put(seat{d, position}, n)
			position++
		}
	}
	if position < rf {
		l.blockUnfilled(d, l.nodes)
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

// replica is the broker at a position of a partition's list. The positions run through all the brokers.
func (p *pattern) replica(partition int32, position int) *node {
	n := len(p.brokers)
	first := int(partition) % n
	if position == 0 {
		return p.brokers[first]
	}
	return p.brokers[(first+1+(p.shift+int(partition)/n+position-1)%(n-1))%n]
}

// recoverPattern returns the pattern that reproduces a topic's assignment, or nil.
func (l *layout) recoverPattern(t *cluster.Topic, ring []*node) *pattern {
	p := &pattern{}
	for i := range t.Partitions {
		target := t.Partitions[i].Target()
		if len(target) == 0 {
			return nil
		}
		if first := l.byID.Get(target[0]); !slices.Contains(p.brokers, first) {
			p.brokers = append(p.brokers, first)
		}
	}
	for _, n := range ring {
		if !slices.Contains(p.brokers, n) {
			p.brokers = append(p.brokers, n)
		}
	}
	if target := t.Partitions[0].Target(); len(target) > 1 {
		p.shift = slices.Index(p.brokers, l.byID.Get(target[1])) - 1
	}
	for i := range t.Partitions {
		for position, id := range t.Partitions[i].Target() {
			if p.replica(t.Partitions[i].ID, position).ID != id {
				return nil
			}
		}
	}
	return p
}
