package job

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"ballast/actions"
	"ballast/actions/job/internal/journal"
	"ballast/actions/job/internal/journal/file"
	"ballast/actions/job/internal/journal/topic"
	"ballast/actions/job/internal/ledger"
	"ballast/actions/job/internal/shared"
	"ballast/cluster"
)

// The topic keeps so many of the newest ended jobs, with journals of so many bytes in all, beyond those that it must.
const (
	keptJobs  = 50
	keptBytes = 32 << 20
)

// turnsSharing reports a job that cannot live in the topic, because it creates or deletes it.
func turnsSharing(kind actions.Kind) bool {
	return kind == actions.ShareJobs || kind == actions.UnshareJobs
}

// unsent reports a job in the directory that the topic lacks in whole or in part, and that nobody is sending.
func (e *entry) unsent() bool {
	if e.driven || e.remote || e.unreadable != nil || e.Status.State == Damaged || !topic.ValidID(e.dir.ID()) {
		return false
	}
	if turnsSharing(e.Status.Kind) && e.unfinished() {
		return false
	}
	return e.shared == nil || e.stamps.Journal.Size > e.shared.Length
}

// expendable lists the old ended jobs that no rollback awaits, and without which the cluster's memory is the same.
func (all jobs) expendable(awaited ...string) []string {
	for _, e := range all.entries {
		awaited = append(awaited, e.Facts.After)
	}
	var ids []string
	old, whole, kept := all.beyondTheNewest(), remembered(all.entries), all.entries
	for _, e := range slices.Backward(all.entries) {
		if !old[e] || slices.Contains(awaited, e.dir.ID()) {
			continue
		}
		rest := slices.DeleteFunc(slices.Clone(kept), func(other *entry) bool { return other == e })
		if bytes.Equal(remembered(rest), whole) {
			ids, kept = append(ids, e.dir.ID()), rest
		}
	}
	return ids
}

// beyondTheNewest is the ended jobs that the topic does not keep for the record alone.
func (all jobs) beyondTheNewest() map[*entry]bool {
	old, count, size := map[*entry]bool{}, 0, int64(0)
	for _, e := range all.entries {
		if e.unfinished() || e.driven || e.unreadable != nil || e.Status.State == Damaged && !e.remote {
			continue
		}
		if count, size = count+1, size+e.stamps.Journal.Size; e.remote {
			size += e.shared.Length
		}
		old[e] = count > keptJobs || count > 1 && size > keptBytes
	}
	return old
}

// remembered is the memory of some jobs, and that of the ended ones alone: an unfinished job may yet fail, and then
// no longer makes an older one moot.
func remembered(entries []*entry) []byte {
	ended := slices.DeleteFunc(slices.Clone(entries), (*entry).unfinished)
	data, _ := json.Marshal([]ledger.Memory{jobs{entries: entries}.memory(), jobs{entries: ended}.memory()}) // they hold nothing that JSON cannot
	return data
}

// share sends the topic what it lacks of the directory's jobs, and has it drop those that nothing needs any more.
// It keeps the jobs that a rollback which is about to begin awaits.
func (s *Store) share(ctx context.Context, dir file.Cluster, awaited ...string) error {
	view := s.topic.View()
	if view.State == nil || view.Err != nil {
		return cmp.Or(view.Err, fmt.Errorf("%w: topic %s is not listed yet", cluster.ErrRetriable, cluster.JournalTopic))
	}
	renewCopies(dir, view.State)
	s.dropStaleCopies(dir, view.State)
	all, err := s.recentShared(dir, view.State)
	if err != nil {
		return err
	}
	expendable := all.expendable(awaited...)
	for _, e := range slices.Backward(all.entries) {
		if e.unsent() && (e.shared != nil || !slices.Contains(expendable, e.dir.ID())) {
			if err := s.sendCopy(ctx, e.dir); err != nil {
				return fmt.Errorf("sharing job %s: %w", e.dir.ID(), err)
			}
		}
	}
	if len(expendable) > 0 {
		_, _, err = s.topic.Send(ctx, topic.Message{Retire: expendable})
	}
	return err
}

