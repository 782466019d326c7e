package job

import (
	"slices"
	"time"

	"ballast/actions"
	"ballast/actions/job/progress"
	"ballast/cluster"
)

// smallPartition is the size below which a copy takes less time than starting it does.
const smallPartition = 10 << 20

// task is one partition's move or election.
type task struct {
	actions.Move
	adding []cluster.BrokerID
	stage  Stage
	note   string
	since  time.Time // when it reached its stage

	sends int          // requests that may have applied
	sent  actions.Move // from where the job found the partition to where it last sent it
	tidy  bool         // it only puts the order back after a cancel

	sighting
}

// sighting is what a driver has seen of a task. None of it is journalled.
type sighting struct {
	amount progress.Amount
	seen   bool // the cluster has listed the move
	listed bool // its replicas are in the throttled lists

	trouble      string    // what is wrong, or looks so
	troubleSince time.Time // a reading can be stale, so trouble must last before anything follows from it
	retryAt      time.Time
	replanAt     time.Time
	stall        progress.Stall
	failures     int
}

func (t *task) active() bool { return t.stage == MoveWaiting || t.stage == MoveOpen }
func (t *task) copies() bool { return len(t.adding) > 0 }
func (t *task) small() bool  { return t.Size.Known && t.Size.Value < smallPartition }

// reorders reports a move that Kafka applies at once, and never lists.
func (t *task) reorders() bool { return !t.copies() && len(t.From) == len(t.To) }

// bytes is what the move copies, as last measured or else as planned.
func (t *task) bytes() cluster.Maybe[int64] {
	switch {
	case !t.copies():
		return cluster.Known(int64(0))
	case t.amount.Total.Known:
		return t.amount.Total
	}
	return cluster.Maybe[int64]{Value: t.Size.Value * int64(len(t.adding)), Known: t.Size.Known}
}

// troubled notes trouble of a kind, and returns how long it has lasted.
func (t *task) troubled(kind string) time.Duration {
	if t.trouble != kind {
		t.trouble, t.troubleSince, t.replanAt = kind, time.Now(), time.Time{}
	}
	return time.Since(t.troubleSince)
}

func (t *task) calm() { t.trouble, t.replanAt, t.retryAt = "", time.Time{}, time.Time{} }

// roster holds tasks, one for each partition.
type roster struct {
	all   []*task
	byID  map[cluster.PartitionID]*task
	ended []*task // the latest, oldest first
}

// shown is how many waiting moves a status lists, and how many that have ended.
const shown = 200

// put adds a move, or replaces the partition's earlier one.
func (r *roster) put(move actions.Move, tidy bool) {
	t := r.byID[move.PartitionID]
	if t == nil {
		if r.byID == nil {
			r.byID = map[cluster.PartitionID]*task{}
		}
		t = &task{}
		r.all, r.byID[move.PartitionID] = append(r.all, t), t
	} else {
		r.ended = slices.DeleteFunc(r.ended, func(e *task) bool { return e == t })
	}
	if t.TopicUID != move.TopicUID {
		t.sends = 0 // what was sent concerned a topic that is gone
	}
	*t = task{Move: move, adding: move.Adding(), stage: MoveWaiting, sends: t.sends, sent: t.sent, tidy: tidy}
}

func (r *roster) stage(s *staging, at time.Time) {
	if s == nil {
		return
	}
	for _, id := range s.Partitions {
		t := r.byID[id]
		if t == nil {
			continue
		}
		t.stage, t.note, t.since = s.Stage, s.Note, at
		t.calm()
		t.seen, t.stall = false, progress.Stall{}
		t.countSend(s)
		if !t.active() {
			if t.tidy && t.stage == MoveDone {
				t.stage = MoveCancelled
			}
			r.ended = append(r.ended[max(0, len(r.ended)-shown+1):], t)
		}
	}
}

func (t *task) countSend(s *staging) {
	switch {
	case t.tidy:
	case s.Rejected:
		t.sends--
	case s.Stage == MoveOpen:
		from := t.From
		if t.sends > 0 {
			from = t.sent.From
		}
		t.sends, t.sent = t.sends+1, t.Move
		t.sent.From = from
	}
}

func (r *roster) cancelWaiting() {
	for _, t := range r.in(MoveWaiting) {
		t.stage, t.note, t.stall = MoveCancelled, "", progress.Stall{}
	}
}

// in lists the tasks at a stage.
func (r *roster) in(stage Stage) []*task {
	var tasks []*task
	for _, t := range r.all {
		if t.stage == stage {
			tasks = append(tasks, t)
		}
	}
	return tasks
}

func (r *roster) count() Counts {
	c := Counts{Total: len(r.all)}
	for _, t := range r.all {
		switch t.stage {
		case MoveWaiting:
			c.Waiting++
		case MoveOpen:
			c.Open++
		case MoveDone:
			c.Done++
		case MoveSkipped:
			c.Skipped++
		case MoveUndone:
			c.Undone++
		case MoveCancelled:
			c.Cancelled++
		}
	}
	return c
}

func idsOf(tasks []*task) []cluster.PartitionID {
	ids := make([]cluster.PartitionID, len(tasks))
	for i, t := range tasks {
		ids[i] = t.PartitionID
	}
	return ids
}

// topicsOf is never nil, which in a query would mean every topic.
func topicsOf(ids []cluster.PartitionID) []string {
	topics := make([]string, len(ids))
	for i, id := range ids {
		topics[i] = id.Topic
	}
	slices.Sort(topics)
	return slices.Compact(topics)
}

func sameSet(a, b []cluster.BrokerID) bool {
	return len(a) == len(b) && len(cluster.Without(a, b...)) == 0
}
