package replica

import (
	"math"
	"slices"
	"time"
)

const (
	sampleLength = time.Second
	sampleCount  = 11
)

// Unlimited is the rate of a throttle that is not set.
const Unlimited = math.MaxInt64

// Throttle measures a byte rate as Kafka does: the bytes in up to eleven one-second samples, over
// the age of the oldest. A new Rate applies against the old samples, so raising it lets a burst
// through and lowering it stalls.
type Throttle struct {
	Rate    int64 // bytes a second
	samples []sample
}

type sample struct {
	start time.Time
	bytes int64
}

// Record counts bytes that were copied.
func (t *Throttle) Record(now time.Time, bytes int64) {
	t.expire(now)
	if n := len(t.samples); n == 0 || now.Sub(t.samples[n-1].start) >= sampleLength {
		t.samples = append(t.samples, sample{start: now})
	}
	t.samples[len(t.samples)-1].bytes += bytes
}

// Exceeded reports whether the bytes so far already use up the rate until the next try, which
// comes after retry.
func (t *Throttle) Exceeded(now time.Time, retry time.Duration) bool {
	t.expire(now)
	if len(t.samples) == 0 {
		return false
	}
	var total int64
	for _, s := range t.samples {
		total += s.bytes
	}
	window := max(now.Sub(t.samples[0].start)+min(retry, sampleLength), sampleLength)
	return float64(total) >= float64(t.Rate)*window.Seconds()
}

func (t *Throttle) expire(now time.Time) {
	t.samples = slices.DeleteFunc(t.samples, func(s sample) bool {
		return now.Sub(s.start) >= sampleCount*sampleLength
	})
}
