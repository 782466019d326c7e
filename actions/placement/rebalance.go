package placement

import (
	"cmp"
	"fmt"
	"slices"

	"ballast/cluster"
	"ballast/cluster/units"
)

// DefaultTolerance is how far above the mean a rebalance leaves the busiest broker. Closer than that, copying costs
// more than it gains, and the next day's writes would undo it.
const DefaultTolerance = 0.05

// visible is the least excess, in shares of the mean, that does not round to the tolerance.
const visible = 0.005

// Goal says how far a rebalance may go.
type Goal struct {
	Onto        []cluster.BrokerID   // the empty brokers to fill; any other empty broker stays empty
	MaxMove     cluster.Maybe[int64] // the most bytes to copy; under it, partitions of unknown size are not copied
	LeadersOnly bool                 // only reorder
	// Tolerance is the share of the mean by which a broker may stay above it. If it is unknown, DefaultTolerance
	// applies, and traffic alone starts a rebalance only at twice that, because rates are estimates and wander.
	Tolerance cluster.Maybe[float64]
	Only      func(topic string) bool // the topics that may change; nil for all
}

// Rebalance repairs rack spread and lopsided topics, and brings the busiest broker within the tolerance of the mean in
// bytes, replicas, leaders, and traffic in and out. It reorders rather than copies, and leaves alone partitions that are
// moving or not fully in sync. It takes no measure that was within the tolerance out of it, except to repair racks.
func Rebalance(s *cluster.Snapshot, rules Rules, goal Goal) Result {
	r := newRebalancer(s, rules, goal)
	// A pass that empties a broker, or has to keep within limits, may leave work that a second rebalance would find.
	const mostPasses = 8
	for range mostPasses {
		start := r.lists()
		if complete := r.pass(s, start); complete || slices.EqualFunc(start, r.lists(), slices.Equal) {
			break
		}
	}
	r.noteShortfalls()
	return r.result()
}

// pass plans from these replica lists, and reports whether it found all that there is to do.
func (r *rebalancer) pass(s *cluster.Snapshot, start [][]*node) (complete bool) {
	// Most of the time it is cheaper to pass a limit and come back than never to pass it.
	r.measure(s)
	sound := r.run([measures]bool{})
	complete = !slices.ContainsFunc(r.members, func(n *node) bool { return n.replicas == 0 && !r.gauge.filling[n.index] })
	for m, within := range r.gauge.within(r.nodes) {
		if sound[m] && !within {
			for i, d := range r.drafts {
				r.assign(d, start[i])
			}
			r.measure(s)
			r.run(sound)
			complete = false
			break
		}
	}
	for _, d := range r.drafts {
		d.tidyOrder()
	}
	return complete
}

// lists is each draft's replicas as they are planned now.
func (r *rebalancer) lists() [][]*node {
	lists := make([][]*node, len(r.drafts))
	for i, d := range r.drafts {
		if lists[i] = d.from; !slices.Equal(d.from, d.to) {
			lists[i] = slices.Clone(d.to)
		}
	}
	return lists
}

// rebalancer moves replicas among the members: the open brokers that hold a replica or were named.
type rebalancer struct {
	*layout
	goal    Goal
	gauge   *gauge
	shares  topicShares
	members []*node
	held    [][]seat // the seats of each node by its index, or nil until they are needed
	content bool     // the cluster is even enough as it is
	limited bool     // MaxMove has stopped a move
}

func newRebalancer(s *cluster.Snapshot, rules Rules, goal Goal) *rebalancer {
	r := &rebalancer{layout: newLayout(s, rules), goal: goal}
	r.drafts = make([]*draft, 0, s.PartitionCount())
	skipped := 0
	for i := range s.Topics {
		t := &s.Topics[i]
		if goal.Only != nil && !goal.Only(t.Name) {
			continue
		}
		for j := range t.Partitions {
			if p := &t.Partitions[j]; r.settled(p) {
				r.draft(t, p)
			} else {
				skipped++
			}
		}
	}
	if skipped > 0 {
		r.notes = append(r.notes, Note{Text: "left alone for being in a move, out of sync or on a cordoned broker: " + units.Count(skipped, "partition")})
	}
	for _, n := range r.nodes {
		n.open = n.open && n.OfflineDirs == 0
		if n.open && n.replicas == 0 && !slices.Contains(goal.Onto, n.ID) && !goal.LeadersOnly {
			r.notes = append(r.notes, Note{Text: "broker " + n.ID.String() + " is empty, and stays so unless it is named (--onto)"})
		}
	}
	return r
}

