package job

import (
	"maps"
	"slices"
	"strings"

	"ballast/actions"
	"ballast/actions/job/internal/journal"
	"ballast/actions/job/internal/ledger"
	"ballast/actions/job/internal/override"
	"ballast/cluster"
)

// Record is the whole of what a job was confirmed with and has done, with nothing left out.
type Record struct {
	Checks    []actions.Check   `json:"checks"` // as they stood when the job was confirmed
	Accepted  []actions.Risk    `json:"accepted"`
	Steps     []string          `json:"steps"`
	Moves     []RecordedMove    `json:"moves"`
	Elections []RecordedMove    `json:"elections"` // these have no replicas
	Settings  []RecordedSetting `json:"settings"`
	Log       []Entry           `json:"log"`
}

// RecordedMove is one partition's move or election.
type RecordedMove struct {
	cluster.PartitionID
	From  []cluster.BrokerID `json:"from,omitempty"`
	To    []cluster.BrokerID `json:"to,omitempty"`
	Stage Stage              `json:"stage"`
	Note  string             `json:"note,omitempty"`
}

// RecordedSetting is a setting that a job has set out to change. An unknown value is one that is inherited.
type RecordedSetting struct {
	Resource cluster.Resource      `json:"resource"`
	Name     string                `json:"name"`
	Before   cluster.Maybe[string] `json:"before"`
	// Written holds each value in turn, or the items that were added to a list. It is empty if the setting was removed.
	Written   []string `json:"written"`
	Temporary bool     `json:"temporary"`
	Restored  bool     `json:"restored"` // a temporary one has been dealt with
}

// Old words the earlier value.
func (s RecordedSetting) Old() string {
	if s.Before == cluster.Known("") {
		return "empty"
	}
	return s.Before.Or("inherited")
}

// New words what was written.
func (s RecordedSetting) New() string {
	switch {
	case len(s.Written) == 0:
		return "inherited"
	case s.Temporary && override.Key{Name: s.Name}.IsList():
		return strings.Join(s.Written, ",")
	}
	return strings.Join(s.Written, ", then ")
}

// Standing says whether the change stays.
func (s RecordedSetting) Standing() string {
	switch {
	case s.Restored:
		return "put back"
	case s.Temporary:
		return "to be put back"
	}
	return "stays"
}

// Record returns the full record of a job.
func (s *Store) Record(clusterID, id string) (*Record, error) {
	e, err := s.findSound(clusterID, id)
	if err != nil {
		return nil, s.spelled(err)
	}
	records, err := e.records()
	if err != nil {
		return nil, s.spelled(err)
	}
	l := ledger.Replay(records)
	r := &Record{
		Checks: l.Plan.Checks, Accepted: append([]actions.Risk{}, l.Plan.Request.Accept...), Steps: append([]string{}, l.Plan.DescribeSteps()...),
		Moves: recordedMoves(l.Moves.All), Elections: recordedMoves(l.Leaders.All), Settings: recordedSettings(l, records), Log: []Entry{},
	}
	if l.Cancel != nil {
		r.Accepted = slices.Compact(slices.Sorted(slices.Values(append(r.Accepted, l.Cancel.Accept...))))
	}
	for _, record := range records {
		if record.Log != "" {
			r.Log = append(r.Log, Entry{record.At, record.Log})
		}
	}
	return r, nil
}

// records returns a journal that starts with a plan.
func (e *entry) records() ([]journal.Record, error) {
	if e.remote {
		records, _, err := unpackJournal(e.dir, e.shared)
		return records, err
	}
	records, _, err := readJournal(e.dir)
	return records, err
}

func recordedMoves(tasks []*ledger.Task) []RecordedMove {
	moves := make([]RecordedMove, len(tasks))
	for i, t := range tasks {
		move := t.Move
		if t.Sends > 0 { // from where the job found it, though it may have been planned again since
			move = t.Sent
		}
		moves[i] = RecordedMove{t.PartitionID, move.From, move.To, Stage(t.Stage), t.Note}
	}
	slices.SortFunc(moves, func(a, b RecordedMove) int { return a.Compare(b.PartitionID) })
	return moves
}

func recordedSettings(l *ledger.Ledger, records []journal.Record) []RecordedSetting {
	settings, seen := map[override.Key]*RecordedSetting{}, map[override.Key]map[string]bool{}
	for _, record := range records {
		for _, note := range slices.Concat(record.Changed, record.Overrides) {
			s := settings[note.Key]
			if s == nil {
				s = &RecordedSetting{Resource: note.Resource, Name: note.Name, Before: note.Before, Written: []string{}}
				settings[note.Key], seen[note.Key] = s, map[string]bool{"": true}
			}
			for _, value := range note.Written {
				if !seen[note.Key][value] {
					s.Written, seen[note.Key][value] = append(s.Written, value), true
				}
			}
		}
	}
	list := []RecordedSetting{}
	for _, key := range slices.SortedFunc(maps.Keys(settings), override.Key.Compare) {
		if o := l.Overrides[key]; o != nil {
			settings[key].Temporary, settings[key].Restored = true, o.Restored
		}
		list = append(list, *settings[key])
	}
	return list
}
