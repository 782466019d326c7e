package machine

import (
	"slices"

	"ballast/actions"
	"ballast/actions/internal/step"
	"ballast/actions/job/internal/journal"
	"ballast/actions/job/internal/ledger"
	"ballast/cluster"
)

// replan puts the job's request to the planner again.
func replan(j *job, snap *cluster.Snapshot, memory ledger.Memory, request actions.Request) (*actions.Plan, error) {
	request.Pace = j.Pace
	plan, err := actions.Replan(withPlannedRates(j, snap), memory.History(), request)
	if err != nil {
		return nil, Errorf(errFatal, "planning again: %v", err)
	}
	return plan, nil
}

// withPlannedRates gives partitions the write rates that their moves were planned with. A new plan would otherwise
// choose the very room that the check before each move finds too small.
func withPlannedRates(j *job, snap *cluster.Snapshot) *cluster.Snapshot {
	if !slices.ContainsFunc(j.Moves.All, func(t *ledger.Task) bool { return t.WriteRate > 0 }) {
		return snap
	}
	snap = snap.Clone()
	for _, t := range j.Moves.All {
		if _, p := snap.Partition(t.PartitionID); p != nil && !p.WriteRate.Known && t.WriteRate > 0 {
			p.WriteRate = cluster.Known(t.WriteRate)
		}
	}
	return snap
}

// narrowed limits a selection of named topics to these. A sweep stays as it is, since only named topics may lose
// replicas without the operator's leave.
func narrowed(selection actions.Selection, topics []string) actions.Selection {
	if len(selection.Topics) > 0 && !selection.All && selection.Match == "" {
		return actions.Selection{Topics: topics}
	}
	return selection
}

func blockedReasons(plan *actions.Plan) map[cluster.PartitionID]string {
	reasons := make(map[cluster.PartitionID]string, len(plan.Blocked))
	for _, b := range plan.Blocked {
		reasons[b.PartitionID] = b.Reason
	}
	return reasons
}

// adopt adds some of a new plan's moves to the job, with the elections and overrides that go with them.
func adopt(j *job, plan *actions.Plan, moves []actions.Move, why string) {
	if len(moves) == 0 {
		return
	}
	ids, topics := map[cluster.PartitionID]bool{}, map[string]bool{}
	var shown []*ledger.Task
	for _, move := range moves {
		ids[move.PartitionID], topics[move.Topic] = true, true
		shown = append(shown, &ledger.Task{Move: move})
	}
	j.record(journal.Record{Log: why + step.Few(shown), Planned: &actions.Steps{
		Moves:     moves,
		Elections: slices.DeleteFunc(slices.Clone(plan.Steps.Elections), func(id cluster.PartitionID) bool { return !ids[id] }),
		Borrowed:  slices.DeleteFunc(slices.Clone(plan.Steps.Borrowed), func(c cluster.SettingChange) bool { return !topics[c.Resource.Topic] }),
	}})
	j.view.Queue = nil
}

// leaveUndone puts on record a partition that the job has found, and for which it has no move.
func leaveUndone(j *job, t *cluster.Topic, p *cluster.Partition, reason string) {
	id := t.IDOf(p)
	j.record(journal.Record{
		Planned: &actions.Steps{Moves: []actions.Move{{PartitionID: id, TopicUID: t.UID, From: p.Replicas, To: p.Replicas}}},
		Moves:   &journal.Staging{Stage: journal.Undone, Note: cluster.Plain(reason), Partitions: []cluster.PartitionID{id}},
	})
}
