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
	"ballast/actions/job/internal/journal/topic"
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
			return s.cancel(e, journal.CancelOrder(plan.Request, by), plan.Request.WithoutLock)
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
	j := &Job{store: s, by: begin.By, dir: s.root.Cluster(begin.Plan.ClusterID).Job(begin.ID), withoutLock: begin.Plan.Request.WithoutLock}
	exclusive, replaces := begin.Plan.MovesData(), ""
	if begin.After != nil {
		exclusive, replaces = exclusive || begin.After.Exclusive, begin.After.Job
	}
	claim := &topic.Begin{Replaces: replaces}
	if state := s.topic.View().State; state != nil && !turnsSharing(begin.Plan.Request.Kind) {
		claim.Seen = state.Next
		_ = s.share(s.ctx, j.dir.Cluster(), replaces) // the next job tries again, and this one meets the same fault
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
	h, err := j.holdCopy(held, l, topic.Holder{Begin: claim})
	if err != nil {
		held.Release()
		_ = j.dir.Remove() // if it stays, it is an interrupted job that has done nothing
		return nil, err
	}
	j.drive(h)
	return j, nil
}

// cancel orders a job to cancel, and drives it unless another process does.
func (s *Store) cancel(e *entry, order journal.Order, withoutLock bool) (*Job, error) {
	if err := s.send(e, order); err != nil {
		return nil, err
	}
	j := s.handle(s.load(e.dir), order.By)
	j.cancelling, j.withoutLock = true, withoutLock
	if err := j.take(nil); err != nil && !errors.Is(err, file.ErrLocked) {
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
//
// If the holder of a shared job is silent, Run waits until that has lasted 30 seconds, and then takes the job over.
func (s *Store) Resume(clusterID, id, by string) (*Job, error) {
	return s.spelledJob(s.resume(clusterID, id, cluster.Plain(by), false))
}

// ResumeWithoutLock is Resume for a job that is to go on while the cluster's lock cannot be had.
func (s *Store) ResumeWithoutLock(clusterID, id, by string) (*Job, error) {
	return s.spelledJob(s.resume(clusterID, id, cluster.Plain(by), true))
}

func (s *Store) spelledJob(j *Job, err error) (*Job, error) {
	if err != nil {
		return nil, s.spelled(err)
	}
	return j, nil
}

func (s *Store) resume(clusterID, id, by string, withoutLock bool) (*Job, error) {
	e, err := s.findSound(clusterID, id)
	if err != nil {
		return nil, err
	}
	j := s.handle(e, by)
	j.withoutLock = withoutLock
	switch {
	case !e.unfinished() && len(e.Status.Unrestored) == 0:
		return nil, errorf(ErrRefused, "job %s has ended (%s), so there is nothing to resume", j.ID(), e.Status.State)
	case !e.unfinished():
		return j, s.alone(e.dir.Cluster(), true, func(jobs) error {
			_ = os.Remove(e.dir.Cluster().Digest()) // it takes this journal for final, and is made anew
			return j.take(nil)
		})
	}
	if err := s.refuseBesideRival(e); err != nil {
		return nil, err
	}
	if e.Status.State == Paused {
		if err := s.send(e, journal.Order{Steering: journal.Steering{By: by, Paused: cluster.Known(false)}}); err != nil {
			return nil, err
		}
	}
	err = j.take(nil)
	switch {
	case errors.Is(err, file.ErrLocked) && e.shared != nil && !s.speaks(e):
		j.suspect = e.shared
		return j, nil
	case errors.Is(err, file.ErrLocked) && e.Status.State == Paused:
		return s.handle(s.load(e.dir), by), nil
	case errors.Is(err, file.ErrLocked):
		return nil, busy(s.load(e.dir))
	}
	return j, err
}

// refuseBesideRival says at once what the topic would, before a pause is ended or a silence is waited out.
func (s *Store) refuseBesideRival(e *entry) error {
	view := s.topic.View()
	if view.State == nil || view.Err != nil || e.Facts.Cancelling || e.Status.Kind == actions.Cancel {
		return nil
	}
	err := view.State.Rival(e.Status.ID, topic.Head{Exclusive: e.Facts.Exclusive, After: e.Facts.After})
	if rival, found := errors.AsType[*topic.BusyError](err); found {
		return errorf(ErrRefused, "job %s cannot go on while job %s moves data: wait for that one, or end either with "+
			"`ballast jobs cancel %[1]s` or `ballast jobs cancel %[2]s`", e.Status.ID, rival.Job)
	}
	return nil
}

func busy(e *entry) error {
	switch s := e.Status; {
	case s.NotResponding && e.shared != nil:
		return errorf(ErrRefused, "job %s (%s) is held by %s, which is not responding: `ballast jobs resume %[1]s` takes it over", s.ID, s.Title, s.Driver)
	case s.NotResponding:
		return errorf(ErrRefused, "job %s (%s) is held by %s, which is not responding: first let that process continue, or end it", s.ID, s.Title, s.Driver)
	case s.Driver != "":
		return errorf(ErrRefused, "job %s (%s) is being run by %s: wait for it, or end it with `ballast jobs cancel %[1]s`", s.ID, s.Title, s.Driver)
	default:
		return errorf(ErrRefused, "job %s (%s) has not ended: `ballast jobs resume %[1]s` carries on with it, and `ballast jobs cancel %[1]s` ends it", s.ID, s.Title)
	}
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
			return busy(all.entries[i])
		}
		return do(all)
	})
}
