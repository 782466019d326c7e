package actions

import (
	"fmt"
	"slices"

	"ballast/actions/internal/step"
	"ballast/cluster"
	"ballast/cluster/units"
)

// Changes says in sentences what keeps the saved plan from running, and is empty if nothing does. It takes what
// Reconfirm has returned for the plan, and puts before that what has happened to the cluster.
func (saved *SavedPlan) Changes(s *cluster.Snapshot, now *Plan, objections []string) []string {
	settings := saved.Plan.SettingChanges(now)
	if len(objections)+len(settings) == 0 {
		return nil
	}
	return slices.Concat(saved.brokerChanges(s), saved.partitionChanges(s, now), settings, objections, saved.stepChanges(now))
}

// Is reports whether a job's plan is the one that was reviewed: for that cluster, with those steps, risks and leeway.
func (saved *SavedPlan) Is(other *Plan) bool {
	own := saved.Plan
	return own.ClusterID == other.ClusterID && sameSteps(own, other) && own.Request.Allows(other.Request) && other.Request.Allows(own.Request)
}

func (saved *SavedPlan) brokerChanges(s *cluster.Snapshot) []string {
	var changes []string
	add := func(format string, args ...any) { changes = append(changes, fmt.Sprintf(format, args...)) }
	for _, was := range saved.Brokers {
		switch b := s.Broker(was.ID); {
		case b == nil:
			add("Broker %d is no longer in the cluster.", was.ID)
		case was.Running && !b.Alive:
			add("Broker %d has stopped.", was.ID)
		case !was.Running && b.Alive:
			add("Broker %d has started.", was.ID)
		case b.Alive && b.Rack != was.Rack:
			add("Broker %d was in rack %q, and is now in rack %q.", was.ID, was.Rack, b.Rack)
		}
	}
	for _, b := range brokerStates(s) {
		if !slices.ContainsFunc(saved.Brokers, func(was BrokerState) bool { return was.ID == b.ID }) {
			add("Broker %d is new.", b.ID)
		}
	}
	return changes
}

func (saved *SavedPlan) partitionChanges(s *cluster.Snapshot, now *Plan) []string {
	var gone, recreated, added []cluster.PartitionID
	var moved []string
	planned := make(map[cluster.PartitionID]bool, len(saved.Plan.Steps.Moves))
	for _, m := range saved.Plan.Steps.Moves {
		planned[m.PartitionID] = true
		switch t, part := s.Partition(m.PartitionID); {
		case part == nil:
			gone = append(gone, m.PartitionID)
		case t.UID != m.TopicUID && t.UID != "" && m.TopicUID != "":
			recreated = append(recreated, m.PartitionID)
		case !slices.Equal(part.Replicas, m.From):
			moved = append(moved, fmt.Sprintf("%s ([%s] then, [%s] now)", m.PartitionID, cluster.JoinIDs(m.From), cluster.JoinIDs(part.Replicas)))
		}
	}
	for _, m := range now.Steps.Moves {
		if !planned[m.PartitionID] {
			added = append(added, m.PartitionID)
		}
	}
	return slices.Concat(
		listing(gone, "no longer exists", "no longer exist"),
		listing(recreated, "belongs to a topic that was created again", "belong to topics that were created again"),
		listing(moved, "has other replicas", "have other replicas"),
		listing(added, "would now be moved too", "would now be moved too"))
}

// listing is one sentence about some partitions, or none if there are none.
func listing[T any](partitions []T, one, several string) []string {
	if len(partitions) == 0 {
		return nil
	}
	return []string{fmt.Sprintf("%s %s: %s.", units.Count(len(partitions), "partition"), agree(len(partitions), one, several), step.Few(partitions))}
}

// SettingChanges lists the settings that a newer plan would overwrite, although they no longer have the value that
// this one showed, or cannot be read any more.
func (p *Plan) SettingChanges(now *Plan) []string {
	before := make(map[cluster.SettingChange]SettingPreview, len(p.Preview.Settings))
	for _, row := range p.Preview.Settings {
		before[row.SettingChange] = row
	}
	var changes []string
	for _, row := range now.Preview.Settings {
		switch was := before[row.SettingChange]; {
		case !was.Before.Known:
		case !row.Before.Known:
			changes = append(changes, fmt.Sprintf("The %s of %s was %s, and cannot be read now.", row.Name, row.Resource, was.Old()))
		case was.Old() != row.Old():
			changes = append(changes, fmt.Sprintf("The %s of %s was %s, and is now %s.", row.Name, row.Resource, was.Old(), row.Old()))
		}
	}
	return changes
}

func (saved *SavedPlan) stepChanges(now *Plan) []string {
	if now.Refused() || now.Idle() {
		return nil
	}
	var changes []string
	was, is := saved.Plan.DescribeSteps(), now.DescribeSteps()
	for _, line := range was {
		if !slices.Contains(is, line) {
			changes = append(changes, "Only in the saved plan: "+sentence(line))
		}
	}
	for _, line := range is {
		if !slices.Contains(was, line) {
			changes = append(changes, "Only in a new plan: "+sentence(line))
		}
	}
	return changes
}
