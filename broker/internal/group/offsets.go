package group

import (
	"maps"

	"github.com/twmb/franz-go/pkg/kerr"
)

// Offset is a position that a group has committed.
type Offset struct {
	At          int64
	LeaderEpoch int32
	Metadata    string
}

// Offsets is a group's commits, by topic and partition.
type Offsets map[string]map[int32]Offset

// Commit stores an offset. A caller with no generation, such as an admin tool or a consumer that
// assigns itself partitions, may commit only while the group has no members.
func (c *Coordinator) Commit(name string, caller Caller, topic string, partition int32, offset Offset) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	g := c.groups[name]
	if caller.Generation < 0 && (g == nil || g.state == empty) {
		g = c.open(name)
	} else if _, err := g.admit(caller); err != nil {
		return err
	} else if g.state == completing {
		return kerr.RebalanceInProgress
	}
	if g.offsets[topic] == nil {
		g.offsets[topic] = map[int32]Offset{}
	}
	g.offsets[topic][partition] = offset
	return nil
}

// Committed returns a copy of a group's offsets.
func (c *Coordinator) Committed(name string) Offsets {
	c.mu.Lock()
	defer c.mu.Unlock()
	offsets := Offsets{}
	if g := c.groups[name]; g != nil {
		for topic, partitions := range g.offsets {
			offsets[topic] = maps.Clone(partitions)
		}
	}
	return offsets
}

// ForgetTopic drops every group's offsets for a topic that was deleted.
func (c *Coordinator) ForgetTopic(topic string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, g := range c.groups {
		delete(g.offsets, topic)
	}
}
