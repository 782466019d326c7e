package redpanda_test

import (
	"fmt"
	"testing"

	"ballast/actions"
	"ballast/cluster"
	"ballast/cluster/redpanda/internal/standin"
)

func TestMoveAndAddPartitions(t *testing.T) {
	widely(t, standin.Config{}, func(c *sim) {
		o, move := c.operator(), onBroker(actions.Relocate)
		move.Select.Partitions, move.To = []cluster.PartitionID{orders0}, []cluster.BrokerID{1, 2, 3}
		o.run(move)
		equal(c.t, "placement", fmt.Sprint(c.placement(orders0)), "{1 [1 2 3] false}")
		c.settle()
		o.run(actions.Request{Kind: actions.AddPartitions, Select: actions.Selection{Topics: []string{"orders"}}, PartitionCount: 5})
		equal(c.t, "replicas of the last", len(c.Placements()["kafka/orders/4"].Replicas), 3)
	})
}
