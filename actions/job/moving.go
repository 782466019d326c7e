package job

import (
	"context"
	"fmt"
	"slices"
	"time"

	"ballast/actions/job/progress"
	"ballast/cluster"
	"ballast/cluster/units"
)

// moveAll keeps the window of open moves full until none is left.
func (d *driver) moveAll(ctx context.Context) error {
	for eventful := time.Now(); ; {
		before := d.moves.count()
		if before.Waiting+before.Open == 0 {
			d.pacing = progress.Amount{}
			return nil
		}
		if d.phase = "moving " + units.Count(before.Waiting+before.Open, "partition"); d.cancelling {
			d.phase = "cancelling: " + units.Count(before.Waiting+before.Open, "partition") + " to settle"
		}
		started := time.Now()
		if err := d.persist(ctx, func() error { return d.turn(ctx) }); err != nil {
			return err
		}
		after := d.moves.count()
		if after != before {
			eventful = time.Now()
		}
		if after.Waiting+after.Open == 0 {
			continue
		}
		// A slow cluster is given as much rest as it takes to answer.
		if err := d.wait(ctx, max(d.nextTurn(eventful), min(time.Since(started)/2, d.beat()))); err != nil {
			return err
		}
	}
}

// nextTurn is short while moves turn over or one is about to end, since a free slot is lost time.
func (d *driver) nextTurn(eventful time.Time) time.Duration {
	wait := min(d.backoff(eventful), max(briefly, d.options.Interval-time.Since(d.surveyed)))
	nearlyDone := func(t *task) bool { return t.amount.Left.Known && t.amount.Left.Value < 2*d.options.Interval }
	if slices.ContainsFunc(d.moves.in(MoveOpen), nearlyDone) {
		return min(wait, 4*briefly)
	}
	return wait
}

// turn is one round: see which moves have ended, measure the others now and then, and fill the free slots.
func (d *driver) turn(ctx context.Context) error {
	survey := time.Since(d.surveyed) >= d.options.Interval
	open := d.moves.in(MoveOpen)
	if len(open) > 0 || survey {
		query := cluster.Query{Topics: topicsOf(idsOf(open))}
		if survey {
			query.Want = progress.Wants
		}
		snap, err := d.readMoves(ctx, query)
		if err != nil {
			return err
		}
		d.settle(snap, open)
		if survey {
			if err := d.survey(ctx, snap); err != nil {
				return err
			}
		}
	}
	if err := d.takeOrders(); err != nil || d.paused || d.controllerAway() {
		return err
	}
	if err := d.replanStuck(ctx); err != nil {
		return err
	}
	return d.fill(ctx)
}

func (d *driver) controllerAway() bool { return d.known.Controller == cluster.Known(cluster.NoBroker) }

func (d *driver) survey(ctx context.Context, snap *cluster.Snapshot) error {
	d.surveyed = time.Now()
	if d.controllerAway() {
		return cluster.ErrNoController
	}
	d.measure(snap)
	return d.keepSettings(ctx, snap)
}

// measure takes the meter's word on each open move, and gauges the job as a whole.
func (d *driver) measure(snap *cluster.Snapshot) {
	report := d.meter.Observe(snap)
	for _, move := range report.Moves {
		t := d.moves.byID[move.PartitionID]
		if t == nil || t.stage != MoveOpen {
			continue
		}
		if !move.Copied.Known {
			move.Copied = t.amount.Copied // a target that is down has not lost what it copied
		}
		t.amount, t.stall = move.Amount, move.Stall
		if !t.amount.Total.Known && t.amount.Copied.Known && t.Size.Known {
			t.amount.Total = cluster.Known(max(t.amount.Copied.Value, t.Size.Value*int64(len(t.adding))))
		}
		if t.stall.Cause == progress.TargetDown && d.canReplan() && !slices.Contains(d.Plan.Request.ReplaceWith, t.stall.Broker) {
			t.stall.Remedy = fmt.Sprintf("start broker %d; if it stays down, the job plans around it", t.stall.Broker)
		}
	}
	copied, total := d.bytes()
	d.pacing = d.gauge.Read(snap.TakenAt, copied, total)
	for _, t := range d.moves.all {
		if t.active() || t.stage == MoveDone {
			d.targets.Add(t.adding, t.progress())
		}
	}
	d.pacing.Left = d.targets.Slowest(snap.TakenAt, d.pacing.Left)
	gaining := slices.ContainsFunc(d.moves.in(MoveOpen), func(t *task) bool { return t.amount.Left.Known })
	if last := len(d.moves.ended) - 1; !gaining && (last < 0 || time.Since(d.moves.ended[last].since) > 5*d.options.Interval) {
		d.pacing.Left = cluster.Maybe[time.Duration]{}
	}
}

