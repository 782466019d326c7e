package placement

import (
	"slices"

	"ballast/cluster"
	"ballast/cluster/units"
)

// Demote reorders replicas so that these brokers are last in every list, since Kafka fails over to the first replica
// that is in sync. The new first replicas are in sync, and share the leaderships evenly.
func Demote(s *cluster.Snapshot, rules Rules, brokers []cluster.BrokerID) Result {
	l := newLayout(s, rules)
	demoted := func(n *node) bool { return slices.Contains(brokers, n.ID) }
	able := func(d *draft, n *node) bool { return !demoted(n) && n.Alive && d.InSync(n.ID) }
	for _, n := range l.nodes {
		n.demoted = n.demoted || demoted(n)
	}
	var contests []contest
	unchanged := 0
	for t, p := range s.Partitions() {
		if !slices.ContainsFunc(brokers, p.Has) {
			continue
		}
		// Where one of them only stands in for a first replica that is back, an election is enough.
		first := p.Replicas[0]
		if !slices.Contains(brokers, first) && (!slices.Contains(brokers, p.Leader) || p.InSync(first) && s.Alive(first)) {
			if !l.demoteFollowers(t, p, demoted) {
				unchanged++
			}
			continue
		}
		d := l.draft(t, p)
		if l.blockIfRefused(d); d.blocked != "" {
			continue
		}
		if !slices.ContainsFunc(d.to, func(n *node) bool { return able(d, n) }) {
			l.block(d, NoOtherLeader, nil)
			continue
		}
		order := slices.Clone(d.from)
		moveLast(order, demoted)
		l.assign(d, order)
		contests = append(contests, contest{d, l.bestLeaders(d, func(n *node) bool { return able(d, n) })})
	}
	if unchanged > 0 {
		l.notes = append(l.notes, Note{Text: "a demoted broker may still take over " + units.Count(unchanged, "partition") +
			", whose order cannot change because of an open move or a cordoned or unregistered broker"})
	}
	l.chooseLeaders(s, contests)
	return l.result()
}

// demoteFollowers puts brokers last in a partition whose first replica stays, and reports whether it could. They go
// behind those that were demoted earlier, so that they are still last when those are promoted.
func (l *layout) demoteFollowers(t *cluster.Topic, p *cluster.Partition, demoted func(*node) bool) bool {
	now := make([]*node, len(p.Replicas))
	for i, id := range p.Replicas {
		now[i] = l.byID.Get(id)
	}
	order := slices.Clone(now)
	moveLast(order[1:], demoted)
	switch {
	case slices.Equal(order, now):
	case p.Move != nil || slices.ContainsFunc(order, (*node).refused):
		return false
	default:
		l.assign(l.draft(t, p), order)
	}
	return true
}

// moveLast moves the nodes that pass a test to the end. Both parts keep their order.
func moveLast(nodes []*node, last func(*node) bool) {
	slices.SortStableFunc(nodes, func(a, b *node) int {
		switch {
		case last(a) == last(b):
			return 0
		case last(a):
			return 1
		}
		return -1
	})
}

// A contest is a partition whose first replica may be any of the candidates.
type contest struct {
	*draft
	candidates []*node
}

// bestLeaders lists those of the allowed replicas that are fittest to lead once the plan is done.
func (l *layout) bestLeaders(d *draft, allowed func(*node) bool) []*node {
	handicap := func(n *node) int {
		switch {
		case !n.Alive || n.Unreachable != "":
			return 3
		case d.Has(n.ID) && !d.InSync(n.ID):
			return 2
		case n.shunned:
			return 1
		}
		return 0
	}
	best := l.seatBlock.take(len(d.to))[:0]
	for _, n := range d.to {
		switch {
		case !allowed(n):
		case len(best) == 0 || handicap(n) == handicap(best[0]):
			best = append(best, n)
		case handicap(n) < handicap(best[0]):
			best = append(best[:0], n)
		}
	}
	return best
}

func anyNode(*node) bool { return true }

// settleLeaders applies rule 5 to the drafts.
func (l *layout) settleLeaders(s *cluster.Snapshot) {
	var orphans []contest
	for _, d := range l.drafts {
		switch {
		case d.blocked != "" || len(d.from) == 0:
		case slices.Contains(d.to, d.from[0]):
			d.lead(d.from[0])
		default:
			orphans = append(orphans, contest{d, l.bestLeaders(d, anyNode)})
		}
	}
	l.chooseLeaders(s, orphans)
}

