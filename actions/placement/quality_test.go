package placement_test

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"testing"

	"ballast/actions/placement"
	"ballast/cluster"
	"ballast/cluster/synthetic"
)

// request drains brokers, or sets the RF of all topics.
type request struct {
	shape  synthetic.Shape
	remove ids
	rf     int
}

func (r request) String() string {
	if r.rf > 0 {
		return fmt.Sprintf("%s/rf-%d", r.shape.Name, r.rf)
	}
	return r.shape.Name + "/remove-" + cluster.JoinIDs(r.remove)
}

func (r request) plan(s *cluster.Snapshot) placement.Result {
	if r.rf > 0 {
		return scale(s, r.rf, placement.Balanced)
	}
	return placement.Drain(s, noRules, r.remove, nil)
}

func TestPlansAreWithinOnePercentOfTheLowerBound(t *testing.T) {
	for _, r := range []request{
		{shape: synthetic.ThreeRacks, remove: ids{4}},
		{shape: synthetic.NoRacks, remove: ids{2}},
		{shape: synthetic.TwoRacks, remove: ids{1003}},
		{shape: synthetic.UnevenRacks, remove: ids{1, 8}},
		{shape: synthetic.ThreeRacksRF2, rf: 3},
		{shape: synthetic.ThreeRacks, rf: 2},
		{shape: synthetic.Medium, remove: ids{7, 8}},
	} {
		t.Run(r.String(), func(t *testing.T) {
			for seed := range uint64(max(1, 12_000/r.shape.Partitions)) {
				s := r.shape.Build(seed)
				if seed%2 == 0 {
					synthetic.AddTraffic(s, seed)
				}
				result := r.plan(s)
				if len(result.Blocked) > 0 {
					t.Fatalf("seed %d: blocked: %v", seed, result.Blocked[0])
				}
				after := outcome(s, result)
				bytes, replicas, leaders := r.bounds(t, s, after)
				for _, peak := range []struct {
					name    string
					measure func(cluster.Load) float64
					bound   float64
				}{{"bytes", bytesOf, bytes}, {"replicas", replicasOf, replicas}, {"leaders", leadersOf, leaders}} {
					if _, most := extremes(after, peak.measure); most > 1.01*peak.bound || most < peak.bound {
						t.Errorf("seed %d: the peak of %s is %.4f times its bound", seed, peak.name, most/peak.bound)
					}
				}
			}
		})
	}
}

// A demand is a load that must go to one of several sets of racks, each a bit mask for every copy.
type demand struct {
	ways            [][]uint
	bytes, replicas float64
}

// bounds works out, without the planner, peaks that no plan can beat if it copies the least and spreads racks best. It
// also checks that the outcome does both.
func (r request) bounds(t *testing.T, s, after *cluster.Snapshot) (bytes, replicas, leaders float64) {
	staying := cluster.Without(brokerIDs(s), r.remove...)
	bits := map[string]uint{}
	for _, id := range staying {
		if rack := s.Broker(id).Rack; bits[rack] == 0 {
			bits[rack] = 1 << len(bits)
		}
	}
	var demands []demand
	for topic, p := range s.Partitions() {
		_, planned := after.Partition(topic.IDOf(p))
		kept, rf := cluster.Without(p.Replicas, r.remove...), r.rf
		if rf == 0 {
			rf = p.RF()
		}
		options := bestSpread(s, kept, staying, rf)
		if !slices.ContainsFunc(options, func(o ids) bool { return planned.RF() == rf && len(cluster.Without(o, planned.Replicas...)) == 0 }) {
			t.Fatalf("%s goes from %v to %v", topic.IDOf(p), p.Replicas, planned.Replicas)
		}
		if rf <= len(kept) {
			continue
		}
		d := demand{bytes: float64(p.Size.Value), replicas: 1}
		for _, option := range options {
			var way []uint
			for _, id := range option[len(kept):] {
				way = append(way, bits[s.Broker(id).Rack])
			}
			d.ways = append(d.ways, way)
		}
		demands = append(demands, d)
	}

	loads, brokers := s.Loads(), float64(len(staying))
	_, leaders = extremes(s, leadersOf, r.remove...)
	leaders = max(leaders, math.Ceil(float64(s.PartitionCount())/brokers))
	if len(demands) == 0 { // RF falls, and the bound is the average
		for load := range maps.Values(after.Loads()) {
			bytes, replicas = bytes+bytesOf(load), replicas+replicasOf(load)
		}
		return bytes / brokers, math.Ceil(replicas / brokers), leaders
	}
	// No broker loses anything, and whatever cannot avoid a set of racks is at best shared evenly within it.
	_, bytes = extremes(s, bytesOf, r.remove...)
	_, replicas = extremes(s, replicasOf, r.remove...)
	for set := uint(1); set < 1<<len(bits); set++ {
		var heldBytes, heldReplicas, members float64
		for _, id := range staying {
			if bits[s.Broker(id).Rack]&set != 0 {
				heldBytes, heldReplicas, members = heldBytes+bytesOf(loads[id]), heldReplicas+replicasOf(loads[id]), members+1
			}
		}
		for _, d := range demands {
			copies := d.forcedInto(set)
			heldBytes, heldReplicas = heldBytes+copies*d.bytes, heldReplicas+copies*d.replicas
		}
		bytes, replicas = max(bytes, heldBytes/members), max(replicas, math.Ceil(heldReplicas/members))
	}
	return bytes, replicas, leaders
}

