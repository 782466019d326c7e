package standin

import (
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// Group is a consumer group with no members, which has committed an offset in one partition.
type Group struct {
	Name             string
	OffsetsPartition int32 // of __consumer_offsets, whose leader is the coordinator
	Topic            string
	Partition        int32
	Committed        int64
}

// AddGroup adds a group. It has no coordinator until __consumer_offsets is added too.
func (c *Cluster) AddGroup(g Group) {
	defer c.lock()()
	c.groups = append(c.groups, g)
}

func (c *Cluster) coordinated(s *server) (groups []Group) {
	for _, g := range c.groups {
		if p := c.now.find("kafka", "__consumer_offsets", g.OffsetsPartition); p != nil && p.leader == s.id {
			groups = append(groups, g)
		}
	}
	return groups
}

func (c *Cluster) listGroups(s *server) kmsg.Response {
	resp := kmsg.NewPtrListGroupsResponse()
	for _, g := range c.coordinated(s) {
		resp.Groups = append(resp.Groups, kmsg.ListGroupsResponseGroup{Group: g.Name, ProtocolType: "consumer"})
	}
	return resp
}

func (c *Cluster) describeGroups(req *kmsg.DescribeGroupsRequest) kmsg.Response {
	resp := kmsg.NewPtrDescribeGroupsResponse()
	for _, name := range req.Groups {
		resp.Groups = append(resp.Groups, kmsg.DescribeGroupsResponseGroup{Group: name, State: "Empty", ProtocolType: "consumer"})
	}
	return resp
}

// offsetFetch takes one group at a time.
func (c *Cluster) offsetFetch(s *server, req *kmsg.OffsetFetchRequest) kmsg.Response {
	for _, g := range c.coordinated(s) {
		if g.Name == req.Group {
			return &kmsg.OffsetFetchResponse{Topics: []kmsg.OffsetFetchResponseTopic{{
				Topic: g.Topic, Partitions: []kmsg.OffsetFetchResponseTopicPartition{{Partition: g.Partition, Offset: g.Committed}},
			}}}
		}
	}
	return &kmsg.OffsetFetchResponse{ErrorCode: kerr.NotCoordinator.Code}
}
