package cluster

import "slices"

// DependsOnELR lists the topic's partitions that have no in-sync replica known to be running, and so need their
// eligible leader replicas to get a leader without an unclean election. Any change of the topic's min ISR makes Kafka
// forget those replicas.
func (s *Snapshot) DependsOnELR(t *Topic) []PartitionID {
	if !s.Can(ISRReplication) || !s.Can(EligibleList) {
		return nil
	}
	var ids []PartitionID
	for i := range t.Partitions {
		p := &t.Partitions[i]
		// A leader that has just died is still listed. Those that left the ISR before it may be all that is left.
		works := func(id BrokerID) bool { return s.Answers(id) && !slices.Contains(p.OfflineReplicas, id) }
		doubtful := len(p.ISR) < s.MinISR(t, p).Or(len(p.Replicas)) && !slices.ContainsFunc(p.ISR, works)
		if len(p.ISR) == 0 || doubtful {
			ids = append(ids, t.IDOf(p))
		}
	}
	return ids
}
