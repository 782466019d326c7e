package redpanda

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"ballast/cluster"
	"ballast/cluster/redpanda/internal/admin"
)

// maxLag is how long a broker may take to learn what the controller has decided. It is usually a heartbeat.
const maxLag = 12 * time.Second

// allowingForLag repeats a read that the server rejects, for as long as the broker that answers may be trailing.
func allowingForLag(ctx context.Context, read func() error) error {
	deadline := time.Now().Add(maxLag)
	for pause := 100 * time.Millisecond; ; pause = min(2*pause, time.Second) {
		err := read()
		if !rejected(err) || time.Now().After(deadline) {
			return err
		}
		select {
		case <-time.After(pause):
		case <-ctx.Done():
			return fmt.Errorf("%w from the Admin API: %w", cluster.ErrUnreachable, ctx.Err())
		}
	}
}

// Drain starts the server's own decommission of a broker. Redpanda checks only that the broker is a member: an
// impossible drain is accepted and hangs. A broker that is already draining, or gone, is no error.
func (c *Client) Drain(ctx context.Context, id cluster.BrokerID) error {
	api, err := c.api(ctx)
	if err != nil {
		return err
	}
	err = api.StartDecommission(ctx, id)
	if rejected(err) || errors.Is(err, cluster.ErrNotFound) {
		// Only a broker that is draining or removed has a status.
		if allowingForLag(ctx, func() error { _, err := api.Decommission(ctx, id); return err }) == nil {
			return nil
		}
	}
	return about(err, "decommissioning broker %d", id)
}

// Undrain stops a decommission and cancels its open moves. A broker that is active already is no error, and one that is
// gone is cluster.ErrNotFound. The server answers 400 for both.
func (c *Client) Undrain(ctx context.Context, id cluster.BrokerID) error {
	api, err := c.api(ctx)
	if err != nil {
		return err
	}
	err = api.Recommission(ctx, id)
	if rejected(err) {
		refusal := err
		err = allowingForLag(ctx, func() error {
			members, err := api.Brokers(ctx, true)
			switch i := slices.IndexFunc(members, func(b admin.Broker) bool { return b.ID == id }); {
			case err != nil:
				return err
			case i < 0:
				return fmt.Errorf("%w: it was removed, or never was a member", cluster.ErrNotFound)
			case members[i].Draining():
				return refusal
			}
			return nil
		})
	}
	return about(err, "recommissioning broker %d", id)
}

// DrainStatus is the progress of a decommission. For a broker that is active, the error is cluster.ErrRejected; that
// answer takes some seconds, since a broker may not have heard of a drain yet.
func (c *Client) DrainStatus(ctx context.Context, id cluster.BrokerID) (cluster.DrainStatus, error) {
	api, err := c.api(ctx)
	if err != nil {
		return cluster.DrainStatus{}, err
	}
	var status admin.Decommission
	err = allowingForLag(ctx, func() (err error) { status, err = api.Decommission(ctx, id); return err })
	if errors.Is(err, admin.ErrNoMember) && api.Removed(ctx, id) {
		return cluster.DrainStatus{Finished: true}, nil
	}
	if rejected(err) {
		return cluster.DrainStatus{}, about(err, "broker %d is not being decommissioned", id)
	}
	if err != nil {
		return cluster.DrainStatus{}, about(err, "reading the decommission of broker %d", id)
	}
	return cluster.DrainStatus{Finished: status.Finished, ReplicasLeft: status.ReplicasLeft, Failures: failures(status)}, nil
}

// failures lists the partitions that the server cannot place. Older servers give no reasons.
func failures(status admin.Decommission) []string {
	var lines []string
	explained := map[cluster.PartitionID]bool{}
	for _, detail := range status.Details {
		if detail.Error != "" {
			explained[detail.ID()] = true
			lines = append(lines, detail.ID().String()+": "+cluster.Plain(detail.Error))
		}
	}
	for _, name := range status.Unplaced {
		if id, ok := admin.ParseID(name); !ok {
			lines = append(lines, cluster.Plain(name))
		} else if !explained[id] {
			lines = append(lines, id.String())
		}
	}
	return lines
}

