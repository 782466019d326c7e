package progress

import (
	"slices"
	"time"

	"ballast/actions"
	"ballast/cluster"
)

// Meter follows the open moves of one cluster. The zero value is ready to use, by one goroutine at a time.
type Meter struct {
	// Target spells the commands that remedies suggest.
	Target actions.Target

	tracks map[cluster.PartitionID]*track
	gained map[cluster.BrokerID]time.Time // when a copy from or to the broker last gained
	total  Gauge
	into   Targets
	outOf  Targets // by leader, whose throttle may be the one that decides
	ended  int64   // bytes of the moves that have completed since the cluster was last at rest
	last   Report

	catchUps CatchUpMeter
}

// track is what is remembered of one move.
type track struct {
	adding   []cluster.BrokerID
	since    time.Time
	gauge    Gauge
	written  series // the size of the leader's log
	lag      series // in records, over all new replicas
	amount   Amount
	caughtUp int // successive snapshots in which every new replica was in sync
}

// Observe takes the next snapshot, read with Wants. Rates and times appear from the second one.
func (m *Meter) Observe(s *cluster.Snapshot) Report {
	if s.MovesUnknown {
		return m.blind(s)
	}
	earlier := m.tracks
	m.tracks = map[cluster.PartitionID]*track{}
	if m.gained == nil {
		m.gained = map[cluster.BrokerID]time.Time{}
	}
	var open []observed
	for t, p := range s.Partitions() {
		if p.Move == nil {
			continue
		}
		id := t.IDOf(p)
		tr := earlier[id]
		if tr == nil || !slices.Equal(tr.adding, p.Move.Adding) {
			tr = &track{adding: p.Move.Adding, since: s.TakenAt}
		}
		delete(earlier, id)
		m.tracks[id] = tr
		m.follow(s, p, tr)
		open = append(open, observed{t, p, tr})
	}
	for id, tr := range earlier {
		m.retire(s, id, tr)
	}
	m.last = m.report(s, open)
	m.last.CatchUps = m.catchUps.Observe(s)
	return m.last
}

// observed is an open move in the snapshot at hand.
type observed struct {
	topic     *cluster.Topic
	partition *cluster.Partition
	*track
}

func (m *Meter) follow(s *cluster.Snapshot, p *cluster.Partition, tr *track) {
	size := p.Log(p.Leader).Size
	if !size.Known {
		size = p.Size
	}
	if size.Known {
		tr.written.add(s.TakenAt, size.Value)
	}
	total := cluster.Maybe[int64]{Value: size.Value * int64(len(tr.adding)), Known: size.Known || len(tr.adding) == 0}
	tr.amount = tr.gauge.Read(s.TakenAt, copiedOf(s, p, size), total)

	// Under retention a log keeps its size while its end runs away, so the records have the last word.
	if lag := lagOf(p); lag.Known {
		tr.lag.add(s.TakenAt, lag.Value)
	} else {
		tr.lag = nil
	}
	if tr.lag.span() >= shortest && !tr.lag.falling() {
		tr.amount.Left = cluster.Maybe[time.Duration]{}
	}
	if tr.amount.Left.Known || tr.lag.falling() {
		m.credit(s, p, tr)
	}
	tr.caughtUp++
	if !s.Can(cluster.ISRReplication) || len(cluster.Without(tr.adding, p.ISR...)) > 0 {
		tr.caughtUp = 0
	}
}

func (m *Meter) credit(s *cluster.Snapshot, p *cluster.Partition, tr *track) {
	m.gained[p.Leader] = s.TakenAt
	for _, id := range tr.adding {
		m.gained[id] = s.TakenAt
	}
}

// retire keeps the bytes of a completed move in the total, which would otherwise run backwards.
func (m *Meter) retire(s *cluster.Snapshot, id cluster.PartitionID, tr *track) {
	if _, p := s.Partition(id); p != nil && len(cluster.Without(tr.adding, p.Replicas...)) == 0 {
		m.ended += tr.amount.Total.Value
		m.credit(s, p, tr)
	} else {
		m.total = Gauge{}
	}
}

