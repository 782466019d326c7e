package machine

import (
	"fmt"
	"time"

	"ballast/actions/job/internal/journal"
	"ballast/actions/job/internal/ledger"
	"ballast/actions/job/progress"
	"ballast/cluster"
	"ballast/cluster/units"
)

// idleShift is how long all of a broker's moves between disks may go without gaining. It is well above the 11 s for
// which Kafka's throttle can hold them after a burst.
const idleShift = 30 * time.Second

// shiftGauges measures the copies between a broker's disks, which no list of reassignments shows.
type shiftGauges struct {
	tracks map[*ledger.Task]*shiftTrack
	gained map[cluster.BrokerID]time.Time // when one on the broker last gained, began or ended
}

type shiftTrack struct {
	progress.Gauge
	missing map[cluster.BrokerID]int64 // at the last reading
}

// measure adds those copies to what the meter has just said of each open move.
func (g *shiftGauges) measure(j *job, snap *cluster.Snapshot) {
	earlier := g.tracks
	if g.tracks = map[*ledger.Task]*shiftTrack{}; g.gained == nil {
		g.gained = map[cluster.BrokerID]time.Time{}
	}
	for _, t := range j.Moves.In(journal.Open) {
		if _, p := snap.Partition(t.PartitionID); p != nil && t.Shifts() > 0 {
			if g.tracks[t] = earlier[t]; earlier[t] == nil {
				g.tracks[t] = &shiftTrack{missing: map[cluster.BrokerID]int64{}}
			}
			g.measureMove(snap, p, t)
		}
	}
}

func (g *shiftGauges) measureMove(snap *cluster.Snapshot, p *cluster.Partition, t *ledger.Task) {
	track := g.tracks[t]
	copied, total := t.Amount.Copied.Value, t.Amount.Total.Value
	if p.Move == nil || t.WithinBrokers() { // the meter has said nothing
		total = p.Size.Or(t.Size.Value) * int64(len(t.Added))
		copied, t.Stall = total, progress.Stall{}
	}
	for _, c := range t.Dirs {
		if c.From == "" {
			continue
		}
		log := p.Log(c.Broker)
		size := log.Size.Or(t.Size.Value)
		missing, seen := track.missing[c.Broker]
		switch before := missing; {
		case log.Dir == c.To:
			missing = 0
		case log.Future != nil:
			if missing = max(0, size-log.Future.Size); missing < before {
				g.gained[c.Broker] = snap.TakenAt
			}
		case log.Dir != "" || !seen: // a broker that is down has not lost what it copied
			missing = size
		}
		if !seen || !snap.Answers(c.Broker) {
			g.gained[c.Broker] = snap.TakenAt
		}
		track.missing[c.Broker], copied, total = missing, copied+max(0, size-missing), total+size
		if stall, stalled := g.diagnose(snap, c.Target(), missing); stalled && log.Dir != c.To && t.Stall.Cause == "" {
			t.Stall = stall
		}
	}
	if t.Amount = track.Read(snap.TakenAt, cluster.Known(copied), cluster.Known(total)); t.Stall.Cause != "" {
		t.Amount.Left = cluster.Maybe[time.Duration]{}
	}
}

func (g *shiftGauges) diagnose(snap *cluster.Snapshot, target cluster.DirID, missing int64) (progress.Stall, bool) {
	switch dir := snap.Dir(target); {
	case !snap.Answers(target.Broker):
		return progress.Explain(progress.TargetDown, target.Broker), true
	case dir != nil && dir.Free.Known && missing > dir.Free.Value:
		return progress.Explain(progress.DiskFull, target.Broker), true
	case snap.TakenAt.Sub(g.gained[target.Broker]) >= idleShift:
		stall := progress.Explain(progress.NotGaining, target.Broker)
		stall.Summary = fmt.Sprintf("no copy between the disks of broker %d has come closer to its end for %s; new writes count against the throttle", target.Broker, units.Duration(idleShift))
		return stall, true
	}
	return progress.Stall{}, false
}
