package watch

import (
	"context"
	"errors"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"ballast/cluster"
)

// script is a cluster of two brokers whose state a test sets between polls.
type script struct {
	mu         sync.Mutex
	partitions int
	lagging    int // the first so many partitions lack broker 2
	restarting []cluster.BrokerID
	delay      time.Duration
	err        error
	queries    []cluster.Query
}

func (s *script) with(change func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	change()
}

func (s *script) Read(ctx context.Context, q cluster.Query) (*cluster.Snapshot, error) {
	s.mu.Lock()
	s.queries = append(s.queries, q)
	topic := cluster.Topic{Name: "t", MinISR: cluster.Known(1)}
	for i := range s.partitions {
		p := cluster.Partition{ID: int32(i), Leader: 1, Replicas: []cluster.BrokerID{1, 2}, ISR: []cluster.BrokerID{1, 2}}
		if i < s.lagging {
			p.ISR = p.ISR[:1]
		}
		topic.Partitions = append(topic.Partitions, p)
	}
	delay, err, restarting := s.delay, s.err, s.restarting
	s.mu.Unlock()
	snapshot := &cluster.Snapshot{TakenAt: time.Now(), Topics: []cluster.Topic{topic}, Brokers: []cluster.Broker{{ID: 1, Alive: true}, {ID: 2, Alive: true}}}
	snapshot.Restarting = restarting
	select {
	case <-time.After(delay):
	case <-ctx.Done():
	}
	if err != nil {
		return nil, err
	}
	return snapshot, nil
}

// polling runs a test on a simulated clock, with a poller over the script and one subscriber.
func polling(t *testing.T, s *script, test func(*testing.T, *Poller, *Subscription)) {
	synctest.Test(t, func(t *testing.T) {
		p := New(s, 2*time.Second)
		sub := p.Subscribe()
		go p.Run(t.Context())
		test(t, p, sub)
	})
}

func (s *script) count(d cluster.Detail) (n int) {
	s.with(func() {
		for _, q := range s.queries {
			if q.Wants(d) {
				n++
			}
		}
	})
	return n
}

func TestCostlyReadsAreRareOnLargeClusters(t *testing.T) {
	s := &script{partitions: 50_000}
	polling(t, s, func(t *testing.T, _ *Poller, sub *Subscription) {
		for range 31 {
			<-sub.Views()
		}
		if moves, sizes, configs := s.count(cluster.Moves), s.count(cluster.Sizes), s.count(cluster.Configs); moves != 31 || sizes != 3 || configs != 2 {
			t.Errorf("moves %d, sizes %d, configs %d", moves, sizes, configs)
		}
	})
}

func TestSlowPollsBackOffAndIgnoreHurrying(t *testing.T) {
	s := &script{partitions: 1, delay: 5 * time.Second}
	polling(t, s, func(t *testing.T, p *Poller, sub *Subscription) {
		<-sub.Views()
		<-sub.Views()
		first := <-sub.Views()
		p.Refresh()
		second := <-sub.Views()
		if gap := second.Snapshot.TakenAt.Sub(first.Snapshot.TakenAt); gap != 10*time.Second || second.Interval != gap {
			t.Errorf("gap %v, interval %v", gap, second.Interval)
		}
	})
}

func TestOneSlowPollDoesNotDelayStaleness(t *testing.T) {
	s := &script{partitions: 1}
	polling(t, s, func(t *testing.T, _ *Poller, sub *Subscription) {
		<-sub.Views()
		s.with(func() { s.delay = 6 * time.Second })
		slow := <-sub.Views()
		if !slow.Stale(slow.Snapshot.TakenAt.Add(12 * time.Second)) {
			t.Errorf("still fresh after 12 s, with an interval of %v", slow.Interval)
		}
		s.with(func() { s.delay = 0 })
		<-sub.Views()
		if slow.Stale(time.Now()) {
			t.Error("the poller's own rest let the view go stale")
		}
	})
}

