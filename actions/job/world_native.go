package job

import (
	"context"
	"fmt"

	"ballast/cluster"
)

// native makes a call on a cluster that has the server's own operations.
func (w *world) native(call func(Native) error) error {
	if native, ok := w.cluster.(Native); ok {
		return call(native)
	}
	return fmt.Errorf("the server's own operations are %w", cluster.ErrUnsupported)
}

func (w *world) Drain(id cluster.BrokerID) error {
	return w.native(func(n Native) error { return n.Drain(w.ctx, id) })
}

func (w *world) Undrain(id cluster.BrokerID) error {
	return w.native(func(n Native) error { return n.Undrain(w.ctx, id) })
}

func (w *world) DrainStatus(id cluster.BrokerID) (status cluster.DrainStatus, err error) {
	err = w.native(func(n Native) (err error) {
		status, err = n.DrainStatus(w.ctx, id)
		return err
	})
	return status, err
}

func (w *world) TransferLeader(id cluster.PartitionID, to cluster.BrokerID) error {
	return w.native(func(n Native) error { return n.TransferLeader(w.ctx, id, to) })
}

func (w *world) SetMaintenance(id cluster.BrokerID, on bool) error {
	return w.native(func(n Native) error { return n.SetMaintenance(w.ctx, id, on) })
}

// Balancing is what a Cluster must also be for a plan that has the server rebalance.
type Balancing interface {
	Rebalance(context.Context) error
}

func (w *world) Rebalance() error {
	if server, ok := w.cluster.(Balancing); ok {
		return server.Rebalance(w.ctx)
	}
	return fmt.Errorf("a run of the server's balancer is %w", cluster.ErrUnsupported)
}
