package job

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"ballast/actions"
	"ballast/actions/job/internal/journal"
	"ballast/actions/job/internal/journal/file"
	"ballast/actions/job/internal/journal/topic"
	"ballast/actions/job/internal/ledger"
	"ballast/actions/job/internal/shared"
	"ballast/cluster"
)

// hold is a driver's Log, Lease and Inbox: the job's directory and, where the cluster shares its jobs, its lease in
// the topic. Records go to the directory first, so that is never behind.
type hold struct {
	*file.Held
	lease  *shared.Lease // nil unless the job is shared
	ledger *ledger.Ledger

	withoutLock bool
	appended    bool // since the lease was last extended
}

func (h *hold) Append(records ...journal.Record) {
	h.Held.Append(records...)
	h.appended = h.appended || len(records) > 0
}

func (h *hold) Sync() error {
	if err := h.Held.Sync(); err != nil || h.lease == nil || !h.appended {
		return err
	}
	lines, err := h.Lines(h.lease.Length())
	if err == nil {
		h.lease.Extend(lines, headOf(h.ledger))
		h.appended = false
	}
	return err
}

func headOf(l *ledger.Ledger) topic.Head {
	return topic.Head{Exclusive: l.Needs.Exclusive, Ended: l.Ended(), LastOrder: l.LastOrder, After: l.Awaited()}
}

func (h *hold) Renew() error {
	if h.lease != nil {
		if lost, _ := h.lease.Check(); lost != nil {
			return lost
		}
	}
	return h.Held.Renew()
}

// Confirm reads the job's records back from the topic. Only the operator's override, or a write that mends while
// nobody at all can have the lock, goes ahead without that.
func (h *hold) Confirm() error {
	if err := h.Renew(); err != nil || h.lease == nil {
		return err
	}
	if _, trouble := h.lease.Check(); trouble != nil && h.overrides() {
		return nil // the lease goes on trying, and a write need not wait for each timeout
	}
	if err := h.lease.Confirm(); !goesWithoutLock(err, h.overrides(), h.ledger.Cancelling || mends(h.ledger)) {
		return err
	}
	return nil
}

// overrides reports whether the operator's override still holds. Once the topic has shown this holder, colleagues count
// on its silence to mean that it sends nothing.
func (h *hold) overrides() bool { return h.withoutLock && !h.lease.Joined() }

// mends reports a job that starts no copy, and so may be what brings the lock's own partition back.
func mends(l *ledger.Ledger) bool { return !l.Needs.Exclusive || l.Plan.Request.Kind == actions.Cancel }

func goesWithoutLock(err error, override, mending bool) bool {
	return errors.Is(err, journal.ErrNoLock) && (override || mending && errors.Is(err, cluster.ErrNoLeader))
}

// lockTrouble is why the job can send nothing for now, or nil.
func (h *hold) lockTrouble() error {
	if h.lease == nil {
		return nil
	}
	if lost, trouble := h.lease.Check(); lost == nil && !goesWithoutLock(trouble, h.overrides(), h.ledger.Cancelling || mends(h.ledger)) {
		return trouble
	}
	return nil
}

// Orders also takes those in the directory, which is where they go while the topic cannot be written.
func (h *hold) Orders(after int) ([]journal.Order, error) {
	orders, err := h.Held.Orders(after)
	if err != nil || h.lease == nil {
		return orders, err
	}
	orders = append(orders, h.lease.Orders(after)...)
	slices.SortFunc(orders, func(a, b journal.Order) int { return cmp.Compare(a.Number, b.Number) })
	return orders, nil
}

// save may fail without harm: the journal has the last word, and a summary that it has outgrown is rebuilt from it.
func (h *hold) save(dir file.Job, s *Status) {
	if h.Sync() != nil || h.Renew() != nil {
		return
	}
	saved := summary{Status: s, Facts: h.ledger.Facts(), Journal: file.StampOf(dir.Journal())}
	if _ = file.Save(dir.Summary(), saved); h.lease != nil {
		report(h.lease, saved)
	}
}

func report(lease *shared.Lease, saved summary) {
	if data, err := journal.Encode(saved); err == nil {
		lease.Report(data)
	}
}

// release gives the job up. It fails if the topic may lack the end of the journal.
func (h *hold) release() error {
	defer h.Release()
	if h.lease == nil {
		return nil
	}
	_ = h.Sync() // the runner has reported a failure
	if err := h.lease.Release(); err != nil && !errors.Is(err, journal.ErrLeaseLost) {
		return fmt.Errorf("others do not see all of this job yet, because %w", err)
	}
	if !h.ledger.Ended() {
		h.MarkLetGo()
	}
	return nil
}
