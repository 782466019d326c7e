package watch

import (
	"testing"
	"time"

	"ballast/cluster"
)

func TestTrendIgnoresTheJumpsOfCommits(t *testing.T) {
	const unknown = -1
	for name, test := range map[string]struct {
		lags []int64
		want cluster.Maybe[float64]
	}{
		"too few":       {[]int64{1, 2, 3, 4, 5}, cluster.Maybe[float64]{}},
		"rising":        {[]int64{0, 60, 50, 110, 100, 250}, cluster.Known(10.0)},
		"falling":       {[]int64{250, 100, 110, 50, 60, 0}, cluster.Known(-10.0)},
		"saw-toothed":   {[]int64{10, 20, 30, 40, 0, 10, 20, 30}, cluster.Known(0.0)},
		"just returned": {[]int64{1, 2, 3, 4, 5, unknown, 7, 8}, cluster.Maybe[float64]{}},
	} {
		var h LagHistory
		for i, lag := range test.lags {
			h = append(h, LagSample{time.Unix(int64(5*i), 0), cluster.Maybe[int64]{Value: lag, Known: lag != unknown}})
		}
		if got := h.Trend(); got != test.want {
			t.Errorf("%s: %v", name, got)
		}
	}
}

func TestLagHistoryIsBoundedAndCountsEachReadingOnce(t *testing.T) {
	var lags map[string]LagHistory
	for i := range 3 * maxLagSamples {
		lags = lagHistories(lags, &cluster.Snapshot{Groups: []cluster.Group{
			{Name: "often", ReadAt: time.Unix(int64(i), 0)}, {Name: "once", ReadAt: time.Unix(1, 0)}, {Name: "never"},
		}})
	}
	if len(lags["often"]) != maxLagSamples || len(lags["once"]) != 1 || len(lags["never"]) != 0 {
		t.Errorf("%v", lags)
	}
}

func TestGroupsAreReadAtABoundedPace(t *testing.T) {
	s := &script{partitions: 1}
	polling(t, s, func(t *testing.T, _ *Poller, sub *Subscription) {
		<-sub.Views()
		first := s.count(cluster.Groups)
		for range 9 {
			<-sub.Views()
		}
		if later := s.count(cluster.Groups); first != 0 || later != 3 {
			t.Errorf("%d reads in the first poll, and %d in 18 s", first, later)
		}
	})
	huge := cluster.Group{Topics: []cluster.GroupTopic{{Offsets: make([]cluster.GroupOffset, 200_000)}}}
	if rest := restAfterGroups(&cluster.Snapshot{Groups: []cluster.Group{huge}}); rest != 40*time.Second {
		t.Errorf("rest %v", rest)
	}
}

func TestStoppedTopicKeepsItsRank(t *testing.T) {
	at := func(leader cluster.BrokerID, rates ...cluster.Maybe[int64]) *cluster.Snapshot {
		s := &cluster.Snapshot{Brokers: []cluster.Broker{{ID: 1, Alive: leader == 1}}}
		for i, name := range []string{"archive", "orders"} {
			p := cluster.Partition{Leader: leader, Replicas: []cluster.BrokerID{1}, ISR: []cluster.BrokerID{1}, WriteRate: rates[i]}
			s.Topics = append(s.Topics, cluster.Topic{Name: name, MinISR: cluster.Known(1), Partitions: []cluster.Partition{p}})
		}
		return s
	}
	var m memory
	var v View
	var hidden cluster.Maybe[int64]
	m.advance(&v, at(1, cluster.Known[int64](0), cluster.Known[int64](2048)))
	m.advance(&v, at(1, hidden, hidden)) // the broker has crashed, and is still listed
	m.advance(&v, at(cluster.NoBroker, hidden, hidden))
	if got := v.Impact.Words(3).Topics; got != "orders (about 2 KiB/s), archive" {
		t.Error(got)
	}
}
