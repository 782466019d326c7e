// Package broker is a Kafka cluster inside the process: brokers on their own ports that speak the
// Kafka protocol, replicate as Kafka does, and fail on demand.
//
// Every replica has its own log, in memory. Followers copy their leader's batches, and the ISR, the
// high watermark and the progress of moves follow from what they have copied. docs/embedded.md
// lists the settings and the differences from Kafka.
package broker

import (
	"cmp"
	"crypto/rand"
	"encoding/base64"
	"fmt"
	"net"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"

	"ballast/broker/internal/core"
	"ballast/broker/internal/server"
)

// Cluster is a running cluster. Its methods are safe for concurrent use.
type Cluster struct {
	config Config
	id     string
	server *server.Server
	// lastConfigured is the highest id in the Config.
	lastConfigured int32

	mu      sync.Mutex // held through each fault; taken before the server's lock
	members []*member
	closed  bool
}

// member is a broker's place on the network.
type member struct {
	node     *core.Node
	port     *port
	minISR   int
	endpoint *server.Endpoint // nil while the broker is down
}

// Start starts a cluster, which is ready for clients when it returns.
func Start(config Config) (*Cluster, error) {
	config = config.withDefaults()
	if err := config.check(); err != nil {
		return nil, fmt.Errorf("%w: %w", ErrConfig, err)
	}
	state := core.New(config.Settings, config.Seed, time.Now())
	if config.ClusterID != "" {
		state.ID = config.ClusterID
	} else if config.Seed == 0 {
		state.ID = randomID() // journals are bound to it, so two clusters must not look like one
	}
	c := &Cluster{config: config, id: state.ID}
	c.config.Nodes, c.config.Topics = nil, nil
	if err := c.populate(state, config); err != nil {
		c.releasePorts()
		return nil, err
	}
	c.server = server.New(state)
	for i, m := range c.members {
		if config.Nodes[i].Down {
			m.port.shut()
		} else {
			c.serve(m)
		}
	}
	return c, nil
}

func randomID() string {
	var id [16]byte
	rand.Read(id[:])
	id[0] >>= 1 // no leading dash
	return base64.RawURLEncoding.EncodeToString(id[:])
}

func (c *Cluster) populate(state *core.Cluster, config Config) error {
	for _, n := range config.Nodes {
		p, err := c.nextPort()
		if err != nil {
			return fmt.Errorf("broker %d: %w", n.ID, err)
		}
		node := state.AddNode(n.ID, n.Rack, int32(p.number), config.dirsOf(n.ID, cmp.Or(n.Disk, config.Disk)))
		c.lastConfigured = max(c.lastConfigured, n.ID)
		state.SetLink(node, n.Link)
		if n.MinISR > 0 {
			state.SetStaticMinISR(node, n.MinISR)
		}
		c.members = append(c.members, &member{node: node, port: p, minISR: n.MinISR})
		if !n.Down {
			state.Start(node)
		}
	}
	for _, topic := range config.Topics {
		if err := preload(state, topic); err != nil {
			return fmt.Errorf("%w: topic %q: %w", ErrConfig, topic.Name, err)
		}
	}
	return nil
}

func (c *Cluster) nextPort() (*port, error) {
	p := &port{host: c.config.Host, listen: c.config.Listen}
	if c.config.Port != 0 {
		p.number = c.config.Port + len(c.members)
	}
	return p, p.open()
}

func (c *Cluster) serve(m *member) {
	advertised := c.config.Host
	if net.ParseIP(advertised).IsUnspecified() {
		advertised = ""
	}
	m.endpoint = c.server.Serve(m.node, m.port.listener, advertised)
}

func (c *Cluster) releasePorts() {
	for _, m := range c.members {
		m.port.release()
	}
}

// Close stops every broker and waits until nothing of the cluster is left running.
func (c *Cluster) Close() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.closed = true
	c.server.Close()
	c.releasePorts()
}

// ClusterID is the id that the brokers report.
func (c *Cluster) ClusterID() string { return c.id }

// Addrs returns the host:port of each running broker.
func (c *Cluster) Addrs() []string {
	c.mu.Lock()
	defer c.mu.Unlock()
	var addrs []string
	for _, m := range c.members {
		if m.endpoint != nil {
			addrs = append(addrs, m.port.dialAddress())
		}
	}
	return addrs
}

// Addr returns a broker's host:port, which it keeps while it is down, or "" for an unknown id.
func (c *Cluster) Addr(id int32) string {
	c.mu.Lock()
	defer c.mu.Unlock()
	m, err := c.member(id)
	if err != nil {
		return ""
	}
	return m.port.dialAddress()
}

// Nodes returns the brokers as they are now, in the order in which they were added.
func (c *Cluster) Nodes() []Node {
	c.mu.Lock()
	defer c.mu.Unlock()
	nodes := make([]Node, len(c.members))
	for i, m := range c.members {
		nodes[i] = Node{ID: m.node.ID, Rack: m.node.Rack, Down: m.endpoint == nil, Disk: m.node.Disk(), MinISR: m.minISR}
	}
	return nodes
}

// Controller returns the broker that hosts the controller, unless there is none.
func (c *Cluster) Controller() (id int32, ok bool) {
	c.server.Do(func(state *core.Cluster) {
		quorum := state.Quorum()
		id, ok = quorum.Leader, !quorum.Away && quorum.Leader >= 0 && state.Node(quorum.Leader).Serving()
	})
	return id, ok
}

// Requests counts the requests that all brokers have received so far, by API key. Replication
// sends none.
func (c *Cluster) Requests() map[kmsg.Key]int64 { return c.server.Requests() }
