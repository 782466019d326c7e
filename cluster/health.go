package cluster

import "math/bits"

// Health sums up a snapshot. Its JSON form is what `ballast status` prints.
type Health struct {
	// Healthy is unknown when no fault was found but one could have been missed.
	Healthy    Maybe[bool]     `json:"healthy"`
	ClusterID  string          `json:"cluster_id"`
	Controller Maybe[BrokerID] `json:"controller"`
	Brokers    BrokerCounts    `json:"brokers"`
	Unknown    []string        `json:"unknown"`
	Partitions PartitionCounts `json:"partitions"`
	// Faults names, in phrases, all that makes the cluster unhealthy. Doubts names what could hide a fault.
	Faults []string `json:"faults"`
	Doubts []string `json:"doubts"`
	// Found holds each condition that some partition is known to be in, even where their count is unknown.
	Found State `json:"-"`
}

// BrokerCounts counts brokers by liveness.
type BrokerCounts struct {
	Alive   int `json:"alive"`
	Down    int `json:"down"`
	Retired int `json:"retired"` // stopped, and holding no replica
	// Restarting counts those that a running job has stopped. They are not among Down.
	Restarting int `json:"restarting,omitempty"`
}

// PartitionCounts counts the partitions in each state.
type PartitionCounts struct {
	Total              int        `json:"total"`
	Offline            Maybe[int] `json:"offline"`
	UnderMinISR        Maybe[int] `json:"under_min_isr"`
	AtMinISR           Maybe[int] `json:"at_min_isr"`
	UnderReplicated    Maybe[int] `json:"under_replicated"`
	NotPreferredLeader Maybe[int] `json:"not_preferred_leader"`
	Moving             Maybe[int] `json:"moving"`
}

// Of is the count for one of States.
func (c PartitionCounts) Of(state State) Maybe[int] {
	return *c.fields()[bits.TrailingZeros8(uint8(state))]
}

func (c *PartitionCounts) fields() [len(States)]*Maybe[int] {
	return [...]*Maybe[int]{&c.Offline, &c.UnderMinISR, &c.AtMinISR, &c.UnderReplicated, &c.NotPreferredLeader, &c.Moving}
}

// HealthQuery is what Health reads.
func HealthQuery() Query { return Query{Want: Moves | Members | Configs | Liveness} }

// Health counts brokers and partitions, and says whether the cluster is healthy: it has a controller, every voter is
// caught up, no broker is down, no log directory has failed, and no partition has a fault.
func (s *Snapshot) Health() Health {
	h := Health{ClusterID: s.ClusterID, Controller: s.Controller, Brokers: s.countBrokers()}
	var unknown State
	h.Partitions, h.Found, unknown = s.countPartitions()
	h.Unknown = unknown.Keys()
	if s.controllerUnknown() {
		h.Unknown = append(h.Unknown, "controller")
	}
	if len(s.silent()) > 0 {
		h.Unknown = append(h.Unknown, "brokers")
	}
	h.Faults, h.Doubts = s.faults(&h), s.doubts(unknown)
	switch {
	case len(h.Faults) > 0:
		h.Healthy = Known(false)
	case len(h.Doubts) == 0:
		h.Healthy = Known(true)
	}
	return h
}

func (s *Snapshot) countBrokers() BrokerCounts {
	var counts BrokerCounts
	var loads Loads
	for i := range s.Brokers {
		b := &s.Brokers[i]
		if b.Alive {
			counts.Alive++
			continue
		}
		if s.IsRestarting(b.ID) {
			counts.Restarting++
			continue
		}
		if loads == nil {
			loads = s.Loads()
		}
		if b.Retired(loads[b.ID]) {
			counts.Retired++
		} else {
			counts.Down++
		}
	}
	return counts
}

func (s *Snapshot) countPartitions() (counts PartitionCounts, found, unknown State) {
	var tally [len(States)]int
	for t, p := range s.Partitions() {
		counts.Total++
		is, untold := s.State(t, p)
		found |= is
		unknown |= untold
		for rest := uint8(is); rest != 0; rest &= rest - 1 {
			tally[bits.TrailingZeros8(rest)]++
		}
	}
	for i, field := range counts.fields() {
		if !unknown.Has(States[i]) {
			*field = Known(tally[i])
		}
	}
	if reported := s.ReportedUnderReplicated; reported.Known {
		counts.UnderReplicated = Known(max(reported.Value, tally[bits.TrailingZeros8(uint8(UnderReplicated))]))
		unknown &^= UnderReplicated
		if reported.Value > 0 {
			found |= UnderReplicated
		}
	}
	return counts, found, unknown
}
