package controller

import (
	"slices"

	"github.com/twmb/franz-go/pkg/kerr"
)

// clean reports whether a broker can lead without the loss of a committed record.
func (s *State) clean(id int32) bool {
	return s.InSync(id) || len(s.ISR) == 0 && slices.Contains(s.ELR, id)
}

// candidate picks a leader by assignment order. As in Kafka, the length of a log plays no part.
func (s *State) candidate(live func(int32) bool, unclean bool) int32 {
	if id := first(s.Replicas, func(id int32) bool { return live(id) && s.clean(id) }); id != NoLeader {
		return id
	}
	if len(s.ELR) == 0 && len(s.LastKnown) > 0 && live(s.LastKnown[0]) {
		return s.LastKnown[0]
	}
	if unclean {
		return first(s.Replicas, live)
	}
	return NoLeader
}

func (s *State) setLeader(id int32) {
	switch {
	case id == s.Leader:
		return
	case id == NoLeader:
		if slices.Contains(s.Replicas, s.Leader) {
			s.LastKnown = slices.Concat([]int32{s.Leader}, without(s.LastKnown, s.Leader))
		}
	case s.clean(id) || slices.Contains(s.LastKnown, id):
		s.admit(id)
	default: // the new leader's log is now the truth, and nobody else is known to match it
		s.ISR, s.ELR, s.LastKnown = []int32{id}, nil, nil
	}
	s.Leader = id
	s.Epoch++
}

// ElectPreferred makes the first replica the leader.
func (s *State) ElectPreferred(rules Rules) error {
	preferred := s.Replicas[0]
	if s.Leader == preferred {
		return kerr.ElectionNotNeeded
	}
	if !rules.Live(preferred) || !s.clean(preferred) {
		return kerr.PreferredLeaderNotAvailable
	}
	s.setLeader(preferred)
	s.Settle(rules)
	return nil
}

// ElectUnclean gives an offline partition any live leader, whatever the topic's setting.
func (s *State) ElectUnclean(rules Rules) error {
	if s.Leader != NoLeader {
		return kerr.ElectionNotNeeded
	}
	id := s.candidate(rules.Live, true)
	if id == NoLeader {
		return kerr.EligibleLeadersNotAvailable
	}
	s.setLeader(id)
	s.Settle(rules)
	return nil
}
