package placement

import (
	"cmp"
	"slices"
)

const (
	// worthwhile is the least strain that a copy must take away for each share of the mean bytes that it copies. One
	// that only relieves a full broker of its bytes has 1.
	worthwhile = 0.1
	// moveCost is what a move costs beside its bytes, in average replicas.
	moveCost = 0.01
	// A giver's best copies are made together while they are nearly as good as the first, which saves looking again.
	nearlyAsGood = 0.8
	shortlist    = 32
	tiny         = 1e-9
)

// A transfer is a copy that could be made.
type transfer struct {
	seat
	taker *node
	value float64 // strain taken away for each share of the mean bytes copied
	// crowds says that the taker has its share of the topic already.
	crowds bool
}

func (t transfer) compare(other transfer) int {
	if t.crowds != other.crowds {
		if t.crowds {
			return 1
		}
		return -1
	}
	return cmp.Compare(other.value, t.value)
}

// rivals reports whether a copy is good enough to be made together with the best.
func (t transfer) rivals(best transfer) bool {
	return t.crowds == best.crowds && t.value >= nearlyAsGood*best.value
}

// copier evens out some of the measures by copying.
type copier struct {
	*rebalancer
	first, last measure
	// wasted is the share of the giver's relief that the taker's new strain may cancel.
	wasted  float64
	options []transfer // a buffer
}

// evenOut makes copies until none is worthwhile in the measures from first to before last, and reports whether it
// made any. The most strained broker gives first.
func (r *rebalancer) evenOut(first, last measure) (moved bool) {
	c := &copier{rebalancer: r, first: first, last: last}
	r.held = nil
	// A copy that only passes strain on often has to be followed by another, so those that end it go first.
	for _, c.wasted = range []float64{0.05, 0.5, 1} {
		for c.round() {
			moved = true
		}
	}
	return moved
}

func (c *copier) round() bool {
	moved := c.drainGivers()
	for _, n := range c.members {
		if c.gauge.filling[n.index] && c.fill(n) {
			moved = true
		}
	}
	return moved
}

// excess is how far a node is over its limits.
func (c *copier) excess(n *node) float64 {
	var sum float64
	for m := c.first; m < c.last; m++ {
		sum += max(0, c.gauge.loads[n.index][m]-c.gauge.limit[m]) * c.gauge.unit[m] * dearness[m]
	}
	return sum
}

func (c *copier) drainGivers() (moved bool) {
	for givers := slices.Clone(c.members); len(givers) > 0; {
		giver := slices.MaxFunc(givers, func(a, b *node) int { return cmp.Compare(c.excess(a), c.excess(b)) })
		if c.excess(giver) == 0 {
			break
		}
		if c.shed(giver) {
			moved = true
		} else {
			givers = slices.DeleteFunc(givers, func(n *node) bool { return n == giver })
		}
	}
	return moved
}

// shed makes the best copies from a giver, and reports whether there was any. It looks at the seats that promise most,
// and at more of them only if those have no taker.
func (c *copier) shed(giver *node) bool {
	options := c.promising(giver)
	for width := shortlist; len(options) > 0; width *= 4 {
		batch := bestFew(options, width)
		options = options[len(batch):]
		promise := batch[len(batch)-1].value
		for i := range batch {
			batch[i] = c.bestTaker(batch[i].seat, c.members)
		}
		slices.SortStableFunc(batch, transfer.compare)
		best := batch[0]
		// The rest promise no more than the last of these did.
		poor := best.crowds || best.value < nearlyAsGood*promise
		if best.taker == nil || poor && len(options) > 0 && width < 16*shortlist {
			if best.taker != nil {
				options = append(options, transfer{seat: best.seat, value: best.value})
			}
			continue
		}
		for i, t := range batch {
			if t.taker != nil && i > 0 {
				t = c.bestTaker(t.seat, c.members)
			}
			if t.taker != nil && t.rivals(best) {
				c.move(t.seat, t.taker)
			}
		}
		return true
	}
	return false
}

// promising lists the giver's seats that could be worth copying, each with the most that it could be worth.
func (c *copier) promising(giver *node) []transfer {
	c.options = c.options[:0]
	for _, s := range c.seatsOf(giver) {
		if c.first >= leadersLed && s.position > 0 {
			continue
		}
		relief := c.gauge.relief(giver, &s.load, -1, c.first, c.last)
		if value := relief / c.cost(s); value >= worthwhile {
			c.options = append(c.options, transfer{seat: s, value: value})
		}
	}
	return c.options
}