// TransferLeader hands a partition's leadership to one of its replicas. The leader balancer may move it again.
func (c *Client) TransferLeader(ctx context.Context, id cluster.PartitionID, to cluster.BrokerID) error {
	api, err := c.api(ctx)
	if err != nil {
		return err
	}
	return about(api.TransferLeader(ctx, id, to), "handing %s to broker %d", id, to)
}

// SetMaintenance turns a broker's maintenance mode, which keeps leadership off it, on or off. Only one broker can
// be in it at a time. This only records the flag: Snapshot.Server.Maintenance tells when leadership has left.
func (c *Client) SetMaintenance(ctx context.Context, id cluster.BrokerID, on bool) error {
	api, err := c.api(ctx)
	if err != nil {
		return err
	}
	return about(api.SetMaintenance(ctx, id, on), "changing the maintenance mode of broker %d", id)
}

// Rebalance has the server's balancer even out the counts of replicas. A run that is under way already is no error.
func (c *Client) Rebalance(ctx context.Context) error {
	api, err := c.api(ctx)
	if err != nil {
		return err
	}
	return about(api.Rebalance(ctx), "asking for a rebalance")
}

// Reassign moves partitions through the Kafka API, which cannot name those of Redpanda's internal namespaces.
func (c *Client) Reassign(ctx context.Context, assignments []cluster.Assignment) (cluster.PartitionErrors, error) {
	return splitHidden(assignments,
		func(a cluster.Assignment) cluster.PartitionID { return a.PartitionID },
		func(visible []cluster.Assignment) (cluster.PartitionErrors, error) {
			return c.Kafka.Reassign(ctx, visible)
		},
		func(id cluster.PartitionID) error {
			return fmt.Errorf("%w: only Redpanda itself places %s", cluster.ErrUnsupported, id)
		})
}

// CancelMoves cancels open moves, also in Redpanda's internal namespaces. It does not stop a decommission, which
// plans them again.
func (c *Client) CancelMoves(ctx context.Context, partitions []cluster.PartitionID) (cluster.PartitionErrors, error) {
	return splitHidden(partitions,
		func(id cluster.PartitionID) cluster.PartitionID { return id },
		func(visible []cluster.PartitionID) (cluster.PartitionErrors, error) {
			return c.Kafka.CancelMoves(ctx, visible)
		},
		func(id cluster.PartitionID) error { return c.cancelHidden(ctx, id) })
}

func (c *Client) cancelHidden(ctx context.Context, id cluster.PartitionID) error {
	api, err := c.api(ctx)
	if err != nil {
		return err
	}
	err = api.CancelMove(ctx, id)
	if rejected(err) {
		return fmt.Errorf("%w for %s", cluster.ErrNotMoving, id)
	}
	return about(err, "cancelling the move of %s", id)
}

// splitHidden sends what Kafka can name in one call, and handles each hidden partition by itself.
func splitHidden[T any](items []T, name func(T) cluster.PartitionID,
	viaKafka func([]T) (cluster.PartitionErrors, error), hidden func(cluster.PartitionID) error,
) (cluster.PartitionErrors, error) {
	isHidden := func(item T) bool { return admin.Hidden(name(item).Topic) }
	if !slices.ContainsFunc(items, isHidden) {
		return viaKafka(items)
	}
	failed := cluster.PartitionErrors{}
	if visible := slices.DeleteFunc(slices.Clone(items), isHidden); len(visible) > 0 {
		fromKafka, err := viaKafka(visible)
		if err != nil {
			return nil, err
		}
		maps.Copy(failed, fromKafka)
	}
	for _, item := range items {
		if !isHidden(item) {
			continue
		}
		if err := hidden(name(item)); err != nil {
			failed[name(item)] = err
		}
	}
	return failed, nil
}

// rejected reports the server's own 400, as opposed to the client's refusal to send.
func rejected(err error) bool { return errors.Is(err, admin.ErrBadRequest) }

// about says what was being done when an error, if any, came.
func about(err error, format string, args ...any) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s: %w", fmt.Sprintf(format, args...), err)
}
