package placement

import "slices"

// moveChains passes a replica from a node to one that has at least two fewer, through any number of partitions. Only
// small plans need it: they may have no shorter way, and one replica matters there.
func (s *search) moveChains() (improved bool) {
	if len(s.seats)*len(s.nodes)*len(s.nodes) > pairBudget {
		return false
	}
	for _, busy := range s.nodes {
		if via, end := s.findChain(busy); end != nil && s.passAlong(via, busy, end) {
			improved = true
		}
	}
	return improved
}

// findChain searches breadth first, and prefers light seats, which disturb the bytes least. For each node that it
// reaches, via holds the seat that the node would take.
func (s *search) findChain(busy *node) (via []seat, end *node) {
	via = make([]seat, len(s.nodes))
	for queue := []*node{busy}; len(queue) > 0; queue = queue[1:] {
		giver := queue[0]
		if giver.replicas <= busy.replicas-2 {
			return via, giver
		}
		for _, seat := range slices.Backward(s.seats) {
			if seat.holder() != giver {
				continue
			}
			s.lift(seat)
			rank := s.price(seat.draft, giver).rank
			for _, n := range s.candidates(seat.draft) {
				if n != busy && via[n.index].draft == nil && s.allows(seat.draft, n) && s.price(seat.draft, n).rank <= rank {
					via[n.index], queue = seat, append(queue, n)
				}
			}
			s.put(seat, giver)
		}
	}
	return nil, nil
}

// passAlong makes a chain's moves, the last first, and takes them back unless they lower the price.
func (s *search) passAlong(via []seat, busy, end *node) bool {
	var saved, spent price
	var moved []seat
	var givers []*node
	allowed := true
	for taker := end; taker != busy; taker = givers[len(givers)-1] {
		seat := via[taker.index]
		giver := s.lift(seat)
		moved, givers = append(moved, seat), append(givers, giver)
		// A chain may pass through one partition twice, and then its first move can rule out its second.
		allowed = allowed && s.allows(seat.draft, taker) && slices.Contains(s.candidates(seat.draft), taker)
		saved, spent = saved.plus(s.price(seat.draft, giver)), spent.plus(s.price(seat.draft, taker))
		s.put(seat, taker)
	}
	if allowed && spent.beats(saved) {
		return true
	}
	for i, seat := range moved {
		s.lift(seat)
		s.put(seat, givers[i])
	}
	return false
}
