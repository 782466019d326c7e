package watch

import (
	"slices"
	"testing"
	"time"

	"ballast/cluster"
)

func TestTrendKeepsAnHourAndItsPeaksInBoundedMemory(t *testing.T) {
	const interval, polls, spike = 250 * time.Millisecond, 20_000, 6_001
	start := time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)
	var view, published View
	var asPublished []Sample
	for i := range polls {
		sample := Sample{At: start.Add(time.Duration(i) * interval), UnderReplicated: cluster.Known(0)}
		if i == spike {
			sample.UnderReplicated, sample.ISRChanges = cluster.Known(7), 7
		}
		if view.addSample(sample); i == spike+maxSamples {
			published, asPublished = view, slices.Clone(view.Earlier)
		}
	}
	all := slices.Concat(view.Earlier, view.Trend)
	if span := all[len(all)-1].At.Sub(all[0].At); span < time.Hour || len(all) > 660 {
		t.Errorf("%d samples cover %v", len(all), span)
	}
	if !slices.ContainsFunc(all, func(s Sample) bool { return s.UnderReplicated.Value == 7 && s.ISRChanges == 7 }) {
		t.Error("the fault of one poll is gone")
	}
	if !slices.Equal(published.Earlier, asPublished) {
		t.Error("a published view has changed")
	}
}

func TestUnhealthySinceOutlastsAPollThatCannotTell(t *testing.T) {
	var view View
	poll := func(second int64, healthy cluster.Maybe[bool]) int64 {
		view.Snapshot, view.Health.Healthy = &cluster.Snapshot{TakenAt: time.Unix(second, 0)}, healthy
		view.noteHealth()
		return max(0, view.UnhealthySince.Unix())
	}
	yes, no := cluster.Known(true), cluster.Known(false)
	got := []int64{poll(1, no), poll(2, cluster.Maybe[bool]{}), poll(3, no), poll(4, yes), poll(5, no)}
	if !slices.Equal(got, []int64{1, 1, 1, 0, 5}) {
		t.Error(got)
	}
}