// copiedOf sums the new replicas. A live broker that reports no log has not created it yet.
func copiedOf(s *cluster.Snapshot, p *cluster.Partition, size cluster.Maybe[int64]) cluster.Maybe[int64] {
	var copied int64
	for _, id := range p.Move.Adding {
		own := p.Log(id).Size
		if !own.Known && (!size.Known || !s.Alive(id) || sizesMissing(s, id)) {
			return cluster.Maybe[int64]{}
		}
		copied += min(own.Value, size.Or(own.Value))
	}
	return cluster.Known(copied)
}

func sizesMissing(s *cluster.Snapshot, id cluster.BrokerID) bool {
	return slices.ContainsFunc(s.Gaps, func(g cluster.Gap) bool {
		return g.Detail&(cluster.Sizes|cluster.Lag) != 0 && (g.Broker == id || g.Broker == cluster.NoBroker)
	})
}

func lagOf(p *cluster.Partition) cluster.Maybe[int64] {
	var sum int64
	for _, id := range p.Move.Adding {
		lag := p.Lag(id)
		if !lag.Known {
			return lag
		}
		sum += lag.Value
	}
	return cluster.Known(sum)
}

func (m *Meter) report(s *cluster.Snapshot, open []observed) Report {
	report := Report{Moves: make([]Move, 0, len(open)), Stalls: []Stall{}}
	if len(open) == 0 {
		m.total, m.ended = Gauge{}, 0
		return report
	}
	diagnosis := newDiagnosis(s, open, m.gained)
	copied, total := cluster.Known(int64(0)), cluster.Known(int64(0))
	for _, o := range open {
		move := Move{PartitionID: o.topic.IDOf(o.partition), From: o.partition.Origin(), To: o.partition.Target(), Amount: o.amount}
		move.Throttle = diagnosis.lowest(o.topic, o.partition, o.adding)
		if stall, stalled := diagnosis.examine(o); stalled {
			stall = stall.For(m.Target)
			move.Stalled, move.Stall, move.Left = stall.Cause, stall, cluster.Maybe[time.Duration]{}
			report.Stalls = Tally(report.Stalls, stall, move.PartitionID)
			if stall.Cause != NotGaining {
				o.since = s.TakenAt // once this cause is gone, the copy gets its time to gain again
			}
		}
		copied, total = Sum(copied, move.Copied), Sum(total, move.Total)
		m.into.Add(o.adding, move.Amount)
		m.outOf.Add([]cluster.BrokerID{o.partition.Leader}, move.Amount)
		report.Moves = append(report.Moves, move)
	}
	ended := cluster.Known(m.ended)
	report.Amount = m.total.Read(s.TakenAt, Sum(copied, ended), Sum(total, ended))
	report.Left = m.outOf.Slowest(s.TakenAt, m.into.Slowest(s.TakenAt, report.Left))
	if len(report.Stalls) > 0 || !slices.ContainsFunc(report.Moves, func(m Move) bool { return m.Left.Known }) {
		report.Left = cluster.Maybe[time.Duration]{}
	}
	for i := range report.Moves {
		report.Moves[i].Amount = report.Moves[i].Within(report.Left)
	}
	return report
}

// blind answers when the moves cannot be listed: those last seen, without a rate or a time.
func (m *Meter) blind(s *cluster.Snapshot) Report {
	stall := Blind(s)
	report := Report{Amount: Amount{Copied: m.last.Copied, Total: m.last.Total}, Moves: []Move{}, Stalls: []Stall{}}
	for _, move := range m.last.Moves {
		move.Amount, move.Stalled, move.Stall = Amount{Copied: move.Copied, Total: move.Total}, stall.Cause, stall
		report.Moves = append(report.Moves, move)
		report.Stalls = Tally(report.Stalls, stall, move.PartitionID)
	}
	return report
}

// Sum adds two figures, and is unknown if either is.
func Sum(a, b cluster.Maybe[int64]) cluster.Maybe[int64] {
	if !a.Known || !b.Known {
		return cluster.Maybe[int64]{}
	}
	return cluster.Known(a.Value + b.Value)
}
