package placement

import (
	"cmp"
	"slices"
	"sort"
)

// shortlist is how many replicas of about the right size are compared for the spread of their topics.
const shortlist = 8

// evenOut levels bytes, then counts. Each step goes from the fullest member that can give to the emptiest that can
// take, so a broker seldom does both, and few bytes are copied beyond the brokers' shortfall.
func (r *rebalancer) evenOut() (moved bool) {
	for _, measure := range []struct {
		load  func(*node) float64
		slack float64
	}{
		{func(n *node) float64 { return n.weight }, r.weightSlack},
		{func(n *node) float64 { return float64(n.replicas) }, float64(r.countSlack)},
	} {
		order := slices.Clone(r.members)
		stuck := make([]bool, len(r.nodes)*len(r.nodes))
		for {
			slices.SortFunc(order, func(a, b *node) int { return cmp.Or(cmp.Compare(measure.load(a), measure.load(b)), a.index-b.index) })
			if !r.step(order, stuck, func(giver, taker *node) bool { return measure.load(giver)-measure.load(taker) > measure.slack }) {
				break
			}
			moved = true
		}
	}
	return moved
}

// step makes one move between members that are apart. They are in rising order of load. Pairs that turn out to have
// no move are marked as stuck, and wait for the next round.
func (r *rebalancer) step(order []*node, stuck []bool, apart func(giver, taker *node) bool) bool {
	for _, giver := range slices.Backward(order) {
		for _, taker := range order {
			if !apart(giver, taker) {
				break
			}
			pair := giver.index*len(r.nodes) + taker.index
			if stuck[pair] {
				continue
			}
			if s := r.pick(giver, taker); s.draft != nil {
				r.move(s, taker)
				return true
			}
			stuck[pair] = true
		}
	}
	return false
}

// pick chooses the replica to hand over, if one is worth it. The ideal one has the size at which the gaps in bytes and
// in counts close together.
func (r *rebalancer) pick(giver, taker *node) (best seat) {
	weightGap, countGap := giver.weight-taker.weight, giver.replicas-taker.replicas
	heaviest := weightGap * 2 / 3 // a larger one would mostly turn the gap round
	if countGap > r.countSlack {
		heaviest = max(heaviest, r.typical)
	}
	seats := r.held[giver.index]
	seats = seats[firstWithin(seats, heaviest):]
	ideal := weightGap / float64(max(2, countGap))

	skew := func(s seat) int32 { return s.perNode[giver.index] - s.perNode[taker.index] }
	lighter := firstWithin(seats, ideal)
	heavier := lighter - 1
	for found := 0; found < shortlist && (heavier >= 0 || lighter < len(seats)); {
		var s seat
		if heavier < 0 || lighter < len(seats) && ideal-seats[lighter].weight <= seats[heavier].weight-ideal {
			s, lighter = seats[lighter], lighter+1
		} else {
			s, heavier = seats[heavier], heavier-1
		}
		if !s.admits(taker) {
			continue
		}
		if change := r.change(s, taker); change.rank <= 0 && change.unevenness < -minGain && r.affords(s, taker) {
			if found++; best.draft == nil || skew(s) > skew(best) {
				best = s
			}
		}
	}
	return best
}

// listSeats sorts each node's seats by weight. From then on, move keeps the lists in order.
func (r *rebalancer) listSeats() {
	firsts := make([]seat, len(r.drafts))
	for i, d := range r.drafts {
		firsts[i] = seat{d, 0}
	}
	heaviestFirst(firsts)
	r.held = make([][]seat, len(r.nodes))
	for _, n := range r.nodes {
		r.held[n.index] = make([]seat, 0, n.replicas)
	}
	for _, first := range firsts {
		for position, n := range first.to {
			r.held[n.index] = append(r.held[n.index], seat{first.draft, position})
		}
	}
}

func (r *rebalancer) move(s seat, taker *node) {
	giver := r.lift(s)
	r.put(s, taker)
	from := r.held[giver.index]
	at := firstWithin(from, s.weight)
	at += slices.Index(from[at:], s)
	r.held[giver.index] = slices.Delete(from, at, at+1)
	r.held[taker.index] = slices.Insert(r.held[taker.index], firstWithin(r.held[taker.index], s.weight), s)
}

// firstWithin finds, in seats that are heaviest first, the first that weighs no more than a limit.
func firstWithin(seats []seat, limit float64) int {
	return sort.Search(len(seats), func(i int) bool { return seats[i].weight <= limit })
}
