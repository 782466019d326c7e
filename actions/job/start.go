package job

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"ballast/actions"
	"ballast/actions/job/internal/disk"
	"ballast/cluster"
)

// Start journals a confirmed plan, in the name of whoever confirmed it. Nothing is sent before the job's Run.
//
// A plan that cancels a job is handed to that job, which keeps its id. One that rolls an unfinished job back
// cancels it first.
func (s *Store) Start(ctx context.Context, plan *actions.Plan, by string) (*Job, error) {
	if plan.Refused() {
		return nil, meaning(ErrRefused, "%s", refusal(plan).Summary)
	}
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	j := &Job{store: s, by: cluster.Plain(by), clusterID: plan.ClusterID, id: newID()}
	earlier, err := s.displaced(plan)
	switch {
	case err != nil:
		return nil, err
	case earlier == nil:
		if err := j.create(plan); err != nil {
			return nil, err
		}
		return j, nil
	}
	cancel, err := s.cancel(earlier, plan.Request, j.by)
	if err != nil || plan.Request.Kind == actions.Cancel {
		return cancel, err
	}
	j.first, j.then = cancel, plan.Request
	j.status.Store(&Status{
		ID: j.id, State: Running, ClusterID: plan.ClusterID, Title: plan.Title, Kind: plan.Request.Kind, By: j.by,
		Started: time.Now(), Updated: time.Now(), Pace: plan.Request.Pace, Phase: "cancelling job " + cancel.id + " first",
	})
	return j, nil
}

func newID() string {
	return time.Now().UTC().Format("20060102-1504-") + strings.ToLower(rand.Text()[:4])
}

// displaced returns the unfinished job that a plan undoes, or nil.
func (s *Store) displaced(plan *actions.Plan) (*entry, error) {
	if plan.Request.Undo == nil {
		return nil, nil
	}
	e, err := s.findSound(plan.ClusterID, plan.Request.Undo.Job)
	switch {
	case err != nil || e.unfinished():
		return e, err
	case plan.Request.Kind == actions.Cancel:
		return nil, meaning(ErrRefused, "job %s has ended meanwhile (%s): `ballast jobs rollback %[1]s` undoes its moves", e.Status.ID, e.Status.State)
	}
	return nil, nil
}

func (s *Store) cancel(e *entry, confirmed actions.Request, by string) (*Job, error) {
	request := actions.Request{Kind: actions.Cancel, Accept: confirmed.Accept, SkipBlocked: confirmed.SkipBlocked, Alongside: true}
	if err := e.send(order{Order: Order{By: by}, Cancel: &request}); err != nil {
		return nil, err
	}
	j := s.handle(s.load(e.folder), by)
	j.cancelling = true
	if err := j.take(); err != nil && !errors.Is(err, disk.ErrLocked) {
		return nil, err
	}
	return j, nil
}

func (s *Store) handle(e *entry, by string) *Job {
	j := &Job{store: s, by: by, clusterID: e.Status.ClusterID, id: e.Status.ID, cancelling: e.Facts.Cancelling}
	j.status.Store(e.Status)
	return j
}

// Resume takes up an unfinished job, and ends its pause. If another process drives a paused job, that one goes on
// with it. For a job that has ended with settings which it could not put back, Run tries those again.
func (s *Store) Resume(clusterID, id, by string) (*Job, error) {
	e, err := s.findSound(clusterID, id)
	if err != nil {
		return nil, err
	}
	j := s.handle(e, cluster.Plain(by))
	switch {
	case !e.unfinished() && len(e.Status.Unrestored) == 0:
		return nil, meaning(ErrRefused, "job %s has ended (%s), so there is nothing to resume", j.id, e.Status.State)
	case !e.unfinished():
		return j, s.alone(j.clusterID, true, func([]*entry) error { return j.take() })
	case e.Status.State == Paused:
		if err := e.send(order{Order: Order{By: j.by, Paused: cluster.Known(false)}}); err != nil {
			return nil, err
		}
	}
	err = j.take()
	switch {
	case errors.Is(err, disk.ErrLocked) && e.Status.State == Paused:
		j.status.Store(s.load(e.folder).Status)
	case errors.Is(err, disk.ErrLocked):
		return nil, busy(s.load(e.folder).Status)
	case err != nil:
		return nil, err
	}
	return j, nil
}

