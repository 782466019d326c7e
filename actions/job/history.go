package job

import (
	"maps"
	"slices"

	"ballast/actions"
	"ballast/actions/job/internal/loan"
	"ballast/cluster"
)

// facts is what later jobs and checks need to know of a job.
type facts struct {
	MovesData  bool                  `json:"moves_data,omitempty"`
	Cancelling bool                  `json:"cancelling,omitempty"`
	Orders     int                   `json:"orders,omitempty"`
	Open       []cluster.PartitionID `json:"open,omitempty"`

	Leaving      []cluster.BrokerID                  `json:"leaving,omitempty"`
	Returned     []cluster.BrokerID                  `json:"returned,omitempty"`
	Unregistered []cluster.BrokerID                  `json:"unregistered,omitempty"`
	Demoted      map[cluster.BrokerID][]actions.Move `json:"demoted,omitempty"`
	Promoted     []cluster.BrokerID                  `json:"promoted,omitempty"`

	Owed    []loan.Note `json:"owed,omitempty"`    // once it has ended
	Settled []loan.Key  `json:"settled,omitempty"` // what earlier jobs owed on these no longer holds
	Cordons []loan.Note `json:"cordons,omitempty"` // that it has set and not lifted
}

func (l *ledger) facts() facts {
	f := facts{
		MovesData: l.Plan.MovesData(), Cancelling: l.cancel != nil,
		Orders: l.orders, Open: idsOf(l.moves.in(MoveOpen)), Unregistered: l.unregistered,
	}
	l.brokerFacts(&f)
	for key, before := range l.changed {
		if key.Name == cluster.CordonKey && l.loans[key] == nil {
			f.Cordons = append(f.Cordons, loan.Note{Key: key, Before: before})
		}
		if l.finished[stepSettings] || l.finished[stepCordon] {
			f.Settled = append(f.Settled, key)
		}
	}
	if l.state().Ended() {
		f.Settled = slices.AppendSeq(f.Settled, maps.Keys(l.loans))
		for _, owed := range l.loans.Owed() {
			f.Owed = append(f.Owed, owed.Note())
		}
	}
	return f
}

func (l *ledger) brokerFacts(f *facts) {
	request, state := l.Plan.Request, l.state()
	if state == Failed && !l.underway() && !l.finished[stepUncordon] {
		return
	}
	switch {
	case state == Cancelled && request.Kind == actions.Decommission:
		f.Returned = request.Brokers
	case request.Kind == actions.Decommission:
		f.Leaving = request.Brokers
	case request.Kind == actions.Recommission:
		f.Returned = request.Brokers
	case request.Kind == actions.Promote && state == Done:
		f.Promoted = request.Brokers
	case request.Kind == actions.Demote:
		f.Demoted = map[cluster.BrokerID][]actions.Move{}
		for _, move := range l.undo().Moves {
			if i := slices.IndexFunc(move.From, func(id cluster.BrokerID) bool { return slices.Contains(request.Brokers, id) }); i >= 0 {
				f.Demoted[move.From[i]] = append(f.Demoted[move.From[i]], move)
			}
		}
	case request.Undo != nil:
		f.Returned = request.Undo.Cordoned
	}
}

// History returns what the journals know of a cluster. It reads only files that have changed since the last call.
func (s *Store) History(clusterID string) (actions.History, error) {
	entries, err := s.entries(clusterID)
	var h actions.History
	for _, e := range slices.Backward(entries) {
		f := e.Facts
		h.Leaving = append(cluster.Without(h.Leaving, slices.Concat(f.Returned, f.Leaving)...), f.Leaving...)
		h.Unregistered = append(cluster.Without(h.Unregistered, slices.Concat(f.Returned, f.Unregistered)...), f.Unregistered...)
		for _, id := range f.Promoted {
			delete(h.Demoted, id)
		}
		for id, moves := range f.Demoted {
			if h.Demoted == nil {
				h.Demoted = map[cluster.BrokerID][]actions.Move{}
			}
			h.Demoted[id] = latest(h.Demoted[id], moves)
		}
		if e.movingData() {
			h.Unfinished = &actions.UnfinishedJob{ID: e.Status.ID, Title: e.Status.Title, Moves: f.Open, Draining: f.Leaving, Undriven: !e.driven}
		}
	}
	slices.Sort(h.Leaving)
	for _, note := range owed(entries) {
		h.Unrestored = append(h.Unrestored, note.Become(note.Before))
		debtor := entries[slices.IndexFunc(entries, func(e *entry) bool { return e.owes(note.Key) })].Status.ID
		if !slices.Contains(h.Owing, debtor) {
			h.Owing = append(h.Owing, debtor)
		}
	}
	return h, err
}

// latest joins two lists of moves. The later one wins for a partition that is in both.
func latest(earlier, later []actions.Move) []actions.Move {
	replaced := make(map[cluster.PartitionID]bool, len(later))
	for _, move := range later {
		replaced[move.PartitionID] = true
	}
	return append(slices.DeleteFunc(slices.Clone(earlier), func(m actions.Move) bool { return replaced[m.PartitionID] }), later...)
}

// owed lists the settings that jobs could not put back, and that no later job has dealt with.
func owed(newestFirst []*entry) []loan.Note {
	notes := map[loan.Key]loan.Note{}
	for _, e := range slices.Backward(newestFirst) {
		for _, key := range e.Facts.Settled {
			delete(notes, key)
		}
		for _, note := range e.Facts.Owed {
			notes[note.Key] = note
		}
	}
	return slices.SortedFunc(maps.Values(notes), func(a, b loan.Note) int { return a.Compare(b.Key) })
}

func (e *entry) owes(key loan.Key) bool {
	return slices.ContainsFunc(e.Facts.Owed, func(n loan.Note) bool { return n.Key == key })
}

// earlierCordon reports whether a job's cordon is still on a broker, and what that replaced.
func earlierCordon(newestFirst []*entry, key loan.Key) (before loan.Value, cordoned bool) {
	for _, e := range newestFirst {
		if i := slices.IndexFunc(e.Facts.Owed, func(n loan.Note) bool { return n.Key == key }); i >= 0 {
			return e.Facts.Owed[i].Before, true
		}
		if i := slices.IndexFunc(e.Facts.Cordons, func(n loan.Note) bool { return n.Key == key }); i >= 0 {
			return e.Facts.Cordons[i].Before, true
		}
		if slices.Contains(e.Facts.Settled, key) {
			break
		}
	}
	return loan.Value{}, false
}
