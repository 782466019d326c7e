package kafka_test

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"net"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/twmb/franz-go/pkg/kmsg"

	"ballast/cluster"
	"ballast/cluster/clustertest"
	"ballast/cluster/kafka"
	"ballast/cluster/profile"
)

func TestMain(m *testing.M) { clustertest.Main(m) }

type ids = []cluster.BrokerID

func connect(t *testing.T, c *clustertest.Cluster, adjust ...func(*profile.Connection)) *kafka.Client {
	t.Helper()
	return open(t, profile.Plaintext("test", c.Bootstrap()...), adjust...)
}

func open(t *testing.T, conn *profile.Connection, adjust ...func(*profile.Connection)) *kafka.Client {
	t.Helper()
	for _, f := range adjust {
		f(conn)
	}
	client, err := kafka.New(conn)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(client.Close)
	return client
}

// readUntil reads until check accepts the snapshot, and returns that one.
func readUntil(t *testing.T, client *kafka.Client, q cluster.Query, what string, check func(*cluster.Snapshot) error) *cluster.Snapshot {
	t.Helper()
	var s *cluster.Snapshot
	clustertest.Eventually(t, what, func() (err error) {
		if s, err = client.Read(t.Context(), q); err != nil {
			return err
		}
		return check(s)
	})
	return s
}

func whole(s *cluster.Snapshot) error {
	if h := s.Health(); len(s.Gaps) > 0 || h.Healthy != cluster.Known(true) {
		return fmt.Errorf("gaps %v, health %+v", s.Gaps, h)
	}
	return nil
}

func applied[M ~map[K]error, K comparable](t *testing.T) func(M, error) {
	return func(failed M, err error) {
		t.Helper()
		if err != nil || len(failed) > 0 {
			t.Fatalf("failed: %v, %v", failed, err)
		}
	}
}

func TestReadsEverything(t *testing.T) {
	c := clustertest.Shared(t)
	own := c.Topic(t, [][]int32{{1, 2, 3}, {4, 3, 2}}, "min.insync.replicas=2")
	inherits := c.Topic(t, [][]int32{{5, 1}})
	c.Fill(t, own, 100_000)

	s := readUntil(t, connect(t, c), cluster.Query{Want: cluster.Everything, Focus: []string{own}}, "a whole snapshot", whole)

	if want := cluster.BrokerID(c.Controller(t)); s.Controller != cluster.Known(want) {
		t.Errorf("controller %v, want %d", s.Controller, want)
	}
	if s.Can(cluster.ControllerQuorum) == c.ZooKeeper() || s.Can(cluster.Cordoning) != (!c.Real() || s.Version >= "4.3") {
		t.Errorf("rules %+v, lacks %v", s.Rules, s.Lacks)
	}
	if c.Real() && s.Version == "" {
		t.Error("the release is unknown")
	}
	for _, id := range c.IDs() {
		b := s.Broker(cluster.BrokerID(id))
		if !b.Alive || b.Rack != c.Rack(id) || b.Address() != c.Addr(id) || (b.DiskFree.Value > 0) != (!c.Real() || s.Version >= "3.3") || !b.Stored.Known {
			t.Errorf("broker %+v", b)
		}
	}
	if topic := s.Topic(inherits); topic.MinISR != cluster.Known(1) || topic.MinISRSource == cluster.FromTopic || topic.Settings != nil {
		t.Errorf("inheriting topic %+v", topic)
	}
	topic := s.Topic(own)
	if topic.MinISR != cluster.Known(2) || topic.MinISRSource != cluster.FromTopic || len(topic.Settings) < 5 {
		t.Errorf("overriding topic %+v", topic)
	}
	p := topic.Partition(1)
	if p.Leader != 4 || !slices.Equal(p.Replicas, ids{4, 3, 2}) || p.Size.Value < 100_000 || p.HighWatermark.Value <= 0 {
		t.Errorf("partition %+v", p)
	}
	if p.Lag(2) != cluster.Known[int64](0) || p.Log(2).Size != p.Size {
		t.Errorf("logs %+v", p.Logs)
	}
}

func TestCarriesCostlyFactsOver(t *testing.T) {
	c := clustertest.Shared(t)
	old := c.Topic(t, [][]int32{{1, 2}}, "min.insync.replicas=2")
	c.Fill(t, old, 10_000)
	client := connect(t, c)
	first := readUntil(t, client, cluster.Query{Want: cluster.Everything, Focus: []string{old}}, "a whole snapshot", whole)
	young := c.Topic(t, [][]int32{{1, 2}})

	s := readUntil(t, client, cluster.Query{Want: cluster.Moves, Previous: first}, "a whole snapshot", whole)

	p := s.Topic(old).Partition(0)
	if p.Size != first.Topic(old).Partition(0).Size || s.Topic(old).MinISR != cluster.Known(2) || s.SizedAt != first.SizedAt {
		t.Errorf("not carried over: %+v", s.Topic(old))
	}
	if p.Log(1).End.Known || !first.Topic(old).Partition(0).Log(1).End.Known {
		t.Error("a log end belongs to the snapshot that read it, and to no other")
	}
	if topic := s.Topic(young); !topic.MinISR.Known || topic.Size().Known {
		t.Errorf("a new topic has its configs read and no size yet: %+v", topic)
	}
}

