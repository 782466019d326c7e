package placement

import (
	"cmp"
	"math"
	"slices"
)

// A race is a contest with the count of its topic's leaders.
type race struct {
	*contest
	tally *topicTally
}

// topicTally counts the partitions of one topic that each node leads.
type topicTally struct {
	led   []int32
	most  int32 // a fair share
	races []race
}

// newTopicTally counts a topic's leaders as they are planned in these drafts, which are all that it has.
func newTopicTally(l *layout, drafts []*draft, shares topicShares) *topicTally {
	t := drafts[0].topic
	tally := &topicTally{led: make([]int32, len(l.nodes)), most: int32(shares.ofLeaders(t).most())}
	for i := range t.Partitions {
		if p := &t.Partitions[i]; len(drafts) > 0 && drafts[0].Partition == p {
			if to := drafts[0].to; len(to) > 0 {
				tally.led[to[0].index]++
			}
			drafts = drafts[1:]
		} else if target := p.Target(); len(target) > 0 {
			tally.led[l.byID.Get(target[0]).index]++
		}
	}
	return tally
}

// surplusChange is what passing a race from one node to another adds to the partitions led beyond a fair share.
func (t *topicTally) surplusChange(giver, taker *node) int {
	change := 0
	if t.led[giver.index] > t.most {
		change--
	}
	if t.led[taker.index] >= t.most {
		change++
	}
	return change
}

// reorderer chooses first replicas: so that no broker leads too much, and then so that each topic's leaders are spread.
type reorderer struct {
	gauge   *gauge
	nodes   []*node
	led     [][]leadership // by the node's index
	tallies []*topicTally
	surplus int
	trail   []handover // the handovers that may be taken back
}

// A leadership is a race in the list of the node that leads it. It carries a sketch of the other candidates, so that a
// search for certain takers can pass over most races without reading them.
type leadership struct {
	*race
	takers nodeSketch
}

// followers sketches the candidates that do not lead.
func (c *contest) followers() (followers nodeSketch) {
	for _, n := range c.candidates {
		if n != c.to[0] {
			followers.add(n)
		}
	}
	return followers
}

type handover struct {
	*race
	to *node
}

// settleContests chooses the first replica of each contest. They must be in the order of the drafts. The gauge must
// match the plan, and does so afterwards.
func (l *layout) settleContests(contests []contest, g *gauge) {
	for i := range contests {
		g.addLeader(contests[i].draft, -1)
	}
	defer func() { g.level = false }()
	if g.level = !l.rated; g.level {
		l.levelLeaders(contests)
	}
	for i := range contests {
		c := &contests[i]
		if !slices.Contains(c.candidates, c.to[0]) {
			c.lead(slices.MinFunc(c.candidates, byLeaders))
		}
		g.addLeader(c.draft, +1)
	}
	r := newReorderer(l, contests, g)
	for r.relieveAll(false) || r.spreadAll() || r.relieveAll(true) {
	}
}

func (g *gauge) addLeader(d *draft, sign float64) {
	own := &g.loads[d.to[0].index]
	own[leadersLed], own[trafficOut] = own[leadersLed]+sign, own[trafficOut]+sign*d.load[trafficOut]
}

func newReorderer(l *layout, contests []contest, g *gauge) *reorderer {
	r := &reorderer{gauge: g, nodes: l.nodes, led: make([][]leadership, len(l.nodes))}
	for _, n := range l.nodes {
		r.led[n.index] = make([]leadership, 0, min(n.leaders, len(contests)))
	}
	shares, races := newTopicShares(l.nodes), make([]race, len(contests))
	for drafts := range topicsOf(l.drafts) {
		count := 0
		for count < len(contests) && contests[count].topic == drafts[0].topic {
			count++
		}
		if count == 0 {
			continue
		}
		tally := newTopicTally(l, drafts, shares)
		r.tallies, tally.races = append(r.tallies, tally), races[:count]
		for i := range count {
			c := &contests[i]
			races[i] = race{c, tally}
			r.led[c.to[0].index] = append(r.led[c.to[0].index], leadership{&races[i], c.followers()})
		}
		contests, races = contests[count:], races[count:]
	}
	return r
}

// relief is the strain that a handover takes away.
func (r *reorderer) relief(c *race, taker *node) float64 {
	return r.gauge.relief(c.to[0], &c.load, -1, leadersLed, measures) + r.gauge.relief(taker, &c.load, +1, leadersLed, measures)
}

