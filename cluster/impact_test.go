package cluster_test

import (
	"testing"
	"time"

	"ballast/cluster"
)

// readShop has groups on three brokers. Partition n of the offsets topic is led by broker n+1; the second needs both replicas.
func readShop() *cluster.Snapshot {
	on := func(id int32, rate int64, replicas ...cluster.BrokerID) cluster.Partition {
		return cluster.Partition{ID: id, Leader: replicas[0], Replicas: replicas, ISR: replicas, WriteRate: cluster.Known(rate)}
	}
	topic := func(name string, minISR int, partitions ...cluster.Partition) cluster.Topic {
		return cluster.Topic{Name: name, MinISR: cluster.Known(minISR), MinISRSource: cluster.FromTopic, Partitions: partitions}
	}
	now := time.Unix(1, 0)
	group := func(name, state string, home int32, topic string, partition int32) cluster.Group {
		return cluster.Group{
			Name: name, State: state, Coordinator: cluster.BrokerID(home + 1), OffsetsPartition: cluster.Known(home), ReadAt: now,
			Topics: []cluster.GroupTopic{{Name: topic, Offsets: []cluster.GroupOffset{{Partition: partition}}}},
		}
	}
	return &cluster.Snapshot{
		ControllerAssumed: true, GroupsAt: now,
		Brokers: []cluster.Broker{{ID: 1, Alive: true}, {ID: 2, Alive: true}, {ID: 3, Alive: true}},
		Topics: []cluster.Topic{
			topic(cluster.OffsetsTopic, 2, on(0, 0, 1, 2, 3), on(1, 0, 2, 1)),
			topic("archive", 1, on(0, 0, 1)),
			topic("orders", 1, on(0, 2048, 1), on(1, 4096, 3)),
		},
		Groups: []cluster.Group{
			group("abandoned", "Empty", 0, "orders", 0), group("backup", "Stable", 0, "archive", 0),
			group("billing", "Stable", 0, "orders", 0), group("shipping", "Stable", 1, "orders", 1),
		},
	}
}

func TestStopImpact(t *testing.T) {
	s := readShop()
	outlook := s.WhatIf([]cluster.BrokerID{1})
	impact := s.StopImpact(outlook)
	want := cluster.ImpactWords{
		Topics: "orders (about 2 KiB/s), archive", Readers: "billing, backup, abandoned (no members)",
		NoCoordinator: "shipping", NewCoordinator: "backup, billing",
	}
	if got := impact.Words(5); got != want || !impact.Complete {
		t.Errorf("%+v, complete %v", got, impact.Complete)
	}
	want.NewCoordinator = ""
	if got := outlook.After.ImpactOf(cluster.Offline|cluster.UnderMinISR, nil).Words(5); got != want {
		t.Errorf("once it has stopped: %+v", got)
	}
	if got := impact.Words(1).Readers; got != "billing and 2 more" {
		t.Error(got)
	}
}

func TestImpactIsIncompleteWhereGroupsAreUnknown(t *testing.T) {
	for name, hide := range map[string]func(*cluster.Snapshot){
		"never listed":     func(s *cluster.Snapshot) { s.Groups, s.GroupsAt = nil, time.Time{} },
		"one not read yet": func(s *cluster.Snapshot) { s.Groups[0].ReadAt = time.Time{} },
		"a gap":            func(s *cluster.Snapshot) { s.Gaps = []cluster.Gap{{Detail: cluster.Groups}} },
		"no known home":    func(s *cluster.Snapshot) { s.Groups[3].OffsetsPartition = cluster.Maybe[int32]{} },
	} {
		s := readShop()
		if hide(s); s.StopImpact(s.WhatIf([]cluster.BrokerID{1})).Complete {
			t.Error(name)
		}
	}
}