func TestDeadBrokerKeepsItsRack(t *testing.T) {
	c := clustertest.Shared(t)
	name := c.Topic(t, [][]int32{{1, 3}}, "min.insync.replicas=2")
	c.Topic(t, [][]int32{{3}})
	client := connect(t, c)
	before := readUntil(t, client, cluster.Query{Want: cluster.Everything}, "a whole snapshot", whole)
	c.Stop(t, 3)

	s := readUntil(t, client, cluster.Query{Want: cluster.Everything, Previous: before}, "the loss to show", func(s *cluster.Snapshot) error {
		if h := s.Health(); h.Brokers.Down != 1 || h.Partitions.Offline != cluster.Known(1) || h.Partitions.UnderMinISR != cluster.Known(2) {
			return fmt.Errorf("%+v", h)
		}
		return nil
	})

	if b := s.Broker(3); b.Rack != c.Rack(3) || b.DownSince.IsZero() || b.DiskTotal.Known {
		t.Errorf("dead broker %+v", b)
	}
	if elr := s.Topic(name).Partition(0).ELR; s.Can(cluster.EligibleList) && !slices.Equal(elr, ids{3}) {
		t.Errorf("ELR %v, want 3", elr)
	}
	failed, err := client.Alter(t.Context(), []cluster.SettingChange{{Resource: cluster.BrokerResource(3), Name: cluster.LeaderRateKey, Edit: cluster.Delete}})
	if err != nil || !errors.Is(failed[cluster.BrokerResource(3)], cluster.ErrUnreachable) {
		t.Errorf("changing a dead broker: %v, %v", failed, err)
	}
}

func TestMoveIsNotUnderReplication(t *testing.T) {
	if hidesRates() {
		t.Skip("a snapshot of a throttled broker has a gap on this release")
	}
	c := clustertest.Shared(t)
	name := c.Topic(t, [][]int32{{1, 2}}, "leader.replication.throttled.replicas=*", "follower.replication.throttled.replicas=*")
	c.Fill(t, name, 8<<20)
	client, id := connect(t, c), cluster.PartitionID{Topic: name}
	throttle := func(edit cluster.Edit) {
		applied[cluster.ResourceErrors](t)(client.Alter(context.Background(), []cluster.SettingChange{
			{Resource: cluster.BrokerResource(4), Name: cluster.FollowerRateKey, Edit: edit, Value: "1024"},
		}))
	}
	throttle(cluster.Set)
	defer throttle(cluster.Delete)
	readUntil(t, client, cluster.Query{Want: cluster.Throttles}, "the throttle", func(s *cluster.Snapshot) error {
		if rate := s.Broker(4).FollowerRate; rate != 1024 {
			return fmt.Errorf("rate %d", rate)
		}
		return nil
	})

	applied[cluster.PartitionErrors](t)(client.Reassign(t.Context(), []cluster.Assignment{{PartitionID: id, Replicas: ids{1, 4}}}))

	s := readUntil(t, client, cluster.Query{Want: cluster.Everything}, "the copy", func(s *cluster.Snapshot) error {
		if _, p := s.Partition(id); p.Move == nil || !p.Log(4).End.Known {
			return fmt.Errorf("%+v", p)
		}
		return whole(s)
	})
	if _, p := s.Partition(id); !slices.Equal(p.Target(), ids{1, 4}) || !slices.Equal(p.Origin(), ids{1, 2}) || p.Lag(4).Value == 0 {
		t.Errorf("moving partition %+v", p)
	}
	applied[cluster.PartitionErrors](t)(client.CancelMoves(t.Context(), []cluster.PartitionID{id}))
	missing := cluster.PartitionID{Topic: name, Partition: 9}
	failed, err := client.CancelMoves(t.Context(), []cluster.PartitionID{id, missing})
	if err != nil || !errors.Is(failed[id], cluster.ErrNotMoving) || failed[missing] == nil {
		t.Errorf("second cancel: %v, %v", failed, err)
	}
}

