package server

import (
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"ballast/broker/internal/controller"
	"ballast/broker/internal/core"
	"ballast/broker/internal/errcode"
)

// alterAssignments applies each partition's change on its own: one that is refused stops no other.
func (c *call) alterAssignments(req *kmsg.AlterPartitionAssignmentsRequest, resp *kmsg.AlterPartitionAssignmentsResponse) {
	resp.AllowReplicationFactorChange = req.AllowReplicationFactorChange
	refusal, total := c.cluster.NeedController(), 0
	for _, topic := range req.Topics {
		total += len(topic.Partitions)
	}
	if total > maxChanges {
		refusal = errTooMany
	}
	if resp.ErrorCode, resp.ErrorMessage = errcode.Split(refusal); refusal != nil {
		return
	}
	for _, topic := range req.Topics {
		out := kmsg.AlterPartitionAssignmentsResponseTopic{Topic: topic.Topic}
		for _, asked := range topic.Partitions {
			p, err := c.cluster.Topic(topic.Topic).Partition(asked.Partition)
			if err == nil {
				err = c.cluster.Reassign(p, asked.Replicas, req.AllowReplicationFactorChange)
			}
			answer := kmsg.AlterPartitionAssignmentsResponseTopicPartition{Partition: asked.Partition}
			answer.ErrorCode, answer.ErrorMessage = errcode.Split(err)
			out.Partitions = append(out.Partitions, answer)
		}
		resp.Topics = append(resp.Topics, out)
	}
}

func (c *call) listReassignments(req *kmsg.ListPartitionReassignmentsRequest, resp *kmsg.ListPartitionReassignmentsResponse) {
	if resp.ErrorCode, resp.ErrorMessage = errcode.Split(c.cluster.NeedController()); resp.ErrorCode != 0 {
		return
	}
	list := func(p *core.Partition) {
		if !p.Moving() {
			return
		}
		if n := len(resp.Topics); n == 0 || resp.Topics[n-1].Topic != p.Topic.Name {
			resp.Topics = append(resp.Topics, kmsg.ListPartitionReassignmentsResponseTopic{Topic: p.Topic.Name})
		}
		out := &resp.Topics[len(resp.Topics)-1]
		out.Partitions = append(out.Partitions, kmsg.ListPartitionReassignmentsResponseTopicPartition{
			Partition: p.Index, Replicas: p.Replicas, AddingReplicas: p.Adding, RemovingReplicas: p.Removing,
		})
	}
	if req.Topics == nil {
		for p := range c.cluster.Partitions() {
			list(p)
		}
	}
	for _, topic := range req.Topics {
		for _, index := range topic.Partitions {
			if p, err := c.cluster.Topic(topic.Topic).Partition(index); err == nil {
				list(p)
			}
		}
	}
}

// electLeaders takes null topics for every partition, and then leaves out those that need no election.
func (c *call) electLeaders(req *kmsg.ElectLeadersRequest, resp *kmsg.ElectLeadersResponse) {
	unclean, topics := req.ElectionType == 1, req.Topics
	if topics == nil {
		topics = c.everyElection(unclean)
	}
	refusal := c.refuseElections(req.ElectionType, topics)
	resp.ErrorCode = errcode.Of(refusal)
	for _, topic := range topics {
		out := kmsg.ElectLeadersResponseTopic{Topic: topic.Topic}
		for _, index := range topic.Partitions {
			p, err := c.cluster.Topic(topic.Topic).Partition(index)
			if refusal != nil {
				err = refusal
			} else if err == nil {
				err = c.cluster.Elect(p, unclean)
			}
			answer := kmsg.ElectLeadersResponseTopicPartition{Partition: index}
			answer.ErrorCode, answer.ErrorMessage = errcode.Split(err)
			out.Partitions = append(out.Partitions, answer)
		}
		resp.Topics = append(resp.Topics, out)
	}
}

func needsElection(p *core.Partition, unclean bool) bool {
	if unclean {
		return p.Leader == controller.NoLeader
	}
	return p.Leader != p.Replicas[0]
}

func (c *call) everyElection(unclean bool) []kmsg.ElectLeadersRequestTopic {
	var topics []kmsg.ElectLeadersRequestTopic
	for _, t := range c.cluster.Topics() {
		topic := kmsg.ElectLeadersRequestTopic{Topic: t.Name}
		for _, p := range t.Partitions {
			if needsElection(p, unclean) {
				topic.Partitions = append(topic.Partitions, p.Index)
			}
		}
		topics = append(topics, topic)
	}
	return topics
}

func (c *call) refuseElections(electionType int8, topics []kmsg.ElectLeadersRequestTopic) error {
	if electionType != 0 && electionType != 1 {
		return errcode.New(kerr.InvalidRequest, "unknown election type %d", electionType)
	}
	needed := 0
	for _, topic := range topics {
		for _, index := range topic.Partitions {
			if p, err := c.cluster.Topic(topic.Topic).Partition(index); err == nil && needsElection(p, electionType == 1) {
				needed++
			}
		}
	}
	if needed > maxChanges {
		return errTooMany
	}
	return c.cluster.NeedController()
}
