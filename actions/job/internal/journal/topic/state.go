package topic

import (
	"errors"
	"fmt"
	"hash/crc32"
	"slices"
	"strings"

	"ballast/actions/job/internal/journal"
	"ballast/cluster"
)

// Limits on what the log can make a reader keep.
const (
	maxJobs    = 2000
	maxRetired = 10_000
	maxOrders  = 200 // of one job
	maxName    = 100
)

// orderStep leaves room between the numbers of the topic's orders for those given through the holder's own directory.
const orderStep = 1000

// State is the log folded up to Next. Apply never writes into what an earlier copy shares, so a copy stays valid.
type State struct {
	Next int64  `json:"next"`
	Jobs []*Job `json:"jobs,omitempty"` // ascending by id
	// Retired names the latest jobs that were dropped, in ascending order, so that no old copy brings one back.
	Retired []string `json:"retired,omitempty"`
	// ExclusiveUntil is the offset just after the Begin of the last exclusive job.
	ExclusiveUntil int64 `json:"exclusive_until,omitempty"`
	// Closed says that the topic is about to be deleted, and takes no new job.
	Closed bool `json:"closed,omitempty"`
	// Newer is the version of a record that this release cannot read. The rest of the state is then not to be trusted.
	Newer int `json:"newer,omitempty"`

	Partial assembly `json:"partial,omitempty"`
}

// Job is one job in the log. It is never modified.
type Job struct {
	ID     string `json:"id"`
	Epoch  int    `json:"epoch"`
	Holder string `json:"holder"` // of that epoch
	// Released says that the holder has given the job up, or has been deposed without a successor.
	Released bool `json:"released,omitempty"`
	// Late says that the job had ended when it was claimed, so its holder only puts settings back.
	Late  bool  `json:"late,omitempty"`
	Heard int64 `json:"heard"` // the offset of the holder's last message

	Head
	Lines   []Packed `json:"lines"`
	Summary Packed   `json:"summary,omitempty"`
	Orders  []Order  `json:"orders,omitempty"`
}

// Order is an order with the name of the message that gave it.
type Order struct {
	Sender string `json:"sender"`
	journal.Order
}

// Driven reports a job that has not ended, and whose holder has not given it up. The holder may be dead.
func (j *Job) Driven() bool { return !j.Released && !j.Ended }

// Journal unpacks the job's journal.
func (j *Job) Journal() ([]byte, error) {
	lines, err := Unpack(j.Length, j.Lines...)
	if err == nil && (int64(len(lines)) != j.Length || crc32.ChecksumIEEE(lines) != j.Sum) {
		return nil, errors.New("it does not match its checksum")
	}
	return lines, err
}

// OrdersAfter returns the orders with a higher number, oldest first.
func (j *Job) OrdersAfter(number int) []journal.Order {
	var orders []journal.Order
	for _, o := range j.Orders {
		if o.Number > number {
			orders = append(orders, o.Order)
		}
	}
	return orders
}

// HasOrder reports whether the order in the message of this sender has arrived.
func (j *Job) HasOrder(sender string) bool {
	return slices.ContainsFunc(j.Orders, func(o Order) bool { return o.Sender == sender })
}

// Job returns the job with this id, or nil.
func (s *State) Job(id string) *Job {
	if at, found := s.find(id); found {
		return s.Jobs[at]
	}
	return nil
}

func (s *State) find(id string) (int, bool) {
	return slices.BinarySearchFunc(s.Jobs, id, func(j *Job, id string) int { return strings.Compare(j.ID, id) })
}

// Knows reports a job that is in the log, or was. Ids begin with the time, so one that is older than every
// remembered id counts as retired once some have been forgotten.
func (s *State) Knows(id string) bool {
	at, retired := slices.BinarySearch(s.Retired, id)
	return retired || at == 0 && len(s.Retired) == maxRetired || s.Job(id) != nil
}

func (s *State) put(j *Job) {
	at, found := s.find(j.ID)
	if s.Jobs = slices.Clone(s.Jobs); found {
		s.Jobs[at] = j
	} else {
		s.Jobs = slices.Insert(s.Jobs, at, j)
	}
}

// ValidID reports an id that is safe as the name of a directory, and as a word of a command.
func ValidID(id string) bool {
	return id != "" && len(id) <= maxName && id[0] != '-' && strings.Trim(id, "0123456789abcdefghijklmnopqrstuvwxyz-") == ""
}

// BusyError says that another job stands in the way.
type BusyError struct{ Job string } // empty if that job has ended by now

func (e *BusyError) Error() string {
	if e.Job == "" {
		return "another job has moved data since this plan was checked"
	}
	return "job " + e.Job + " has not ended"
}

// Why else a job cannot begin.
var (
	ErrClosed = errors.New("sharing is being turned off: `ballast jobs unshare` finishes that")
	ErrFull   = fmt.Errorf("topic %s holds %d jobs, which is the limit: end those that are unfinished", cluster.JournalTopic, maxJobs)
)

// admits says why a job cannot begin, or returns nil.
func (s *State) admits(id string, begin Begin, head Head) error {
	switch {
	case s.Closed:
		return ErrClosed
	case len(s.Jobs) >= maxJobs:
		return ErrFull
	case begin.Adopted || !head.Exclusive:
		return nil
	case begin.Resumed:
		return s.Rival(id, head)
	}
	if err := s.busy(begin.Replaces); err != nil || begin.Seen >= s.ExclusiveUntil {
		return err
	}
	return &BusyError{}
}

