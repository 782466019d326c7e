package report

import (
	"slices"
	"strconv"

	"ballast/actions/job"
	"ballast/cluster/units"
	"ballast/ui/cli/internal/text"
)

func nodesDone(s *job.Status) string {
	return units.Number(s.NodesDone()) + " of " + units.Count(len(s.Nodes), "node") + " restarted"
}

// nodeTable lists at most so many nodes of a rolling restart, from just before the first that is not done.
func nodeTable(s *job.Status, most int) *text.Table {
	first := 0
	if current := slices.IndexFunc(s.Nodes, func(n job.NodeStatus) bool { return n.Stage != job.NodeDone }); current >= 0 {
		first = max(0, min(current-1, len(s.Nodes)-most))
	}
	racks := slices.ContainsFunc(s.Nodes, func(n job.NodeStatus) bool { return n.Rack != "" })
	table := text.NewTable(text.Right("TURN"), text.Left("NODE"), text.Left("RACK").If(racks), text.Left("STAGE"), text.Left("EVIDENCE"))
	for _, n := range s.Nodes[first:min(len(s.Nodes), first+most)] {
		stage, evidence := text.Accent.Of(string(n.Stage)), text.Warning.Of(n.EvidenceLabel())
		switch {
		case n.Stage == job.NodeDone:
			stage.Tone = text.Good
		case n.Stage == job.NodeWaiting && s.State.Ended():
			stage = text.Muted.Of("not restarted")
		case n.Stage == job.NodeWaiting:
			stage.Tone = text.Muted
		}
		if n.Proven() {
			evidence.Tone = text.Muted
		}
		table.Row(text.Plain(strconv.Itoa(n.Turn)), text.Plain(n.Name), text.Plain(n.Rack), stage, evidence)
	}
	return table
}

// allNodes writes the section of a rolling restart's nodes, and nothing for any other job.
func allNodes(p *text.Page, s *job.Status) {
	if len(s.Nodes) > 0 {
		section(p, "Nodes", nodeTable(s, len(s.Nodes)))
	}
}
