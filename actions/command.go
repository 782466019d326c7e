package actions

import (
	"slices"
	"strconv"
	"strings"

	"ballast/actions/placement"
	"ballast/cluster"
)

// CommandLine is the command that makes the request, without the flags that choose the cluster. It is "" for a
// request that no single command makes.
func (r Request) CommandLine() string { return Target{}.CommandFor(r) }

// arguments spells the request so that the command line parses it back, or is nil if it cannot.
func (r Request) arguments(dryRun bool) []string {
	c, ok := r.command()
	if !ok {
		return nil
	}
	flags := slices.Concat(c.flags, r.sharedFlags().when(dryRun, "--dry-run"))
	if slices.ContainsFunc(c.names, func(name string) bool { return strings.HasPrefix(name, "-") }) {
		return slices.Concat(c.verb, flags, []string{"--"}, c.names)
	}
	return slices.Concat(c.verb, c.names, flags)
}

// command is a request in the parts of a command line. The names are topics, which may look like flags.
type command struct{ verb, names, flags words }

type words []string

func (w words) when(condition bool, more ...string) words {
	if condition {
		return append(w, more...)
	}
	return w
}

func (w words) text(flag, value string) words { return w.when(value != "", flag, value) }

func (w words) number(flag string, value int) words {
	return w.when(value != 0, flag, strconv.Itoa(value))
}

func (r Request) sharedFlags() words {
	var w words
	for _, risk := range r.Accept {
		w = w.text("--accept", string(risk))
	}
	w = w.when(r.LowerMinISR, "--lower-min-isr").when(r.SkipBlocked, "--skip-blocked").when(r.Alongside, "--alongside").
		when(r.Force && (r.Kind == Decommission || r.Kind == Unregister), "--force").
		when(r.DiskLimit > 0, "--disk-limit", percent(r.DiskLimit))
	w = w.when(r.WithoutLock, "--without-lock").text("--reason", r.Reason)
	pace, usual := r.Pace, DefaultPace()
	if pace.ThrottleChosen || pace != (Pace{}) && pace.Throttle != usual.Throttle {
		rate := "off"
		if pace.Auto {
			rate = "auto"
		} else if pace.Throttle > 0 {
			rate = exactSize(pace.Throttle) + "/s"
		}
		w = w.text("--throttle", rate)
	}
	if pace.MaxMoves != usual.MaxMoves {
		w = w.number("--max-moves", pace.MaxMoves)
	}
	if pace.MaxMovesPerBroker != usual.MaxMovesPerBroker {
		w = w.number("--max-moves-per-broker", pace.MaxMovesPerBroker)
	}
	return w
}

func (r Request) command() (c command, ok bool) {
	ids, sel := cluster.JoinIDs(r.Brokers), r.Select
	switch r.Kind {
	case Decommission:
		c.verb = words{"decommission", ids}.text("--replace-with", cluster.JoinIDs(r.ReplaceWith)).when(r.Unregister, "--unregister")
	case Unregister, Recommission, Demote, Promote:
		c.verb = words{string(r.Kind), ids}
	case Scale:
		c.verb, c.names = words{"scale"}.number("--rf", r.RF), sel.Topics
		c.flags = sel.patternFlags().when(sel.All, "--all").when(r.AllowLower, "--allow-lower").
			when(r.Strategy != "" && r.Strategy != string(placement.Balanced), "--strategy", r.Strategy)
	case Elect:
		c.verb, c.flags = words{"elect"}, sel.patternFlags().when(r.Unclean, "--unclean").when(r.Leader.Known, "--leader", r.Leader.Value.String())
		if !sel.All {
			c.names = slices.Concat(sel.Topics, partitionNames(sel.Partitions))
		}
	case Rebalance:
		c.verb = words{"rebalance"}.text("--onto", ids).when(r.MaxMove.Known, "--max-move", exactSize(r.MaxMove.Value)).when(r.LeadersOnly, "--leaders-only").
			when(r.Disks, "--disks")
		c.flags = sel.patternFlags().when(r.Tolerance.Known, "--tolerance", percent(r.Tolerance.Value))
	case Restart:
		c = r.restartCommand()
	case DrainDir:
		c.verb = words{"disks", "drain", r.Dir.String()}
	case Cancel, Rollback:
		if r.Undo != nil {
			c.verb = words{"jobs", string(r.Kind), r.Undo.Job}
		}
	case ShareJobs, UnshareJobs:
		c.verb = words{"jobs", string(r.Kind)}
	case Relocate:
		c.verb, c.names = words{"move"}, slices.Concat(sel.Topics, partitionNames(sel.Partitions))
		c.flags = words{}.text("--to", cluster.JoinIDs(r.To)).text("--off", ids)
	case AddPartitions:
		c.verb, c.names, c.flags = words{"topics", "set"}, sel.Topics, words{}.number("--partitions", r.PartitionCount)
	case CreateTopic:
		t := r.NewTopic
		c.verb, c.names = words{"topics", "create"}, words{t.Name}
		c.flags = words{}.number("--partitions", t.Partitions).number("--rf", t.RF).number("--min-isr", t.MinISR)
	case Configure:
		if groups := splitSettings(r.Settings); len(groups) == 1 {
			return settingsCommand(groups[0])
		}
	}
	return c, c.verb != nil
}

