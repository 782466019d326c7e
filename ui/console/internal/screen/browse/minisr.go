package browse

import (
	"fmt"
	"math"

	"ballast/cluster"
	"ballast/ui/console/internal/draw"
	"ballast/ui/console/internal/show"
)

// enforcedMinISR is the min ISR that the leaders of a topic's partitions enforce. It can differ from the topic's setting,
// since each broker may have its own default, and Kafka asks for no more than the RF.
type enforcedMinISR struct {
	low, high int
	known     bool
	source    string // of the highest
	majority  bool   // the server ignores the setting
}

func minISROf(s *cluster.Snapshot, t *cluster.Topic) (m enforcedMinISR) {
	m.majority = !s.Can(cluster.ISRReplication)
	for i := range t.Partitions {
		p := &t.Partitions[i]
		minimum := s.MinISR(t, p)
		if !minimum.Known {
			return enforcedMinISR{}
		}
		if !m.known || minimum.Value < m.low {
			m.low = minimum.Value
		}
		if !m.known || minimum.Value > m.high {
			m.high, m.source = minimum.Value, minISRSource(s, t, p)
		}
		m.known = true
	}
	return m
}

// minISRSource is what decides the minimum that a partition's leader enforces, or "" if that is not known.
func minISRSource(s *cluster.Snapshot, t *cluster.Topic, p *cluster.Partition) string {
	switch {
	case !s.Can(cluster.ISRReplication):
		return "majority"
	case s.MinISR(t, p) != s.MinISRUnder(t, p.Leader, math.MaxInt):
		return "RF"
	}
	return string(s.MinISRSourceOf(t, p))
}

// describe is the minimum and then its source, which is put into the format.
func (m enforcedMinISR) describe(sourceFormat string) draw.Line {
	switch {
	case m.majority:
		return draw.Muted.Of("majority")
	case !m.known:
		return show.Unknown
	case m.low != m.high:
		return draw.Cat(show.Range(m.low, m.high), draw.Muted.Of(" by leader"))
	case m.source == "":
		return show.Number(m.high)
	}
	return draw.Cat(show.Number(m.high), draw.Muted.Of(fmt.Sprintf(sourceFormat, m.source)))
}

// lowest and highest are the ends of the range as a column's numbers.
func (m enforcedMinISR) lowest() cluster.Maybe[int64] {
	return cluster.Maybe[int64]{Value: int64(m.low), Known: m.known}
}

func (m enforcedMinISR) highest() cluster.Maybe[int64] {
	return cluster.Maybe[int64]{Value: int64(m.high), Known: m.known}
}
