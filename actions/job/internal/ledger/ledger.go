// Package ledger folds a journal's records into the state of a job, and the journals of a cluster into what they
// know of it. It does no I/O.
package ledger

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	"ballast/actions"
	"ballast/actions/internal/step"
	"ballast/actions/job/internal/journal"
	"ballast/actions/job/internal/override"
	"ballast/cluster"
)

// logLength is how many log lines a ledger keeps. The journal keeps all.
const logLength = 200

// LogLine is something that was sent to the cluster, or an order from an operator.
type LogLine struct {
	At   time.Time
	Text string
}

// Ledger is a job as its journal tells it. Only Apply changes what is journalled, so a driver's ledger and one that
// is replayed after a crash cannot differ.
type Ledger struct {
	journal.Begin
	Needs                     step.Needs
	Started, Updated, EndedAt time.Time
	End                       journal.End

	Steps    actions.Steps // the plan's, or once it is Cancelling, the cancel's
	Finished map[journal.Mark]bool
	Moves    Roster
	Leaders  Roster
	Roll     Roll

	Pace       actions.Pace
	Paused     bool
	LastOrder  int              // the number of the last one taken
	Cancel     *actions.Request // once a cancel is ordered
	Cancelling bool             // once its steps have replaced the plan's
	// RateBeforeAuto is known from an order that makes the throttle automatic until the job has chosen a rate.
	RateBeforeAuto cluster.Maybe[int64]
	// ThrottleOrdered holds from an order until its throttle is applied. That replaces even a rate that someone else has set.
	ThrottleOrdered bool
	ThrottleMissed  []cluster.BrokerID // were down when it was applied

	Overrides    override.Set
	Changed      map[override.Key]override.Note // settings changed for good, with their first earlier value
	Unregistered []cluster.BrokerID
	Unproven     string
	Afterwards   []string
	Log          []LogLine

	cancelledUnbegun bool // the cancel came before the job had lifted a cordon or moved anything
}

// Replay folds a journal. It returns nil if that does not start with a plan.
func Replay(records []journal.Record) *Ledger {
	if len(records) == 0 || records[0].Begin == nil || records[0].Begin.Plan == nil {
		return nil
	}
	begin := *records[0].Begin
	l := &Ledger{
		Begin: begin, Started: records[0].At, Pace: begin.Plan.Request.Pace,
		Finished: map[journal.Mark]bool{}, Overrides: override.Set{}, Changed: map[override.Key]override.Note{},
	}
	if begin.After == nil {
		l.adopt(begin.Plan)
	} else { // the confirmed steps will be out of date once the other job has ended
		exclusive := begin.After.Exclusive || begin.Plan.MovesData()
		l.Steps, l.Needs = actions.Steps{EndJob: begin.After.Job}, step.Needs{Exclusive: exclusive, OutlastsOutage: exclusive}
	}
	for _, r := range records {
		l.Apply(r)
	}
	return l
}

func (l *Ledger) adopt(plan *actions.Plan) {
	l.Plan, l.Steps, l.After, l.Needs = plan, plan.Steps, nil, step.NeedsOf(plan.Sequence())
	l.Roll = newRoll(plan.Steps.Restarts.Turns)
	l.enlist(plan.Steps)
}

// Apply folds one more record in.
func (l *Ledger) Apply(r journal.Record) {
	l.Updated = r.At
	if r.Log != "" {
		l.Log = append(l.Log[max(0, len(l.Log)-logLength+1):], LogLine{r.At, r.Log})
	}
	l.applyCourse(r)
	l.Moves.stage(r.Moves, r.At)
	l.Leaders.stage(r.Leaders, r.At)
	l.Roll.apply(r.Roll)
	l.applySettings(r)
	l.Unregistered = append(l.Unregistered, r.Unregistered...)
	if r.Afterwards != "" && !slices.Contains(l.Afterwards, r.Afterwards) {
		l.Afterwards = append(l.Afterwards, r.Afterwards)
	}
	l.Unproven = cmp.Or(r.Unproven, l.Unproven)
	if r.End != nil {
		l.End, l.EndedAt = *r.End, r.At
		l.Moves.cancelWaiting() // a job that has failed leaves some
		l.Leaders.cancelWaiting()
	}
}

func (l *Ledger) applyCourse(r journal.Record) {
	if o := r.Order; o != nil {
		if o.AutoThrottle && !l.Pace.Auto {
			l.RateBeforeAuto = cluster.Known(l.Pace.Throttle)
		}
		l.LastOrder, l.Paused, l.Pace = o.Number, o.Paused.Or(l.Paused), o.Over(l.Pace)
		l.ThrottleOrdered = l.ThrottleOrdered || o.ChangesThrottle()
		if o.Cancel != nil {
			l.Cancel, l.Paused = o.Cancel, false
		}
	}
	if r.ThrottleApplied {
		l.ThrottleOrdered, l.ThrottleMissed = false, r.ThrottleMissed
	}
	l.Pace.Throttle = cmp.Or(r.Throttle, l.Pace.Throttle)
	if r.Throttle > 0 || !l.Pace.Auto {
		l.RateBeforeAuto = cluster.Maybe[int64]{}
	}
	if r.Plan != nil {
		l.adopt(r.Plan)
	}
	if r.Cancel != nil {
		l.cancelledUnbegun = !l.Underway() && !l.Finished[journal.Uncordoned] && len(l.Overrides) == 0
		l.Steps, l.Cancelling, l.Unproven = *r.Cancel, true, ""
		clear(l.Finished)
		l.Moves.cancelWaiting()
		l.Leaders.cancelWaiting()
	}
	if r.Planned != nil {
		l.Steps.Borrowed = slices.Concat(l.Steps.Borrowed, r.Planned.Borrowed)
		l.enlist(*r.Planned)
	}
	if r.Finished != "" {
		l.Finished[r.Finished] = true
	}
	delete(l.Finished, r.Withdrawn)
}

