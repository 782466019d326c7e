package draw

import (
	"strings"

	"ballast/cluster"
)

// Bar fills a share of its width, from 0 to 1. Only the whole fills it, and only nothing leaves it empty.
func Bar(share float64, width int, role Role) Line {
	width = max(width, 0)
	filled := 0
	switch {
	case share >= 1:
		filled = width
	case share > 0 && width > 1:
		filled = min(max(int(share*float64(width)+0.5), 1), width-1)
	}
	return Cat(role.Of(strings.Repeat("━", filled)), Border.Of(strings.Repeat("╌", width-filled)))
}

// Peak is the highest of the values, which is the top of their chart.
func Peak(values []cluster.Maybe[int64]) (peak int64) {
	for _, value := range values {
		peak = max(peak, value.Value)
	}
	return peak
}

// Sparkline draws the latest values that fit, scaled to the highest, in this many rows. An unknown value is a gap.
func Sparkline(values []cluster.Maybe[int64], width, rows int, role Role) []Line {
	values = values[max(0, len(values)-max(width, 0)):]
	peak := Peak(values)
	blocks := []rune(" ▁▂▃▄▅▆▇█")
	lines := make([]Line, rows)
	for row := range rows {
		below := int64(rows-1-row) * 8
		line := Space(width - len(values))
		for _, value := range values {
			switch {
			case value.Known && value.Value > 0:
				eighths := max(2, int64(float64(value.Value)/float64(peak)*float64(rows*8)))
				line = append(line, Span{Text: string(blocks[min(max(eighths-below, 0), 8)]), Role: role})
			case value.Known && below == 0:
				line = append(line, Span{Text: "▁", Role: Border})
			default:
				line = append(line, Span{Text: " "})
			}
		}
		lines[row] = line
	}
	return lines
}
