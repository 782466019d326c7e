package placement

import (
	"math"
	"slices"

	"ballast/cluster"
	"ballast/cluster/units"
)

// Goal says how far a rebalance may go.
type Goal struct {
	Onto        []cluster.BrokerID   // the empty brokers to fill; any other empty broker stays empty
	MaxMove     cluster.Maybe[int64] // the most bytes to copy; under it, partitions of unknown size are not copied
	LeadersOnly bool                 // only reorder
}

// Rebalance repairs rack spread, then evens out bytes and replica counts, then preferred leaders. It leaves alone
// partitions that are moving or not fully in sync. Unless MaxMove or a full disk cut it short, rebalancing its outcome
// changes nothing.
func Rebalance(s *cluster.Snapshot, rules Rules, goal Goal) Result {
	l := newLayout(s, rules)
	skipped := 0
	for t, p := range s.Partitions() {
		if l.settled(p) {
			l.draft(t, p)
		} else {
			skipped++
		}
	}
	if skipped > 0 {
		l.notes = append(l.notes, Note{Text: "left alone for being in a move, out of sync or on a cordoned broker: " + units.Count(skipped, "partition")})
	}
	if !goal.LeadersOnly {
		newRebalancer(l, goal).run()
	}
	contests := make([]contest, len(l.drafts))
	for i, d := range l.drafts {
		d.restoreOrder()
		contests[i] = contest{d, bestLeaders(d, anyNode)}
	}
	l.levelLeaders(contests)
	return l.result()
}

func (l *layout) settled(p *cluster.Partition) bool {
	return p.Move == nil && p.Sync != cluster.SyncBehind && p.Leader != cluster.NoBroker && len(p.Replicas) > 0 &&
		!slices.ContainsFunc(p.Replicas, func(id cluster.BrokerID) bool {
			n := l.byID[id]
			return !n.Alive || n.refused() || !p.InSync(id)
		})
}

// restoreOrder returns to its own seat each replica that left and came back to another.
func (d *draft) restoreOrder() {
	if slices.Equal(d.from, d.to) {
		return
	}
	d.to[0].leaders--
	for position, n := range d.from {
		if at := slices.Index(d.to, n); at >= 0 {
			d.to[at], d.to[position] = d.to[position], n
		}
	}
	d.to[0].leaders++
}

// rebalancer moves replicas among the members: the open brokers that hold a replica or were named.
type rebalancer struct {
	*layout
	members []*node
	held    [][]seat // each member's seats by its index, the heaviest first
	budget  cluster.Maybe[int64]
	limited bool // the budget has stopped a move
	// Two members count as even while they differ by no more than these.
	weightSlack float64
	countSlack  int
}

// slack is the share of an average broker's load by which two brokers may differ. Below it, copying costs more than
// it gains, and the next day's writes would undo it.
const slack = 0.05

func newRebalancer(l *layout, goal Goal) *rebalancer {
	r := &rebalancer{layout: l, budget: goal.MaxMove}
	var weight, replicas float64
	for _, n := range l.nodes {
		n.open = n.open && n.OfflineDirs == 0
		if n.open && n.replicas == 0 && !slices.Contains(goal.Onto, n.ID) {
			n.open = false
			l.notes = append(l.notes, Note{Text: "broker " + n.ID.String() + " is empty, and stays so unless it is named (--onto)"})
		}
		if n.open {
			r.members = append(r.members, n)
			weight, replicas = weight+n.weight, replicas+float64(n.replicas)
		}
	}
	share := slack / float64(max(1, len(r.members)))
	r.weightSlack, r.countSlack = share*weight, max(1, int(share*replicas))
	return r
}

// run ends because every move lowers crowding, or keeps it and lowers unevenness. Its last round tries every move and
// finds none, and that depends only on where the replicas then are.
func (r *rebalancer) run() {
	for {
		repaired := r.repairRacks()
		if repaired || r.held == nil {
			r.listSeats()
		}
		if !r.evenOut() && !repaired {
			break
		}
	}
	if r.limited {
		r.notes = append(r.notes, Note{Text: "the limit of " + units.Bytes(r.budget.Value) + " to copy leaves some moves for a later rebalance"})
	}
}

// repairRacks spreads crowded partitions, the smallest first, so that a budget repairs as many as it can.
func (r *rebalancer) repairRacks() (moved bool) {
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
			if change := r.change(s, n); change.beats(lowest) && d.admits(n) && r.affords(s, n) {
				chosen, taker, lowest = s, n, change
			}
		}
	}
	if taker != nil {
		r.lift(chosen)
		r.put(chosen, taker)
	}
	return taker != nil
}

// change is what moving a seat to a node does to crowding, and to the unevenness of bytes and counts.
func (r *rebalancer) change(s seat, taker *node) price {
	giver := s.holder()
	rank := 0
	if giver.rack != taker.rack {
		rank = crowding(s.to, taker) - crowding(s.to, giver)
	}
	bytes := (taker.weight - giver.weight + s.weight) * (s.weight / (r.typical * r.typical))
	return price{rank, bytes + float64(taker.replicas-giver.replicas+1)}
}

// affords reports whether the budget allows a move. Passing on a copy that is only planned costs nothing more.
func (r *rebalancer) affords(s seat, taker *node) bool {
	if !r.budget.Known || slices.Contains(s.from, taker) || !slices.Contains(s.from, s.holder()) {
		return true
	}
	affordable := s.Size.Known && s.Size.Value <= r.budget.Value-r.copied
	r.limited = r.limited || !affordable
	return affordable
}
