package job

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"time"

	"ballast/actions"
	"ballast/actions/job/progress"
	"ballast/cluster"
)

func hasNative(n actions.Native) bool {
	return len(n.Undrain)+len(n.Drain)+len(n.Rescale)+len(n.EnterMaintenance)+len(n.LeaveMaintenance) > 0
}

func (d *driver) native() (Native, error) {
	if native, ok := d.cluster.(Native); ok {
		return native, nil
	}
	return nil, fmt.Errorf("the server's own operations are %w", cluster.ErrUnsupported)
}

// handOver asks the server for the steps that it carries out by itself.
func (d *driver) handOver(ctx context.Context) error {
	steps := d.steps.Native
	d.phase = "asking the server"
	if len(steps.Drain)+len(steps.Rescale) > 0 {
		if err := d.persist(ctx, func() error { return d.limitRecovery(ctx, d.known) }); err != nil {
			return err
		}
	}
	for _, s := range []struct {
		log     string
		brokers []cluster.BrokerID
		ask     func(Native, context.Context, cluster.BrokerID) error
	}{
		{"recommission broker %d", steps.Undrain, Native.Undrain},
		{"take broker %d out of maintenance", steps.LeaveMaintenance, maintenance(false)},
		{"decommission broker %d", steps.Drain, Native.Drain},
		{"put broker %d into maintenance", steps.EnterMaintenance, maintenance(true)},
	} {
		for _, id := range s.brokers {
			native, err := d.native()
			if err != nil {
				return err
			}
			if err := d.send(ctx, fmt.Sprintf(s.log, id), func() error { return s.ask(native, ctx, id) }); err != nil {
				return err
			}
			d.write(record{Finished: stepAsked})
		}
	}
	return d.rescale(ctx)
}

func maintenance(on bool) func(Native, context.Context, cluster.BrokerID) error {
	return func(n Native, ctx context.Context, id cluster.BrokerID) error { return n.SetMaintenance(ctx, id, on) }
}

func (d *driver) rescale(ctx context.Context) error {
	for _, r := range d.steps.Native.Rescale {
		change := cluster.SettingChange{Resource: cluster.TopicResource(r.Topic), Name: cluster.ReplicationFactorKey, Edit: cluster.Set, Value: strconv.Itoa(r.RF)}
		err := d.send(ctx, "set "+changeWords([]cluster.SettingChange{change}), func() error {
			snap, err := d.read(ctx, cluster.Query{Want: cluster.Moves, Topics: []string{r.Topic}})
			if err != nil || unscaled(snap, r) == 0 {
				return err
			}
			failed, err := d.alter(ctx, []cluster.SettingChange{change})
			return errors.Join(err, firstOf(failed))
		})
		if err != nil {
			return err
		}
		d.write(record{Finished: stepAsked})
	}
	return nil
}

// unscaled counts the partitions that are not yet headed for their RF.
func unscaled(snap *cluster.Snapshot, r actions.Rescale) (others int) {
	if t := snap.Topic(r.Topic); t != nil {
		for i := range t.Partitions {
			if t.Partitions[i].RF() != r.RF {
				others++
			}
		}
	}
	return others
}

func (d *driver) transfer(ctx context.Context, transfers []actions.Transfer) (cluster.PartitionErrors, error) {
	native, err := d.native()
	if err != nil {
		return nil, err
	}
	failed := cluster.PartitionErrors{}
	for _, t := range transfers {
		if err := native.TransferLeader(ctx, t.PartitionID, t.To); forbidden(err) || ctx.Err() != nil {
			return nil, errors.Join(err, ctx.Err())
		} else if err != nil {
			failed[t.PartitionID] = err
		}
	}
	return failed, nil
}

// serverProgress is how far the server has come with its own moves. Until the last has begun, the totals are estimates.
type serverProgress struct {
	amount progress.Amount
	counts Counts
	moves  []MoveStatus
	stalls []progress.Stall
}

func (p *serverProgress) show(s *Status) {
	if p != nil {
		s.Amount, s.Partitions, s.Moves, s.Stalls = p.amount, p.counts, p.moves, p.stalls
	}
}

func (p *serverProgress) conclude(s *Status) {
	if p != nil {
		s.Copied, s.Total, s.Partitions = p.amount.Copied, p.amount.Total, p.counts
	}
}

// watchServer follows the server's own moves to their end.
func (d *driver) watchServer(ctx context.Context) error {
	d.phase, d.server = "the server is moving the replicas", &serverProgress{}
	for started := time.Now(); ; {
		var finished bool
		if err := d.persist(ctx, func() (err error) { finished, err = d.askServer(ctx, started); return err }); err != nil || finished {
			return err
		}
		if err := d.wait(ctx, max(d.backoff(started), d.beat()/2)); err != nil {
			return err
		}
	}
}

