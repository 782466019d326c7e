package actions

import (
	"cmp"
	"reflect"
	"slices"

	"ballast/cluster"
)

// SameGoal reports whether two requests ask for the same end state, whatever their pace and the risks they accept.
// Repeating an interrupted command resumes its job.
func (r Request) SameGoal(other Request) bool { return reflect.DeepEqual(r.goal(), other.goal()) }

// Allows reports whether r gives every leeway that the other request does. A job keeps the request that it began with,
// so resuming it in place of one that asks for more would ignore those flags.
func (r Request) Allows(other Request) bool {
	unaccepted := slices.ContainsFunc(other.Accept, func(risk Risk) bool { return !r.accepts(risk) })
	return !unaccepted && (r.LowerMinISR || !other.LowerMinISR) && (r.SkipBlocked || !other.SkipBlocked) &&
		(other.DiskLimit == 0 || other.DiskLimit == r.diskLimit())
}

// goal is the request in one canonical form, without what only says how to get there.
func (r Request) goal() Request {
	g := Request{
		Kind: r.Kind, Brokers: distinct(r.Brokers), ReplaceWith: distinct(r.ReplaceWith), Unregister: r.Unregister,
		Select: r.Select, RF: r.RF, AllowLower: r.AllowLower, Strategy: cmp.Or(r.Strategy, "balanced"), Unclean: r.Unclean, Leader: r.Leader,
		MaxMove: r.MaxMove, LeadersOnly: r.LeadersOnly, Tolerance: r.Tolerance, NewTopic: r.NewTopic, Roll: r.Roll,
		Disks: r.Disks, Dir: r.Dir,
		To: slices.Collect(slices.Values(r.To)), PartitionCount: r.PartitionCount,
		Settings:    slices.Collect(slices.Values(r.Settings)),
		Assignments: slices.SortedFunc(slices.Values(r.Assignments), func(a, b cluster.Assignment) int { return a.Compare(b.PartitionID) }),
	}
	g.Select.Topics = distinct(r.Select.Topics)
	g.Select.Partitions = slices.Compact(slices.SortedFunc(slices.Values(r.Select.Partitions), cluster.PartitionID.Compare))
	if r.Undo != nil {
		g.Undo = &Undo{Job: r.Undo.Job}
	}
	return g
}
