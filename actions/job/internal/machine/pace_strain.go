package machine

import (
	"fmt"
	"slices"
	"time"

	"ballast/cluster"
	"ballast/cluster/units"
)

const (
	// noticeableLag is more than a follower in good health trails its leader.
	noticeableLag = 200 * time.Millisecond
	// An answer is slow if it takes this much longer than thrice the broker's quickest.
	slowAnswer = 500 * time.Millisecond
	// slowLooks is how many looks in a row must find a broker slow, since one pause of its collector is no trouble.
	slowLooks = 3
	// longestAbsence is how long the copy yields to a follower that has left an ISR. One that is still out then has
	// some other fault, and must not hold the job at its lowest rate for good.
	longestAbsence = 5 * time.Minute
)

// strainGauge tells from successive snapshots whether the brokers that take part in a copy keep up with their own work.
//
// The high watermark is the end of the slowest log in the ISR, so a leader alone shows how far its followers are behind.
// A follower leaves the ISR once it has not caught up for lagLimit, however little it lacks. So a small lag is trouble
// if it lasts two fifths of that time, and a lag of a fifth of it is trouble at once. Less is to be expected: Kafka
// spends a throttle in bursts, at the full speed of the link.
type strainGauge struct {
	lagLimit time.Duration
	logs     map[cluster.PartitionID]watchedLog
	isrs     map[cluster.PartitionID]watchedISR
	answers  map[cluster.BrokerID]answerTimes
	// At the last look: the largest lag that was trouble, and the longest that any had lasted.
	worstLag, longestLag time.Duration
}

type watchedLog struct {
	at          time.Time
	end         int64
	behindSince time.Time // zero while the followers keep up
}

type watchedISR struct {
	members []cluster.BrokerID
	absent  []absence
}

// An absence is a follower that left the ISR during a copy, and has not returned.
type absence struct {
	follower cluster.BrokerID
	since    time.Time
}

type answerTimes struct {
	quickest time.Duration
	slow     int // looks in a row
}

// look fills in the vitals that are about strain.
func (g *strainGauge) look(snap *cluster.Snapshot, copying map[cluster.BrokerID]bool) (v vitals) {
	g.lookAtFollowers(snap, copying, &v)
	g.lookAtISRs(snap, copying, &v)
	g.lookAtAnswers(snap, copying, &v)
	return v
}

func (g *strainGauge) lookAtAnswers(snap *cluster.Snapshot, copying map[cluster.BrokerID]bool, v *vitals) {
	if g.answers == nil {
		g.answers = map[cluster.BrokerID]answerTimes{}
	}
	for i := range snap.Brokers {
		b := &snap.Brokers[i]
		times, silent := g.answers[b.ID], gaveNoAnswer(snap, b)
		if b.OffsetsTook > 0 && (times.quickest == 0 || b.OffsetsTook < times.quickest) {
			times.quickest = b.OffsetsTook
		}
		if times.slow++; !copying[b.ID] || !silent && b.OffsetsTook < 3*times.quickest+slowAnswer {
			times.slow = 0
		}
		g.answers[b.ID], v.uneasy = times, v.uneasy || times.slow > 0
		switch {
		case times.slow < slowLooks || v.trouble != "":
		case silent:
			v.trouble, v.easing = fmt.Sprintf("broker %d does not answer in time", b.ID), false
		default:
			v.trouble, v.easing = fmt.Sprintf("broker %d takes %s to answer", b.ID, b.OffsetsTook.Round(100*time.Millisecond)), false
		}
	}
}

// gaveNoAnswer tells a broker that was given up on from one that leads nothing, and so was not timed.
func gaveNoAnswer(snap *cluster.Snapshot, b *cluster.Broker) bool {
	unanswered := func(gap cluster.Gap) bool { return gap.Detail == cluster.Offsets && gap.Broker == b.ID }
	return b.Alive && b.OffsetsTook == 0 && (b.Unreachable != "" || slices.ContainsFunc(snap.Gaps, unanswered))
}

