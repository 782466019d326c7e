package cluster_test

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"ballast/cluster"
	"ballast/cluster/clustertest"
	"ballast/cluster/kafka"
	"ballast/cluster/profile"
	"ballast/cluster/synthetic"
)

func TestMain(m *testing.M) { clustertest.Main(m) }

type ids = []cluster.BrokerID

// onePartition has RF 3 on brokers 1 to 3, of four, and min ISR 2.
func onePartition(change func(*cluster.Snapshot, *cluster.Topic, *cluster.Partition)) *cluster.Snapshot {
	s := &cluster.Snapshot{Controller: cluster.Known[cluster.BrokerID](100), Topics: []cluster.Topic{{Name: "t", MinISR: cluster.Known(2),
		Partitions: []cluster.Partition{{Leader: 1, Replicas: ids{1, 2, 3}, ISR: ids{1, 2, 3}}}}}}
	for id := range cluster.BrokerID(4) {
		s.Brokers = append(s.Brokers, cluster.Broker{ID: id + 1, Alive: true})
	}
	if change != nil {
		change(s, &s.Topics[0], &s.Topics[0].Partitions[0])
	}
	return s
}

func TestWhatIf(t *testing.T) {
	type (
		S = *cluster.Snapshot
		T = *cluster.Topic
		P = *cluster.Partition
	)
	const tight = "Safe: reads and writes go on, though 1 partition would be at min ISR and 1 partition would be under-replicated."
	const unsure = "Not known to be safe: the min ISR or the ISR of some partitions is unknown."
	hangs := func(id cluster.BrokerID) func(S, T, P) {
		return func(s S, _ T, _ P) { s.Gaps = []cluster.Gap{{Detail: cluster.Sizes, Broker: id}} }
	}
	for name, c := range map[string]struct {
		change func(S, T, P)
		stop   ids
		want   string
	}{
		"a bystander":       {nil, ids{4}, "Safe: no partition would be worse off."},
		"a mistyped id":     {nil, ids{9}, "Not known to be safe: the cluster has no such broker."},
		"the leader":        {nil, ids{1}, tight},
		"two":               {nil, ids{1, 2}, "Not safe: 1 partition would fall under min ISR."},
		"all":               {nil, ids{1, 2, 3}, "Not safe: 1 partition would go offline."},
		"the last in sync":  {func(_ S, _ T, p P) { p.ISR = ids{1} }, ids{1}, "Not safe: 1 partition would go offline."},
		"with one eligible": {func(_ S, _ T, p P) { p.ISR, p.ELR = ids{1}, ids{2} }, ids{1}, "Not safe: 1 partition already offline or under min ISR would lose another running replica."},
		"one already out":   {func(_ S, _ T, p P) { p.ISR = ids{1, 2} }, ids{3}, "Safe: no partition would be worse off."},
		"min ISR unknown":   {func(_ S, t T, _ P) { t.MinISR = cluster.Maybe[int]{} }, ids{1}, unsure},
		"hidden topics": {func(s S, _ T, _ P) { s.Broker(4).Stored = cluster.Known(cluster.Storage{Unseen: 1}) }, ids{4},
			"Not known to be safe: this user cannot see every topic that would be affected."},
		"hidden topics and unread disks": {func(s S, _ T, _ P) { s.Broker(3).Stored = cluster.Known(cluster.Storage{Unseen: 1}) }, ids{4},
			"Not known to be safe: this user cannot see every topic that would be affected."},
		"a peer hangs":       {hangs(2), ids{1}, "Not known to be safe: it depends on broker 2, which does not answer."},
		"the one that hangs": {hangs(1), ids{1}, tight},
		"a bystander hangs":  {hangs(4), ids{1}, tight},
		"a second voter": {func(s S, _ T, _ P) { s.Voters = []cluster.Voter{{ID: 4, Alive: true}, {ID: 5}, {ID: 6, Alive: true}} }, ids{4},
			"Not safe: the controllers would have no quorum."},
		"quorum unread": {func(s S, _ T, _ P) { s.Gaps = []cluster.Gap{{Detail: cluster.Members}} }, ids{4},
			"Not known to be safe: the controller quorum could not be read."},
		"Redpanda's minority": {func(s S, t T, _ P) { s.Flavor, t.MinISR = cluster.Redpanda, cluster.Known(3) }, ids{1}, tight},
		"Redpanda's majority": {func(s S, _ T, _ P) { s.Flavor = cluster.Redpanda }, ids{2, 3},
			"Not safe: 1 partition would go offline, and the controllers would have no quorum."},
		"Redpanda's laggard": {func(s S, _ T, p P) { s.Flavor, p.Sync = cluster.Redpanda, cluster.SyncBehind }, ids{1}, unsure},
	} {
		got := onePartition(c.change).WhatIf(c.stop)
		safe := cluster.Maybe[bool]{Value: c.want[:4] == "Safe", Known: c.want[:5] != "Not k"}
		if got.Summary != c.want || got.Safe != safe {
			t.Errorf("%s: got %q (%v), want %q", name, got.Summary, got.Safe, c.want)
		}
	}
}

