package screen

import (
	"fmt"
	"regexp"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"ballast/actions/placement"
	"ballast/cluster"
	"ballast/cluster/units"
	"ballast/ui/console/internal/draw"
	"ballast/ui/console/internal/table"
)

var (
	unknown = draw.Muted.Of(units.Unknown)
	none    = draw.Muted.Of("–")
)

// symbol tells a role's gravity without its colour.
func symbol(role draw.Role) draw.Line {
	switch role {
	case draw.OK:
		return role.Of("✔ ")
	case draw.Warning:
		return role.Of("▲ ")
	case draw.Danger:
		return role.Of("✖ ")
	}
	return role.Of("• ")
}

func sign(role draw.Role, text string) draw.Line { return draw.Cat(symbol(role), role.Of(text)) }

// bullet is a paragraph beside a symbol.
func bullet(role draw.Role, text string, width int) []draw.Line {
	return draw.Hang(symbol(role), draw.Text.Of(text), width)
}

var bracketedFlag = regexp.MustCompile(` \(--[a-z][^)]*\)`)

// withoutFlags rewords advice that was written for the command line. Here a key or a field stands for each flag.
func withoutFlags(text string) string { return bracketedFlag.ReplaceAllString(text, "") }

// remedy is what to do about the bullet above it.
func remedy(text string, width int) []draw.Line {
	if text == "" {
		return nil
	}
	return draw.Hang(draw.Accent.Of("  → "), draw.Text.Of(text), width)
}

// culprits names the first few of those at fault in the bullet above it.
func culprits(names []string, width int) []draw.Line {
	if len(names) == 0 {
		return nil
	}
	return draw.Hang(draw.Space(2), draw.Muted.Of(some(names, 6)), width)
}

func some(names []string, most int) string {
	if len(names) <= most {
		return strings.Join(names, ", ")
	}
	return strings.Join(names[:most], ", ") + " and " + units.Number(len(names)-most) + " more"
}

func brokerNames(ids []cluster.BrokerID) string {
	if len(ids) == 1 {
		return "broker " + ids[0].String()
	}
	return "brokers " + some(each(ids, cluster.BrokerID.String), 8)
}

func capital(text string) string {
	first, size := utf8.DecodeRuneInString(text)
	if size == 0 {
		return text
	}
	return string(unicode.ToUpper(first)) + text[size:]
}

func sentence(text string) string { return strings.TrimSuffix(text, ".") + "." }

// prose is a sentence in which `x` stands for a key.
func prose(format string, values ...any) draw.Line {
	var line draw.Line
	for i, part := range strings.Split(fmt.Sprintf(format, values...), "`") {
		line = append(line, [...]draw.Role{draw.Text, draw.Title}[i%2].Of(part)...)
	}
	return line
}

func maybe[T comparable](value cluster.Maybe[T], format func(T) string) draw.Line {
	if !value.Known {
		return unknown
	}
	return draw.Text.Of(format(value.Value))
}

func number(n int) draw.Line { return draw.Text.Of(units.Number(n)) }

func text(value string) draw.Line {
	if value == "" {
		return none
	}
	return draw.Text.Of(value)
}

func (d *Desk) age(since time.Time) string { return units.Duration(d.Now().Sub(since)) }

// clock is a time of today, or else a date with its time.
func clock(at, now time.Time) string {
	at = at.In(now.Location())
	if at.Format(time.DateOnly) == now.Format(time.DateOnly) {
		return at.Format(time.TimeOnly)
	}
	return at.Format("Jan 02 15:04")
}

func diskBar(share cluster.Maybe[float64], width int) draw.Line {
	if !share.Known {
		return unknown
	}
	return draw.Cat(draw.Bar(share.Value, width, diskRole(share.Value, draw.Accent)),
		diskRole(share.Value, draw.Text).Of(units.Percent(share.Value)).FitRight(5))
}

func diskRole(share float64, calm draw.Role) draw.Role {
	if share >= placement.DefaultDiskLimit {
		return draw.Danger
	}
	return calm
}

func stateRole(state cluster.State) draw.Role {
	switch {
	case state.Has(cluster.Offline | cluster.UnderMinISR):
		return draw.Danger
	case state.Has(cluster.AtMinISR | cluster.UnderReplicated):
		return draw.Warning
	case state.Has(cluster.Moving):
		return draw.Accent
	}
	return draw.Muted
}

// stateCell names the worst condition. A partition that may have an unseen fault is never called fine.
func stateCell(is, untold cluster.State) draw.Line {
	const minor = cluster.NotPreferredLeader | cluster.Moving
	switch {
	case is&^minor == 0 && untold.Has(cluster.Faults):
		return draw.Muted.Of("? " + units.Unknown)
	case is == 0:
		return draw.Cat(draw.OK.Of("● "), draw.Muted.Of("ok"))
	case is&^minor == 0 && is.Has(cluster.Moving):
		return draw.Accent.Of("→ moving")
	case is == cluster.NotPreferredLeader:
		return draw.Muted.Of("• not preferred")
	}
	return sign(stateRole(is), is.Worst().String())
}

// gravity orders partitions, the worst first. Moves and leadership leave the order alone.
func gravity(is cluster.State) int {
	const grave = 4
	for rank, state := range cluster.States[:grave] {
		if is.Has(state) {
			return rank
		}
	}
	return grave
}

func textColumn[R any](title string, optional int, value func(R) string) table.Column[R] {
	return table.Column[R]{Title: title, Optional: optional, Shrink: 16, Cell: func(row R) draw.Line { return text(value(row)) }}
}

func countColumn[R any](title string, optional int, count func(R) int) table.Column[R] {
	return table.Column[R]{
		Title: title, Right: true, Optional: optional,
		Cell:   func(row R) draw.Line { return number(count(row)) },
		Number: func(row R) int64 { return int64(count(row)) },
	}
}

func amountColumn[R any](title string, optional int, format func(int64) string, amount func(R) cluster.Maybe[int64]) table.Column[R] {
	return table.Column[R]{
		Title: title, Right: true, Optional: optional,
		Cell:   func(row R) draw.Line { return maybe(amount(row), format) },
		Number: func(row R) int64 { return amount(row).Or(table.Unknown) },
	}
}

func percentOf(share cluster.Maybe[float64]) int64 {
	if !share.Known {
		return table.Unknown
	}
	return int64(share.Value * 100)
}
