package actions

import (
	"bytes"
	"encoding/json"
	"regexp"
	"slices"
	"sync"

	"ballast/actions/placement"
	"ballast/cluster"
)

// Reconfirm checks a confirmed plan against the cluster as it is now. It returns the plan to go by, and in sentences
// what the operator has not agreed to: a refusal, a new warning, or other steps. With none of those, the plan is the
// confirmed one with fresh figures.
func Reconfirm(s *cluster.Snapshot, h History, confirmed *Plan) (*Plan, []string, error) {
	// Sizes drift all the time, and a new placement drifts with them, so the confirmed one is tried first.
	plan, err := prepare(&movePlanner{
		planner:   planner{s: s, h: h, r: confirmed.Request, confirmedPartitions: confirmed.Steps.AddPartitions},
		confirmed: confirmed.Steps.Moves,
	})
	if err != nil {
		return nil, nil, err
	}
	// An unfinished job goes on until it is cancelled, so the steps that undo it are never the same twice.
	chasing := confirmed.Steps.EndJob != "" && plan.Steps.EndJob != ""
	changes := differences(confirmed, plan, chasing)
	if len(changes) == 0 || len(confirmed.Steps.Moves) == 0 {
		return plan, changes, nil
	}
	if plan, err = Prepare(s, h, confirmed.Request); err != nil {
		return nil, nil, err
	}
	return plan, differences(confirmed, plan, chasing), nil
}

// keepConfirmed gives a new placement the targets that the operator confirmed, where the partitions are as they were.
func (p *movePlanner) keepConfirmed(changes []placement.Change) []placement.Change {
	if p.r.Kind == Rebalance { // which partitions it picks depends on their sizes too
		changes = nil
		for _, m := range p.confirmed {
			if t, part := p.s.Partition(m.PartitionID); part != nil && slices.Equal(part.Replicas, m.From) && len(part.ISR) == len(m.From) {
				changes = append(changes, placement.Change{Topic: t, Partition: part, To: m.To})
			}
		}
		return changes
	}
	confirmed := make(map[cluster.PartitionID]Move, len(p.confirmed))
	for _, m := range p.confirmed {
		confirmed[m.PartitionID] = m
	}
	for i, c := range changes {
		// What a change of RF drops, and who leads after a demotion, depend on who is in sync and not on sizes.
		if m, ok := confirmed[c.Topic.IDOf(c.Partition)]; ok && slices.Equal(c.Partition.Replicas, m.From) && (copies(m) || len(c.Partition.ISR) == len(m.From)) {
			changes[i].To = m.To
		}
	}
	return changes
}

func differences(confirmed, now *Plan, chasing bool) []string {
	var changes []string
	known := slices.Clone(confirmed.Checks)
	for _, c := range now.Checks {
		if c.Verdict != Refuse && c.Verdict != Warn {
			continue
		}
		drifts := chasing && c.Risk == "" // a risk was accepted for the partitions that were shown, and no others
		at := slices.IndexFunc(known, func(k Check) bool { return k.Name == c.Name && k.Verdict == c.Verdict && (drifts || k.covers(c)) })
		if at < 0 || c.Verdict == Refuse {
			changes = append(changes, c.Summary)
		} else {
			known = slices.Delete(known, at, at+1)
		}
	}
	switch {
	case now.Refused() || chasing || sameSteps(confirmed, now):
	case now.Idle():
		changes = append(changes, "There is nothing left to do.")
	default:
		changes = append(changes, "The steps are not the same as before.")
	}
	return changes
}

// figures matches what drifts in a summary from one reading to the next, such as "86%" or "1.3 TiB".
var figures = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`[\d.,]+(%| [KMGTP]?i?B)`) })

// covers reports whether an operator who has seen this check has in effect seen the other.
func (c Check) covers(other Check) bool {
	seen := make(map[string]bool, len(c.AtFault))
	for _, name := range c.AtFault {
		seen[name] = true
	}
	return figures().ReplaceAllString(c.Summary, "") == figures().ReplaceAllString(other.Summary, "") &&
		!slices.ContainsFunc(other.AtFault, func(name string) bool { return !seen[name] })
}

func sameSteps(confirmed, now *Plan) bool {
	a, b := confirmed.Steps, now.Steps
	sameMoves := slices.EqualFunc(a.Moves, b.Moves, func(x, y Move) bool {
		return x.PartitionID == y.PartitionID && x.TopicUID == y.TopicUID && slices.Equal(x.From, y.From) && slices.Equal(x.To, y.To) &&
			slices.Equal(x.Dirs, y.Dirs)
	})
	a.Moves, b.Moves = nil, nil
	return sameMoves && sameJSON(a, b) && confirmed.TypeToConfirm == now.TypeToConfirm
}

// sameJSON compares steps as a file keeps them, since the confirmed ones may have come from one.
func sameJSON(a, b Steps) bool {
	first, errA := json.Marshal(a)
	second, errB := json.Marshal(b)
	return errA == nil && errB == nil && bytes.Equal(first, second)
}
