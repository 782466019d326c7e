package placement_test

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"ballast/actions/placement"
	"ballast/cluster"
	"ballast/cluster/synthetic"
)

func meanOf(s *cluster.Snapshot, measure func(cluster.Load) float64) (mean float64) {
	for _, load := range s.Loads() {
		mean += measure(load) / float64(len(s.Brokers))
	}
	return mean
}

// peaks is the busiest broker over the mean in bytes, replicas, traffic in, leaders and traffic out, worked out without
// the planner. surplus is the share of partitions led beyond a broker's fair share of their topic.
func peaks(s *cluster.Snapshot) (peak [5]float64, surplus float64) {
	loads := map[cluster.BrokerID]*[5]float64{}
	for _, b := range s.Brokers {
		loads[b.ID] = new([5]float64)
	}
	for _, t := range s.Topics {
		led, fair := map[cluster.BrokerID]int{}, (len(t.Partitions)+len(s.Brokers)-1)/len(s.Brokers)
		for _, p := range t.Partitions {
			for _, id := range p.Replicas {
				loads[id][0] += float64(p.Size.Value)
				loads[id][1]++
				loads[id][2] += float64(p.WriteRate.Value)
			}
			loads[p.Replicas[0]][3]++
			loads[p.Replicas[0]][4] += float64(p.WriteRate.Value*int64(len(p.Replicas)-1) + p.ReadRate.Value)
			if led[p.Replicas[0]]++; led[p.Replicas[0]] > fair {
				surplus += 1 / float64(s.PartitionCount())
			}
		}
	}
	for m := range peak {
		var sum float64
		for _, load := range loads {
			peak[m], sum = max(peak[m], load[m]), sum+load[m]
		}
		peak[m] *= float64(len(loads)) / max(1, sum)
	}
	return peak, surplus
}

// leastToCopy is what the brokers that hold too many bytes must shed.
func leastToCopy(s *cluster.Snapshot, tolerance float64) (least float64) {
	limit := (1 + tolerance) * meanOf(s, bytesOf)
	for _, load := range s.Loads() {
		least += max(0, bytesOf(load)-limit)
	}
	return least
}

func TestRebalanceBringsEveryMeasureWithinTheTolerance(t *testing.T) {
	for seed := range uint64(3) {
		for _, c := range []struct {
			shape synthetic.Shape
			onto  ids
		}{{synthetic.ThreeRacks, nil}, {synthetic.NoRacks, nil}, {synthetic.ThreeRacks, ids{13, 14, 15}}} {
			s := synthetic.AddTraffic(c.shape.Build(seed), seed)
			for i, id := range c.onto {
				s = withNewBroker(s, id, "abc"[i:i+1])
			}
			goal := placement.Goal{Onto: c.onto, Tolerance: cluster.Known(0.02)}
			result := placement.Rebalance(s, noRules, goal)
			after := outcome(s, result)
			if peak, surplus := peaks(after); slices.Max(peak[:]) >= 1.0205 || surplus > 0.01+0.02*float64(len(c.onto)/3) {
				t.Errorf("%s, seed %d: peaks %.4f, surplus %.3f", c.shape.Name, seed, peak, surplus)
			}
			// Traffic is mended with small partitions, so it adds little to what the bytes alone cost.
			if extra := (float64(copied(result)) - leastToCopy(s, 0.02)) / (meanOf(s, bytesOf) * float64(len(s.Brokers))); extra > 0.01 {
				t.Errorf("%s, seed %d: copies %.4f of all bytes beyond the least", c.shape.Name, seed, extra)
			}
			if again := placement.Rebalance(after, noRules, goal); len(again.Changes) > 0 {
				t.Errorf("%s, seed %d: a second rebalance changes %d partitions", c.shape.Name, seed, len(again.Changes))
			}
		}
	}
}

func TestRatesThatWanderStartNoSecondRebalance(t *testing.T) {
	for seed := range uint64(5) {
		s, r := synthetic.AddTraffic(synthetic.ThreeRacks.Build(seed), seed), rand.New(rand.NewPCG(seed, 0))
		first := placement.Rebalance(s, noRules, placement.Goal{})
		s = outcome(s, first)
		for i := range s.Topics {
			factor := 0.95 + 0.1*float64(r.IntN(2)) // whole topics wander together, which evens out least
			for j := range s.Topics[i].Partitions {
				p := &s.Topics[i].Partitions[j]
				p.WriteRate.Value, p.ReadRate.Value = int64(factor*float64(p.WriteRate.Value)), int64(factor*float64(p.ReadRate.Value))
			}
		}
		if again := placement.Rebalance(s, noRules, placement.Goal{}); len(first.Changes) == 0 || len(again.Changes) > 0 {
			t.Errorf("seed %d: %d changes, and then %d", seed, len(first.Changes), len(again.Changes))
		}
	}
}

