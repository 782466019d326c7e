package placement_test

import (
	"math"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"ballast/actions/placement"
	"ballast/cluster"
)

// tiny draws five healthy brokers and a few partitions of one size.
func tiny(t *rapid.T) *cluster.Snapshot {
	var lists []string
	for range rapid.IntRange(1, 5).Draw(t, "partitions") {
		lists = append(lists, cluster.JoinIDs(some(t, "replicas", ids{0, 1, 2, 3, 4}, 1, 3)))
	}
	return small(oneOf(t, "racks", "-----", "ababa", "abcab", "aaabc"), strings.Join(lists, " "))
}

// lowestPeak tries every way to take one option from each list, and returns the least that the busiest broker gets.
func lowestPeak(options [][]ids, counts [5]int) float64 {
	if len(options) == 0 {
		return float64(slices.Max(counts[:]))
	}
	lowest := math.Inf(1)
	for _, option := range options[0] {
		next := counts
		for _, id := range option {
			next[id]++
		}
		lowest = min(lowest, lowestPeak(options[1:], next))
	}
	return lowest
}

func TestDrainMatchesBruteForce(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		s, gone := tiny(t), oneOf[cluster.BrokerID](t, "drained", 0, 1, 2, 3, 4)
		after := outcome(s, placement.Drain(s, noRules, ids{gone}, nil))
		var replicas, leaders [][]ids
		for i, p := range s.Topics[0].Partitions {
			replicas = append(replicas, bestSpread(s, cluster.Without(p.Replicas, gone), takers(s, ids{gone}), p.RF()))
			if p.Leader == gone {
				leaders = append(leaders, subsets(after.Topics[0].Partitions[i].Replicas, 1))
			} else {
				leaders = append(leaders, []ids{{p.Leader}})
			}
		}
		if _, peak := extremes(after, replicasOf); peak != lowestPeak(replicas, [5]int{}) {
			t.Fatalf("the peak of replicas is %v", peak)
		}
		if _, peak := extremes(after, leadersOf); peak != lowestPeak(leaders, [5]int{}) {
			t.Fatalf("the peak of leaders is %v", peak)
		}
	})
}

func TestScaleMatchesBruteForce(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		s, rf := tiny(t), rapid.IntRange(1, 4).Draw(t, "rf")
		var options [][]ids
		for _, p := range s.Partitions() {
			if rf < p.RF() {
				options = append(options, bestSpread(s, ids{p.Leader}, p.Replicas, rf))
			} else {
				options = append(options, bestSpread(s, p.Replicas, brokerIDs(s), rf))
			}
		}
		if _, peak := extremes(outcome(s, scale(s, rf, placement.Balanced)), replicasOf); peak != lowestPeak(options, [5]int{}) {
			t.Fatalf("the peak of replicas is %v", peak)
		}
	})
}

func TestLeadersMatchBruteForce(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		s := tiny(t)
		var options [][]ids
		for _, p := range s.Partitions() {
			options = append(options, subsets(p.Replicas, 1))
		}
		after := outcome(s, placement.Rebalance(s, noRules, placement.Goal{LeadersOnly: true}))
		if _, peak := extremes(after, leadersOf); peak != lowestPeak(options, [5]int{}) {
			t.Fatalf("the peak of leaders is %v", peak)
		}
	})
}
