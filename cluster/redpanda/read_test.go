package redpanda_test

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"testing"
	"time"

	"ballast/cluster"
	"ballast/cluster/kafka"
	"ballast/cluster/redpanda"
	"ballast/cluster/redpanda/internal/standin"
)

type fixedKafka struct {
	redpanda.Kafka
	snapshot *cluster.Snapshot
	reads    int
}

func (k *fixedKafka) Read(context.Context, cluster.Query) (*cluster.Snapshot, error) {
	k.reads++
	return k.snapshot, nil
}

func TestKafkaPassesThroughUntouched(t *testing.T) {
	simulate(t, standin.Config{}, func(c *sim) {
		kafka := &fixedKafka{snapshot: &cluster.Snapshot{ClusterID: "kafka"}}
		client := redpanda.New(kafka, redpanda.Options{Admin: c.connection().Admin, Dial: c.network.Dial})
		equal(c.t, "snapshot", c.read(client), kafka.snapshot)
		wantError(c.t, client.Drain(c.t.Context(), 1), cluster.ErrUnsupported, "only Redpanda")
		equal(c.t, "Kafka reads", kafka.reads, 1)
		equal(c.t, "Admin API calls", len(c.Calls()), 0)
	})
}

func TestHealthyCluster(t *testing.T) {
	everywhere(t, standin.Config{}, func(c *sim) {
		t, s := c.t, c.read(c.client())
		wantHealthy(t, s)
		equal(t, "product", s.Product(), "Redpanda "+string(c.cfg.Release))
		equal(t, "gaps", fmt.Sprint(s.Gaps), "[]")
		equal(t, "controller", s.Controller, cluster.Known(cluster.BrokerID(c.cfg.Controller)))
		equal(t, "can elect", s.Can(cluster.Electing), true)
		equal(t, "voters", len(s.Voters), 5)
		equal(t, "rack aware", s.RackAware, cluster.Known(false))
		equal(t, "balancer", s.Server.Balancer.Status, cluster.BalancerReady)
		equal(t, "cores", s.Broker(4).Cores, cluster.Known(8))
		equal(t, "the data disk, not the cache", s.Broker(4).DiskTotal, cluster.Known[int64](100<<30))
		equal(t, "bytes, the hidden partition's too but not the cloud's", s.Loads()[4].Bytes, cluster.Known[int64](1200*mib+4096))
		equal(t, "directories", len(s.LogDirs), 5)
		equal(t, "directory", s.LogDirs[3], cluster.LogDir{Broker: 4, Path: "/var/lib/redpanda/data", Total: s.Broker(4).DiskTotal, Free: s.Broker(4).DiskFree})
		if topic, p := s.Partition(hidden0); p == nil || !topic.Internal || p.Leader != 3 {
			t.Errorf("hidden topic = %+v", topic)
		}
		equal(t, "safe to stop one", s.WhatIf([]cluster.BrokerID{1}).Safe, cluster.Known(true))
		equal(t, "safe to lose a majority", s.WhatIf([]cluster.BrokerID{1, 2}).Safe, cluster.Known(false))
	})
}

func TestMoveShowsItsSourceAndProgress(t *testing.T) {
	widely(t, standin.Config{}, func(c *sim) {
		t, client := c.t, c.client()
		c.move(client, orders0, 1, 2, 3)
		time.Sleep(time.Second)
		s := c.query(client, cluster.Query{})
		_, p := s.Partition(orders0)
		equal(t, "replicas", cluster.JoinIDs(p.Replicas), "1,2,3,4")
		equal(t, "ISR", cluster.JoinIDs(p.ISR), "1,2,4")
		equal(t, "copied", p.Log(3).Size, cluster.Known[int64](standin.DefaultRate))
		equal(t, "size", p.Size, cluster.Known[int64](400*mib))
		wantHealthy(t, s)
	})
}

func TestVoterThatRecoversIsNotTakenForAMovesProgress(t *testing.T) {
	onBothReleases(t, standin.Config{}, func(c *sim) {
		client := c.client()
		c.Lag("orders", 0, 2)
		c.move(client, orders0, 1, 2, 3)
		time.Sleep(time.Second)
		_, p := c.query(client, cluster.Query{}).Partition(orders0)
		equal(c.t, "copied", p.Log(3).Size, cluster.Known[int64](standin.DefaultRate))
		equal(c.t, "ISR", cluster.JoinIDs(p.ISR), "1,4")
	})
}

