package cluster

import "strings"

// State is a set of conditions that a partition is in. The lower a bit, the worse the condition.
type State uint8

// The conditions of a partition.
const (
	Offline            State = 1 << iota // no leader: no reads, no writes
	UnderMinISR                          // acks=all writes fail, and no new record can be read
	AtMinISR                             // one more loss stops acks=all writes
	UnderReplicated                      // a copy is behind or gone
	NotPreferredLeader                   // the leader is not the first replica
	Moving                               // a reassignment is open

	// Faults are the conditions that make a cluster unhealthy.
	Faults = Offline | UnderMinISR | UnderReplicated
)

// States lists each condition, the worst first.
var States = [...]State{Offline, UnderMinISR, AtMinISR, UnderReplicated, NotPreferredLeader, Moving}

var stateWords = [len(States)]struct{ key, label string }{
	{"offline", "offline"},
	{"under_min_isr", "under min ISR"},
	{"at_min_isr", "at min ISR"},
	{"under_replicated", "under-replicated"},
	{"not_preferred_leader", "not on preferred leader"},
	{"moving", "moving"},
}

// Has reports whether any of these conditions is in the set.
func (s State) Has(conditions State) bool { return s&conditions != 0 }

// Worst is the gravest condition in the set.
func (s State) Worst() State { return s & -s }

// Keys names the conditions as JSON and metrics do.
func (s State) Keys() []string {
	keys := []string{}
	for i, state := range States {
		if s.Has(state) {
			keys = append(keys, stateWords[i].key)
		}
	}
	return keys
}

// String lists the conditions in words, the worst first.
func (s State) String() string {
	var labels []string
	for i, state := range States {
		if s.Has(state) {
			labels = append(labels, stateWords[i].label)
		}
	}
	return strings.Join(labels, ", ")
}

// MinISR is how many in-sync replicas an acks=all write to the partition needs now.
func (s *Snapshot) MinISR(t *Topic, p *Partition) Maybe[int] {
	if s.Flavor == Redpanda {
		return s.MinISRAt(t, len(p.Origin()))
	}
	return s.MinISRAt(t, len(p.Replicas))
}

// MinISRAt is the minimum in force for a partition of the topic with this many replicas. Kafka counts replicas that
// are still being added; Redpanda ignores the setting and needs a majority.
func (s *Snapshot) MinISRAt(t *Topic, replicas int) Maybe[int] {
	switch {
	case s.Flavor == Redpanda:
		return Known(replicas/2 + 1)
	case !t.MinISR.Known || s.Rules.UncappedMinISR:
		return t.MinISR
	}
	return Known(min(t.MinISR.Value, replicas))
}

// State returns the conditions that a partition is known to be in, and those that cannot be told either way.
func (s *Snapshot) State(t *Topic, p *Partition) (is, unknown State) {
	if p.Leader == NoBroker {
		// Without ELR the last in-sync replica stays listed while dead, so the ISR says nothing here.
		is = Offline | UnderMinISR
	} else {
		is, unknown = s.minISRState(t, p)
		if s.Flavor == Redpanda && !s.Can(AdminAPI) {
			unknown |= Offline // Metadata may name a former leader
		}
	}
	if len(p.Replicas) > 0 && p.Leader != NoBroker && p.Leader != p.Replicas[0] && s.Flavor != Redpanda {
		is |= NotPreferredLeader
	}

	expected := len(p.Replicas)
	if p.Move != nil {
		is |= Moving
		expected -= len(p.Move.Adding)
	} else if s.MovesUnknown {
		unknown |= Moving
	}
	switch {
	case len(p.ISR) < expected && s.MovesUnknown && s.allAlive(p.Replicas):
		unknown |= UnderReplicated // the missing replica may be a copy under way
	case len(p.ISR) < expected || p.Sync == SyncBehind:
		is |= UnderReplicated
	case p.Sync == SyncUnknown:
		unknown |= UnderReplicated
	}
	return is, unknown
}

func (s *Snapshot) minISRState(t *Topic, p *Partition) (is, unknown State) {
	minimum := s.MinISR(t, p)
	inSync := len(p.ISR)
	if p.Sync == SyncBehind {
		inSync = min(inSync, len(p.Origin())-1)
	}
	switch {
	case !minimum.Known && inSync == len(p.Replicas) && !s.Rules.UncappedMinISR:
		return 0, AtMinISR // a full ISR meets any capped minimum
	case !minimum.Known:
		return 0, UnderMinISR | AtMinISR
	case inSync < minimum.Value:
		return UnderMinISR, 0
	case p.Sync == SyncUnknown:
		return 0, UnderMinISR | AtMinISR
	case inSync == minimum.Value:
		return AtMinISR, 0
	}
	return 0, 0
}

func (s *Snapshot) allAlive(ids []BrokerID) bool {
	for _, id := range ids {
		if !s.Alive(id) {
			return false
		}
	}
	return true
}
