package screen

import "ballast/ui/console/internal/draw"

// Wide is the least width at which a screen has room for two panes side by side.
const Wide = 120

// Pane draws lines within a width.
type Pane func(width int) []draw.Line

// Beside sets two panes side by side. A screen that is not Wide has only the first.
func Beside(width int, first, second Pane) []draw.Line {
	const gap = 4
	if width < Wide {
		return first(width)
	}
	column := (width - gap) / 2
	return draw.Beside(column, gap, first(column), second(column))
}
