package placement_test

import (
	"strings"
	"testing"

	"ballast/actions/placement"
	"ballast/cluster"
)

var strategies = []placement.Strategy{placement.Balanced, placement.Shift, placement.Pattern}

const handPlaced = "0,1,4 1,4,2 4,2,3 3,4,0 4,0,1 0,2,3"

func TestShift(t *testing.T) {
	s := small("-----", handPlaced)
	expect(t, s, scale(s, 4, placement.Shift), "0,1,4,2 1,4,2,3 4,2,3,0 3,4,0,1 4,0,1,2 0,2,3,4")
	expect(t, s, scale(s, 2, placement.Shift), "0,1 1,4 4,2 3,4 4,0 0,2")

	s = small("-----", "0,1,4 1,2,4 2,3,4")
	expect(t, s, scale(s, 2, placement.Shift), "0,1 1,4 2,4") // broker 4's fair share is one

	s = small("---", "2 1 0")
	expect(t, s, scale(s, 2, placement.Shift), "2,1 1,0 0,2") // RF 1 follows the pattern
}

func TestBalancedIsMoreEvenThanShift(t *testing.T) {
	s := small("-----", handPlaced)
	for rf, shiftGap := range map[int]float64{4: 2, 2: 3} {
		if got := gap(outcome(s, scale(s, rf, placement.Shift)), replicasOf); got != shiftGap {
			t.Errorf("shift to RF %d leaves a gap of %v", rf, got)
		}
		if got := gap(outcome(s, scale(s, rf, placement.Balanced)), replicasOf); got != 1 {
			t.Errorf("balanced to RF %d leaves a gap of %v", rf, got)
		}
	}
}

func TestPattern(t *testing.T) {
	s := small("-----", "2,4,3 3,2,0 0,3,1 1,0,4 4,1,2 2,3,0 3,0,1 0,1,4 1,4,2 4,2,3")
	grown := scale(s, 4, placement.Pattern)
	expect(t, s, grown, "2,4,3,0 3,2,0,1 0,3,1,4 1,0,4,2 4,1,2,3 2,3,0,1 3,0,1,4 0,1,4,2 1,4,2,3 4,2,3,0")
	expect(t, s, scale(s, 2, placement.Pattern), "2,4 3,2 0,3 1,0 4,1 2,3 3,0 0,1 1,4 4,2")
	if len(grown.Notes) != 0 {
		t.Errorf("notes: %v", grown.Notes)
	}

	s = small("-----", handPlaced)
	walked := scale(s, 4, placement.Pattern)
	expect(t, s, walked, "0,1,4,2 1,4,2,3 4,2,3,0 3,4,0,1 4,0,1,2 0,2,3,4")
	if len(walked.Notes) != 1 || walked.Notes[0].Topic != "t" {
		t.Errorf("notes: %v", walked.Notes)
	}
}

func TestParseStrategy(t *testing.T) {
	if got, err := placement.ParseStrategy(""); got != placement.Balanced || err != nil {
		t.Error(got, err)
	}
	if _, err := placement.ParseStrategy("random"); err == nil || !strings.Contains(err.Error(), "balanced, shift or pattern") {
		t.Error(err)
	}
}

func TestLoweringKeepsTheFittest(t *testing.T) {
	for _, strategy := range strategies {
		s := small("abcd", "0,1,2,3")
		first(s).Leader, first(s).ISR, s.Brokers[1].Alive = 3, ids{0, 3}, false
		expect(t, s, scale(s, 3, strategy), "0,2,3")
		expect(t, s, scale(s, 2, strategy), "0,3")
		expect(t, s, scale(s, 1, strategy), "3")

		first(s).Leader, first(s).ISR, first(s).ELR = cluster.NoBroker, nil, ids{1}
		expect(t, s, scale(s, 1, strategy), "1") // the only whole copy, though it is down
	}
}

func TestCordonedAndUnregisteredBrokersMustGo(t *testing.T) {
	s := small("abcde", "0,1,2")
	s.Brokers[1].Membership = cluster.Cordoned
	for _, strategy := range strategies {
		expect(t, s, scale(s, 4, strategy), "0,1,2!keeps-cordoned")
		expect(t, s, scale(s, 2, strategy), "0,2")
	}
	expect(t, s, placement.Drain(s, noRules, ids{1}, ids{4}), "0,4,2")

	s.Brokers[1].Membership = cluster.Unregistered
	result := placement.Drain(s, noRules, ids{2}, nil)
	expect(t, s, result, "0,1,2!keeps-unregistered")
	if got := result.Blocked[0].Broker; got != 1 {
		t.Errorf("blames broker %d", got)
	}
}