// bestFew moves the n most valuable options to the front, and returns them.
func bestFew(options []transfer, n int) []transfer {
	if n >= len(options) {
		return options
	}
	best := options[:n]
	slices.SortStableFunc(best, transfer.compare)
	for i := n; i < len(options); i++ {
		if t := options[i]; t.value > best[n-1].value {
			at, _ := slices.BinarySearchFunc(best, t, transfer.compare)
			options[i] = best[n-1]
			copy(best[at+1:], best[at:])
			best[at] = t
		}
	}
	return best
}

func (c *copier) cost(s seat) float64 {
	if !slices.Contains(s.from, s.holder()) { // it is being copied anyway
		return moveCost * c.gauge.unit[replicasHeld]
	}
	return s.load[bytesHeld]*c.gauge.unit[bytesHeld] + moveCost*c.gauge.unit[replicasHeld]
}

// bestTaker finds where a seat does most good. Among equals it takes the broker that is left with the most room.
func (c *copier) bestTaker(s seat, takers []*node) transfer {
	g, giver := c.gauge, s.holder()
	best, bestFullness := transfer{seat: s, crowds: true}, 0.0
	relief, cost := g.relief(giver, &s.load, -1, c.first, c.last), c.cost(s)
	for _, n := range takers {
		gained := -g.relief(n, &s.load, +1, c.first, c.last)
		t := transfer{seat: s, taker: n, value: (relief - gained) / cost}
		if t.value < worthwhile || gained > c.wasted*max(0, relief) || !best.crowds && t.value < best.value-tiny || !c.permits(s, n) {
			continue
		}
		if c.first >= leadersLed && (n.shunned || g.relief(giver, &s.load, -1, bytesHeld, leadersLed)+g.relief(n, &s.load, +1, bytesHeld, leadersLed) < 0) {
			continue
		}
		share := c.shares.of(s.topic, n)
		if share.lopsided(int(s.perNode[n.index]) + 1) {
			continue
		}
		t.crowds = int(s.perNode[n.index]) > share.most()
		fullness := 0.0
		for m := c.first; m < c.last; m++ {
			fullness = max(fullness, (g.loads[n.index][m]+s.load[m])*g.unit[m])
		}
		if tie := t.crowds == best.crowds && t.value < best.value+tiny; best.taker == nil || tie && fullness < bestFullness || !tie && t.compare(best) < 0 {
			best, bestFullness = t, fullness
		}
	}
	return best
}

// permits reports whether a seat may go to a node, by the rules that rank above evenness.
func (r *rebalancer) permits(s seat, taker *node) bool {
	last := leadersLed
	if s.position == 0 {
		last = measures
	}
	return s.holder().replicas > 1 && s.fits(taker) && !r.gauge.forbids(taker, &s.load, bytesHeld, last) && r.affords(s, taker)
}

// fits reports whether a node may hold the seat without crowding a rack more.
func (s seat) fits(taker *node) bool { return s.admits(taker) && s.crowdingChange(taker) <= 0 }

// affords reports whether MaxMove allows a move. Passing on a copy that is only planned costs nothing more.
func (r *rebalancer) affords(s seat, taker *node) bool {
	budget := r.goal.MaxMove
	if !budget.Known || slices.Contains(s.from, taker) || !slices.Contains(s.from, s.holder()) {
		return true
	}
	affordable := s.Size.Known && s.Size.Value <= budget.Value-r.copied
	r.limited = r.limited || !affordable
	return affordable
}

// seatsOf lists the seats that a node holds.
func (r *rebalancer) seatsOf(n *node) []seat {
	if r.held == nil {
		r.held = make([][]seat, len(r.nodes))
		for _, holder := range r.nodes {
			r.held[holder.index] = make([]seat, 0, holder.replicas)
		}
		for _, d := range r.drafts {
			for position, holder := range d.to {
				r.held[holder.index] = append(r.held[holder.index], seat{d, position})
			}
		}
	}
	return r.held[n.index]
}

func (r *rebalancer) move(s seat, taker *node) {
	giver := r.lift(s)
	r.put(s, taker)
	r.gauge.add(giver, s.load, s.position == 0, -1)
	r.gauge.add(taker, s.load, s.position == 0, +1)
	if r.held != nil {
		at := slices.Index(r.held[giver.index], s)
		r.held[giver.index] = slices.Delete(r.held[giver.index], at, at+1)
		r.held[taker.index] = append(r.held[taker.index], s)
	}
}