func (sel Selection) patternFlags() words {
	return words{}.text("--match", sel.Match).text("--exclude", sel.Exclude)
}

// Inherit is the value that, in a command, removes a setting.
const Inherit = "inherit"

// splitSettings groups changes so that each group makes the same edits to all of its resources, as one command does.
func splitSettings(changes []cluster.SettingChange) [][]cluster.SettingChange {
	var resources []cluster.Resource
	own := map[cluster.Resource][]cluster.SettingChange{}
	for _, c := range changes {
		if own[c.Resource] == nil {
			resources = append(resources, c.Resource)
		}
		own[c.Resource] = append(own[c.Resource], c)
	}
	var groups [][]cluster.SettingChange
	groupOf := map[string]int{}
	for _, r := range resources {
		var edits strings.Builder
		for _, c := range own[r] {
			edits.WriteString(string(c.Edit) + " " + c.Name + "=" + c.Value + "\n")
		}
		at, met := groupOf[edits.String()]
		if !met {
			at, groupOf[edits.String()], groups = len(groups), len(groups), append(groups, nil)
		}
		groups[at] = append(groups[at], own[r]...)
	}
	return groups
}

func settingsCommand(changes []cluster.SettingChange) (c command, ok bool) {
	var topics, resources, edits words
	for _, change := range changes {
		if change.Edit != cluster.Set && change.Edit != cluster.Delete || !slices.Contains(ReplicationSettings(), change.Name) && !change.ChangesRetention() {
			return c, false
		}
		if name := resourceArgument(change.Resource); len(resources) == 0 || resources[len(resources)-1] != name {
			resources, topics = append(resources, name), topics.when(change.Resource.Topic != "", change.Resource.Topic)
		}
		if change.Resource == changes[0].Resource {
			edits = edits.when(change.Edit == cluster.Delete, change.Name+"="+Inherit).when(change.Edit == cluster.Set, change.Name+"="+change.Value)
		}
	}
	if flags := topicsSetFlags(changes); flags != nil && len(topics) == len(resources) {
		return command{words{"topics", "set"}, topics, flags}, true
	}
	if slices.ContainsFunc(changes, cluster.SettingChange.ChangesRetention) {
		return c, false
	}
	return command{verb: slices.Concat(words{"configure"}, resources, edits)}, true
}

// ReplicationSettings lists the settings that `ballast configure` changes: those that jobs use and the audit judges.
func ReplicationSettings() []string {
	return []string{
		cluster.MinISRKey, cluster.UncleanElectionKey, cluster.LeaderRateKey, cluster.FollowerRateKey,
		cluster.LeaderThrottledKey, cluster.FollowerThrottledKey, cluster.DirRateKey, cluster.CordonKey, cluster.RecoveryRateKey,
	}
}

func resourceArgument(r cluster.Resource) string {
	switch {
	case r.Topic != "":
		return "topic:" + r.Topic
	case r.Broker != cluster.NoBroker:
		return "broker:" + r.Broker.String()
	}
	return "cluster"
}

func percent(share float64) string { return strconv.FormatFloat(share*100, 'g', 6, 64) + "%" }

// exactSize prints a size in the largest unit that loses nothing.
func exactSize(n int64) string {
	names, unit := [...]string{"B", "KiB", "MiB", "GiB", "TiB"}, 0
	for ; n > 0 && n%1024 == 0 && unit < len(names)-1; unit++ {
		n /= 1024
	}
	return strconv.FormatInt(n, 10) + names[unit]
}