// hand makes a handover, and returns the strain that it took away.
func (r *reorderer) hand(c *race, taker *node) float64 {
	giver, relief := c.to[0], r.relief(c, taker)
	r.trail = append(r.trail, handover{c, giver})
	r.surplus += c.tally.surplusChange(giver, taker)
	c.tally.led[giver.index]--
	c.tally.led[taker.index]++
	r.gauge.addLeader(c.draft, -1)
	c.lead(taker)
	r.gauge.addLeader(c.draft, +1)
	led := r.led[giver.index]
	at := len(led) - 1
	for led[at].race != c {
		at--
	}
	r.led[giver.index], r.led[taker.index] = slices.Delete(led, at, at+1), append(r.led[taker.index], leadership{c, c.followers()})
	return relief
}

// takeBack undoes the handovers since the trail had this length.
func (r *reorderer) takeBack(length int) {
	for len(r.trail) > length {
		last := r.trail[len(r.trail)-1]
		r.hand(last.race, last.to)
		r.trail = r.trail[:len(r.trail)-2]
	}
}

// pastStrictLimit reports whether the handovers since the trail had this length took a node past a strict limit.
func (r *reorderer) pastStrictLimit(length int) bool {
	g := r.gauge
	return slices.ContainsFunc(r.trail[length:], func(h handover) bool {
		own := &g.loads[h.race.to[0].index]
		return g.strict[leadersLed] && own[leadersLed] > g.limit[leadersLed] || g.strict[trafficOut] && own[trafficOut] > g.limit[trafficOut]
	})
}

// relieveAll takes load off every node that leads too much, and reports whether it could. Unless atACost, it leaves
// each topic's leaders spread as well as they were.
func (r *reorderer) relieveAll(atACost bool) (improved bool) {
	if r.gauge.level {
		return false // the counts are as even as can be
	}
	strain := func(n *node) float64 { return r.gauge.strained(n, leadersLed, measures) }
	for busy := slices.Clone(r.nodes); len(busy) > 0; {
		n := slices.MaxFunc(busy, func(a, b *node) int { return cmp.Compare(strain(a), strain(b)) })
		if strain(n) == 0 {
			break
		}
		if r.trail = r.trail[:0]; r.relieve(n, atACost) {
			improved = true
		} else {
			busy = slices.DeleteFunc(busy, func(other *node) bool { return other == n })
		}
	}
	return improved
}

// relieve passes a leadership from a node to one with room, or else to one that passes another on.
func (r *reorderer) relieve(n *node, atACost bool) bool {
	if best, _ := r.bestHandover(n, atACost); best.race != nil {
		r.hand(best.race, best.to)
		return true
	}
	const tries = 24
	type opening struct {
		*race
		relief float64
	}
	var openings []opening
	for _, c := range r.led[n.index] {
		if relief := r.gauge.relief(n, &c.load, -1, leadersLed, measures); relief > tiny && len(c.candidates) > 1 {
			openings = append(openings, opening{c.race, relief})
		}
	}
	// Of those that do the same for this node, the lightest is the easiest for another to take.
	slices.SortStableFunc(openings, func(a, b opening) int {
		return cmp.Or(cmp.Compare(b.relief, a.relief), cmp.Compare(a.load[trafficOut], b.load[trafficOut]), a.topic.IDOf(a.Partition).Compare(b.topic.IDOf(b.Partition)))
	})
	for i := 0; i < len(openings); i += 1 + i*i/(tries*tries/2) + i/tries*len(openings)/tries {
		c := openings[i].race
		for _, taker := range c.candidates {
			if taker == n || !atACost && c.tally.surplusChange(n, taker) > 0 {
				continue
			}
			start := len(r.trail)
			if r.passOn(taker, r.hand(c, taker), atACost) > tiny && !r.pastStrictLimit(start) {
				return true
			}
			r.takeBack(start)
		}
	}
	return false
}

// passOn relieves a node that has just taken a leadership, until the handovers together do good or a few have not.
// It is given, and returns, the strain that they took away.
func (r *reorderer) passOn(n *node, relief float64, atACost bool) float64 {
	for range 3 {
		next, more := r.bestHandover(n, atACost)
		if next.race == nil {
			break
		}
		if r.hand(next.race, next.to); relief+more > -tiny {
			return relief + more
		}
		relief += more
	}
	return relief
}

