package job

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"time"

	"ballast/actions/job/internal/journal"
	"ballast/actions/job/internal/journal/file"
	"ballast/actions/job/internal/journal/topic"
	"ballast/actions/job/internal/ledger"
	"ballast/actions/job/internal/runner"
	"ballast/cluster"
)

// summary is what a driver keeps beside the journal, so that others can see the job live and list it cheaply. The
// journal alone is enough to rebuild it.
type summary struct {
	Status  *Status      `json:"status"`
	Facts   ledger.Facts `json:"facts"`
	Journal file.Stamp   `json:"journal"` // as it was when this was written
}

func readSummary(dir file.Job) summary {
	if saved, ok := file.Load[summary](dir.Summary()); ok && saved.Status != nil && saved.Status.ID == dir.ID() {
		return saved
	}
	return summary{}
}

// damageError says that a journal is not sound, or is not its job's.
type damageError struct {
	id    string
	cause error
	sound []journal.Record
}

func (e *damageError) Error() string {
	return fmt.Sprintf("the journal of job %s cannot be used: %v. It is kept as it is; "+
		"`ballast moves` and `ballast audit` show what the job may have left", e.id, e.cause)
}

// replay folds a job's journal, and returns the length of its whole lines too. Any error but a damageError may pass.
func replay(dir file.Job) (*ledger.Ledger, int64, error) {
	records, length, err := readJournal(dir)
	return ledger.Replay(records), length, err
}

func readJournal(dir file.Job) ([]journal.Record, int64, error) {
	saved := readSummary(dir) // first, since a driver may be adding to both
	lines, err := dir.Read()
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, 0, fmt.Errorf("the journal of job %s cannot be read just now: %w", dir.ID(), err)
	}
	begin := beginOf(lines.Records)
	switch err = cmp.Or(err, lines.Damage); {
	case err != nil:
	case begin == nil:
		err = fmt.Errorf("%s does not start with a plan", dir.Journal())
	case lines.Length < saved.Journal.Size:
		err = fmt.Errorf("%s has lost its last %d bytes", dir.Journal(), saved.Journal.Size-lines.Length)
	case begin.ID != dir.ID() || begin.Plan.ClusterID != dir.ClusterID():
		return nil, 0, &damageError{id: dir.ID(), cause: fmt.Errorf("%s belongs to job %s of cluster %s", dir.Journal(), begin.ID, begin.Plan.ClusterID)}
	default:
		return lines.Records, lines.Length, nil
	}
	return nil, 0, &damageError{dir.ID(), err, lines.Records}
}

// beginOf is nil for a journal that does not start with a plan.
func beginOf(records []journal.Record) *journal.Begin {
	if len(records) == 0 || records[0].Begin == nil || records[0].Begin.Plan == nil {
		return nil
	}
	return records[0].Begin
}

// entry is a job as the store last saw it.
type entry struct {
	summary
	dir    file.Job
	stamps file.Stamps
	driven bool
	shared *topic.Job // as the cluster's topic has it, or nil
	remote bool       // the rest comes from there too, and not from the directory
	// unreadable is why the job's files could not be read this time. The rest is then the best that is known.
	unreadable error
}

func (e *entry) unfinished() bool { return !e.Status.State.Ended() }

// exclusive reports the job that keeps any other from moving data in its cluster.
func (e *entry) exclusive() bool {
	if e.Status.State == Damaged {
		return e.driven
	}
	return e.Facts.Exclusive && (e.unfinished() || e.Status.Driver != "")
}

// loadLocal reads a job again only if one of its files has changed, or it has or had a driver.
func (s *Store) loadLocal(dir file.Job) *entry {
	// The lock first: a driver saves its last summary before it lets go.
	driven, stamps := dir.Driven(), dir.Stamps()
	s.mu.Lock()
	e := s.cache[dir]
	s.mu.Unlock()
	if e != nil && e.stamps == stamps && !e.driven && !driven && e.unreadable == nil {
		return e
	}
	e = &entry{dir: dir, stamps: stamps, driven: driven}
	e.read()
	s.mu.Lock()
	defer s.mu.Unlock()
	s.cache[dir] = e
	return e
}

func (e *entry) read() {
	e.summary = readSummary(e.dir)
	if e.Status == nil || !e.driven && e.Journal != e.stamps.Journal {
		l, _, err := replay(e.dir)
		if damage, damaged := errors.AsType[*damageError](err); damaged {
			e.markDamaged(damage, damage.sound)
			return
		}
		switch e.unreadable = err; {
		case err == nil:
			e.Status, e.Facts = statusOf(l, nil), l.Facts()
		case e.Status == nil:
			e.markDamaged(err, nil)
			return
		default:
			e.Status.Error = cluster.Plain(err.Error())
		}
	}
	var orders []journal.Order
	if e.unfinished() {
		var err error
		if orders, err = e.dir.Orders(e.Facts.LastOrder); err != nil {
			e.stamps = file.Stamps{} // so that they are read again
		}
	}
	e.showPresent(orders)
}

// showPresent adds what has happened since the status was saved: orders that no driver has taken, and the driver's
// end or silence.
func (e *entry) showPresent(orders []journal.Order) {
	if !e.driven {
		e.Status.Driver = ""
	}
	if !e.unfinished() {
		return
	}
	e.showOrders(orders)
	if silence := time.Since(e.Status.Updated); !e.driven {
		e.Status.markUndriven()
	} else if e.Status.Driver != "" && silence > runner.Silence {
		if e.Status.markNotResponding(silence); e.shared != nil {
			e.Status.Stalls[0].Remedy = "`ballast jobs resume " + e.Status.ID + "` takes the job over, once it has seen 30 s of silence itself"
		}
	}
}

// markDamaged keeps what the summary and the sound records still tell, above all which settings are overridden.
func (e *entry) markDamaged(err error, sound []journal.Record) {
	known := e.Status
	if l := ledger.Replay(sound); known == nil && l != nil {
		known, e.Facts = statusOf(l, nil), l.Facts()
	}
	if known == nil || !known.State.Ended() {
		e.Facts.Unrestored = ledger.Salvage(sound)
	}
	status := &Status{ID: e.dir.ID(), ClusterID: e.dir.ClusterID(), Title: "unknown"}
	if known != nil {
		status.Title, status.Kind, status.By, status.Started, status.Pace = known.Title, known.Kind, known.By, known.Started, known.Pace
		status.Reason = known.Reason
	} else if info, err := os.Stat(string(e.dir)); err == nil {
		status.Started = info.ModTime()
	}
	for _, note := range e.Facts.Unrestored {
		status.Unrestored = append(status.Unrestored, note.Become(note.Before))
	}
	status.State, status.Phase, status.Error = Damaged, "its journal cannot be read", cluster.Plain(err.Error())
	status.Updated, e.Status = status.Started, status
}

func (e *entry) showOrders(orders []journal.Order) {
	for _, o := range orders {
		e.Status.Pace = o.Over(e.Status.Pace)
		switch {
		case o.Cancel != nil:
			e.Status.State, e.Facts.Cancelling = Cancelling, true
		case o.Paused.Value:
			e.Status.State = Paused
		case o.Paused.Known && e.Facts.Cancelling:
			e.Status.State = Cancelling
		case o.Paused.Known:
			e.Status.State = Running
		}
	}
}