func written(s *cluster.Snapshot, mibs ...int64) *cluster.Snapshot {
	for i := range s.Topics[0].Partitions {
		s.Topics[0].Partitions[i].WriteRate = cluster.Known(mibs[i] << 20)
	}
	return s
}

func TestABrokerThatLeadsTheBusyPartitionsIsRelievedWithoutACopy(t *testing.T) {
	s := written(small("abc", "0,1,2 0,1,2 0,1,2 1,2,0 1,2,0 1,2,0 2,0,1 2,0,1 2,0,1"), 9, 9, 9, 0, 0, 0, 0, 0, 0)
	result := placement.Rebalance(s, noRules, placement.Goal{})
	if peak, _ := peaks(outcome(s, result)); slices.Max(peak[:]) > 1.001 || copied(result) > 0 {
		t.Errorf("peaks %v after copying %d", peak, copied(result))
	}
}

func TestADrainSendsABusyPartitionToAQuietBroker(t *testing.T) {
	for rates, want := range map[[3]int64]string{{9, 9, 0}: "2 1 2", {9, 0, 9}: "1 1 2"} {
		s := written(small("aaa", "0 1 2"), rates[:]...)
		expect(t, s, placement.Drain(s, noRules, ids{0}, nil), want)
	}
}

func twoTopics(racks, first, second string) *cluster.Snapshot {
	s := small(racks, first)
	s.Topics = append(s.Topics, small(racks, second).Topics[0])
	s.Topics[1].Name += "2"
	return s
}

func TestEachTopicAndItsLeadersAreSpread(t *testing.T) {
	for lean, s := range map[placement.Lean]*cluster.Snapshot{
		placement.InLeaders:  twoTopics("ab", strings.Repeat("0,1 ", 6), strings.Repeat("1,0 ", 6)),
		placement.InReplicas: twoTopics("aaaa", strings.Repeat("0,1 1,0 ", 3), strings.Repeat("2,3 3,2 ", 3)),
	} {
		found := 0
		for _, got := range placement.Lopsided(s, noRules) {
			if got == lean {
				found++
			}
		}
		result := placement.Rebalance(s, noRules, placement.Goal{})
		after := outcome(s, result)
		peak, surplus := peaks(after)
		if found != 2 || slices.Max(peak[:]) > 1.001 || surplus > 0 || (copied(result) > 0) != (lean == placement.InReplicas) {
			t.Errorf("%d topics were lopsided; then peaks %v, surplus %v, copied %d", found, peak, surplus, copied(result))
		}
		for topic := range placement.Lopsided(after, noRules) {
			t.Errorf("%s is still lopsided", topic.Name)
		}
	}
}

func TestRebalanceChangesOnlyTheChosenTopics(t *testing.T) {
	s := twoTopics("aaa", "0 0 0 1", "0 0 0 2")
	result := placement.Rebalance(s, noRules, placement.Goal{Only: func(name string) bool { return name == s.Topics[1].Name }})
	if len(result.Changes) != 3 || slices.ContainsFunc(result.Changes, func(c placement.Change) bool { return c.Topic != &s.Topics[1] }) {
		t.Errorf("changes: %v", result.Changes)
	}
}

func TestRebalanceTakesNoMeasureOutOfTheTolerance(t *testing.T) {
	for seed := range uint64(300) {
		shape := synthetic.Shape{Brokers: synthetic.Brokers(0, 3+int(seed%4)), Partitions: 10 + int(seed%50), RFs: []int{1, 2, 3}}
		s := synthetic.AddTraffic(shape.Build(seed), seed)
		if least, _ := extremes(s, replicasOf); least == 0 {
			continue
		}
		before, _ := peaks(s)
		after, _ := peaks(outcome(s, placement.Rebalance(s, noRules, placement.Goal{Tolerance: cluster.Known(0.2)})))
		// Counts are judged in whole numbers, and traffic only above a floor, so bytes give the plain case.
		if before[0] <= 1.2 && after[0] > 1.2001 {
			t.Errorf("seed %d: peaks go from %.3f to %.3f", seed, before, after)
		}
	}
}
