package placement

import "ballast/cluster"

// ID names the partition.
func (c Change) ID() cluster.PartitionID { return c.Topic.IDOf(c.Partition) }

// Copies is the number of replicas that the change adds.
func (c Change) Copies() int {
	copies := 0
	for _, id := range c.To {
		if !c.Partition.Has(id) {
			copies++
		}
	}
	return copies
}
