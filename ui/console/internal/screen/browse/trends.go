package browse

import (
	"ballast/cluster"
	"ballast/cluster/units"
	"ballast/cluster/watch"
	"ballast/ui/console/internal/draw"
	"ballast/ui/console/internal/screen"
	"ballast/ui/console/internal/show"
	"ballast/ui/console/internal/xslices"
)

type trend struct {
	title  string
	role   draw.Role
	value  func(watch.Sample) cluster.Maybe[int64]
	format func(int64) string
	counts bool // its values are things that happened, and add up; the others are levels
}

var trendLines = []trend{
	{"Under-replicated", draw.Warning, func(s watch.Sample) cluster.Maybe[int64] { return widen(s.UnderReplicated) }, units.Number[int64], false},
	{"ISR changes", draw.Warning, func(s watch.Sample) cluster.Maybe[int64] { return cluster.Known(int64(s.ISRChanges)) }, units.Number[int64], true},
	{"Written to disks", draw.Accent, func(s watch.Sample) cluster.Maybe[int64] { return s.WriteRate }, units.Rate, false},
}

// trends is three charts side by side, or where there is little room, a line for each.
func trends(c *screen.Cluster, width, room int) []draw.Line {
	if len(c.Trend) == 0 || room < 2 {
		return nil
	}
	axis := newTimeAxis(c.View)
	box := min(52, (width+1)/len(trendLines)-1)
	if room < 6 || box < 36 {
		const title, figures = 18, 30
		chart := max(1, min(width-title-figures, 60))
		lines := xslices.Map(trendLines[:min(len(trendLines), room-1)], func(t trend) draw.Line {
			return draw.Cat(draw.Muted.Of(t.title).Fit(title), t.inOneLine(axis, chart))
		})
		return append(lines, draw.Cat(draw.Space(title), axis.labels(chart)))
	}
	rows := max(2, min(4, room/6))
	return draw.Beside(box, 1, xslices.Map(trendLines, func(t trend) []draw.Line { return t.inBox(axis, box, rows) })...)
}

func (t trend) inOneLine(axis timeAxis, width int) draw.Line {
	columns := axis.columns(t, width)
	line := draw.Cat(draw.Sparkline(columns, width, 1, t.role)[0], draw.Space(2), t.figure(axis, columns))
	if peak := draw.Peak(columns); peak > 0 && !t.counts {
		line = draw.Cat(line, draw.Muted.Of("  peak "+t.format(peak)))
	}
	return line
}

func (t trend) inBox(axis timeAxis, box, rows int) []draw.Line {
	scale := len(t.format(200_000)) + 2 // fixed, so that the chart stands still as its peak changes
	columns := axis.columns(t, box-draw.BoxPadding-scale)
	lines := draw.Sparkline(columns, len(columns), rows, t.role)
	for row := range lines {
		var label string
		if peak := draw.Peak(columns); row == 0 && peak > 0 {
			label = t.format(peak)
		} else if row == rows-1 {
			label = "0"
		}
		lines[row] = draw.Cat(draw.Muted.Of(label+" ").FitRight(scale), lines[row])
	}
	lines = append(lines, draw.Cat(draw.Space(scale), axis.labels(len(columns))))
	return draw.Box(draw.Strong.Of(t.title), t.figure(axis, columns), lines, box)
}

// figure is the latest level, or the sum of what the chart counts.
func (t trend) figure(axis timeAxis, columns []cluster.Maybe[int64]) draw.Line {
	if !t.counts {
		return show.Maybe(t.value(axis.samples[len(axis.samples)-1]), t.format)
	}
	var sum int64
	for _, column := range columns {
		sum += column.Value
	}
	return draw.Cat(draw.Text.Of(t.format(sum)), draw.Muted.Of(" in "+units.Period(axis.span)))
}

func widen(n cluster.Maybe[int]) cluster.Maybe[int64] {
	return cluster.Maybe[int64]{Value: int64(n.Value), Known: n.Known}
}
