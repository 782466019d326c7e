package cluster

import "slices"

// IsVoter reports whether the node is in the controller quorum.
func (s *Snapshot) IsVoter(id BrokerID) bool {
	return slices.ContainsFunc(s.Voters, func(v Voter) bool { return v.ID == id })
}

// quorumWithout says whether the cluster would have a controller without these nodes.
func (s *Snapshot) quorumWithout(stop []BrokerID) Maybe[bool] {
	voters := s.Voters
	switch {
	case s.Controller == Known(NoBroker):
		return Known(false)
	case len(voters) > 0:
	case s.Can(BrokerQuorum):
		for i := range s.Brokers {
			voters = append(voters, Voter{s.Brokers[i].ID, s.Brokers[i].Alive})
		}
	case s.controllerUnknown() || s.Gap(Members) != nil:
		return Maybe[bool]{}
	case !s.Can(ControllerQuorum): // any broker can take over
		return Known(slices.ContainsFunc(s.Brokers, func(b Broker) bool { return b.Alive && !slices.Contains(stop, b.ID) }))
	default: // a snapshot that names no voters is of a cluster whose controllers stand apart
		return Known(true)
	}
	left := 0
	for _, v := range voters {
		if v.Alive && !slices.Contains(stop, v.ID) {
			left++
		}
	}
	if holds := left > len(voters)/2; !holds || !s.controllerUnknown() {
		return Known(holds)
	}
	return Maybe[bool]{}
}
