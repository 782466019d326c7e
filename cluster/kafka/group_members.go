package kafka

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/twmb/franz-go/pkg/kmsg"

	"ballast/cluster"
)

// membership is what a coordinator says of one group's members.
type membership struct {
	state    string
	members  []cluster.GroupMember
	assigned map[cluster.PartitionID]int32 // to the position of a member
}

func (m *membership) addMember(clientID, host string) {
	m.members = append(m.members, cluster.GroupMember{ClientID: cluster.Plain(clientID), Host: cluster.Plain(strings.TrimPrefix(host, "/"))})
}

// assign gives partitions to the member that was added last.
func (m *membership) assign(topic string, partitions []int32) {
	if m.assigned == nil {
		m.assigned = map[cluster.PartitionID]int32{}
	}
	for _, number := range partitions {
		m.assigned[cluster.PartitionID{Topic: topic, Partition: number}] = int32(len(m.members) - 1)
	}
}

// memberships holds the groups that were described, by their id.
type memberships map[string]membership

// describeGroups uses each type's own call: DescribeGroups would call a running KIP-848 group dead.
func (c *Client) describeGroups(ctx context.Context, via sender, groups []*listedGroup) (memberships, error) {
	byType := map[cluster.GroupType][]string{}
	consumers := map[string]bool{}
	for _, g := range groups {
		byType[g.Type], consumers[g.id] = append(byType[g.Type], g.id), g.consumers
	}
	found := memberships{}
	var err error
	for ids := range slices.Chunk(byType[cluster.ClassicGroup], groupsPerRequest) {
		err = cmp.Or(err, c.describeClassicGroups(ctx, via, ids, consumers, found))
	}
	for ids := range slices.Chunk(byType[cluster.ConsumerGroup], groupsPerRequest) {
		err = cmp.Or(err, c.describeConsumerGroups(ctx, via, ids, found))
	}
	for ids := range slices.Chunk(byType[shareGroup], groupsPerRequest) {
		err = cmp.Or(err, c.describeShareGroups(ctx, via, ids, found))
	}
	return found, err
}

func (c *Client) describeClassicGroups(ctx context.Context, via sender, ids []string, consumers map[string]bool, found memberships) error {
	resp, err := (&kmsg.DescribeGroupsRequest{Groups: ids}).RequestWith(ctx, via)
	if err != nil {
		return err
	}
	for _, g := range resp.Groups {
		if g.ErrorCode != 0 {
			err = cmp.Or(err, c.groupError(kmsg.DescribeGroups, g.ErrorCode))
			continue
		}
		m := membership{state: cluster.Plain(g.State)}
		for _, member := range g.Members {
			m.addMember(member.ClientID, member.ClientHost)
			// Clients write the assignment, so it may be anything. It is also empty during a rebalance.
			var assignment kmsg.ConsumerMemberAssignment
			if consumers[g.Group] && assignment.ReadFrom(member.MemberAssignment) == nil {
				for _, t := range assignment.Topics {
					m.assign(t.Topic, t.Partitions)
				}
			}
		}
		found[g.Group] = m
	}
	return err
}

func (c *Client) describeConsumerGroups(ctx context.Context, via sender, ids []string, found memberships) error {
	resp, err := (&kmsg.ConsumerGroupDescribeRequest{Groups: ids}).RequestWith(ctx, via)
	if err != nil {
		return err
	}
	for _, g := range resp.Groups {
		if g.ErrorCode != 0 {
			err = cmp.Or(err, c.groupError(kmsg.ConsumerGroupDescribe, g.ErrorCode))
			continue
		}
		m := membership{state: cluster.Plain(g.State)}
		for _, member := range g.Members {
			m.addMember(member.ClientID, member.ClientHost)
			for _, t := range member.Assignment.TopicPartitions {
				m.assign(t.Topic, t.Partitions)
			}
		}
		found[g.Group] = m
	}
	return err
}

// shareGroup is a queue's group. Its members share partitions, and it has no committed offsets.
const shareGroup cluster.GroupType = "share"

func (c *Client) describeShareGroups(ctx context.Context, via sender, ids []string, found memberships) error {
	resp, err := (&kmsg.ShareGroupDescribeRequest{GroupIDs: ids}).RequestWith(ctx, via)
	if err != nil {
		return err
	}
	for _, g := range resp.Groups {
		if g.ErrorCode != 0 {
			err = cmp.Or(err, c.groupError(kmsg.ShareGroupDescribe, g.ErrorCode))
			continue
		}
		m := membership{state: cluster.Plain(g.GroupState)}
		for _, member := range g.Members {
			m.addMember(member.ClientID, member.ClientHost)
			for _, t := range member.Assignment.TopicPartitions {
				m.assign(t.Topic, t.Partitions)
			}
		}
		found[g.GroupID] = m
	}
	return err
}
