package browse

import (
	"slices"
	"time"

	"ballast/cluster"
	"ballast/cluster/units"
	"ballast/cluster/watch"
	"ballast/ui/console/internal/draw"
)

// timeAxis sets samples out by their time, with the latest at the right end.
type timeAxis struct {
	samples []watch.Sample // the oldest first
	span    time.Duration
	// longestGap is the most time between two samples that is no break in the polls.
	longestGap time.Duration
}

// newTimeAxis takes the shortest span that holds every sample, so a console that has just opened shows detail.
func newTimeAxis(v *watch.View) timeAxis {
	axis := timeAxis{samples: slices.Concat(v.Earlier, v.Trend), longestGap: 3*v.Interval + watch.EarlierStep}
	covered := v.Trend[len(v.Trend)-1].At.Sub(axis.samples[0].At)
	for _, axis.span = range []time.Duration{2 * time.Minute, 10 * time.Minute, 30 * time.Minute, watch.TrendSpan} {
		if covered <= axis.span {
			break
		}
	}
	return axis
}

// columns gives a trend's value for each column of a chart: the highest level in its time, or the sum of the counts.
// Where the cluster was not polled, it is unknown.
func (a timeAxis) columns(t trend, width int) []cluster.Maybe[int64] {
	// Columns begin at fixed times, so the past keeps its shape from one poll to the next.
	step := int64(a.span) / int64(width)
	latest := a.samples[len(a.samples)-1].At.UnixNano() / step
	columnOf := func(at time.Time) int { return width - 1 - int(latest-at.UnixNano()/step) }

	columns := make([]cluster.Maybe[int64], width)
	for i, sample := range a.samples {
		value, at := t.value(sample), columnOf(sample.At)
		if at < 0 || at >= width || !value.Known {
			continue
		}
		if t.counts {
			columns[at] = cluster.Known(columns[at].Value + value.Value)
			value = cluster.Known[int64](0)
		} else {
			columns[at] = cluster.Known(max(columns[at].Value, value.Value))
		}
		if i+1 < len(a.samples) && a.samples[i+1].At.Sub(sample.At) <= a.longestGap {
			for next := at + 1; next < min(width, columnOf(a.samples[i+1].At)); next++ {
				columns[next] = value
			}
		}
	}
	return columns
}

func (a timeAxis) labels(width int) draw.Line {
	ago := func(d time.Duration) draw.Line { return draw.Muted.Of("-" + units.Period(d)) }
	return draw.Cat(ago(a.span).Fit(width/2-1), draw.Ends(ago(a.span/2), draw.Muted.Of("now"), width-width/2+1))
}
