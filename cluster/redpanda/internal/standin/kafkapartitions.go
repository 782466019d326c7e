package standin

import (
	"slices"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// createPartitions refuses a request that names the replicas.
func (c *Cluster) createPartitions(s *server, req *kmsg.CreatePartitionsRequest) kmsg.Response {
	resp := kmsg.NewPtrCreatePartitionsResponse()
	for _, t := range req.Topics {
		answer := kmsg.CreatePartitionsResponseTopic{Topic: t.Topic}
		switch existing := c.now.topic("kafka", t.Topic); {
		case !c.reachesController(s):
			answer.ErrorCode = kerr.NotController.Code
		case len(existing) == 0:
			answer.ErrorCode = kerr.UnknownTopicOrPartition.Code
		case int(t.Count) <= len(existing) || t.Assignment != nil:
			answer.ErrorCode = kerr.InvalidRequest.Code
		default:
			replicas, first := c.now.resize(&partition{}, nil, len(existing[0].replicas)), len(c.now.partitions)
			c.now.add("kafka", t.Topic, 0, slices.Repeat([][]int32{replicas}, int(t.Count)-len(existing))...)
			for i := range c.now.partitions[first:] {
				c.now.partitions[first+i].id += int32(len(existing))
			}
		}
		resp.Topics = append(resp.Topics, answer)
	}
	return resp
}
