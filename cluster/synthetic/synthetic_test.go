package synthetic_test

import (
	"reflect"
	"slices"
	"testing"

	"ballast/cluster"
	"ballast/cluster/synthetic"
)

func TestShapesAreHealthyAndSpreadOverRacks(t *testing.T) {
	for _, c := range []struct {
		shape synthetic.Shape
		racks int
	}{
		{synthetic.ThreeRacks, 3}, {synthetic.ThreeRacksRF2, 3}, {synthetic.NoRacks, 1},
		{synthetic.TwoRacks, 2}, {synthetic.UnevenRacks, 4}, {synthetic.Medium, 5},
	} {
		s := c.shape.Build(1)
		if health := s.Health(); health.Healthy != cluster.Known(true) || health.Partitions.Total != c.shape.Partitions {
			t.Errorf("%s: health is %+v", c.shape.Name, health)
		}
		for topic, p := range s.Partitions() {
			racks, ids := map[string]bool{}, map[cluster.BrokerID]bool{}
			for _, id := range p.Replicas {
				racks[s.Broker(id).Rack], ids[id] = true, true
			}
			if len(ids) != p.RF() || !slices.Contains(c.shape.RFs, p.RF()) || len(racks) != min(c.racks, p.RF()) {
				t.Fatalf("%s: %s is on %v", c.shape.Name, topic.IDOf(p), p.Replicas)
			}
		}
	}
}

func TestTheSeedDecides(t *testing.T) {
	shape := synthetic.UnevenRacks
	if !reflect.DeepEqual(shape.Build(7), shape.Build(7)) {
		t.Error("one seed gave two clusters")
	}
	if reflect.DeepEqual(shape.Build(7).Topics, shape.Build(8).Topics) {
		t.Error("two seeds gave one cluster")
	}
}
