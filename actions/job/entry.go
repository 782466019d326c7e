package job

import (
	"fmt"
	"os"
	"slices"

	"ballast/actions/job/internal/disk"
	"ballast/actions/job/progress"
	"ballast/cluster"
)

// summary is what a driver keeps beside the journal, so that others can see the job live and list it cheaply. The
// journal alone is enough to rebuild it.
type summary struct {
	Status  *Status    `json:"status"`
	Facts   facts      `json:"facts"`
	Journal disk.Stamp `json:"journal"` // as it was when this was written
}

func (f folder) readSummary() (summary, bool) {
	summaries, _, err := disk.Read[summary](f.summary())
	if err != nil || len(summaries) != 1 || summaries[0].Status == nil || summaries[0].Status.ID != f.id() {
		return summary{}, false
	}
	return summaries[0], true
}

// replay reads the job's journal. Any error means that it is damaged, or is not this job's.
func (f folder) replay() (*ledger, int64, error) {
	saved, _ := f.readSummary() // first, since a driver may be adding to both
	l, length, err := replay(f.journal())
	switch {
	case err != nil:
	case length < saved.Journal.Size:
		err = fmt.Errorf("%s has lost its last %d bytes", f.journal(), saved.Journal.Size-length)
	case l.ID != f.id() || l.Plan.ClusterID != f.clusterID():
		err = fmt.Errorf("%s belongs to job %s of cluster %s", f.journal(), l.ID, l.Plan.ClusterID)
	}
	if err != nil {
		return nil, 0, fmt.Errorf("the journal of job %s cannot be used: %w. It is kept as it is; "+
			"`ballast moves` and `ballast audit` show what the job may have left", f.id(), err)
	}
	return l, length, nil
}

// entry is a job as the store last saw it.
type entry struct {
	summary
	folder folder
	stamps [3]disk.Stamp
	driven bool
}

func (e *entry) unfinished() bool { return !e.Status.State.Ended() }

// movingData reports the job that keeps any other from moving data in its cluster.
func (e *entry) movingData() bool {
	if e.Status.State == Damaged {
		return e.driven
	}
	return e.Facts.MovesData && (e.unfinished() || e.Status.Driver != "")
}

// load reads a job again only if one of its files has changed, or its driver has come or gone.
func (s *Store) load(f folder) *entry {
	// The lock first: a driver saves its last summary before it lets go.
	driven := disk.Locked(f.lock())
	stamps := [3]disk.Stamp{disk.StampOf(f.journal()), disk.StampOf(f.summary()), disk.StampOf(f.orders())}
	s.mu.Lock()
	e := s.cache[f]
	s.mu.Unlock()
	if e != nil && e.stamps == stamps && e.driven == driven && !driven {
		return e
	}
	e = &entry{folder: f, stamps: stamps, driven: driven}
	e.read()
	s.mu.Lock()
	defer s.mu.Unlock()
	s.cache[f] = e
	return e
}

func (e *entry) read() {
	saved, ok := e.folder.readSummary()
	e.summary = saved
	if !ok || !e.driven && saved.Journal != e.stamps[0] {
		l, _, err := e.folder.replay()
		if err != nil {
			e.markDamaged(err)
			return
		}
		e.Status, e.Facts = l.status(l.moves.all), l.facts()
	}
	if !e.driven {
		e.Status.Driver = ""
	}
	if e.unfinished() {
		e.showOrders()
		if !e.driven {
			e.Status.idle()
		}
	}
}

// markDamaged keeps what the summary, if it is whole, still tells.
func (e *entry) markDamaged(err error) {
	status := &Status{ID: e.folder.id(), ClusterID: e.folder.clusterID(), Title: "unknown"}
	if saved := e.Status; saved != nil {
		status.Title, status.Kind, status.By, status.Started = saved.Title, saved.Kind, saved.By, saved.Started
	} else if info, err := os.Stat(string(e.folder)); err == nil {
		status.Started = info.ModTime()
	}
	status.State, status.Phase, status.Error = Damaged, "its journal cannot be read", cluster.Plain(err.Error())
	status.Updated, e.Status = status.Started, status
}

// showOrders has the status reflect the orders that no driver has taken yet.
func (e *entry) showOrders() {
	orders, _ := e.folder.ordersAfter(e.Facts.Orders) // Send reports the error
	for _, o := range orders {
		e.Status.Pace = o.applyTo(e.Status.Pace)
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

// idle turns the status of an unfinished job into that of one which nobody drives, and so nobody measures.
func (s *Status) idle() {
	if s.State != Paused {
		s.State = Interrupted
	}
	s.Phase = fmt.Sprintf("%s: `ballast jobs resume %s` carries on", s.State, s.ID)
	s.Driver, s.Stalls = "", nil
	s.Amount = progress.Amount{Copied: s.Copied, Total: s.Total}
	s.Moves = slices.Clone(s.Moves)
	for i := range s.Moves {
		move := &s.Moves[i]
		move.Amount, move.Stalled = progress.Amount{Copied: move.Copied, Total: move.Total}, ""
	}
}