// settle compares the open moves with the cluster. Any broker's answer may be stale, so it believes at once only
// what no stale answer could show.
func (d *driver) settle(snap *cluster.Snapshot, open []*task) {
	var done []*task
	for _, t := range open {
		topic, p := snap.Partition(t.PartitionID)
		switch {
		case p == nil || t.TopicUID != "" && topic.UID != "" && topic.UID != t.TopicUID:
			if t.troubled("gone") >= staleness {
				d.stage(MoveSkipped, "the topic was deleted", t)
			}
		case p.Move != nil && sameSet(p.Target(), t.To):
			d.watchTargets(snap, t)
		case p.Move == nil && arrived(snap, p, t):
			done = append(done, t)
		case p.Move == nil && sameSet(p.Replicas, t.To) && t.troubled("unproven") < staleness:
		case p.Move == nil && sameSet(p.Replicas, t.To) && (!t.reorders() || snap.Flavor == cluster.Redpanda):
			done = append(done, t)
		case t.trouble == "unproven" && t.reorders() || t.troubled("lost") >= staleness:
			d.lose(t, p)
		}
	}
	d.stage(MoveDone, "", done...)
}

// arrived reports proof that a move is complete. The replicas alone are none: while a partition gains replicas, or
// moves at all in Redpanda, they already read as the target.
func arrived(snap *cluster.Snapshot, p *cluster.Partition, t *task) bool {
	if snap.Flavor == cluster.Redpanda {
		return t.seen && sameSet(p.Replicas, t.To)
	}
	return slices.Equal(p.Replicas, t.To) && len(cluster.Without(t.adding, p.ISR...)) == 0
}

// targetDown is the one trouble that an open move can have while the cluster is known to list it.
const targetDown = "target down"

// watchTargets gives a target that is down as long to return as its copy has taken so far, within bounds.
func (d *driver) watchTargets(snap *cluster.Snapshot, t *task) {
	t.seen = true
	if !slices.ContainsFunc(t.adding, func(id cluster.BrokerID) bool { return !snap.Alive(id) }) {
		t.calm()
	} else if t.troubled(targetDown); t.replanAt.IsZero() {
		t.replanAt = time.Now().Add(min(max(time.Since(t.since), d.options.Patience), 20*d.options.Patience))
	}
}

// lose deals with a move that the cluster does not have: it never arrived, or someone else has cancelled or replaced it.
func (d *driver) lose(t *task, p *cluster.Partition) {
	cancelled := t.seen && p.Move == nil && sameSet(p.Replicas, t.From)
	if cancelled {
		t.failures++
	}
	switch {
	case d.cancel != nil:
		d.stage(MoveCancelled, "", t)
	case cancelled && t.failures > 1:
		d.write(record{Log: fmt.Sprintf("someone else has cancelled the move of %s again, so it is given up", t.PartitionID)})
		d.stage(MoveUndone, "someone else cancelled its move twice", t)
	default:
		d.write(record{Log: fmt.Sprintf("the move of %s is not open, and has not been made", t.PartitionID)})
		d.stage(MoveWaiting, "", t)
		t.amount, t.listed = progress.Amount{}, false
	}
}
