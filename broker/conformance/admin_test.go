package conformance

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/twmb/franz-go/pkg/kmsg"
)

const (
	preferred, unclean = 0, 1

	minISR       = "min.insync.replicas"
	cordon       = "cordoned.log.dirs"
	leaderRate   = "leader.replication.throttled.rate"
	followerRate = "follower.replication.throttled.rate"
	leaderList   = "leader.replication.throttled.replicas"
	followerList = "follower.replication.throttled.replicas"

	set      = kmsg.IncrementalAlterConfigOpSet
	remove   = kmsg.IncrementalAlterConfigOpDelete
	add      = kmsg.IncrementalAlterConfigOpAppend
	subtract = kmsg.IncrementalAlterConfigOpSubtract
)

func (k *kit) metadata(topics ...string) *kmsg.MetadataResponse {
	k.t.Helper()
	request := &kmsg.MetadataRequest{Version: 12, Topics: []kmsg.MetadataRequestTopic{}}
	for _, topic := range topics {
		request.Topics = append(request.Topics, kmsg.MetadataRequestTopic{Topic: &topic})
	}
	return ask[*kmsg.MetadataResponse](k, asked, request)
}

// members lists the live brokers as id and rack.
func (k *kit) members() any {
	var members []string
	for _, b := range k.metadata().Brokers {
		members = append(members, fmt.Sprint(b.NodeID, *b.Rack))
	}
	slices.Sort(members)
	return members
}

// eligible describes the ELR of a topic's first partition.
func (k *kit) eligible(topic string) func() any {
	return func() any {
		p := ask[*kmsg.DescribeTopicPartitionsResponse](k, asked, &kmsg.DescribeTopicPartitionsRequest{
			ResponsePartitionLimit: 1, Topics: []kmsg.DescribeTopicPartitionsRequestTopic{{Topic: topic}},
		}).Topics[0].Partitions[0]
		return slices.Sorted(slices.Values(p.EligibleLeaderReplicas))
	}
}

func (k *kit) create(topic string, partitions int32, factor int16, assignment ...[]int32) code {
	k.t.Helper()
	entry := kmsg.CreateTopicsRequestTopic{Topic: topic, NumPartitions: partitions, ReplicationFactor: factor}
	for i, replicas := range assignment {
		entry.ReplicaAssignment = append(entry.ReplicaAssignment, kmsg.CreateTopicsRequestTopicReplicaAssignment{Partition: int32(i), Replicas: replicas})
	}
	request := &kmsg.CreateTopicsRequest{Version: 7, TimeoutMillis: patienceMillis, Topics: []kmsg.CreateTopicsRequestTopic{entry}}
	return code(ask[*kmsg.CreateTopicsResponse](k, asked, request).Topics[0].ErrorCode)
}

// placed lets the cluster place a topic, and returns its replica lists.
func (k *kit) placed(partitions int32, factor int16) (assignment [][]int32) {
	k.t.Helper()
	topic := k.c.TopicName(k.t)
	k.is("creating", k.create(topic, partitions, factor), none)
	for _, p := range k.c.Partitions(k.t, topic) {
		assignment = append(assignment, p.Replicas)
	}
	return assignment
}

func reassignRequest(topic string, replicas []int32) *kmsg.AlterPartitionAssignmentsRequest {
	return &kmsg.AlterPartitionAssignmentsRequest{
		Version: 1, TimeoutMillis: patienceMillis, AllowReplicationFactorChange: true,
		Topics: []kmsg.AlterPartitionAssignmentsRequestTopic{
			{Topic: topic, Partitions: []kmsg.AlterPartitionAssignmentsRequestTopicPartition{{Replicas: replicas}}},
		},
	}
}

func (k *kit) submitMove(request *kmsg.AlterPartitionAssignmentsRequest) code {
	k.t.Helper()
	response := ask[*kmsg.AlterPartitionAssignmentsResponse](k, asked, request)
	k.is("the top-level error", code(response.ErrorCode), none)
	return code(response.Topics[0].Partitions[0].ErrorCode)
}

// reassign cancels if it is given no replicas.
func (k *kit) reassign(topic string, replicas ...int32) code {
	k.t.Helper()
	return k.submitMove(reassignRequest(topic, replicas))
}