func (s *Store) sendCopy(ctx context.Context, dir file.Job) error {
	var l *ledger.Ledger
	held, err := dir.Take(func() (length int64, err error) {
		l, length, err = replay(dir)
		return length, err
	})
	if errors.Is(err, file.ErrLocked) {
		return nil // its new driver sends it
	} else if err != nil {
		return err
	}
	defer held.Release()
	holder := topic.Holder{Job: dir.ID(), Copy: cmp.Or(dir.CopyName(), shared.NewName()), Begin: &topic.Begin{Adopted: true}, Beside: true}
	lines, err := held.Lines(0)
	if err = cmp.Or(err, held.NameCopy(holder.Copy)); err != nil {
		return err
	}
	lease := s.topic.Lease(ctx, holder)
	lease.Extend(lines, headOf(l))
	report(lease, summary{Status: statusOf(l, nil), Facts: l.Facts(), Journal: file.Stamp{Size: int64(len(lines))}})
	if err := lease.Release(); err != nil && !errors.Is(err, journal.ErrLeaseLost) { // lost: someone else has sent it, or gone on with it
		return err
	}
	if !l.Ended() {
		held.MarkLetGo()
	}
	return nil
}

// markCopies notes which local copies are no longer their job's holder's, for when the topic cannot be asked.
func markCopies(dir file.Cluster, state *topic.State) {
	for _, job := range state.Jobs {
		local := dir.Job(job.ID)
		if job.Ended || file.StampOf(local.Journal()).Size == 0 || local.Driven() {
			continue
		}
		if job.Released || !job.WrittenTo(local.CopyName()) {
			local.MarkLetGo()
		}
	}
}

// renewCopies replaces each local copy of a job that someone else has finished. It would otherwise pass for an
// interrupted job whenever the topic is away. A copy that cannot be replaced now is tried again the next time.
func renewCopies(dir file.Cluster, state *topic.State) {
	for _, job := range state.Jobs {
		if local := dir.Job(job.ID); job.Ended && file.StampOf(local.Journal()).Size > 0 {
			_ = download(local, job)
		}
	}
}

// dropStaleCopies removes the unfinished copies of jobs that have ended elsewhere, and left the topic since.
func (s *Store) dropStaleCopies(dir file.Cluster, state *topic.State) {
	dirs, _ := dir.Jobs()
	for _, local := range dirs {
		if state.Job(local.ID()) == nil && state.Knows(local.ID()) && local.CopyName() != "" {
			if e := s.loadLocal(local); e.unfinished() && !e.driven {
				_ = local.Remove()
			}
		}
	}
}

// download makes the directory hold an ended job as the topic has it.
func download(dir file.Job, job *topic.Job) error {
	if file.StampOf(dir.Journal()).Size == job.Length || leads(dir, job) || dir.Driven() {
		return nil
	}
	records, lines, err := unpackJournal(dir, job)
	if err != nil {
		return nil //nolint:nilerr // a damaged journal is of no use in the directory either
	}
	return dir.Cluster().Locked(10*time.Second, func() error {
		held, err := dir.Replace(lines)
		if err != nil {
			return err
		}
		defer held.Release()
		l := ledger.Replay(records)
		return file.Save(dir.Summary(), summary{Status: statusOf(l, nil), Facts: l.Facts(), Journal: file.StampOf(dir.Journal())})
	})
}

// unshare closes the topic to new jobs, copies its jobs to the directory, and deletes it. With force it deletes a
// topic that cannot be read or closed.
func (s *Store) unshare(ctx context.Context, dir file.Cluster, force bool) error {
	view := s.topic.View()
	if !view.On {
		return view.Err
	}
	view, _, err := s.topic.Send(ctx, topic.Message{Close: new(true)})
	if err == nil && !view.State.Closed {
		err = errorf(ErrRefused, "job %s has not ended, so the topic stays", strings.Join(view.State.Unfinished(), ", "))
	}
	if err != nil && !force {
		return err
	}
	if err = downloadAll(dir, view.State); err == nil {
		err = s.topic.Delete(ctx)
	}
	if err != nil && !errors.Is(err, cluster.ErrOutcomeUnknown) {
		_, _, _ = s.topic.Send(ctx, topic.Message{Close: new(false)}) // or else the next unshare finishes this one
	}
	if err != nil {
		return err
	}
	return shared.Patiently(ctx, func() error {
		if view, _ := s.topic.Sync(ctx); view.On {
			return fmt.Errorf("%w: topic %s is still listed", cluster.ErrRetriable, cluster.JournalTopic)
		}
		return nil
	})
}

func downloadAll(dir file.Cluster, state *topic.State) error {
	if state == nil {
		return nil
	}
	for _, job := range state.Jobs {
		if err := download(dir.Job(job.ID), job); err != nil {
			return err
		}
	}
	return nil
}

func (w *world) MoveJournals(intoTopic bool) error {
	store, dir := w.job.store, w.job.dir.Cluster()
	if store.topic == nil {
		return fmt.Errorf("sharing is %w", cluster.ErrUnsupported)
	}
	if err := store.Refresh(w.ctx); err != nil {
		return err
	}
	if intoTopic {
		return store.share(w.ctx, dir)
	}
	return store.unshare(w.ctx, dir, w.job.withoutLock)
}
