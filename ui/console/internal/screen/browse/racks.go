package browse

import (
	"slices"

	"ballast/cluster"
	"ballast/cluster/units"
	"ballast/ui/console/internal/draw"
	"ballast/ui/console/internal/keys"
	"ballast/ui/console/internal/screen"
	"ballast/ui/console/internal/screen/change"
	"ballast/ui/console/internal/show"
	"ballast/ui/console/internal/table"
	"ballast/ui/console/internal/xslices"
)

// racks is the screen that lists the racks.
type racks struct {
	rows *table.Table[rackRow, string]
}

// Racks makes the Racks screen.
func Racks(*screen.Cluster) screen.Screen {
	return &racks{table.New(table.Spec[rackRow, string]{
		Noun: "rack", Empty: "There are no brokers.", Key: func(r rackRow) string { return r.Name },
		Columns: []table.Column[rackRow]{
			table.TextColumn("RACK", 0, func(r rackRow) string { return r.Name }),
			{Title: "STATE", Cell: rackRow.state},
			table.TextColumn("BROKERS", 0, func(r rackRow) string { return cluster.JoinIDs(r.Brokers) }),
			table.CountColumn("REPLICAS", 0, func(r rackRow) int { return r.Load.Replicas }),
			table.CountColumn("LEADERS", 1, func(r rackRow) int { return r.Load.Leaders }),
			behindColumn(3, func(r rackRow) cluster.Maybe[int64] { return r.behind }),
			table.AmountColumn("BYTES", 2, units.Bytes, func(r rackRow) cluster.Maybe[int64] { return r.Load.Bytes }),
			rateColumn("IN", 7, func(r rackRow) cluster.Maybe[int64] { return r.Load.In }),
			rateColumn("OUT", 6, func(r rackRow) cluster.Maybe[int64] { return r.Load.Out }),
			{Title: "IF STOPPED", Shrink: 24, Cell: func(r rackRow) draw.Line { return verdictCell(r.verdict, r.Alive > 0 && r.Name != "") }},
		},
	})}
}

func (s *racks) Layout() screen.Layout {
	return screen.Layout{Title: "Racks", Head: rackWarning, Rows: s.rows, Foot: screen.About(s.rows, rackPanes)}
}

func (s *racks) Load(c *screen.Cluster) screen.Intent {
	reading, now := c.Reading, c.Now()
	return screen.Background(s.rows.Load(reading.Health.Partitions.Total, func() []rackRow {
		rows, verdicts := rackRows(reading), reading.Snapshot.StopVerdicts()
		for i := range rows {
			rows[i].verdict = verdicts.Racks[rows[i].Name]
			rows[i].members = xslices.Map(rows[i].Brokers, func(id cluster.BrokerID) brokerRow {
				member := newBrokerRow(reading, reading.Snapshot.Broker(id), now)
				member.verdict = verdicts.Brokers[id]
				return member
			})
		}
		return rows
	}))
}

func (s *racks) Actions(c *screen.Cluster) []screen.Action {
	open := screen.Opens(s.rows, func(r rackRow) screen.Screen {
		return &brokers{r.title(), func(b *cluster.Broker) bool { return b.Rack == r.Name }, brokerTable()}
	})
	return []screen.Action{
		open, whatIfAction(c, s.chosenBrokers), change.Restart.On(c, s.chosenBrokers), screen.Hint(keys.Assess), change.Rebalance.Action(c, nil), change.Decommission.On(c, s.chosenBrokers).HintedIf(false),
	}
}

func (s *racks) chosenBrokers() []cluster.BrokerID {
	return slices.Concat(xslices.Map(s.rows.Chosen(), func(r rackRow) []cluster.BrokerID { return r.Brokers })...)
}

func rackWarning(c *screen.Cluster, width int) []draw.Line {
	if c.Snapshot.RackAware != cluster.Known(false) {
		return nil
	}
	return show.Bullet(draw.Warning, "Rack awareness is off: the server ignores racks when it places replicas.", width)
}

type rackRow struct {
	cluster.Rack
	down, restarting int
	silent           int // listed as running, and counted in Alive, but not answering
	behind           cluster.Maybe[int64]
	verdict          cluster.StopVerdict
	members          []brokerRow
}

func rackRows(r screen.Reading) []rackRow {
	return xslices.Map(r.Snapshot.Racks(r.Loads), func(rack cluster.Rack) rackRow {
		row := rackRow{Rack: rack, behind: behind(r, rack.Load)}
		for _, id := range rack.Brokers {
			switch {
			case r.Snapshot.Answers(id):
			case r.Snapshot.IsRestarting(id):
				row.restarting++
			case r.Snapshot.Alive(id):
				row.silent++
			case r.Loads[id].Replicas > 0:
				row.down++
			}
		}
		return row
	})
}

func (r rackRow) title() string {
	if r.Name == "" {
		return "No rack"
	}
	return "Rack " + r.Name
}

func (r rackRow) state() draw.Line {
	up := units.Number(r.Alive-r.silent) + "/" + units.Number(r.Alive+r.down) + " up"
	switch {
	case r.down > 0 && r.Alive == 0:
		return show.Sign(draw.Danger, "DOWN")
	case r.down > 0:
		return show.Sign(draw.Warning, up)
	case r.restarting > 0:
		return show.UnderWay("restarting")
	case r.silent > 0:
		return show.Doubt(draw.Warning, up)
	}
	return show.Fine(draw.Text, up)
}
