package machine

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"time"

	"ballast/actions/job/internal/journal"
	"ballast/actions/job/internal/ledger"
	"ballast/actions/job/internal/override"
	"ballast/actions/job/progress"
	"ballast/cluster"
)

// gauges turns successive snapshots into the rates and times of a job's moves.
type gauges struct {
	*job
	meter       progress.Meter
	shifts      shiftGauges
	whole, rest progress.Gauge // of the job's moves, and of everyone else's
	into, outOf progress.Targets
	leaders     map[*ledger.Task]cluster.BrokerID // from which each move was last seen to copy
	outgoing    map[progress.Limit]time.Time      // the throttles that the job is replacing, and when each was first seen
}

// replacementTime is how long a new rate may take to be written, and then to show in a read.
const replacementTime = 2 * staleness

// measure takes the meter's word on each open move, and gauges the job as a whole.
func (g *gauges) measure(snap *cluster.Snapshot, replans bool) {
	var others []progress.Move
	var limits []progress.Limit
	for _, move := range g.meter.Observe(snap).Moves {
		if t := g.Moves.ByID[move.PartitionID]; t != nil && t.Stage == journal.Open {
			if g.measureMove(snap, t, move, replans); move.Throttle != nil {
				limits = append(limits, *move.Throttle)
			}
		} else if t == nil || t.Sends == 0 {
			others = append(others, move)
		}
	}
	g.showThrottle(limits)
	g.shifts.measure(g.job, snap)
	g.measureJob(snap.TakenAt)
	if g.view.Others = nil; len(others) > 0 && g.Plan.Request.Alongside {
		copied, total := cluster.Known(int64(0)), cluster.Known(int64(0))
		for _, move := range others {
			copied, total = progress.Sum(copied, move.Copied), progress.Sum(total, move.Total)
		}
		g.view.Others = &OtherMoves{len(others), g.rest.Read(snap.TakenAt, copied, total)}
		g.view.Others.Left = cluster.Maybe[time.Duration]{} // their owner may have more to send
	}
}

// showThrottle shows the lowest of the limits that are not the job's own. A turn reads before it writes a new rate, so
// a limit that the job is replacing shows only if it stays.
func (g *gauges) showThrottle(limits []progress.Limit) {
	earlier := g.outgoing
	g.view.Throttle, g.outgoing = nil, map[progress.Limit]time.Time{}
	for _, l := range limits {
		if l.BytesPerSecond == g.Rate() {
			continue
		}
		if first, seen := earlier[l]; seen || g.replaces(l) {
			if g.outgoing[l] = cmp.Or(first, g.now); g.since(g.outgoing[l]) < replacementTime {
				continue
			}
		}
		if shown := g.view.Throttle; shown == nil || l.BytesPerSecond < shown.BytesPerSecond {
			g.view.Throttle = &l
		}
	}
}

// replaces reports an earlier rate of the job's own, or any rate that an order is about to overwrite.
func (g *gauges) replaces(l progress.Limit) bool {
	wrote := func(name string) bool {
		return g.Overrides[override.Key{Resource: cluster.BrokerResource(l.Broker), Name: name}].Covers(strconv.FormatInt(l.BytesPerSecond, 10))
	}
	return orderDue(g.job, l.Broker) && g.Pace.Throttle > 0 || l.Source == cluster.FromBroker && (wrote(cluster.LeaderRateKey) || wrote(cluster.FollowerRateKey))
}

func (g *gauges) measureMove(snap *cluster.Snapshot, t *ledger.Task, move progress.Move, replans bool) {
	if !move.Copied.Known {
		move.Copied = t.Amount.Copied // a target that is down has not lost what it copied
	}
	t.Amount, t.Stall = move.Amount, move.Stall
	if !t.Amount.Total.Known && t.Amount.Copied.Known && t.Size.Known {
		t.Amount.Total = cluster.Known(max(t.Amount.Copied.Value, t.Size.Value*int64(len(t.Added))))
	}
	if t.Stall.Cause == progress.TargetDown && replans && !slices.Contains(g.Plan.Request.ReplaceWith, t.Stall.Broker) {
		t.Stall.Remedy = fmt.Sprintf("start broker %d; if it stays down, the job chooses another broker", t.Stall.Broker)
	}
	if _, p := snap.Partition(t.PartitionID); p != nil {
		if g.leaders == nil {
			g.leaders = map[*ledger.Task]cluster.BrokerID{}
		}
		g.leaders[t] = p.Leader
	}
}

// measureJob takes the time left from the slowest broker. What a leader has still to send is known only once every
// move is open.
func (g *gauges) measureJob(at time.Time) {
	copied, total := g.Moves.Bytes()
	pacing := g.whole.Read(at, copied, total)
	waiting, gaining := false, false
	for _, t := range g.Moves.All {
		if t.Active() || t.Stage == journal.Done {
			g.into.Add(t.Receivers(), t.Progress())
			if leader, seen := g.leaders[t]; seen {
				g.outOf.Add([]cluster.BrokerID{leader}, t.Progress())
			}
		}
		waiting, gaining = waiting || t.Stage == journal.Waiting, gaining || t.Stage == journal.Open && t.Amount.Left.Known
	}
	pacing.Left = g.into.Slowest(at, pacing.Left)
	if bySource := g.outOf.Slowest(at, pacing.Left); !waiting {
		pacing.Left = bySource
	}
	if ended := g.Moves.Ended; !gaining && (len(ended) == 0 || g.since(ended[len(ended)-1].Since) > 5*g.options.Interval) {
		pacing.Left = cluster.Maybe[time.Duration]{}
	}
	g.view.Pacing = pacing
}
