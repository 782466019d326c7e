package browse

import (
	"cmp"
	"slices"
	"time"

	"ballast/actions"
	"ballast/cluster"
	"ballast/ui/console/internal/draw"
	"ballast/ui/console/internal/screen"
	"ballast/ui/console/internal/show"
	"ballast/ui/console/internal/task"
	"ballast/ui/console/internal/xslices"
)

// digest is what the Overview shows where there is room to spare: the audit, and where the data lies.
type digest struct {
	work     task.Latest
	audited  restful
	findings []actions.Finding
	largest  []topicSize
}

type topicSize struct {
	name  string
	bytes int64
}

// restful has a large cluster gone through only now and then, for results that are costly and change slowly.
type restful struct{ last time.Time }

func (r *restful) due(reading screen.Reading) bool {
	const rest = 30 * time.Second
	at := reading.Snapshot.TakenAt
	if reading.Health.Partitions.Total >= task.Heavy && !r.last.IsZero() && at.Sub(r.last) < rest {
		return false
	}
	r.last = at
	return true
}

func (g *digest) update(reading screen.Reading) screen.Intent {
	if !g.audited.due(reading) {
		return nil
	}
	s, size := reading.Snapshot, reading.Health.Partitions.Total
	return screen.Background(g.work.Run(size, func() func() {
		findings, largest := actions.QuickAudit(s, reading.History), largestTopics(s)
		return func() { g.findings, g.largest = findings, largest }
	}))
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

func (g *digest) draw(_ *screen.Cluster, width, room int) []draw.Line {
	const mostFindings = 4
	shown := g.findings[:max(0, min(len(g.findings), mostFindings, room-2))]
	lines := draw.Section("Audit", xslices.Map(shown, func(f actions.Finding) draw.Line {
		return draw.Cat(show.Symbol(severityRole(f.Severity)), draw.Text.Of(f.Summary)).Clip(width)
	}))
	if len(lines) > 0 {
		lines = show.AndMore(lines, len(g.findings)-len(shown), "7")
	}
	largest := g.largest[:max(0, min(len(g.largest), room-len(lines)-2))]
	return draw.Stack(lines, draw.Section("Largest topics", sizeBars(largest, width)))
}