func TestEmptyListsChangeNothing(t *testing.T) {
	c := clustertest.Shared(t)
	name := c.Topic(t, [][]int32{{1, 2}})
	client, id := connect(t, c), cluster.PartitionID{Topic: name}
	leader := func(want cluster.BrokerID) func(*cluster.Snapshot) error {
		return func(s *cluster.Snapshot) error {
			if _, p := s.Partition(id); p.Leader != want || p.Replicas[0] != 2 {
				return fmt.Errorf("%+v", p)
			}
			return nil
		}
	}
	if _, err := client.Reassign(t.Context(), []cluster.Assignment{{PartitionID: id}}); err == nil {
		t.Error("an assignment without replicas was sent, which cancels")
	}
	applied[cluster.PartitionErrors](t)(client.Reassign(t.Context(), []cluster.Assignment{{PartitionID: id, Replicas: ids{2, 1}}}))
	applied[cluster.PartitionErrors](t)(client.ElectPreferred(t.Context(), nil))
	readUntil(t, client, cluster.Query{}, "the reorder alone", leader(1))

	for range 2 { // the second election is not needed, which is no error
		applied[cluster.PartitionErrors](t)(client.ElectPreferred(t.Context(), []cluster.PartitionID{id}))
		readUntil(t, client, cluster.Query{}, "the election", leader(2))
	}
}

func TestReadOnlyClientSendsNoChange(t *testing.T) {
	c := clustertest.Shared(t)
	name := c.Topic(t, [][]int32{{1, 2}})
	client := connect(t, c, func(conn *profile.Connection) { conn.ReadOnly = true })
	ctx, partitions := t.Context(), []cluster.PartitionID{{Topic: name}}
	errOf := func(_ any, err error) error { return err }

	for call, err := range map[string]error{
		"reassign":   errOf(client.Reassign(ctx, []cluster.Assignment{{PartitionID: partitions[0], Replicas: ids{3, 4}}})),
		"cancel":     errOf(client.CancelMoves(ctx, partitions)),
		"elect":      errOf(client.ElectPreferred(ctx, partitions)),
		"unclean":    errOf(client.ElectUnclean(ctx, partitions)),
		"alter":      errOf(client.Alter(ctx, []cluster.SettingChange{{Resource: cluster.BrokerResource(1), Name: cluster.LeaderRateKey, Edit: cluster.Set, Value: "1"}})),
		"create":     client.CreateTopic(ctx, cluster.NewTopic{Name: "never"}),
		"unregister": client.Unregister(ctx, 5),
	} {
		if !errors.Is(err, cluster.ErrReadOnly) {
			t.Errorf("%s: %v", call, err)
		}
	}
	s := readUntil(t, client, cluster.Query{Want: cluster.Everything, Focus: []string{name}}, "a whole snapshot", whole)
	if !slices.Equal(s.Topic(name).Partition(0).Replicas, ids{1, 2}) || s.Topic("never") != nil || s.Broker(1).LeaderRate != 0 {
		t.Errorf("the cluster changed: %+v", s)
	}
}

// mutedConn swallows what is written to it while muted, as a hung broker does.
type mutedConn struct {
	net.Conn
	muted *atomic.Bool
}

func (c mutedConn) Write(b []byte) (int, error) {
	if c.muted.Load() {
		return len(b), nil
	}
	return c.Conn.Write(b)
}

func TestHungBrokerCostsOnlyItsOwnData(t *testing.T) {
	c := clustertest.Shared(t)
	name := c.Topic(t, [][]int32{{1, 2}})
	c.Fill(t, name, 10_000)
	var muted atomic.Bool
	client := connect(t, c, func(conn *profile.Connection) {
		conn.Dial = func(ctx context.Context, network, addr string) (net.Conn, error) {
			socket, err := new(net.Dialer).DialContext(ctx, network, addr)
			if err == nil && addr == c.Addr(1) {
				socket = mutedConn{socket, &muted}
			}
			return socket, err
		}
	})
	readUntil(t, client, cluster.Query{Want: cluster.Everything}, "a whole snapshot", whole)
	muted.Store(true)

	s := readUntil(t, client, cluster.Query{Want: cluster.Sizes | cluster.Configs}, "the other brokers' data", func(s *cluster.Snapshot) error {
		other := func(g cluster.Gap) bool { return g.Broker != 1 || g.Reason != s.Broker(1).Unreachable }
		if s.Gap(cluster.Sizes) == nil || slices.ContainsFunc(s.Gaps, other) || !strings.Contains(s.Broker(1).Unreachable, "broker 1") {
			return fmt.Errorf("gaps %+v", s.Gaps)
		}
		return nil
	})

	if s.Broker(1).Stored.Known || !s.Broker(2).Stored.Known || s.Topic(name).Size().Value < 10_000 || !s.Topic(name).MinISR.Known {
		t.Errorf("brokers %+v, topic %+v", s.Brokers, s.Topic(name))
	}
}

