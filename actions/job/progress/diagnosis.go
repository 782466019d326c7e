package progress

import (
	"slices"
	"time"

	"ballast/cluster"
)

// patience is how long a move and its two brokers may all go without gaining before that alone is a stall.
const patience = 20 * time.Second

// diagnosis names the cause of a stall in one snapshot.
type diagnosis struct {
	throttles
	gained map[cluster.BrokerID]time.Time
	// sent and received are the bytes a second that new writes alone take out of each broker's throttle.
	sent, received map[cluster.BrokerID]float64
}

func newDiagnosis(s *cluster.Snapshot, open []observed, gained map[cluster.BrokerID]time.Time) *diagnosis {
	d := &diagnosis{
		throttles: throttles{s, map[string]map[string]bool{}}, gained: gained,
		sent: map[cluster.BrokerID]float64{}, received: map[cluster.BrokerID]float64{},
	}
	for _, o := range open {
		p := o.partition
		// The lower of the two, so that a burst of writes stops counting soon after it ends.
		writes := min(o.written.growth().Value, o.written.recent().growth().Value)
		if d.listed(o.topic.LeaderThrottled, p, p.Leader) {
			// Followers that are in sync are never held back, but what they fetch counts against the rate.
			followers := len(p.ISR) - 1 + len(cluster.Without(o.adding, p.ISR...))
			d.sent[p.Leader] += writes * float64(followers)
		}
		for _, id := range o.adding {
			if d.listed(o.topic.FollowerThrottled, p, id) {
				d.received[id] += writes
			}
		}
	}
	return d
}

// examine returns the most fundamental cause that holds a move up.
func (d *diagnosis) examine(o observed) (Stall, bool) {
	if d.snap.Controller == cluster.Known(cluster.NoBroker) {
		return Explain(NoController, cluster.NoBroker), true
	}
	if o.partition.Leaderless() {
		return Explain(NoLeader, cluster.NoBroker), true
	}
	for _, test := range []func(observed) (Stall, bool){d.target, d.kept, d.throttle, d.idle} {
		if stall, stalled := test(o); stalled {
			return stall, true
		}
	}
	return Stall{}, false
}

func (d *diagnosis) target(o observed) (Stall, bool) {
	for _, id := range o.adding {
		if !d.snap.Alive(id) {
			return Explain(TargetDown, id), true
		}
		b, p := d.snap.Broker(id), o.partition
		if b.OfflineDirs > 0 && !p.Log(id).Size.Known {
			return Explain(LostReplica, id), true
		}
		if missing := p.Size.Value - p.Log(id).Size.Value; b.DiskFree.Known && missing > b.DiskFree.Value {
			return Explain(DiskFull, id), true
		}
	}
	return Stall{}, false
}

func (d *diagnosis) kept(o observed) (Stall, bool) {
	p := o.partition
	needed := !d.snap.Can(cluster.FinishingPastLaggards) || len(p.Move.Removing) > len(o.adding)
	for _, id := range cluster.Without(p.Target(), o.adding...) {
		// A move that stays open with its new replicas in sync shows the rule, whatever the release is taken to be.
		if !p.InSync(id) && (o.caughtUp > 1 || needed && (o.caughtUp > 0 || !d.snap.Alive(id))) {
			return Explain(KeptOutOfSync, id), true
		}
	}
	return Stall{}, false
}

func (d *diagnosis) throttle(o observed) (Stall, bool) {
	p := o.partition
	if o.caughtUp > 0 {
		return Stall{}, false
	}
	if l := d.onLeader(o.topic, p); exceeds(d.sent[p.Leader], l) {
		return starved(*l, d.sent[p.Leader]), true
	}
	for _, id := range o.adding {
		if l := d.onFollower(o.topic, p, id); exceeds(d.received[id], l) {
			return starved(*l, d.received[id]), true
		}
	}
	return Stall{}, false
}

func exceeds(writes float64, l *Limit) bool { return l != nil && writes >= float64(l.BytesPerSecond) }

// idle spares a move that merely waits its turn behind others which share a throttle with it.
func (d *diagnosis) idle(o observed) (Stall, bool) {
	if !o.amount.Copied.Known && len(o.lag) == 0 {
		return Stall{}, false // nothing is known either way
	}
	recent := func(at time.Time) bool { return d.snap.TakenAt.Sub(at) < patience }
	busy := func(id cluster.BrokerID) bool { return recent(d.gained[id]) }
	if recent(o.since) || busy(o.partition.Leader) || slices.ContainsFunc(o.adding, busy) {
		return Stall{}, false
	}
	stall := Explain(NotGaining, cluster.NoBroker)
	if l := d.lowest(o.topic, o.partition, o.adding); l != nil {
		stall.Summary += ", under a throttle of " + l.String()
	} else if d.snap.Gap(cluster.Configs|cluster.Throttles) == nil && d.snap.Can(cluster.BrokerSettings) {
		stall.Remedy = "no throttle is in force, so read the target broker's log for fetch or disk errors"
	}
	return stall, true
}
