package redpanda

import (
	"context"
	"fmt"

	"ballast/cluster"
)

// dirMover is a Kafka client that can choose among a broker's log directories.
type dirMover interface {
	MoveToDirs(context.Context, cluster.BrokerID, map[cluster.PartitionID]string) (cluster.PartitionErrors, error)
}

// MoveToDirs passes through to Apache Kafka. A Redpanda broker has one data directory, and no plan asks this of it.
func (c *Client) MoveToDirs(ctx context.Context, broker cluster.BrokerID, paths map[cluster.PartitionID]string) (cluster.PartitionErrors, error) {
	if mover, ok := c.Kafka.(dirMover); ok {
		return mover.MoveToDirs(ctx, broker, paths)
	}
	return nil, fmt.Errorf("choosing a log directory is %w", cluster.ErrUnsupported)
}