// move describes a topic's open reassignment.
func (k *kit) move(topic string) string {
	k.t.Helper()
	for _, listed := range ask[*kmsg.ListPartitionReassignmentsResponse](k, asked, kmsg.NewPtrListPartitionReassignmentsRequest()).Topics {
		if p := listed.Partitions[0]; listed.Topic == topic {
			return fmt.Sprintf("%v adding %v removing %v", p.Replicas, p.AddingReplicas, p.RemovingReplicas)
		}
	}
	return "none"
}

func (k *kit) elect(kind int8, topic string) code {
	k.t.Helper()
	return code(ask[*kmsg.ElectLeadersResponse](k, asked, &kmsg.ElectLeadersRequest{
		Version: 2, ElectionType: kind, TimeoutMillis: patienceMillis, Topics: []kmsg.ElectLeadersRequestTopic{{Topic: topic, Partitions: []int32{0}}},
	}).Topics[0].Partitions[0].ErrorCode)
}

func (k *kit) logDir(broker int32, topic string) (kmsg.DescribeLogDirsResponseDir, kmsg.DescribeLogDirsResponseDirTopicPartition) {
	k.t.Helper()
	dir := ask[*kmsg.DescribeLogDirsResponse](k, broker, &kmsg.DescribeLogDirsRequest{Version: 5}).Dirs[0]
	for _, held := range dir.Topics {
		if held.Topic == topic {
			return dir, held.Partitions[0]
		}
	}
	return dir, kmsg.DescribeLogDirsResponseDirTopicPartition{Size: -1}
}

// size is -1 if the broker has no such replica.
func (k *kit) size(broker int32, topic string) int64 {
	_, replica := k.logDir(broker, topic)
	return replica.Size
}

// resource has configs, and a broker to ask about them.
type resource struct {
	kind kmsg.ConfigResourceType
	name string
	via  int32
}

var ofCluster = resource{kind: kmsg.ConfigResourceTypeBroker}

func ofTopic(name string) resource { return resource{kind: kmsg.ConfigResourceTypeTopic, name: name} }
func ofBroker(id int32) resource   { return resource{kmsg.ConfigResourceTypeBroker, fmt.Sprint(id), id} }

// alter returns once the brokers act on the change. A write that races a higher min ISR is accepted and never answered.
func (k *kit) alter(r resource, op kmsg.IncrementalAlterConfigOp, name, value string) code {
	k.t.Helper()
	result := code(ask[*kmsg.IncrementalAlterConfigsResponse](k, cmp.Or(r.via, asked), &kmsg.IncrementalAlterConfigsRequest{
		Version: 1, Resources: []kmsg.IncrementalAlterConfigsRequestResource{{
			ResourceType: r.kind, ResourceName: r.name,
			Configs: []kmsg.IncrementalAlterConfigsRequestResourceConfig{{Name: name, Op: op, Value: &value}},
		}},
	}).Resources[0].ErrorCode)
	k.c.WaitApplied(k.t)
	return result
}

// config describes a config as "value from SOURCE".
func (k *kit) config(r resource, name string) func() any {
	return func() any {
		described := ask[*kmsg.DescribeConfigsResponse](k, cmp.Or(r.via, asked), &kmsg.DescribeConfigsRequest{
			Version: 4, Resources: []kmsg.DescribeConfigsRequestResource{{ResourceType: r.kind, ResourceName: r.name, ConfigNames: []string{name}}},
		}).Resources[0]
		if len(described.Configs) == 0 || described.Configs[0].Value == nil {
			return code(described.ErrorCode)
		}
		return fmt.Sprintf("%s from %s", *described.Configs[0].Value, described.Configs[0].Source)
	}
}

// override sets a broker's or the cluster's config until the scenario ends.
func (k *kit) override(r resource, name, value string) {
	k.t.Helper()
	k.is("setting "+name, k.alter(r, set, name, value), none)
	k.t.Cleanup(func() { k.alter(r, remove, name, "") })
	source := kmsg.ConfigSourceDynamicBrokerConfig
	if r == ofCluster {
		source = kmsg.ConfigSourceDynamicDefaultBrokerConfig
	}
	k.becomes(name, k.config(r, name), value+" from "+source.String())
}
