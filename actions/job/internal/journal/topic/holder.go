package topic

import (
	"fmt"
	"hash/crc32"
	"strings"
	"time"

	"ballast/actions/job/internal/journal"
	"ballast/cluster"
)

// Holder is one process's side of the protocol for one job. It is a value, so a copy can be sent from while the
// original grows.
type Holder struct {
	Job string
	// Name is new for each holder. It begins with the name of the local copy of the journal that the holder writes to.
	Name string
	// Copy is that name. An earlier holder with the same copy has stopped, or this one could not have locked the copy.
	Copy string
	// Begin is set if the holder may add the job to the log.
	Begin *Begin
	// Silent is the job as it was when its holder had been watched for TakeOverAfter, or nil.
	Silent *Job
	// Beside is set if the holder starts no move, or already runs without the lock. A rival does not keep it out.
	Beside bool

	joined  bool
	journal []byte
	head    Head
}

// Extend adds lines to the journal. Of the head it takes only what the lines mean, and works the rest out.
func (h *Holder) Extend(lines []byte, head Head) {
	h.journal = append(h.journal, lines...)
	head.Length, head.Sum = int64(len(h.journal)), crc32.Update(h.head.Sum, crc32.IEEETable, lines)
	h.head = head
}

// Length is that of the holder's journal.
func (h *Holder) Length() int64 { return h.head.Length }

// Joined reports whether the holder has had an epoch.
func (h *Holder) Joined() bool { return h.joined }

// Observe takes note of a state. Once the holder has had an epoch and lost it, it fails with journal.ErrLeaseLost.
func (h *Holder) Observe(s *State) error {
	job := s.Job(h.Job)
	switch own := job != nil && job.Holder == h.Name; {
	case own && !job.Released:
		h.joined = true
	case own:
		return fmt.Errorf("%w: it was given up, or a job that moves data has begun", journal.ErrLeaseLost)
	case h.joined && job == nil:
		return fmt.Errorf("%w: topic %s no longer has it", journal.ErrLeaseLost, cluster.JournalTopic)
	case h.joined:
		return journal.ErrTakenOver
	}
	return nil
}

// Next is the message that brings the log closer to holding the whole journal in this holder's name. After it has
// been sent and read back, Confirmed tells whether more is needed.
func (h *Holder) Next(s *State, summary Packed, release bool) (Message, error) {
	if err := h.Observe(s); err != nil {
		return Message{}, err
	}
	m, job := Message{Job: h.Job, Sender: h.Name}, s.Job(h.Job)
	write := func(epoch int, from int64) *Write {
		return &Write{Epoch: epoch, From: from, Lines: Pack(h.journal[from:]), Head: h.head, Summary: summary, Release: release}
	}
	switch {
	case h.head.Length > MaxJournal:
		return m, fmt.Errorf("%w: the journal is too long for topic %s", cluster.ErrRejected, cluster.JournalTopic)
	case job == nil && (h.Begin == nil || s.Knows(h.Job)):
		return m, journal.ErrTakenOver
	case job == nil:
		if err := s.admits(h.Job, *h.Begin, h.head); err != nil {
			return m, err
		}
		m.Begin, m.Write = h.Begin, write(1, 0)
	case !h.continues(job):
		return m, journal.ErrTakenOver
	case h.joined:
		m.Write = write(job.Epoch, job.Length)
	case job.Driven() && !job.WrittenTo(h.Copy) && !job.SilentSince(h.Silent):
		return m, journal.ErrTakenOver
	default:
		if err := s.claimable(job, h.Beside); err != nil {
			return m, err
		}
		m.Claim = &Claim{Epoch: job.Epoch + 1, Heard: job.Heard, Beside: h.Beside}
	}
	return m, nil
}

// continues reports whether the holder's journal begins with all that the log has.
func (h *Holder) continues(j *Job) bool {
	return j.Length <= h.head.Length && crc32.ChecksumIEEE(h.journal[:j.Length]) == j.Sum
}

// Confirmed reports whether the log has the whole journal, and has heard from this holder at or after an offset. The
// holder then had the job at that offset.
func (h *Holder) Confirmed(s *State, since int64, released bool) bool {
	job := s.Job(h.Job)
	return job != nil && job.Holder == h.Name && job.Length == h.head.Length && job.Heard >= since && job.Released == released
}

// WrittenTo reports whether the job's last holder kept its local journal in the named copy.
func (j *Job) WrittenTo(copyName string) bool {
	return copyName != "" && strings.HasPrefix(j.Holder, copyName+"-")
}

// SilentSince reports whether the job has had no new holder, and no word from its holder, since an earlier state.
func (j *Job) SilentSince(earlier *Job) bool {
	return earlier != nil && j.Holder == earlier.Holder && j.Heard == earlier.Heard
}

// TakeOverAfter is how long a holder must have been silent before another process may claim its job.
const TakeOverAfter = 30 * time.Second

// Watch times a holder's silence on the watcher's own clock. Only time in which the log could be read counts, since
// the holder could not write in any other. The zero value has seen nothing.
type Watch struct {
	job         *Job
	since, last time.Time
}

// Observe takes the job as it was just read, or nil if the read has failed. It returns the silence so far.
func (w *Watch) Observe(now time.Time, job *Job) time.Duration {
	const longestGap = 10 * time.Second // a watcher that stood still has seen nothing meanwhile
	if job == nil || !job.SilentSince(w.job) || now.Sub(w.last) > longestGap {
		w.since = now
	}
	w.job, w.last = job, now
	return now.Sub(w.since)
}