func TestCheapPollsKeepHiddenTopicsWithoutListingAll(t *testing.T) {
	onBothReleases(t, standin.Config{}, func(c *sim) {
		t, client := c.t, c.client()
		first := c.read(client)
		c.DeleteTopic("orders")
		c.Stop(3)
		c.settle()
		before := len(c.Calls())
		s := c.query(client, cluster.Query{Want: poll, Previous: first})
		if calls := c.Calls()[before:]; slices.ContainsFunc(calls, func(call standin.Call) bool { return call.What == "GET /v1/cluster/partitions" }) {
			t.Errorf("calls = %v", calls)
		}
		equal(t, "topics", len(s.Topics), 1)
		equal(t, "new leader", s.Topics[0].Partitions[0].Leader, 4)
		equal(t, "size", s.Topics[0].Size(), cluster.Known[int64](4096))
		equal(t, "rack aware", s.RackAware, first.RackAware)
		equal(t, "default RF", s.Server.DefaultRF, cluster.Known(1))
		equal(t, "down since", s.Broker(3).DownSince, s.TakenAt)
		equal(t, "the earlier snapshot's voter", first.Voters[2].Alive, true)
	})
}

func TestFailedCallChangesNoFact(t *testing.T) {
	for _, path := range []string{"/v1/brokers", "/v1/cluster/health_overview", "/v1/cluster/partitions", "/v1/partitions/", "/v1/"} {
		t.Run(path, func(t *testing.T) {
			simulate(t, standin.Config{}, func(c *sim) {
				t, client := c.t, c.client()
				c.RefusePlacement("no room")
				check(t, client.Drain(t.Context(), 4))
				first := c.read(client)
				c.Fail(path, http.StatusGatewayTimeout)
				s := c.query(client, cluster.Query{Want: cluster.Everything, Previous: first})
				equal(t, "membership", s.Broker(4).Membership, cluster.Draining)
				equal(t, "partitions", s.PartitionCount(), first.PartitionCount())
				if path == "/v1/partitions/" { // it lists the open moves, on which health does not depend
					equal(t, "moves known", s.Health().Partitions.Moving.Known, false)
				} else {
					equal(t, "health known", s.Health().Healthy.Known, false)
				}
				equal(t, "has a gap", len(s.Gaps) > 0, true)
			})
		})
	}
}

func TestSettingsThatPlansNeed(t *testing.T) {
	simulate(t, standin.Config{Auth: true}, func(c *sim) {
		c.AddTopic("pinned", mib, []int32{1, 2, 3})
		c.AddTopic("ordered", mib, []int32{1, 2, 3})
		c.Pin("pinned", "racks:b, c")
		c.Pin("ordered", "ordered_racks:c,a")
		c.Set("kafka_noproduce_topics", []string{"ledger"})
		got := c.read(c.client(login("admin")...)).Server
		equal(c.t, "pins", fmt.Sprint(got.LeaderRacks), "map[ordered:[c] pinned:[b c]]")
		equal(c.t, "protected", fmt.Sprint(got.Protected), "[__consumer_offsets _redpanda.audit_log _schemas ledger]")
		equal(c.t, "mode", got.Balancer.Mode, "node_add")

		c.Set("default_leaders_preference", "racks:a")
		got = c.read(c.client(login("reader")...)).Server
		equal(c.t, "the cluster's pin, as a plain user sees it", fmt.Sprint(got.LeaderRacks["orders"]), "[a]")
		equal(c.t, "protected by default", slices.Contains(got.Protected, "_schemas"), true)
		equal(c.t, "default RF known", got.DefaultRF.Known, false)
	})
}

func TestDeniedLogDirsDoNotLookLikeEmptyBrokers(t *testing.T) {
	simulate(t, standin.Config{DenyLogDirs: true}, func(c *sim) {
		s := c.read(c.client("admin.hosts="))
		equal(c.t, "storage known", s.Broker(4).Stored.Known, false)
		if gap := s.Gap(cluster.Sizes); gap == nil || !gap.Denied {
			c.t.Errorf("gap = %+v, want a denial", gap)
		}
	})
}

// Client finds this method at run time, so nothing else would notice its loss.
var _ interface{ Prefer(cluster.BrokerID) } = (*kafka.Client)(nil)