func (l *Ledger) applySettings(r journal.Record) {
	for _, note := range r.Overrides {
		l.Overrides.Enter(note)
	}
	for _, key := range r.Restored {
		if o := l.Overrides[key]; o != nil {
			o.Restored = true
		}
	}
	for _, note := range r.Changed {
		if _, known := l.Changed[note.Key]; !known {
			l.Changed[note.Key] = note
		}
	}
}

func (l *Ledger) enlist(steps actions.Steps) {
	for _, move := range steps.Moves {
		l.Moves.put(move, l.Cancelling)
	}
	for _, id := range slices.Concat(steps.Elections, steps.UncleanElections, steps.Native.Recover) {
		l.Leaders.put(actions.Move{PartitionID: id}, false)
	}
	for _, transfer := range steps.Native.Transfers {
		l.Leaders.put(actions.Move{PartitionID: transfer.PartitionID}, false)
	}
}

// Rate is the throttle to apply, or zero for none. The rate at which an automatic one starts may be under the writes,
// so the earlier one stays until those are measured.
func (l *Ledger) Rate() int64 { return l.RateBeforeAuto.Or(l.Pace.Throttle) }

// Ended reports whether the journal has its end.
func (l *Ledger) Ended() bool { return l.End.Outcome != "" }

// Sequence lists the steps that the job is to take: its plan's, or its cancel's.
func (l *Ledger) Sequence() []step.Step {
	plan := actions.Plan{Request: l.Plan.Request, Steps: l.Steps}
	if l.Cancelling {
		plan.Request, plan.Steps.EndJob = actions.Request{Kind: actions.Cancel}, l.ID
	}
	return plan.Sequence()
}

// Draining lists the brokers that the plan sets out to empty.
func (l *Ledger) Draining() []cluster.BrokerID {
	steps := l.Plan.Steps
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(steps.Empty, steps.Cordon, steps.Native.Drain))))
}

// Undo is what cancel and rollback work from.
func (l *Ledger) Undo() *actions.Undo {
	undo := &actions.Undo{Job: l.ID, Moves: []actions.Move{}, Cordoned: l.Draining(), Roll: len(l.Roll.Nodes) > 0}
	if l.Finished[journal.ServerAsked] {
		undo.Native = l.Plan.Steps.Native
	}
	for _, dir := range l.Plan.Steps.EmptyDirs {
		undo.Dirs = append(undo.Dirs, dir.DirID)
	}
	for _, t := range l.Moves.All {
		if t.Sends > 0 {
			undo.Moves = append(undo.Moves, t.Sent)
		}
	}
	for _, key := range slices.SortedFunc(maps.Keys(l.Changed), override.Key.Compare) {
		if edit, ok := l.undoOf(key); ok {
			undo.Settings = append(undo.Settings, edit)
		}
	}
	return undo
}

// undoOf is the edit that undoes the plan's change of a setting, if it has made one.
func (l *Ledger) undoOf(key override.Key) (cluster.SettingChange, bool) {
	before := l.Changed[key].Before
	edit, partial := l.DirCordonEdit(key)
	if !partial {
		return key.Become(before), slices.ContainsFunc(l.Plan.Steps.Settings, func(c cluster.SettingChange) bool { return override.KeyOf(c) == key })
	}
	// The broker's other directories may have been cordoned or opened since.
	wasCordoned := slices.Contains(strings.Split(before.Value, ","), edit.Value)
	if edit.Edit == cluster.Subtract {
		edit.Edit = cluster.Append
		return edit, wasCordoned
	}
	edit.Edit = cluster.Subtract
	return edit, !wasCordoned
}

// DirCordonEdit returns the edit with which a rollback lifts or sets the cordon of one directory.
func (l *Ledger) DirCordonEdit(key override.Key) (cluster.SettingChange, bool) {
	for _, c := range l.Plan.Steps.Settings {
		if l.Plan.Request.Kind == actions.Rollback && override.KeyOf(c) == key && override.EditsDirCordon(c) {
			return c, true
		}
	}
	return cluster.SettingChange{}, false
}

// Underway reports whether the job may have moved anything.
func (l *Ledger) Underway() bool {
	return l.Cancelling || l.Finished[journal.ServerAsked] || l.Roll.Begun() || slices.ContainsFunc(l.Moves.All, func(t *Task) bool { return t.Sends > 0 })
}

// Incomplete reports a job that cannot meet its whole goal.
func (l *Ledger) Incomplete() bool { return l.Unproven != "" || len(l.Undone()) > 0 }

// Reasons lists the moves and elections at a stage, each with its note.
func (l *Ledger) Reasons(stage journal.Stage) []actions.Blocked {
	var list []actions.Blocked
	for _, t := range l.Moves.In(stage) {
		list = append(list, actions.Blocked{PartitionID: t.PartitionID, Reason: t.Note})
	}
	for _, t := range l.Leaders.In(stage) {
		if move := l.Moves.ByID[t.PartitionID]; move == nil || move.Stage != stage {
			list = append(list, actions.Blocked{PartitionID: t.PartitionID, Reason: t.Note})
		}
	}
	return list
}

// Undone lists what the job has given up, and what its plan left out and nothing has taken up since.
func (l *Ledger) Undone() []actions.Blocked {
	list := l.Reasons(journal.Undone)
	if l.Cancelling || l.Finished[journal.ProvenEmpty] {
		return list
	}
	for _, blocked := range l.Plan.Blocked {
		if l.Moves.ByID[blocked.PartitionID] == nil {
			list = append(list, blocked)
		}
	}
	return list
}
