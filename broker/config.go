package broker

import (
	"errors"
	"fmt"
	"math"
	"net"

	"ballast/broker/internal/settings"
)

// defaultDisk is a broker's memory budget unless Config or Node gives another.
const defaultDisk = 64 << 20

// ErrConfig marks an error in a Config, as opposed to a failure to listen.
var ErrConfig = errors.New("invalid cluster configuration")

// Config describes a cluster. The zero value is six brokers in three racks, on free loopback ports.
type Config struct {
	Nodes []Node
	// Host is the address to listen on, 127.0.0.1 if empty. There is no authentication.
	Host string
	// Port is the first node's port, and the others count up from it. With 0 they take free ones.
	Port int
	// Settings is the static broker configs, such as min.insync.replicas.
	Settings map[string]string
	// Disk is each broker's memory budget in bytes, which it reports as its disk. Replicas count in
	// full, although they share memory.
	Disk int64
	// Dirs gives brokers, by id, log directories with budgets of their own, in place of one of the size of Disk.
	Dirs map[int32][]Dir
	// Listen replaces net.Listen; see package memnet.
	Listen func(network, address string) (net.Listener, error)
	// Seed decides topic ids and the placement of new topics.
	Seed uint64
	// ClusterID is made from Seed if empty, or at random if Seed is 0.
	ClusterID string
	// Topics exist, with their data, by the time Start returns.
	Topics []Topic
}

// Node is one broker.
type Node struct {
	ID   int32
	Rack string // may be empty
	Down bool   // registered, but not running
	Disk int64  // 0 for Config.Disk
	// MinISR is the broker's own static min.insync.replicas, or 0 for that of Config.Settings. As in Kafka, it counts
	// only where eligible.leader.replicas.version is 0.
	MinISR int
	// Link is the bytes a second that the broker can send to followers, and as many that it can fetch; 0 for no limit.
	// Copies and in-sync followers share it fetch by fetch. Clients do not count.
	Link int64
}

// Topic is a topic that a cluster starts with.
type Topic struct {
	Name    string
	Configs map[string]string
	// ReplicationFactor applies to partitions without Replicas. With 0 it is the cluster's default.
	ReplicationFactor int
	Partitions        []Partition
}

// Partition is a partition that a cluster starts with.
type Partition struct {
	// Replicas is placed by rack if nil.
	Replicas []int32
	// ISR is all the replicas if nil. Its first running member leads, and those that are down leave
	// it. A running replica outside it starts empty, and copies from the leader if there is one.
	ISR []int32
	// Bytes is the size of the log, in filler records that can be consumed and are copied like any
	// others. Less than the smallest batch, 134 bytes, leaves it empty.
	Bytes int64
	// Dirs is nil, or has the path of a log directory for each of Replicas. With "" the broker chooses.
	Dirs []string
}

// Nodes returns n brokers with ids from 1, dealt round the racks in turn.
func Nodes(n int, racks ...string) []Node {
	nodes := make([]Node, max(n, 0))
	for i := range nodes {
		nodes[i].ID = int32(i + 1)
		if len(racks) > 0 {
			nodes[i].Rack = racks[i%len(racks)]
		}
	}
	return nodes
}

// Partitions returns n partitions of this many bytes each, to be placed by rack.
func Partitions(n int, bytes int64) []Partition {
	partitions := make([]Partition, max(n, 0))
	for i := range partitions {
		partitions[i].Bytes = bytes
	}
	return partitions
}

func (c Config) withDefaults() Config {
	if c.Nodes == nil {
		c.Nodes = Nodes(6, "a", "b", "c")
	}
	if c.Host == "" {
		c.Host = "127.0.0.1"
	}
	if c.Disk == 0 {
		c.Disk = defaultDisk
	}
	return c
}

func (c Config) check() error {
	switch {
	case len(c.Nodes) == 0:
		return errors.New("a cluster needs at least one broker")
	case c.Port < 0 || c.Port > math.MaxUint16-len(c.Nodes)+1:
		return fmt.Errorf("%d brokers cannot have ports from %d: ports run from 1 to 65535", len(c.Nodes), c.Port)
	case c.Disk < 0:
		return errors.New("the memory budget is negative")
	}
	seen := map[int32]bool{}
	for _, n := range c.Nodes {
		switch {
		case n.ID < 0:
			return fmt.Errorf("broker id %d is negative", n.ID)
		case seen[n.ID]:
			return fmt.Errorf("broker id %d is used twice", n.ID)
		case n.Disk < 0:
			return fmt.Errorf("the memory budget of broker %d is negative", n.ID)
		case n.Link < 0:
			return fmt.Errorf("the link of broker %d has a negative rate", n.ID)
		case n.MinISR < 0 || n.MinISR > math.MaxInt32:
			return fmt.Errorf("the minimum ISR of broker %d is %d, which is out of range", n.ID, n.MinISR)
		}
		if err := checkRack(n.Rack); err != nil {
			return err
		}
		if err := checkDirs(c.Dirs[n.ID]); err != nil {
			return fmt.Errorf("broker %d: %w", n.ID, err)
		}
		seen[n.ID] = true
	}
	return settings.Static.Check(c.Settings)
}

func checkRack(rack string) error {
	if len(rack) > math.MaxInt16 {
		return fmt.Errorf("a rack's name can have at most %d bytes", math.MaxInt16)
	}
	return nil
}
