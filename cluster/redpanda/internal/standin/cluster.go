// Package standin is a model of a Redpanda cluster for tests, written from Redpanda's source and as awkward as the
// server. Each node serves the Kafka protocol and the Admin API from its own delayed view, health reports are cached,
// moves and maintenance take time, and a removed node goes on answering. It holds no records: a replica is a size.
//
// It follows the clock and has no timer of its own, so it is quick inside testing/synctest.
package standin

import (
	"cmp"
	"crypto/tls"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"sync"
	"testing"
	"time"
)

// Release is the version of Redpanda that a cluster behaves as.
type Release string

// The releases: the oldest that ballast handles, and the newest that it knows.
const (
	Old Release = "24.1.16"
	New Release = "26.1.4"
)

// Password is that of both users, and Token the one bearer token that an OIDC cluster takes.
const (
	Password = "hunter2-secret"
	Token    = "bearer-secret"
)

// Config describes a cluster. The zero value is five nodes of the new release on loopback, in racks a, b and c.
type Config struct {
	ID         string // the cluster_id setting
	Release    Release
	Nodes      int
	Controller int32
	Disk       int64
	// Lag is how long after the controller the other nodes learn of a change.
	Lag time.Duration
	// Listen opens the ports. Nil means TCP.
	Listen func(network, address string) (net.Listener, error)
	// Hostnames gives each node a host name of its own, which only a network in memory can resolve.
	Hostnames bool

	// Auth demands credentials: "admin" is a superuser and "reader" is not. OIDC also takes Token, as a superuser.
	Auth, OIDC bool
	TLS        bool
	// DenyLogDirs answers DescribeLogDirs as for a user without the permission.
	DenyLogDirs bool
	// RedirectTo is the host:port put in redirects instead of the leader's, as happens behind port mappings.
	RedirectTo string
}

// Cluster is safe for concurrent use.
type Cluster struct {
	cfg     Config
	closing chan struct{}
	serving sync.WaitGroup

	mu      sync.Mutex
	servers []*server // server i is node i+1
	now     state     // the truth, which is also the controller's view
	history []*state  // ascending by time, as far back as the lag
	ticked  time.Time
	groups  []Group

	refusal     string         // why the balancer cannot place any replica
	failing     map[string]int // status codes by the prefix of a path
	loseAnswers int
	calls       []Call
}

// server is a node's process, as opposed to what the cluster records of the node.
type server struct {
	id     int32
	host   string
	kafka  net.Listener
	admin  *httptest.Server
	conns  map[net.Conn]bool
	thawed chan struct{} // nil unless it hangs
	led    *state        // its last view as the controller, which it never unlearns
	frozen *state        // its last view, once it is removed

	report      *state    // the cached health report
	reportDueAt time.Time // when the collection under way ends; zero if there is none
}

// Call is a request that reached a node, such as "PUT /v1/cluster_config" or "CreateTopics".
type Call struct {
	Node    int32
	What    string
	Changes bool
}

// Start runs a cluster until the test ends. Like a real one, it has a partition that Kafka does not show.
func Start(t testing.TB, cfg Config) *Cluster {
	t.Helper()
	cfg.ID, cfg.Release = cmp.Or(cfg.ID, "standin"), cmp.Or(cfg.Release, New)
	cfg.Nodes, cfg.Disk = cmp.Or(cfg.Nodes, 5), cmp.Or(cfg.Disk, 100<<30)
	if cfg.Listen == nil {
		cfg.Listen = net.Listen
	}
	c := &Cluster{cfg: cfg, closing: make(chan struct{}), ticked: time.Now(), failing: map[string]int{}}
	c.now = state{controller: cmp.Or(cfg.Controller, 1), disk: cfg.Disk, settings: object{"cluster_id": cfg.ID}}
	c.now.balancer = balancer{status: "ready", ranAt: c.ticked}
	for id := int32(1); int(id) <= cfg.Nodes; id++ {
		c.now.nodes = append(c.now.nodes, node{id: id, rack: string('a' + (id-1)%3)})
		c.servers = append(c.servers, c.newServer(t, id))
	}
	c.now.add("kafka_internal", "id_allocator", 4096, c.now.ids()[max(0, cfg.Nodes-3):])
	c.commit(c.ticked)
	t.Cleanup(c.close)
	for _, s := range c.servers {
		if cfg.TLS {
			s.admin.StartTLS()
		} else {
			s.admin.Start()
		}
		c.serving.Go(func() { c.serveKafka(s) })
	}
	return c
}

func (c *Cluster) newServer(t testing.TB, id int32) *server {
	s := &server{id: id, host: "127.0.0.1", conns: map[net.Conn]bool{}}
	if c.cfg.Hostnames {
		s.host = fmt.Sprintf("rp%d.test", id)
	}
	listen := func() net.Listener {
		listener, err := c.cfg.Listen("tcp", s.host+":0")
		if err != nil {
			t.Fatal(err)
		}
		return listener
	}
	s.kafka = listen()
	s.admin = &httptest.Server{Listener: listen(), TLS: &tls.Config{MinVersion: tls.VersionTLS12}, Config: &http.Server{
		Handler: c.adminAPI(s), ErrorLog: log.New(io.Discard, "", 0), ReadHeaderTimeout: time.Minute,
	}}
	return s
}

func (c *Cluster) close() {
	close(c.closing)
	for _, s := range c.servers {
		s.kafka.Close()
		c.Stop(s.id)
		s.admin.Close()
	}
	c.serving.Wait()
}

// lock also brings the cluster up to the present.
func (c *Cluster) lock() (unlock func()) {
	c.mu.Lock()
	for ; time.Since(c.ticked) >= tick; c.commit(c.ticked) {
		c.ticked = c.ticked.Add(tick)
		c.step(c.ticked)
	}
	return c.mu.Unlock
}

// unlocked waits, for a caller that holds the lock, until either channel yields or the cluster closes.
func (c *Cluster) unlocked(timer <-chan time.Time, done <-chan struct{}) {
	c.mu.Unlock()
	select {
	case <-timer:
	case <-done:
	case <-c.closing:
	}
	c.lock()
}

// reach holds a request for as long as its node hangs, and reports whether the node then runs.
func (c *Cluster) reach(s *server) bool {
	if s.thawed != nil {
		c.unlocked(nil, s.thawed)
	}
	return c.now.node(s.id).silentSince.IsZero()
}

// Bootstrap lists the Kafka addresses, by node id.
func (c *Cluster) Bootstrap() (addresses []string) {
	for _, s := range c.servers {
		addresses = append(addresses, s.kafka.Addr().String())
	}
	return addresses
}

// AdminURLs lists the addresses of the Admin API, by node id.
func (c *Cluster) AdminURLs() (urls []string) {
	for _, s := range c.servers {
		urls = append(urls, s.admin.URL)
	}
	return urls
}

// Certificate is the DER certificate of the Admin API, under Config.TLS.
func (c *Cluster) Certificate() []byte { return c.servers[0].admin.Certificate().Raw }
