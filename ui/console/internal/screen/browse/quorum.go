package browse

import (
	"cmp"
	"slices"

	"ballast/cluster"
	"ballast/cluster/units"
	"ballast/ui/console/internal/draw"
	"ballast/ui/console/internal/screen"
	"ballast/ui/console/internal/screen/change"
	"ballast/ui/console/internal/show"
	"ballast/ui/console/internal/table"
	"ballast/ui/console/internal/xslices"
)

// quorum is the screen that lists the voters and observers of the controller quorum.
type quorum struct {
	rows *table.Table[quorumRow, cluster.BrokerID]
}

type quorumRow struct {
	cluster.MetadataReplica
	role, word string
	votes      bool
	restarting bool
}

// Quorum makes the Quorum screen.
func Quorum(*screen.Cluster) screen.Screen {
	id := table.CountColumn("ID", 0, func(r quorumRow) int { return int(r.ID) })
	id.Cell = func(r quorumRow) draw.Line { return draw.Strong.Of(r.ID.String()) }
	return &quorum{table.New(table.Spec[quorumRow, cluster.BrokerID]{
		Noun: "node", Empty: "No voter is known.", Key: func(r quorumRow) cluster.BrokerID { return r.ID },
		Columns: []table.Column[quorumRow]{
			id,
			table.TextColumn("ROLE", 0, func(r quorumRow) string { return r.role }),
			{Title: "STATE", Cell: quorumRow.state},
			table.TextColumn("HOST", 1, func(r quorumRow) string { return cmp.Or(r.Host, units.Unknown) }),
			table.AmountColumn("LAG", 0, units.Number[int64], func(r quorumRow) cluster.Maybe[int64] { return r.Lag }),
			{
				Title: "LAST FETCH", Right: true, Quantity: true,
				Cell: func(r quorumRow) draw.Line { return show.Maybe(r.SinceFetch, units.Duration) },
				Number: func(r quorumRow) int64 {
					return cluster.Maybe[int64]{Value: r.SinceFetch.Value.Milliseconds(), Known: r.SinceFetch.Known}.Or(table.Unknown)
				},
			},
		},
	})}
}

func (s *quorum) Layout() screen.Layout {
	return screen.Layout{Title: "Quorum", Head: quorumVerdict, Rows: s.rows}
}

func (s *quorum) Load(c *screen.Cluster) screen.Intent {
	snapshot, q := c.Snapshot, c.Snapshot.Quorum()
	return screen.Background(s.rows.Set(xslices.Map(slices.Concat(q.Voters, q.Observers), func(r cluster.MetadataReplica) quorumRow {
		row := quorumRow{r, "observer", snapshot.QuorumState(r), snapshot.IsVoter(r.ID), snapshot.IsRestarting(r.ID)}
		if q.Leader == cluster.Known(r.ID) {
			row.role = "leader"
		} else if row.votes {
			row.role = "voter"
		}
		return row
	})))
}

func (s *quorum) Actions(c *screen.Cluster) []screen.Action {
	chosen := func() []cluster.BrokerID {
		return xslices.Map(s.rows.Chosen(), func(r quorumRow) cluster.BrokerID { return r.ID })
	}
	return []screen.Action{whatIfAction(c, chosen), change.Restart.On(c, chosen)}
}

func (r quorumRow) state() draw.Line {
	switch {
	case r.CaughtUp:
		return show.Fine(draw.Text, r.word)
	case r.restarting:
		return show.UnderWay(r.word)
	case r.votes:
		return show.Sign(draw.Danger, r.word)
	}
	return show.Sign(draw.Warning, r.word)
}

func quorumVerdict(c *screen.Cluster, width int) []draw.Line {
	whole, summary := c.Snapshot.QuorumVerdict()
	mark := show.Doubt(draw.Warning, "")
	if whole.Value {
		mark = show.Symbol(draw.OK)
	} else if whole.Known {
		mark = show.Symbol(draw.Danger)
	}
	lines := draw.Hang(mark, draw.Text.Of(summary), width)
	if leader, epoch := c.Snapshot.Controller.Or(cluster.NoBroker), c.Snapshot.MetadataLog.Epoch; leader != cluster.NoBroker {
		leads := "  Node " + leader.String() + " is the controller"
		if epoch.Known {
			leads += ", in epoch " + units.Number(int(epoch.Value))
		}
		lines = append(lines, draw.Muted.Of(leads+"."))
	}
	return lines
}
