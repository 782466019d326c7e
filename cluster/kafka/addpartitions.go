package kafka

import (
	"context"

	"github.com/twmb/franz-go/pkg/kmsg"

	"ballast/cluster"
	"ballast/cluster/internal/idlist"
)

// AddPartitions raises a topic's number of partitions.
func (c *Client) AddPartitions(ctx context.Context, added cluster.NewPartitions) error {
	entry := kmsg.CreatePartitionsRequestTopic{Topic: added.Topic, Count: int32(added.To)}
	for _, replicas := range added.Replicas {
		entry.Assignment = append(entry.Assignment, kmsg.CreatePartitionsRequestTopicAssignment{Replicas: idlist.Convert[int32](replicas)})
	}
	req := kmsg.NewPtrCreatePartitionsRequest()
	req.TimeoutMillis, req.Topics = c.limits.millis(writeWait), []kmsg.CreatePartitionsRequestTopic{entry}
	resp, err := req.RequestWith(ctx, sender(c.changeCluster))
	if err != nil {
		return err
	}
	if len(resp.Topics) == 0 {
		return errChangeLeftOut
	}
	return c.answered(kmsg.CreatePartitions, resp.Topics[0].ErrorCode, resp.Topics[0].ErrorMessage)
}
