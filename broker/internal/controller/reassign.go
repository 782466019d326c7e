package controller

import (
	"slices"

	"github.com/twmb/franz-go/pkg/kerr"

	"ballast/broker/internal/errcode"
)

// Moving reports whether a reassignment is open.
func (s *State) Moving() bool { return len(s.Adding)+len(s.Removing) > 0 }

// ReplicationFactor is the number of replicas, not counting those being added.
func (s *State) ReplicationFactor() int { return len(s.Replicas) - len(s.Adding) }

// Reassign starts a move to target, which the caller has validated.
//
// A second request has Kafka's traps: it starts from the widened list, and where it adds or
// removes nothing, the first request's list stays in force.
func (s *State) Reassign(target []int32, rules Rules) {
	adding := slices.Sorted(slices.Values(without(target, s.Replicas...)))
	removing := slices.Sorted(slices.Values(without(s.Replicas, target...)))
	s.Replicas = slices.Concat(target, removing)
	if len(adding) > 0 {
		s.Adding = adding
	}
	if len(removing) > 0 {
		s.Removing = removing
	}
	s.Settle(rules)
}

// Cancel drops the replicas being added, caught up or not. It does not restore the order.
func (s *State) Cancel(rules Rules) error {
	if !s.Moving() {
		return kerr.NoReassignmentInProgress
	}
	if len(without(s.ISR, s.Adding...)) == 0 && !rules.Unclean {
		return errcode.New(kerr.InvalidReplicaAssignment,
			"cancelling would need an unclean leader election: none of the original replicas is in sync")
	}
	s.endReassignment(s.Adding, rules)
	s.Settle(rules)
	return nil
}

// finishReassignment applies the rule of Kafka 4.3 and later: every added replica is in sync, and
// every target replica if the replication factor falls. The minimum ISR plays no part.
func (s *State) finishReassignment(rules Rules) {
	if !s.Moving() {
		return
	}
	target, isr := without(s.Replicas, s.Removing...), without(s.ISR, s.Removing...)
	needed := s.Adding
	if len(target) < s.ReplicationFactor() {
		needed = slices.Concat(needed, target)
	}
	if len(isr) > 0 && len(without(needed, isr...)) == 0 {
		s.endReassignment(s.Removing, rules)
	}
}

func (s *State) endReassignment(drop []int32, rules Rules) {
	s.Adding, s.Removing = nil, nil
	s.Replicas, s.ISR = without(s.Replicas, drop...), without(s.ISR, drop...)
	s.ELR, s.LastKnown = without(s.ELR, drop...), without(s.LastKnown, drop...)
	if slices.Contains(drop, s.Leader) {
		s.setLeader(s.candidate(rules.Live, rules.Unclean))
	} else if len(drop) > 0 {
		s.Epoch++
	}
}
