package redpanda_test

import (
	"testing"

	"ballast/cluster"
	"ballast/cluster/redpanda/internal/standin"
)

func TestGroupsAndWhoLosesACoordinator(t *testing.T) {
	onBothReleases(t, standin.Config{}, func(c *sim) {
		c.AddTopic(cluster.OffsetsTopic, mib, []int32{3})
		c.AddGroup(standin.Group{Name: "billing", Topic: "orders", Partition: 2, Committed: 5})
		c.AddGroup(standin.Group{Name: "shipping", Topic: "orders", Committed: 7})
		c.settle()
		s := c.query(c.client(), cluster.Query{Want: cluster.WhatIfQuery().Want | cluster.Groups})
		if !s.GroupsComplete() || len(s.Groups) != 2 {
			c.t.Fatalf("groups %+v, gaps %v", s.Groups, s.Gaps)
		}
		offset, _ := s.Group("billing").Offset(orders2)
		equal(c.t, "its commit, with a lag", offset.Committed == 5 && offset.Lag().Value > 0, true)
		equal(c.t, "without a coordinator", s.StopImpact(s.WhatIf([]cluster.BrokerID{3})).Words(5).NoCoordinator, "billing, shipping")
	})
}
