// Package cluster models a Kafka or Redpanda cluster as an immutable snapshot, and derives health, events and
// what-if answers from it. It does no I/O.
package cluster

import (
	"cmp"
	"iter"
	"slices"
	"sort"
	"strings"
	"time"
)

// Flavor names the server that a snapshot describes. The zero value is Apache Kafka.
type Flavor string

// The servers that ballast knows.
const (
	Kafka    Flavor = ""
	Redpanda Flavor = "redpanda"
)

// Snapshot is a cluster at one moment. Once published it is never modified, so any number of goroutines may read
// it, and snapshots may share slices.
type Snapshot struct {
	ClusterID string
	Flavor    Flavor
	Version   string    // the server's release as far as it can be told, or ""
	TakenAt   time.Time // zero if a file does not say
	SizedAt   time.Time // when the sizes of all partitions were last read
	// RatesOver is the time over which the partitions' rates were measured; zero if they were not, or a file gave them.
	RatesOver time.Duration

	// Controller is the active controller, or NoBroker while there is none. A dedicated controller is not in Brokers.
	Controller  Maybe[BrokerID]
	Voters      []Voter // the controller quorum; empty where there is none to see, as with ZooKeeper
	MetadataLog MetadataLog
	// Restarting lists the nodes that a running job is restarting. Kafka does not know this; the job journals do.
	Restarting []BrokerID
	// ControllerAssumed marks a file that does not name the controller, and so is of a cluster that has one.
	ControllerAssumed bool

	Brokers []Broker // ascending by id, dead ones included
	Topics  []Topic  // ascending by name
	LogDirs []LogDir // of the brokers that were asked and answered, ascending by broker and path
	Strays  []Stray  // found by the last read of all sizes

	Groups   []Group   // ascending by name
	GroupsAt time.Time // when they were last listed; zero if they never were
	Expiry   *Expiry   // nil unless a change of retention was rehearsed

	// DefaultMinISR is what a topic inherits when it does not set min.insync.replicas.
	DefaultMinISR Maybe[int]
	// DefaultLeaderRate and DefaultFollowerRate are the throttles set as the cluster's default; zero if none.
	DefaultLeaderRate, DefaultFollowerRate int64
	// DefaultDirRate is the same for moves between a broker's disks.
	DefaultDirRate int64
	// RackAware is whether a server that places replicas by itself looks at racks.
	RackAware Maybe[bool]
	// ReportedUnderReplicated is the server's own count, for servers that do not tell every partition's ISR.
	ReportedUnderReplicated Maybe[int]
	// MovesUnknown says that open reassignments could not be listed, so a copy may look like a lagging replica.
	MovesUnknown bool
	// Server is what a server that manages its own replicas says of its cluster.
	Server Server

	Rules Rules
	Lacks Lacks
	Gaps  []Gap
}

// Voter is a member of the controller quorum.
type Voter struct {
	ID    BrokerID
	Alive bool // it runs and is caught up with the quorum's leader
}

// Product is the server's name and release, such as "Kafka 4.4".
func (s *Snapshot) Product() string {
	name := "Kafka"
	if s.Flavor == Redpanda {
		name = "Redpanda"
	}
	if s.Version == "" {
		return name
	}
	return name + " " + s.Version
}

// Broker returns the broker with this id, or nil.
func (s *Snapshot) Broker(id BrokerID) *Broker {
	if len(s.Brokers) > 0 { // ids are mostly consecutive, and this is called for every replica
		if i := int(id) - int(s.Brokers[0].ID); i >= 0 && i < len(s.Brokers) && s.Brokers[i].ID == id {
			return &s.Brokers[i]
		}
	}
	i, found := sort.Find(len(s.Brokers), func(i int) int { return cmp.Compare(id, s.Brokers[i].ID) })
	if !found {
		return nil
	}
	return &s.Brokers[i]
}

// Alive reports whether the broker is known and running.
func (s *Snapshot) Alive(id BrokerID) bool {
	b := s.Broker(id)
	return b != nil && b.Alive
}

// Answers reports whether the broker is running and has not failed to answer.
func (s *Snapshot) Answers(id BrokerID) bool {
	b := s.Broker(id)
	return b != nil && b.Alive && b.Unreachable == ""
}

// Serves reports whether the broker answers and loads partitions, so that a new replica on it would be filled.
func (s *Snapshot) Serves(id BrokerID) bool {
	return s.Answers(id) && !slices.Contains(s.Server.InRecoveryMode, id)
}

// Topic returns the topic with this name, or nil.
func (s *Snapshot) Topic(name string) *Topic {
	i, found := sort.Find(len(s.Topics), func(i int) int { return strings.Compare(name, s.Topics[i].Name) })
	if !found {
		return nil
	}
	return &s.Topics[i]
}

// Partition returns a partition and its topic. The partition is nil if either does not exist.
func (s *Snapshot) Partition(id PartitionID) (*Topic, *Partition) {
	t := s.Topic(id.Topic)
	if t == nil {
		return nil, nil
	}
	return t, t.Partition(id.Partition)
}

// Partitions yields every partition with its topic, in order.
func (s *Snapshot) Partitions() iter.Seq2[*Topic, *Partition] {
	return func(yield func(*Topic, *Partition) bool) {
		for i := range s.Topics {
			t := &s.Topics[i]
			for j := range t.Partitions {
				if !yield(t, &t.Partitions[j]) {
					return
				}
			}
		}
	}
}

// PartitionCount is the number of partitions in all topics.
func (s *Snapshot) PartitionCount() int {
	n := 0
	for i := range s.Topics {
		n += len(s.Topics[i].Partitions)
	}
	return n
}

// Sort puts brokers, topics and partitions in the order that the lookups rely on. Whoever builds a snapshot calls
// it before publishing.
func (s *Snapshot) Sort() {
	slices.SortFunc(s.Brokers, func(a, b Broker) int { return cmp.Compare(a.ID, b.ID) })
	slices.SortFunc(s.Groups, func(a, b Group) int { return cmp.Compare(a.Name, b.Name) })
	slices.SortFunc(s.Topics, func(a, b Topic) int { return cmp.Compare(a.Name, b.Name) })
	for i := range s.Topics {
		slices.SortFunc(s.Topics[i].Partitions, func(a, b Partition) int { return cmp.Compare(a.ID, b.ID) })
	}
}

// Clone returns a copy whose brokers, topics and partitions may be changed. Replica lists and logs are still
// shared: replace them, never write into them.
func (s *Snapshot) Clone() *Snapshot {
	c := *s
	c.Voters = slices.Clone(s.Voters)
	c.Gaps = slices.Clone(s.Gaps)
	c.Brokers = slices.Clone(s.Brokers)
	c.LogDirs = slices.Clone(s.LogDirs)
	c.Topics = slices.Clone(s.Topics)
	for i := range c.Topics {
		c.Topics[i].Partitions = slices.Clone(c.Topics[i].Partitions)
	}
	return &c
}