func (d demand) forcedInto(set uint) float64 {
	least := math.Inf(1)
	for _, way := range d.ways {
		inside := 0.0
		for _, rack := range way {
			if rack&set != 0 {
				inside++
			}
		}
		least = min(least, inside)
	}
	return least
}

func TestCountsEvenOutWhateverTheSizes(t *testing.T) {
	for name, size := range map[string]func(int64) cluster.Maybe[int64]{
		"zero":    func(int64) cluster.Maybe[int64] { return cluster.Known[int64](0) },
		"tiny":    func(n int64) cluster.Maybe[int64] { return cluster.Known(n >> 20) },
		"unknown": func(int64) cluster.Maybe[int64] { return cluster.Maybe[int64]{} },
	} {
		s := synthetic.NoRacks.Build(1)
		for _, p := range s.Partitions() {
			p.Size = size(p.Size.Value)
		}
		if got := gap(outcome(s, placement.Drain(s, noRules, ids{2}, nil)), replicasOf, 2); got > 1 {
			t.Errorf("%s sizes: counts differ by %v", name, got)
		}
	}
}

func BenchmarkPlan(b *testing.B) {
	for _, shape := range []synthetic.Shape{synthetic.Medium, synthetic.Large} {
		s := shape.Build(1)
		busy := synthetic.AddTraffic(shape.Build(1), 1)
		grown := withNewBroker(s, 1000, "a")
		for _, c := range []struct {
			name string
			plan func() placement.Result
		}{
			{"drain", func() placement.Result { return placement.Drain(s, noRules, ids{17}, nil) }},
			{"raise-all", func() placement.Result { return scale(s, 4, placement.Balanced) }},
			{"lower-all", func() placement.Result { return scale(s, 2, placement.Balanced) }},
			{"shift-all", func() placement.Result { return scale(s, 4, placement.Shift) }},
			{"pattern-all", func() placement.Result { return scale(s, 4, placement.Pattern) }},
			{"demote", func() placement.Result { return placement.Demote(s, noRules, ids{17}) }},
			{"rebalance", func() placement.Result { return placement.Rebalance(grown, noRules, placement.Goal{Onto: ids{1000}}) }},
			{"traffic", func() placement.Result {
				return placement.Rebalance(busy, noRules, placement.Goal{Tolerance: cluster.Known(0.02)})
			}},
			{"leaders", func() placement.Result { return placement.Rebalance(s, noRules, placement.Goal{LeadersOnly: true}) }},
		} {
			b.Run(shape.Name+"/"+c.name, func(b *testing.B) {
				for b.Loop() {
					if len(c.plan().Changes) == 0 {
						b.Fatal("the plan is empty")
					}
				}
			})
		}
	}
}
