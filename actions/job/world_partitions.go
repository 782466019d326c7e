package job

import (
	"context"
	"fmt"

	"ballast/cluster"
)

// partitioning is what a Cluster must also be for a plan that adds partitions.
type partitioning interface {
	AddPartitions(context.Context, cluster.NewPartitions) error
}

func (w *world) AddPartitions(added cluster.NewPartitions) error {
	if c, ok := w.cluster.(partitioning); ok {
		return c.AddPartitions(w.ctx, added)
	}
	return fmt.Errorf("adding partitions is %w", cluster.ErrUnsupported)
}