func busy(s *Status) error {
	if s.Driver != "" {
		return meaning(ErrRefused, "job %s (%s) is being run by %s: wait for it, or end it with `ballast jobs cancel`", s.ID, s.Title, s.Driver)
	}
	return meaning(ErrRefused, "job %s (%s) has not ended: `ballast jobs resume` carries on with it, and `ballast jobs cancel` ends it", s.ID, s.Title)
}

// alone runs a function while no job can start in the cluster. For one that moves data, no other may be doing so.
func (s *Store) alone(clusterID string, movesData bool, do func(newestFirst []*entry) error) error {
	dir := s.clusterDir(clusterID)
	if err := errors.Join(os.MkdirAll(filepath.Dir(s.root), 0o700), disk.MakeDir(dir)); err != nil {
		return unwritable(err)
	}
	release, err := disk.Lock(filepath.Join(dir, "start.lock"), 10*time.Second)
	if err != nil {
		return unwritable(err)
	}
	defer release()
	entries, err := s.entries(clusterID)
	if err != nil {
		return err
	}
	if i := slices.IndexFunc(entries, (*entry).movingData); i >= 0 && movesData {
		return busy(entries[i].Status)
	}
	return do(entries)
}

func unwritable(err error) error {
	first, _, _ := strings.Cut(err.Error(), "\n")
	return meaning(errFatal, "the journal cannot be written: %s. Free space there, or name a directory that you can write with --state-dir", first)
}

func (j *Job) folder() folder { return folder(filepath.Join(j.store.clusterDir(j.clusterID), j.id)) }

// create writes the journal under a hidden name first, so that nobody ever sees a job without its plan.
func (j *Job) create(plan *actions.Plan) error {
	return j.store.alone(plan.ClusterID, plan.MovesData(), func(entries []*entry) error {
		first := record{At: time.Now(), Begin: &begin{ID: j.id, By: j.by, Plan: plan}, Log: "started by " + j.by}
		if len(entries) > 0 && !first.At.After(entries[0].Status.Started) {
			first.At = entries[0].Status.Started.Add(time.Nanosecond) // a team's clocks differ, but the order must hold
		}
		dir := j.store.clusterDir(j.clusterID)
		draft := folder(filepath.Join(dir, "."+j.id))
		defer os.RemoveAll(string(draft))
		journal, release, err := draft.begin(first)
		if err != nil {
			return unwritable(err)
		}
		if err := errors.Join(os.Rename(string(draft), string(j.folder())), disk.SyncDir(dir)); err != nil {
			_ = journal.Close()
			release()
			return unwritable(err)
		}
		j.drive(newLedger(first), journal, release)
		return nil
	})
}

func (f folder) begin(first record) (journal *disk.Log[record], release func(), err error) {
	if err := disk.MakeDir(string(f)); err != nil {
		return nil, nil, err
	}
	if release, err = disk.Lock(f.lock(), 0); err != nil {
		return nil, nil, err
	}
	if journal, err = disk.Append[record](f.journal(), 0); err == nil {
		journal.Add(first)
		if err = errors.Join(journal.Commit(), disk.SyncDir(string(f))); err == nil {
			return journal, release, nil
		}
		_ = journal.Close()
	}
	release()
	return nil, nil, err
}

// take makes this process the driver of an existing job. It fails with disk.ErrLocked if there is one already.
func (j *Job) take() error {
	f := j.folder()
	release, err := disk.Lock(f.lock(), 250*time.Millisecond)
	if errors.Is(err, disk.ErrLocked) {
		return fmt.Errorf("job %s is %w", j.id, err)
	} else if err != nil {
		return unwritable(err)
	}
	l, length, err := f.replay()
	if err != nil {
		release()
		return err
	}
	journal, err := disk.Append[record](f.journal(), length)
	if err != nil {
		release()
		return unwritable(err)
	}
	taken := record{At: time.Now(), Log: "taken up by " + j.by}
	l.apply(taken)
	journal.Add(taken)
	j.drive(l, journal, release)
	return nil
}
