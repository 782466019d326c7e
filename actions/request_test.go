package actions

import (
	"encoding/json"
	"strings"
	"testing"

	"ballast/cluster"
)

func TestMalformedRequests(t *testing.T) {
	twice := assigning("12")
	twice.Assignments = append(twice.Assignments, twice.Assignments[0])
	for want, r := range map[string]Request{
		"not an operation":         {Kind: "explode"},
		"name a broker":            {Kind: Decommission},
		"not a broker id":          remove(-1),
		"leave and be a":           {Kind: Decommission, Brokers: ids{1}, ReplaceWith: ids{1}},
		"not a risk":               remove(1).Accepting("all"),
		"cannot be negative":       paced(remove(1), -1),
		"disk limit":               {Kind: Rebalance, DiskLimit: 90},
		"must be from 1":           scaleTo(0),
		"name the topics":          {Kind: Scale, RF: 2},
		"in one way":               {Kind: Scale, RF: 2, Select: Selection{All: true, Topics: []string{"t"}}},
		"not a regular expression": {Kind: Scale, RF: 2, Select: Selection{Match: "a)|(b"}},
		"name each partition":      {Kind: Elect, Unclean: true, Select: Selection{Topics: []string{"t"}}},
		"has no replicas":          assigning(""),
		"names a broker twice":     assigning("11"),
		"listed twice":             twice,
		"name the job":             {Kind: Rollback},
		"not a topic name":         {Kind: CreateTopic, NewTopic: cluster.NewTopic{Name: "a b"}},
		"1 to 249":                 {Kind: CreateTopic, NewTopic: cluster.NewTopic{Name: strings.Repeat("a", 250)}},
		"not a min ISR":            {Kind: Configure, Settings: []cluster.SettingChange{MinISRChange("t", -1)}},
	} {
		if _, err := Prepare(testCluster("a"), History{}, r); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error with %q", err, want)
		}
	}
}

func TestSameGoalSurvivesTheJournal(t *testing.T) {
	for _, r := range []Request{remove(4, 2), scaleTo(3), assigning("12", "21"), unclean, {Kind: Rebalance, MaxMove: cluster.Known[int64](0)}} {
		var stored Request
		if err := json.Unmarshal([]byte(asJSON(t, r)), &stored); err != nil || !stored.SameGoal(paced(r, 1).Take(OfferSkipBlocked)) {
			t.Errorf("%s is not its own goal: %v", r.Kind, err)
		}
	}
	if !remove(2, 4).SameGoal(remove(4, 2)) || remove(2).SameGoal(remove(4)) || scaleTo(2).SameGoal(scaleTo(3)) || assigning("12").SameGoal(assigning("21")) {
		t.Error("goals are compared wrongly")
	}
}

func TestCommandLine(t *testing.T) {
	for want, r := range map[string]Request{
		"ballast decommission 4,5 --replace-with 0 --throttle 1536KiB/s --max-moves 1": paced(Request{Kind: Decommission, Brokers: ids{4, 5}, ReplaceWith: ids{0}}, 1536<<10),
		"ballast scale --rf 3 t --lower-min-isr":                                       scaleTo(3).Take(OfferLowerMinISR),
		`ballast scale --rf 2 --match 'it'\''s.*'`:                                     {Kind: Scale, RF: 2, Select: Selection{Match: "it's.*"}},
		"ballast elect t:0 --unclean --accept data-loss":                               unclean.Accepting(DataLoss),
		"ballast topics set t --min-isr inherit":                                       {Kind: Configure, Settings: []cluster.SettingChange{MinISRChange("t", 0)}},
		"":                                                                             assigning("1"),
	} {
		if got := r.CommandLine(); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestMarkLeavesTheSnapshotAlone(t *testing.T) {
	s := testCluster("ab")
	if marked := (History{Leaving: ids{2, 9}}).Mark(s); marked.Broker(2).Membership != cluster.Draining || s.Broker(2).Membership != cluster.Active {
		t.Error("broker 2 should be draining in the copy only")
	}
}
