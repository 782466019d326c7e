package progress

import (
	"maps"
	"time"

	"ballast/cluster"
)

const (
	// window is longer than the 11 s over which Kafka measures a throttle, within which a copy is jerky.
	window = 15 * time.Second
	// lately is how long a copy may go without gaining before its time left is withdrawn.
	lately = 5 * time.Second
	// shortest is the least time between two readings that gives a rate.
	shortest = 500 * time.Millisecond
	longest  = 100 * 365 * 24 * time.Hour
)

// Gauge turns readings of a copy into its rate and the time that it has left. The zero value is ready to use.
type Gauge struct {
	copied, remaining series
}

// Read takes the bytes copied so far and the bytes to copy in all, which writes keep raising.
func (g *Gauge) Read(at time.Time, copied, total cluster.Maybe[int64]) Amount {
	amount := Amount{Copied: copied, Total: total}
	if !copied.Known {
		*g = Gauge{}
		return amount
	}
	g.copied.add(at, copied.Value)
	if rate := g.copied.growth(); rate.Known {
		amount.Rate = cluster.Known(int64(rate.Value))
	}
	if !total.Known {
		g.remaining = nil
		return amount
	}
	g.remaining.add(at, max(0, total.Value-copied.Value))
	if amount.Rate.Value > 0 { // a log that retention trims is not a copy that gains
		amount.Left = g.remaining.untilZero()
	}
	return amount
}

type reading struct {
	at    time.Time
	value int64
}

// series holds the readings of the last window, and one before it.
type series []reading

func (s *series) add(at time.Time, value int64) {
	readings := *s
	if n := len(readings); n > 0 && !at.After(readings[n-1].at) {
		return
	}
	for len(readings) > 1 && at.Sub(readings[1].at) >= window {
		readings = readings[1:]
	}
	readings = append(readings, reading{at, value})
	*s = readings
}

func (s series) last() reading { return s[len(s)-1] }

func (s series) span() time.Duration {
	if len(s) == 0 {
		return 0
	}
	return s.last().at.Sub(s[0].at)
}

// growth is the rise a second. Falls do not count: they are segments deleted, not bytes unwritten.
func (s series) growth() cluster.Maybe[float64] {
	if s.span() < shortest {
		return cluster.Maybe[float64]{}
	}
	var rise int64
	for i := 1; i < len(s); i++ {
		rise += max(0, s[i].value-s[i-1].value)
	}
	return cluster.Known(float64(rise) / s.span().Seconds())
}

// recent is the part of the series that covers the last few seconds.
func (s series) recent() series {
	for len(s) > 2 && s.last().at.Sub(s[1].at) >= lately {
		s = s[1:]
	}
	return s
}

func (s series) fall() int64 { return s[0].value - s.last().value }

// falling reports a value that is lower than it was both a window and a few seconds ago.
func (s series) falling() bool { return s.span() >= shortest && s.fall() > 0 && s.recent().fall() > 0 }

func (s series) untilZero() cluster.Maybe[time.Duration] {
	if !s.falling() {
		return cluster.Maybe[time.Duration]{}
	}
	left := float64(s.last().value) / float64(s.fall()) * float64(s.span())
	if left > float64(longest) {
		return cluster.Maybe[time.Duration]{}
	}
	return cluster.Known(time.Duration(left))
}

// Targets gauges what each broker has to receive. Each has its own throttle, so the slowest decides when a set of
// moves ends, however fast they go in sum. The zero value is ready to use.
type Targets struct {
	gauges map[cluster.BrokerID]*Gauge
	shares map[cluster.BrokerID]share
}

type share struct{ copied, total int64 }

// Add counts a move, waiting, open or complete, towards the next reading.
func (t *Targets) Add(adding []cluster.BrokerID, a Amount) {
	if t.shares == nil {
		t.gauges, t.shares = map[cluster.BrokerID]*Gauge{}, map[cluster.BrokerID]share{}
	}
	n := int64(len(adding))
	for _, id := range adding {
		t.shares[id] = share{t.shares[id].copied + a.Copied.Value/n, t.shares[id].total + a.Total.Value/n}
	}
}

// Slowest takes a reading of what was added, and raises an estimate for the whole to that of the slowest broker.
func (t *Targets) Slowest(at time.Time, whole cluster.Maybe[time.Duration]) cluster.Maybe[time.Duration] {
	maps.DeleteFunc(t.gauges, func(id cluster.BrokerID, _ *Gauge) bool { return t.shares[id] == share{} })
	for id, s := range t.shares {
		if t.gauges[id] == nil {
			t.gauges[id] = &Gauge{}
		}
		if left := t.gauges[id].Read(at, cluster.Known(s.copied), cluster.Known(s.total)).Left; whole.Known {
			whole.Value = max(whole.Value, left.Value)
		}
	}
	clear(t.shares)
	return whole
}
