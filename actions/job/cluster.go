package job

import (
	"context"

	"ballast/cluster"
)

// Cluster is what a job needs of a cluster. Errors match those of package cluster.
type Cluster interface {
	Read(context.Context, cluster.Query) (*cluster.Snapshot, error)
	Describe(ctx context.Context, resources []cluster.Resource, names ...string) ([]cluster.Described, error)
	Alter(context.Context, []cluster.SettingChange) (cluster.ResourceErrors, error)
	Reassign(context.Context, []cluster.Assignment) (cluster.PartitionErrors, error)
	CancelMoves(context.Context, []cluster.PartitionID) (cluster.PartitionErrors, error)
	ElectPreferred(context.Context, []cluster.PartitionID) (cluster.PartitionErrors, error)
	ElectUnclean(context.Context, []cluster.PartitionID) (cluster.PartitionErrors, error)
	CreateTopic(context.Context, cluster.NewTopic) error
	Unregister(context.Context, cluster.BrokerID) error
}

// Native is what a Cluster must also be for a plan's native steps.
type Native interface {
	Drain(context.Context, cluster.BrokerID) error
	Undrain(context.Context, cluster.BrokerID) error
	DrainStatus(context.Context, cluster.BrokerID) (cluster.DrainStatus, error)
	TransferLeader(ctx context.Context, id cluster.PartitionID, to cluster.BrokerID) error
	SetMaintenance(ctx context.Context, id cluster.BrokerID, on bool) error
}
