package placement

import (
	"math"
	"slices"

	"ballast/cluster"
)

// A measure is one of the things that a rebalance evens out.
type measure int

// Copying changes the measures before leadersLed. Reordering changes the rest.
const (
	bytesHeld measure = iota
	replicasHeld
	trafficIn
	leadersLed
	trafficOut
	measures
)

var measureNames = [measures]string{"bytes", "replicas", "traffic in", "leaders", "traffic out"}

// A load is an amount of each measure.
type load [measures]float64

// negligible is how far above the mean a broker may be whatever the tolerance, so that an idle or nearly empty cluster
// is left alone.
var negligible = load{bytesHeld: 1 << 20, trafficIn: 128 << 10, trafficOut: 32 << 10}

// dearness weighs the measures by what it takes to mend them. Too many bytes go only by copying as many, while a few
// small replicas mend a count, and a few busy ones mend traffic.
var dearness = load{bytesHeld: 1, replicasHeld: 0.2, trafficIn: 0.3, leadersLed: 1, trafficOut: 1}

// filled is the share of the mean that a broker which was named to be filled gets at least.
const filled = 0.9

// seatLoad is what one replica of a partition with this RF puts on its broker, if that broker leads it.
func (l *layout) seatLoad(p *cluster.Partition, rf int) load {
	written := float64(p.WriteRate.Value)
	return load{l.weigh(p) - baseWeight, 1, written, 1, written*float64(rf-1) + float64(p.ReadRate.Value)}
}

// A gauge follows each node's load, and prices how far it is out of bounds.
type gauge struct {
	loads             []load // by the node's index
	mean, unit, limit load   // unit is one over the mean
	filling           []bool // the node is to be brought up towards the mean
	// strict marks the measures that no change may take past the limit.
	strict [measures]bool
	// level has leader counts made as even as can be. Reordering does so while no traffic is known.
	level bool
}

// newGauge measures the plan so far. The means are those of the nodes that can take more.
func newGauge(l *layout, s *cluster.Snapshot, tolerance float64) *gauge {
	g := &gauge{loads: make([]load, len(l.nodes)), filling: make([]bool, len(l.nodes))}
	next := 0
	for _, p := range s.Partitions() {
		if next < len(l.drafts) && l.drafts[next].Partition == p {
			d := l.drafts[next]
			d.load = l.seatLoad(p, len(d.to))
			for position, n := range d.to {
				g.add(n, d.load, position == 0, +1)
			}
			next++
			continue
		}
		target := p.Target()
		amount := l.seatLoad(p, len(target))
		for position, id := range target {
			g.add(l.byID.Get(id), amount, position == 0, +1)
		}
	}
	for m := range measures {
		var sum, count float64
		for _, n := range l.nodes {
			if n.shares(m) {
				count++
			}
			if n.shares(m) || m >= leadersLed { // the others' leaderships are to be handed over
				sum += g.loads[n.index][m]
			}
		}
		if g.mean[m] = sum / max(1, count); g.mean[m] > 0 {
			g.unit[m] = 1 / g.mean[m]
		}
		g.limit[m] = max(g.mean[m]*(1+tolerance), g.mean[m]+negligible[m])
		if m == replicasHeld || m == leadersLed {
			g.limit[m] = max(math.Floor(g.limit[m]), math.Ceil(g.mean[m]))
		}
	}
	return g
}

// newLeaderGauge measures leader counts alone, which is all that reordering needs while there is no traffic.
func newLeaderGauge(l *layout) *gauge {
	g := &gauge{loads: make([]load, len(l.nodes)), filling: make([]bool, len(l.nodes))}
	for _, n := range l.nodes {
		g.loads[n.index][leadersLed] = float64(n.leaders)
	}
	for _, d := range l.drafts {
		d.load = load{leadersLed: 1}
	}
	return g
}

// shares reports whether a node is meant to carry its share of a measure.
func (n *node) shares(m measure) bool { return n.open && (m < leadersLed || !n.shunned) }

func (g *gauge) add(n *node, amount load, leads bool, sign float64) {
	for m := range measures {
		if m < leadersLed || leads {
			g.loads[n.index][m] += sign * amount[m]
		}
	}
}

// strain prices a node's load of one measure, in shares of the mean. It is zero within the bounds. It rises faster
// than the excess, so that where the limit cannot be met the peak still comes down.
func (g *gauge) strain(n *node, m measure, amount float64) float64 {
	switch over := (amount - g.limit[m]) * g.unit[m]; {
	case m == leadersLed && g.level:
		return amount * amount
	case over > 0:
		return dearness[m] * (over + over*over)
	case g.filling[n.index] && m < leadersLed && g.mean[m] > negligible[m]:
		return dearness[m] * max(0, filled-amount*g.unit[m])
	}
	return 0
}

// relief is the strain that a node loses, in the measures from first to before last, when it gains sign times amount.
func (g *gauge) relief(n *node, amount *load, sign float64, first, last measure) float64 {
	var relief float64
	own := &g.loads[n.index]
	for m := first; m < last; m++ {
		relief += g.strain(n, m, own[m]) - g.strain(n, m, own[m]+sign*amount[m])
	}
	return relief
}

// forbids reports whether gaining an amount would take a node past a strict limit.
func (g *gauge) forbids(n *node, amount *load, first, last measure) bool {
	for m := first; m < last; m++ {
		if g.strict[m] && amount[m] > 0 && g.loads[n.index][m]+amount[m] > g.limit[m] {
			return true
		}
	}
	return false
}

// strained is a node's strain in the measures from first to before last.
func (g *gauge) strained(n *node, first, last measure) float64 {
	var sum float64
	for m := first; m < last; m++ {
		sum += g.strain(n, m, g.loads[n.index][m])
	}
	return sum
}

// within marks the measures in which no node is past the limit.
func (g *gauge) within(nodes []*node) (marks [measures]bool) {
	for m := range measures {
		marks[m] = !slices.ContainsFunc(nodes, func(n *node) bool { return n.shares(m) && g.loads[n.index][m] > g.limit[m] })
	}
	return marks
}
