package controller

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/twmb/franz-go/pkg/kerr"
)

func rulesWith(fenced ...int32) Rules {
	return Rules{MinISR: 2, Live: func(id int32) bool { return !slices.Contains(fenced, id) }}
}

func ids(list ...int32) []int32 { return list }

func expect(t *testing.T, s State, want string) {
	t.Helper()
	if got := fmt.Sprintf("%v +%v -%v, leader %d", s.Replicas, s.Adding, s.Removing, s.Leader); got != want {
		t.Fatalf("got %s, want %s", got, want)
	}
}

func TestSecondRequestStartsFromTheWidenedList(t *testing.T) {
	for _, test := range []struct {
		second                    []int32
		open, caughtUp, cancelled string
	}{
		{ids(1, 2, 4), "[1 2 4 3] +[4] -[3]", "[1 2 4] +[] -[]", "[1 2 3] +[] -[]"},
		{ids(1, 2, 5), "[1 2 5 3 4] +[5] -[3 4]", "[1 2 5] +[] -[]", "[1 2 3 4] +[] -[]"},
		{ids(1, 2, 3), "[1 2 3 4] +[4] -[4]", "[1 2 3 4] +[4] -[4]", "[1 2 3] +[] -[]"},
		{ids(1, 2, 3, 4), "[1 2 3 4] +[4] -[3]", "[1 2 4] +[] -[]", "[1 2 3] +[] -[]"},
	} {
		t.Run(fmt.Sprint(test.second), func(t *testing.T) {
			rules := rulesWith()
			s := New(ids(1, 2, 3), ids(1, 2, 3), rules)
			s.Reassign(ids(1, 2, 4), rules)
			s.Reassign(test.second, rules)
			expect(t, s, test.open+", leader 1")

			cancelled := s
			if err := cancelled.Cancel(rules); err != nil {
				t.Fatal(err)
			}
			expect(t, cancelled, test.cancelled+", leader 1")

			s.Expand(s.Adding[0], rules)
			expect(t, s, test.caughtUp+", leader 1")
		})
	}
}

func TestCancelKeepsTheNewOrder(t *testing.T) {
	rules := rulesWith()
	s := New(ids(1, 2, 3), ids(1, 2, 3), rules)
	s.Reassign(ids(4, 3, 2), rules)
	if err := s.Cancel(rules); err != nil {
		t.Fatal(err)
	}
	expect(t, s, "[3 2 1] +[] -[], leader 1")
}

func TestCancelIsRefusedWhenOnlyNewReplicasAreInSync(t *testing.T) {
	s := New(ids(1), ids(1), rulesWith())
	s.Reassign(ids(2, 3), rulesWith())
	s.Expand(2, rulesWith())
	s.Settle(rulesWith(1))
	rules := rulesWith()
	if err := s.Cancel(rules); !errors.Is(err, kerr.InvalidReplicaAssignment) {
		t.Fatal(err)
	}
	rules.Unclean = true
	if err := s.Cancel(rules); err != nil {
		t.Fatal(err)
	}
	expect(t, s, "[1] +[] -[], leader 1")
}

func TestADeadKeptReplicaBlocksOnlyAFallingFactor(t *testing.T) {
	rules := rulesWith(2)
	same := New(ids(1, 2, 3), ids(1, 2, 3), rules)
	falling := same
	same.Reassign(ids(1, 2, 4), rules)
	same.Expand(4, rules)
	expect(t, same, "[1 2 4] +[] -[], leader 1")
	falling.Reassign(ids(1, 2), rules)
	expect(t, falling, "[1 2 3] +[] -[3], leader 1")
}

func TestAWipedLastLeaderYieldsToACrashedCopy(t *testing.T) {
	s := New(ids(1, 2), ids(1, 2), rulesWith())
	s.Settle(rulesWith(1, 2))
	s.Crashed(2)
	s.Lost(1)
	s.Settle(rulesWith())
	expect(t, s, "[1 2] +[] -[], leader 2")
}

func TestPlaceEvensOutLeadersAndReplicas(t *testing.T) {
	var sites []Site
	for id := range int32(6) {
		sites = append(sites, Site{ID: id, Rack: fmt.Sprint(id % 3)})
	}
	for seed := range uint64(20) {
		assignment, err := Place(sites, 12, 3, rand.New(rand.NewPCG(seed, 0)))
		if err != nil {
			t.Fatal(err)
		}
		var leaders, replicas [6]int
		for _, list := range assignment {
			leaders[list[0]]++
			for _, id := range list {
				replicas[id]++
			}
		}
		if leaders != [6]int{2, 2, 2, 2, 2, 2} || replicas != [6]int{6, 6, 6, 6, 6, 6} {
			t.Fatalf("seed %d: leaders %v, replicas %v", seed, leaders, replicas)
		}
	}
}

func TestPlaceUsesAFencedBrokerOnlyIfItMust(t *testing.T) {
	sites := []Site{{ID: 1, Rack: "a"}, {ID: 2, Rack: "a"}, {ID: 3, Rack: "b", Fenced: true}}
	for factor := 2; factor <= 3; factor++ {
		assignment, _ := Place(sites, 4, factor, rand.New(rand.NewPCG(1, 0)))
		for _, list := range assignment {
			if len(list) != factor || slices.Contains(list[:2], 3) {
				t.Errorf("factor %d: %v", factor, list)
			}
		}
	}
}