func TestStopVerdictsAgreeWithWhatIf(t *testing.T) {
	for seed := range uint64(10) {
		s, r := synthetic.UnevenRacks.Build(seed), rand.New(rand.NewPCG(seed, 0))
		for _, p := range s.Partitions() {
			if r.IntN(60) == 0 {
				p.ISR = p.ISR[:1+r.IntN(len(p.ISR))]
			}
		}
		verdicts := s.StopVerdicts()
		agree := func(v cluster.StopVerdict, stop ids) {
			o := s.WhatIf(stop)
			want := cluster.StopVerdict{Safe: o.Safe, Quorum: o.Quorum, Offline: len(o.Newly.Offline), UnderMinISR: len(o.Newly.UnderMinISR),
				AtMinISR: len(o.Newly.AtMinISR), UnderReplicated: len(o.Newly.UnderReplicated), Weakened: len(o.Weakened)}
			if v != want || v.UnderReplicated == 0 {
				t.Errorf("seed %d, stopping %v: got %#v, want %#v", seed, stop, v, want)
			}
		}
		for _, b := range s.Brokers {
			agree(verdicts.Brokers[b.ID], ids{b.ID})
			agree(verdicts.Racks[b.Rack], s.RackBrokers(b.Rack))
		}
	}
}

func TestWhatIfPredictsWhatHappens(t *testing.T) {
	c := clustertest.Shared(t)
	topics := []string{
		c.Topic(t, [][]int32{{1, 2, 3}, {2, 3, 4}, {4, 1, 5}, {3, 5, 2}}, "min.insync.replicas=2"),
		c.Topic(t, [][]int32{{1, 2}, {4, 1}, {3, 5}}, "min.insync.replicas=2"),
		c.Topic(t, [][]int32{{2, 4}, {1, 4}}, "min.insync.replicas=1"),
		c.Topic(t, [][]int32{{4}, {5}}, "min.insync.replicas=1"),
	}
	c.WaitInSync(t, topics...)
	client, err := kafka.New(profile.Plaintext("test", c.Addr(3), c.Addr(5)))
	if err != nil {
		t.Fatal(err)
	}
	defer client.Close()

	var now *cluster.Snapshot
	read := func() (err error) {
		query := cluster.WhatIfQuery()
		query.Previous = now
		s, err := client.Read(context.Background(), query)
		if err == nil && len(s.Gaps) > 0 {
			err = fmt.Errorf("gaps: %v", s.Gaps)
		}
		if err == nil {
			now = s
		}
		return err
	}
	clustertest.Eventually(t, "a whole snapshot", read)
	// First a rack of a healthy cluster, then one more broker of the degraded one.
	for _, stop := range []ids{now.RackBrokers(c.Rack(1)), {2}} {
		outlook := now.WhatIf(stop)
		if outlook.Safe != cluster.Known(false) || len(outlook.Newly.Offline) == 0 || len(outlook.Newly.UnderMinISR) == 0 {
			t.Fatalf("stopping %v should do harm: %s", stop, outlook.Summary)
		}
		for _, id := range stop {
			c.Stop(t, int32(id))
		}
		clustertest.Eventually(t, "the prediction", func() error {
			if err := read(); err != nil {
				return err
			}
			return sameFate(outlook, now)
		})
	}
}

func sameFate(predicted cluster.Outlook, actual *cluster.Snapshot) error {
	for t, p := range predicted.After.Partitions() {
		actualTopic, actualPartition := actual.Partition(t.IDOf(p))
		want, _ := predicted.After.State(t, p)
		got, _ := actual.State(actualTopic, actualPartition)
		sameISR := slices.Equal(slices.Sorted(slices.Values(p.ISR)), slices.Sorted(slices.Values(actualPartition.ISR)))
		if got != want || p.Leader != actualPartition.Leader || p.Leader != cluster.NoBroker && !sameISR {
			return fmt.Errorf("%s is %s (%+v), predicted %s (%+v)", t.IDOf(p), got, *actualPartition, want, *p)
		}
	}
	if h := actual.Health(); h.Partitions != predicted.Partitions || h.Brokers != predicted.Brokers {
		return fmt.Errorf("health is %+v, predicted %+v", h, predicted.Health)
	}
	return nil
}

func BenchmarkWhatIfLarge(b *testing.B) {
	s := synthetic.Large.Build(1)
	b.Run("one rack", func(b *testing.B) {
		for b.Loop() {
			s.WhatIf(s.RackBrokers(s.Brokers[0].Rack))
		}
	})
	b.Run("every row", func(b *testing.B) {
		for b.Loop() {
			s.StopVerdicts()
		}
	})
}