// measure finds the members and their loads.
func (r *rebalancer) measure(s *cluster.Snapshot) {
	r.members = nil
	for _, n := range r.nodes {
		if n.open = n.open && (n.replicas > 0 || slices.Contains(r.goal.Onto, n.ID)); n.open {
			r.members = append(r.members, n)
		}
	}
	r.gauge, r.shares = newGauge(r.layout, s, r.goal.Tolerance.Or(DefaultTolerance)), newTopicShares(r.nodes)
	for _, n := range r.members {
		r.gauge.filling[n.index] = slices.Contains(r.goal.Onto, n.ID)
	}
}

func (l *layout) settled(p *cluster.Partition) bool {
	return p.Move == nil && p.Sync != cluster.SyncBehind && p.Leader != cluster.NoBroker && len(p.Replicas) > 0 &&
		!slices.ContainsFunc(p.Replicas, func(id cluster.BrokerID) bool {
			n := l.byID.Get(id)
			return !n.Alive || n.refused() || !p.InSync(id)
		})
}

// run plans, and returns the measures that were within the limit once racks were repaired. Each step improves one of
// rack spread, topic spread, what copying evens out and what reordering does, and worsens none that comes before it. So
// the rounds end, and the last one, which finds no step, depends only on where the replicas then are.
func (r *rebalancer) run(strict [measures]bool) (sound [measures]bool) {
	if !r.goal.LeadersOnly {
		r.repairRacks()
	}
	sound, r.gauge.strict = r.gauge.within(r.nodes), strict
	if r.content = r.nearEnough(); r.content {
		return sound
	}
	contests := make([]contest, len(r.drafts))
	const mostRounds = 32 // a guard against rounding errors: real clusters take two or three
	for round := range mostRounds {
		copied := false
		if !r.goal.LeadersOnly {
			repaired, spread := r.repairRacks(), r.spreadTopics()
			copied = r.evenOut(bytesHeld, leadersLed) || repaired || spread
			// Where reordering was not enough, as for topics of RF 1, a leader is copied elsewhere.
			copied = copied || round > 0 && r.evenOut(leadersLed, measures)
		}
		if round > 0 && !copied {
			break
		}
		for i, d := range r.drafts {
			contests[i] = contest{d, r.bestLeaders(d, anyNode)}
		}
		r.settleContests(contests, r.gauge)
	}
	return sound
}

// nearEnough reports a cluster whose only fault is traffic that may be an error of measurement.
func (r *rebalancer) nearEnough() bool {
	if !r.rated || r.goal.Tolerance.Known || r.copied > 0 {
		return false
	}
	loose := *r.gauge
	for m := range measures {
		loose.limit[m] += visible * loose.mean[m]
	}
	for _, m := range []measure{trafficIn, trafficOut} {
		loose.limit[m] += DefaultTolerance * loose.mean[m]
		loose.mean[m] = 0 // nor is a new broker filled further for it
	}
	first := bytesHeld
	if r.goal.LeadersOnly {
		first = leadersLed
	}
	if slices.ContainsFunc(r.members, func(n *node) bool { return loose.strained(n, first, measures) > 0 }) {
		return false
	}
	for drafts := range topicsOf(r.drafts) {
		if r.shares.lopsided(r.layout, drafts[0].topic) != Even || slices.ContainsFunc(drafts, r.ledByTheUnfit) {
			return false
		}
	}
	return true
}

func (l *layout) ledByTheUnfit(d *draft) bool {
	return !slices.Contains(l.bestLeaders(d, anyNode), d.to[0])
}

func (r *rebalancer) noteShortfalls() {
	if r.limited {
		r.notes = append(r.notes, Note{Text: "the limit of " + units.Bytes(r.goal.MaxMove.Value) + " to copy leaves some moves for a later rebalance"})
		return
	}
	g := r.gauge
	for m := range measures {
		sharing := slices.DeleteFunc(slices.Clone(r.nodes), func(n *node) bool { return !n.shares(m) })
		if len(sharing) == 0 || r.goal.LeadersOnly && m < leadersLed || r.content {
			continue
		}
		busiest := slices.MaxFunc(sharing, func(a, b *node) int { return cmp.Compare(g.loads[a.index][m], g.loads[b.index][m]) })
		if amount := g.loads[busiest.index][m]; (amount-g.limit[m])*g.unit[m] > visible {
			r.notes = append(r.notes, Note{Text: fmt.Sprintf("broker %d is left %s above the mean in %s, because every move that would help is either not allowed or would copy too much",
				busiest.ID, units.Percent(amount*g.unit[m]-1), measureNames[m])})
		}
	}
}

// tidyOrder keeps a draft's first replica, and returns the others to their own order.
func (d *draft) tidyOrder() {
	if slices.Equal(d.from, d.to) {
		return
	}
	leader := d.to[0]
	leader.leaders--
	for position, n := range d.from {
		if at := slices.Index(d.to, n); at >= 0 {
			d.to[at], d.to[position] = d.to[position], n
		}
	}
	d.to[0].leaders++
	d.lead(leader)
}
