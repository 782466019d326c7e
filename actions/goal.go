package actions

import (
	"cmp"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"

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
		MaxMove: r.MaxMove, LeadersOnly: r.LeadersOnly, NewTopic: r.NewTopic,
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

// CommandLine is the command that makes the request, without the flags that choose the cluster. It is "" for a
// request that no single command makes.
func (r Request) CommandLine() string { return Target{}.CommandFor(r) }

func (r Request) arguments() []string {
	c := r.command()
	if c == nil {
		return nil
	}
	for _, risk := range r.Accept {
		c = c.with("--accept", string(risk))
	}
	c = c.when(r.LowerMinISR, "--lower-min-isr").when(r.SkipBlocked, "--skip-blocked").when(r.Alongside, "--alongside").when(r.Force, "--force")
	c = c.when(r.DiskLimit > 0, "--disk-limit", strconv.FormatFloat(r.DiskLimit*100, 'g', 6, 64)+"%")
	if r.Pace.ThrottleChosen {
		rate := "off"
		if r.Pace.Throttle > 0 {
			rate = exactSize(r.Pace.Throttle) + "/s"
		}
		c = c.with("--throttle", rate)
	}
	return c
}

var shellSafe = regexp.MustCompile(`^[\w.,:/=%-]+$`)

func shellWord(word string) string {
	if shellSafe.MatchString(word) {
		return word
	}
	return "'" + strings.ReplaceAll(cluster.Plain(word), "'", `'\''`) + "'"
}

type words []string

func (w words) when(condition bool, more ...string) words {
	if condition {
		return append(w, more...)
	}
	return w
}

func (w words) with(flag, value string) words {
	return w.when(value != "" && value != "0", flag, value)
}

func (r Request) command() words {
	ids, sel := cluster.JoinIDs(r.Brokers), r.Select
	switch r.Kind {
	case Decommission:
		return words{"decommission", ids}.when(len(r.ReplaceWith) > 0, "--replace-with", cluster.JoinIDs(r.ReplaceWith)).when(r.Unregister, "--unregister")
	case Unregister, Recommission, Demote, Promote:
		return words{string(r.Kind), ids}
	case Scale:
		return words{"scale", "--rf", strconv.Itoa(r.RF)}.when(true, sel.Topics...).when(sel.All, "--all").
			when(sel.Match != "", "--match", sel.Match).when(sel.Exclude != "", "--exclude", sel.Exclude).
			when(r.AllowLower, "--allow-lower").when(r.Strategy != "" && r.Strategy != "balanced", "--strategy", r.Strategy)
	case Elect:
		return slices.Concat(words{"elect"}, sel.Topics, partitionNames(sel.Partitions)).when(r.Unclean, "--unclean")
	case Rebalance:
		return words{"rebalance"}.when(ids != "", "--onto", ids).when(r.MaxMove.Known, "--max-move", exactSize(r.MaxMove.Value)).when(r.LeadersOnly, "--leaders-only")
	case Cancel, Rollback:
		if r.Undo != nil {
			return words{"jobs", string(r.Kind), r.Undo.Job}
		}
	case CreateTopic:
		t := r.NewTopic
		return words{"topics", "create", t.Name}.with("--partitions", strconv.Itoa(t.Partitions)).with("--rf", strconv.Itoa(t.RF)).with("--min-isr", strconv.Itoa(t.MinISR))
	case Configure:
		if len(r.Settings) == 1 && r.Settings[0].Name == cluster.MinISRKey && r.Settings[0].Resource.Topic != "" {
			return words{"topics", "set", r.Settings[0].Resource.Topic, "--min-isr", cmp.Or(r.Settings[0].Value, "inherit")}
		}
	}
	return nil
}

// exactSize prints a size in the largest unit that loses nothing.
func exactSize(n int64) string {
	names, unit := [...]string{"B", "KiB", "MiB", "GiB", "TiB"}, 0
	for ; n > 0 && n%1024 == 0 && unit < len(names)-1; unit++ {
		n /= 1024
	}
	return strconv.FormatInt(n, 10) + names[unit]
}
