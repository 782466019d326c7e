// Package draw builds screens from lines of text whose parts have a role, not a colour. Only a Painter knows the
// theme and the terminal, so one screen serves every theme, 16 colours, no colour and ASCII.
package draw

import (
	"slices"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"ballast/cluster"
)

// Role is what a piece of text means to the reader.
type Role uint8

// The roles.
const (
	Text Role = iota
	Strong
	Muted
	Border
	Accent
	Title // accented and strong, as keys are too
	OK
	Warning
	Danger
	Badge // the accent as a background
	WarningBadge
	DangerBadge
	Cursor

	roleCount
)

// Span is text in one role.
type Span struct {
	Text     string
	Role     Role
	Selected bool
	Ornament bool // a symbol that is for the eye, and is left out of a saved table
}

// Line is one row of the screen. Its methods never change it.
type Line []Span

// Of makes a line of text in this role. All text enters here, so nothing from a cluster can steer the terminal.
func (r Role) Of(text string) Line { return Line{{Text: cluster.Plain(text), Role: r}} }

// Ornament makes a symbol in this role, which Content leaves out.
func (r Role) Ornament(symbol string) Line { return Line{{Text: symbol, Role: r, Ornament: true}} }

// Space is a gap of n cells.
func Space(n int) Line {
	if n <= 0 {
		return nil
	}
	return Line{{Text: strings.Repeat(" ", n)}}
}

// Cat puts lines end to end.
func Cat(parts ...Line) Line {
	var line Line
	for _, part := range parts {
		line = append(line, part...)
	}
	return line
}

// Join puts a separator between those of the parts that are not empty.
func Join(separator Line, parts ...Line) Line {
	var line Line
	for _, part := range parts {
		if part.Width() == 0 {
			continue
		}
		if line != nil {
			line = append(line, separator...)
		}
		line = append(line, part...)
	}
	return line
}

// Dotted joins parts with a quiet dot.
func Dotted(parts ...Line) Line { return Join(Muted.Of(" · "), parts...) }

func (l Line) String() string {
	if len(l) == 1 {
		return l[0].Text
	}
	var text strings.Builder
	for _, span := range l {
		text.WriteString(span.Text)
	}
	return text.String()
}

// Content is the line's text without its ornaments.
func (l Line) Content() string {
	return slices.DeleteFunc(Cat(l), func(span Span) bool { return span.Ornament }).String()
}

// Width is the number of cells that the line takes.
func (l Line) Width() int {
	total := 0
	for _, span := range l {
		total += ansi.StringWidth(span.Text)
	}
	return total
}

// Cut returns the cells from one column up to another.
func (l Line) Cut(from, to int) Line {
	var cut Line
	at := 0
	for _, span := range l {
		width := ansi.StringWidth(span.Text)
		if left, right := max(from-at, 0), min(to-at, width); left < right {
			if right-left < width {
				span.Text = ansi.Cut(span.Text, left, right)
			}
			cut = append(cut, span)
		}
		at += width
	}
	return cut
}

// Clip shortens a line that is too wide, and shows that it did.
func (l Line) Clip(width int) Line {
	if l.Width() <= width {
		return l
	}
	if width <= 0 {
		return nil
	}
	return append(l.Cut(0, width-1), Span{Text: "…", Role: Muted})
}

// Fit clips or pads the line to exactly this width.
func (l Line) Fit(width int) Line {
	clipped := l.Clip(width)
	return Cat(clipped, Space(width-clipped.Width()))
}

// FitRight is Fit with the padding in front.
func (l Line) FitRight(width int) Line {
	clipped := l.Clip(width)
	return Cat(Space(width-clipped.Width()), clipped)
}

// Select puts the line on the background of the selected row.
func (l Line) Select() Line {
	selected := Cat(l)
	for i := range selected {
		selected[i].Selected = true
	}
	return selected
}

// Ends sets two lines at either end of a width. The left one gives way.
func Ends(left, right Line, width int) Line {
	room := width - right.Width() - 1
	if len(right) == 0 || room < 1 {
		return Cat(left, right).Clip(width)
	}
	return Cat(left.Fit(room), Space(1), right)
}