// lookAtISRs needs only Metadata, so it also sees partitions whose offsets say nothing.
func (g *strainGauge) lookAtISRs(snap *cluster.Snapshot, copying map[cluster.BrokerID]bool, v *vitals) {
	isrs := make(map[cluster.PartitionID]watchedISR, len(g.isrs))
	for t, p := range snap.Partitions() {
		id := t.IDOf(p)
		out := func(follower cluster.BrokerID) bool { return !p.InSync(follower) && snap.Runs(p, follower) }
		nearCopy := func(follower cluster.BrokerID) bool { return copying[follower] || copying[p.Leader] }
		was := g.isrs[id]
		absent := slices.DeleteFunc(was.absent, func(a absence) bool { return !out(a.follower) || snap.TakenAt.Sub(a.since) >= longestAbsence })
		for _, follower := range was.members {
			if out(follower) && nearCopy(follower) {
				absent = append(absent, absence{follower, snap.TakenAt})
			}
		}
		isrs[id] = watchedISR{p.ISR, absent}
		for _, a := range absent {
			if nearCopy(a.follower) {
				v.uneasy, v.easing, v.trouble = true, false, fmt.Sprintf("broker %d has left the ISR of %s", a.follower, id)
			}
		}
	}
	g.isrs = isrs
}

func (g *strainGauge) lookAtFollowers(snap *cluster.Snapshot, copying map[cluster.BrokerID]bool, v *vitals) {
	logs := make(map[cluster.PartitionID]watchedLog, len(g.logs))
	var worst, longest time.Duration
	for t, p := range snap.Partitions() {
		// Under min ISR the high watermark stands still, whatever the followers do.
		if len(p.ISR) < min(len(p.Replicas), t.MinISR.Value) {
			continue
		}
		id := t.IDOf(p)
		was, now := g.logs[id], watchedLog{at: snap.TakenAt, end: p.Offsets.Value.End}
		if !p.Offsets.Known || !p.HighWatermark.Known {
			logs[id] = was // a missed answer does not end a lag
			continue
		}
		if logs[id] = now; was.at.IsZero() {
			continue
		}
		lag := was.lagAt(now, p.HighWatermark.Value)
		if lag < noticeableLag || !slices.ContainsFunc(p.ISR, func(id cluster.BrokerID) bool { return copying[id] }) {
			continue
		}
		if now.behindSince = was.behindSince; now.behindSince.IsZero() {
			now.behindSince = now.at
		}
		logs[id] = now
		// One batch on its way can look like a long lag on a quiet partition, but not twice running.
		lasted, certain := now.at.Sub(now.behindSince), p.HighWatermark.Value < was.end
		v.uneasy, longest = v.uneasy || lasted > 0 || certain, max(longest, lasted)
		if (lasted >= g.lagLimit*2/5 || certain && lag >= g.lagLimit/5) && lag > worst {
			worst, v.trouble = lag, fmt.Sprintf("a follower of %s is %s behind", id, roughly(lag))
		}
	}
	v.easing = worst > 0 && worst < g.worstLag && longest < g.lagLimit*3/5
	g.logs, g.worstLag, g.longestLag = logs, worst, longest
}

// lagAt is how long ago the leader's log ended where its high watermark is now.
func (was watchedLog) lagAt(now watchedLog, watermark int64) time.Duration {
	elapsed, pending := now.at.Sub(was.at), now.end-watermark
	switch {
	case pending <= 0:
		return 0
	case now.end <= was.end:
		return elapsed
	}
	return time.Duration(min(float64(elapsed)*float64(pending)/float64(now.end-was.end), float64(time.Hour)))
}

func roughly(d time.Duration) string {
	if d < 10*time.Second {
		return d.Round(100 * time.Millisecond).String()
	}
	return units.Duration(d)
}
