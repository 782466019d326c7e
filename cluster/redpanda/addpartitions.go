package redpanda

import (
	"context"
	"fmt"

	"ballast/cluster"
)

type partitioning interface {
	AddPartitions(context.Context, cluster.NewPartitions) error
}

// AddPartitions goes straight to Kafka. Redpanda refuses a request that names the replicas.
func (c *Client) AddPartitions(ctx context.Context, added cluster.NewPartitions) error {
	if kafka, ok := c.Kafka.(partitioning); ok {
		return kafka.AddPartitions(ctx, added)
	}
	return fmt.Errorf("adding partitions is %w", cluster.ErrUnsupported)
}
