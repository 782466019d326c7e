package clustertest

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// Partition is what Metadata says of a partition.
type Partition struct {
	Leader   int32 // -1 if there is none
	Epoch    int32
	Replicas []int32
	ISR      []int32 // ascending
}

var (
	topicsNamed  atomic.Int64
	notTopicName = regexp.MustCompile(`[^a-z0-9]+`)
)

// TopicName returns a name that no other test uses. A topic of that name is
// deleted when the test ends.
func (c *Cluster) TopicName(t testing.TB) string {
	t.Helper()
	stem := notTopicName.ReplaceAllString(strings.ToLower(strings.TrimPrefix(t.Name(), "Test")), "-")
	name := fmt.Sprintf("%.24s-%d", stem, topicsNamed.Add(1))
	if t != c.owner {
		t.Cleanup(func() { c.DeleteTopic(t, name) })
	}
	return name
}

// Topic creates a uniquely named topic, with one list of replicas for each
// partition and configs as key=value. It returns once the topic can be written.
func (c *Cluster) Topic(t testing.TB, assignment [][]int32, configs ...string) string {
	t.Helper()
	topic := kmsg.CreateTopicsRequestTopic{Topic: c.TopicName(t), NumPartitions: -1, ReplicationFactor: -1}
	for i, replicas := range assignment {
		topic.ReplicaAssignment = append(topic.ReplicaAssignment,
			kmsg.CreateTopicsRequestTopicReplicaAssignment{Partition: int32(i), Replicas: replicas})
	}
	for _, config := range configs {
		key, value, _ := strings.Cut(config, "=")
		topic.Configs = append(topic.Configs, kmsg.CreateTopicsRequestTopicConfig{Name: key, Value: &value})
	}
	request := kmsg.NewPtrCreateTopicsRequest()
	request.Topics = append(request.Topics, topic)
	created := c.toController(t, request).(*kmsg.CreateTopicsResponse).Topics[0]
	if err := kerr.ErrorForCode(created.ErrorCode); err != nil {
		t.Fatalf("create topic %s on %v: %v", topic.Topic, assignment, err)
	}
	Eventually(t, "topic "+topic.Topic+" to be served", func() error { return c.served(topic.Topic, len(assignment)) })
	c.WaitApplied(t)
	return topic.Topic
}

// DeleteTopic deletes a topic, if it exists, and waits until no broker lists or serves it.
func (c *Cluster) DeleteTopic(t testing.TB, topic string) {
	t.Helper()
	request := kmsg.NewPtrDeleteTopicsRequest()
	request.TopicNames = []string{topic}
	request.Topics = []kmsg.DeleteTopicsRequestTopic{{Topic: &topic}}
	if c.ZooKeeper() {
		// ZooKeeper defers a deletion for as long as a replica is down or moving.
		request.TimeoutMillis = 0
		c.toController(t, request)
		return
	}
	c.toController(t, request)
	Eventually(t, "topic "+topic+" to go", func() error {
		for _, id := range c.Running() {
			metadata, err := c.metadata(id, topic)
			if err != nil {
				return err
			}
			if len(metadata.Topics[0].Partitions) > 0 {
				return fmt.Errorf("broker %d still lists it", id)
			}
		}
		return nil
	})
	c.WaitApplied(t)
}

func (c *Cluster) toController(t testing.TB, request kmsg.Request) kmsg.Response {
	t.Helper()
	id := c.Running()[0] // KRaft brokers forward
	if c.ZooKeeper() {
		id = c.Controller(t)
	}
	response, err := c.Request(id, request)
	must(t, "ask the controller", err)
	return response
}

// served checks that every broker knows the topic and its leaders answer for it.
func (c *Cluster) served(topic string, count int) error {
	partitions, err := c.partitions(topic)
	if err != nil {
		return err
	}
	if len(partitions) != count {
		return fmt.Errorf("%d of %d partitions are listed", len(partitions), count)
	}
	led := map[int32][]kmsg.ListOffsetsRequestTopicPartition{}
	for i, p := range partitions {
		if p.Leader < 0 {
			return fmt.Errorf("partition %d has no leader", i)
		}
		led[p.Leader] = append(led[p.Leader],
			kmsg.ListOffsetsRequestTopicPartition{Partition: int32(i), CurrentLeaderEpoch: -1, Timestamp: -1})
	}
	for leader, asked := range led {
		request := kmsg.NewPtrListOffsetsRequest()
		request.Topics = []kmsg.ListOffsetsRequestTopic{{Topic: topic, Partitions: asked}}
		response, err := c.Request(leader, request)
		if err != nil {
			return err
		}
		for _, p := range response.(*kmsg.ListOffsetsResponse).Topics[0].Partitions {
			if err := kerr.ErrorForCode(p.ErrorCode); err != nil {
				return fmt.Errorf("partition %d on broker %d: %w", p.Partition, leader, err)
			}
		}
	}
	return nil
}

// Partitions returns a topic's partitions in order, once the running brokers
// agree on them.
func (c *Cluster) Partitions(t testing.TB, topic string) []Partition {
	t.Helper()
	var partitions []Partition
	Eventually(t, "the brokers to agree on "+topic, func() (err error) {
		partitions, err = c.partitions(topic)
		return err
	})
	return partitions
}

// WaitInSync waits until every replica of the topics is in its ISR.
func (c *Cluster) WaitInSync(t testing.TB, topics ...string) {
	t.Helper()
	for _, topic := range topics {
		Eventually(t, topic+" to be in sync", func() error {
			partitions, err := c.partitions(topic)
			for i, p := range partitions {
				if p.Leader < 0 || len(p.ISR) != len(p.Replicas) {
					return fmt.Errorf("partition %d is %+v", i, p)
				}
			}
			return err
		})
	}
}

func (c *Cluster) partitions(topic string) ([]Partition, error) {
	var agreed []Partition
	for _, id := range c.Running() {
		seen, err := c.partitionsOn(id, topic)
		if err != nil {
			return nil, err
		}
		if agreed != nil && !slices.EqualFunc(agreed, seen, Partition.equal) {
			return nil, fmt.Errorf("broker %d has %+v, another %+v", id, seen, agreed)
		}
		agreed = seen
	}
	return agreed, nil
}

func (c *Cluster) partitionsOn(id int32, topic string) ([]Partition, error) {
	metadata, err := c.metadata(id, topic)
	if err != nil {
		return nil, err
	}
	listed := metadata.Topics[0]
	if err := kerr.ErrorForCode(listed.ErrorCode); err != nil {
		return nil, fmt.Errorf("broker %d: %w", id, err)
	}
	partitions := make([]Partition, len(listed.Partitions))
	for _, p := range listed.Partitions {
		if int(p.Partition) >= len(partitions) {
			return nil, fmt.Errorf("broker %d lists only some partitions", id)
		}
		partitions[p.Partition] = Partition{p.Leader, p.LeaderEpoch, p.Replicas, slices.Sorted(slices.Values(p.ISR))}
	}
	return partitions, nil
}

func (p Partition) equal(q Partition) bool {
	return p.Leader == q.Leader && p.Epoch == q.Epoch && slices.Equal(p.Replicas, q.Replicas) && slices.Equal(p.ISR, q.ISR)
}
