package file

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"
	"os"
	"time"

	"github.com/gofrs/flock"

	"ballast/actions/job/internal/journal"
)

// Held is a job's directory in the hands of its driver. It is the job's Log, Lease and Inbox.
type Held struct {
	// Reclaim runs a function if the job may still run in its cluster, and keeps other jobs from starting meanwhile.
	// It is called when the directory has been deleted, since nobody else could see the job for a while.
	Reclaim func(do func() error) error

	job    Job
	lock   *flock.Flock
	log    *appender[journal.Record]
	orders Stamp // as last read
}

// Create makes a job's directory. The caller holds the cluster's lock.
func (j Job) Create(first journal.Record) (*Held, error) {
	data, err := journal.Encode(first)
	if err != nil {
		return nil, err
	}
	return j.create(data)
}

// create writes the journal under a hidden name first, so that nobody ever sees a job without its plan.
func (j Job) create(lines []byte) (*Held, error) {
	draft := j.Cluster().Job("." + j.ID())
	defer os.RemoveAll(string(draft))
	if err := makeDir(string(draft)); err != nil {
		return nil, &WriteError{err}
	}
	h, err := draft.Take(func() (int64, error) { return 0, nil })
	if err != nil {
		return nil, err
	}
	h.job, h.log.pending = j, lines
	if err = errors.Join(h.log.Sync(), syncDir(string(draft))); err == nil {
		err = errors.Join(os.Rename(string(draft), string(j)), syncDir(string(j.Cluster())))
	}
	if err != nil {
		h.Release()
		return nil, &WriteError{err}
	}
	return h, nil
}

// Take makes this process the job's driver, or fails with ErrLocked. Once it has the lock it calls replay, which
// reads the journal and returns the length of its whole lines.
func (j Job) Take(replay func() (int64, error)) (*Held, error) {
	held, err := lock(j.lock(), 250*time.Millisecond)
	if errors.Is(err, ErrLocked) {
		return nil, fmt.Errorf("job %s is %w", j.ID(), err)
	} else if err != nil {
		return nil, &WriteError{err}
	}
	length, err := replay()
	if err != nil {
		_ = held.Close()
		return nil, err
	}
	log, err := appendTo[journal.Record](j.Journal(), length)
	if err != nil {
		_ = held.Close()
		return nil, &WriteError{err}
	}
	return &Held{job: j, lock: held, log: log}, nil
}

// Append queues records for the next Sync.
func (h *Held) Append(records ...journal.Record) { h.log.Append(records...) }

// Sync returns once the queued records are on the disk.
func (h *Held) Sync() error {
	if err := h.log.Sync(); err != nil {
		return &WriteError{err}
	}
	return nil
}

// Orders reads the orders only if their file has changed since it was last read whole.
func (h *Held) Orders(after int) ([]journal.Order, error) {
	stamp := StampOf(h.job.orders())
	if stamp == h.orders {
		return nil, nil
	}
	orders, err := h.job.Orders(after)
	if err == nil {
		h.orders = stamp
	}
	return orders, err
}

// Renew checks that the journal and the lock are still the files that others would find. If they have been deleted,
// it writes them anew from the file that it has open.
func (h *Held) Renew() error {
	sameJournal, err := stillAt(h.job.Journal(), h.log.file.Stat)
	if err != nil {
		return err
	}
	sameLock, err := stillAt(h.job.lock(), h.lock.Stat)
	if err != nil || sameJournal && sameLock {
		return err
	}
	mend := func() error { return h.rewrite(sameLock) }
	if sameJournal {
		mend = h.relock
	}
	if err := h.Reclaim(mend); err != nil {
		return fmt.Errorf("%w: its files were deleted or replaced, and cannot be written again: %v", journal.ErrLeaseLost, err) //nolint:errorlint // the cause must not pass for the job's own error
	}
	return nil
}

func stillAt(path string, opened func() (fs.FileInfo, error)) (bool, error) {
	found, err := retried(func() (fs.FileInfo, error) { return os.Stat(path) })
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	} else if err != nil {
		return false, err
	}
	own, err := opened()
	return err == nil && os.SameFile(found, own), err
}

func (h *Held) relock() error {
	held, err := lock(h.job.lock(), 250*time.Millisecond)
	if err == nil {
		_ = h.lock.Close()
		h.lock = held
	}
	return err
}

func (h *Held) rewrite(ownLock bool) error {
	if err := h.log.Sync(); err != nil {
		return err
	}
	lines, err := io.ReadAll(io.NewSectionReader(h.log.file, 0, math.MaxInt64))
	switch {
	case err != nil:
		return err
	case !ownLock && h.job.Driven(), StampOf(h.job.Journal()).Size > int64(len(lines)):
		return errors.New("another process has resumed the job")
	}
	orders, _ := os.ReadFile(h.job.orders()) // most often they are gone too
	if err := os.RemoveAll(string(h.job)); err != nil {
		return err
	}
	anew, err := h.job.create(lines)
	if err != nil {
		return err
	}
	h.Release()
	h.lock, h.log = anew.lock, anew.log
	if len(orders) > 0 {
		return replace(h.job.orders(), orders)
	}
	return nil
}

// Release gives the job up. Records that were not synced are written if they can be.
func (h *Held) Release() {
	_ = h.log.close()
	_ = h.lock.Close()
}
