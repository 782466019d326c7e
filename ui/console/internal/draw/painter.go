package draw

import (
	"strings"
	"unicode/utf8"

	"github.com/charmbracelet/lipgloss"
	"github.com/charmbracelet/x/ansi"
	"github.com/muesli/termenv"

	"ballast/themes"
)

// Painter turns lines into what one terminal takes.
type Painter struct {
	plain, selected [roleCount]string // the escape sequence that starts each role
	ascii           bool
}

// NewPainter works out each role's style once, since rendering through lipgloss costs too much for every cell.
func NewPainter(renderer *lipgloss.Renderer, theme themes.Theme, ascii bool) *Painter {
	in := func(colour themes.Colour) lipgloss.Style { return renderer.NewStyle().Foreground(colour.On(renderer)) }
	styles := [roleCount]lipgloss.Style{
		Text: in(theme.Text), Strong: in(theme.Text).Bold(true), Muted: in(theme.Muted), Border: in(theme.Border),
		Accent: in(theme.Accent), Title: in(theme.Accent).Bold(true),
		OK: in(theme.OK), Warning: in(theme.Warning), Danger: in(theme.Danger).Bold(true),
		Badge:        in(theme.Accent).Bold(true).Reverse(true),
		WarningBadge: in(theme.Warning).Bold(true).Reverse(true),
		DangerBadge:  in(theme.Danger).Bold(true).Reverse(true),
		Cursor:       in(theme.Text).Reverse(true),
	}
	p := &Painter{ascii: ascii}
	for role, style := range styles {
		selected := style.Background(theme.Selected.On(renderer))
		switch {
		case renderer.ColorProfile() == termenv.ANSI:
			selected = renderer.NewStyle().Reverse(true) // none of 16 colours is a background for all the others
		case Role(role) == Text || Role(role) == Strong:
			selected = selected.Foreground(theme.SelectedText.On(renderer))
		}
		p.plain[role], p.selected[role] = opening(style), opening(selected)
	}
	if renderer.ColorProfile() == termenv.Ascii {
		p.plain[Cursor] = ansi.Style{}.Reverse(true).String() // not a colour, and typing needs it
	}
	return p
}

func opening(style lipgloss.Style) string {
	before, _, _ := strings.Cut(style.Render("x"), "x")
	return before
}

// Paint renders lines no wider than a width. Equal lines give equal bytes, so the terminal is sent only what changed.
func (p *Painter) Paint(lines []Line, width int) string {
	var out strings.Builder
	for i, line := range lines {
		if i > 0 {
			out.WriteByte('\n')
		}
		p.paintLine(&out, line.Clip(width))
	}
	return out.String()
}

func (p *Painter) paintLine(out *strings.Builder, line Line) {
	open := ""
	for _, span := range line {
		style := p.plain[span.Role]
		if span.Selected {
			style = p.selected[span.Role]
		}
		if style != open && span.Text != "" {
			if open != "" {
				out.WriteString(ansi.ResetStyle)
			}
			out.WriteString(style)
			open = style
		}
		if p.ascii {
			writeASCII(out, span.Text)
		} else {
			out.WriteString(span.Text)
		}
	}
	if open != "" {
		out.WriteString(ansi.ResetStyle)
	}
}

// lookalikes holds a stand-in of the same width for each symbol that the console draws.
var lookalikes = map[rune]byte{
	'─': '-', '│': '|', '╭': '+', '╮': '+', '╰': '+', '╯': '+', '━': '#', '╌': '.', '┃': '|',
	'▁': '_', '▂': '.', '▃': ',', '▄': '-', '▅': '=', '▆': '+', '▇': '*', '█': '#',
	'●': '*', '○': 'o', '◆': '#', '▲': '!', '✖': 'x', '✔': '+', '★': 'C', '•': '*', '·': '-', '…': '~', '–': '-',
	'›': '>', '‹': '<', '→': '>', '←': '<', '↑': '^', '↓': 'v', '×': 'x',
}

func writeASCII(out *strings.Builder, text string) {
	for _, r := range text {
		switch lookalike, known := lookalikes[r]; {
		case r < utf8.RuneSelf:
			out.WriteRune(r)
		case known:
			out.WriteByte(lookalike)
		default:
			out.WriteString(strings.Repeat("?", ansi.StringWidth(string(r))))
		}
	}
}
