package browse

import (
	"slices"

	"ballast/actions"
	"ballast/actions/job"
	"ballast/actions/job/progress"
	"ballast/cluster"
	"ballast/ui/console/internal/draw"
	"ballast/ui/console/internal/keys"
	"ballast/ui/console/internal/screen"
	"ballast/ui/console/internal/screen/change"
	"ballast/ui/console/internal/screen/jobs"
	"ballast/ui/console/internal/show"
	"ballast/ui/console/internal/table"
	"ballast/ui/console/internal/xslices"
)

// openMoves is the screen of every open move, whoever started it.
type openMoves struct {
	rows *table.Table[job.MoveStatus, cluster.PartitionID]
}

// OpenMoves makes the screen of every open move, whoever started it.
func OpenMoves() screen.Screen { return &openMoves{jobs.MoveTable()} }

func (s *openMoves) Layout() screen.Layout {
	return screen.Layout{Title: "Open moves", Head: movesInAll, Rows: s.rows}
}

func (s *openMoves) Load(c *screen.Cluster) screen.Intent {
	moves := c.Moves.Moves
	if s.rows.Empty = "No partition is moving."; c.Snapshot.MovesUnknown {
		s.rows.Empty = "The open moves are unknown. The Overview says why."
	}
	return screen.Background(s.rows.Load(len(moves), func() []job.MoveStatus { return xslices.Map(moves, asOpen) }))
}

func (s *openMoves) Actions(c *screen.Cluster) []screen.Action {
	cancel := screen.Action{Binding: keys.Cancel, Plans: true, Off: screen.Unless(len(s.rows.Chosen()) > 0, "no move is chosen"), Do: func() screen.Intent {
		chosen := xslices.Map(s.rows.Chosen(), func(m job.MoveStatus) cluster.PartitionID { return m.PartitionID })
		return change.Preview(actions.Request{Kind: actions.Cancel, Select: actions.Selection{Partitions: chosen}, Pace: c.Pace}, nil)
	}}
	return []screen.Action{
		screen.Opens(s.rows, func(m job.MoveStatus) screen.Screen { return &partition{m.PartitionID} }), cancel,
		{Binding: keys.Moves, Hidden: true, Do: func() screen.Intent { return nil }}, // it would open this screen on top of itself
	}
}

func asOpen(m progress.Move) job.MoveStatus { return job.MoveStatus{Move: m, Stage: job.MoveOpen} }

func movesInAll(c *screen.Cluster, width int) []draw.Line {
	if len(c.Moves.Moves) == 0 {
		return nil
	}
	lines := []draw.Line{draw.Dotted(jobs.Figures(c.Moves.Amount, true)...)}
	if share := c.Moves.Share(); share.Known {
		lines = slices.Insert(lines, 0, show.Gauge(share.Value, min(width, 100), draw.Accent))
	}
	return draw.Stack(lines, jobs.StallLines(c.Moves.Stalls, width))
}
