package placement

import (
	"cmp"
	"slices"
)

// The search fills seats so as to lower one measure of unevenness: the sum, over brokers, of the squares of bytes (in
// typical replicas), of replica counts, of traffic in and, more lightly, of each topic's replica count. A sum of squares is least
// when loads are level. Large partitions move bytes and small ones counts, so both can be level at once.
const (
	topicShare = 0.2  // how much a topic's count matters beside the broker's whole count
	minGain    = 1e-3 // smaller gains are ignored, so rounding cannot make the search go round in circles
	maxRounds  = 12
	// A plan that spends its budget on the first pass gets no second. Bytes then count this much more, which keeps
	// them level until only small partitions are left to level the counts.
	onePassByteShare = 16
)

// Work is bounded by a count of the prices asked, never by time, so the plan depends on its input alone.
const (
	searchBudget = 2_500_000
	pairBudget   = 200_000    // in each round
	roomBudget   = 10_000_000 // for seats that fit nowhere
	seatCost     = 20         // visiting a seat takes about as long as this many prices
)

// A price is the cost of giving a seat to a node. No evenness makes up for a worse rank.
type price struct {
	rank       int // rules 3 to 5
	unevenness float64
}

func (p price) plus(q price) price { return price{p.rank + q.rank, p.unevenness + q.unevenness} }

func (p price) beats(q price) bool {
	return p.rank < q.rank || p.rank == q.rank && p.unevenness < q.unevenness-minGain
}

// search gives out seats. Those of a shrinking draft go to its present replicas; all others to new ones.
type search struct {
	*layout
	seats     []seat
	preferred []*node // the only takers of new replicas, for a partition that is not on all of them yet
	byteScale float64 // turns a product of two weights into replicas
	rateScale float64 // likewise for two write rates; zero if none is known
	asked     int
	askedRoom int
}

func (d *draft) shrinks() bool { return len(d.to) < len(d.from) }

// fill gives out every empty seat, or blocks its draft. The largest go first, while there is most room and while
// smaller ones are left to level the rest.
func (s *search) fill() {
	for _, d := range s.drafts {
		for position, n := range d.to {
			if n == nil {
				s.seats = append(s.seats, seat{d, position})
			}
		}
	}
	heaviestFirst(s.seats)
	s.byteScale = 1 / (s.typical * s.typical)
	s.rateScale = s.trafficScale()
	if len(s.seats) > 0 && len(s.seats)*(seatCost+len(s.candidates(s.seats[0].draft))) >= searchBudget {
		s.byteScale *= onePassByteShare
	}
	for i, seat := range s.seats {
		if seat.blocked != "" {
			continue
		}
		if n, _ := s.cheapest(seat); n != nil {
			s.put(seat, n)
		} else if !s.makeRoom(seat, s.seats[:i]) {
			s.blockUnfilled(seat.draft, s.candidates(seat.draft))
		}
	}
	s.seats = slices.DeleteFunc(s.seats, func(seat seat) bool { return seat.blocked != "" })

	// Every step below lowers the total price, so stopping early still leaves a valid plan.
	for round := 0; round < maxRounds && s.asked < searchBudget; round++ {
		if single, paired := s.moveSingles(), s.movePairs(round); !single && !paired && !s.moveChains() {
			break
		}
	}
}

// trafficScale counts traffic in the write rate of an average replica, as bytes are counted in its size. It is zero on
// a cluster that is nearly idle.
func (s *search) trafficScale() float64 {
	var written, replicas float64
	for _, n := range s.nodes {
		written, replicas = written+n.written, replicas+float64(n.replicas)
	}
	if written <= negligible[trafficIn] {
		return 0
	}
	return replicas * replicas / (written * written)
}

// heaviestFirst sorts seats, and keeps the order of those that weigh the same.
func heaviestFirst(seats []seat) {
	type key struct {
		weight float64
		at     int
	}
	keys := make([]key, len(seats))
	for i, s := range seats {
		keys[i] = key{s.weight, i}
	}
	slices.SortFunc(keys, func(a, b key) int { return cmp.Or(cmp.Compare(b.weight, a.weight), a.at-b.at) })
	unsorted := slices.Clone(seats)
	for i, k := range keys {
		seats[i] = unsorted[k.at]
	}
}

