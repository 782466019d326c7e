package cluster

import (
	"slices"
	"strings"

	"ballast/cluster/units"
)

// Outlook is the cluster as it would be with some brokers stopped. Its JSON form is what `ballast whatif` prints.
type Outlook struct {
	Health
	Stopped []BrokerID `json:"stopped"`
	// Safe: no partition would newly go offline or under min ISR, and the quorum would hold.
	Safe    Maybe[bool] `json:"safe"`
	Quorum  Maybe[bool] `json:"quorum"`
	Newly   Newly       `json:"newly"`
	Summary string      `json:"summary"`
	After   *Snapshot   `json:"-"`
}

// Newly lists the partitions that would enter each condition. One that would go offline is listed only as that.
type Newly struct {
	Offline         []PartitionID `json:"offline"`
	UnderMinISR     []PartitionID `json:"under_min_isr"`
	AtMinISR        []PartitionID `json:"at_min_isr"`
	UnderReplicated []PartitionID `json:"under_replicated"`
}

// WhatIfQuery is what WhatIf and StopVerdicts read.
func WhatIfQuery() Query { return Query{Want: Moves | Members | Sizes | Configs | Eligible} }

// RackBrokers lists the brokers of a rack.
func (s *Snapshot) RackBrokers(rack string) []BrokerID {
	var ids []BrokerID
	for i := range s.Brokers {
		if s.Brokers[i].Rack == rack {
			ids = append(ids, s.Brokers[i].ID)
		}
	}
	return ids
}

// WhatIf predicts what stopping these brokers together would do.
func (s *Snapshot) WhatIf(stop []BrokerID) Outlook {
	stop = slices.Compact(slices.Sorted(slices.Values(stop)))
	o := Outlook{Stopped: stop, After: s.withStopped(stop), Newly: Newly{[]PartitionID{}, []PartitionID{}, []PartitionID{}, []PartitionID{}}}
	var tally stopTally
	silent := s.silent()
	for t, p := range o.After.Partitions() {
		if !slices.ContainsFunc(stop, p.Has) {
			continue
		}
		before, _ := s.State(t, p)
		after := s.stopReplicas(t, p, stop, nil)
		newly := tally.count(s, t, p, &after, before, silent)
		o.Newly.add(t.IDOf(p), newly)
		if newly.Has(UnderReplicated) && o.After.ReportedUnderReplicated.Known {
			o.After.ReportedUnderReplicated.Value++
		}
		*p = after
	}
	verdict := s.verdict(tally, stop)
	o.Safe, o.Quorum = verdict.Safe, verdict.Quorum
	if o.Quorum == Known(false) {
		o.After.Controller = Known(NoBroker)
	}
	o.Health = o.After.Health()
	if controller := o.After.Controller; controller.Known && slices.Contains(stop, controller.Value) {
		o.After.Controller, o.Controller = Maybe[BrokerID]{}, Maybe[BrokerID]{} // another takes over
	}
	o.Summary = verdict.sentence()
	return o
}

func (s *Snapshot) withStopped(stop []BrokerID) *Snapshot {
	after := s.Clone()
	for _, id := range stop {
		if b := after.Broker(id); b != nil {
			b.Alive = false
		}
	}
	for i := range after.Voters {
		after.Voters[i].Alive = after.Voters[i].Alive && !slices.Contains(stop, after.Voters[i].ID)
	}
	return after
}

func (n *Newly) add(id PartitionID, newly State) {
	for i, list := range [...]*[]PartitionID{&n.Offline, &n.UnderMinISR, &n.AtMinISR, &n.UnderReplicated} {
		if newly.Has(States[i]) {
			*list = append(*list, id)
		}
	}
}

// stopReplicas returns the partition as it would be without these brokers. Its ISR is built in buffer.
func (s *Snapshot) stopReplicas(t *Topic, p *Partition, stop, buffer []BrokerID) Partition {
	after := *p
	after.ISR = buffer[:0]
	for _, id := range p.ISR {
		if !slices.Contains(stop, id) {
			after.ISR = append(after.ISR, id)
		}
	}
	if s.Flavor == Redpanda && len(after.ISR) < len(p.ISR) && len(after.ISR) < s.MinISR(t, p).Value {
		after.Leader = NoBroker // Raft keeps no leader without a majority
		return after
	}
	if !slices.Contains(stop, p.Leader) {
		return after
	}
	after.Leader = firstOf(p.Replicas, after.ISR)
	if after.Leader != NoBroker {
		return after
	}
	// With the ISR empty, an eligible replica leads at no loss. An unclean election is not counted on: it loses data.
	eligible := slices.DeleteFunc(Without(p.ELR, stop...), func(id BrokerID) bool { return !s.Alive(id) })
	if after.Leader = firstOf(p.Replicas, eligible); after.Leader != NoBroker {
		after.ISR = append(after.ISR[:0], after.Leader)
	} else if len(after.ISR) == 0 && !s.Can(EligibleList) {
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

// quorumWithout says whether a controller could still be elected.
func (s *Snapshot) quorumWithout(stop []BrokerID) Maybe[bool] {
	voters := s.Voters
	if len(voters) == 0 {
		survivor := slices.ContainsFunc(s.Brokers, func(b Broker) bool { return b.Alive && !slices.Contains(stop, b.ID) })
		switch {
		case s.Controller == Known(NoBroker):
			return Known(false)
		case s.Flavor == Redpanda: // every broker votes
			for i := range s.Brokers {
				voters = append(voters, Voter{s.Brokers[i].ID, s.Brokers[i].Alive})
			}
		case s.Rules.ZooKeeper: // any broker can take over
			return Known(survivor)
		case s.Gap(Members) != nil:
			return Maybe[bool]{}
		default: // a snapshot that names no voters is of a cluster whose controllers stand apart
			return Known(true)
		}
	}
	left := 0
	for _, v := range voters {
		if v.Alive && !slices.Contains(stop, v.ID) {
			left++
		}
	}
	return Known(left > len(voters)/2)
}

func (v StopVerdict) sentence() string {
	var harms, warnings []string
	note := func(list *[]string, n int, fate string) {
		if n > 0 {
			*list = append(*list, units.Count(n, "partition")+" would "+fate)
		}
	}
	note(&harms, v.Offline, "go offline")
	note(&harms, v.UnderMinISR, "fall under min ISR")
	if v.Quorum == Known(false) {
		harms = append(harms, "the controllers would have no quorum")
	}
	note(&warnings, v.AtMinISR, "be at min ISR")
	note(&warnings, v.UnderReplicated, "be under-replicated")
	switch {
	case len(harms) > 0:
		return "Not safe: " + strings.Join(harms, ", and ") + "."
	case !v.Safe.Known:
		return "Not known to be safe: " + v.doubt + "."
	case len(warnings) > 0:
		return "Safe: reads and writes go on, though " + strings.Join(warnings, " and ") + "."
	}
	return "Safe: no partition would be worse off."
}
