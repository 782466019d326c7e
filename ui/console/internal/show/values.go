// Package show words and draws the values that several screens have in common.
package show

import (
	"slices"
	"strconv"
	"time"

	"ballast/actions/placement"
	"ballast/cluster"
	"ballast/cluster/units"
	"ballast/ui/console/internal/draw"
	"ballast/ui/console/internal/xslices"
)

// What stands for a value that could not be read, and for one that is empty.
var (
	Unknown = draw.Muted.Of(units.Unknown)
	None    = draw.Muted.Ornament("–")
)

// Maybe formats a value, or says that it is unknown.
func Maybe[T comparable](value cluster.Maybe[T], format func(T) string) draw.Line {
	if !value.Known {
		return Unknown
	}
	return draw.Text.Of(format(value.Value))
}

// Number is a count with its digits grouped.
func Number(n int) draw.Line { return draw.Text.Of(units.Number(n)) }

// Text is a value, or a dash if it is empty.
func Text(value string) draw.Line {
	if value == "" {
		return None
	}
	return draw.Text.Of(value)
}

// Clock is a time of today, or else a date with its time.
func Clock(at, now time.Time) string {
	if at.IsZero() {
		return units.Unknown
	}
	at = at.In(now.Location())
	if at.Format(time.DateOnly) == now.Format(time.DateOnly) {
		return at.Format(time.TimeOnly)
	}
	return at.Format("Jan 02 15:04")
}

// Throttle is a rate, or "off" for zero.
func Throttle(rate int64) string {
	if rate == 0 {
		return "off"
	}
	return units.Rate(rate)
}

// Route shows replicas before and after, with the new ones standing out.
func Route(from, to []cluster.BrokerID) draw.Line {
	target := xslices.Map(to, func(id cluster.BrokerID) draw.Line {
		if slices.Contains(from, id) {
			return draw.Text.Of(id.String())
		}
		return draw.Title.Of(id.String())
	})
	return draw.Cat(draw.Muted.Of(cluster.JoinIDs(from)+" → "), draw.Join(draw.Text.Of(","), target...))
}

// Gauge is a bar with its percentage.
func Gauge(share float64, width int, role draw.Role) draw.Line {
	return draw.Cat(draw.Bar(share, width-5, role), draw.Strong.Of(units.Percent(share)).FitRight(5))
}

// DiskBar is a gauge that turns red at the limit beyond which no copy may fill a disk.
func DiskBar(share cluster.Maybe[float64], width int) draw.Line {
	if !share.Known {
		return Unknown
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

// Range is one number, or as a warning the lowest and the highest of several that should be equal.
func Range(low, high int) draw.Line {
	if low == high {
		return Number(high)
	}
	return draw.Warning.Of(strconv.Itoa(low) + "-" + strconv.Itoa(high))
}
