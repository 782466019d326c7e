package redpanda_test

import (
	"fmt"
	"net/http"
	"slices"
	"testing"
	"time"

	"ballast/cluster"
	"ballast/cluster/redpanda/internal/standin"
)

func TestDeadBrokersLeaveTheISR(t *testing.T) {
	widely(t, standin.Config{}, func(c *sim) {
		c.Stop(1)
		c.Stop(2)
		c.settle()
		t, s := c.t, c.read(c.client())
		equal(t, "dead broker's rack", s.Broker(2).Rack, "b")
		equal(t, "controller", s.Controller, cluster.Known(cluster.BrokerID(max(3, c.cfg.Controller))))
		h := s.Health()
		equal(t, "down", h.Brokers.Down, 2)
		equal(t, "offline", h.Partitions.Offline, cluster.Known(1))
		equal(t, "at the majority", h.Partitions.AtMinISR, cluster.Known(2))
		equal(t, "under-replicated", h.Partitions.UnderReplicated, cluster.Known(3))
		equal(t, "ISR", cluster.JoinIDs(s.Topic("orders").Partitions[1].ISR), "3,4")
		equal(t, "reasons that are said twice", fmt.Sprint(s.Server.Faults), "[]")
	})
}

func TestBrokerThatHasJustDiedIsNeverHealthy(t *testing.T) {
	widely(t, standin.Config{}, func(c *sim) {
		client := c.client()
		s := c.read(client)
		c.Stop(2)
		for range 15 {
			if s = c.query(client, cluster.Query{Want: poll, Previous: s}); s.Health().Healthy.Value {
				c.t.Fatalf("healthy at %s", s.TakenAt)
			}
			time.Sleep(time.Second)
		}
		wantFault(c.t, s, "1 broker down")
	})
}

func TestBrokerInRecoveryModeHoldsNoCopy(t *testing.T) {
	widely(t, standin.Config{}, func(c *sim) {
		c.RestartInRecoveryMode(1) // the first address, whose Metadata names no leader
		c.settle()
		t, client := c.t, c.client()
		first := c.query(client, cluster.HealthQuery())
		for _, s := range []*cluster.Snapshot{first, c.query(client, cluster.Query{Want: poll, Previous: first})} {
			wantFault(t, s, "broker 1 is in recovery mode")
			_, p := s.Partition(orders0)
			equal(t, "leader", p.Leader, 2)
			equal(t, "ISR", cluster.JoinIDs(p.ISR), "2,4")
			equal(t, "offline", s.Health().Partitions.Offline, cluster.Known(0))
			equal(t, "safe to stop a second", s.WhatIf([]cluster.BrokerID{2}).Safe, cluster.Known(false))
		}
	})
}

func TestLowDiskIsUnhealthy(t *testing.T) {
	onBothReleases(t, standin.Config{}, func(c *sim) {
		c.Fill(3, 1<<30)
		s := c.query(c.client(), cluster.HealthQuery())
		wantFault(c.t, s, "every broker rejects writes, since broker 3 has under 5")
		if c.cfg.Release == standin.New {
			wantFault(c.t, s, "Redpanda reports high_disk_usage_nodes (broker 3)")
		}
	})
}

func TestServersVerdictStandsForAnEmptyBrokerThatIsDown(t *testing.T) {
	simulate(t, standin.Config{Nodes: 6}, func(c *sim) {
		c.DeleteTopic("id_allocator")
		c.Stop(6)
		c.settle()
		wantFault(c.t, c.read(c.client()), "nodes_down (broker 6)")
	})
}

func TestLeaderlessListThatIsStaleDoesNotFlap(t *testing.T) {
	widely(t, standin.Config{}, func(c *sim) {
		t, client := c.t, c.client()
		c.DropLeader("orders", 0, 2*time.Second)
		s := c.read(client)
		for _, topics := range [][]string{nil, {"orders"}} {
			equal(t, "offline, although Metadata names the former leader", c.query(client, cluster.Query{Topics: topics}).Health().Partitions.Offline, cluster.Known(1))
		}
		time.Sleep(3 * time.Second)
		for _, want := range []cluster.Detail{poll, cluster.Everything, poll} {
			s = c.query(client, cluster.Query{Want: want, Previous: s})
			equal(t, "offline after the election", s.Health().Partitions.Offline, cluster.Known(0))
			wantFault(t, s, "leaderless_partitions (as of up to 10 s ago)")
		}
		c.settle()
		wantHealthy(t, c.read(client))
	})
}

