package redpanda_test

import (
	"context"
	"encoding/pem"
	"os"
	"slices"
	"strings"
	"testing"

	"ballast/cluster"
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
	c := start(t, standin.Config{})
	kafka := &fixedKafka{snapshot: &cluster.Snapshot{ClusterID: "kafka"}}
	client := redpanda.New(kafka, redpanda.Options{Admin: connection(t, c).Admin})
	equal(t, "snapshot", read(t, client), kafka.snapshot)
	wantError(t, client.Drain(t.Context(), 1), cluster.ErrUnsupported, "only Redpanda")
	equal(t, "Kafka reads", kafka.reads, 1)
	equal(t, "Admin API calls", len(c.Calls()), 0)
}

func TestHealthyCluster(t *testing.T) {
	c := start(t, standin.Config{})
	s := read(t, clientOf(t, connection(t, c)))
	equal(t, "product", s.Product(), "Redpanda 24.3.2")
	equal(t, "healthy", s.Health().Healthy, cluster.Known(true))
	equal(t, "gaps", len(s.Gaps), 0)
	equal(t, "can elect", s.Can(cluster.Electing), true)
	equal(t, "voters", len(s.Voters), 5)
	equal(t, "rack aware", s.RackAware, cluster.Known(false))
	b := s.Broker(4)
	equal(t, "cores", b.Cores, cluster.Known(8))
	equal(t, "the data disk, not the cache", b.DiskTotal, cluster.Known[int64](100<<30))
	equal(t, "bytes, the hidden partition's too but not the cloud's", s.Loads()[4].Bytes, cluster.Known[int64](1200*mib+4096))
	if hidden := s.Topic("kafka_internal/id_allocator"); hidden == nil || !hidden.Internal {
		t.Errorf("hidden topic = %+v", hidden)
	}
}

func TestDeadBrokersLeaveTheISR(t *testing.T) {
	c := start(t, standin.Config{})
	c.Stop(1)
	c.Stop(2)
	s := read(t, clientOf(t, connection(t, c)))
	equal(t, "dead broker's rack", s.Broker(2).Rack, "b")
	equal(t, "controller", s.Controller, cluster.Known[cluster.BrokerID](3))
	h := s.Health()
	equal(t, "down", h.Brokers.Down, 2)
	equal(t, "offline", h.Partitions.Offline, cluster.Known(1))
	equal(t, "at the majority", h.Partitions.AtMinISR, cluster.Known(2))
	equal(t, "under-replicated", h.Partitions.UnderReplicated, cluster.Known(3))
	equal(t, "ISR", cluster.JoinIDs(s.Topic("orders").Partitions[1].ISR), "3,4")
}

func TestFormerLeaderIsNotShown(t *testing.T) {
	c := start(t, standin.Config{})
	c.DropLeader("orders", 0)
	client := clientOf(t, connection(t, c))
	for _, topics := range [][]string{nil, {"orders"}} {
		s, err := client.Read(t.Context(), cluster.Query{Topics: topics})
		check(t, err)
		equal(t, "offline", s.Health().Partitions.Offline, cluster.Known(1))
	}
}

func TestLaggingReplica(t *testing.T) {
	for name, want := range map[string]struct {
		sparse bool
		sync   cluster.Sync
		isr    string
	}{
		"is named where the server tells": {false, cluster.SyncKnown, "1,4"},
		"is still counted where not":      {true, cluster.SyncBehind, "1,2,4"},
	} {
		t.Run(name, func(t *testing.T) {
			c := start(t, standin.Config{Sparse: want.sparse})
			c.Lag("orders", 0, 2)
			s := read(t, clientOf(t, connection(t, c)))
			_, p := s.Partition(orders0)
			equal(t, "sync", p.Sync, want.sync)
			equal(t, "ISR", cluster.JoinIDs(p.ISR), want.isr)
			equal(t, "under-replicated", s.Health().Partitions.UnderReplicated, cluster.Known(1))
		})
	}
}

func TestOverviewCutShort(t *testing.T) {
	for name, want := range map[string]cluster.Maybe[int]{"with counts": cluster.Known(200), "without": {}} {
		t.Run(name, func(t *testing.T) {
			c := start(t, standin.Config{Sparse: !want.Known})
			c.AddTopic("wide", mib, slices.Repeat([][]int32{{1, 2, 3}}, 200)...)
			for id := range int32(200) {
				c.Lag("wide", id, 3)
			}
			s := read(t, clientOf(t, connection(t, c)))
			equal(t, "under-replicated", s.Health().Partitions.UnderReplicated, want)
			equal(t, "healthy", s.Health().Healthy, cluster.Known(false))
			equal(t, "a partition past the cut", s.Topic("wide").Partitions[199].Sync, cluster.SyncUnknown)
		})
	}
}

func TestMoveShowsItsSourceAndProgress(t *testing.T) {
	c := start(t, standin.Config{})
	client := clientOf(t, connection(t, c))
	failed, err := client.Reassign(t.Context(), []cluster.Assignment{{PartitionID: orders0, Replicas: []cluster.BrokerID{1, 2, 3}}})
	check(t, err)
	check(t, failed[orders0])
	c.Step()
	s, err := client.Read(t.Context(), cluster.Query{})
	check(t, err)
	_, p := s.Partition(orders0)
	equal(t, "replicas", cluster.JoinIDs(p.Replicas), "1,2,3,4")
	equal(t, "ISR", cluster.JoinIDs(p.ISR), "1,2,4")
	equal(t, "copied", p.Log(3).Size, cluster.Known[int64](standin.DefaultRate))
	equal(t, "size", p.Size, cluster.Known[int64](400*mib))
	equal(t, "healthy, although the server counts the copy as behind", s.Health().Healthy, cluster.Known(true))
}

