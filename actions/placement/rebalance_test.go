package placement_test

import (
	"slices"
	"strings"
	"testing"

	"ballast/actions/placement"
	"ballast/cluster"
	"ballast/cluster/synthetic"
)

func withNewBroker(s *cluster.Snapshot, id cluster.BrokerID, rack string) *cluster.Snapshot {
	grown := s.Clone()
	grown.Brokers = append(grown.Brokers, cluster.Broker{ID: id, Rack: rack, Alive: true})
	return grown
}

func noted(result placement.Result, text string) bool {
	return slices.ContainsFunc(result.Notes, func(n placement.Note) bool { return strings.Contains(n.Text, text) })
}

func TestRebalanceLeavesABalancedClusterAlone(t *testing.T) {
	const lists = "0,1,2 1,2,3 2,3,4 3,4,5 4,5,0 5,0,1 0,1,2"
	s := small("abcabcd", lists)
	result := placement.Rebalance(s, noRules, placement.Goal{})
	expect(t, s, result, lists)
	if !noted(result, "broker 6 is empty") {
		t.Errorf("notes: %v", result.Notes)
	}
}

func TestRebalanceFillsNewBrokersAndCopiesLittleElse(t *testing.T) {
	for _, c := range []struct {
		shape synthetic.Shape
		racks []string
	}{
		{synthetic.NoRacks, []string{""}},
		{synthetic.ThreeRacks, []string{"a", "b", "c"}},
		{synthetic.TwoRacks, []string{"a", "b"}},
		{synthetic.Medium, []string{"a"}},
	} {
		s := c.shape.Build(3)
		var goal placement.Goal
		for i, rack := range c.racks {
			goal.Onto = append(goal.Onto, cluster.BrokerID(2000+i))
			s = withNewBroker(s, goal.Onto[i], rack)
		}
		result := placement.Rebalance(s, noRules, goal)
		after := outcome(s, result)
		for name, measure := range map[string]func(cluster.Load) float64{"bytes": bytesOf, "replicas": replicasOf} {
			if least, most := extremes(after, measure); least < 0.899*meanOf(after, measure) || most > 1.051*meanOf(after, measure) {
				t.Errorf("%s: %s range from %v to %v", c.shape.Name, name, least, most)
			}
		}
		if got := gap(after, leadersOf); got > 1 {
			t.Errorf("%s: leaders differ by %v", c.shape.Name, got)
		}
		gained, before := 0.0, s.Loads()
		for id, load := range after.Loads() {
			gained += max(0, bytesOf(load)-bytesOf(before[id]))
		}
		if got := float64(copied(result)); got > 1.02*gained {
			t.Errorf("%s: copies %.3f times what the brokers gain", c.shape.Name, got/gained)
		}
		if again := placement.Rebalance(after, noRules, goal); len(again.Changes) > 0 {
			t.Errorf("%s: a second rebalance changes %d partitions", c.shape.Name, len(again.Changes))
		}
	}
}

func TestRebalanceRepairsRacksFirstWithinItsBudget(t *testing.T) {
	s := small("aabb", "0,1 2,3 1,2 3,0")
	s.Topics[0].Partitions[0].Size = cluster.Known[int64](2 * gib)
	result := placement.Rebalance(s, noRules, placement.Goal{MaxMove: cluster.Known[int64](2 * gib)})
	after, spread := outcome(s, result).Topics[0].Partitions, placement.NewSpread(s, noRules)
	if !spread.Crowded(after[0].Replicas) || spread.Crowded(after[1].Replicas) || !noted(result, "limit") {
		t.Errorf("outcome %v, notes %v", after, result.Notes)
	}
}

func TestLeadersOnly(t *testing.T) {
	s := small("abc", "0,1 0,1 1,2")
	goal := placement.Goal{LeadersOnly: true}
	expect(t, s, placement.Rebalance(s, noRules, goal), "0,1 1,0 2,1")
	expect(t, s, placement.Rebalance(s, placement.Rules{Demoted: ids{1}}, goal), "0,1 0,1 2,1")
}
