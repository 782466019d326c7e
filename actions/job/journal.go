package job

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"ballast/actions"
	"ballast/actions/job/internal/disk"
	"ballast/actions/job/internal/loan"
	"ballast/cluster"
)

// record is one line of a journal. The first has Begin; any other has whichever fields it needs.
type record struct {
	At    time.Time `json:"at"`
	Log   string    `json:"log,omitempty"`
	Begin *begin    `json:"begin,omitempty"`

	Order   *order         `json:"order,omitempty"`
	Cancel  *actions.Steps `json:"cancel,omitempty"`  // these replace the plan's steps
	Planned *actions.Steps `json:"planned,omitempty"` // moves, elections and borrowed settings, added or replaced
	Moves   *staging       `json:"moves,omitempty"`
	Leaders *staging       `json:"leaders,omitempty"`

	Loans   []loan.Note `json:"loans,omitempty"` // settings about to be changed for a while
	Repaid  []loan.Key  `json:"repaid,omitempty"`
	Changed []loan.Note `json:"changed,omitempty"` // settings about to be changed for good

	Finished     step               `json:"finished,omitempty"`
	Unregistered []cluster.BrokerID `json:"unregistered,omitempty"`
	Afterwards   string             `json:"afterwards,omitempty"`
	Unproven     string             `json:"unproven,omitempty"` // why the goal is not known to be met
	End          *ending            `json:"end,omitempty"`
}

type begin struct {
	ID   string        `json:"id"`
	By   string        `json:"by"`
	Plan *actions.Plan `json:"plan"`
}

// staging moves partitions to a stage. MoveOpen is journalled before the request is sent.
type staging struct {
	Stage      Stage                 `json:"stage"`
	Note       string                `json:"note,omitempty"`
	Rejected   bool                  `json:"rejected,omitempty"` // the last request is known not to have applied
	Partitions []cluster.PartitionID `json:"partitions"`
}

type ending struct {
	State State  `json:"state"`
	Error string `json:"error,omitempty"`
}

// step names a part of a plan that is done once.
type step string

// logLength is how many entries a status keeps. The journal keeps all.
const logLength = 200

// ledger is a job as its journal tells it. Only apply changes what is journalled, so a driver's ledger and one that
// is replayed after a crash cannot differ.
type ledger struct {
	begin
	started, updated, ended time.Time
	end                     ending

	steps    actions.Steps
	finished map[step]bool
	moves    roster
	leaders  roster

	pace       actions.Pace
	paused     bool
	orders     int              // the number of the last one taken
	cancel     *actions.Request // once a cancel is ordered
	cancelling bool             // once its steps have replaced the plan's

	loans        loan.Book
	changed      map[loan.Key]loan.Value // the earlier values
	unregistered []cluster.BrokerID
	unproven     string
	afterwards   []string
	log          []Entry
}

// replay reads a journal, and returns the length of its whole lines too.
func replay(path string) (*ledger, int64, error) {
	records, length, err := disk.Read[record](path)
	if err != nil {
		return nil, 0, err
	}
	if len(records) == 0 || records[0].Begin == nil || records[0].Begin.Plan == nil {
		return nil, 0, fmt.Errorf("%s does not start with a plan", path)
	}
	l := newLedger(records[0])
	for _, r := range records[1:] {
		l.apply(r)
	}
	return l, length, nil
}

func newLedger(first record) *ledger {
	plan := first.Begin.Plan
	l := &ledger{
		begin: *first.Begin, started: first.At, steps: plan.Steps, pace: plan.Request.Pace,
		finished: map[step]bool{}, loans: loan.Book{}, changed: map[loan.Key]loan.Value{},
	}
	l.enlist(plan.Steps)
	l.apply(first)
	return l
}

func (l *ledger) apply(r record) {
	l.updated = r.At
	if r.Log != "" {
		l.log = append(l.log[max(0, len(l.log)-logLength+1):], Entry{r.At, r.Log})
	}
	l.applyCourse(r)
	l.moves.stage(r.Moves, r.At)
	l.leaders.stage(r.Leaders, r.At)
	l.applySettings(r)
	l.unregistered = append(l.unregistered, r.Unregistered...)
	if r.Afterwards != "" && !slices.Contains(l.afterwards, r.Afterwards) {
		l.afterwards = append(l.afterwards, r.Afterwards)
	}
	l.unproven = cmp.Or(r.Unproven, l.unproven)
	if r.End != nil {
		l.end, l.ended = *r.End, r.At
	}
}

func (l *ledger) applyCourse(r record) {
	if o := r.Order; o != nil {
		l.orders, l.paused, l.pace = o.Number, o.Paused.Or(l.paused), o.applyTo(l.pace)
		if o.Cancel != nil {
			l.cancel, l.paused = o.Cancel, false
		}
	}
	if r.Cancel != nil {
		l.steps, l.cancelling = *r.Cancel, true
		clear(l.finished)
		l.moves.cancelWaiting()
		l.leaders.cancelWaiting()
	}
	if r.Planned != nil {
		l.steps.Borrowed = slices.Concat(l.steps.Borrowed, r.Planned.Borrowed)
		l.enlist(*r.Planned)
	}
	if r.Finished != "" {
		l.finished[r.Finished] = true
	}
}

func (l *ledger) applySettings(r record) {
	for _, note := range r.Loans {
		l.loans.Enter(note)
	}
	for _, key := range r.Repaid {
		if owed := l.loans[key]; owed != nil {
			owed.Repaid = true
		}
	}
	for _, note := range r.Changed {
		if _, known := l.changed[note.Key]; !known {
			l.changed[note.Key] = note.Before
		}
	}
}

func (l *ledger) enlist(steps actions.Steps) {
	for _, move := range steps.Moves {
		l.moves.put(move, l.cancelling)
	}
	for _, id := range slices.Concat(steps.Elections, steps.UncleanElections) {
		l.leaders.put(actions.Move{PartitionID: id}, false)
	}
	for _, transfer := range steps.Native.Transfers {
		l.leaders.put(actions.Move{PartitionID: transfer.PartitionID}, false)
	}
}

// draining lists the brokers that the plan sets out to empty.
func (l *ledger) draining() []cluster.BrokerID {
	steps := l.Plan.Steps
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(steps.Empty, steps.Cordon, steps.Native.Drain))))
}

// undo is what cancel and rollback work from.
func (l *ledger) undo() *actions.Undo {
	undo := &actions.Undo{Job: l.ID, Moves: []actions.Move{}, Cordoned: l.draining()}
	for _, t := range l.moves.all {
		if t.sends > 0 {
			undo.Moves = append(undo.Moves, t.sent)
		}
	}
	return undo
}

// serverPaced reports a plan whose moves the server chooses and schedules.
func (l *ledger) serverPaced() bool {
	return len(l.Plan.Steps.Native.Drain)+len(l.Plan.Steps.Native.Rescale) > 0
}

// incomplete reports a job that cannot meet its whole goal.
func (l *ledger) incomplete() bool { return l.unproven != "" || len(l.undone()) > 0 }

// underway reports whether the job may have moved anything.
func (l *ledger) underway() bool {
	return l.cancelling || l.finished[stepAsked] || slices.ContainsFunc(l.moves.all, func(t *task) bool { return t.sends > 0 })
}
