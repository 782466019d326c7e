package cluster

import "slices"

// Outlook is the cluster as it would be with some brokers stopped. Its JSON form is what `ballast whatif` prints.
type Outlook struct {
	Health
	Stopped []BrokerID `json:"stopped"`
	// Safe: there is a controller and its quorum would hold, no partition would newly go offline or under min ISR,
	// and none that is so already would lose a running replica.
	Safe   Maybe[bool] `json:"safe"`
	Quorum Maybe[bool] `json:"quorum"`
	Newly  Newly       `json:"newly"`
	// Weakened lists the partitions that are offline or under min ISR already, and would lose a running replica.
	Weakened []PartitionID `json:"weakened"`
	// Harmed lists the partitions that make the stop unsafe, and Excluded those that would, had the operator not
	// accepted harm to their topics.
	Harmed   []PartitionID `json:"-"`
	Excluded []PartitionID `json:"excluded"`
	Summary  string        `json:"summary"`
	After    *Snapshot     `json:"-"`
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
func (s *Snapshot) WhatIf(stop []BrokerID) Outlook { return s.WhatIfExcluding(stop, TopicPattern{}) }

// WhatIfExcluding is WhatIf for an operator who accepts harm to the topics that match. That harm is still reported.
func (s *Snapshot) WhatIfExcluding(stop []BrokerID, excluded TopicPattern) Outlook {
	stop = slices.Compact(slices.Sorted(slices.Values(stop)))
	o := Outlook{
		Stopped: stop, After: s.withStopped(stop), Weakened: []PartitionID{}, Excluded: []PartitionID{},
		Newly: Newly{[]PartitionID{}, []PartitionID{}, []PartitionID{}, []PartitionID{}},
	}
	var counted, accepted stopTally
	judge := stopJudge{s: s, silent: s.silent()}
	for i := range o.After.Topics {
		t := &o.After.Topics[i]
		tally, harmed := &counted, &o.Harmed
		if excluded.Matches(t.Name) {
			tally, harmed = &accepted, &o.Excluded
		}
		for j := range t.Partitions {
			p := &t.Partitions[j]
			if !slices.ContainsFunc(stop, p.Has) {
				continue
			}
			is, unknown := s.State(t, p)
			after := judge.stopReplicas(t, p, stop, nil)
			fate := judge.fate(t, p, &after, is, unknown, stop)
			tally.add(fate)
			o.add(t.IDOf(p), fate)
			if fate.harms() {
				*harmed = append(*harmed, t.IDOf(p))
			}
			*p = after
		}
	}
	verdict := judge.verdict(counted, stop)
	o.Safe, o.Quorum, o.Summary = verdict.Safe, verdict.Quorum, verdict.sentence(accepted.StopVerdict)
	if o.Quorum == Known(false) {
		o.After.Controller = Known(NoBroker)
	}
	o.Health = o.After.Health()
	if controller := o.After.Controller; controller.Known && slices.Contains(stop, controller.Value) {
		o.After.Controller, o.Controller = Maybe[BrokerID]{}, Maybe[BrokerID]{} // another takes over
	}
	return o
}

func (s *Snapshot) withStopped(stop []BrokerID) *Snapshot {
	after := s.Clone()
	for _, id := range stop {
		if b := after.Broker(id); b != nil {
			b.Alive, b.Unreachable = false, ""
		}
	}
	for i := range after.Voters {
		after.Voters[i].Alive = after.Voters[i].Alive && !slices.Contains(stop, after.Voters[i].ID)
	}
	return after
}

func (o *Outlook) add(id PartitionID, f fate) {
	n := &o.Newly
	for i, list := range [...]*[]PartitionID{&n.Offline, &n.UnderMinISR, &n.AtMinISR, &n.UnderReplicated} {
		if f.newly.Has(States[i]) {
			*list = append(*list, id)
		}
	}
	if f.weakened {
		o.Weakened = append(o.Weakened, id)
	}
	if f.newly.Has(UnderReplicated) && o.After.ReportedUnderReplicated.Known {
		o.After.ReportedUnderReplicated.Value++
	}
}
