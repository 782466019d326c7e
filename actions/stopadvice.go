package actions

import (
	"slices"

	"ballast/cluster"
)

// StopAdvice says what would make an unsafe stop safe. excluded is the pattern that the outlook was made with.
func StopAdvice(s *cluster.Snapshot, o cluster.Outlook, excluded cluster.TopicPattern) []Advice {
	var advice []Advice
	switch down := s.VotersDown(); {
	case s.Controller == cluster.Known(cluster.NoBroker):
		advice = append(advice, Advice{Text: "Start enough controllers for a quorum first."})
	case o.Quorum == cluster.Known(false) && len(down) > 0:
		advice = append(advice, Advice{Text: "Bring back " + agree(len(down), "controller ", "controllers ") + cluster.JoinIDs(down) + " first."})
	case o.Quorum == cluster.Known(false):
		advice = append(advice, Advice{Text: "Stop fewer of the nodes that vote at a time. A quorum survives a stop only with three voters or more."})
	}
	if len(o.Harmed) == 0 {
		return advice
	}
	var tooFew []*cluster.Topic
	var hurt, together bool
	for _, id := range o.Harmed {
		t, p := s.Partition(id)
		hurt = hurt || len(p.ISR) < len(p.Origin())-t.Observers
		switch {
		case p.RF() <= minimumAt(s, t, p.RF()):
			if len(tooFew) == 0 || tooFew[len(tooFew)-1] != t {
				tooFew = append(tooFew, t)
			}
		case p.RF()-shared(o.Stopped, p.Target()) < minimumAt(s, t, p.RF()):
			together = true
		}
	}
	if hurt {
		advice = append(advice, Advice{Text: "Start the brokers that are down, and wait until their replicas are in sync", Args: []string{"status", "--wait", "10m"}})
	}
	if together {
		advice = append(advice, Advice{Text: "Stop fewer brokers at a time: some partitions have too many of their replicas on these."})
	}
	if len(tooFew) == 0 {
		return advice
	}
	rf := fewestCopies
	for _, t := range tooFew {
		rf = max(rf, strictestMinISR(s, t).Value+1)
	}
	them := topicsNamed(namesOf(tooFew))
	if raise := raising(s, tooFew, rf); raise != nil {
		advice = append(advice, Advice{Text: "Give " + them + " enough replicas to survive a stop", Request: raise})
	}
	return append(advice, Advice{Text: "To accept the outage of " + them,
		Args: []string{"whatif", "--stop", cluster.JoinIDs(o.Stopped), "--exclude", excluded.With(namesOf(tooFew))}})
}

// minimumAt is the most in-sync replicas that any leader would ask of a partition with this RF.
func minimumAt(s *cluster.Snapshot, t *cluster.Topic, rf int) int {
	return max(1, strictestMinISR(s, t).Or(s.MinISRAt(t, rf).Value))
}

// raising is the request that raises topics to an RF, or nil if the cluster cannot have that RF. Scaling by name would
// also lower, so a topic that is partly above it is left out.
func raising(s *cluster.Snapshot, topics []*cluster.Topic, rf int) *Request {
	if rf < 2 || rf > len(usableBrokers(s)) || !s.Can(cluster.ISRReplication) && rf%2 == 0 {
		return nil
	}
	r := &Request{Kind: Scale, RF: rf, Pace: DefaultPace()}
	for _, t := range topics {
		lowest, highest := t.RFRange()
		minISR := strictestMinISR(s, t).Value
		if highest > rf || minISR > rf || slices.Contains(s.Server.Protected, t.Name) {
			continue
		}
		r.Select.Topics = append(r.Select.Topics, t.Name)
		r.LowerMinISR = r.LowerMinISR || minISR > lowest && s.Can(cluster.CappedMinISR)
	}
	if len(r.Select.Topics) == 0 {
		return nil
	}
	return r
}
