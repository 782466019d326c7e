package placement

import (
	"cmp"
	"container/heap"
	"slices"
)

// A broker that is being filled takes a few copies from each giver in turn, and more from givers that hold more.
const (
	shortestTurn = 4
	seatsPerTurn = 192
)

// filler brings one broker up towards the mean. While it works, that broker only gains and the others only lose, so no
// copy ever becomes better or newly allowed. Each giver's seats are therefore ranked once, and a seat is judged again
// only when it comes to the top.
type filler struct {
	*copier
	taker  *node
	offers map[*node]*offers // by giver, from its first turn
}

// fill makes the copies to a new broker that are worthwhile, and reports whether there was any.
func (c *copier) fill(taker *node) (moved bool) {
	f := filler{c, taker, map[*node]*offers{}}
	for f.nextTurn() {
		moved = true
	}
	return moved
}

// nextTurn has the broker with the most of what the taker lacks give to it, and reports whether any could.
func (f *filler) nextTurn() bool {
	g := f.gauge
	for m := f.first; m < min(f.last, leadersLed); m++ {
		if held := g.loads[f.taker.index][m]; held > g.mean[m] || g.strain(f.taker, m, held) == 0 {
			continue
		}
		givers := slices.Clone(f.members)
		slices.SortStableFunc(givers, func(a, b *node) int { return cmp.Compare(g.loads[b.index][m], g.loads[a.index][m]) })
		for _, giver := range givers {
			if g.loads[giver.index][m]*g.unit[m] > filled && f.takeFrom(giver) {
				return true
			}
		}
	}
	return false
}

// takeFrom makes one turn's copies from a giver, and reports whether there was any.
func (f *filler) takeFrom(giver *node) bool {
	ranked := f.offersOf(giver)
	batch := f.takeBest(ranked, max(shortestTurn, len(f.seatsOf(giver))/seatsPerTurn))
	for _, t := range batch {
		switch t = f.judge(t.seat); {
		case t.taker == nil:
		case t.rivals(batch[0]):
			f.move(t.seat, f.taker)
		default:
			heap.Push(ranked, t)
		}
	}
	return len(batch) > 0
}

// offersOf ranks a giver's seats by the most that each could be worth.
func (f *filler) offersOf(giver *node) *offers {
	if ranked := f.offers[giver]; ranked != nil {
		return ranked
	}
	f.options = f.options[:0]
	for _, s := range f.seatsOf(giver) {
		if !s.fits(f.taker) {
			continue
		}
		relief := f.gauge.relief(giver, &s.load, -1, f.first, f.last) + f.gauge.relief(f.taker, &s.load, +1, f.first, f.last)
		if value := relief / f.cost(s); value >= worthwhile {
			f.options = append(f.options, transfer{seat: s, value: value})
		}
	}
	ranked := offers(slices.Clone(f.options))
	heap.Init(&ranked)
	f.offers[giver] = &ranked
	return &ranked
}

// takeBest removes up to n offers that are nearly as good as the best, and returns them from the best down.
func (f *filler) takeBest(ranked *offers, n int) (batch []transfer) {
	for len(*ranked) > 0 && len(batch) < n && (len(batch) == 0 || (*ranked)[0].rivals(batch[0])) {
		top := &(*ranked)[0]
		switch now := f.judge(top.seat); {
		case now.taker == nil:
			heap.Pop(ranked)
		case now.crowds == top.crowds && now.value > top.value-tiny:
			batch = append(batch, now)
			heap.Pop(ranked)
		default:
			*top = now
			heap.Fix(ranked, 0)
		}
	}
	return batch
}

// judge prices the copy of a seat as things are now. It has no taker if it is not allowed or not worthwhile.
func (f *filler) judge(s seat) transfer { return f.bestTaker(s, []*node{f.taker}) }

// offers is a heap of copies with the best on top. Each is at least as good on record as it is now.
type offers []transfer

func (o *offers) Len() int           { return len(*o) }
func (o *offers) Less(i, j int) bool { return (*o)[i].compare((*o)[j]) < 0 }
func (o *offers) Swap(i, j int)      { (*o)[i], (*o)[j] = (*o)[j], (*o)[i] }
func (o *offers) Push(t any)         { *o = append(*o, t.(transfer)) }

// Pop returns nothing, since callers have read the top already.
func (o *offers) Pop() any {
	*o = (*o)[:len(*o)-1]
	return nil
}
