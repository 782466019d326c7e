package change

import (
	"ballast/actions"
	"ballast/cluster"
	"ballast/cluster/units"
	"ballast/ui/console/internal/screen"
	"ballast/ui/console/internal/table"
)

// plannedMoves is the screen that lists every move of a plan.
type plannedMoves struct {
	moves []actions.Move
	rows  *table.Table[actions.Move, cluster.PartitionID]
}

func newPlannedMoves(moves []actions.Move) *plannedMoves {
	return &plannedMoves{moves, table.New(table.Spec[actions.Move, cluster.PartitionID]{
		Noun: "move", Key: func(m actions.Move) cluster.PartitionID { return m.PartitionID },
		Search:   func(text []byte, m actions.Move) []byte { return append(text, m.String()...) },
		FileOnly: []table.Column[actions.Move]{table.TextColumn("FROM", 0, func(m actions.Move) string { return cluster.JoinIDs(m.From) })},
		Columns: []table.Column[actions.Move]{
			table.TextColumn("PARTITION", 0, func(m actions.Move) string { return m.String() }),
			table.RouteColumn(func(m actions.Move) actions.Move { return m }),
			table.TextColumn("ADDS", 1, func(m actions.Move) string { return cluster.JoinIDs(m.Adding()) }),
			table.TextColumn("DROPS", 2, func(m actions.Move) string { return cluster.JoinIDs(m.Removing()) }),
			table.AmountColumn("SIZE", 0, units.Bytes, func(m actions.Move) cluster.Maybe[int64] { return m.Size }),
		},
	})}
}

func (s *plannedMoves) Layout() screen.Layout {
	return screen.Layout{Title: "Moves", Standalone: true, Rows: s.rows}
}

func (s *plannedMoves) Load(*screen.Cluster) screen.Intent {
	return screen.Background(s.rows.Set(s.moves))
}

func (s *plannedMoves) Actions(*screen.Cluster) []screen.Action { return nil }
