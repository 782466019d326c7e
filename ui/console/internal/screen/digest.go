package screen

import (
	"cmp"
	"slices"
	"time"

	tea "github.com/charmbracelet/bubbletea"

	"ballast/actions"
	"ballast/cluster"
	"ballast/cluster/units"
	"ballast/ui/console/internal/draw"
	"ballast/ui/console/internal/task"
)

// digest is what the Overview shows where there is room to spare: the audit, and where the data lies.
type digest struct {
	lane     task.Lane
	takenAt  time.Time
	findings []actions.Finding
	largest  []topicSize
}

type topicSize struct {
	name  string
	bytes int64
}

// update goes through a large cluster only now and then, for none of this changes quickly.
func (g *digest) update(reading Reading) tea.Cmd {
	const rest = 30 * time.Second
	s, size := reading.Snapshot, reading.Health.Partitions.Total
	if size >= task.Heavy && !g.takenAt.IsZero() && s.TakenAt.Sub(g.takenAt) < rest {
		return nil
	}
	g.takenAt = s.TakenAt
	return g.lane.Run(size, func() func() {
		findings, largest := actions.Audit(s, reading.History), largestTopics(s)
		return func() { g.findings, g.largest = findings, largest }
	})
}

func largestTopics(s *cluster.Snapshot) []topicSize {
	const most = 10
	var sizes []topicSize
	for i := range s.Topics {
		if size := s.Topics[i].Size(); size.Value > 0 {
			sizes = append(sizes, topicSize{s.Topics[i].Name, size.Value})
		}
	}
	slices.SortStableFunc(sizes, func(a, b topicSize) int { return cmp.Compare(b.bytes, a.bytes) })
	return slices.Clone(sizes[:min(most, len(sizes))])
}

func (g *digest) draw(width, room int) []draw.Line {
	const mostFindings = 4
	shown := g.findings[:max(0, min(len(g.findings), mostFindings, room-2))]
	lines := draw.Section("Audit", each(shown, func(f actions.Finding) draw.Line {
		return draw.Cat(symbol(severityRole(f.Severity)), draw.Text.Of(f.Summary)).Clip(width)
	}))
	if len(lines) > 0 {
		lines = andMore(lines, len(g.findings)-len(shown), ": `7` lists all")
	}
	largest := g.largest[:max(0, min(len(g.largest), room-len(lines)-2))]
	return draw.Stack(lines, draw.Section("Largest topics", each(largest, func(t topicSize) draw.Line {
		bar := draw.Bar(float64(t.bytes)/float64(largest[0].bytes), min(30, width/3), draw.Accent)
		return draw.Cat(draw.Text.Of(t.name).Fit(min(30, width/3)), draw.Text.Of(units.Bytes(t.bytes)).FitRight(10), draw.Space(2), bar)
	})))
}
