package job

import (
	"fmt"
	"slices"

	"ballast/actions"
	"ballast/actions/job/progress"
	"ballast/cluster"
	"ballast/cluster/units"
)

// status is the job as the ledger has it. The queue is the order in which the waiting moves will be sent.
func (l *ledger) status(queue []*task) *Status {
	s := &Status{
		ID: l.ID, State: l.state(), ClusterID: l.Plan.ClusterID, Title: l.Plan.Title, Kind: l.Plan.Request.Kind,
		By: l.By, Started: l.started, Updated: l.updated, Ended: l.ended, Pace: l.pace, ServerPaced: l.serverPaced(),
		Partitions: l.moves.count(), Moves: l.listMoves(queue), Error: l.end.Error,
		Skipped: l.reasons(MoveSkipped), Undone: l.undone(), Log: slices.Clone(l.log),
	}
	if s.Partitions.Total == 0 {
		s.Partitions = l.leaders.count()
	}
	s.Copied, s.Total = l.bytes()
	for _, t := range l.moves.all {
		if t.stall.Cause != "" {
			s.Stalls = progress.Tally(s.Stalls, t.stall, t.PartitionID)
		}
	}
	if s.State.Ended() {
		l.conclude(s)
	}
	return s
}

func (l *ledger) state() State {
	switch {
	case l.end.State != "":
		return l.end.State
	case l.paused:
		return Paused
	case l.cancel != nil:
		return Cancelling
	}
	return Running
}

func (l *ledger) bytes() (copied, total cluster.Maybe[int64]) {
	copied, total = cluster.Known(int64(0)), cluster.Known(int64(0))
	for _, t := range l.moves.all {
		if t.active() || t.stage == MoveDone {
			amount := t.progress()
			copied, total = progress.Sum(copied, amount.Copied), progress.Sum(total, amount.Total)
		}
	}
	return copied, total
}

func (t *task) progress() progress.Amount {
	amount := progress.Amount{Copied: cluster.Known(int64(0)), Total: t.bytes()}
	switch {
	case t.stage == MoveDone:
		amount.Copied = amount.Total
	case t.stage != MoveOpen:
	case t.amount.Copied.Known:
		amount.Copied, amount.Rate, amount.Left = t.amount.Copied, t.amount.Rate, t.amount.Left
	case !amount.Total.Known:
		amount.Copied = amount.Total
	}
	return amount
}

func (l *ledger) listMoves(queue []*task) []MoveStatus {
	tasks := l.moves.in(MoveOpen)
	limit := len(tasks) + shown
	for _, t := range queue {
		if len(tasks) == limit {
			break
		}
		if t.stage == MoveWaiting {
			tasks = append(tasks, t)
		}
	}
	for _, t := range slices.Backward(l.moves.ended) {
		tasks = append(tasks, t)
	}
	moves := make([]MoveStatus, len(tasks))
	for i, t := range tasks {
		move := progress.Move{PartitionID: t.PartitionID, From: t.From, To: t.To, Amount: t.progress(), Stalled: t.stall.Cause}
		moves[i] = MoveStatus{Move: move, Stage: t.stage, Note: t.note}
	}
	return moves
}

func (l *ledger) reasons(stage Stage) []actions.Blocked {
	var list []actions.Blocked
	for _, t := range l.moves.in(stage) {
		list = append(list, actions.Blocked{PartitionID: t.PartitionID, Reason: t.note})
	}
	for _, t := range l.leaders.in(stage) {
		if move := l.moves.byID[t.PartitionID]; move == nil || move.stage != stage {
			list = append(list, actions.Blocked{PartitionID: t.PartitionID, Reason: t.note})
		}
	}
	return list
}

// undone lists what the job has given up, and what its plan left out and nothing has taken up since.
func (l *ledger) undone() []actions.Blocked {
	list := l.reasons(MoveUndone)
	if l.cancelling || l.finished[stepProof] {
		return list
	}
	for _, blocked := range l.Plan.Blocked {
		if l.moves.byID[blocked.PartitionID] == nil {
			list = append(list, blocked)
		}
	}
	return list
}

// conclude says how the job ended, and what it leaves to the operator.
func (l *ledger) conclude(s *Status) {
	s.Stalls = nil
	switch s.State {
	case Done:
		s.Phase, s.Afterwards = "done", slices.Clone(l.Plan.Afterwards)
	case Partial:
		if s.Phase = "done, except for " + units.Count(len(s.Undone), "partition"); s.Error != "" {
			s.Phase = "not complete"
		}
	case Cancelled:
		s.Phase = "cancelled"
		if s.Partitions.Done > 0 && len(l.moves.all) > 0 {
			s.Afterwards = []string{fmt.Sprintf("%s had already moved: `ballast jobs rollback %s` undoes that.",
				units.Count(s.Partitions.Done, "partition"), l.ID)}
		}
	default:
		s.Phase = "failed"
	}
	s.Afterwards = append(s.Afterwards, l.afterwards...)
	var where []string
	for _, owed := range l.loans.Owed() {
		s.Unrestored = append(s.Unrestored, owed.Become(owed.Before))
		where = append(where, owed.Resource.String())
	}
	if len(where) > 0 {
		s.Afterwards = append(s.Afterwards, fmt.Sprintf("Settings of %s could not be put back: `ballast jobs resume %s` tries again.",
			few(slices.Compact(where)), l.ID))
	}
}

// outcome is the error that Run returns for a job that has ended.
func (s *Status) outcome(cancelling bool) error {
	switch {
	case s.State == Cancelled && cancelling, s.State == Done && !cancelling:
		return nil
	case s.State == Cancelled:
		return meaning(ErrCancelled, "job %s was cancelled", s.ID)
	case s.State == Failed || s.State == Damaged:
		return fmt.Errorf("job %s failed: %s", s.ID, s.Error)
	case s.Error != "" && !cancelling:
		return meaning(ErrIncomplete, "job %s is not complete: %s", s.ID, s.Error)
	case cancelling:
		return fmt.Errorf("job %s ended before it could be cancelled: `ballast jobs rollback %[1]s` undoes it", s.ID)
	}
	return meaning(ErrIncomplete, "job %s left %s undone: `ballast jobs show %[1]s` lists them", s.ID, units.Count(len(s.Undone), "partition"))
}
