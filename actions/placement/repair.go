package placement

import (
	"cmp"
	"math"
	"slices"
)

// repairRacks spreads crowded partitions, the smallest first, so that a budget repairs as many as it can.
func (r *rebalancer) repairRacks() (moved bool) {
	r.held = nil
	spread := &Spread{least: leastCrowding(r.members)}
	var crowded []seat
	for _, d := range r.drafts {
		if spread.crowded(d.to) {
			crowded = append(crowded, seat{d, 0})
		}
	}
	heaviestFirst(crowded)
	for _, first := range slices.Backward(crowded) {
		for r.repair(first.draft) {
			moved = true
		}
	}
	return moved
}

// repair makes the move that lowers a draft's crowding most, if any does.
func (r *rebalancer) repair(d *draft) bool {
	var chosen seat
	var taker *node
	lowest := price{unevenness: math.Inf(-1)} // only a lower rank beats it
	for position, giver := range d.to {
		if !giver.open || crowding(d.to, giver) == 0 {
			continue
		}
		for _, n := range r.members {
			s := seat{d, position}
			if change := (price{s.crowdingChange(n), r.tilt(s, n)}); change.beats(lowest) && d.admits(n) && r.affords(s, n) {
				chosen, taker, lowest = s, n, change
			}
		}
	}
	if taker != nil {
		r.move(chosen, taker)
	}
	return taker != nil
}

// crowdingChange is what moving the seat to a node adds to its partition's crowding.
func (s seat) crowdingChange(taker *node) int {
	if giver := s.holder(); giver.rack != taker.rack {
		return crowding(s.to, taker) - crowding(s.to, giver)
	}
	return 0
}

// tilt is how much fuller than the seat's holder a node is, in average replicas and in what the seat brings.
func (r *rebalancer) tilt(s seat, taker *node) float64 {
	g, tilt := r.gauge, 0.0
	for m := range leadersLed {
		each := g.unit[m] * g.mean[replicasHeld]
		tilt += (g.loads[taker.index][m] + s.load[m] - g.loads[s.holder().index][m]) * each * s.load[m] * each
	}
	return tilt
}

// spreadTopics shares out each topic that some broker holds far too much of, the smallest partitions first.
func (r *rebalancer) spreadTopics() (moved bool) {
	r.held = nil
	for drafts := range topicsOf(r.drafts) {
		t, held := drafts[0].topic, drafts[0].perNode
		var givers []*node
		for _, n := range r.members {
			if count := int(held[n.index]); count >= 4 && r.shares.of(t, n).lopsided(count) {
				givers = append(givers, n)
			}
		}
		if len(givers) == 0 {
			continue
		}
		bySize := slices.SortedStableFunc(slices.Values(drafts), func(a, b *draft) int { return cmp.Compare(a.weight, b.weight) })
		for again := true; again; {
			again = false
			for _, d := range bySize {
				again = r.spreadOne(d, givers) || again
			}
			moved = moved || again
		}
	}
	return moved
}

// spreadOne moves one of a draft's replicas from a giver with more than its share of the topic to one with less.
func (r *rebalancer) spreadOne(d *draft, givers []*node) bool {
	var chosen seat
	var taker *node
	var lowest price
	for position, giver := range d.to {
		if !slices.Contains(givers, giver) || int(d.perNode[giver.index]) <= r.shares.of(d.topic, giver).most() {
			continue
		}
		for _, n := range r.members {
			s := seat{d, position}
			change := price{int(d.perNode[n.index] - d.perNode[giver.index]), r.tilt(s, n)}
			if int(d.perNode[n.index]) < r.shares.of(d.topic, n).most() && (taker == nil || change.beats(lowest)) && r.permits(s, n) {
				chosen, taker, lowest = s, n, change
			}
		}
	}
	if taker != nil {
		r.move(chosen, taker)
	}
	return taker != nil
}
