package report

import (
	"encoding/json"
	"slices"
	"strings"

	"ballast/actions/job/progress"
	"ballast/cluster"
	"ballast/cluster/units"
	"ballast/ui/cli/internal/text"
)

// Moves lists the open reassignments, whoever started them.
type Moves progress.Report

// MarshalJSON writes an array of the moves, each stalled one with its remedy.
func (r Moves) MarshalJSON() ([]byte, error) {
	type move struct {
		progress.Move
		Remedy string `json:"remedy,omitempty"`
	}
	rows := make([]move, len(r.Moves))
	for i, m := range r.Moves {
		rows[i].Move = m
		if at := slices.IndexFunc(r.Stalls, func(s progress.Stall) bool { return s.Cause == m.Stalled }); at >= 0 {
			rows[i].Remedy = r.Stalls[at].Remedy
		}
	}
	return json.Marshal(rows)
}

// Print writes a row for each move, their sum, and what holds any up.
func (r Moves) Print(p *text.Page) {
	if len(r.Moves) == 0 {
		return
	}
	table := moveTable()
	for _, m := range r.Moves {
		moveRow(table, m, text.Span{})
	}
	p.Table(table)
	p.Line()
	p.Line(text.Strong.Of(units.Count(len(r.Moves), "move")), text.Plain("  "+amount(r.Amount)))
	Stalls(p, r.Stalls)
}

func moveTable() *text.Table {
	return text.NewTable(text.Left("PARTITION"), text.Left("REPLICAS"), text.Left("COPIED"), text.Right("OF"),
		text.Right("RATE"), text.Right("LEFT"), text.Left("NOTE"))
}

func moveRow(table *text.Table, m progress.Move, note text.Span) {
	if m.Stalled != "" {
		note = text.Warning.Of(m.Stalled.Label())
	}
	copied := gauge(m.Share())
	if m.Total == cluster.Known[int64](0) {
		copied = none
	}
	table.Row(text.Plain(m.String()), route(m.From, m.To, m.Dirs), copied, size(m.Total),
		maybe(m.Rate, units.Rate), maybe(m.Left, units.Duration), note)
}

func change(from, to []cluster.BrokerID) text.Span {
	return text.Plain(cluster.JoinIDs(from) + " → " + cluster.JoinIDs(to))
}

// amount spells what is known of a copy: "12.1 GiB of 17.0 GiB  50 MiB/s  1m40s left".
func amount(a progress.Amount) string {
	var parts []string
	if a.Copied.Known && a.Total.Value > 0 {
		parts = append(parts, units.Bytes(a.Copied.Value)+" of "+units.Bytes(a.Total.Value))
	}
	if a.Rate.Known {
		parts = append(parts, units.Rate(a.Rate.Value))
	}
	if a.Left.Known {
		parts = append(parts, units.Duration(a.Left.Value)+" left")
	}
	return strings.Join(parts, "  ")
}

// Stalls writes what holds moves up, and the remedies.
func Stalls(p *text.Page, list []progress.Stall) {
	for _, stall := range list {
		p.Item(markWarning, text.Warning.Of(stall.Summary))
		detail(p, 2, "Holds up: ", strings.Join(stall.Some, ", ")+andMore(stall.Count-len(stall.Some), len(stall.Some) > 0))
		detail(p, 2, "Remedy: ", stall.Remedy)
	}
}

func andMore(n int, afterSome bool) string {
	if n <= 0 || !afterSome {
		return ""
	}
	return " and " + units.Number(n) + " more"
}
