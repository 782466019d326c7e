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

// State returns the conditions that a partition is known to be in, and those that cannot be told either way.
func (s *Snapshot) State(t *Topic, p *Partition) (is, unknown State) {
	if p.Leaderless() {
		// Without ELR the last in-sync replica stays listed while dead, so the ISR says nothing here.
		is = Offline | UnderMinISR
	} else {
		is, unknown = s.minISRState(t, p)
		// Without its Admin API, a server that has no ISR may name a former leader.
		if p.LeaderUnknown || !s.Can(ISRReplication) && !s.Can(AdminAPI) {
			unknown |= Offline
		}
	}
	if len(p.Replicas) > 0 && p.Leader != NoBroker && p.Leader != p.Replicas[0] && s.Can(PreferredLeaders) {
		is |= NotPreferredLeader
	}

	expected := len(p.Replicas) - t.Observers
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
	case !minimum.Known && inSync == len(p.Replicas) && s.Can(CappedMinISR):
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
