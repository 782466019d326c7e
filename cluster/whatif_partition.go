package cluster

import "slices"

// stopJudge works out what stopping brokers does to a snapshot.
type stopJudge struct {
	s      *Snapshot
	silent []BrokerID
}

// fate is what a stop does to one partition.
type fate struct {
	newly     State // the conditions that it would enter
	weakened  bool  // it is offline or under min ISR already, and would lose a running replica
	unsure    bool  // it might be harmed, but too little is known of it
	endsShort bool  // its open move would end under min ISR
	// leansOn holds the silent brokers without which it would be harmed.
	leansOn []BrokerID
}

func (f fate) harms() bool { return f.weakened || f.newly.Has(Offline|UnderMinISR) }

// stopReplicas returns the partition as it would be without these brokers. Its ISR is built in buffer.
func (j stopJudge) stopReplicas(t *Topic, p *Partition, stop, buffer []BrokerID) Partition {
	s, after := j.s, *p
	after.ISR = buffer[:0]
	if len(p.OfflineReplicas) > 0 && p.Leader != NoBroker && s.Can(ISRReplication) {
		// A replica whose disk has just failed stays in the ISR for a moment, and takes no write.
		stop = slices.Concat(stop, p.OfflineReplicas)
	}
	for _, id := range p.ISR {
		if !slices.Contains(stop, id) {
			after.ISR = append(after.ISR, id)
		}
	}
	if !s.Can(ISRReplication) && len(after.ISR) < len(p.ISR) && len(after.ISR) < s.MinISR(t, p).Value {
		after.Leader, after.LeaderUnknown = NoBroker, false // Raft keeps no leader without a majority
		return after
	}
	// A leader that could not be named is one that does not answer, so it goes if all of those do.
	unnamedGoes := p.LeaderUnknown && len(after.ISR) < len(p.ISR) && !overlap(after.ISR, j.silent)
	if !slices.Contains(stop, p.Leader) && !unnamedGoes {
		return after
	}
	after.Leader, after.LeaderUnknown = firstOf(p.Replicas, after.ISR), false
	if after.Leader != NoBroker {
		return after
	}
	// With the ISR empty, an eligible replica leads at no loss. An unclean election is not counted on: it loses data.
	eligible := slices.DeleteFunc(Without(p.ELR, stop...), func(id BrokerID) bool { return !s.Runs(p, id) })
	if after.Leader = firstOf(p.Replicas, eligible); after.Leader != NoBroker {
		after.ISR = append(after.ISR[:0], after.Leader)
	} else if len(after.ISR) == 0 && !s.Can(EligibleList) && p.Leader != NoBroker {
		after.ISR = append(after.ISR, p.Leader) // without ELR, the last one in sync stays listed
	}
	return after
}

// firstOf picks a leader as Kafka does: the first candidate in the order of the replicas.
func firstOf(replicas, candidates []BrokerID) BrokerID {
	for _, id := range replicas {
		if slices.Contains(candidates, id) {
			return id
		}
	}
	return NoBroker
}

func overlap(a, b []BrokerID) bool {
	return slices.ContainsFunc(a, func(id BrokerID) bool { return slices.Contains(b, id) })
}

// fate compares a partition before and after a stop. It was in the conditions was, and may have been in maybeWas.
func (j stopJudge) fate(t *Topic, before, after *Partition, was, maybeWas State, stop []BrokerID) fate {
	s := j.s
	const hurt = Offline | UnderMinISR
	var f fate
	if (was | maybeWas).Has(hurt) && slices.ContainsFunc(stop, func(id BrokerID) bool { return s.Runs(before, id) }) {
		f.weakened, f.unsure = was.Has(hurt), !was.Has(hurt)
	}
	if len(after.ISR) != len(before.ISR) || after.Leader != before.Leader {
		is, unknown := s.State(t, after)
		// A replica that has just stopped is missing for certain, whatever is unknown of the others.
		f.newly = (is | unknown&UnderReplicated) &^ was & (Faults | AtMinISR)
		if f.newly.Has(Offline) {
			return fate{newly: Offline}
		}
		if after.Sync == SyncBehind && len(before.ISR) == len(before.Origin()) && len(after.ISR) <= s.MinISR(t, after).Value {
			unknown |= UnderMinISR // the replica that lags may be one of those left
		}
		f.unsure = unknown.Has(hurt) && !was.Has(hurt)
	} else if !slices.ContainsFunc(stop, func(id BrokerID) bool { return s.Runs(before, id) }) {
		return f
	}
	f.endsShort = before.Move != nil && j.endsShort(t, before, stop)
	if len(j.silent) > 0 && !was.Has(hurt) {
		// Should the silent ones turn out to be dead, another may lead, and enforce its own minimum.
		sure := Without(after.ISR, j.silent...)
		minimum := s.MinISR(t, after)
		if slices.Contains(j.silent, after.Leader) && s.Can(ISRReplication) {
			minimum = s.MinISRUnder(t, firstOf(after.Replicas, sure), len(after.Replicas))
		}
		if len(sure) < max(1, minimum.Value) {
			f.leansOn = Without(after.ISR, sure...)
		}
	}
	return f
}

// endsShort reports a move that would go on without the stopped replicas that it keeps, and then drop so many others
// that writes stop.
func (j stopJudge) endsShort(t *Topic, p *Partition, stop []BrokerID) bool {
	s, target := j.s, p.Target()
	if !s.Can(ISRReplication) || !s.Can(FinishingPastLaggards) || len(target) < len(p.Origin()) || overlap(p.Move.Adding, stop) {
		return false // Kafka waits for them
	}
	inSync := slices.DeleteFunc(slices.Clone(target), func(id BrokerID) bool { return !p.InSync(id) && !p.Adding(id) })
	left := Without(inSync, stop...)
	return len(left) < len(inSync) && len(left) < s.MinISRUnder(t, firstOf(target, left), len(target)).Value
}

// Runs reports whether the partition has a working replica on the broker, be it in sync or catching up.
func (s *Snapshot) Runs(p *Partition, id BrokerID) bool {
	return p.Has(id) && s.Alive(id) && !slices.Contains(p.OfflineReplicas, id) && !slices.Contains(s.Server.InRecoveryMode, id)
}
