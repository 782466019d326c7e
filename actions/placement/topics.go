package placement

import (
	"iter"
	"math"
	"slices"

	"ballast/cluster"
)

// A share is how many of a topic's replicas, or leaders, a broker would have if they were spread evenly.
type share float64

// most is what an even spread gives some brokers.
func (s share) most() int { return int(math.Ceil(float64(s) - tiny)) }

// lopsided reports a count that is twice the share, and too far above it to come from rounding.
func (s share) lopsided(count int) bool { return float64(count) >= 2*float64(s) && count >= s.most()+3 }

// topicShares knows the brokers that topics are spread over.
type topicShares struct {
	holders, leaders, racks int
	inRack                  map[int]int
}

func newTopicShares(nodes []*node) topicShares {
	s := topicShares{inRack: map[int]int{}}
	for _, n := range nodes {
		if n.shares(leadersLed) {
			s.leaders++
		}
		if n.shares(replicasHeld) {
			s.holders++
			s.inRack[n.rack]++
		}
	}
	if s.inRack[noRack] == 0 {
		s.racks = len(s.inRack)
	}
	return s
}

// of is a node's share of a topic's replicas. Spreading over racks gives the brokers of a small rack more.
func (s topicShares) of(t *cluster.Topic, n *node) share {
	partitions, rf := float64(len(t.Partitions)), len(t.Partitions[0].Replicas)
	even := partitions * float64(rf) / float64(max(1, s.holders))
	if s.racks > 0 && rf >= s.racks {
		even = max(even, partitions*float64(rf/s.racks)/float64(max(1, s.inRack[n.rack])))
	}
	return share(even)
}

// ofLeaders is a node's share of a topic's leaders.
func (s topicShares) ofLeaders(t *cluster.Topic) share {
	return share(len(t.Partitions)) / share(max(1, s.leaders))
}

// Lean says in what a topic is lopsided: one broker has twice its share, and at least three more than an even spread.
type Lean int

// A topic whose replicas are lopsided counts only as that.
const (
	Even Lean = iota
	InLeaders
	InReplicas
)

func (s topicShares) lopsided(l *layout, t *cluster.Topic) Lean {
	if len(t.Partitions) < 4 {
		return Even
	}
	held, led := make([]int, len(l.nodes)), make([]int, len(l.nodes))
	for i := range t.Partitions {
		for position, id := range t.Partitions[i].Target() {
			if held[l.byID.Get(id).index]++; position == 0 {
				led[l.byID.Get(id).index]++
			}
		}
	}
	switch {
	case slices.ContainsFunc(l.nodes, func(n *node) bool { return n.open && held[n.index] > 3 && s.of(t, n).lopsided(held[n.index]) }):
		return InReplicas
	case slices.ContainsFunc(l.nodes, func(n *node) bool { return n.open && s.ofLeaders(t).lopsided(led[n.index]) }):
		return InLeaders
	}
	return Even
}

// Lopsided yields the topics that are lopsided among the brokers that hold replicas and could take more.
func Lopsided(s *cluster.Snapshot, rules Rules) iter.Seq2[*cluster.Topic, Lean] {
	return func(yield func(*cluster.Topic, Lean) bool) {
		l := newLayout(s, rules)
		for _, n := range l.nodes {
			n.open = n.open && n.replicas > 0 && n.OfflineDirs == 0
		}
		shares := newTopicShares(l.nodes)
		for i := range s.Topics {
			if lean := shares.lopsided(l, &s.Topics[i]); lean != Even && !yield(&s.Topics[i], lean) {
				return
			}
		}
	}
}

// topicsOf yields the drafts of each topic together.
func topicsOf(drafts []*draft) iter.Seq[[]*draft] {
	return func(yield func([]*draft) bool) {
		for len(drafts) > 0 {
			end := 1
			for end < len(drafts) && drafts[end].topic == drafts[0].topic {
				end++
			}
			if !yield(drafts[:end]) {
				return
			}
			drafts = drafts[end:]
		}
	}
}
