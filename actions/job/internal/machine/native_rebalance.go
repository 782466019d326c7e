package machine

import (
	"time"

	"ballast/actions/internal/step"
	"ballast/actions/job/internal/ledger"
	"ballast/actions/job/progress"
	"ballast/cluster"
)

func (s *scheduler) Rebalance(step.Rebalance) {
	s.add(scheduled{executor: &rebalancer{job: s.job, sizes: map[cluster.PartitionID]cluster.Maybe[int64]{}}, whilePaused: true})
}

// rebalancer has the server's balancer run until a run moves nothing. The server does not say whether a run was
// completed, and a new controller forgets it, so only such a run proves that the work is done.
type rebalancer struct {
	*job
	askedAt time.Time // zero if a run is to be asked for
	askedOf cluster.Maybe[cluster.BrokerID]
	moved   bool // since then

	sizes    map[cluster.PartitionID]cluster.Maybe[int64] // what each move that was seen has to copy
	progress ServerProgress
	meter    progress.Meter
	gauge    progress.Gauge
}

func (r *rebalancer) round() next {
	r.view.Phase, r.view.Server = "the server is rebalancing", &r.progress
	return limitRecovery(r.job, func() next {
		return r.readServer(cluster.Query{Want: progress.Wants &^ cluster.Configs}, r.judge)
	})
}

func (r *rebalancer) judge(snap *cluster.Snapshot) next {
	r.measure(snap)
	p, balancer := &r.progress, snap.Server.Balancer
	r.moved = r.moved || len(p.Moves) > 0 || balancer.Status == cluster.BalancerWorking
	rested := len(p.Moves) == 0 && balancer.Status == cluster.BalancerReady && balancer.RanAt.After(r.askedAt)
	switch stall := balancerStall(snap); {
	case stall.Cause != "":
		p.Stalls, r.moved = append(p.Stalls, stall), true
	case r.askedAt.IsZero() || snap.Controller != r.askedOf || rested && r.moved:
		return handOver(r.job, "ask the server to rebalance", func(w World) Answer { return Answer{Err: w.Rebalance()} }, orFail(func(Answer) next {
			r.askedAt, r.askedOf, r.moved = r.now, snap.Controller, false
			return rest(r.longestWait())
		}))
	case rested:
		p.Counts.Total, p.Counts.Waiting, p.Amount = p.Counts.Done, 0, progress.Amount{Copied: p.Amount.Copied, Total: p.Amount.Copied}
		return finish()
	case len(p.Moves) == 0:
		r.view.Phase = "waiting for the balancer's next run, to see whether it has more to move"
	}
	return rest(r.longestWait())
}

// balancerStall says why the balancer cannot end a run. It may call itself ready all the same.
func balancerStall(snap *cluster.Snapshot) progress.Stall {
	stall := progress.Explain(progress.Unplaceable, cluster.NoBroker)
	switch balancer := snap.Server.Balancer; {
	case balancer.Mode == "off" || balancer.Status == cluster.BalancerOff:
		stall.Summary = "the server's balancer is off"
		stall.Remedy = "turn partition_autobalancing_mode on and the controller's recovery mode off, or cancel the job"
		return stall
	case balancer.Status == cluster.BalancerStalled:
		stall.Summary, stall.Remedy = "the server's balancer has moves that it cannot make", "look for full disks and leaderless partitions, and at the controller's log"
		return stall
	}
	for _, b := range snap.Brokers {
		if !b.Alive {
			return progress.Stall{
				Cause: progress.TargetDown, Broker: b.ID,
				Summary: "the server cannot finish a rebalance while broker " + b.ID.String() + " is down", Remedy: "start that broker",
			}
		}
	}
	return progress.Stall{}
}

// measure counts the moves that were seen. The plan's estimate stands in for those still to come.
func (r *rebalancer) measure(snap *cluster.Snapshot) {
	p := &r.progress
	p.Moves, p.Stalls = r.meter.Observe(snap).Moves, nil
	left := int64(0)
	for _, move := range p.Moves {
		r.sizes[move.PartitionID], left = move.Total, left+move.Total.Value-move.Copied.Value
		if move.Stalled != "" {
			p.Stalls = progress.Tally(p.Stalls, move.Stall, move.PartitionID)
		}
	}
	seen := cluster.Known(int64(0))
	for _, size := range r.sizes {
		seen = progress.Sum(seen, size)
	}
	total := max(r.Plan.Preview.Partitions, len(r.sizes))
	p.Counts = ledger.Counts{Total: total, Open: len(p.Moves), Waiting: total - len(r.sizes), Done: len(r.sizes) - len(p.Moves)}
	if p.Amount = (progress.Amount{}); seen.Known {
		p.Amount = r.gauge.Read(snap.TakenAt, cluster.Known(seen.Value-left), cluster.Known(max(seen.Value, r.Plan.Preview.Bytes.Value)))
	}
}