func TestDisabledPartitionIsNamed(t *testing.T) {
	onBothReleases(t, standin.Config{}, func(c *sim) {
		c.Disable("orders", 0)
		client := c.client()
		first := c.read(client)
		for _, s := range []*cluster.Snapshot{first, c.query(client, cluster.Query{Want: poll, Previous: first})} {
			equal(c.t, "disabled", fmt.Sprint(s.Server.Disabled), "[orders:0]")
			equal(c.t, "offline", s.Health().Partitions.Offline, cluster.Known(1))
			wantFault(c.t, s, "rpk cluster partitions enable")
		}
	})
}

func TestReplicaThatIsBehindIsNamedWithItsLag(t *testing.T) {
	for name, fall := range map[string]func(*standin.Cluster, string, int32, int32){"recovering": (*standin.Cluster).Lag, "silent": (*standin.Cluster).Mute} {
		t.Run(name, func(t *testing.T) {
			onBothReleases(t, standin.Config{}, func(c *sim) {
				t, client := c.t, c.client()
				fall(c.Cluster, "orders", 0, 2)
				fall(c.Cluster, "orders", 2, 5)
				c.move(client, orders2, 4, 5, 3)
				s := c.read(client)
				for id, behind := range map[cluster.PartitionID]cluster.BrokerID{orders0: 2, orders2: 5} {
					_, p := s.Partition(id)
					equal(t, "ISR of "+id.String(), cluster.JoinIDs(p.ISR), cluster.JoinIDs(cluster.Without(p.Origin(), behind)))
					equal(t, "lag", p.Lag(behind), cluster.Known[int64](standin.LagRecords))
				}
				equal(t, "under-replicated", s.Health().Partitions.UnderReplicated, cluster.Known(2))
			})
		})
	}
}

func TestReplicaThatIsBehindCountsEvenIfItCannotBeNamed(t *testing.T) {
	simulate(t, standin.Config{}, func(c *sim) {
		c.Lag("orders", 0, 2)
		c.Fail("/v1/debug/", http.StatusNotFound)
		s := c.read(c.client())
		_, p := s.Partition(orders0)
		equal(c.t, "sync", p.Sync, cluster.SyncBehind)
		equal(c.t, "lag known", p.Lag(2).Known, false)
		equal(c.t, "under-replicated", s.Health().Partitions.UnderReplicated, cluster.Known(1))
	})
}

func TestTopicInFocusShowsEveryReplicasLag(t *testing.T) {
	simulate(t, standin.Config{}, func(c *sim) {
		_, p := c.query(c.client(), cluster.Query{Want: cluster.Lag, Focus: []string{"orders"}}).Partition(orders0)
		equal(c.t, "lag", p.Lag(4), cluster.Known[int64](0))
	})
}

func TestCountPastTheOverviewsListIsTheServers(t *testing.T) {
	onBothReleases(t, standin.Config{}, func(c *sim) {
		client := c.client()
		c.AddTopic("wide", 100*mib, slices.Repeat([][]int32{{1, 2, 3}}, 200)...)
		var moves []cluster.Assignment
		for id := range int32(200) {
			c.Lag("wide", id, 3)
			moves = append(moves, cluster.Assignment{PartitionID: cluster.PartitionID{Topic: "wide", Partition: id}, Replicas: []cluster.BrokerID{1, 5, 3}})
		}
		_, err := client.Reassign(c.t.Context(), moves[:50])
		check(c.t, err)
		s := c.read(client)
		equal(c.t, "moving", s.Health().Partitions.Moving, cluster.Known(50))
		equal(c.t, "under-replicated", s.Health().Partitions.UnderReplicated, cluster.Known(200))
		equal(c.t, "a partition past the cut", s.Topic("wide").Partitions[199].Sync, cluster.SyncUnknown)
	})
}

func TestStatusTakesSecondsWhileAPeerHangs(t *testing.T) {
	widely(t, standin.Config{}, func(c *sim) {
		c.Hang(1)
		c.settle()
		started := time.Now()
		s := c.query(c.client(), cluster.HealthQuery())
		if took := time.Since(started); took > 10*time.Second {
			c.t.Errorf("took %s", took)
		}
		wantFault(c.t, s, "no_health_report")
		wantFault(c.t, s, "1 broker down")
		equal(c.t, "offline", s.Health().Partitions.Offline.Value, 0)
	})
}
