package cluster_test

import (
	"slices"
	"testing"
	"time"

	"ballast/cluster"
)

func withVoters(alive ...bool) *cluster.Snapshot {
	s := &cluster.Snapshot{Controller: cluster.Known(cluster.BrokerID(1))}
	for i, up := range alive {
		id := cluster.BrokerID(i + 1)
		s.Voters, s.Brokers = append(s.Voters, cluster.Voter{ID: id, Alive: up}), append(s.Brokers, cluster.Broker{ID: id, Alive: up})
	}
	return s
}

func TestHowManyVotersCanBeLost(t *testing.T) {
	silent, lost, unread := withVoters(true, true, true), withVoters(), withVoters(true, true, true)
	silent.Brokers[2].Unreachable, lost.Controller, unread.Controller = "refused", cluster.Known(cluster.NoBroker), cluster.Maybe[cluster.BrokerID]{}
	for name, c := range map[string]struct {
		snapshot *cluster.Snapshot
		canLose  cluster.Maybe[int]
		whole    cluster.Maybe[bool]
	}{
		"one":                  {withVoters(true), cluster.Known(0), cluster.Known(true)},
		"three":                {withVoters(true, true, true), cluster.Known(1), cluster.Known(true)},
		"four":                 {withVoters(true, true, true, true), cluster.Known(1), cluster.Known(true)},
		"four of five":         {withVoters(true, true, true, true, false), cluster.Known(1), cluster.Known(false)},
		"one that just died":   {silent, cluster.Known(0), cluster.Maybe[bool]{}},
		"no controller":        {lost, cluster.Known(0), cluster.Known(false)},
		"no answer about them": {snapshot: unread},
		"no voters named":      {snapshot: withVoters()},
	} {
		if whole, summary := c.snapshot.QuorumVerdict(); c.snapshot.Quorum().CanLose != c.canLose || whole != c.whole {
			t.Errorf("%s: can lose %v, and whole is %v: %s", name, c.snapshot.Quorum().CanLose, whole, summary)
		}
	}
}

func TestABrokerThatFetchesMetadataIsStarting(t *testing.T) {
	s := withVoters(true, false, false)
	s.MetadataLog.Replicas = []cluster.MetadataReplica{
		{ID: 1, SinceFetch: cluster.Known(time.Duration(0))}, {ID: 2, SinceFetch: cluster.Known(400 * time.Millisecond)}, {ID: 3, SinceFetch: cluster.Known(time.Minute)},
	}
	if s.Starting(1) || !s.Starting(2) || s.Starting(3) {
		t.Errorf("starting: %t, %t and %t", s.Starting(1), s.Starting(2), s.Starting(3))
	}
}

func TestARestartingBrokerIsNotDown(t *testing.T) {
	before, after := withVoters(true, true, true), withVoters(true, true, false)
	after.Restarting = []cluster.BrokerID{3}
	h := after.Health()
	if h.Healthy != cluster.Known(false) || h.Brokers != (cluster.BrokerCounts{Alive: 2, Restarting: 1}) || !slices.Equal(h.Faults, []string{"broker 3 is restarting"}) {
		t.Errorf("the health is %+v", h)
	}
	if events := slices.Collect(cluster.Changes(before, after)); len(events) != 1 || events[0].Kind != cluster.NodeRestarting {
		t.Errorf("the events are %v", events)
	}
}
