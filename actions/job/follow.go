package job

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"ballast/actions/job/internal/journal/file"
	"ballast/actions/job/internal/journal/topic"
	"ballast/actions/job/internal/shared"
	"ballast/cluster/units"
)

const (
	// followEvery is how often a job in another process is looked at.
	followEvery = 200 * time.Millisecond
	// longestBeat is how long a holder in good health may go without a word.
	longestBeat = 3 * shared.BeatEvery
)

// follow watches another process drive the job. It takes over if that process goes, where the job is to be cancelled,
// which must not be lost, or to be resumed from a holder that has fallen silent.
func (j *Job) follow(ctx context.Context, tell func(*Status)) error {
	var watch topic.Watch
	for {
		silent, phase := j.watchHolder(ctx, &watch)
		e := j.store.load(j.dir)
		status := *e.Status
		if phase != "" && e.unfinished() {
			status.Phase, status.Stalls = phase, nil
		}
		tell(&status)
		switch {
		case e.Status.NotResponding && j.cancelling && e.shared == nil:
			return errorf(ErrInterrupted, "job %s is not cancelled yet: %s is not responding. It takes the order if it goes on; "+
				"if you end it, `ballast jobs resume %[1]s` carries the cancel out", j.ID(), e.Status.Driver)
		case e.driven && (silent == nil || !e.unfinished()) || e.unreadable != nil:
		case !e.unfinished():
			return e.Status.outcome(j.cancelling)
		case !j.cancelling && j.suspect == nil:
			return errorf(ErrInterrupted, "job %s is interrupted, and its open moves go on: `ballast jobs resume %[1]s` carries on with it", j.ID())
		default:
			if err := j.take(silent); !errors.Is(err, file.ErrLocked) {
				return err
			}
		}
		select {
		case <-ctx.Done():
			return errorf(ErrInterrupted, "job %s goes on in another process: `ballast jobs show %[1]s` tells how far it is", j.ID())
		case <-time.After(followEvery):
		}
	}
}

// watchHolder reads the topic. It returns the job once this process may take it over, and words for the wait.
func (j *Job) watchHolder(ctx context.Context, watch *topic.Watch) (silent *topic.Job, phase string) {
	if !j.store.Shared() {
		return nil, ""
	}
	view, err := j.store.topic.Sync(ctx)
	job := view.Job(j.ID())
	if err != nil || job == nil {
		if watch.Observe(time.Now(), nil); err != nil && !j.dir.Driven() {
			phase = "waiting, because " + err.Error()
		}
		return nil, phase
	}
	silence := watch.Observe(time.Now(), job)
	if job.Driven() && !job.SilentSince(j.suspect) {
		j.suspect = nil // it lives, so this process only follows
	}
	switch {
	case j.suspect == nil && (!j.cancelling || silence < longestBeat):
		return nil, ""
	case silence >= topic.TakeOverAfter:
		silent = job
	}
	holder, left := cmp.Or(j.Status().Driver, "the process that runs it"), max(topic.TakeOverAfter-silence, 0).Round(time.Second)
	return silent, fmt.Sprintf("waiting for a sign of life from %s; without one, this process takes over in %s", holder, units.Duration(left))
}
