package machine

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	"ballast/actions/internal/step"
	"ballast/actions/job/internal/ledger"
	"ballast/actions/job/progress"
	"ballast/cluster"
)

// ServerProgress is how far the server has come with its own moves. Until the last has begun, the totals are estimates.
type ServerProgress struct {
	Amount progress.Amount
	Counts ledger.Counts
	Moves  []progress.Move
	Stalls []progress.Stall
}

func (s *scheduler) FollowServer(f step.FollowServer) {
	s.add(scheduled{executor: &serverFollower{job: s.job, step: f}, whilePaused: true})
}

// serverFollower follows the server's own moves to their end.
type serverFollower struct {
	*job
	step     step.FollowServer
	progress ServerProgress
	meter    progress.Meter
	gauge    progress.Gauge
	started  time.Time
	idle     streak
}

func (f *serverFollower) round() next {
	f.view.Phase, f.view.Server, f.started = "the server is moving the replicas", &f.progress, cmp.Or(f.started, f.now)
	brokers := f.step.Brokers
	askDrains := func(w World) (a Answer) {
		for _, id := range brokers {
			status, err := w.DrainStatus(id)
			if errors.Is(err, cluster.ErrRejected) {
				err = fmt.Errorf("broker %d is no longer draining, so someone may have recommissioned it: %w", id, err)
			}
			if err != nil {
				return Answer{Err: err}
			}
			a.Drains = append(a.Drains, status)
		}
		return a
	}
	return ask(askDrains, func(a Answer) next {
		query := &cluster.Query{Want: progress.Wants &^ cluster.Configs}
		if f.known.SizedAt.IsZero() || f.since(f.known.SizedAt) > 15*f.options.Interval {
			query.Want |= cluster.Sizes
		}
		return f.read(reading{query: query, moves: true}, func(s seen) next {
			return limitRecovery(f.job, func() next { return f.judge(s.snap, a.Drains) })
		})
	})
}

func (f *serverFollower) judge(snap *cluster.Snapshot, drains []cluster.DrainStatus) next {
	left, unbegun, drained := 0, 0, true
	var unplaced []string
	for _, d := range drains {
		left, drained, unplaced = left+d.ReplicasLeft, drained && d.Finished, append(unplaced, d.Failures...)
	}
	for _, topic := range f.step.Topics {
		unbegun += unscaled(snap, topic)
	}
	f.measure(snap, left+unbegun, unplaced)
	p := &f.progress
	if f.idle.exceeds(f.now, unbegun > 0 && len(p.Moves) == 0) { // the server begins them all at once, and never again
		stall := progress.Explain(progress.Foreign, cluster.NoBroker)
		stall.Summary, stall.Count = "the server has no move for the partitions that lack the RF, so someone may have cancelled them", unbegun
		stall.Remedy = "cancel the job, and scale again"
		p.Stalls = append(p.Stalls, stall)
	}
	// The replicas show their target before the move is listed, so silence at first proves nothing.
	rescaled := len(f.step.Topics) == 0 || unbegun == 0 && len(p.Moves) == 0 && (p.Counts.Done > 0 || f.since(f.started) > staleness)
	if !drained || !rescaled {
		return rest(max(f.backoff(f.started), f.longestWait()/2))
	}
	total := max(p.Counts.Total, f.Plan.Preview.Partitions)
	p.Counts, p.Amount.Copied = ledger.Counts{Total: total, Done: total}, p.Amount.Total
	return finish()
}

func (f *serverFollower) measure(snap *cluster.Snapshot, left int, unplaced []string) {
	p := &f.progress
	p.Amount, p.Moves, p.Stalls = progress.Amount{Copied: p.Amount.Copied, Total: p.Amount.Total}, nil, nil
	leaving := func(id cluster.BrokerID) bool { return slices.Contains(f.step.Brokers, id) }
	begun, remaining := int64(0), cluster.Known(int64(0))
	for _, move := range f.meter.Observe(snap).Moves {
		if !slices.ContainsFunc(move.From, leaving) && !slices.ContainsFunc(f.step.Topics, func(r step.TopicRF) bool { return r.Topic == move.Topic }) {
			continue
		}
		p.Moves, begun = append(p.Moves, move), begun+move.Copied.Value
		remaining = progress.Sum(remaining, cluster.Maybe[int64]{Value: move.Total.Value - move.Copied.Value, Known: move.Total.Known && move.Copied.Known})
		if move.Stalled != "" {
			p.Stalls = progress.Tally(p.Stalls, move.Stall, move.PartitionID)
		}
	}
	for t, queued := range snap.Partitions() {
		if queued.Move == nil && slices.ContainsFunc(queued.Replicas, leaving) {
			if remaining = progress.Sum(remaining, queued.Size); queued.Leaderless() {
				p.Stalls = progress.Tally(p.Stalls, progress.Explain(progress.NoLeader, cluster.NoBroker), t.IDOf(queued))
			}
		}
	}
	if len(unplaced) > 0 {
		stall := progress.Explain(progress.Unplaceable, cluster.NoBroker)
		stall.Summary, stall.Count = "the server finds no broker for "+step.Few(unplaced), len(unplaced)
		p.Stalls = append(p.Stalls, stall)
	}
	if len(f.step.Brokers) == 0 {
		left += len(p.Moves)
	}
	left = max(left, len(p.Moves))
	total := max(p.Counts.Total, left)
	p.Counts = ledger.Counts{Total: total, Open: len(p.Moves), Waiting: left - len(p.Moves), Done: total - left}
	if remaining.Known {
		bytes := max(p.Amount.Total.Value, max(p.Amount.Copied.Value, begun)+remaining.Value)
		p.Amount = f.gauge.Read(snap.TakenAt, cluster.Known(bytes-remaining.Value), cluster.Known(bytes))
	}
}
