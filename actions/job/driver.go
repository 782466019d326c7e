package job

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"ballast/actions/job/internal/disk"
	"ballast/actions/job/internal/loan"
	"ballast/actions/job/progress"
	"ballast/cluster"
)

const (
	// staleness is how long a broker's metadata may trail an acknowledged write.
	staleness = 3 * time.Second
	// briefly is the shortest wait between two reads.
	briefly = 25 * time.Millisecond
)

// driver carries out one job. All of it belongs to the goroutine of Run.
type driver struct {
	*ledger
	store   *Store
	folder  folder
	journal *disk.Log[record]
	release func()
	name    string
	resumed bool // another driver has had the job

	cluster Cluster
	options Options

	ordersStamp disk.Stamp
	unwound     bool // an order to cancel has stopped the plan's own steps
	rateOrdered bool // a new throttle is to replace even a rate that someone else has set

	queue       []*task // the moves, in the order in which they are sent
	sorted      time.Time
	aliveAtSort int
	replanned   time.Time
	throttled   map[string]bool   // topics whose lists may hold the job's pairs
	lent        map[loan.Key]bool // the plan's temporary changes that this driver has made
	known       *cluster.Snapshot // the latest that has every detail
	surveyed    time.Time

	phase     string
	obstacles []progress.Stall // that hold up the job as a whole
	meter     progress.Meter
	gauge     progress.Gauge
	targets   progress.Targets
	pacing    progress.Amount // the gauge's last answer
	server    *serverProgress

	published, saved time.Time
	savedState       State
}

// run drives the job until it ends or cannot go on, and gives up the lock. It returns nil if the job has ended.
func (d *driver) run(ctx context.Context, c Cluster, options Options) error {
	d.cluster, d.options, d.throttled, d.lent = c, options, map[string]bool{}, map[loan.Key]bool{}
	late := d.state().Ended()
	err := d.carryOut(ctx)
	switch {
	case err == nil:
	case ctx.Err() != nil:
		d.write(record{Log: "interrupted"})
		err = interrupted(d.ID)
	default:
		err = d.fail(ctx, err)
	}
	if closeErr := d.journal.Close(); closeErr != nil && err == nil {
		err = unwritable(closeErr)
	}

	last := d.status(d.order())
	if !last.State.Ended() {
		last.idle()
		if !errors.Is(err, ErrInterrupted) {
			last.Error = cluster.Plain(err.Error())
		}
	}
	d.server.conclude(last)
	d.save(last)
	d.release()
	if late { // the plan's advice is old by now: the broker that it says to stop may hold replicas again
		last.Afterwards = slices.DeleteFunc(last.Afterwards, func(step string) bool { return slices.Contains(d.Plan.Afterwards, step) })
	}
	d.options.OnStatus(last)
	return err
}

// fail ends a job that has moved nothing, and leaves nothing of it behind. Any other stays, to be resumed or cancelled.
func (d *driver) fail(ctx context.Context, cause error) error {
	d.write(record{Log: "stopped: " + cause.Error()})
	if d.state().Ended() {
		return cause
	}
	if errors.Is(cause, errFatal) || d.Plan.MovesData() && d.underway() {
		return fmt.Errorf("%w. Job %s has not ended: `ballast jobs resume` or `ballast jobs cancel` takes it up", cause, d.ID)
	}
	d.unwound, d.obstacles = true, nil
	d.recallCordons()
	if err := d.repay(ctx, anyLoan); err != nil {
		d.write(record{Log: "settings could not be put back: " + err.Error()})
	}
	d.write(record{End: &ending{Failed, cluster.Plain(cause.Error())}})
	return fmt.Errorf("job %s failed: %w", d.ID, cause)
}

// write applies a record, and queues it for the journal.
func (d *driver) write(r record) {
	r.At, r.Log = time.Now(), cluster.Plain(r.Log)
	d.apply(r)
	d.journal.Add(r)
}

// commit comes before every request that changes the cluster.
func (d *driver) commit(ctx context.Context) error {
	if err := d.journal.Commit(); err != nil {
		return unwritable(err)
	}
	return ctx.Err()
}

func (d *driver) stage(stage Stage, note string, tasks ...*task) {
	if len(tasks) > 0 {
		d.write(record{Moves: &staging{Stage: stage, Note: cluster.Plain(note), Partitions: idsOf(tasks)}})
	}
}

// read takes a snapshot, and makes sure that it is of the job's own cluster.
func (d *driver) read(ctx context.Context, query cluster.Query) (*cluster.Snapshot, error) {
	query.Previous = d.known
	snap, err := d.cluster.Read(ctx, query)
	switch {
	case err != nil:
		return nil, err
	case snap.ClusterID != d.Plan.ClusterID:
		return nil, meaning(errFatal, "the job belongs to cluster %s, and this is cluster %s", d.Plan.ClusterID, snap.ClusterID)
	}
	if query.Wants(cluster.Members|cluster.Sizes) || d.known == nil {
		d.known = snap
	}
	if gap := snap.Gap(cluster.Moves); gap != nil && gap.Denied && d.Plan.MovesData() {
		return nil, meaning(cluster.ErrDenied, "%s", gap.Reason)
	}
	return snap, nil
}

// readMoves is read for those who would take a move that they cannot see for one that has ended.
func (d *driver) readMoves(ctx context.Context, query cluster.Query) (*cluster.Snapshot, error) {
	query.Want |= cluster.Moves
	snap, err := d.read(ctx, query)
	if err == nil && snap.MovesUnknown {
		if snap.Controller == cluster.Known(cluster.NoBroker) {
			return nil, cluster.ErrNoController
		}
		return nil, errors.New(progress.Blind(snap).Summary)
	}
	return snap, err
}

// publish shows the status to this process a few times a second, and to others once a second.
func (d *driver) publish(now bool) {
	changed := now || d.state() != d.savedState
	if !changed && time.Since(d.published) < 100*time.Millisecond {
		return
	}
	s := d.status(d.order())
	s.Driver, s.Phase, s.Updated = d.name, d.phase, time.Now()
	s.Rate, s.Left = d.pacing.Rate, d.pacing.Left
	d.server.show(s)
	s.Stalls = slices.Concat(d.obstacles, s.Stalls)
	if len(s.Stalls) > 0 || d.paused {
		s.Left = cluster.Maybe[time.Duration]{}
	}
	if d.paused {
		s.Phase = "paused: no new move is sent"
	}
	if changed || time.Since(d.saved) >= d.beat()*9/10 {
		d.save(s)
	}
	d.published = time.Now()
	d.options.OnStatus(s)
}

// save may fail without harm: the journal has the last word, and a summary that it has outgrown is rebuilt from it.
func (d *driver) save(s *Status) {
	d.saved, d.savedState = time.Now(), d.state()
	if d.journal.Commit() != nil {
		return
	}
	if data, err := disk.Encode(summary{Status: s, Facts: d.facts(), Journal: disk.StampOf(d.folder.journal())}); err == nil {
		_ = disk.Replace(d.folder.summary(), data)
	}
}