func TestObserversAreNotInTrouble(t *testing.T) {
	p := cluster.Partition{Leader: 1, Replicas: []cluster.BrokerID{1, 2, 3}, ISR: []cluster.BrokerID{1, 2}}
	s := &cluster.Snapshot{Topics: []cluster.Topic{{Name: "t", Observers: 1, Partitions: []cluster.Partition{p}}}}
	if troubles := remembered(nil, s); len(troubles) > 0 {
		t.Errorf("troubles %v", troubles)
	}
}

func TestFocusIsReadAtOnceAndEndsWithItsViewer(t *testing.T) {
	s := &script{partitions: 1}
	polling(t, s, func(t *testing.T, p *Poller, sub *Subscription) {
		first, other := <-sub.Views(), p.Subscribe()
		other.Focus("t")
		if waited := (<-sub.Views()).Snapshot.TakenAt.Sub(first.Snapshot.TakenAt); waited != minRest {
			t.Errorf("waited %v", waited)
		}
		other.Close()
		<-sub.Views()
		s.with(func() {
			if !slices.Equal(s.queries[1].Focus, []string{"t"}) || len(s.queries[2].Focus) != 0 {
				t.Errorf("queries %+v", s.queries)
			}
		})
	})
}

func TestFailureKeepsTheOldSnapshotAsStale(t *testing.T) {
	s := &script{partitions: 1}
	polling(t, s, func(t *testing.T, _ *Poller, sub *Subscription) {
		good := <-sub.Views()
		s.with(func() { s.err = errors.New("gone") })
		if bad := <-sub.Views(); bad.Snapshot != good.Snapshot || bad.Err == nil || !bad.Stale(time.Now()) {
			t.Errorf("%+v", bad)
		}
		s.with(func() { s.err = nil })
		if again := <-sub.Views(); again.Stale(time.Now()) || !again.Stale(time.Now().Add(time.Minute)) {
			t.Errorf("%+v", again)
		}
	})
}

func TestPlannedRestartsAreNoFlapping(t *testing.T) {
	s := &script{partitions: 1, restarting: []cluster.BrokerID{2}}
	polling(t, s, func(t *testing.T, _ *Poller, sub *Subscription) {
		view := <-sub.Views()
		for _, lagging := range []int{1, 0, 1, 0, 1} {
			s.with(func() { s.lagging = lagging })
			view = <-sub.Views()
		}
		if last := view.Events[len(view.Events)-1]; view.Shrinks != 3 || last.Flapping {
			t.Errorf("%d shrinks, the last %+v", view.Shrinks, last)
		}
	})
}

func TestFlappingStandsOutAndFloodsAreFolded(t *testing.T) {
	s := &script{partitions: 100}
	polling(t, s, func(t *testing.T, _ *Poller, sub *Subscription) {
		view := <-sub.Views()
		for _, lagging := range []int{1, 0, 1, 0, 100, 100} {
			s.with(func() { s.lagging = lagging })
			view = <-sub.Views()
		}
		last := view.Events[len(view.Events)-2:]
		if len(view.Events) != 6 || !last[0].Flapping || last[0].Others != 0 || last[1].Flapping || last[1].Others != 98 {
			t.Errorf("events %+v", view.Events)
		}
		trouble := view.Replicas[Replica{cluster.PartitionID{Topic: "t"}, 2}]
		if view.Shrinks != 102 || view.Expands != 2 || time.Since(trouble.BehindSince) != 2*time.Second {
			t.Errorf("shrinks %d, expands %d, trouble %+v", view.Shrinks, view.Expands, trouble)
		}
		for i := range 2 * maxEvents {
			s.with(func() { s.lagging = i % 2 })
			view = <-sub.Views()
		}
		if len(view.Events) != maxEvents || len(view.Trend) != maxSamples {
			t.Errorf("%d events, %d samples", len(view.Events), len(view.Trend))
		}
	})
}
