package show

import (
	"slices"
	"strings"

	"ballast/cluster/units"
	"ballast/ui/console/internal/draw"
	"ballast/ui/console/internal/xslices"
)

// Symbol tells how grave a role is without its colour.
func Symbol(role draw.Role) draw.Line {
	switch role {
	case draw.OK:
		return role.Ornament("✔ ")
	case draw.Warning:
		return role.Ornament("▲ ")
	case draw.Danger:
		return role.Ornament("✖ ")
	}
	return role.Ornament("• ")
}

// Sign is a short text after its role's symbol, both in that role.
func Sign(role draw.Role, text string) draw.Line { return draw.Cat(Symbol(role), role.Of(text)) }

// Fine is a state in which nothing is wrong.
func Fine(role draw.Role, text string) draw.Line {
	return draw.Cat(draw.OK.Ornament("● "), role.Of(text))
}

// UnderWay is a state that will pass.
func UnderWay(text string) draw.Line {
	return draw.Cat(draw.Accent.Ornament("→ "), draw.Accent.Of(text))
}

// Idle is a state in which nothing happens.
func Idle(role draw.Role, text string) draw.Line {
	return draw.Cat(role.Ornament("○ "), role.Of(text))
}

// Doubt is a state that could not be told.
func Doubt(role draw.Role, text string) draw.Line {
	return draw.Cat(role.Ornament("? "), role.Of(text))
}

// Bullet is a paragraph beside a symbol.
func Bullet(role draw.Role, text string, width int) []draw.Line {
	return draw.Hang(Symbol(role), draw.Text.Of(text), width)
}

// Bullets is a plain list of sentences.
func Bullets(texts []string, width int) []draw.Line {
	return slices.Concat(xslices.Map(texts, func(text string) []draw.Line {
		return draw.Hang(Symbol(draw.Muted), draw.Text.Of(Capital(text)), width)
	})...)
}

// Remedy is what to do about the bullet above it.
func Remedy(text string, width int) []draw.Line {
	if text == "" {
		return nil
	}
	return draw.Hang(draw.Accent.Of("  → "), draw.Text.Of(text), width)
}

// Paragraph is a text under a heading, or nothing if the text is empty.
func Paragraph(heading, text string, width int) []draw.Line {
	if text == "" {
		return nil
	}
	var lines []draw.Line
	for line := range strings.SplitSeq(text, "\n") {
		lines = append(lines, draw.Wrap(draw.Text.Of(line), width)...)
	}
	return draw.Section(heading, lines)
}

// AndMore ends a list with the number of entries that were left out. Key, unless it is "", shows them all.
func AndMore(lines []draw.Line, more int, key string) []draw.Line {
	if more <= 0 {
		return lines
	}
	last := draw.Muted.Of("and " + units.Number(more) + " more")
	if key != "" {
		last = draw.Cat(last, Prose(": press `%s` to see all", key))
	}
	return append(lines, last)
}
