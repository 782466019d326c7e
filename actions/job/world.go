package job

import (
	"context"
	"errors"

	"ballast/actions/job/internal/journal"
	"ballast/actions/job/internal/ledger"
	"ballast/actions/job/internal/machine"
	"ballast/cluster"
)

// world gives a machine's requests a cluster and the journals, under the context of one Run.
type world struct {
	ctx     context.Context
	cluster Cluster
	job     *Job
	options Options
	other   *otherRun // the cancel of the job that this one rolls back

	commands map[cluster.BrokerID]*command
}

func (w *world) Read(q cluster.Query) (*cluster.Snapshot, error) { return w.cluster.Read(w.ctx, q) }

func (w *world) Describe(resources []cluster.Resource, names ...string) ([]cluster.Described, error) {
	return w.cluster.Describe(w.ctx, resources, names...)
}

func (w *world) Alter(changes []cluster.SettingChange) (cluster.ResourceErrors, error) {
	return w.cluster.Alter(w.ctx, changes)
}

func (w *world) Reassign(assignments []cluster.Assignment) (cluster.PartitionErrors, error) {
	return w.cluster.Reassign(w.ctx, assignments)
}

func (w *world) CancelMoves(ids []cluster.PartitionID) (cluster.PartitionErrors, error) {
	return w.cluster.CancelMoves(w.ctx, ids)
}

func (w *world) ElectPreferred(ids []cluster.PartitionID) (cluster.PartitionErrors, error) {
	return w.cluster.ElectPreferred(w.ctx, ids)
}

func (w *world) ElectUnclean(ids []cluster.PartitionID) (cluster.PartitionErrors, error) {
	return w.cluster.ElectUnclean(w.ctx, ids)
}

func (w *world) CreateTopic(topic cluster.NewTopic) error { return w.cluster.CreateTopic(w.ctx, topic) }
func (w *world) Unregister(id cluster.BrokerID) error     { return w.cluster.Unregister(w.ctx, id) }

func (w *world) Memory() (ledger.Memory, error) {
	jobs, err := w.job.store.recent(w.job.dir.Cluster())
	if err != nil {
		return ledger.Memory{}, err
	}
	return jobs.memory(), jobs.unreadable()
}

// otherRun is another job that runs in the background of this one.
type otherRun struct {
	stop context.CancelFunc
	done chan struct{}
	err  error
}

func (w *world) EndJob(id string, order journal.Order) (machine.OtherJob, error) {
	var failure error // read before the journal, so that a run which has just ended well is not taken for one that failed
	if w.other != nil {
		select {
		case <-w.other.done:
			failure = w.other.err
		default:
		}
	}
	store := w.job.store
	e := store.load(w.job.dir.Cluster().Job(id))
	switch {
	case e.unreadable != nil:
		return machine.OtherJob{}, e.unreadable
	case e.Status.State == Damaged:
		return machine.OtherJob{Failure: errors.New(e.Status.Error)}, nil
	case !e.unfinished():
		l, err := e.replay()
		if err != nil {
			return machine.OtherJob{}, err
		}
		return machine.OtherJob{Undo: l.Undo()}, nil
	case w.other == nil:
		cancel, err := store.cancel(e, order, w.job.withoutLock)
		if err != nil {
			return machine.OtherJob{Failure: err}, nil
		}
		ctx, stop := context.WithCancel(w.ctx)
		run := &otherRun{stop: stop, done: make(chan struct{})}
		w.other = run
		go func() {
			defer close(run.done)
			run.err = cancel.run(ctx, w.cluster, Options{Interval: w.options.Interval, Patience: w.options.Patience})
		}()
	}
	return machine.OtherJob{Stalls: e.Status.Stalls, Failure: failure}, nil
}

// close interrupts the other job, if it is still being driven.
func (w *world) close() {
	if w.other != nil {
		w.other.stop()
		<-w.other.done
	}
}
