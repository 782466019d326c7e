package jobs

import (
	"ballast/actions/job"
	"ballast/actions/job/progress"
	"ballast/cluster"
	"ballast/cluster/units"
	"ballast/ui/console/internal/draw"
	"ballast/ui/console/internal/show"
	"ballast/ui/console/internal/table"
	"ballast/ui/console/internal/xslices"
)

type nodeRow struct {
	job.NodeStatus
	unattended bool // the job has ended, or nothing runs it, so its stage is only the last one seen
}

func nodeRows(s *job.Status) []nodeRow {
	return xslices.Map(s.Nodes, func(n job.NodeStatus) nodeRow { return nodeRow{n, s.State.Ended() || s.Driver == ""} })
}

// nodeTable makes an empty table of the nodes of a rolling restart.
func nodeTable() *table.Table[nodeRow, cluster.BrokerID] {
	return table.New(table.Spec[nodeRow, cluster.BrokerID]{
		Noun: "node", Key: func(n nodeRow) cluster.BrokerID { return n.ID },
		Columns: []table.Column[nodeRow]{
			table.CountColumn("TURN", 0, func(n nodeRow) int { return n.Turn }),
			table.TextColumn("NODE", 0, func(n nodeRow) string { return n.Name }),
			table.TextColumn("RACK", 1, func(n nodeRow) string { return n.Rack }),
			{Title: "STAGE", Cell: nodeStage},
			{Title: "EVIDENCE", Shrink: 22, Cell: nodeEvidence},
			{Title: "CATCHING UP", Optional: 2, Shrink: 20, Cell: func(n nodeRow) draw.Line {
				if n.CatchUp == nil {
					return nil
				}
				return draw.Text.Of(n.CatchUp.String())
			}},
		},
	})
}

func nodeStage(n nodeRow) draw.Line {
	switch n.Stage {
	case job.NodeWaiting:
		return show.Idle(draw.Muted, string(n.Stage))
	case job.NodeDone:
		return draw.Cat(show.Symbol(draw.OK), draw.Muted.Of(string(n.Stage)))
	}
	if n.unattended {
		return show.Sign(draw.Warning, "was "+string(n.Stage))
	}
	return show.UnderWay(string(n.Stage))
}

func nodeEvidence(n nodeRow) draw.Line {
	if n.Proven() {
		return draw.Muted.Of(n.EvidenceLabel())
	}
	return draw.Warning.Of(n.EvidenceLabel())
}

// howMany is the part of a job that is done, in nodes or in partitions.
func howMany(s *job.Status) draw.Line {
	if len(s.Nodes) == 0 {
		return partitionsDone(s.Partitions)
	}
	return draw.Cat(show.Number(s.NodesDone()), draw.Muted.Of(" of "), draw.Text.Of(units.Count(len(s.Nodes), "node")))
}

// stallWord tells a job that waits for the operator from one that is stuck.
func stallWord(stall progress.Stall) string {
	if stall.Cause == progress.RestartDue {
		return "your turn"
	}
	return "stalled"
}
