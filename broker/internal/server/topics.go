package server

import (
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"ballast/broker/internal/core"
	"ballast/broker/internal/errcode"
	"ballast/broker/internal/settings"
)

// maxChanges is how many partitions the controller changes for one request.
const maxChanges = 10_000

var errTooMany = errcode.New(kerr.PolicyViolation, "one request can change at most %d partitions", maxChanges)

func (c *call) createTopics(req *kmsg.CreateTopicsRequest, resp *kmsg.CreateTopicsResponse) {
	refusal, total, times := c.cluster.NeedController(), int64(0), map[string]int{}
	for _, asked := range req.Topics {
		total += max(int64(asked.NumPartitions), int64(len(asked.ReplicaAssignment)), 1)
		times[asked.Topic]++
	}
	if total > maxChanges {
		refusal = errTooMany
	}
	for _, asked := range req.Topics {
		out := kmsg.NewCreateTopicsResponseTopic()
		out.Topic = asked.Topic
		err := refusal
		if times[asked.Topic] > 1 {
			err = errcode.New(kerr.InvalidRequest, "the request names %s twice", asked.Topic)
		}
		if err == nil {
			err = c.createTopic(asked, req.ValidateOnly, &out)
		}
		out.ErrorCode, out.ErrorMessage = errcode.Split(err)
		resp.Topics = append(resp.Topics, out)
	}
}

func (c *call) createTopic(asked kmsg.CreateTopicsRequestTopic, validateOnly bool, out *kmsg.CreateTopicsResponseTopic) error {
	configs := settings.Values{}
	for _, config := range asked.Configs {
		if config.Value == nil {
			return errcode.New(kerr.InvalidConfig, "%s needs a value", config.Name)
		}
		configs[config.Name] = *config.Value
	}
	if err := c.cluster.CheckNewTopic(asked.Topic, configs); err != nil {
		return err
	}
	assignment, err := c.assignmentOf(asked)
	if err != nil {
		return err
	}
	if !validateOnly {
		out.TopicID = c.cluster.AddTopic(asked.Topic, configs, assignment).ID
	}
	out.NumPartitions, out.ReplicationFactor = int32(len(assignment)), int16(len(assignment[0]))
	layers := c.cluster.Settings()
	layers.Topic = configs
	for _, config := range describe(settings.Topic, layers, settings.Topic.Names(), false) {
		out.Configs = append(out.Configs, kmsg.CreateTopicsResponseTopicConfig{Name: config.Name, Value: config.Value, Source: int8(config.Source)})
	}
	return nil
}

func (c *call) assignmentOf(asked kmsg.CreateTopicsRequestTopic) ([][]int32, error) {
	if len(asked.ReplicaAssignment) == 0 {
		return c.cluster.Place(int(asked.NumPartitions), int(asked.ReplicationFactor))
	}
	if asked.NumPartitions != core.UseDefault || asked.ReplicationFactor != core.UseDefault {
		return nil, errcode.New(kerr.InvalidRequest, "with an assignment, the partition count and replication factor must be -1")
	}
	assignment := make([][]int32, len(asked.ReplicaAssignment))
	for _, p := range asked.ReplicaAssignment {
		if p.Partition < 0 || int(p.Partition) >= len(assignment) || assignment[p.Partition] != nil {
			return nil, errcode.New(kerr.InvalidReplicaAssignment, "partitions must be numbered from 0, without gaps")
		}
		assignment[p.Partition] = p.Replicas
	}
	return assignment, c.cluster.CheckAssignment(assignment, len(assignment[0]))
}

func (c *call) createPartitions(req *kmsg.CreatePartitionsRequest, resp *kmsg.CreatePartitionsResponse) {
	room := maxChanges
	for _, asked := range req.Topics {
		t, err := c.topicToChange(&asked.Topic, [16]byte{})
		var assignment [][]int32
		if err == nil {
			assignment, err = c.growth(t, asked, room)
		}
		if err == nil && !req.ValidateOnly {
			c.cluster.AddPartitions(t, assignment)
		}
		room -= len(assignment)
		out := kmsg.CreatePartitionsResponseTopic{Topic: asked.Topic}
		out.ErrorCode, out.ErrorMessage = errcode.Split(err)
		resp.Topics = append(resp.Topics, out)
	}
}

// growth returns the replicas of the partitions that a topic is to gain.
func (c *call) growth(t *core.Topic, asked kmsg.CreatePartitionsRequestTopic, room int) ([][]int32, error) {
	more, factor := int(asked.Count)-len(t.Partitions), t.Partitions[0].ReplicationFactor()
	switch {
	case more <= 0:
		return nil, errcode.New(kerr.InvalidPartitions, "%s already has %d partitions", t.Name, len(t.Partitions))
	case more > room:
		return nil, errTooMany
	case asked.Assignment == nil:
		return c.cluster.Place(more, factor)
	case len(asked.Assignment) != more:
		return nil, errcode.New(kerr.InvalidReplicaAssignment, "%d new partitions need as many replica lists, not %d", more, len(asked.Assignment))
	}
	var assignment [][]int32
	for _, p := range asked.Assignment {
		assignment = append(assignment, p.Replicas)
	}
	return assignment, c.cluster.CheckAssignment(assignment, factor)
}

func (c *call) topicToChange(name *string, id [16]byte) (*core.Topic, error) {
	if err := c.cluster.NeedController(); err != nil {
		return nil, err
	}
	return c.findTopic(name, id)
}

func (c *call) deleteTopics(req *kmsg.DeleteTopicsRequest, resp *kmsg.DeleteTopicsResponse) {
	for _, name := range req.TopicNames {
		req.Topics = append(req.Topics, kmsg.DeleteTopicsRequestTopic{Topic: &name})
	}
	for _, asked := range req.Topics {
		out := kmsg.DeleteTopicsResponseTopic{Topic: asked.Topic, TopicID: asked.TopicID}
		t, err := c.topicToChange(asked.Topic, asked.TopicID)
		if err == nil {
			out.Topic, out.TopicID = &t.Name, t.ID
			c.cluster.DeleteTopic(t)
			c.groups.ForgetTopic(t.Name)
		}
		out.ErrorCode, out.ErrorMessage = errcode.Split(err)
		resp.Topics = append(resp.Topics, out)
	}
}
