package job

import (
	"context"
	"fmt"

	"ballast/cluster"
)

// DirMover is what a Cluster must also be for a plan that names log directories.
type DirMover interface {
	MoveToDirs(ctx context.Context, broker cluster.BrokerID, paths map[cluster.PartitionID]string) (cluster.PartitionErrors, error)
}

func (w *world) MoveToDirs(broker cluster.BrokerID, paths map[cluster.PartitionID]string) (cluster.PartitionErrors, error) {
	if mover, ok := w.cluster.(DirMover); ok {
		return mover.MoveToDirs(w.ctx, broker, paths)
	}
	return nil, fmt.Errorf("choosing a log directory is %w", cluster.ErrUnsupported)
}
