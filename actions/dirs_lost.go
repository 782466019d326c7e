package actions

import (
	"maps"
	"slices"

	"ballast/cluster"
)

// dropsLost lists the brokers that a move takes a lost replica from.
func dropsLost(s *cluster.Snapshot, p *cluster.Partition, m Move) (lost []cluster.BrokerID) {
	for _, id := range m.From {
		if !slices.Contains(m.To, id) && s.OnFailedDisk(p, id) {
			lost = append(lost, id)
		}
	}
	return lost
}

// returnsLost finds a broker to which a move would give back a replica that it lost since its last start, or NoBroker.
func (p *movePlanner) returnsLost(m Move) cluster.BrokerID {
	for _, id := range m.To {
		if _, lost := slices.BinarySearchFunc(p.h.Lost[id], m.PartitionID, cluster.PartitionID.Compare); lost && !slices.Contains(m.From, id) {
			if b := p.s.Broker(id); b != nil && b.OfflineDirs > 0 {
				return id
			}
		}
	}
	return cluster.NoBroker
}

// repairedBrokers lists the brokers that had lost replicas, and have restarted since: nothing else revives a directory.
func repairedBrokers(p *planner) (ids []cluster.BrokerID) {
	if len(p.h.Lost) == 0 || !p.r.Query().Wants(cluster.Sizes) {
		return nil
	}
	for _, id := range slices.Sorted(maps.Keys(p.h.Lost)) {
		if len(p.s.DirsOf(id)) > 0 && len(p.s.FailedDirs(id)) == 0 {
			ids = append(ids, id)
		}
	}
	return ids
}
