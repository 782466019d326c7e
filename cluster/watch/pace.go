package watch

import (
	"slices"
	"time"
)

// pace slows polling down for a cluster that is slow for good. The period decides when a view is stale, so a poll that
// was slow by chance must not stretch it.
type pace struct {
	took [3]time.Duration // the latest polls
}

// after returns the usual time from one poll to the next, and how long to rest now. A slow cluster gets as much rest as
// its answers take, so polls never pile up.
func (p *pace) after(took, interval time.Duration) (period, rest time.Duration) {
	p.took = [...]time.Duration{took, p.took[0], p.took[1]}
	usual := slices.Min(p.took[:])
	return max(interval, 2*usual), max(interval-took, min(took, interval), usual)
}