// brokenConn fails while broken, as the connection to a stopped broker does.
type brokenConn struct {
	net.Conn
	broken *atomic.Bool
}

func (c brokenConn) Write(b []byte) (int, error) {
	if c.broken.Load() {
		return 0, net.ErrClosed
	}
	return c.Conn.Write(b)
}

func TestOutlivesItsOnlyBootstrapBroker(t *testing.T) {
	c := clustertest.Shared(t)
	var broken atomic.Bool
	only := c.Addr(1)
	if c.ZooKeeper() && c.Controller(t) == 1 { // no other broker could answer for it
		only = c.Addr(2)
	}
	conn := profile.Plaintext("test", only)
	conn.Dial = func(ctx context.Context, network, addr string) (net.Conn, error) {
		socket, err := new(net.Dialer).DialContext(ctx, network, addr)
		if err == nil && addr == only {
			socket = brokenConn{socket, &broken}
		}
		return socket, err
	}
	client, err := kafka.New(conn)
	if err != nil {
		t.Fatal(err)
	}
	defer client.Close()

	clustertest.Eventually(t, "the other brokers to serve", func() error {
		for _, stopped := range []bool{false, true} {
			broken.Store(stopped)
			s, err := client.Read(t.Context(), cluster.Query{Want: cluster.Moves | cluster.Members})
			if err != nil {
				return err
			}
			if s.MovesUnknown || s.Controller.Or(cluster.NoBroker) == cluster.NoBroker {
				return fmt.Errorf("controller %v, gaps %v", s.Controller, s.Gaps)
			}
		}
		return nil
	})
}

func TestWrongClusterIsRefused(t *testing.T) {
	client := connect(t, clustertest.Shared(t), func(conn *profile.Connection) { conn.ClusterID = "another" })
	if _, err := client.Read(t.Context(), cluster.Query{}); err == nil || !strings.Contains(err.Error(), `"another"`) {
		t.Errorf("got %v", err)
	}
}

func TestNewTopicIsNotTakenForAHiddenOne(t *testing.T) {
	c := clustertest.Shared(t)
	var create sync.Once
	client := connect(t, c, func(conn *profile.Connection) {
		conn.Dial = func(ctx context.Context, network, addr string) (net.Conn, error) {
			if addr == c.Addr(4) { // first dialled for its log directories, after the metadata has been read
				create.Do(func() { c.Fill(t, c.Topic(t, [][]int32{{4}}), 1) })
			}
			return new(net.Dialer).DialContext(ctx, network, addr)
		}
		conn.Bootstrap = []string{c.Addr(1)}
	})

	s := readUntil(t, client, cluster.Query{Want: cluster.Sizes}, "broker 4's directories", func(s *cluster.Snapshot) error {
		if stored := s.Broker(4).Stored; stored.Value.Replicas == 0 {
			return fmt.Errorf("stored %+v", stored)
		}
		return nil
	})

	if stored := s.Broker(4).Stored.Value; stored.Unseen != 0 {
		t.Errorf("stored %+v", stored)
	}
}

// cutOffConn leads to a broker that cannot reach the controller: it never answers what it would have to forward.
type cutOffConn struct {
	net.Conn
	askedForTopics *atomic.Int32
}

func (c cutOffConn) Write(frame []byte) (int, error) {
	if key := kmsg.Key(binary.BigEndian.Uint16(frame[4:])); key == kmsg.ListPartitionReassignments {
		return len(frame), nil
	} else if key == kmsg.Metadata && bytes.Contains(frame, []byte("wanted")) {
		c.askedForTopics.Add(1)
	}
	return c.Conn.Write(frame)
}

func TestBrokerCutOffFromTheControllerIsNotBelieved(t *testing.T) {
	c := clustertest.Embedded(t, clustertest.Options{})
	var askedForTopics atomic.Int32
	client := connect(t, c, func(conn *profile.Connection) {
		conn.Bootstrap = []string{c.Addr(1), c.Addr(2)}
		conn.Dial = func(ctx context.Context, network, addr string) (net.Conn, error) {
			socket, err := new(net.Dialer).DialContext(ctx, network, addr)
			if err == nil && addr == c.Addr(1) {
				socket = cutOffConn{socket, &askedForTopics}
			}
			return socket, err
		}
	})
	for range 3 {
		if s, err := client.Read(t.Context(), cluster.Query{Want: cluster.Moves, Topics: []string{"wanted"}}); err != nil || s.MovesUnknown {
			t.Fatalf("%+v, %v", s, err)
		}
	}
	if n := askedForTopics.Load(); n > 1 {
		t.Errorf("asked it for metadata %d times", n)
	}
}