// chooseLeaders settles contests for a plan that has no tolerance of its own. Counts are levelled first, and traffic
// may then raise their peak by half a percent at most.
func (l *layout) chooseLeaders(s *cluster.Snapshot, contests []contest) {
	if len(contests) == 0 {
		return
	}
	if !l.rated {
		l.settleContests(contests, newLeaderGauge(l))
		return
	}
	l.levelLeaders(contests)
	g, peak := newGauge(l, s, DefaultTolerance), 0
	for _, n := range l.nodes {
		if n.shares(leadersLed) {
			peak = max(peak, n.leaders)
		}
	}
	g.limit[leadersLed], g.strict[leadersLed] = float64(peak+peak/200), true
	l.settleContests(contests, g)
}

// lead moves a replica to the front, and keeps the order of the rest.
func (d *draft) lead(n *node) {
	d.to[0].leaders--
	n.leaders++
	copy(d.to[1:], d.to[:slices.Index(d.to, n)])
	d.to[0] = n
}

// levelLeaders makes leader counts as even as the contests allow. It passes leaderships along chains of partitions,
// from the busiest node to one that has at least two fewer. When no such chain is left, no choice of leaders has a
// lower peak, and levelling again changes nothing.
func (l *layout) levelLeaders(contests []contest) {
	graph := handovers{edges: make([][][]*contest, len(l.nodes))}
	involved := make([]bool, len(l.nodes))
	for i := range contests {
		c := &contests[i]
		if !slices.Contains(c.candidates, c.to[0]) {
			c.lead(slices.MinFunc(c.candidates, byLeaders))
		}
		graph.offer(c)
		for _, n := range c.candidates {
			involved[n.index] = true
		}
	}
	graph.nodes = slices.DeleteFunc(slices.Clone(l.nodes), func(n *node) bool { return !involved[n.index] })
	// A node with no chain never gains one: all that it reaches is nearly as busy, so no later chain goes there.
	for active := slices.Clone(graph.nodes); len(active) > 0; {
		busiest := slices.MaxFunc(active, byLeaders)
		if !graph.relieve(busiest) {
			active = slices.DeleteFunc(active, func(n *node) bool { return n == busiest })
		}
	}
}

func byLeaders(a, b *node) int { return a.leaders - b.leaders }

// handovers lists, for each two nodes, the contests that the first leads and the second could. Entries whose leader
// has changed since are dropped when they are met.
type handovers struct {
	nodes []*node        // the candidates of all contests
	edges [][][]*contest // by the indexes of the two
}

func (h *handovers) offer(c *contest) {
	leader := c.to[0]
	if h.edges[leader.index] == nil {
		h.edges[leader.index] = make([][]*contest, len(h.edges))
	}
	for _, n := range c.candidates {
		if edge := &h.edges[leader.index][n.index]; n != leader {
			*edge = append(*edge, c)
		}
	}
}

func (h *handovers) between(giver, taker *node) *contest {
	if h.edges[giver.index] == nil {
		return nil
	}
	for edge := &h.edges[giver.index][taker.index]; len(*edge) > 0; *edge = (*edge)[:len(*edge)-1] {
		if c := (*edge)[len(*edge)-1]; c.to[0] == giver {
			return c
		}
	}
	return nil
}

// relieve passes one leadership from a node to the idlest that it can reach, by the shortest chain.
func (h *handovers) relieve(busy *node) bool {
	fewest := slices.MinFunc(h.nodes, byLeaders).leaders
	via := make([]*contest, len(h.edges))
	idlest := busy
	for queue := []*node{busy}; len(queue) > 0 && idlest.leaders > fewest; queue = queue[1:] {
		for _, n := range h.nodes {
			if n == busy || via[n.index] != nil {
				continue
			}
			if via[n.index] = h.between(queue[0], n); via[n.index] != nil {
				queue = append(queue, n)
				if n.leaders < idlest.leaders {
					idlest = n
				}
			}
		}
	}
	if idlest.leaders > busy.leaders-2 {
		return false
	}
	for taker := idlest; taker != busy; {
		c := via[taker.index]
		giver := c.to[0]
		c.lead(taker)
		h.offer(c)
		taker = giver
	}
	return true
}
