package placement

import (
	"slices"

	"ballast/cluster"
)

// The crowding of a partition is the number of pairs of its replicas that share a rack, plus one for each replica of
// unknown rack: such a broker is as good as a second replica in a rack, and never as good as one more rack. Each
// further replica in a rack adds more than the last, so always taking the least addition gives the least crowding.

const noRack = -1

// rackNumbers numbers racks in the order in which they are met.
type rackNumbers map[string]int

func (r rackNumbers) of(name string) int {
	if name == "" {
		return noRack
	}
	if _, met := r[name]; !met {
		r[name] = len(r)
	}
	return r[name]
}

// crowding is what a replica on n adds to the crowding of the others.
func crowding(others []*node, n *node) int {
	if n.rack == noRack {
		return 1
	}
	pairs := 0
	for _, other := range others {
		if other != nil && other != n && other.rack == n.rack {
			pairs++
		}
	}
	return pairs
}

// Spread judges how partitions are spread over racks. It is safe for concurrent use.
type Spread struct {
	nodes cluster.BrokerTable[node]
	least []int // the least crowding that each number of replicas can have
}

// NewSpread measures against the brokers that are there to stay: not leaving, cordoned, unregistered or retired.
func NewSpread(s *cluster.Snapshot, rules Rules) *Spread {
	spread := &Spread{}
	racks := rackNumbers{}
	var staying []*node
	var loads cluster.Loads
	for i := range s.Brokers {
		b := &s.Brokers[i]
		n := &node{Broker: b, rack: racks.of(b.Rack)}
		if !b.Alive && n.rack == noRack {
			continue
		}
		if !b.Alive && loads == nil {
			loads = s.Loads()
		}
		spread.nodes.Set(b.ID, n)
		if !rules.leaving(b) && !n.refused() && !b.Retired(loads[b.ID]) {
			staying = append(staying, n)
		}
	}
	spread.least = leastCrowding(staying)
	return spread
}

// leastCrowding lists, for each number of replicas, the least crowding that they can have on these nodes.
func leastCrowding(nodes []*node) []int {
	least := make([]int, len(nodes)+1)
	for i, n := range nodes {
		least[i+1] = crowding(nodes[:i], n)
	}
	slices.Sort(least)
	for i := range nodes {
		least[i+1] += least[i]
	}
	return least
}

// Crowded reports whether as many replicas could be spread over racks more evenly than these are. A dead broker of
// unknown rack is left out: it may well have one, and cannot say.
func (s *Spread) Crowded(replicas []cluster.BrokerID) bool {
	judged := make([]*node, 0, 8)
	for _, id := range replicas {
		if n := s.nodes.Get(id); n != nil {
			judged = append(judged, n)
		}
	}
	return s.crowded(judged)
}

func (s *Spread) crowded(replicas []*node) bool {
	total := 0
	for i, n := range replicas {
		total += crowding(replicas[:i], n)
	}
	return len(replicas) < len(s.least) && total > s.least[len(replicas)]
}
