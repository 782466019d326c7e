package actions_test

import (
	"slices"
	"strings"
	"testing"

	"ballast/actions"
	"ballast/cluster"
)

// ring has six brokers in racks a, b, c, a, b, c, of which 1 is the controller, and a topic of min ISR 2.
func ring(assignment ...[]cluster.BrokerID) *cluster.Snapshot {
	s := &cluster.Snapshot{ClusterID: "ring", Controller: cluster.Known(cluster.BrokerID(1)), Topics: []cluster.Topic{{Name: "t", MinISR: cluster.Known(2)}}}
	for i := range 6 {
		s.Brokers = append(s.Brokers, cluster.Broker{ID: cluster.BrokerID(i + 1), Rack: string("abc"[i%3]), Alive: true})
	}
	for i, replicas := range append(assignment, []cluster.BrokerID{1, 2, 3}, []cluster.BrokerID{4, 5, 6}) {
		s.Topics[0].Partitions = append(s.Topics[0].Partitions, cluster.Partition{ID: int32(i), Leader: replicas[0], Replicas: replicas, ISR: replicas})
	}
	return s
}

func TestTheOrderOfARoll(t *testing.T) {
	crowded, unwell, combined, lone := ring([]cluster.BrokerID{2, 5, 3}), ring(), ring(), ring()
	unwell.Brokers[5].Alive = false
	unwell.Topics[0].Partitions[0].ISR, unwell.Topics[0].Partitions[1].ISR = []cluster.BrokerID{1, 2}, []cluster.BrokerID{4, 5}
	combined.Voters = []cluster.Voter{{ID: 1, Alive: true}, {ID: 2, Alive: true}, {ID: 5, Alive: true}}
	lone.Voters = []cluster.Voter{{ID: 1, Alive: true}}
	for name, c := range map[string]struct {
		snapshot *cluster.Snapshot
		want     string
	}{
		"a whole cluster":                   {ring(), "2,5 3,6 1,4"},
		"a rack with two of three replicas": {crowded, "2 5 3,6 1,4"},
		"a rack with two of three voters":   {combined, "2 5 3,6 1,4"},
		"a broker down, and one behind":     {unwell, "6 3 2,5 1,4"},
		"the only voter":                    {lone, "refused: quorum"},
	} {
		request := actions.Request{Kind: actions.Restart, Roll: actions.DefaultRoll()}
		request.Roll.All, request.Roll.ByRack = true, true
		plan, err := actions.Prepare(c.snapshot, actions.History{}, request)
		if err != nil {
			t.Fatal(err)
		}
		var got []string
		for _, turn := range plan.Steps.Restarts.Turns {
			got = append(got, cluster.JoinIDs(turn.Nodes))
		}
		if plan.Refused() {
			got = []string{"refused:", plan.Checks[0].Name}
		}
		if strings.Join(got, " ") != c.want || slices.ContainsFunc(plan.Checks, func(c actions.Check) bool { return c.Verdict == actions.Warn }) {
			t.Errorf("%s: got %v, want %s and no warning: %+v", name, got, c.want, plan.Checks)
		}
	}
}
