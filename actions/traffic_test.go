package actions

import (
	"strings"
	"testing"
	"time"

	"ballast/cluster"
)

// writing gives the partitions of topic t these write rates, in MiB a second, and one reader each.
func writing(mibs ...int64) edit {
	return func(s *cluster.Snapshot) {
		for i, n := range mibs {
			p := s.Topic("t").Partition(int32(i))
			p.WriteRate, p.ReadRate = cluster.Known(n<<20), cluster.Known(n<<20)
		}
	}
}

func TestAPreviewShowsTrafficBeforeAndAfter(t *testing.T) {
	s := edited(testCluster("aaa", topic("t", 1, "32")), writing(2))
	want := [][4]int64{{0, 0, 2, 4}, {2, 0, 2, 0}, {2, 4, 0, 0}} // in and out before, and after
	request := Request{Kind: Apply, Assignments: []cluster.Assignment{{PartitionID: part(0), Replicas: ids{1, 2}}}}
	for i, b := range mustPrepare(t, s, History{}, request).Preview.Brokers {
		for j, got := range []cluster.Maybe[int64]{b.Before.In, b.Before.Out, b.After.In, b.After.Out} {
			if got != cluster.Known(want[i][j]<<20) {
				t.Errorf("broker %d goes from %+v to %+v", b.ID, b.Before, b.After)
			}
		}
	}
	for _, b := range mustPrepare(t, testCluster("aaa", topic("t", 1, "32")), History{}, request).Preview.Brokers {
		if b.Before.In.Known || b.After.Out.Known {
			t.Errorf("broker %d has traffic that nobody measured", b.ID)
		}
	}
}

func TestTheTimeToCopyAllowsForNewWrites(t *testing.T) {
	// 1 GiB goes at 8 MiB/s, less what the leader sends of new writes to its follower and to the new copy.
	for written, want := range map[int64]cluster.Maybe[time.Duration]{0: cluster.Known(128 * time.Second), 2: cluster.Known(256 * time.Second), 4: {}} {
		plan := mustPrepare(t, edited(testCluster("aaa", topic("t", 1, "23")), writing(written)), History{}, paced(remove(3), 8<<20))
		if plan.Preview.Time != want || hasCheck(plan, Warn, "throttle") == want.Known {
			t.Errorf("under %d MiB/s of writes it takes %v, with the checks %v", written, plan.Preview.Time, plan.Checks)
		}
	}
}

func TestARebalanceSaysWhatItKnowsOfTraffic(t *testing.T) {
	for want, rates := range map[string][]int64{"No traffic was measured": nil, "unknown for 1 partition": {1}, "Traffic is an estimate.": {1, 1}} {
		plan := mustPrepare(t, edited(testCluster("aa", topic("t", 1, "12 21")), writing(rates...)), History{}, Request{Kind: Rebalance})
		if checks := asJSON(t, plan.Checks); !strings.Contains(checks, want) {
			t.Errorf("no %q in %s", want, checks)
		}
	}
}

func TestARebalanceRelievesABrokerThatLeadsInPlaceOfOthers(t *testing.T) {
	const layout = "123 231/123 312/123"
	rebalance := Request{Kind: Rebalance}
	runScenarios(t, []scenario{
		{name: "all", racks: "abc", layout: layout, request: rebalance, checks: "note:leader", steps: "elect t:1,t:2"},
		{name: "leaders only", racks: "abc", layout: layout, request: Request{Kind: Rebalance, LeadersOnly: true}, steps: "elect t:1,t:2"},
		{name: "excluded", racks: "abc", layout: layout, request: Request{Kind: Rebalance, Select: Selection{Exclude: "t"}}, checks: "note:nothing-to-do"},
		{name: "out of sync", racks: "abc", layout: "123/12 231/12 312/12", request: rebalance, steps: "elect t:1"},
		{name: "cordoned", racks: "abc", layout: layout, edits: []edit{standing(3, cluster.Cordoned)}, request: rebalance, steps: "elect t:1"},
	})
	findings := Audit(edited(testCluster("abc", topic("t", 2, layout)), writing(2, 2, 2)), History{})
	if len(findings) != 1 || findings[0].Name != "hot-broker" || findings[0].Command != "ballast rebalance --leaders-only" {
		t.Errorf("the audit finds %s", asJSON(t, findings))
	}
}

func TestRedpandaRefusesWhatItsBalancerWouldIgnore(t *testing.T) {
	s := edited(testCluster("aaa", topic("t", 1, "123")), redpanda)
	for _, r := range []Request{{Kind: Rebalance, Tolerance: cluster.Known(0.02)}, {Kind: Rebalance, Select: Selection{Match: "t"}}} {
		if plan := mustPrepare(t, s, History{}, r); !hasCheck(plan, Refuse, "supported") {
			t.Errorf("%+v: %v", r, plan.Checks)
		}
	}
}

func TestAnAutomaticThrottlePromisesNoTimeAndIsRefusedOnRedpanda(t *testing.T) {
	s, request := testCluster("aaaa", topic("t", 1, "234")), remove(4)
	request.Pace = DefaultPace().Automatic()
	if plan := mustPrepare(t, s, History{}, request); plan.Refused() || plan.Preview.Time.Known || !strings.Contains(Target{}.CommandFor(request), "--throttle auto") {
		t.Errorf("it takes %v, with the checks %v", plan.Preview.Time, plan.Checks)
	}
	if plan := mustPrepare(t, edited(s, redpanda), History{}, request); !hasCheck(plan, Refuse, "throttle") {
		t.Errorf("the checks are %v", plan.Checks)
	}
}
