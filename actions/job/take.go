package job

import (
	"cmp"
	"errors"
	"time"

	"ballast/actions"
	"ballast/actions/job/internal/journal"
	"ballast/actions/job/internal/journal/file"
	"ballast/actions/job/internal/journal/topic"
	"ballast/actions/job/internal/ledger"
	"ballast/actions/job/internal/shared"
	"ballast/cluster"
)

// take makes this process the driver of an existing job. It fails with file.ErrLocked if there is one already, unless
// that one has not been heard from since silent, which may be nil.
func (j *Job) take(silent *topic.Job) error {
	job := j.store.topic.View().Job(j.ID())
	h, err := (*hold)(nil), file.ErrLocked
	if job == nil || !j.store.load(j.dir).remote {
		h, err = j.takeCopy(silent)
	}
	if errors.Is(err, file.ErrLocked) && job != nil && (job.SilentSince(silent) || !j.hasDriver(job)) {
		h, err = j.takeFromTopic(job)
	}
	if err != nil {
		return adviseInMidJob(err, j.ID())
	}
	taken := journal.Record{At: time.Now(), Log: "taken up by " + j.by}
	if silent != nil {
		taken.Log = "taken over by " + j.by + ", after " + topic.TakeOverAfter.String() + " without a sign of life from its driver"
	}
	if j.withoutLock {
		taken.Log += ", who lets it go on without the lock"
	}
	h.ledger.Apply(taken)
	h.Append(taken)
	j.drive(h)
	return nil
}

// hasDriver reports a holder in the topic, or a process here that drives the job from a copy that is ahead of it.
func (j *Job) hasDriver(job *topic.Job) bool {
	return job.Driven() || leads(j.dir, job) && j.dir.Driven()
}

// takeCopy takes the job up from its directory.
func (j *Job) takeCopy(silent *topic.Job) (*hold, error) {
	var l *ledger.Ledger
	held, err := j.dir.Take(func() (length int64, err error) {
		l, length, err = replay(j.dir)
		return length, err
	})
	if err != nil {
		return nil, err
	}
	h, err := j.holdCopy(held, l, topic.Holder{Begin: &topic.Begin{Resumed: true, Adopted: j.onlyCancels(l)}, Silent: silent})
	if err != nil {
		held.Release()
	}
	return h, err
}

// onlyCancels reports a job that will start no move in this process.
func (j *Job) onlyCancels(l *ledger.Ledger) bool {
	return j.cancelling || l.Cancel != nil || l.Plan.Request.Kind == actions.Cancel
}

// holdCopy adds the lease in the topic, if the cluster has one, to a directory that is held.
func (j *Job) holdCopy(held *file.Held, l *ledger.Ledger, holder topic.Holder) (*hold, error) {
	h := &hold{Held: held, ledger: l, withoutLock: j.withoutLock}
	if !j.store.Shared() || turnsSharing(l.Plan.Request.Kind) {
		return h, nil
	}
	holder.Copy = cmp.Or(j.dir.CopyName(), shared.NewName())
	lines, err := held.Lines(0)
	if err = cmp.Or(err, held.NameCopy(holder.Copy)); err == nil {
		h.lease, err = j.join(l, lines, holder, !j.dir.LetGo())
	}
	if err == nil && h.lease.Joined() {
		held.Regain()
	}
	return h, err
}

// takeFromTopic claims the job, and only then replaces whatever the directory has of it.
func (j *Job) takeFromTopic(job *topic.Job) (*hold, error) {
	records, lines, err := unpackJournal(j.dir, job)
	if err != nil {
		return nil, err
	}
	h := &hold{ledger: ledger.Replay(records), withoutLock: j.withoutLock}
	holder := topic.Holder{Copy: shared.NewName(), Silent: job}
	if h.lease, err = j.join(h.ledger, lines, holder, false); err != nil {
		return nil, err
	}
	if h.Held, err = j.dir.Replace(lines); err == nil {
		if err = h.NameCopy(holder.Copy); err != nil {
			h.Release()
		}
	}
	if err != nil {
		_ = h.lease.Release() // or else the next process waits for the silence
		return nil, err
	}
	return h, nil
}

// join wins the job in the topic. A job that may run without the lock gets a lease that joins when it can.
// A cancel may do so only from the last holder's copy: from any other, it could be the job's second driver.
func (j *Job) join(l *ledger.Ledger, lines []byte, holder topic.Holder, lastHolder bool) (*shared.Lease, error) {
	holder.Job, holder.Beside = j.ID(), j.onlyCancels(l)
	lease := j.store.topic.Lease(j.store.ctx, holder)
	lease.Extend(lines, headOf(l))
	status := statusOf(l, nil)
	status.Phase, status.Driver, status.Updated = "starting", j.driverName(), time.Now()
	report(lease, summary{Status: status, Facts: l.Facts()})

	err := j.store.topic.View().Err
	if err == nil || !j.withoutLock {
		err = shared.Patiently(j.store.ctx, lease.Confirm)
	}
	if goesWithoutLock(err, j.withoutLock, j.cancelling && lastHolder || !j.cancelling && mends(l)) {
		lease.Adopt()
	} else if err != nil {
		return nil, j.notJoined(err)
	}
	lease.Keep()
	return lease, nil
}

func (j *Job) notJoined(cause error) error {
	inTheWay, isBusy := errors.AsType[*topic.BusyError](cause)
	switch {
	case isBusy && inTheWay.Job != "":
		return busy(j.store.load(j.dir.Cluster().Job(inTheWay.Job)))
	case isBusy:
		return errorf(ErrRefused, "%v, so nothing was changed: `ballast jobs` shows that job", cause)
	case errors.Is(cause, journal.ErrTakenOver):
		return file.ErrLocked
	case errors.Is(cause, cluster.ErrNoLeader):
		return errorf(ErrRefused, "%v. Start a broker that holds the topic. Or make sure that no colleague has a job, and add --without-lock", cause)
	case errors.Is(cause, topic.ErrClosed), errors.Is(cause, topic.ErrFull):
		return errorf(ErrRefused, "%v", cause)
	}
	return cause
}

// speaks waits for a few signs of life from a job's holder, and reports whether one has come.
func (s *Store) speaks(e *entry) bool {
	if e.Status.NotResponding {
		return false
	}
	for deadline := time.Now().Add(longestBeat); time.Now().Before(deadline); {
		select {
		case <-s.ctx.Done():
			return true
		case <-time.After(followEvery):
		}
		if view, err := s.topic.Sync(s.ctx); err == nil && view.Job(e.shared.ID) != nil && !view.Job(e.shared.ID).SilentSince(e.shared) {
			return true
		}
	}
	return false
}
