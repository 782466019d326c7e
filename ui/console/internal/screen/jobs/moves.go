package jobs

import (
	"cmp"
	"slices"
	"time"

	"ballast/actions"
	"ballast/actions/job"
	"ballast/actions/job/progress"
	"ballast/cluster"
	"ballast/cluster/units"
	"ballast/ui/console/internal/draw"
	"ballast/ui/console/internal/show"
	"ballast/ui/console/internal/table"
	"ballast/ui/console/internal/xslices"
)

// MoveTable makes an empty table of moves.
func MoveTable() *table.Table[job.MoveStatus, cluster.PartitionID] {
	return table.New(table.Spec[job.MoveStatus, cluster.PartitionID]{
		Noun: "move", Key: func(m job.MoveStatus) cluster.PartitionID { return m.PartitionID },
		FileOnly: []table.Column[job.MoveStatus]{
			table.TextColumn("FROM", 0, func(m job.MoveStatus) string { return cluster.JoinIDs(m.From) }),
			table.TextColumn("STAGE", 0, func(m job.MoveStatus) string { return string(m.Stage) }),
			table.TextColumn("NOTE", 0, func(m job.MoveStatus) string { return cmp.Or(m.Stalled.Label(), m.Note) }),
		},
		Columns: []table.Column[job.MoveStatus]{
			{Title: "PARTITION", Shrink: 12, Cell: func(m job.MoveStatus) draw.Line { return draw.Text.Of(m.String()) }},
			table.RouteColumn(func(m job.MoveStatus) actions.Move { return actions.Move{From: m.From, To: m.To, Dirs: m.Dirs} }),
			{Title: "PROGRESS", Shrink: 15, Cell: MoveState, Quantity: true, Number: func(m job.MoveStatus) int64 { return table.Percent(m.Share()) }},
			whileOpen(table.AmountColumn("COPIED", 3, units.Bytes, func(m job.MoveStatus) cluster.Maybe[int64] { return m.Copied })),
			table.AmountColumn("SIZE", 1, units.Bytes, func(m job.MoveStatus) cluster.Maybe[int64] { return m.Total }),
			whileOpen(table.AmountColumn("RATE", 2, units.Rate, func(m job.MoveStatus) cluster.Maybe[int64] { return m.Rate })),
			whileOpen(table.AmountColumn("LEFT", 0, seconds, func(m job.MoveStatus) cluster.Maybe[int64] {
				return cluster.Maybe[int64]{Value: int64(m.Left.Value.Round(time.Second).Seconds()), Known: m.Left.Known}
			})),
		},
	})
}

func seconds(n int64) string { return units.Duration(time.Duration(n) * time.Second) }

// MoveState is a move's progress, or why it makes none.
func MoveState(m job.MoveStatus) draw.Line {
	var note draw.Line
	if m.Note != "" {
		note = draw.Muted.Of(": " + m.Note)
	}
	switch {
	case m.Stalled != "":
		return show.Sign(draw.Warning, m.Stalled.Label())
	case m.Stage == job.MoveOpen && m.Share().Known:
		return draw.Cat(draw.Bar(m.Share().Value, 10, draw.Accent), draw.Text.Of(units.Percent(m.Share().Value)).FitRight(5))
	case m.Stage == job.MoveOpen:
		return show.UnderWay("moving")
	case m.Stage == job.MoveDone:
		return draw.Cat(show.Symbol(draw.OK), draw.Muted.Of("done"))
	case m.Stage == job.MoveUndone:
		return draw.Cat(show.Sign(draw.Warning, "not done"), note)
	}
	return draw.Cat(show.Idle(draw.Muted, string(m.Stage)), note)
}

// whileOpen blanks a column for the moves that are not under way.
func whileOpen(column table.Column[job.MoveStatus]) table.Column[job.MoveStatus] {
	cell, number := column.Cell, column.Number
	column.Number = func(m job.MoveStatus) int64 {
		if m.Stage != job.MoveOpen {
			return table.Unknown
		}
		return number(m)
	}
	column.Cell = func(m job.MoveStatus) draw.Line {
		if m.Stage != job.MoveOpen {
			return nil
		}
		return cell(m)
	}
	return column
}

// Figures tells how far a copy has come, the most important first. Only a live copy has a rate and a time left.
func Figures(amount progress.Amount, live bool) []draw.Line {
	if amount.Total == cluster.Known[int64](0) {
		return nil
	}
	bytes := draw.Cat(show.Maybe(amount.Copied, units.Bytes), draw.Muted.Of(" of "), show.Maybe(amount.Total, units.Bytes))
	if !amount.Copied.Known && !amount.Total.Known {
		bytes = draw.Muted.Of("size unknown")
	}
	if !live {
		return []draw.Line{bytes}
	}
	left, rate := draw.Muted.Of("time left unknown"), draw.Line(nil)
	if amount.Left.Known {
		left = draw.Cat(draw.Strong.Of(units.Duration(amount.Left.Value)), draw.Muted.Of(" left"))
	}
	if amount.Rate.Known {
		rate = draw.Text.Of(units.Rate(amount.Rate.Value))
	}
	return []draw.Line{left, bytes, rate}
}

// StallLines gives the cause and the remedy of each stall.
func StallLines(stalls []progress.Stall, width int) []draw.Line {
	return slices.Concat(xslices.Map(stalls, func(stall progress.Stall) []draw.Line {
		return append(draw.Hang(show.Sign(draw.Warning, show.Capital(stallWord(stall))+"  "), draw.Text.Of(show.Capital(stall.Summary)), width), show.Remedy(show.Capital(stall.Remedy), width)...)
	})...)
}
