package standin

import "slices"

// Placement is a partition's true state.
type Placement struct {
	Leader   int32
	Replicas []int32
	Moving   bool
}

// Placements holds every partition by "NAMESPACE/TOPIC/PARTITION".
func (c *Cluster) Placements() map[string]Placement {
	defer c.lock()()
	placements := map[string]Placement{}
	for _, p := range c.now.partitions {
		placements[p.name()] = Placement{p.leader, p.replicas, p.previous != nil}
	}
	return placements
}

// Membership is "active", "draining" or "removed".
func (c *Cluster) Membership(id int32) string {
	defer c.lock()()
	return c.now.node(id).membership()
}

// InMaintenance reports whether the node's maintenance mode is on.
func (c *Cluster) InMaintenance(id int32) bool {
	defer c.lock()()
	return c.now.node(id).maintenance
}

// RecoveryRate is the rate in force, and whether it is an override.
func (c *Cluster) RecoveryRate() (rate int64, overridden bool) {
	defer c.lock()()
	return c.now.setting(rateKey).(int64), c.now.settings[rateKey] != nil
}

// Calls lists every request that reached a node.
func (c *Cluster) Calls() []Call {
	defer c.lock()()
	return slices.Clone(c.calls)
}

// Changes lists every changing request that reached a node, whatever became of it.
func (c *Cluster) Changes() (changes []string) {
	for _, call := range c.Calls() {
		if call.Changes {
			changes = append(changes, call.What)
		}
	}
	return changes
}
