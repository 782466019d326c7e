package ledger

import (
	"maps"
	"slices"

	"ballast/actions"
	"ballast/actions/job/internal/journal"
	"ballast/actions/job/internal/override"
	"ballast/cluster"
)

// Facts is what later jobs and checks need to know of a job.
type Facts struct {
	Exclusive  bool                  `json:"moves_data,omitempty"`
	Cancelling bool                  `json:"cancelling,omitempty"`
	LastOrder  int                   `json:"orders,omitempty"`
	After      string                `json:"after,omitempty"` // see Ledger.Awaited
	Open       []cluster.PartitionID `json:"open,omitempty"`
	Restarting []cluster.BrokerID    `json:"restarting,omitempty"`

	Leaving      []cluster.BrokerID                  `json:"leaving,omitempty"`
	Returned     []cluster.BrokerID                  `json:"returned,omitempty"`
	Unregistered []cluster.BrokerID                  `json:"unregistered,omitempty"`
	Demoted      map[cluster.BrokerID][]actions.Move `json:"demoted,omitempty"` // each reorder under one of its brokers
	Promoted     []cluster.BrokerID                  `json:"promoted,omitempty"`

	Lost     map[cluster.BrokerID][]cluster.PartitionID `json:"lost,omitempty"` // with a directory, and then dropped
	Repaired []cluster.BrokerID                         `json:"repaired,omitempty"`

	Unrestored []override.Note `json:"owed,omitempty"`    // once it has ended
	Settled    []override.Key  `json:"settled,omitempty"` // what earlier jobs left on these no longer holds
	Cordons    []override.Note `json:"cordons,omitempty"` // that it has set and not lifted
}

// Facts sums the job up.
func (l *Ledger) Facts() Facts {
	f := Facts{
		Exclusive: l.Needs.Exclusive, Cancelling: l.Cancel != nil, After: l.Awaited(),
		LastOrder: l.LastOrder, Open: IDs(l.Moves.In(journal.Open)), Unregistered: l.Unregistered,
	}
	f.Restarting = NodeIDs(l.Roll.In(journal.NodeAsked))
	l.brokerFacts(&f)
	f.Lost, f.Repaired = l.droppedLost(), l.Plan.Repaired
	for key, note := range l.Changed {
		if key.Name == cluster.CordonKey && l.Overrides[key] == nil {
			f.Cordons = append(f.Cordons, override.Note{Key: key, Before: note.Before})
		}
		if l.Finished[journal.SettingsChanged] || l.Finished[journal.Cordoned] {
			f.Settled = append(f.Settled, key)
		}
	}
	if l.Ended() {
		f.Settled = slices.AppendSeq(f.Settled, maps.Keys(l.Overrides))
		f.Unrestored = l.Overrides.PendingNotes()
	}
	return f
}

// Awaited names the job whose end and journal this rollback still needs to make its plan, or is "".
func (l *Ledger) Awaited() string {
	if l.After == nil || l.Ended() {
		return ""
	}
	return l.After.Job
}

func (l *Ledger) brokerFacts(f *Facts) {
	request, outcome := l.Plan.Request, l.End.Outcome
	if l.After != nil || outcome == journal.JobFailed && !l.Underway() && !l.Finished[journal.Uncordoned] {
		return
	}
	switch {
	case outcome == journal.JobCancelled && request.Kind == actions.Decommission:
		f.Returned = request.Brokers
	case request.Kind == actions.Decommission:
		f.Leaving = request.Brokers
	case l.cancelledUnbegun: // the brokers that it was to take back are still leaving
	case request.Kind == actions.Recommission:
		f.Returned = request.Brokers
	case request.Kind == actions.Promote && outcome == journal.JobDone:
		f.Promoted = request.Brokers
	case request.Kind == actions.Demote:
		f.Demoted = map[cluster.BrokerID][]actions.Move{}
		for _, id := range request.Brokers {
			f.Demoted[id] = nil
		}
		for _, move := range l.Undo().Moves {
			if i := slices.IndexFunc(move.From, func(id cluster.BrokerID) bool { return slices.Contains(request.Brokers, id) }); i >= 0 {
				f.Demoted[move.From[i]] = append(f.Demoted[move.From[i]], move)
			}
		}
	case request.Undo != nil:
		f.Returned = request.Undo.Cordoned
	}
}

// droppedLost lists, for each broker, the lost replicas that the job may have taken off it.
func (l *Ledger) droppedLost() (lost map[cluster.BrokerID][]cluster.PartitionID) {
	for _, t := range l.Moves.All {
		for _, id := range t.Sent.Lost {
			if lost == nil {
				lost = map[cluster.BrokerID][]cluster.PartitionID{}
			}
			lost[id] = append(lost[id], t.PartitionID)
		}
	}
	return lost
}

// Salvage returns the overrides that the sound records of a damaged journal leave in force.
func Salvage(records []journal.Record) []override.Note {
	l := Ledger{Overrides: override.Set{}, Changed: map[override.Key]override.Note{}}
	for _, r := range records {
		l.applySettings(r)
	}
	return l.Overrides.PendingNotes()
}
