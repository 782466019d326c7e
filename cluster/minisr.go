package cluster

import "slices"

// MinISR is how many in-sync replicas an acks=all write to the partition needs now.
func (s *Snapshot) MinISR(t *Topic, p *Partition) Maybe[int] {
	if !s.Can(ISRReplication) {
		return s.MinISRAt(t, len(p.Origin()))
	}
	return s.MinISRUnder(t, p.Leader, len(p.Replicas))
}

// MinISRAt is MinISRUnder for a leader that is not known.
func (s *Snapshot) MinISRAt(t *Topic, replicas int) Maybe[int] {
	return s.MinISRUnder(t, NoBroker, replicas)
}

// MinISRUnder is the minimum that this leader enforces on a partition of the topic with this many replicas. Kafka
// counts replicas that are still being added; Redpanda ignores the setting and needs a majority.
func (s *Snapshot) MinISRUnder(t *Topic, leader BrokerID, replicas int) Maybe[int] {
	if !s.Can(ISRReplication) {
		return Known(replicas/2 + 1)
	}
	minimum := t.MinISR
	if t.inheritsMinISR() {
		if b := s.Broker(leader); b != nil && b.MinISR.Known {
			minimum = b.MinISR
		} else if s.settingsUnread(leader) {
			// Where all that answered agree, so is this one taken to. Where they differ, there is nothing to go by.
			if lowest, highest := s.MinISRRange(t); lowest != highest {
				return Maybe[int]{}
			}
		}
	}
	if minimum.Known && s.Can(CappedMinISR) {
		minimum.Value = min(minimum.Value, replicas)
	}
	return minimum
}

func (s *Snapshot) settingsUnread(id BrokerID) bool {
	return id != NoBroker && slices.ContainsFunc(s.Gaps, func(g Gap) bool { return g.Broker == id && g.Detail&Throttles != 0 })
}

// MinISRRange is the lowest and highest min ISR that the topic is configured to have, depending on who leads. They
// differ where it inherits the setting from brokers that disagree.
func (s *Snapshot) MinISRRange(t *Topic) (lowest, highest Maybe[int]) {
	if t.inheritsMinISR() {
		for i := range s.Brokers {
			if own := s.Brokers[i].MinISR; own.Known {
				lowest, highest = Known(min(lowest.Or(own.Value), own.Value)), Known(max(highest.Value, own.Value))
			}
		}
	}
	if !highest.Known {
		return t.MinISR, t.MinISR
	}
	return lowest, highest
}

// MinISRSourceOf is where the min ISR that the partition's leader enforces is set. It is FromBroker where that leader
// has another value than the broker that described the topic.
func (s *Snapshot) MinISRSourceOf(t *Topic, p *Partition) Source {
	if b := s.Broker(p.Leader); t.inheritsMinISR() && b != nil && b.MinISR.Known && b.MinISR != t.MinISR {
		return FromBroker
	}
	return t.MinISRSource
}

func (t *Topic) inheritsMinISR() bool { return t.MinISRSource != FromTopic && t.MinISRSource != "" }
