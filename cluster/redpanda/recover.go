package redpanda

import (
	"context"
	"fmt"
	"slices"

	"ballast/cluster"
	"ballast/cluster/redpanda/internal/admin"
)

// ElectUnclean on Redpanda forces partitions that have lost their majority to go on without their dead replicas, and
// so without the records that only those have. The server replaces the replicas and the survivors elect a leader, at
// its balancer's next run. A partition that has a leader is left alone.
func (c *Client) ElectUnclean(ctx context.Context, partitions []cluster.PartitionID) (cluster.PartitionErrors, error) {
	if redpanda, err := c.isRedpanda(ctx); err != nil {
		return nil, err
	} else if !redpanda {
		return c.Kafka.ElectUnclean(ctx, partitions)
	}
	api, err := c.api(ctx)
	if err != nil {
		return nil, err
	}
	topics := make([]string, len(partitions))
	for i, id := range partitions {
		topics[i] = id.Topic
	}
	s, err := c.Read(ctx, cluster.Query{Want: cluster.Moves | cluster.Members | cluster.Throttles, Topics: slices.Compact(slices.Sorted(slices.Values(topics)))})
	if err != nil {
		return nil, err
	}
	if !s.Can(cluster.AdminAPI) {
		return nil, fmt.Errorf("%w about which brokers are down: %s", cluster.ErrUnreachable, s.Lacks[cluster.AdminAPI])
	}
	wanted, dead, failed := toRecover(s, partitions)
	if len(wanted) == 0 {
		return failed, nil
	}
	if err := forceRecovery(ctx, api, wanted, dead, failed); err != nil {
		return nil, about(err, "recovering from the loss of %s", brokersNamed(dead))
	}
	return failed, nil
}

// toRecover picks the partitions that have lost their majority and have a survivor. The server checks neither: it
// believes any list of dead brokers, and starts a partition that has no survivor anew, and empty.
func toRecover(s *cluster.Snapshot, partitions []cluster.PartitionID) (wanted []cluster.PartitionID, dead []cluster.BrokerID, failed cluster.PartitionErrors) {
	failed = cluster.PartitionErrors{}
	for _, id := range partitions {
		_, p := s.Partition(id)
		if p == nil {
			failed[id] = fmt.Errorf("%w: %s", cluster.ErrNotFound, id)
			continue
		}
		down := slices.DeleteFunc(slices.Clone(p.Replicas), s.Alive)
		switch {
		case len(p.ISR) == 0:
			failed[id] = fmt.Errorf("%w: no replica of %s is running", cluster.ErrNoCandidate, id)
		case p.Leaderless() && len(p.Replicas)-len(down) <= len(p.Replicas)/2:
			wanted, dead = append(wanted, id), append(dead, down...)
		}
	}
	return wanted, slices.Compact(slices.Sorted(slices.Values(dead))), failed
}

// forceRecovery sends only the wanted partitions, of all that the server offers for these dead brokers.
func forceRecovery(ctx context.Context, api *admin.Client, wanted []cluster.PartitionID, dead []cluster.BrokerID, failed cluster.PartitionErrors) error {
	lost, err := api.LostMajorities(ctx, dead)
	if err != nil {
		return err
	}
	lost = slices.DeleteFunc(lost, func(l admin.LostMajority) bool { return !slices.Contains(wanted, l.NTP.ID()) })
	for _, id := range wanted {
		if !slices.ContainsFunc(lost, func(l admin.LostMajority) bool { return l.NTP.ID() == id }) {
			failed[id] = fmt.Errorf("%w: Redpanda finds that %s has not lost its majority", cluster.ErrRejected, id)
		}
	}
	if len(lost) == 0 {
		return nil
	}
	return api.ForceRecovery(ctx, dead, lost)
}
