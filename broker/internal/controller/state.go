// Package controller holds the rules by which Kafka's controller changes a partition: who leads,
// who is in sync or still eligible, when a reassignment ends, and where new partitions go.
// It knows no logs and no clock.
package controller

import "slices"

// NoLeader is the leader of a partition that is offline.
const NoLeader int32 = -1

// Rules is what a decision needs to know besides the partition itself.
type Rules struct {
	Live    func(id int32) bool // registered and not fenced
	MinISR  int                 // as configured
	Unclean bool                // unclean.leader.election.enable
	NoELR   bool                // the last in-sync replica stays in the ISR while it is dead instead
}

// State is the controller's record of one partition.
//
// Its slices are replaced and never changed in place, so a copy of a State is a snapshot.
// Every member of ISR, ELR and LastKnown holds all committed records, unless all were wiped:
// the high watermark stands still below the minimum ISR, and reaching it empties the other two.
type State struct {
	Replicas  []int32
	ISR       []int32
	ELR       []int32 // left an ISR that ended below the minimum
	LastKnown []int32 // the last resort: the last leader, then those that a crash took out of the ELR
	Adding    []int32
	Removing  []int32
	Leader    int32
	Epoch     int32
}

// New returns the state of a partition whose in-sync replicas are isr. The first live one leads.
func New(replicas, isr []int32, rules Rules) State {
	s := State{Replicas: replicas, ISR: isr, Leader: first(isr, rules.Live)}
	s.Settle(rules)
	if s.Leader == NoLeader && len(s.ELR) > 0 {
		s.LastKnown = s.ELR[:1:1]
	}
	return s
}

// MinISR is the effective minimum: the configured one, capped at the replicas, those being added included.
func (s *State) MinISR(rules Rules) int { return min(rules.MinISR, len(s.Replicas)) }

// UnderMinISR reports whether acks=all writes are refused and the high watermark stands still.
func (s *State) UnderMinISR(rules Rules) bool { return len(s.ISR) < s.MinISR(rules) }

// InSync reports whether a broker is in the ISR.
func (s *State) InSync(id int32) bool { return slices.Contains(s.ISR, id) }

// Settle draws the consequences of a change in the partition or the rules: fenced brokers leave
// the ISR, a finished reassignment ends, and a partition without a leader gets one if it may.
func (s *State) Settle(rules Rules) {
	last := s.lastInSync(rules)
	s.shrink(func(id int32) bool { return !rules.Live(id) && id != last })
	if !s.InSync(s.Leader) || !rules.Live(s.Leader) {
		s.setLeader(s.candidate(rules.Live, rules.Unclean))
	}
	s.finishReassignment(rules)
	if rules.NoELR || !s.UnderMinISR(rules) {
		s.ClearELR()
	}
}

// lastInSync is the dead replica that keeps the ISR from becoming empty, or NoLeader.
func (s *State) lastInSync(rules Rules) int32 {
	switch {
	case !rules.NoELR || len(s.ISR) == 0 || slices.ContainsFunc(s.ISR, rules.Live):
		return NoLeader
	case s.InSync(s.Leader):
		return s.Leader
	}
	return s.ISR[0]
}

// ClearELR forgets who could lead once the ISR is empty. If it is empty already, only an unclean election helps.
func (s *State) ClearELR() { s.ELR, s.LastKnown = nil, nil }

// Shrink takes a lagging follower out of the ISR.
func (s *State) Shrink(follower int32, rules Rules) {
	s.shrink(func(id int32) bool { return id == follower })
	s.Settle(rules)
}

func (s *State) shrink(leaves func(int32) bool) {
	if slices.ContainsFunc(s.ISR, leaves) {
		staying := slices.DeleteFunc(slices.Clone(s.ISR), leaves)
		s.ELR = slices.Concat(s.ELR, without(s.ISR, staying...))
		s.ISR = staying
	}
}

// Expand admits a follower that has caught up.
func (s *State) Expand(follower int32, rules Rules) {
	s.admit(follower)
	s.Settle(rules)
}

func (s *State) admit(id int32) {
	s.ISR, s.ELR = with(s.ISR, id), without(s.ELR, id)
}

// Crashed notes that a fenced broker did not stop cleanly, which leaves it only a last resort.
func (s *State) Crashed(id int32) {
	if slices.Contains(s.ELR, id) {
		s.ELR, s.LastKnown = without(s.ELR, id), with(s.LastKnown, id)
	}
}

// Lost notes that a fenced broker's copy is gone. It stays the last resort only if there is no other.
func (s *State) Lost(id int32) {
	counted := slices.Contains(s.ELR, id) || slices.Contains(s.LastKnown, id)
	s.ELR, s.LastKnown = without(s.ELR, id), without(s.LastKnown, id)
	if counted && len(s.ISR)+len(s.ELR)+len(s.LastKnown) == 0 {
		s.LastKnown = []int32{id}
	}
}

func first(ids []int32, ok func(int32) bool) int32 {
	if i := slices.IndexFunc(ids, ok); i >= 0 {
		return ids[i]
	}
	return NoLeader
}

func with(ids []int32, id int32) []int32 {
	if slices.Contains(ids, id) {
		return ids
	}
	return append(slices.Clip(ids), id)
}

func without(ids []int32, drop ...int32) []int32 {
	dropped := func(id int32) bool { return slices.Contains(drop, id) }
	if !slices.ContainsFunc(ids, dropped) {
		return ids
	}
	return slices.DeleteFunc(slices.Clone(ids), dropped)
}
