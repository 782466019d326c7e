package watch

import (
	"cmp"
	"slices"
	"time"

	"ballast/cluster"
)

const (
	maxLagSamples = 60
	// A trend is told from the latest samples, and from no fewer than half as many.
	trendSamples = 12
)

// LagSample is a group's lag when it was read.
type LagSample struct {
	At  time.Time
	Lag cluster.Maybe[int64]
}

// LagHistory is a group's recent lag, the oldest first.
type LagHistory []LagSample

// Trend is how many offsets a second the lag gains or loses. Lag jumps with every commit, so the trend is zero unless
// all the later samples lie on one side of all the earlier ones.
func (h LagHistory) Trend() cluster.Maybe[float64] {
	recent := h[max(0, len(h)-trendSamples):]
	for i, sample := range slices.Backward(recent) {
		if !sample.Lag.Known {
			recent = recent[i+1:]
			break
		}
	}
	if len(recent) < trendSamples/2 {
		return cluster.Maybe[float64]{}
	}
	byLag := func(a, b LagSample) int { return cmp.Compare(a.Lag.Value, b.Lag.Value) }
	earlier, later := recent[:len(recent)/2], recent[len(recent)/2:]
	rises := byLag(slices.MinFunc(later, byLag), slices.MaxFunc(earlier, byLag)) > 0
	falls := byLag(slices.MaxFunc(later, byLag), slices.MinFunc(earlier, byLag)) < 0
	if !rises && !falls {
		return cluster.Known(0.0)
	}
	first, last := recent[0], recent[len(recent)-1]
	return cluster.Known(float64(last.Lag.Value-first.Lag.Value) / last.At.Sub(first.At).Seconds())
}

// lagHistories adds a sample for each group that has been read anew. It never writes into the earlier histories.
func lagHistories(earlier map[string]LagHistory, s *cluster.Snapshot) map[string]LagHistory {
	histories := make(map[string]LagHistory, len(s.Groups))
	for i := range s.Groups {
		g, h := &s.Groups[i], earlier[s.Groups[i].Name]
		if !g.ReadAt.IsZero() && (len(h) == 0 || g.ReadAt.After(h[len(h)-1].At)) {
			h = slices.Concat(h[max(0, len(h)-maxLagSamples+1):], LagHistory{{g.ReadAt, g.Lag().Total()}})
		}
		histories[g.Name] = h
	}
	return histories
}

// The pace at which groups are read. Consumers commit every five seconds unless they are told otherwise.
const (
	groupsEvery      = 5 * time.Second
	offsetsPerPoll   = 25_000
	offsetsPerSecond = offsetsPerPoll / 5
)

// restAfterGroups is longer after a group with more offsets than one poll should read.
func restAfterGroups(s *cluster.Snapshot) time.Duration {
	read := 0
	for i := range s.Groups {
		if g := &s.Groups[i]; g.AskedAt.Equal(s.GroupsAt) {
			read += g.OffsetCount()
		}
	}
	return max(groupsEvery, time.Duration(read)*time.Second/offsetsPerSecond)
}
