package ledger

import (
	"slices"
	"time"

	"ballast/actions"
	"ballast/actions/job/internal/journal"
	"ballast/actions/job/progress"
	"ballast/cluster"
)

// Shown is how many waiting moves a status lists, and how many that have ended.
const Shown = 200

// Roster holds tasks, one for each partition.
type Roster struct {
	All   []*Task
	ByID  map[cluster.PartitionID]*Task
	Ended []*Task // the latest, oldest first
}

// Counts counts tasks by stage.
type Counts struct{ Total, Waiting, Open, Done, Skipped, Undone, Cancelled int }

// put adds a move, or replaces the partition's earlier one.
func (r *Roster) put(move actions.Move, restoresOrder bool) {
	t := r.ByID[move.PartitionID]
	if t == nil {
		if r.ByID == nil {
			r.ByID = map[cluster.PartitionID]*Task{}
		}
		t = &Task{}
		r.All, r.ByID[move.PartitionID] = append(r.All, t), t
	} else {
		r.Ended = slices.DeleteFunc(r.Ended, func(e *Task) bool { return e == t })
	}
	if t.TopicUID != move.TopicUID {
		t.Sends = 0 // what was sent concerned a topic that is gone
	}
	*t = Task{Move: move, Added: move.Adding(), Stage: journal.Waiting, Sends: t.Sends, Sent: t.Sent, RestoresOrder: restoresOrder}
}

func (r *Roster) stage(s *journal.Staging, at time.Time) {
	if s == nil {
		return
	}
	for _, id := range s.Partitions {
		t := r.ByID[id]
		if t == nil {
			continue
		}
		t.Stage, t.Note, t.Since = s.Stage, s.Note, at
		t.ClearProblem()
		t.Listed, t.Acknowledged, t.Stall = false, false, progress.Stall{}
		t.countSend(s)
		if !t.Active() {
			if t.RestoresOrder && t.Stage == journal.Done {
				t.Stage = journal.Cancelled
			}
			r.Ended = append(r.Ended[max(0, len(r.Ended)-Shown+1):], t)
		}
	}
}

func (r *Roster) cancelWaiting() {
	for _, t := range r.In(journal.Waiting) {
		t.Stage, t.Note, t.Stall = journal.Cancelled, "", progress.Stall{}
	}
}

// In lists the tasks at a stage.
func (r *Roster) In(stage journal.Stage) []*Task {
	var tasks []*Task
	for _, t := range r.All {
		if t.Stage == stage {
			tasks = append(tasks, t)
		}
	}
	return tasks
}

// Count counts the tasks at each stage.
func (r *Roster) Count() Counts {
	c := Counts{Total: len(r.All)}
	for _, t := range r.All {
		switch t.Stage {
		case journal.Waiting:
			c.Waiting++
		case journal.Open:
			c.Open++
		case journal.Done:
			c.Done++
		case journal.Skipped:
			c.Skipped++
		case journal.Undone:
			c.Undone++
		case journal.Cancelled:
			c.Cancelled++
		}
	}
	return c
}

// Bytes sums up the moves that are made or still to be made.
func (r *Roster) Bytes() (copied, total cluster.Maybe[int64]) {
	copied, total = cluster.Known(int64(0)), cluster.Known(int64(0))
	for _, t := range r.All {
		if t.Active() || t.Stage == journal.Done {
			amount := t.Progress()
			copied, total = progress.Sum(copied, amount.Copied), progress.Sum(total, amount.Total)
		}
	}
	return copied, total
}
