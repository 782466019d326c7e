package job

import (
	"context"
	"crypto/rand"
	"errors"
	"os"
	"slices"
	"strings"
	"time"

	"ballast/actions"
	"ballast/actions/job/internal/journal"
	"ballast/actions/job/internal/journal/file"
	"ballast/actions/job/internal/ledger"
	"ballast/actions/job/internal/machine"
	"ballast/cluster"
)

// Start journals a confirmed plan, in the name of whoever confirmed it. Nothing is sent before the job's Run.
//
// A plan that cancels a job is handed to that job, which keeps its id. One that rolls an unfinished job back is a job
// of its own, whose first step is to cancel the other.
func (s *Store) Start(ctx context.Context, plan *actions.Plan, by string) (*Job, error) {
	j, err := s.start(ctx, plan, cluster.Plain(by))
	return j, s.spelled(err)
}

func (s *Store) start(ctx context.Context, plan *actions.Plan, by string) (*Job, error) {
	if plan.Refused() {
		return nil, errorf(ErrRefused, "%s", machine.Refusal(plan).Summary)
	}
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	begin := journal.Begin{ID: newID(), By: by, Plan: withBareCommands(plan)}
	if undo := plan.Request.Undo; undo != nil {
		e, err := s.findSound(plan.ClusterID, undo.Job)
		switch cancels := plan.Request.Kind == actions.Cancel; {
		case err != nil:
			return nil, err
		case cancels && e.unfinished():
			return s.cancel(e, journal.CancelOrder(plan.Request, by))
		case cancels:
			return nil, errorf(ErrRefused, "job %s has ended meanwhile (%s): `ballast jobs rollback %[1]s` undoes its moves", e.Status.ID, e.Status.State)
		case e.unfinished() || plan.Steps.EndJob != "":
			begin.After = &journal.After{Job: e.Status.ID, Exclusive: e.Facts.Exclusive}
		}
	}
	j, err := s.create(begin)
	return j, adviseOnStart(err)
}

func newID() string {
	return time.Now().UTC().Format("20060102-1504-") + strings.ToLower(rand.Text()[:4])
}

// withBareCommands keeps the flags of whoever started a job out of its journal.
func withBareCommands(plan *actions.Plan) *actions.Plan {
	if len(plan.Next) == 0 {
		return plan
	}
	bare := *plan
	bare.Afterwards = make([]string, len(plan.Next))
	for i, advice := range plan.Next {
		bare.Afterwards[i] = advice.Line(actions.Target{})
	}
	return &bare
}

func (s *Store) create(begin journal.Begin) (*Job, error) {
	j := &Job{store: s, by: begin.By, dir: s.root.Cluster(begin.Plan.ClusterID).Job(begin.ID)}
	exclusive, replaces := begin.Plan.MovesData(), ""
	if begin.After != nil {
		exclusive, replaces = exclusive || begin.After.Exclusive, begin.After.Job
	}
	var l *ledger.Ledger
	var held *file.Held
	err := s.alone(j.dir.Cluster(), exclusive, func(earlier jobs) (err error) {
		first := journal.Record{At: time.Now(), Begin: &begin, Log: "started by " + begin.By}
		if newest := earlier.newest(); !first.At.After(newest) {
			first.At = newest.Add(time.Nanosecond) // a team's clocks differ, but the order must hold
		}
		l = ledger.Replay([]journal.Record{first})
		held, err = j.dir.Create(first)
		return err
	}, replaces)
	if err != nil {
		return nil, err
	}
	j.drive(l, held)
	return j, nil
}

// cancel orders a job to cancel, and drives it unless another process does.
func (s *Store) cancel(e *entry, order journal.Order) (*Job, error) {
	if err := e.send(order); err != nil {
		return nil, err
	}
	j := s.handle(s.load(e.dir), order.By)
	j.cancelling = true
	if err := j.take(); err != nil && !errors.Is(err, file.ErrLocked) {
		return nil, err
	}
	return j, nil
}

func (s *Store) handle(e *entry, by string) *Job {
	j := &Job{store: s, by: by, dir: e.dir, cancelling: e.Facts.Cancelling && e.unfinished()}
	j.status.Store(s.present(e.Status, nil))
	return j
}

// Resume takes up an unfinished job, and ends its pause. If another process drives a paused job, that one goes on
// with it. For a job that has ended with settings which it could not put back, Run tries those again.
func (s *Store) Resume(clusterID, id, by string) (*Job, error) {
	j, err := s.resume(clusterID, id, cluster.Plain(by))
	if err != nil {
		return nil, s.spelled(err)
	}
	return j, nil
}

func (s *Store) resume(clusterID, id, by string) (*Job, error) {
	e, err := s.findSound(clusterID, id)
	if err != nil {
		return nil, err
	}
	j := s.handle(e, by)
	switch {
	case !e.unfinished() && len(e.Status.Unrestored) == 0:
		return nil, errorf(ErrRefused, "job %s has ended (%s), so there is nothing to resume", j.ID(), e.Status.State)
	case !e.unfinished():
		return j, s.alone(e.dir.Cluster(), true, func(jobs) error {
			_ = os.Remove(e.dir.Cluster().Digest()) // it takes this journal for final, and is made anew
			return j.take()
		})
	case e.Status.State == Paused:
		if err := e.send(journal.Order{Steering: journal.Steering{By: by, Paused: cluster.Known(false)}}); err != nil {
			return nil, err
		}
	}
	err = j.take()
	switch {
	case errors.Is(err, file.ErrLocked) && e.Status.State == Paused:
		return s.handle(s.load(e.dir), by), nil
	case errors.Is(err, file.ErrLocked):
		return nil, busy(s.load(e.dir).Status)
	}
	return j, err
}

func busy(s *Status) error {
	switch {
	case s.NotResponding:
		return errorf(ErrRefused, "job %s (%s) is held by %s, which is not responding: continue or end that process first", s.ID, s.Title, s.Driver)
	case s.Driver != "":
		return errorf(ErrRefused, "job %s (%s) is being run by %s: wait for it, or end it with `ballast jobs cancel %[1]s`", s.ID, s.Title, s.Driver)
	}
	return errorf(ErrRefused, "job %s (%s) has not ended: `ballast jobs resume %[1]s` carries on with it, and `ballast jobs cancel %[1]s` ends it", s.ID, s.Title)
}

// alone runs a function while no job can start in the cluster. For an exclusive job there may be no other, but for
// those named.
func (s *Store) alone(dir file.Cluster, exclusive bool, do func(jobs) error, except ...string) error {
	return dir.Locked(10*time.Second, func() error {
		all, err := s.recent(dir)
		if err != nil {
			return err
		}
		if !exclusive {
			return do(all)
		}
		if err := all.unreadable(); err != nil {
			return err
		}
		inTheWay := func(e *entry) bool { return e.exclusive() && !slices.Contains(except, e.Status.ID) }
		if i := slices.IndexFunc(all.entries, inTheWay); i >= 0 {
			return busy(all.entries[i].Status)
		}
		return do(all)
	})
}

// take makes this process the driver of an existing job. It fails with file.ErrLocked if there is one already.
func (j *Job) take() error {
	var l *ledger.Ledger
	held, err := j.dir.Take(func() (length int64, err error) {
		l, length, err = replay(j.dir)
		return length, err
	})
	if err != nil {
		return adviseInMidJob(err, j.ID())
	}
	taken := journal.Record{At: time.Now(), Log: "taken up by " + j.by}
	l.Apply(taken)
	held.Append(taken)
	j.drive(l, held)
	return nil
}
