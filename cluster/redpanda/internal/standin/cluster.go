// Package standin is a stateful model of a Redpanda cluster for tests, written from Redpanda's API. Each node serves
// the Kafka protocol, with Redpanda's untruthful Metadata, and the Admin API on loopback. It holds no records: a
// replica is a size, and data moves only when Step is called.
package standin

import (
	"cmp"
	"io"
	"log"
	"net"
	"net/http/httptest"
	"slices"
	"strconv"
	"sync"
	"testing"
)

// DefaultRate is the default of raft_learner_recovery_rate.
const DefaultRate = 100 << 20

// Config describes a cluster. The zero value is five nodes in racks a, b and c, without authentication.
type Config struct {
	ID    string // the cluster_id setting
	Nodes int
	Disk  int64
	// Auth demands Basic credentials: "admin" is a superuser and "reader" is not, both with Password.
	Auth bool
	TLS  bool
	// Sparse leaves out every field that some server version does.
	Sparse bool
	// DenyLogDirs answers DescribeLogDirs as for a user without the permission.
	DenyLogDirs bool
	// RedirectTo is the host:port put in redirects instead of the leader's, as happens behind port mappings.
	RedirectTo string
}

// Password is that of both users.
const Password = "hunter2-secret"

// Cluster is safe for concurrent use.
type Cluster struct {
	cfg Config

	mu         sync.Mutex
	nodes      []*node // node i has id i+1
	partitions []*partition
	controller int32
	settings   map[string]any // those that differ from their default
	calls      []string
	changes    []string
	refuse     string // why the planner cannot place a replica
}

type node struct {
	id                                   int32
	rack                                 string
	dead, draining, removed, maintenance bool
	kafka                                net.Listener
	conns                                map[net.Conn]bool
	admin                                *httptest.Server
}

type partition struct {
	ns, topic string
	id        int32
	size      int64
	leader    int32   // -1 if none
	former    int32   // what Metadata shows while there is none
	replicas  []int32 // the target, during a move
	previous  []int32 // nil unless it moves
	copied    int64
	lagging   []int32
}

// Start runs a cluster until the test ends. Like a real one, it has a partition that Kafka does not show.
func Start(t testing.TB, cfg Config) *Cluster {
	t.Helper()
	cfg.ID, cfg.Nodes, cfg.Disk = cmp.Or(cfg.ID, "standin"), cmp.Or(cfg.Nodes, 5), cmp.Or(cfg.Disk, 100<<30)
	c := &Cluster{cfg: cfg, controller: 1, settings: map[string]any{"cluster_id": cfg.ID}}
	var serving sync.WaitGroup
	t.Cleanup(serving.Wait)
	for i := range cfg.Nodes {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		if err != nil {
			t.Fatal(err)
		}
		n := &node{id: int32(i + 1), rack: string(rune('a' + i%3)), kafka: listener, conns: map[net.Conn]bool{}}
		n.admin = httptest.NewUnstartedServer(c.adminAPI(n))
		n.admin.Config.ErrorLog = log.New(io.Discard, "", 0)
		c.nodes = append(c.nodes, n)
	}
	for _, n := range c.nodes {
		if cfg.TLS {
			n.admin.StartTLS()
		} else {
			n.admin.Start()
		}
		serving.Go(func() { c.serveKafka(n, &serving) })
		t.Cleanup(func() {
			n.kafka.Close()
			c.Stop(n.id)
			n.admin.Close()
		})
	}
	c.add("kafka_internal", "id_allocator", 4096, c.ids()[max(0, cfg.Nodes-3):])
	return c
}

func (c *Cluster) lock() func() {
	c.mu.Lock()
	return c.mu.Unlock
}

// Bootstrap lists the Kafka addresses, by node id.
func (c *Cluster) Bootstrap() (addresses []string) {
	for _, n := range c.nodes {
		addresses = append(addresses, n.kafka.Addr().String())
	}
	return addresses
}

// AdminURLs lists the addresses of the Admin API, by node id.
func (c *Cluster) AdminURLs() (urls []string) {
	for _, n := range c.nodes {
		urls = append(urls, n.admin.URL)
	}
	return urls
}

// Certificate is the DER certificate of the Admin API, under Config.TLS.
func (c *Cluster) Certificate() []byte { return c.nodes[0].admin.Certificate().Raw }

// AddTopic creates a topic with one partition of this size for each assignment. The first replica leads.
func (c *Cluster) AddTopic(name string, size int64, assignments ...[]int32) {
	defer c.lock()()
	c.add("kafka", name, size, assignments...)
}

func (c *Cluster) add(ns, topic string, size int64, assignments ...[]int32) {
	for i, replicas := range assignments {
		c.partitions = append(c.partitions, &partition{
			ns: ns, topic: topic, id: int32(i), size: size, leader: replicas[0], former: replicas[0], replicas: replicas,
		})
	}
	c.elect()
}

// DeleteTopic removes a topic.
func (c *Cluster) DeleteTopic(name string) {
	defer c.lock()()
	c.partitions = slices.DeleteFunc(c.partitions, func(p *partition) bool { return p.topic == name })
}

// Stop kills a node: its ports drop every connection.
func (c *Cluster) Stop(id int32) {
	defer c.lock()()
	n := c.node(id)
	n.dead = true
	for conn := range n.conns {
		conn.Close()
	}
	c.elect()
}

// Lag makes a live replica fall behind.
func (c *Cluster) Lag(topic string, id, replica int32) {
	defer c.lock()()
	p := c.find("kafka", topic, id)
	p.lagging = append(p.lagging, replica)
}

// DropLeader leaves a partition without a leader until the next election, although its replicas run.
func (c *Cluster) DropLeader(topic string, id int32) {
	defer c.lock()()
	c.find("kafka", topic, id).leader = -1
}

// RefusePlacement makes the planner fail with this reason, as it can for causes that no client sees. "" ends that.
func (c *Cluster) RefusePlacement(reason string) {
	defer c.lock()()
	c.refuse = reason
}

// Set overrides a cluster setting.
func (c *Cluster) Set(name string, value any) {
	defer c.lock()()
	c.settings[name] = value
}

// RecoveryRate is the rate in force, and whether it is an override.
func (c *Cluster) RecoveryRate() (rate int64, overridden bool) {
	defer c.lock()()
	return c.rate(), c.settings[rateKey] != nil
}

// Placement is a partition's true state.
type Placement struct {
	Leader   int32
	Replicas []int32
	Moving   bool
}

// Placements holds every partition by "NAMESPACE/TOPIC/PARTITION".
func (c *Cluster) Placements() map[string]Placement {
	defer c.lock()()
	placements := map[string]Placement{}
	for _, p := range c.partitions {
		placements[p.name()] = Placement{p.leader, slices.Clone(p.replicas), p.previous != nil}
	}
	return placements
}

// Membership is "active", "draining", "maintenance" or "removed".
func (c *Cluster) Membership(id int32) string {
	defer c.lock()()
	if n := c.node(id); n.maintenance && !n.draining {
		return "maintenance"
	}
	return c.node(id).membership()
}

// Calls lists every request that reached the Admin API, as "METHOD path".
func (c *Cluster) Calls() []string {
	defer c.lock()()
	return slices.Clone(c.calls)
}

// Changes lists every changing request that reached either API, whatever became of it.
func (c *Cluster) Changes() []string {
	defer c.lock()()
	return slices.Clone(c.changes)
}

func (p *partition) name() string { return p.ns + "/" + p.topic + "/" + strconv.Itoa(int(p.id)) }
