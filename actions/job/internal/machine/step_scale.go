package machine

import (
	"cmp"
	"slices"

	"ballast/actions"
	"ballast/actions/internal/step"
	"ballast/cluster"
)

func (s *scheduler) ScaleNewPartitions(n step.ScaleNewPartitions) {
	s.add(scheduled{executor: &newPartitionScaler{s.job, n.RF}, whilePaused: true})
}

// newPartitionScaler finds partitions that were added to the job's topics while it ran. Kafka gives a new partition
// the RF of the topic's first, which may not have been scaled by then.
type newPartitionScaler struct {
	*job
	rf int
}

func (n *newPartitionScaler) round() next {
	n.view.Phase = "looking for new partitions"
	return n.read(reading{query: &cluster.Query{Topics: topicsOfTasks(n.Moves.All)}, moves: true}, func(s seen) next {
		if len(n.unscaled(s.snap)) == 0 {
			return finish()
		}
		return n.read(forPlanning(), n.plan)
	})
}

// unscaled lists the partitions of the job's topics that lack the RF, and of which the job has never heard.
func (n *newPartitionScaler) unscaled(snap *cluster.Snapshot) []cluster.PartitionID {
	uids, blocked := map[string]string{}, blockedReasons(n.Plan)
	for _, t := range n.Moves.All {
		uids[t.Topic] = t.TopicUID
	}
	var ids []cluster.PartitionID
	for t, p := range snap.Partitions() {
		uid, scaled := uids[t.Name]
		if id := t.IDOf(p); scaled && uid == t.UID && p.RF() != n.rf && n.Moves.ByID[id] == nil && blocked[id] == "" {
			ids = append(ids, id)
		}
	}
	return ids
}

func (n *newPartitionScaler) plan(s seen) next {
	ids := n.unscaled(s.snap)
	if len(ids) == 0 {
		return poll() // one of the two reads is stale
	}
	request := n.Plan.Request
	request.Select = narrowed(request.Select, topicsOf(ids))
	plan, err := replan(n.job, s.snap, s.memory, request)
	if err != nil {
		return fail(err)
	}
	moves := slices.DeleteFunc(slices.Clone(plan.Steps.Moves), func(m actions.Move) bool { return !slices.Contains(ids, m.PartitionID) })
	if len(moves) > 0 && !plan.Refused() {
		adopt(n.job, plan, moves, "new partitions are scaled too: ")
		return rewind()
	}
	reasons := blockedReasons(plan)
	for _, id := range ids {
		if reason := cmp.Or(reasons[id], Refusal(plan).Summary); reason != "" {
			t, p := s.snap.Partition(id)
			leaveUndone(n.job, t, p, reason)
		}
	}
	return finish()
}
