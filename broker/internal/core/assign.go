package core

import (
	"slices"

	"github.com/twmb/franz-go/pkg/kerr"

	"ballast/broker/internal/controller"
	"ballast/broker/internal/errcode"
	"ballast/broker/internal/settings"
)

// UseDefault stands for the cluster's default partition count or replication factor.
const UseDefault = -1

func (c *Cluster) sites() []controller.Site {
	var sites []controller.Site
	for _, n := range c.nodes {
		if !n.Unregistered && !n.cordoned {
			sites = append(sites, controller.Site{ID: n.ID, Rack: n.Rack, Fenced: n.Fenced})
		}
	}
	return sites
}

// factor returns a replication factor setting. Unless it was given, it fits a smaller cluster.
func (c *Cluster) factor(setting string) int {
	factor := int(c.Settings().Int(setting))
	if _, given := c.static[setting]; !given {
		return min(factor, len(c.nodes))
	}
	return factor
}

// Place assigns new partitions by rack, to brokers that are not cordoned.
func (c *Cluster) Place(partitions, factor int) ([][]int32, error) {
	if partitions == UseDefault {
		partitions = int(c.Settings().Int(settings.NumPartitions))
	}
	if factor == UseDefault {
		factor = c.factor(settings.DefaultFactor)
	}
	if partitions < 1 {
		return nil, errcode.New(kerr.InvalidPartitions, "a topic needs at least one partition")
	}
	return controller.Place(c.sites(), partitions, factor, c.random)
}

// CheckReplicas refuses a replica list that is empty, or that names a broker twice or one that is
// unregistered or cordoned, even if that holds the replica already.
func (c *Cluster) CheckReplicas(replicas []int32) error {
	if len(replicas) == 0 {
		return errcode.New(kerr.InvalidReplicaAssignment, "the replica list is empty")
	}
	for i, id := range replicas {
		switch n := c.nodeByID[id]; {
		case n == nil || n.Unregistered:
			return errcode.New(kerr.InvalidReplicaAssignment, "the replica list names broker %d, which is not registered", id)
		case n.cordoned:
			return errcode.New(kerr.InvalidReplicaAssignment, "the replica list names broker %d, which is cordoned", id)
		case slices.Contains(replicas[:i], id):
			return errcode.New(kerr.InvalidReplicaAssignment, "the replica list names broker %d twice", id)
		}
	}
	return nil
}

// CheckAssignment refuses replica lists that new partitions of this replication factor cannot have.
func (c *Cluster) CheckAssignment(assignment [][]int32, factor int) error {
	for _, replicas := range assignment {
		if err := c.CheckReplicas(replicas); err != nil {
			return err
		}
		if len(replicas) != factor {
			return errcode.New(kerr.InvalidReplicaAssignment, "%v has %d replicas where other partitions have %d", replicas, len(replicas), factor)
		}
		if !slices.ContainsFunc(replicas, c.live) {
			return errcode.New(kerr.InvalidReplicaAssignment, "all the brokers in %v are down", replicas)
		}
	}
	return nil
}

// Reassign starts moving a partition to target, or cancels its move if target is nil.
func (c *Cluster) Reassign(p *Partition, target []int32, mayChangeFactor bool) error {
	if target == nil {
		return c.decide(p, p.Cancel)
	}
	if err := c.CheckReplicas(target); err != nil {
		return err
	}
	if !mayChangeFactor && len(target) != p.ReplicationFactor() {
		return errcode.New(kerr.InvalidReplicationFactor,
			"the replication factor would change from %d to %d, which the request forbids", p.ReplicationFactor(), len(target))
	}
	p.Reassign(target, p.rules())
	c.enact(p)
	return nil
}

// Elect holds a preferred or an unclean election.
func (c *Cluster) Elect(p *Partition, unclean bool) error {
	if unclean {
		return c.decide(p, p.ElectUnclean)
	}
	return c.decide(p, p.ElectPreferred)
}

func (c *Cluster) decide(p *Partition, decision func(controller.Rules) error) error {
	if err := decision(p.rules()); err != nil {
		return err
	}
	c.enact(p)
	return nil
}