func TestReplacement(t *testing.T) {
	s := small("abcc", "0,1 1,0 1,3")
	result := placement.Drain(s, noRules, ids{1}, ids{3})
	expect(t, s, result, "0,3 3,0 0,3")
	if len(result.Notes) != 1 {
		t.Errorf("notes: %v", result.Notes)
	}
	s.Brokers[3].DiskTotal = cluster.Known[int64](gib)
	expect(t, s, placement.Drain(s, noRules, ids{1}, ids{3}), "0,1!no-room 1,0!no-room 3,0")
}

func TestDiskRoom(t *testing.T) {
	s := small("abba", "0,1")
	expect(t, s, placement.Drain(s, noRules, ids{1}, nil), "0,2")

	// The disk holds more than the replicas in view, and room outranks rack spread.
	s.Brokers[2].DiskTotal, s.Brokers[2].DiskFree = cluster.Known[int64](10*gib), cluster.Known[int64](2*gib)
	expect(t, s, placement.Drain(s, noRules, ids{1}, nil), "0,3")
	expect(t, s, placement.Drain(s, placement.Rules{DiskLimit: 0.95}, ids{1}, nil), "0,2")
	expect(t, s, placement.Drain(s, placement.Rules{Leaving: ids{3}}, ids{1}, nil), "0,1!no-room")
	expect(t, s, placement.Drain(s, placement.Rules{Leaving: ids{2, 3}}, ids{1}, nil), "0,1!too-few-brokers")
}

func TestOnePartitionMakesRoomForAnother(t *testing.T) {
	s := small("----", "0,3 2,3")
	s.Brokers[0].DiskTotal = cluster.Known[int64](gib)     // full
	s.Brokers[1].DiskTotal = cluster.Known[int64](2 * gib) // the emptiest, with room for one
	expect(t, s, placement.Drain(s, noRules, ids{3}, nil), "0,2 2,1")
}

func TestOpenMovesCountAsTheirTarget(t *testing.T) {
	s := small("abcd", "0,2,1")
	first(s).Move = &cluster.Move{Adding: ids{2}, Removing: ids{1}}
	expect(t, s, placement.Drain(s, noRules, ids{1}, nil), "0,2,1")
	expect(t, s, placement.Drain(s, noRules, ids{2}, nil), "0,2,1!already-moving")
	expect(t, s, scale(s, 2, placement.Balanced), "0,2,1")
	expect(t, s, scale(s, 3, placement.Balanced), "0,2,1!already-moving")
}

func TestTopicsAreSpread(t *testing.T) {
	s := small("---", "0 2")
	other := small("---", "1").Topics[0]
	other.Name = "u"
	s.Topics = append(s.Topics, other)
	expect(t, s, placement.Drain(s, noRules, ids{2}, nil), "0 1 1")
}

func TestDemote(t *testing.T) {
	s := small("abc", "0,1,2 0,1,2 1,0,2 0 0,1,2 2,0,1 1,0,2")
	p := s.Topics[0].Partitions
	p[4].ISR = ids{0, 2}
	p[5].Leader, p[5].ISR = 0, ids{0, 1} // stands in for a replica that lags
	p[6].Leader = 0                      // stands in for one that is back
	expect(t, s, placement.Demote(s, noRules, ids{0}), "2,1,0 2,1,0 1,2,0 0!no-other-leader 2,1,0 1,2,0 1,2,0")
}

func TestCrowded(t *testing.T) {
	s := small("aabbc--", "0,4,6")
	s.Brokers[6].Alive = false
	spread := placement.NewSpread(s, noRules)
	for list, want := range map[string]bool{
		"0": false, "0,2,4": false, "0,1": true, "0,1,2": true, "0,1,2,4": false, "0,1,2,3": true,
		"0,2,5": true, "0,2,4,5": false, "0,2,6": false, "0,1,6": true, "0,1,2,3,4,5,6": false,
	} {
		if got := spread.Crowded(first(small("", list)).Replicas); got != want {
			t.Errorf("%s: crowded is %v", list, got)
		}
	}
	if placement.NewSpread(s, placement.Rules{Leaving: ids{4}}).Crowded(ids{0, 1, 2}) {
		t.Error("neither a leaving rack nor a broker with no rack is one more rack")
	}
	if placement.NewSpread(small("----", ""), noRules).Crowded(ids{0, 1, 2}) {
		t.Error("a cluster with no racks is crowded")
	}
}
