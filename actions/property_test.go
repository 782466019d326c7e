package actions

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"ballast/cluster"
	"ballast/cluster/synthetic"
)

func someBrokers(r *rand.Rand, s *cluster.Snapshot, most int) ids {
	var chosen ids
	for _, i := range r.Perm(len(s.Brokers))[:1+r.IntN(min(most, len(s.Brokers)))] {
		chosen = append(chosen, s.Brokers[i].ID)
	}
	return chosen
}

// awkwardCluster has dead, cordoned and full brokers, laggards, open moves, mixed RF and unknown sizes.
func awkwardCluster(r *rand.Rand) *cluster.Snapshot {
	s := testCluster("abcabca"[:2+r.IntN(6)])
	for _, name := range []string{"s", "t", "u"} {
		t := topic(name, 1+r.IntN(3), "")
		for n := range int32(1 + r.IntN(5)) {
			replicas := someBrokers(r, s, 4)
			p := cluster.Partition{ID: n, Replicas: replicas, ISR: replicas, Leader: replicas[0], Size: cluster.Known(r.Int64N(8 * gib))}
			switch last := len(replicas) - 1; r.IntN(12) {
			case 0:
				p.Size = cluster.Maybe[int64]{}
			case 1:
				p.Leader, p.ISR = replicas[last], replicas[last:]
			case 2:
				if last > 0 {
					p.Move, p.ISR = &cluster.Move{Adding: replicas[last:]}, replicas[:last]
				}
			}
			t.Partitions = append(t.Partitions, p)
		}
		s.Topics = append(s.Topics, t)
	}
	for _, e := range []edit{down(someBrokers(r, s, 2)...), standing(2, cluster.Cordoned), diskFree(1, 20), keptMustSync, redpanda} {
		if r.IntN(4) == 0 {
			e(s)
		}
	}
	return s
}

func someRequest(r *rand.Rand, s *cluster.Snapshot) Request {
	brokers, first := someBrokers(r, s, 2), s.Topic("t").Partitions[0]
	undo := &Undo{Job: "j", Moves: []Move{{PartitionID: part(0), From: someBrokers(r, s, 3), To: first.Target()}}}
	requests := []Request{
		remove(brokers...), remove(brokers[0]),
		{Kind: Scale, RF: 1 + r.IntN(4), Select: Selection{All: true}, AllowLower: true, Strategy: []string{"", "shift", "pattern"}[r.IntN(3)]},
		{Kind: Rebalance}, {Kind: Rebalance, Brokers: brokers}, {Kind: Demote, Brokers: brokers}, {Kind: Promote, Brokers: brokers}, {Kind: Elect},
		{Kind: Apply, Assignments: []cluster.Assignment{{PartitionID: part(0), Replicas: someBrokers(r, s, 4)}}},
		{Kind: Rollback, Undo: undo}, {Kind: Cancel, Undo: undo},
	}
	request := requests[r.IntN(len(requests))]
	request.SkipBlocked, request.Alongside, request.LowerMinISR = true, true, r.IntN(2) == 0
	return request
}

// carryOut applies a plan's steps up to its moves, as a job does.
func carryOut(s *cluster.Snapshot, steps Steps) *cluster.Snapshot {
	s = s.Clone()
	for _, id := range steps.Cancels {
		_, p := s.Partition(id)
		p.Replicas, p.ISR, p.Move = p.Origin(), cluster.Without(p.ISR, p.Move.Adding...), nil
	}
	for _, c := range steps.Borrowed {
		s.Topic(c.Resource.Topic).MinISR = cluster.Known(int(c.Value[0] - '0'))
	}
	return s
}

// harm says what is wrong with a move, judged without the planner's own rules.
func harm(s *cluster.Snapshot, m Move) error {
	t, p := s.Partition(m.PartitionID)
	widened := *p
	widened.Replicas, widened.Move = slices.Concat(m.To, m.Removing()), &cluster.Move{Adding: m.Adding(), Removing: m.Removing()}
	before, _ := s.State(t, p)
	during, _ := s.State(t, &widened)
	switch {
	case p.Move != nil || !slices.Equal(p.Replicas, m.From):
		return fmt.Errorf("it starts from %v, moving %v", p.Replicas, p.Move)
	case len(distinct(m.To)) != len(m.To):
		return fmt.Errorf("it has a duplicate")
	case slices.ContainsFunc(m.Adding(), func(id cluster.BrokerID) bool { return !s.Alive(id) }):
		return fmt.Errorf("it copies to a dead broker")
	case slices.ContainsFunc(m.To, func(id cluster.BrokerID) bool { return s.Broker(id).Membership == cluster.Cordoned }):
		return fmt.Errorf("it names a cordoned broker")
	case len(m.Removing()) > 0 && len(m.Adding())+shared(m.To, p.ISR) == 0:
		return fmt.Errorf("it drops the last in-sync copy")
	case during.Has(cluster.UnderMinISR) && !before.Has(cluster.UnderMinISR):
		return fmt.Errorf("it stops writes")
	}
	return nil
}

func TestPlansThatPassDoNoHarm(t *testing.T) {
	moves := 0
	for seed := range uint64(1500) {
		r := rand.New(rand.NewPCG(seed, 0))
		s := awkwardCluster(r)
		request, untouched := someRequest(r, s), asJSON(t, s)
		plan := mustPrepare(t, s, History{}, request)
		Audit(s, History{})
		Assess(s, History{}, Sizing{})
		if asJSON(t, plan) != asJSON(t, mustPrepare(t, s, History{}, request)) || asJSON(t, s) != untouched {
			t.Fatalf("seed %d: planning is not repeatable, or changed the snapshot", seed)
		}
		if plan.Refused() {
			continue
		}
		ready := carryOut(s, plan.Steps)
		for _, m := range plan.Steps.Moves {
			moves++
			if err := harm(ready, m); err != nil {
				t.Fatalf("seed %d: %s of %+v: %v", seed, request.Kind, m, err)
			}
			if ruling := NewRechecker(ready, request).Check(m); ruling.Outcome != Send {
				t.Fatalf("seed %d: %s plans %+v, which a job would not send: %v", seed, request.Kind, m, ruling)
			}
		}
		if request.Kind == Decommission && s.Flavor == cluster.Kafka {
			checkAccountedFor(t, seed, s, plan)
		}
	}
	if moves < 500 {
		t.Errorf("only %d moves were judged", moves)
	}
}

func checkAccountedFor(t *testing.T, seed uint64, s *cluster.Snapshot, plan *Plan) {
	holding := 0
	for _, p := range s.Partitions() {
		if shared(p.Target(), plan.Request.Brokers) > 0 {
			holding++
		}
	}
	if got := len(plan.Steps.Moves) + len(plan.Blocked); got != holding || plan.Preview.Bytes != plan.Preview.LeastBytes {
		t.Fatalf("seed %d: %d of %d partitions are moved or blocked, copying %v for a least of %v", seed, got, holding, plan.Preview.Bytes, plan.Preview.LeastBytes)
	}
}

func BenchmarkLarge(b *testing.B) {
	s := synthetic.Large.Build(1)
	b.Run("decommission", func(b *testing.B) {
		for b.Loop() {
			if plan := mustPrepare(b, s, History{}, remove(17)); plan.Refused() {
				b.Fatal(plan.Checks[0].Summary)
			}
		}
	})
	b.Run("audit", func(b *testing.B) {
		for b.Loop() {
			Audit(s, History{})
		}
	})
	b.Run("assess", func(b *testing.B) {
		for b.Loop() {
			Assess(s, History{}, Sizing{})
		}
	})
}
