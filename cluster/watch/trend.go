package watch

import (
	"slices"
	"time"

	"ballast/cluster"
)

const (
	maxSamples = 300
	// EarlierStep is the time that one sample of View.Earlier covers.
	EarlierStep = 10 * time.Second
	// TrendSpan is how far the samples of a view reach back, at the least.
	TrendSpan = time.Hour
)

// addSample appends to the trend. A sample that falls out of it joins the earlier ones, so that the memory for an
// hour does not depend on how often the cluster is polled.
func (v *View) addSample(sample Sample) {
	if len(v.Trend) == maxSamples {
		v.Earlier = withEarlier(v.Earlier, v.Trend[0])
	}
	v.Trend = appendBounded(v.Trend, maxSamples, sample)
}

func withEarlier(published []Sample, sample Sample) []Sample {
	last := len(published) - 1
	if last < 0 || !published[last].At.Truncate(EarlierStep).Equal(sample.At.Truncate(EarlierStep)) {
		return appendBounded(published, int(TrendSpan/EarlierStep), sample)
	}
	// The worst of the step is kept, so that a short fault does not vanish with age.
	sample.UnderReplicated = higher(published[last].UnderReplicated, sample.UnderReplicated)
	sample.WriteRate = higher(published[last].WriteRate, sample.WriteRate)
	sample.ISRChanges += published[last].ISRChanges
	return append(slices.Clip(published[:last]), sample)
}

func higher[N int | int64](a, b cluster.Maybe[N]) cluster.Maybe[N] {
	return cluster.Maybe[N]{Value: max(a.Value, b.Value), Known: a.Known || b.Known}
}

// noteHealth keeps the time at which the cluster became unhealthy. A poll that cannot tell changes nothing.
func (v *View) noteHealth() {
	switch healthy := v.Health.Healthy; {
	case healthy.Value:
		v.UnhealthySince, v.SeenHealthy = time.Time{}, true
	case healthy.Known && v.UnhealthySince.IsZero():
		v.UnhealthySince = v.Snapshot.TakenAt
	}
}
