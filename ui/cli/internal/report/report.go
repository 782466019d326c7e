// Package report shapes what the commands print. Each report is a value whose JSON form is what scripts read, and
// whose Print method draws the same facts for people. It decides nothing: the rules are in cluster and actions.
package report

import (
	"strings"
	"time"

	"ballast/cluster"
	"ballast/cluster/units"
	"ballast/ui/cli/internal/text"
)

// Report is the data of a command. It marshals as JSON.
type Report interface {
	Print(*text.Page)
}

// Marks go with a tone, so that no state is told by colour alone.
var (
	markGood    = text.Good.Of("✓ ")
	markNote    = text.Accent.Of("• ")
	markWarning = text.Warning.Of("▲ ")
	markDanger  = text.Danger.Of("✗ ")
	markUnknown = text.Warning.Of("? ")

	unknown = text.Muted.Of(units.Unknown)
	none    = text.Muted.Of("-")
)

func maybe[T comparable](fact cluster.Maybe[T], spell func(T) string) text.Span {
	if !fact.Known {
		return unknown
	}
	return text.Plain(spell(fact.Value))
}

func size(n cluster.Maybe[int64]) text.Span { return maybe(n, units.Bytes) }

func number(n int) text.Span { return text.Plain(units.Number(n)) }

// alarming is a count that is calm at zero.
func alarming(n int, tone text.Tone) text.Span {
	if n == 0 {
		return text.Muted.Of("0")
	}
	return tone.Of(units.Number(n))
}

func ids(list []cluster.BrokerID) text.Span {
	if len(list) == 0 {
		return none
	}
	return text.Plain(cluster.JoinIDs(list))
}

func orNone(word cluster.Maybe[string]) text.Span {
	if !word.Known {
		return none
	}
	return text.Plain(word.Value)
}

// unlessZero turns the model's zero for "none" or "unknown" into JSON's null.
func unlessZero[T comparable](value T) cluster.Maybe[T] {
	var zero T
	return cluster.Maybe[T]{Value: value, Known: value != zero}
}

// listed makes a missing list an empty one, so that scripts can always iterate.
func listed[T any](list []T) []T {
	if list == nil {
		return []T{}
	}
	return list
}

// Some names the first few of a list and counts the rest.
func Some(names []string) string {
	const few = 8
	if len(names) <= few {
		return strings.Join(names, ", ")
	}
	return strings.Join(names[:few], ", ") + " and " + units.Number(len(names)-few) + " more"
}

func stateTone(state cluster.State) text.Tone {
	switch state.Worst() {
	case cluster.Offline, cluster.UnderMinISR:
		return text.Danger
	case cluster.AtMinISR, cluster.UnderReplicated:
		return text.Warning
	case cluster.NotPreferredLeader, cluster.Moving:
		return text.Accent
	}
	return text.Good
}

// stateCell says "ok" only if no fault could have been missed.
func stateCell(is, untold cluster.State) text.Span {
	switch {
	case is != 0:
		return stateTone(is).Of(is.String())
	case untold.Has(cluster.Faults):
		return unknown
	}
	return text.Good.Of("ok")
}

func gauge(share cluster.Maybe[float64]) text.Span {
	if !share.Known {
		return unknown
	}
	percent := units.Percent(share.Value)
	return text.Plain(text.Bar(share.Value, 10) + strings.Repeat(" ", max(1, 5-len(percent))) + percent)
}

func throttle(rate int64) string {
	if rate == 0 {
		return "off"
	}
	return units.Rate(rate)
}

func clock(at time.Time) string {
	if at.IsZero() {
		return units.Unknown
	}
	return at.Local().Format(time.DateTime)
}

// facts is an indented list of labels and values.
func facts() *text.Table {
	table := text.NewTable(text.Left(""), text.Left(""))
	table.Indent = 2
	return table
}

// section writes a heading, and under it an indented table.
func section(p *text.Page, heading string, table *text.Table) {
	p.Line()
	p.Line(text.Strong.Of(heading))
	table.Indent = 2
	p.Table(table)
}

// detail writes a labelled paragraph under a marked one, unless there is nothing to say.
func detail(p *text.Page, indent int, label, body string) {
	if body != "" {
		p.Item(text.Muted.Of(strings.Repeat(" ", indent)+label), text.Plain(body))
	}
}

func bullets(p *text.Page, heading string, items []string) {
	if len(items) == 0 {
		return
	}
	p.Line()
	p.Line(text.Strong.Of(heading))
	for _, item := range items {
		p.Item(text.Accent.Of("  • "), text.Plain(item))
	}
}

func indented(mark text.Span) text.Span { return mark.Tone.Of("  " + mark.Text) }
