package cluster

import (
	"slices"

	"ballast/cluster/units"
)

// StopVerdict sums up what stopping a broker or a rack would do. The counts are those of Newly.
type StopVerdict struct {
	Safe            Maybe[bool] `json:"safe"`
	Quorum          Maybe[bool] `json:"quorum"`
	Offline         int         `json:"offline"`
	UnderMinISR     int         `json:"under_min_isr"`
	AtMinISR        int         `json:"at_min_isr"`
	UnderReplicated int         `json:"under_replicated"`

	doubt string // why Safe is unknown
}

// String is the worst of it, short enough for a table's cell.
func (v StopVerdict) String() string {
	switch {
	case v.Offline > 0:
		return units.Number(v.Offline) + " offline"
	case v.UnderMinISR > 0:
		return units.Number(v.UnderMinISR) + " under min ISR"
	case v.Quorum == Known(false):
		return "no quorum"
	case !v.Safe.Known:
		return units.Unknown
	}
	return "safe"
}

// StopVerdicts holds the verdict on stopping each broker alone, and each rack alone.
type StopVerdicts struct {
	Brokers map[BrokerID]StopVerdict
	Racks   map[string]StopVerdict
}

// stopTally counts what a stop does to partitions.
type stopTally struct {
	StopVerdict
	unsure bool // a partition might stop taking writes
	// leansOn holds the silent brokers without which a partition would stop taking writes.
	leansOn []BrokerID
}

// silent lists the brokers that count as running and did not answer. One that has crashed or hangs stays in the ISR
// until its session ends.
func (s *Snapshot) silent() []BrokerID {
	var ids []BrokerID
	for _, gap := range s.Gaps {
		if b := s.Broker(gap.Broker); b != nil && b.Alive && b.OfflineDirs == 0 && gap.Detail&Sizes != 0 {
			ids = append(ids, b.ID)
		}
	}
	return ids
}

// count adds one partition, and returns the conditions that it would newly be in.
func (c *stopTally) count(s *Snapshot, t *Topic, before, after *Partition, was State, silent []BrokerID) State {
	if len(after.ISR) == len(before.ISR) && after.Leader == before.Leader {
		return 0
	}
	is, unknown := s.State(t, after)
	// A replica that has just stopped is missing for certain, whatever is unknown of the others.
	newly := (is | unknown&UnderReplicated) &^ was & (Faults | AtMinISR)
	if newly.Has(Offline) {
		c.Offline++
		return Offline
	}
	if after.Sync == SyncBehind && len(before.ISR) == len(before.Origin()) && len(after.ISR) <= s.MinISR(t, after).Value {
		unknown |= UnderMinISR // the replica that lags may be one of those left
	}
	c.unsure = c.unsure || unknown.Has(UnderMinISR) && !was.Has(UnderMinISR)
	if len(silent) > 0 {
		sure := Without(after.ISR, silent...)
		if len(sure) == 0 || !was.Has(UnderMinISR) && len(sure) < s.MinISR(t, after).Value {
			c.leansOn = append(c.leansOn, Without(Without(after.ISR, sure...), c.leansOn...)...)
		}
	}
	for i, n := range [...]*int{&c.UnderMinISR, &c.AtMinISR, &c.UnderReplicated} {
		if newly.Has(States[i+1]) {
			*n++
		}
	}
	return newly
}

func (s *Snapshot) verdict(tally stopTally, stop []BrokerID) StopVerdict {
	v := tally.StopVerdict
	v.Quorum = s.quorumWithout(stop)
	switch {
	case v.Offline+v.UnderMinISR > 0 || v.Quorum == Known(false):
		v.Safe = Known(false)
	case len(stop) == 0 || slices.ContainsFunc(stop, func(id BrokerID) bool { return s.Broker(id) == nil && !s.IsVoter(id) }):
		v.doubt = "the cluster has no such broker"
	case tally.unsure:
		v.doubt = "the min ISR or the ISR of some partitions is unknown"
	case len(tally.leansOn) > 0:
		v.doubt = "it depends on broker " + slices.Min(tally.leansOn).String() + ", which does not answer"
	case slices.ContainsFunc(stop, s.mayHide):
		v.doubt = "this user cannot see every topic that would be affected"
	case !v.Quorum.Known:
		v.doubt = "the controller quorum could not be read"
	default:
		v.Safe = Known(true)
	}
	return v
}

// mayHide reports a running broker that holds topics which this user cannot see, or cannot say while others do.
func (s *Snapshot) mayHide(id BrokerID) bool {
	hides := func(b Broker) bool { return b.Stored.Value.Unseen > 0 }
	b := s.Broker(id)
	return b != nil && b.Alive && (hides(*b) || !b.Stored.Known && slices.ContainsFunc(s.Brokers, hides))
}

// IsVoter reports whether the node is in the controller quorum.
func (s *Snapshot) IsVoter(id BrokerID) bool {
	return slices.ContainsFunc(s.Voters, func(v Voter) bool { return v.ID == id })
}

// stopGroup is brokers that stop together.
type stopGroup struct {
	stopTally
	brokers []BrokerID
	last    *Partition // the latest one counted, so that two replicas in a rack count it once
}

// StopVerdicts gives the verdict of WhatIf for every broker and every rack, in one pass over the partitions.
func (s *Snapshot) StopVerdicts() StopVerdicts {
	groups := make(map[BrokerID][2]*stopGroup, len(s.Brokers)) // the broker alone, and its rack
	racks := map[string]*stopGroup{}
	for i := range s.Brokers {
		b := &s.Brokers[i]
		if racks[b.Rack] == nil {
			racks[b.Rack] = &stopGroup{brokers: s.RackBrokers(b.Rack)}
		}
		groups[b.ID] = [2]*stopGroup{{brokers: []BrokerID{b.ID}}, racks[b.Rack]}
	}
	var lost, buffer []BrokerID
	silent := s.silent()
	for t, p := range s.Partitions() {
		was, _ := s.State(t, p)
		for _, id := range p.Replicas {
			for _, g := range groups[id] {
				if g == nil || g.last == p {
					continue
				}
				g.last = p
				lost = lost[:0]
				for _, replica := range p.Replicas {
					if _, in := slices.BinarySearch(g.brokers, replica); in {
						lost = append(lost, replica)
					}
				}
				after := s.stopReplicas(t, p, lost, buffer)
				g.count(s, t, p, &after, was, silent)
				buffer = after.ISR
			}
		}
	}
	v := StopVerdicts{Brokers: make(map[BrokerID]StopVerdict, len(groups)), Racks: make(map[string]StopVerdict, len(racks))}
	for id, g := range groups {
		v.Brokers[id] = s.verdict(g[0].stopTally, g[0].brokers)
	}
	for name, g := range racks {
		v.Racks[name] = s.verdict(g.stopTally, g.brokers)
	}
	return v
}