// bestHandover finds the one from a node that takes away the most strain, if any takes some.
func (r *reorderer) bestHandover(n *node, atACost bool) (best handover, most float64) {
	if !r.gauge.level {
		return r.bestHandoverTo(everyNode, n, atACost, math.Inf(1))
	}
	// While counts are levelled, only the taker's count matters, and nothing beats a handover to the idlest node.
	unbeatable := r.mostRelief(n)
	if best, most = r.bestHandoverTo(r.relievers(n, unbeatable-tiny), n, atACost, unbeatable); most >= unbeatable-tiny {
		return best, most
	}
	return r.bestHandoverTo(r.relievers(n, tiny), n, atACost, unbeatable)
}

// bestHandoverTo looks at the races that one of these takers may be in, and stops at a relief that is enough.
func (r *reorderer) bestHandoverTo(takers nodeSketch, n *node, atACost bool, enough float64) (best handover, most float64) {
	g, bestSurplus := r.gauge, 0
	for _, c := range r.led[n.index] {
		if most >= enough-tiny {
			break
		}
		if !c.takers.meets(takers) {
			continue
		}
		own := g.relief(n, &c.load, -1, leadersLed, measures)
		if own <= tiny || own < most-tiny {
			continue
		}
		for _, taker := range c.candidates {
			surplus := c.tally.surplusChange(n, taker)
			if taker == n || surplus > 0 && !atACost {
				continue
			}
			relief := own + g.relief(taker, &c.load, +1, leadersLed, measures)
			if relief <= tiny || relief < most-tiny || g.forbids(taker, &c.load, leadersLed, measures) {
				continue
			}
			if best.race == nil || relief > most+tiny || surplus < bestSurplus || surplus == bestSurplus && c.load[trafficOut] < best.load[trafficOut] {
				best, most, bestSurplus = handover{c.race, taker}, relief, surplus
			}
		}
	}
	return best, most
}

// mostRelief is what a handover to the idlest node does for the counts.
func (r *reorderer) mostRelief(giver *node) float64 {
	idlest := giver
	for _, n := range r.nodes {
		if n.shares(leadersLed) && n.leaders < idlest.leaders {
			idlest = n
		}
	}
	return r.countRelief(giver, -1) + r.countRelief(idlest, +1)
}

// relievers sketches the nodes to which a handover does at least this much for the counts.
func (r *reorderer) relievers(giver *node, least float64) (takers nodeSketch) {
	own := r.countRelief(giver, -1)
	for _, n := range r.nodes {
		if own+r.countRelief(n, +1) >= least {
			takers.add(n)
		}
	}
	return takers
}

// countRelief is the strain that a node loses in its count of leaders when it gains sign times one.
func (r *reorderer) countRelief(n *node, sign float64) float64 {
	return r.gauge.relief(n, &load{leadersLed: 1}, sign, leadersLed, trafficOut)
}

// spreadAll shares out each topic's leaders as far as that strains no node more, and reports whether it could.
func (r *reorderer) spreadAll() (improved bool) {
	for _, tally := range r.tallies {
		for _, n := range r.nodes {
			for tally.led[n.index] > tally.most && r.spread(tally, n) {
				improved = true
			}
		}
	}
	return improved
}

// spread passes one of a topic's leaderships from a node, along a chain of the topic's partitions, to a node that has
// less than its share. If that one is then too busy, it hands on a partition of another topic.
func (r *reorderer) spread(tally *topicTally, from *node) bool {
	const tries = 6
	via := map[*node]*race{from: nil}
	tried := 0
	for queue := []*node{from}; len(queue) > 0; queue = queue[1:] {
		for i := range tally.races {
			c := &tally.races[i]
			if c.to[0] != queue[0] {
				continue
			}
			for _, n := range c.candidates {
				if _, reached := via[n]; reached {
					continue
				}
				via[n], queue = c, append(queue, n)
				if tally.led[n.index] >= tally.most {
					continue
				}
				if r.passAlong(via, n) {
					return true
				}
				if tried++; tried == tries {
					return false
				}
			}
		}
	}
	return false
}

// passAlong makes the chain of handovers that ends at a node, and keeps it if that spreads topics at no more strain.
func (r *reorderer) passAlong(via map[*node]*race, end *node) bool {
	r.trail = r.trail[:0]
	surplus, relief := r.surplus, 0.0
	for taker := end; via[taker] != nil; {
		c := via[taker]
		giver := c.to[0]
		relief += r.hand(c, taker)
		taker = giver
	}
	if relief < -tiny {
		relief = r.passOn(end, relief, false)
	}
	if relief < -tiny || r.surplus >= surplus || r.pastStrictLimit(0) {
		r.takeBack(0)
		return false
	}
	return true
}
