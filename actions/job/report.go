package job

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"ballast/actions/internal/step"
	"ballast/actions/job/internal/journal"
	"ballast/actions/job/internal/ledger"
	"ballast/actions/job/internal/machine"
	"ballast/actions/job/internal/override"
	"ballast/actions/job/internal/suggest"
	"ballast/actions/job/progress"
	"ballast/cluster"
	"ballast/cluster/units"
)

// statusOf is the job as the ledger has it. The queue is the order in which the waiting moves will be sent, or nil.
func statusOf(l *ledger.Ledger, queue []*ledger.Task) *Status {
	s := &Status{
		ID: l.ID, State: stateOf(l), ClusterID: l.Plan.ClusterID, Title: l.Plan.Title, Kind: l.Plan.Request.Kind,
		By: l.By, Reason: l.Plan.Request.Reason, Started: l.Started, Updated: l.Updated, Ended: l.EndedAt, Pace: l.Pace, ServerPaced: l.Needs.ServerPaced,
		Partitions: Counts(l.Moves.Count()), Moves: listMoves(&l.Moves, queue), Error: l.End.Error,
		Skipped: l.Reasons(journal.Skipped), Undone: l.Undone(), Nodes: listNodes(&l.Roll, nil),
	}
	if s.Partitions.Total == 0 {
		s.Partitions = Counts(l.Leaders.Count())
	}
	s.Copied, s.Total = l.Moves.Bytes()
	for _, line := range l.Log {
		s.Log = append(s.Log, Entry(line))
	}
	if s.State.Ended() {
		s.conclude(l)
		return s
	}
	for _, t := range l.Moves.All {
		if t.Stall.Cause != "" {
			s.Stalls = progress.Tally(s.Stalls, t.Stall, t.PartitionID)
		}
	}
	return s
}

// liveStatus adds what only the job's driver knows.
func liveStatus(l *ledger.Ledger, view *machine.View) *Status {
	s := statusOf(l, view.Queue)
	s.Phase, s.Rate, s.Left, s.ThrottleInForce = view.Phase, view.Pacing.Rate, view.Pacing.Left, view.Throttle
	s.Nodes = listNodes(&l.Roll, view.Nodes)
	if view.Others != nil {
		s.Alongside = new(OtherMoves(*view.Others))
	}
	if p := view.Server; p != nil {
		s.Amount, s.Partitions, s.Moves, s.Stalls = p.Amount, Counts(p.Counts), nil, p.Stalls
		for _, move := range p.Moves {
			s.Moves = append(s.Moves, MoveStatus{Move: move, Stage: MoveOpen})
		}
		if len(view.Stalls()) > 0 {
			s.dropRates()
		}
	}
	if s.Stalls = slices.Concat(view.Stalls(), s.Stalls); len(s.Stalls) > 0 || l.Paused {
		s.Left = cluster.Maybe[time.Duration]{}
	}
	for i := range s.Moves {
		s.Moves[i].Amount = s.Moves[i].Within(s.Left)
	}
	switch {
	case !l.Paused:
	case len(s.Nodes) == 0:
		s.Phase = "paused: no new move is sent"
	case len(l.Roll.In(journal.NodeAsked, journal.NodeRestarted)) == 0:
		s.Phase = "paused: no further node is restarted"
	}
	return s
}

func stateOf(l *ledger.Ledger) State {
	switch {
	case l.Ended():
		return State(l.End.Outcome)
	case l.Paused:
		return Paused
	case l.Cancel != nil:
		return Cancelling
	}
	return Running
}

func listMoves(roster *ledger.Roster, queue []*ledger.Task) []MoveStatus {
	if queue == nil {
		queue = roster.All
	}
	tasks := roster.In(journal.Open)
	limit := len(tasks) + ledger.Shown
	for _, t := range queue {
		if len(tasks) == limit {
			break
		}
		if t.Stage == journal.Waiting {
			tasks = append(tasks, t)
		}
	}
	for _, t := range slices.Backward(roster.Ended) {
		tasks = append(tasks, t)
	}
	moves := make([]MoveStatus, len(tasks))
	for i, t := range tasks {
		move := progress.Move{PartitionID: t.PartitionID, From: t.From, To: t.To, Dirs: t.Dirs, Amount: t.Progress(), Stalled: t.Stall.Cause}
		moves[i] = MoveStatus{Move: move, Stage: Stage(t.Stage), Note: t.Note}
	}
	return moves
}

