package jobs

import (
	"slices"
	"strings"

	"ballast/actions"
	"ballast/actions/job"
	"ballast/cluster"
	"ballast/ui/console/internal/draw"
	"ballast/ui/console/internal/keys"
	"ballast/ui/console/internal/screen"
	"ballast/ui/console/internal/screen/change"
	"ballast/ui/console/internal/show"
	"ballast/ui/console/internal/table"
	"ballast/ui/console/internal/xslices"
)

// recordScreen is what a job was confirmed with and has changed, as of when the screen was opened.
type recordScreen struct {
	status *job.Status
	record *job.Record

	lines []draw.Line // as drawn for width
	width int
}

func openRecord(status *job.Status) screen.Intent {
	return screen.ReadRecord{Job: status.ID, Then: func(record *job.Record) screen.Intent {
		return screen.Open(&recordScreen{status: status, record: record})
	}}
}

func (s *recordScreen) Layout() screen.Layout {
	return screen.Layout{Title: "Record", Standalone: true, Head: s.draw}
}

func (s *recordScreen) Load(*screen.Cluster) screen.Intent { return nil }

func (s *recordScreen) Actions(*screen.Cluster) []screen.Action {
	none := screen.Unless(len(s.record.Moves)+len(s.record.Elections) > 0, "this job has no move or election")
	return []screen.Action{{Binding: keys.Moves, Off: none, Hidden: none != "", Do: func() screen.Intent {
		return screen.Open(newRecordedMoves(slices.Concat(s.record.Moves, s.record.Elections)))
	}}}
}

func (s *recordScreen) draw(c *screen.Cluster, width int) []draw.Line {
	if s.width == width {
		return s.lines
	}
	status, record := s.status, s.record
	accepted := strings.Join(xslices.Map(record.Accepted, func(r actions.Risk) string { return string(r) }), ", ")
	facts := draw.Facts(width,
		draw.Fact{Label: "Job", Value: draw.Cat(draw.Strong.Of(status.Title), draw.Muted.Of("  "+status.ID))},
		draw.Fact{Label: "State", Value: jobState(status)},
		draw.Fact{Label: "Started", Value: draw.Text.Of(show.Clock(status.Started, c.Now()) + " by " + status.By)},
		draw.Fact{Label: "Reason", Value: orNone(status.Reason, "none was given")},
		draw.Fact{Label: "Accepted", Value: orNone(accepted, "no risk")})
	settings := change.SettingLines([]string{"ON", "SETTING", "CHANGE", "OLD", "NEW"}, xslices.Map(record.Settings, func(s job.RecordedSetting) []string {
		return []string{s.Resource.String(), s.Name, s.Standing(), s.Old(), s.New()}
	}), width)
	s.width, s.lines = width, draw.Stack(facts, draw.Section("Checks when it was confirmed", change.CheckLines(record.Checks, width)),
		draw.Section("Steps", show.Bullets(record.Steps, width)), draw.Section("Settings", settings))
	return s.lines
}

func orNone(text, none string) draw.Line {
	if text == "" {
		return draw.Muted.Of(none)
	}
	return draw.Text.Of(text)
}

// recordedMoves is the screen that lists every move and election of a job.
type recordedMoves struct {
	moves []job.RecordedMove
	rows  *table.Table[job.RecordedMove, string]
}

func newRecordedMoves(moves []job.RecordedMove) *recordedMoves {
	what := func(m job.RecordedMove) string {
		if len(m.To) == 0 {
			return "election"
		}
		return "move"
	}
	return &recordedMoves{moves, table.New(table.Spec[job.RecordedMove, string]{
		Noun: "change", Key: func(m job.RecordedMove) string { return what(m) + m.String() },
		Columns: []table.Column[job.RecordedMove]{
			table.TextColumn("PARTITION", 0, func(m job.RecordedMove) string { return m.String() }),
			table.TextColumn("WHAT", 0, what),
			table.TextColumn("FROM", 0, func(m job.RecordedMove) string { return cluster.JoinIDs(m.From) }),
			table.TextColumn("TO", 0, func(m job.RecordedMove) string { return cluster.JoinIDs(m.To) }),
			table.TextColumn("STATE", 0, func(m job.RecordedMove) string { return string(m.Stage) }),
			table.TextColumn("NOTE", 1, func(m job.RecordedMove) string { return m.Note }),
		},
	})}
}

func (s *recordedMoves) Layout() screen.Layout {
	return screen.Layout{Title: "Moves", Standalone: true, Rows: s.rows}
}

func (s *recordedMoves) Load(*screen.Cluster) screen.Intent {
	return screen.Background(s.rows.Set(s.moves))
}

func (s *recordedMoves) Actions(*screen.Cluster) []screen.Action { return nil }
