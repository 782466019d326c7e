package core

import (
	"math"
	"unicode/utf16"

	"github.com/twmb/franz-go/pkg/kerr"

	"ballast/broker/internal/settings"
)

// offsetsTopic decides which broker coordinates a group, and whether it can commit.
const offsetsTopic = "__consumer_offsets"

// AutoCreate creates a topic that does not exist, with the defaults.
func (c *Cluster) AutoCreate(name string) error {
	if err := c.CheckNewTopic(name, nil); err != nil {
		return err
	}
	if c.quorum.Away {
		return kerr.UnknownTopicOrPartition
	}
	partitions, factor := UseDefault, UseDefault
	var configs settings.Values
	if name == offsetsTopic {
		partitions, factor = int(c.Settings().Int(settings.OffsetsPartitions)), c.factor(settings.OffsetsFactor)
		configs = settings.Values{settings.CleanupPolicy: "compact"}
	}
	assignment, err := c.Place(partitions, factor)
	if err == nil {
		c.AddTopic(name, configs, assignment)
	}
	return err
}

// GroupPartition returns the partition of the offsets topic whose leader coordinates a group.
// The first call creates the topic.
func (c *Cluster) GroupPartition(group string) (*Partition, error) {
	if c.topics[offsetsTopic] == nil && c.AutoCreate(offsetsTopic) != nil {
		return nil, kerr.CoordinatorNotAvailable
	}
	partitions := c.topics[offsetsTopic].Partitions
	return partitions[groupHash(group)%len(partitions)], nil
}

// groupHash is Kafka's: the absolute value of Java's hash code, in which the lowest int counts as 0.
func groupHash(group string) int {
	var hash int32
	for _, unit := range utf16.Encode([]rune(group)) {
		hash = 31*hash + int32(unit)
	}
	return int(max(hash, -hash) & math.MaxInt32)
}