// conclude says how the job ended, and what it leaves to the operator.
func (s *Status) conclude(l *ledger.Ledger) {
	switch s.State {
	case Done:
		s.Phase, s.Afterwards = "done", slices.Clone(l.Plan.Afterwards)
	case Partial:
		if s.Phase = "done, except for " + units.Count(len(s.Undone), "partition"); s.Error != "" {
			s.Phase = "not complete"
		}
	case Cancelled:
		s.Phase = "cancelled"
		if s.Partitions.Done > 0 && len(l.Moves.All) > 0 {
			s.Afterwards = []string{fmt.Sprintf("%s had already moved: `ballast jobs rollback %s` undoes that.",
				units.Count(s.Partitions.Done, "partition"), l.ID)}
		}
		if l.After != nil {
			s.Afterwards = []string{fmt.Sprintf("Job %s may have been told to cancel already: `ballast jobs show %[1]s` tells how far it is.", l.After.Job)}
		}
	default:
		s.Phase = "failed"
	}
	s.Afterwards = append(s.Afterwards, l.Afterwards...)
	for _, o := range l.Overrides.Pending() {
		s.Unrestored = append(s.Unrestored, o.Become(o.Before))
	}
}

// markUndriven turns the status of an unfinished job into that of one which nobody drives, and so nobody measures.
func (s *Status) markUndriven() {
	if s.State != Paused {
		s.State = Interrupted
	}
	s.Phase, s.Driver = fmt.Sprintf("%s: `ballast jobs resume %s` carries on", s.State, s.ID), ""
	s.dropRates()
}

func (s *Status) markNotResponding(silence time.Duration) {
	s.dropRates()
	stall := progress.Explain(progress.DriverSilent, cluster.NoBroker)
	stall.Summary = s.Driver + " has not reported for " + units.Duration(silence)
	s.NotResponding, s.Phase, s.Stalls = true, "not responding: no new move is sent", []progress.Stall{stall}
}

// dropRates takes out all that is true only while it is being measured.
func (s *Status) dropRates() {
	s.Amount, s.Stalls, s.ThrottleInForce, s.Alongside = progress.Amount{Copied: s.Copied, Total: s.Total}, nil, nil, nil
	for i := range s.Nodes {
		n := &s.Nodes[i]
		n.Note, n.CatchUp = journal.Evidence(n.Evidence).Explain(), nil
	}
	for i := range s.Moves {
		move := &s.Moves[i]
		move.Amount, move.Stalled = progress.Amount{Copied: move.Copied, Total: move.Total}, ""
	}
}

const notPutBack = " could not be put back: "

// present returns a status as callers get it: its commands name the cluster, and given the memory of all jobs, it
// lists only those unrestored settings that nothing has dealt with since.
func (s *Store) present(stored *Status, memory *ledger.Memory) *Status {
	status := *stored
	if memory != nil && len(status.Unrestored) > 0 {
		outstanding := memory.Outstanding()
		status.Unrestored = slices.DeleteFunc(slices.Clone(status.Unrestored), func(c cluster.SettingChange) bool {
			return !slices.ContainsFunc(outstanding, func(l ledger.Leftover) bool { return l.Key == override.KeyOf(c) })
		})
	}
	// Older releases stored this line in the summary.
	status.Afterwards = slices.DeleteFunc(slices.Clone(status.Afterwards), func(line string) bool { return strings.Contains(line, notPutBack) })
	if len(status.Unrestored) > 0 && status.State != Damaged {
		where := make([]string, len(status.Unrestored))
		for i, c := range status.Unrestored {
			where[i] = c.Resource.String()
		}
		status.Afterwards = append(status.Afterwards, "Settings of "+step.Few(slices.Compact(where))+notPutBack+"`ballast jobs resume "+status.ID+"` tries again.")
	}
	status.Phase, status.Error, status.Stalls = suggest.For(s.target, status.Phase), suggest.For(s.target, status.Error), slices.Clone(status.Stalls)
	for i, line := range status.Afterwards {
		status.Afterwards[i] = suggest.For(s.target, line)
	}
	for i, stall := range status.Stalls {
		status.Stalls[i] = stall.For(s.target)
	}
	return &status
}

// outcome is the error that Run returns for a job that has ended.
func (s *Status) outcome(cancelling bool) error {
	switch {
	case s.State == Cancelled && s.Error != "":
		return errorf(ErrIncomplete, "job %s is cancelled, but %s", s.ID, s.Error)
	case s.State == Cancelled && cancelling, s.State == Done && !cancelling:
		return nil
	case s.State == Cancelled:
		return errorf(ErrCancelled, "job %s was cancelled", s.ID)
	case s.State == Failed || s.State == Damaged:
		return fmt.Errorf("job %s failed: %s", s.ID, s.Error)
	case s.Error != "" && !cancelling:
		return errorf(ErrIncomplete, "job %s is not complete: %s", s.ID, s.Error)
	case cancelling:
		return fmt.Errorf("job %s ended before it could be cancelled: `ballast jobs rollback %[1]s` undoes it", s.ID)
	}
	return errorf(ErrIncomplete, "job %s left %s undone: `ballast jobs show %[1]s` lists them", s.ID, units.Count(len(s.Undone), "partition"))
}