func TestCheapPollsKeepHiddenTopicsWithoutListingAll(t *testing.T) {
	c := start(t, standin.Config{})
	client := clientOf(t, connection(t, c))
	first := read(t, client)
	c.DeleteTopic("orders")
	c.Stop(3)
	before := len(c.Calls())
	s, err := client.Read(t.Context(), cluster.Query{Want: cluster.Moves | cluster.Members | cluster.Lag, Previous: first})
	check(t, err)
	if calls := c.Calls()[before:]; slices.Contains(calls, "GET /v1/cluster/partitions") {
		t.Errorf("calls = %v", calls)
	}
	equal(t, "topics", len(s.Topics), 1)
	equal(t, "new leader", s.Topics[0].Partitions[0].Leader, 4)
	equal(t, "size", s.Topics[0].Size(), cluster.Known[int64](4096))
	equal(t, "rack aware", s.RackAware, first.RackAware)
	equal(t, "down since", s.Broker(3).DownSince, s.TakenAt)
	equal(t, "the earlier snapshot's voter", first.Voters[2].Alive, true)
}

func TestOmittedFieldsAreUnknown(t *testing.T) {
	c := start(t, standin.Config{Sparse: true})
	s := read(t, clientOf(t, connection(t, c)))
	equal(t, "product", s.Product(), "Redpanda")
	equal(t, "disk known", s.Broker(1).DiskTotal.Known, false)
	equal(t, "hidden size known", s.Topic("kafka_internal/id_allocator").Size().Known, false)
	equal(t, "healthy", s.Health().Healthy, cluster.Known(true))
}

func TestUnusableAdminAPILeavesHealthUnknown(t *testing.T) {
	c := start(t, standin.Config{Auth: true})
	other := standin.Start(t, standin.Config{ID: "staging"})
	stopped := standin.Start(t, standin.Config{Nodes: 1})
	stopped.Stop(1)
	for words, pairs := range map[string][]string{
		"--admin-api 127.0.0.1:9644":          {"admin.hosts="},
		"check admin.username":                {"admin.username=admin", "admin.password=wrong-secret"},
		"belongs to cluster redpanda.staging": {"admin.hosts=" + other.AdminURLs()[0]},
		"no answer from the Admin API at":     {"admin.hosts=" + stopped.AdminURLs()[0]},
		"does not speak TLS":                  {"admin.hosts=" + strings.Replace(c.AdminURLs()[0], "http", "https", 1)},
	} {
		s := read(t, clientOf(t, connection(t, c, pairs...)))
		if gap := s.Gap(cluster.Members); gap == nil || !strings.Contains(gap.Reason, words) || strings.Contains(gap.Reason, "secret") {
			t.Errorf("gap = %+v, want %q", gap, words)
		}
		equal(t, words+": can use the Admin API", s.Can(cluster.AdminAPI) || s.Can(cluster.Electing), false)
		equal(t, words+": health known", s.Health().Healthy.Known, false)
		equal(t, words+": under-replication known", s.Health().Partitions.UnderReplicated.Known, false)
		equal(t, words+": partitions", s.PartitionCount(), 3)
	}
}

func TestPlainUserOverTLSMayLookButNotChange(t *testing.T) {
	c := start(t, standin.Config{Auth: true, TLS: true})
	ca := t.TempDir() + "/ca.pem"
	check(t, os.WriteFile(ca, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: c.Certificate()}), 0o600))
	client := clientOf(t, connection(t, c, append(login("reader"), "admin.ssl.ca.location="+ca)...))
	s := read(t, client)
	equal(t, "healthy", s.Health().Healthy, cluster.Known(true))
	equal(t, "rack awareness known", s.RackAware.Known, false)
	if gap := s.Gap(cluster.Everything); gap == nil || !gap.Denied {
		t.Errorf("gap = %+v, want a denial", gap)
	}
	wantError(t, client.Drain(t.Context(), 4), cluster.ErrDenied, "superusers")
	wantError(t, clientOf(t, connection(t, c)).Drain(t.Context(), 4), cluster.ErrUnreachable, "trust store")
}

func TestRemovedBrokerIsNeitherListedNorBelieved(t *testing.T) {
	c := start(t, standin.Config{})
	client := clientOf(t, connection(t, c))
	first := read(t, client)
	check(t, client.Drain(t.Context(), 1)) // the first address, which goes on answering
	for range 10 {
		c.Step()
	}
	s, err := client.Read(t.Context(), cluster.Query{Want: cluster.Everything, Previous: first})
	check(t, err)
	equal(t, "broker 1", s.Broker(1), nil)
	equal(t, "healthy", s.Health().Healthy, cluster.Known(true))
}

func TestDeniedLogDirsDoNotLookLikeEmptyBrokers(t *testing.T) {
	c := start(t, standin.Config{DenyLogDirs: true})
	s := read(t, clientOf(t, connection(t, c, "admin.hosts=")))
	equal(t, "storage known", s.Broker(4).Stored.Known, false)
	if gap := s.Gap(cluster.Sizes); gap == nil || !gap.Denied {
		t.Errorf("gap = %+v, want a denial", gap)
	}
}