func (d *driver) askServer(ctx context.Context, started time.Time) (finished bool, err error) {
	steps, p := d.steps.Native, d.server
	p.amount, p.moves, p.stalls = progress.Amount{Copied: p.amount.Copied, Total: p.amount.Total}, nil, nil
	left, drained, unplaced, err := d.askDrains(ctx)
	if err != nil {
		return false, err
	}
	query := cluster.Query{Want: progress.Wants &^ cluster.Configs}
	if d.known.SizedAt.IsZero() || time.Since(d.known.SizedAt) > 15*d.options.Interval {
		query.Want |= cluster.Sizes
	}
	snap, err := d.readMoves(ctx, query)
	if err == nil {
		err = d.limitRecovery(ctx, snap)
	}
	if err != nil {
		return false, err
	}
	unbegun := 0
	for _, r := range steps.Rescale {
		unbegun += unscaled(snap, r)
	}
	d.measureServer(snap, left+unbegun, unplaced)
	// The replicas show their target before the move is listed, so silence at first proves nothing.
	rescaleOver := len(steps.Rescale) == 0 || unbegun == 0 && len(p.moves) == 0 && (p.counts.Done > 0 || time.Since(started) > staleness)
	if finished = drained && rescaleOver; finished {
		p.counts.Total = max(p.counts.Total, d.Plan.Preview.Partitions)
		p.counts, p.amount.Copied = Counts{Total: p.counts.Total, Done: p.counts.Total}, p.amount.Total
	}
	return finished, nil
}

func (d *driver) askDrains(ctx context.Context) (left int, finished bool, unplaced []string, err error) {
	finished = true
	for _, id := range d.steps.Native.Drain {
		native, err := d.native()
		if err != nil {
			return 0, false, nil, err
		}
		status, err := native.DrainStatus(ctx, id)
		if errors.Is(err, cluster.ErrRejected) {
			return 0, false, nil, fmt.Errorf("broker %d is no longer draining, so someone may have recommissioned it: %w", id, err)
		} else if err != nil {
			return 0, false, nil, err
		}
		left, finished, unplaced = left+status.ReplicasLeft, finished && status.Finished, append(unplaced, status.Failures...)
	}
	return left, finished, unplaced, nil
}

func (d *driver) measureServer(snap *cluster.Snapshot, left int, unplaced []string) {
	steps, p := d.steps.Native, d.server
	leaving := func(id cluster.BrokerID) bool { return slices.Contains(steps.Drain, id) }
	begun, remaining := int64(0), cluster.Known(int64(0))
	for _, move := range d.meter.Observe(snap).Moves {
		if !slices.ContainsFunc(move.From, leaving) && !slices.ContainsFunc(steps.Rescale, func(r actions.Rescale) bool { return r.Topic == move.Topic }) {
			continue
		}
		p.moves, begun = append(p.moves, MoveStatus{Move: move, Stage: MoveOpen}), begun+move.Copied.Value
		remaining = progress.Sum(remaining, cluster.Maybe[int64]{Value: move.Total.Value - move.Copied.Value, Known: move.Total.Known && move.Copied.Known})
		if move.Stalled != "" {
			p.stalls = progress.Tally(p.stalls, move.Stall, move.PartitionID)
		}
	}
	for t, queued := range snap.Partitions() {
		if queued.Move == nil && slices.ContainsFunc(queued.Replicas, leaving) {
			if remaining = progress.Sum(remaining, queued.Size); queued.Leader == cluster.NoBroker {
				p.stalls = progress.Tally(p.stalls, progress.Explain(progress.NoLeader, cluster.NoBroker), t.IDOf(queued))
			}
		}
	}
	if len(unplaced) > 0 {
		stall := progress.Explain(progress.Unplaceable, cluster.NoBroker)
		stall.Summary, stall.Count = "the server finds no broker for "+cluster.Plain(few(unplaced)), len(unplaced)
		p.stalls = append(p.stalls, stall)
	}
	if len(steps.Drain) == 0 {
		left += len(p.moves)
	}
	left = max(left, len(p.moves))
	total := max(p.counts.Total, left)
	p.counts = Counts{Total: total, Open: len(p.moves), Waiting: left - len(p.moves), Done: total - left}
	if remaining.Known {
		bytes := max(p.amount.Total.Value, max(p.amount.Copied.Value, begun)+remaining.Value)
		p.amount = d.gauge.Read(snap.TakenAt, cluster.Known(bytes-remaining.Value), cluster.Known(bytes))
	}
}
