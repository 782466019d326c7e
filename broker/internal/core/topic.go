package core

import (
	"cmp"
	"iter"
	"maps"
	"math"
	"regexp"
	"slices"

	"github.com/twmb/franz-go/pkg/kerr"

	"ballast/broker/internal/controller"
	"ballast/broker/internal/errcode"
	"ballast/broker/internal/replica"
	"ballast/broker/internal/settings"
)

// Topic is a topic, with the configs that are needed often kept ready.
type Topic struct {
	Name       string
	ID         [16]byte
	Partitions []*Partition

	configs                              settings.Values
	rules                                controller.Rules
	ownMinISR                            bool
	throttledLeaders, throttledFollowers settings.ReplicaList
	retentionMillis                      int64
	oldest                               int64 // no leader's first batch is older
	serial                               int
	deleted                              bool
}

// Internal reports whether the topic is one of Kafka's own.
func (t *Topic) Internal() bool {
	return t.Name == offsetsTopic || t.Name == "__transaction_state" || t.Name == "__share_group_state"
}

// Partition returns a partition of a topic, which may be nil.
func (t *Topic) Partition(index int32) (*Partition, error) {
	if t == nil || index < 0 || int(index) >= len(t.Partitions) {
		return nil, kerr.UnknownTopicOrPartition
	}
	return t.Partitions[index], nil
}

// Topic returns the topic with this name, or nil.
func (c *Cluster) Topic(name string) *Topic { return c.topics[name] }

// TopicByID returns the topic with this id, or nil.
func (c *Cluster) TopicByID(id [16]byte) *Topic { return c.topicByID[id] }

// Topics returns all topics by name.
func (c *Cluster) Topics() []*Topic {
	if c.sorted == nil {
		c.sorted = slices.SortedFunc(maps.Values(c.topics), func(a, b *Topic) int { return cmp.Compare(a.Name, b.Name) })
	}
	return c.sorted
}

// Partitions yields every partition, by topic name.
func (c *Cluster) Partitions() iter.Seq[*Partition] {
	return func(yield func(*Partition) bool) {
		for _, t := range c.Topics() {
			for _, p := range t.Partitions {
				if !yield(p) {
					return
				}
			}
		}
	}
}

const maxTopicName = 249

var legalName = regexp.MustCompile(`^[a-zA-Z0-9._-]+$`)

// CheckTopicName refuses a name that Kafka would.
func CheckTopicName(name string) error {
	if len(name) > maxTopicName || !legalName.MatchString(name) || name == "." || name == ".." {
		return errcode.New(kerr.InvalidTopicException,
			"%q is no topic name: use up to %d letters, digits, dots, dashes and underscores", name, maxTopicName)
	}
	return nil
}

// CheckNewTopic refuses a name or configs that a new topic cannot have.
func (c *Cluster) CheckNewTopic(name string, configs settings.Values) error {
	if err := CheckTopicName(name); err != nil {
		return err
	}
	if c.topics[name] != nil {
		return errcode.New(kerr.TopicAlreadyExists, "topic %s already exists", name)
	}
	return settings.Topic.Check(configs)
}

// AddTopic creates a topic that CheckNewTopic has passed, with partitions on these replicas.
func (c *Cluster) AddTopic(name string, configs settings.Values, assignment [][]int32) *Topic {
	c.topicsMade++
	t := &Topic{Name: name, ID: c.newUUID(), configs: maps.Clone(configs), serial: c.topicsMade, oldest: math.MaxInt64}
	c.topics[name], c.topicByID[t.ID], c.sorted = t, t, nil
	c.configureTopic(t)
	c.AddPartitions(t, assignment)
	return t
}

// AddPartitions appends empty partitions on replicas that CheckAssignment has passed.
func (c *Cluster) AddPartitions(t *Topic, assignment [][]int32) {
	for _, replicas := range assignment {
		isr := slices.DeleteFunc(slices.Clone(replicas), func(id int32) bool { return !c.live(id) })
		c.LoadPartition(t, replicas, isr, 0)
	}
}

// LoadPartition appends a partition that holds size bytes of filler. A running replica outside
// isr starts empty, and has to copy them.
func (c *Cluster) LoadPartition(t *Topic, replicas, isr []int32, size int64) {
	var filled replica.Log
	for b := range c.filler.Batches(size) {
		filled.Append(b, 0)
	}
	p := &Partition{
		State: controller.New(replicas, isr, t.rules), Topic: t, Index: int32(len(t.Partitions)),
		HighWatermark: filled.End(), copies: make([]*Replica, 0, len(replicas)),
	}
	t.Partitions = append(t.Partitions, p)
	c.matchCopies(p)
	for _, r := range p.copies {
		if slices.Contains(isr, r.Node.ID) || !r.Node.Running {
			r.edit(func(log *replica.Log) { *log = filled.Clone() })
			r.epoch = p.Epoch
		}
	}
	c.enact(p)
}

// DeleteTopic deletes a topic and frees its logs.
func (c *Cluster) DeleteTopic(t *Topic) {
	delete(c.topics, t.Name)
	delete(c.topicByID, t.ID)
	c.sorted, t.deleted = nil, true
	for _, p := range t.Partitions {
		p.State = controller.State{Leader: controller.NoLeader}
		c.enact(p)
	}
}
