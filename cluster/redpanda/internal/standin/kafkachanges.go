package standin

import (
	"slices"
	"strconv"
	"strings"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"
)

func (c *Cluster) describeConfigs(req *kmsg.DescribeConfigsRequest) kmsg.Response {
	resp := kmsg.NewPtrDescribeConfigsResponse()
	for _, r := range req.Resources {
		answer := kmsg.DescribeConfigsResponseResource{ResourceType: r.ResourceType, ResourceName: r.ResourceName}
		switch {
		case r.ResourceType != kmsg.ConfigResourceTypeTopic:
		case len(c.topic("kafka", r.ResourceName)) == 0:
			answer.ErrorCode = kerr.UnknownTopicOrPartition.Code
		case r.ConfigNames == nil:
			answer.Configs = []kmsg.DescribeConfigsResponseResourceConfig{
				{Name: "cleanup.policy", Value: new("delete"), Source: kmsg.ConfigSourceDefaultConfig},
			}
		}
		resp.Resources = append(resp.Resources, answer)
	}
	return resp
}

// alterConfigs changes a topic's RF, accepts and ignores its other settings, and refuses Kafka's throttle rates.
func (c *Cluster) alterConfigs(req *kmsg.IncrementalAlterConfigsRequest) kmsg.Response {
	resp := kmsg.NewPtrIncrementalAlterConfigsResponse()
	for _, r := range req.Resources {
		answer := kmsg.IncrementalAlterConfigsResponseResource{ResourceType: r.ResourceType, ResourceName: r.ResourceName}
		for _, config := range r.Configs {
			switch {
			case r.ResourceType != kmsg.ConfigResourceTypeTopic || strings.HasSuffix(config.Name, ".rate"):
				answer.ErrorCode = kerr.InvalidConfig.Code
			case config.Name == "replication.factor" && config.Value != nil:
				rf, _ := strconv.Atoi(*config.Value)
				answer.ErrorCode = c.rescale(c.topic("kafka", r.ResourceName), rf)
			}
		}
		resp.Resources = append(resp.Resources, answer)
	}
	return resp
}

func (c *Cluster) validRF(rf int) bool { return rf > 0 && rf%2 == 1 && rf <= len(c.members()) }

func (c *Cluster) rescale(partitions []*partition, rf int) int16 {
	switch {
	case len(partitions) == 0:
		return kerr.UnknownTopicOrPartition.Code
	case !c.validRF(rf):
		return kerr.InvalidConfig.Code
	case slices.ContainsFunc(partitions, func(p *partition) bool { return p.previous != nil }):
		return kerr.UnknownServerError.Code
	}
	for _, p := range partitions {
		if len(p.replicas) == rf {
			continue
		}
		target := c.resize(p, rf)
		if target == nil {
			return kerr.InvalidReplicationFactor.Code
		}
		p.previous, p.replicas = p.replicas, target
	}
	return 0
}

// resize keeps the first replicas and places any more that are needed. It is nil if they cannot be placed.
func (c *Cluster) resize(p *partition, rf int) []int32 {
	target := slices.Clone(p.replicas[:min(rf, len(p.replicas))])
	for len(target) < rf {
		id, _ := c.place(p, target)
		if id == 0 {
			return nil
		}
		target = append(target, id)
	}
	return target
}

func (c *Cluster) createTopics(req *kmsg.CreateTopicsRequest) kmsg.Response {
	resp := kmsg.NewPtrCreateTopicsResponse()
	for _, t := range req.Topics {
		answer := kmsg.CreateTopicsResponseTopic{Topic: t.Topic}
		rf := int(t.ReplicationFactor)
		if rf < 0 {
			rf = 3
		}
		switch replicas := c.resize(&partition{}, rf); {
		case len(c.topic("kafka", t.Topic)) > 0:
			answer.ErrorCode = kerr.TopicAlreadyExists.Code
		case !c.validRF(rf) || replicas == nil:
			answer.ErrorCode = kerr.InvalidReplicationFactor.Code
		default:
			c.add("kafka", t.Topic, 0, slices.Repeat([][]int32{replicas}, int(max(1, t.NumPartitions)))...)
		}
		resp.Topics = append(resp.Topics, answer)
	}
	return resp
}

func (c *Cluster) reassign(req *kmsg.AlterPartitionAssignmentsRequest) kmsg.Response {
	resp := kmsg.NewPtrAlterPartitionAssignmentsResponse()
	if c.settings["kafka_enable_partition_reassignment"] == false {
		resp.ErrorCode = kerr.InvalidReplicaAssignment.Code
		return resp
	}
	for _, t := range req.Topics {
		// Each result gets an entry of its own, as a topic with good and bad partitions gets two from the server.
		for _, asked := range t.Partitions {
			code := c.reassignOne(c.find("kafka", t.Topic, asked.Partition), asked.Replicas)
			resp.Topics = append(resp.Topics, kmsg.AlterPartitionAssignmentsResponseTopic{
				Topic: t.Topic, Partitions: []kmsg.AlterPartitionAssignmentsResponseTopicPartition{{Partition: asked.Partition, ErrorCode: code}},
			})
		}
	}
	return resp
}

func (c *Cluster) reassignOne(p *partition, replicas []int32) int16 {
	switch {
	case p == nil:
		return kerr.UnknownTopicOrPartition.Code
	case replicas == nil && p.previous == nil:
		return kerr.NoReassignmentInProgress.Code
	case replicas == nil:
		p.cancel()
	case len(replicas) != len(p.replicas):
		return kerr.InvalidReplicationFactor.Code
	case slices.ContainsFunc(replicas, c.isDead):
		return kerr.InvalidReplicaAssignment.Code
	case p.previous != nil:
		return kerr.UnknownServerError.Code
	default:
		p.previous, p.replicas = p.replicas, replicas
	}
	return 0
}

// reassignments gives the target alone as the replicas, where Kafka gives the union.
func (c *Cluster) reassignments() kmsg.Response {
	resp := kmsg.NewPtrListPartitionReassignmentsResponse()
	for _, p := range c.moving() {
		if p.ns == "kafka" {
			resp.Topics = append(resp.Topics, kmsg.ListPartitionReassignmentsResponseTopic{
				Topic: p.topic,
				Partitions: []kmsg.ListPartitionReassignmentsResponseTopicPartition{
					{Partition: p.id, Replicas: p.replicas, AddingReplicas: p.adding(), RemovingReplicas: p.removing()},
				},
			})
		}
	}
	return resp
}