func (s *search) candidates(d *draft) []*node {
	switch {
	case d.shrinks():
		return d.from
	case slices.ContainsFunc(s.preferred, func(n *node) bool { return !slices.Contains(d.to, n) }):
		return s.preferred
	}
	return s.nodes
}

// unevenness is what a replica of the draft on n adds to the sum of squares, halved.
func (s *search) unevenness(d *draft, n *node) float64 {
	bytes := (n.weight + d.weight/2) * d.weight * s.byteScale
	rate := float64(d.WriteRate.Value)
	return bytes + (n.written+rate/2)*rate*s.rateScale + float64(n.replicas) + topicShare*float64(d.perNode[n.index])
}

func (s *search) price(d *draft, n *node) price {
	rank := 2 * crowding(d.to, n)
	if d.shrinks() {
		rank += int(d.fitness(n)) << 20
		if n != d.from[0] {
			rank++
		}
	} else if n.OfflineDirs > 0 {
		rank += 1 << 20 // a broker with a failed directory is the last resort
	}
	return price{rank, s.unevenness(d, n)}
}

// allows is admits, except that a replica which is being drained cannot have its seat back.
func (s *search) allows(d *draft, n *node) bool { return (n.open || d.shrinks()) && d.admits(n) }

// cheapest finds the best node for an empty seat; nil if none is admitted.
func (s *search) cheapest(seat seat) (best *node, lowest price) {
	candidates := s.candidates(seat.draft)
	s.asked += seatCost + len(candidates)
	for _, n := range candidates {
		if best != nil && lowest.rank == 0 && s.unevenness(seat.draft, n) >= lowest.unevenness {
			continue // a short cut: no rank is below 0
		}
		if p := s.price(seat.draft, n); (best == nil || p.beats(lowest)) && s.allows(seat.draft, n) {
			best, lowest = n, p
		}
	}
	return best, lowest
}

// moveSingles offers each seat to every other node, and reports whether any took it.
func (s *search) moveSingles() (improved bool) {
	for _, seat := range s.seats {
		holder := s.lift(seat)
		if n, p := s.cheapest(seat); n != nil && p.beats(s.price(seat.draft, holder)) {
			holder, improved = n, true
		}
		s.put(seat, holder)
	}
	return improved
}

// movePairs gets out of the dead ends of single moves: a swap evens out bytes and leaves counts alone, and a chain
// reaches a node that the first partition cannot. Small plans try every pair; large ones, which hardly need it, a few.
func (s *search) movePairs(round int) (improved bool) {
	count := len(s.seats)
	partners := min(count-1, pairBudget/max(1, count*len(s.nodes)))
	for i, first := range s.seats {
		for k := range partners {
			second := s.seats[(i+1+(round+k*(count-1)/partners)%(count-1))%count]
			if first.draft == second.draft || slices.Contains(first.to, second.holder()) {
				continue
			}
			origin := s.lift(first)
			before := s.price(first.draft, origin)
			if s.displace(first, second, func(change price) bool { return change.beats(before) }) {
				improved = true
			} else {
				s.put(first, origin)
			}
		}
	}
	return improved
}

// displace gives an empty seat to the holder of another draft's seat, and that seat to its cheapest node, if that can
// be done and the change in price is accepted. Otherwise it changes nothing.
func (s *search) displace(empty, taken seat, accept func(change price) bool) bool {
	holder := s.lift(taken)
	if s.allows(empty.draft, holder) && slices.Contains(s.candidates(empty.draft), holder) {
		saved, change := s.price(taken.draft, holder), s.price(empty.draft, holder)
		s.put(empty, holder)
		if n, p := s.cheapest(taken); n != nil && accept(change.plus(p).plus(price{-saved.rank, -saved.unevenness})) {
			s.put(taken, n)
			return true
		}
		s.lift(empty)
	}
	s.put(taken, holder)
	return false
}

// makeRoom fills a seat that fits nowhere by sending an earlier seat elsewhere.
func (s *search) makeRoom(empty seat, earlier []seat) bool {
	for i := len(earlier) - 1; i >= 0 && s.askedRoom < roomBudget; i-- {
		s.askedRoom += seatCost + len(s.nodes)
		taken := earlier[i]
		if taken.blocked == "" && taken.draft != empty.draft && s.displace(empty, taken, func(price) bool { return true }) {
			return true
		}
	}
	return false
}
