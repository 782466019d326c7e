package machine

import (
	"time"

	"ballast/cluster/units"
)

const (
	// slowestAuto keeps a job going on a cluster that is in trouble whatever the job does.
	slowestAuto = 256 << 10
	fastestAuto = 64 << 30
	// A raise shows its effect within quickRaise. Near a rate that has caused trouble the wait is longer, and it doubles
	// with each time, since every probe costs producers some latency.
	quickRaise, firstProbe, rarestProbe = 4 * time.Second, 10 * time.Second, 160 * time.Second
)

// vitals is what one look at the cluster says about the pace.
type vitals struct {
	used   int64 // of the busiest throttle, in bytes a second
	writes int64 // the most that new writes take of any throttle
	// uneasy says that something lags, though perhaps only for the burst that follows a raise.
	uneasy bool
	// trouble is why the copy must slow down, or "". It is easing if it is less than at the last look, with time to spare.
	trouble string
	easing  bool
}

// governor chooses the rate of an automatic throttle. It doubles the rate until the cluster first falls behind, drops
// well below what was then being copied, and from there feels its way up again.
type governor struct {
	ceiling  int64 // what was being copied when the latest trouble began; zero while no limit is known
	probe    time.Duration
	troubled bool      // from a cut until the cluster has caught up
	changed  time.Time // of the rate, or when it was last held back
}

// decide returns the rate to go on with, and the reason if that is another. Cuts come no closer than cutEvery.
func (g *governor) decide(now time.Time, rate int64, v vitals, cutEvery time.Duration) (next int64, reason string) {
	switch {
	case v.trouble != "":
		next, reason = g.slowDown(now, rate, v, cutEvery), v.trouble
	case v.uneasy:
		next = rate
	default:
		g.troubled = false
		next, reason = g.speedUp(now, rate, v.used), "the cluster keeps up"
	}
	if floor, why := floorUnder(v.writes); next < floor {
		if next = floor; floor > rate {
			reason = why
		}
	}
	if next != rate || g.changed.IsZero() {
		g.changed = now
	}
	return next, reason
}

// floorUnder is the lowest rate at which a copy still gains on these writes, and the reason for going up to it.
func floorUnder(writes int64) (rate int64, reason string) {
	return rungAbove(max(slowestAuto, writes+writes/4)), "it must stay above new writes, which take " + units.Rate(writes)
}

func (g *governor) slowDown(now time.Time, rate int64, v vitals, cutEvery time.Duration) int64 {
	switch {
	case !g.troubled:
		g.troubled, g.ceiling = true, max(slowestAuto, min(rate, v.used))
		g.probe = min(max(firstProbe, 2*g.probe), rarestProbe)
		return rungBelow(g.ceiling * 6 / 10)
	case v.easing || now.Sub(g.changed) < cutEvery:
		return rate
	}
	return rungBelow(rate / 2)
}

// speedUp raises a rate only while it is what holds the copy back.
func (g *governor) speedUp(now time.Time, rate, used int64) int64 {
	if rate > g.ceiling*5/4 {
		g.ceiling, g.probe = 0, 0 // the cluster has more room than it had
	}
	next, wait := rungAbove(rate+1), g.probe
	switch safe := rungBelow(g.ceiling * 85 / 100); {
	case g.ceiling == 0:
		next, wait = rungBelow(2*rate), quickRaise
	case rate < safe:
		next, wait = min(safe, rungAbove(rate*3/2)), quickRaise
	case rate > g.ceiling:
		wait = firstProbe
	}
	if used < rate*7/10 || now.Sub(g.changed) < wait {
		return rate
	}
	return max(rate, min(next, fastestAuto))
}

// Automatic rates are rungs of a ladder, eight to a doubling. The journal notes each value that a setting is given
// only once, so it stays short however long the job takes.
func rung(rate int64) (step int64) {
	for step = 1; step*16 <= rate; {
		step *= 2
	}
	return step
}

func rungBelow(rate int64) int64 { return rate - rate%rung(rate) }

func rungAbove(rate int64) int64 { return rungBelow(rate + rung(rate) - 1) }
