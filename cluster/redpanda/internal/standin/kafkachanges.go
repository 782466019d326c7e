package standin

import (
	"slices"
	"strconv"
	"strings"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// alterConfigs changes a topic's RF, accepts and ignores its other settings, and refuses Kafka's throttle rates.
func (c *Cluster) alterConfigs(s *server, req *kmsg.IncrementalAlterConfigsRequest) kmsg.Response {
	resp := kmsg.NewPtrIncrementalAlterConfigsResponse()
	protected := slices.Concat(c.now.setting("kafka_nodelete_topics").([]string), c.now.setting("kafka_noproduce_topics").([]string))
	for _, r := range req.Resources {
		answer := kmsg.IncrementalAlterConfigsResponseResource{ResourceType: r.ResourceType, ResourceName: r.ResourceName}
		for _, config := range r.Configs {
			switch {
			case r.ResourceType != kmsg.ConfigResourceTypeTopic || strings.HasSuffix(config.Name, ".rate"):
				answer.ErrorCode = kerr.InvalidConfig.Code
			case slices.Contains(protected, r.ResourceName):
				answer.ErrorCode = kerr.TopicAuthorizationFailed.Code
			case !c.reachesController(s):
				answer.ErrorCode = kerr.NotController.Code
			case config.Name == "replication.factor" && config.Value != nil:
				rf, _ := strconv.Atoi(*config.Value)
				answer.ErrorCode = c.rescale(c.now.topic("kafka", r.ResourceName), rf)
			}
		}
		resp.Resources = append(resp.Resources, answer)
	}
	return resp
}

func (s *state) validRF(rf int) bool { return rf > 0 && rf%2 == 1 && rf <= len(s.members()) }

// rescale takes a topic's RF to be that of its partition 0, so it does nothing if that one has the RF already.
func (c *Cluster) rescale(partitions []*partition, rf int) int16 {
	switch {
	case len(partitions) == 0:
		return kerr.UnknownTopicOrPartition.Code
	case !c.now.validRF(rf):
		return kerr.InvalidConfig.Code
	case len(partitions[0].replicas) == rf:
		return 0
	case slices.ContainsFunc(partitions, func(p *partition) bool { return p.previous != nil }):
		return c.busy()
	case slices.ContainsFunc(partitions, func(p *partition) bool { return c.now.resize(p, p.replicas, rf) == nil }):
		return kerr.InvalidReplicationFactor.Code
	}
	for _, p := range partitions {
		if len(p.replicas) != rf {
			p.moveTo(c.now.resize(p, p.replicas, rf))
		}
	}
	return 0
}

// busy is the error for a partition that is moving already.
func (c *Cluster) busy() int16 {
	if c.cfg.Release == Old {
		return kerr.UnknownServerError.Code
	}
	return kerr.ReassignmentInProgress.Code
}

func (c *Cluster) createTopics(s *server, req *kmsg.CreateTopicsRequest) kmsg.Response {
	resp := kmsg.NewPtrCreateTopicsResponse()
	for _, t := range req.Topics {
		answer := kmsg.CreateTopicsResponseTopic{Topic: t.Topic}
		rf := int(t.ReplicationFactor)
		if rf < 0 {
			rf = c.now.setting("default_topic_replications").(int)
		}
		switch replicas := c.now.resize(&partition{}, nil, rf); {
		case !c.reachesController(s):
			answer.ErrorCode = kerr.NotController.Code
		case len(c.now.topic("kafka", t.Topic)) > 0:
			answer.ErrorCode = kerr.TopicAlreadyExists.Code
		case !c.now.validRF(rf) || replicas == nil:
			answer.ErrorCode = kerr.InvalidReplicationFactor.Code
		default:
			c.now.add("kafka", t.Topic, 0, slices.Repeat([][]int32{replicas}, int(max(1, t.NumPartitions)))...)
		}
		resp.Topics = append(resp.Topics, answer)
	}
	return resp
}

func (c *Cluster) reassign(s *server, req *kmsg.AlterPartitionAssignmentsRequest) kmsg.Response {
	resp := kmsg.NewPtrAlterPartitionAssignmentsResponse()
	switch {
	case c.now.setting("kafka_enable_partition_reassignment") == false:
		resp.ErrorCode = kerr.InvalidReplicaAssignment.Code
	case c.now.node(s.id).recovery:
		resp.ErrorCode = kerr.PolicyViolation.Code
	case !c.reachesController(s):
		resp.ErrorCode = kerr.NotController.Code
	}
	if resp.ErrorCode != 0 {
		return resp
	}
	for _, t := range req.Topics {
		// Each result gets an entry of its own, as a topic with good and bad partitions gets two from the server.
		for _, asked := range t.Partitions {
			code := c.reassignOne(c.now.find("kafka", t.Topic, asked.Partition), asked.Replicas)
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
	case p.disabled:
		return kerr.ReplicaNotAvailable.Code
	case replicas == nil && p.previous == nil:
		return kerr.NoReassignmentInProgress.Code
	case replicas == nil:
		p.cancel()
	case len(replicas) != len(p.replicas):
		return kerr.InvalidReplicationFactor.Code
	case slices.ContainsFunc(replicas, c.now.isDown):
		return kerr.InvalidReplicaAssignment.Code
	case p.previous != nil:
		return c.busy()
	default:
		p.moveTo(replicas)
	}
	return 0
}
