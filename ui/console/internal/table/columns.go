package table

import (
	"time"

	"ballast/actions"
	"ballast/cluster"
	"ballast/ui/console/internal/draw"
	"ballast/ui/console/internal/show"
)

// TextColumn shows a text. Optional is as in Column.
func TextColumn[R any](title string, optional int, value func(R) string) Column[R] {
	return Column[R]{Title: title, Optional: optional, Shrink: 16, Cell: func(row R) draw.Line { return show.Text(value(row)) }}
}

// CountColumn shows a number that is always known.
func CountColumn[R any](title string, optional int, count func(R) int) Column[R] {
	return Column[R]{
		Title: title, Right: true, Quantity: true, Optional: optional,
		Cell:   func(row R) draw.Line { return show.Number(count(row)) },
		Number: func(row R) int64 { return int64(count(row)) },
	}
}

// AmountColumn shows a quantity that may be unknown.
func AmountColumn[R any](title string, optional int, format func(int64) string, amount func(R) cluster.Maybe[int64]) Column[R] {
	return Column[R]{
		Title: title, Right: true, Quantity: true, Optional: optional,
		Cell:   func(row R) draw.Line { return show.Maybe(amount(row), format) },
		Number: func(row R) int64 { return amount(row).Or(Unknown) },
	}
}

// TimeColumn shows a time of day, with its date unless that is today.
func TimeColumn[R any](title string, role draw.Role, now func() time.Time, at func(R) time.Time) Column[R] {
	return Column[R]{
		Title:  title,
		Cell:   func(row R) draw.Line { return role.Of(show.Clock(at(row), now())) },
		Number: func(row R) int64 { return at(row).UnixNano() },
		Text:   func(row R) string { return at(row).Format(time.RFC3339) },
	}
}

// RouteColumn shows a move's replicas before and after. A file holds only those after.
func RouteColumn[R any](move func(R) actions.Move) Column[R] {
	return Column[R]{
		Title: "REPLICAS", Shrink: 28,
		Cell: func(row R) draw.Line {
			m := move(row)
			return show.Move(m.From, m.To, m.Dirs)
		},
		Text: func(row R) string { return cluster.JoinIDs(move(row).To) },
	}
}

// Percent is a share as a column's Number.
func Percent(share cluster.Maybe[float64]) int64 {
	if !share.Known {
		return Unknown
	}
	return int64(share.Value * 100)
}
