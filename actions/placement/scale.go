package placement

import (
	"fmt"
	"slices"

	"ballast/cluster"
)

// Strategy is a way to choose the replicas that a change of RF adds or drops.
type Strategy string

// Balanced follows all the rules. Shift and Pattern can be worked out by hand, and follow only the first three.
const (
	Balanced Strategy = "balanced"
	Shift    Strategy = "shift"
	Pattern  Strategy = "pattern"
)

// ParseStrategy reads a strategy's name. The empty name is Balanced.
func ParseStrategy(name string) (Strategy, error) {
	switch strategy := Strategy(name); strategy {
	case "":
		return Balanced, nil
	case Balanced, Shift, Pattern:
		return strategy, nil
	}
	return "", fmt.Errorf("unknown strategy %q: use balanced, shift or pattern", name)
}

// Scale gives every partition of these topics rf replicas. Raising copies only the added replicas, and lowering
// copies nothing. An rf below 1 changes nothing.
func Scale(s *cluster.Snapshot, rules Rules, topics []string, rf int, strategy Strategy) Result {
	if rf < 1 {
		return Result{}
	}
	l := newLayout(s, rules)
	for _, name := range slices.Compact(slices.Sorted(slices.Values(topics))) {
		t := s.Topic(name)
		if t == nil {
			continue
		}
		drafts := l.draftTopic(t, rf)
		if strategy == Shift || strategy == Pattern {
			l.scaleByHand(t, drafts, rf, strategy)
			continue
		}
		for _, d := range drafts {
			l.assign(d, d.seatsFor(rf))
		}
	}
	(&search{layout: l}).fill()
	for _, d := range l.drafts {
		if d.shrinks() {
			d.keepOrder()
		}
	}
	l.settleLeaders(s)
	return l.result()
}

// keepOrder puts the replicas that a shrinking draft keeps in their present order.
func (d *draft) keepOrder() {
	d.to[0].leaders--
	slices.SortFunc(d.to, func(a, b *node) int { return slices.Index(d.from, a) - slices.Index(d.from, b) })
	d.to[0].leaders++
}

// draftTopic returns drafts of the topic's partitions that need another RF and can have it.
func (l *layout) draftTopic(t *cluster.Topic, rf int) []*draft {
	var drafts []*draft
	for i := range t.Partitions {
		if t.Partitions[i].RF() == rf {
			continue
		}
		d := l.draft(t, &t.Partitions[i])
		switch {
		case d.blocked != "":
		case rf > len(l.nodes):
			l.block(d, TooFewBrokers, nil)
		case rf > len(d.from) || !d.canShedRefused(rf):
			l.blockIfRefused(d)
		}
		if d.blocked == "" {
			drafts = append(drafts, d)
		}
	}
	return drafts
}

// canShedRefused reports whether rf replicas can be kept without a broker that Kafka refuses, a whole copy among them.
func (d *draft) canShedRefused(rf int) bool {
	usable, whole := 0, false
	for _, n := range d.from {
		if !n.refused() {
			usable++
			whole = whole || d.fitness(n) < lagging
		}
	}
	return usable >= rf && whole
}

// seatsFor is a draft's list at another RF, with an empty seat wherever there is a choice to make.
func (d *draft) seatsFor(rf int) []*node {
	seats := make([]*node, rf)
	if rf > len(d.from) {
		copy(seats, d.from)
	} else if at := slices.IndexFunc(d.from, func(n *node) bool { return d.fitness(n) == leading }); at >= 0 {
		seats[0] = d.from[at]
	}
	return seats
}

// fitness orders a partition's replicas for lowering its RF: the last is the first to be dropped.
type fitness int

const (
	leading fitness = iota
	inSync
	inSyncButLeaving
	lastWholeCopy // of a partition with no leader: it is down, and the only way back without loss
	lagging
	dead
	unassignable
)

func (d *draft) fitness(n *node) fitness {
	switch {
	case n.refused():
		return unassignable
	case n.ID == d.Leader:
		return leading
	case n.Alive && d.InSync(n.ID) && n.leaving:
		return inSyncButLeaving
	case n.Alive && d.InSync(n.ID):
		return inSync
	case d.Leader == cluster.NoBroker && (d.InSync(n.ID) || slices.Contains(d.ELR, n.ID)):
		return lastWholeCopy
	case n.Alive:
		return lagging
	}
	return dead
}
