package kafka_test

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"ballast/cluster"
	"ballast/cluster/clustertest"
	"ballast/cluster/profile"
)

func TestReleaseAndRules(t *testing.T) {
	clustertest.RequireReal(t)
	name := os.Getenv(clustertest.Variable)
	want, known := map[string]cluster.Rules{
		"2.4.1-zk": {ZooKeeper: true, KeptMustSync: true, UncappedMinISR: true, IgnoresDefaultRate: true},
		"2.8.2-zk": {ZooKeeper: true, KeptMustSync: true, UncappedMinISR: true, IgnoresDefaultRate: true},
		"3.3.2":    {UncappedMinISR: true, IgnoresDefaultRate: true},
		"3.9.2-zk": {ZooKeeper: true, KeptMustSync: true},
		"3.9.2":    {KeptMustSync: true},
		"4.4.0":    {},
	}[name]
	if !known {
		t.Skipf("the rules of %s are not listed", name)
	}
	s := readUntil(t, connect(t, clustertest.Shared(t)), cluster.HealthQuery(), "a whole snapshot", whole)
	if s.Rules != want || s.Version != name[:3] || s.Broker(1).Version != s.Version || len(s.LogDirs) != len(s.Brokers) {
		t.Errorf("rules %+v, release %q, directories %+v", s.Rules, s.Version, s.LogDirs)
	}
}

// hidesRates reports a release that takes throttle rates for secrets.
func hidesRates() bool { return strings.HasPrefix(os.Getenv(clustertest.Variable), "2.4.") }

func TestDefaultRatesAreRead(t *testing.T) {
	client := connect(t, clustertest.Shared(t))
	rates := func(edit cluster.Edit) []cluster.SettingChange {
		return []cluster.SettingChange{
			{Resource: cluster.ClusterResource(), Name: cluster.LeaderRateKey, Edit: edit, Value: "7000000"},
			{Resource: cluster.BrokerResource(2), Name: cluster.LeaderRateKey, Edit: edit, Value: "9000000"},
		}
	}
	applied[cluster.ResourceErrors](t)(client.Alter(t.Context(), rates(cluster.Set)))
	defer func() { applied[cluster.ResourceErrors](t)(client.Alter(t.Context(), rates(cluster.Delete))) }()

	readUntil(t, client, cluster.Query{Want: cluster.Throttles}, "the rates", func(first *cluster.Snapshot) error {
		s := read(t, client, cluster.Query{Previous: first})
		if gap := s.Gap(cluster.Throttles); hidesRates() && gap != nil && strings.Contains(gap.Reason, "does not tell its rate") {
			return nil
		}
		if got := []int64{s.DefaultLeaderRate, s.DefaultFollowerRate, s.Broker(1).LeaderRate, s.Broker(2).LeaderRate}; !slices.Equal(got, []int64{7e6, 0, 0, 9e6}) {
			return fmt.Errorf("rates %v, gaps %v", got, s.Gaps)
		}
		return nil
	})
}

// The steps share a cluster, and each leaves it worse.
func TestHurtKafka(t *testing.T) {
	clustertest.RequireReal(t)
	c := clustertest.New(t, clustertest.Options{Brokers: 2, LogDirs: 2, Listeners: []clustertest.Listener{{Name: "OUTSIDE", Protocol: "PLAINTEXT"}}})
	id := cluster.PartitionID{Topic: c.Topic(t, [][]int32{{2}})}
	c.Topic(t, [][]int32{{1, 2}})
	inside := connect(t, c)

	t.Run("a broker stops", func(t *testing.T) {
		c.Stop(t, 2)
		defer c.Start(t, 2)
		readUntil(t, inside, cluster.HealthQuery(), "the loss to show", func(s *cluster.Snapshot) error {
			if _, p := s.Partition(id); !p.Leaderless() || s.Alive(2) || len(s.Gaps) > 0 {
				return fmt.Errorf("partition %+v, gaps %v", p, s.Gaps)
			}
			return nil
		})
	})

	t.Run("a broker lacks the listener", func(t *testing.T) {
		c.RestartWithoutListener(t, 2, "OUTSIDE")
		readUntil(t, inside, cluster.HealthQuery(), "the restart to end", whole)
		outside := open(t, profile.Plaintext("test", c.ListenerAddr("OUTSIDE", 1)))
		wantMissingListener(t, read(t, outside, cluster.HealthQuery()), 2, id)
	})

	t.Run("a directory fails", func(t *testing.T) {
		clustertest.RequireRelease(t, "3.9")
		path := c.FailLogDir(t, 2, id.Topic, 0)
		readUntil(t, inside, cluster.HealthQuery(), "the failure to show", func(s *cluster.Snapshot) error {
			_, p := s.Partition(id)
			if !slices.Contains(s.LogDirs, cluster.LogDir{Broker: 2, Path: path, Offline: true}) || !slices.Equal(p.OfflineReplicas, ids{2}) || !s.Answers(2) {
				return fmt.Errorf("directories %+v, partition %+v", s.LogDirs, p)
			}
			return nil
		})
	})

	t.Run("the quorum is lost", func(t *testing.T) {
		if c.ZooKeeper() {
			t.Skip("there is no quorum")
		}
		c.StopController(t)
		readUntil(t, inside, cluster.HealthQuery(), "the silence to show", func(s *cluster.Snapshot) error {
			if gap := s.Gap(cluster.Members); s.Controller.Known || gap == nil || !strings.Contains(gap.Reason, "the controller does not") {
				return fmt.Errorf("controller %v, gaps %v", s.Controller, s.Gaps)
			}
			return nil
		})
	})
}
