package progress

import (
	"maps"
	"slices"
	"strings"
	"time"

	"ballast/cluster"
	"ballast/cluster/units"
)

// CatchUp is how far a running broker is from having all of its replicas in sync.
type CatchUp struct {
	Broker   cluster.BrokerID     `json:"broker"`
	Replicas int                  `json:"replicas"` // out of sync, with a leader to follow
	Behind   cluster.Maybe[int64] `json:"behind_bytes"`
	Rate     cluster.Maybe[int64] `json:"bytes_per_second"`
	// Left is unknown unless the broker is gaining on the writes.
	Left cluster.Maybe[time.Duration] `json:"left_ns"`
}

// String is as much as is known, such as "12 replicas, 1.2 GiB behind, at 40 MiB/s, 35s left".
func (c CatchUp) String() string {
	parts := []string{units.Count(c.Replicas, "replica")}
	if c.Behind.Value > 0 {
		parts = append(parts, units.Bytes(c.Behind.Value)+" behind")
	}
	if c.Rate.Known {
		parts = append(parts, "at "+units.Rate(c.Rate.Value))
	}
	if c.Left.Known {
		parts = append(parts, units.Duration(max(c.Left.Value, time.Second))+" left")
	} else if c.Rate.Known && c.Behind.Value > 0 {
		parts = append(parts, "not gaining")
	}
	return strings.Join(parts, ", ")
}

// CatchUpMeter follows the brokers that are catching up. The zero value is ready to use, by one goroutine at a time.
type CatchUpMeter struct {
	brokers map[cluster.BrokerID]*recovery
}

// recovery is what is remembered of one broker.
type recovery struct {
	gaps                   map[cluster.PartitionID]gap
	received               int64
	copied, bytes, records series
}

// gap is the size of a lagging replica, and of its leader's.
type gap struct{ own, leader int64 }

// Observe takes the next snapshot, read with cluster.Lag. Rates and times appear from the second one.
func (m *CatchUpMeter) Observe(s *cluster.Snapshot) []CatchUp {
	lagging := map[cluster.BrokerID][]cluster.PartitionID{}
	for t, p := range s.Partitions() {
		if len(p.ISR) == len(p.Replicas) || p.Leader == cluster.NoBroker {
			continue
		}
		for _, id := range p.Replicas {
			if t.Lags(p, id) && s.Runs(p, id) && s.Answers(id) {
				lagging[id] = append(lagging[id], t.IDOf(p))
			}
		}
	}
	earlier := m.brokers
	m.brokers = make(map[cluster.BrokerID]*recovery, len(lagging))
	var all []CatchUp
	for _, id := range slices.Sorted(maps.Keys(lagging)) {
		if m.brokers[id] = earlier[id]; earlier[id] == nil {
			m.brokers[id] = &recovery{}
		}
		all = append(all, m.brokers[id].observe(s, id, lagging[id]))
	}
	return all
}

func (r *recovery) observe(s *cluster.Snapshot, broker cluster.BrokerID, lagging []cluster.PartitionID) CatchUp {
	c := CatchUp{Broker: broker, Replicas: len(lagging), Behind: cluster.Known(int64(0))}
	gaps, records := make(map[cluster.PartitionID]gap, len(lagging)), cluster.Known(int64(0))
	for _, id := range lagging {
		_, p := s.Partition(id)
		own, leader := p.Log(broker).Size, p.Log(p.Leader).Size
		if !own.Known || !leader.Known {
			*r = recovery{}
			return CatchUp{Broker: broker, Replicas: len(lagging)}
		}
		gaps[id], records = gap{own.Value, leader.Value}, Sum(records, p.Lag(broker))
		c.Behind.Value += max(0, leader.Value-own.Value)
	}
	for id, was := range r.gaps {
		now, lags := gaps[id]
		if _, p := s.Partition(id); !lags && p != nil && p.InSync(broker) {
			now.own = was.leader
		}
		r.received += max(0, now.own-was.own)
	}
	r.gaps = gaps
	r.copied.add(s.TakenAt, r.received)
	r.bytes.add(s.TakenAt, c.Behind.Value)
	if records.Known {
		r.records.add(s.TakenAt, records.Value)
	} else {
		r.records = nil
	}
	if rate := r.copied.growth(); rate.Known {
		c.Rate = cluster.Known(int64(rate.Value))
	}
	// Under retention a log keeps its size while its end runs away, so the records have the last word.
	if c.Left = r.bytes.untilZero(); r.records.span() >= shortest && (!r.records.falling() || !c.Left.Known || c.Behind.Value == 0) {
		c.Left = r.records.untilZero()
	}
	return c
}
