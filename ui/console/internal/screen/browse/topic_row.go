package browse

import (
	"slices"

	"ballast/cluster"
	"ballast/cluster/units"
	"ballast/ui/console/internal/draw"
	"ballast/ui/console/internal/show"
)

type topicRow struct {
	*cluster.Topic
	is, untold    cluster.State
	worst         int // partitions in the worst of those states
	lowRF, highRF int
	size          cluster.Maybe[int64]
	written, read cluster.Maybe[int64]
	minISR        enforcedMinISR
}

func newTopicRow(s *cluster.Snapshot, t *cluster.Topic) topicRow {
	row := topicRow{Topic: t, size: t.Size(), minISR: minISROf(s, t)}
	row.lowRF, row.highRF = t.RFRange()
	row.written, row.read = t.Rates()
	for i := range t.Partitions {
		is, untold := s.State(t, &t.Partitions[i])
		if (row.is | is).Worst() != row.is.Worst() {
			row.worst = 0
		}
		row.is, row.untold = row.is|is, row.untold|untold
		if is.Has(row.is.Worst()) {
			row.worst++
		}
	}
	return row
}

// topicRows puts the worst first, and internal topics after their peers.
func topicRows(s *cluster.Snapshot) []topicRow {
	rows := make([]topicRow, len(s.Topics))
	for i := range s.Topics {
		rows[i] = newTopicRow(s, &s.Topics[i])
	}
	rank := func(t topicRow) int {
		if t.Internal {
			return 2*show.Gravity(t.is) + 1
		}
		return 2 * show.Gravity(t.is)
	}
	slices.SortStableFunc(rows, func(a, b topicRow) int { return rank(a) - rank(b) })
	return rows
}

func (t topicRow) state() draw.Line {
	if show.Gravity(t.is) == show.Gravity(0) {
		return show.State(t.is, t.untold)
	}
	return show.Sign(show.StateRole(t.is), units.Number(t.worst)+" "+t.is.Worst().String())
}

func (t topicRow) rf() draw.Line { return show.Range(t.lowRF, t.highRF) }

func topicName(t *cluster.Topic) draw.Line {
	if t.Internal {
		return draw.Muted.Of(t.Name)
	}
	return draw.Text.Of(t.Name)
}
