package browse

import (
	"slices"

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
}

var trendLines = []trend{
	{"Under-replicated", draw.Warning, func(s watch.Sample) cluster.Maybe[int64] { return widen(s.UnderReplicated) }, units.Number[int64]},
	{"ISR changes", draw.Warning, func(s watch.Sample) cluster.Maybe[int64] { return cluster.Known(int64(s.ISRChanges)) }, units.Number[int64]},
	{"Written to disks", draw.Accent, func(s watch.Sample) cluster.Maybe[int64] { return s.WriteRate }, units.Rate},
}

// trends is three charts side by side, or where there is little room, a line for each.
func trends(c *screen.Cluster, width, room int) []draw.Line {
	if len(c.Trend) == 0 || room < len(trendLines) {
		return nil
	}
	box := min(52, (width+1)/len(trendLines)-1)
	boxed := room >= 5 && box >= 24
	charts := xslices.Map(trendLines, func(t trend) []draw.Line {
		values := xslices.Map(c.Trend, t.value)
		now := show.Maybe(values[len(values)-1], t.format)
		if !boxed {
			chart := draw.Sparkline(values, min(width-30, 60), 1, t.role)[0]
			return []draw.Line{draw.Cat(draw.Muted.Of(t.title).Fit(18), chart, draw.Space(2), now)}
		}
		inner := box - draw.BoxPadding
		peak := slices.Max(xslices.Map(values[max(0, len(values)-inner):], func(v cluster.Maybe[int64]) int64 { return v.Value }))
		var remark draw.Line
		if peak > 0 && inner >= 30 {
			remark = draw.Muted.Of("peak " + t.format(peak))
		}
		lines := append([]draw.Line{draw.Ends(now, remark, inner)}, draw.Sparkline(values, inner, max(2, min(4, room/6)), t.role)...)
		return draw.Box(draw.Strong.Of(t.title), nil, lines, box)
	})
	if boxed {
		return draw.Beside(box, 1, charts...)
	}
	return slices.Concat(charts...)
}

func widen(n cluster.Maybe[int]) cluster.Maybe[int64] {
	return cluster.Maybe[int64]{Value: int64(n.Value), Known: n.Known}
}
