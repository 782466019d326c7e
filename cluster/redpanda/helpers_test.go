package redpanda_test

import (
	"cmp"
	"errors"
	"fmt"
	"runtime/debug"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"ballast/broker/memnet"
	"ballast/cluster"
	"ballast/cluster/kafka"
	"ballast/cluster/profile"
	"ballast/cluster/redpanda"
	"ballast/cluster/redpanda/internal/standin"
)

const mib = 1 << 20

var (
	orders0  = cluster.PartitionID{Topic: "orders"}
	orders2  = cluster.PartitionID{Topic: "orders", Partition: 2}
	hidden0  = cluster.PartitionID{Topic: "kafka_internal/id_allocator"}
	releases = []standin.Release{standin.Old, standin.New}
	poll     = cluster.Moves | cluster.Members | cluster.Lag | cluster.Liveness
)

// sim is a stand-in in virtual time. Its topic has a replica of every partition on broker 4, which leads the last.
type sim struct {
	*standin.Cluster
	t       *testing.T
	cfg     standin.Config
	network *memnet.Network
}

func simulate(t *testing.T, cfg standin.Config, scenario func(*sim)) {
	t.Helper()
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		t.Cleanup(func() { time.Sleep(2 * time.Minute) }) // for abandoned requests to time out
		network := memnet.New()
		cfg.Listen = network.Listen
		c := &sim{standin.Start(t, cfg), t, cfg, network}
		c.AddTopic("orders", 400*mib, []int32{1, 2, 4}, []int32{2, 3, 4}, []int32{4, 5, 1})
		scenario(c)
	})
}

func onBothReleases(t *testing.T, cfg standin.Config, scenario func(*sim)) {
	t.Parallel()
	for _, cfg.Release = range releases {
		cfg := cfg
		t.Run(string(cfg.Release), func(t *testing.T) { simulate(t, cfg, scenario) })
	}
}

// underRace reports the race detector, with which a scenario takes several times as long.
func underRace() bool {
	build, ok := debug.ReadBuildInfo()
	return ok && slices.Contains(build.Settings, debug.BuildSetting{Key: "-race", Value: "true"})
}

// everywhere runs a scenario on both releases, with the controller on each node, and with each lag.
func everywhere(t *testing.T, cfg standin.Config, scenario func(*sim)) { inMatrix(t, cfg, 1, scenario) }

// widely runs it in five of those thirty ways, among which are each release and lag, and four controllers.
func widely(t *testing.T, cfg standin.Config, scenario func(*sim)) { inMatrix(t, cfg, 7, scenario) }

func inMatrix(t *testing.T, cfg standin.Config, stride int, scenario func(*sim)) {
	t.Parallel()
	if underRace() {
		stride = 11 // three ways, with each release and lag
	}
	n := 0
	for _, cfg.Release = range releases {
		for cfg.Controller = 1; int(cfg.Controller) <= cmp.Or(cfg.Nodes, 5); cfg.Controller++ {
			for _, cfg.Lag = range []time.Duration{0, 150 * time.Millisecond, 10 * time.Second} {
				if n++; (n-1)%stride != 0 {
					continue
				}
				cfg := cfg
				t.Run(fmt.Sprintf("%s/controller %d/lag %s", cfg.Release, cfg.Controller, cfg.Lag), func(t *testing.T) { simulate(t, cfg, scenario) })
			}
		}
	}
}

// neighbour is another cluster on the same network.
func (c *sim) neighbour(cfg standin.Config) *standin.Cluster {
	cfg.Listen = c.network.Listen
	return standin.Start(c.t, cfg)
}

// connection reaches the stand-in through all of its addresses, unless a pair says otherwise.
func (c *sim) connection(pairs ...string) *profile.Connection {
	c.t.Helper()
	conn, err := profile.Resolve(profile.Sources{
		Pairs: append([]string{"bootstrap.servers=" + strings.Join(c.Bootstrap(), ","), "admin.hosts=" + strings.Join(c.AdminURLs(), ",")}, pairs...),
		Store: profile.Store{Path: c.t.TempDir() + "/none.yaml"},
	})
	check(c.t, err)
	conn.Dial = c.network.Dial
	return conn
}

// only is the pair that leaves the Admin API of this one broker.
func (c *sim) only(id int32) string { return "admin.hosts=" + c.AdminURLs()[id-1] }

func login(user string) []string {
	return []string{"admin.username=" + user, "admin.password=" + standin.Password}
}

func (c *sim) client(pairs ...string) *redpanda.Client {
	c.t.Helper()
	return c.clientOn(c.connection(pairs...))
}

func (c *sim) clientOn(conn *profile.Connection) *redpanda.Client {
	c.t.Helper()
	wire, err := kafka.New(conn)
	check(c.t, err)
	client := redpanda.New(wire, redpanda.Options{Admin: conn.Admin, ReadOnly: conn.ReadOnly, Timeout: conn.Timeout, Dial: conn.Dial})
	c.t.Cleanup(func() {
		client.Close()
		wire.Close()
	})
	return client
}

func (c *sim) query(client *redpanda.Client, q cluster.Query) *cluster.Snapshot {
	c.t.Helper()
	s, err := client.Read(c.t.Context(), q)
	check(c.t, err)
	return s
}

func (c *sim) read(client *redpanda.Client) *cluster.Snapshot {
	c.t.Helper()
	return c.query(client, cluster.Query{Want: cluster.Everything})
}

// settle lets elections end, every node learn of them, and every cached report grow old.
func (c *sim) settle() { time.Sleep(c.cfg.Lag + 15*time.Second) }

func (c *sim) until(what string, holds func() bool) {
	c.t.Helper()
	for deadline := time.Now().Add(10 * time.Minute); !holds(); time.Sleep(100 * time.Millisecond) {
		if time.Now().After(deadline) {
			c.t.Fatalf("still waiting for %s", what)
		}
	}
}

func (c *sim) placement(id cluster.PartitionID) standin.Placement {
	return c.Placements()[fmt.Sprintf("kafka/%s/%d", id.Topic, id.Partition)]
}

func (c *sim) move(client *redpanda.Client, id cluster.PartitionID, to ...cluster.BrokerID) {
	c.t.Helper()
	failed, err := client.Reassign(c.t.Context(), []cluster.Assignment{{PartitionID: id, Replicas: to}})
	check(c.t, errors.Join(err, failed[id]))
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantError(t *testing.T, err, sentinel error, words string) {
	t.Helper()
	if !errors.Is(err, sentinel) || !strings.Contains(err.Error(), words) {
		t.Errorf("got error %v, want %q with %q", err, sentinel, words)
	}
}

func equal[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s = %+v, want %+v", what, got, want)
	}
}

func wantHealthy(t *testing.T, s *cluster.Snapshot) {
	t.Helper()
	if h := s.Health(); h.Healthy != cluster.Known(true) {
		t.Errorf("not healthy: faults %q, doubts %q, gaps %+v", h.Faults, h.Doubts, s.Gaps)
	}
}

func wantFault(t *testing.T, s *cluster.Snapshot, words string) {
	t.Helper()
	h := s.Health()
	if h.Healthy != cluster.Known(false) || !slices.ContainsFunc(h.Faults, func(fault string) bool { return strings.Contains(fault, words) }) {
		t.Errorf("healthy = %v with faults %q, want one with %q", h.Healthy, h.Faults, words)
	}
}