func (s *State) busy(except string) error {
	for _, j := range s.Jobs {
		if j.Exclusive && !j.Ended && j.ID != except {
			return &BusyError{j.ID}
		}
	}
	return nil
}

// Rival returns a *BusyError if a job may not go on, because it moves data and so does another one that has a driver.
// A rollback and the job that it ends are no rivals.
func (s *State) Rival(id string, head Head) error {
	for _, j := range s.Jobs {
		if head.Exclusive && j.Exclusive && j.Driven() && j.ID != id && j.ID != head.After && j.After != id {
			return &BusyError{j.ID}
		}
	}
	return nil
}

// claimable says why a job can have no new holder, or returns nil.
func (s *State) claimable(j *Job, beside bool) error {
	switch {
	case s.Closed:
		return ErrClosed
	case j.Ended:
		return s.busy("")
	case beside:
		return nil
	}
	return s.Rival(j.ID, j.Head)
}

// Unfinished lists the jobs that have not ended.
func (s *State) Unfinished() []string {
	var ids []string
	for _, j := range s.Jobs {
		if !j.Ended {
			ids = append(ids, j.ID)
		}
	}
	return ids
}

// apply folds in the message that ends at an offset.
func (s *State) apply(offset int64, m *Message) {
	switch job := s.Job(m.Job); {
	case m.Close != nil:
		s.Closed = *m.Close && len(s.Unfinished()) == 0
	case m.Retire != nil:
		s.retire(m.Retire)
	case !ValidID(m.Job) || !ValidID(m.Sender):
	case m.Begin != nil:
		s.begin(offset, m)
	case job == nil:
	case m.Claim != nil:
		s.claim(offset, *job, m)
	case m.Write != nil:
		if job.Holder == m.Sender && job.Epoch == m.Write.Epoch && !job.Released {
			s.write(offset, *job, m.Write)
		}
	case m.Order != nil:
		s.order(*job, Order{m.Sender, *m.Order})
	}
}

func (s *State) begin(offset int64, m *Message) {
	if m.Write == nil || s.Knows(m.Job) || s.admits(m.Job, *m.Begin, m.Write.Head) != nil {
		return
	}
	if !s.write(offset, Job{ID: m.Job, Epoch: 1, Holder: m.Sender}, m.Write) || !m.Write.Head.Exclusive || m.Write.Head.Ended {
		return
	}
	if !m.Begin.Adopted {
		s.ExclusiveUntil = offset + 1
	}
	for _, j := range s.Jobs {
		if j.Late && !j.Released { // it would take the new job's throttles for leftovers
			deposed := *j
			deposed.Released = true
			s.put(&deposed)
		}
	}
}

func (s *State) claim(offset int64, j Job, m *Message) {
	if m.Claim.Epoch != j.Epoch+1 || m.Claim.Heard != j.Heard || s.claimable(&j, m.Claim.Beside) != nil {
		return
	}
	j.Epoch, j.Holder, j.Heard, j.Released, j.Late = m.Claim.Epoch, m.Sender, offset, false, j.Ended
	s.put(&j)
}

func (s *State) write(offset int64, j Job, w *Write) (accepted bool) {
	grows := w.Head.Length > w.From
	if w.From != j.Length || w.Head.Length < w.From || w.Head.Length > MaxJournal || grows != (len(w.Lines) > 0) {
		return false
	}
	if grows {
		j.Head, j.Lines = w.Head, append(slices.Clip(j.Lines), w.Lines)
	}
	if len(w.Summary) > 0 {
		j.Summary = w.Summary
	}
	j.Heard, j.Released = offset, w.Release
	s.put(&j)
	return true
}

func (s *State) order(j Job, o Order) {
	if j.Ended || j.HasOrder(o.Sender) || !o.Valid() {
		return
	}
	last := j.LastOrder
	if n := len(j.Orders); n > 0 {
		last = max(last, j.Orders[n-1].Number)
	}
	if len(j.Orders) == maxOrders {
		if j.Orders[0].Number > j.LastOrder {
			return // no driver has taken the oldest yet
		}
		j.Orders = j.Orders[1:]
	}
	o.Number = (last/orderStep + 1) * orderStep
	j.Orders = append(slices.Clip(j.Orders), o)
	s.put(&j)
}

func (s *State) retire(ids []string) {
	retired, awaited := slices.Clone(s.Retired), map[string]bool{}
	for _, j := range s.Jobs {
		awaited[j.After] = true
	}
	for _, id := range ids {
		if j := s.Job(id); ValidID(id) && !awaited[id] && (j == nil || j.Ended && (j.Released || !j.Late)) {
			retired = append(retired, id)
		}
	}
	slices.Sort(retired)
	retired = slices.Compact(retired)
	s.Jobs = slices.DeleteFunc(slices.Clone(s.Jobs), func(j *Job) bool {
		_, found := slices.BinarySearch(retired, j.ID)
		return found
	})
	s.Retired = retired[max(0, len(retired)-maxRetired):]
}

// sound reports a state that Apply could have made. A checkpoint is input like any other record.
func (s *State) sound() bool {
	for i, j := range s.Jobs {
		if j == nil || !ValidID(j.ID) || i > 0 && s.Jobs[i-1].ID >= j.ID || j.Length < 0 || j.Length > MaxJournal ||
			len(j.Orders) > maxOrders || slices.ContainsFunc(j.Orders, func(o Order) bool { return !o.Valid() }) {
			return false
		}
	}
	return len(s.Jobs) <= maxJobs && len(s.Retired) <= maxRetired && slices.IsSorted(s.Retired) && len(s.Partial) <= maxPartial
}
