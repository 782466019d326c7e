package browse

import (
	"slices"
	"strconv"
	"time"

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

// brokers is the screen that lists the brokers of the cluster, or of one rack.
type brokers struct {
	title string
	keep  func(*cluster.Broker) bool
	rows  *table.Table[brokerRow, cluster.BrokerID]
}

// Brokers makes the Brokers screen.
func Brokers(*screen.Cluster) screen.Screen {
	return &brokers{"Brokers", func(*cluster.Broker) bool { return true }, brokerTable()}
}

func (s *brokers) Layout() screen.Layout {
	return screen.Layout{Title: s.title, Rows: s.rows, Foot: screen.About(s.rows, brokerPanes)}
}

func (s *brokers) Load(c *screen.Cluster) screen.Intent {
	reading, keep, now := c.Reading, s.keep, c.Now()
	return screen.Background(s.rows.Load(reading.Health.Partitions.Total, func() []brokerRow { return brokerRows(reading, keep, now) }))
}

func (s *brokers) Actions(c *screen.Cluster) []screen.Action {
	current, _ := s.rows.Current()
	chosen := func() []cluster.BrokerID {
		return xslices.Map(s.rows.Chosen(), func(b brokerRow) cluster.BrokerID { return b.ID })
	}
	open := screen.Opens(s.rows, func(b brokerRow) screen.Screen { return newBroker(b.ID) })
	return append([]screen.Action{open}, brokerActions(c, chosen, current.Broker)...)
}

// brokerActions hints at those operations that suit the broker under the cursor. The keys of the others work too.
func brokerActions(c *screen.Cluster, chosen func() []cluster.BrokerID, current *cluster.Broker) []screen.Action {
	if current == nil {
		current = &cluster.Broker{ID: cluster.NoBroker}
	}
	leaving := c.Leaving(current) || current.Membership == cluster.Cordoned
	empty := c.Loads[current.ID].Replicas == 0
	demoted := current.Demoted || current.Membership == cluster.Maintenance
	emptyOnes := func() []cluster.BrokerID {
		return slices.DeleteFunc(chosen(), func(id cluster.BrokerID) bool { return c.Loads[id].Replicas > 0 || !c.Snapshot.Alive(id) })
	}
	return []screen.Action{
		change.Decommission.On(c, chosen).HintedIf(!leaving || !empty),
		change.Unregister.On(c, chosen).HintedIf(empty && (leaving || !current.Alive)),
		change.Recommission.On(c, chosen).HintedIf(leaving),
		whatIfAction(c, chosen),
		change.Restart.On(c, chosen).HintedIf(!leaving),
		change.Elect.Action(c, nil),
		change.Demote.On(c, chosen).HintedIf(!demoted && !leaving),
		change.Promote.On(c, chosen).HintedIf(demoted),
		change.Rebalance.On(c, emptyOnes),
		screen.Hint(keys.Assess),
	}
}

func brokerTable() *table.Table[brokerRow, cluster.BrokerID] {
	id := table.CountColumn("ID", 0, func(b brokerRow) int { return int(b.ID) })
	id.Cell = func(b brokerRow) draw.Line { return draw.Strong.Of(b.ID.String()) }
	return table.New(table.Spec[brokerRow, cluster.BrokerID]{
		Noun: "broker", Empty: "There are no brokers here.", Key: func(b brokerRow) cluster.BrokerID { return b.ID },
		FileOnly: []table.Column[brokerRow]{table.TextColumn("CONTROLLER", 0, func(b brokerRow) string { return strconv.FormatBool(b.controller) })},
		Columns: []table.Column[brokerRow]{
			id,
			table.TextColumn("RACK", 0, func(b brokerRow) string { return b.Rack }),
			{Title: "STATE", Cell: brokerRow.state},
			table.TextColumn("ADDRESS", 5, func(b brokerRow) string { return b.Address() }),
			table.CountColumn("REPLICAS", 0, func(b brokerRow) int { return b.load.Replicas }),
			table.CountColumn("LEADERS", 1, func(b brokerRow) int { return b.load.Leaders }),
			behindColumn(4, func(b brokerRow) cluster.Maybe[int64] { return b.behind }),
			table.AmountColumn("BYTES", 3, units.Bytes, func(b brokerRow) cluster.Maybe[int64] { return b.load.Bytes }),
			{
				Title: "DISK", Optional: 2, Quantity: true,
				Cell:   func(b brokerRow) draw.Line { return show.DiskBar(b.DiskShare(b.load), 5) },
				Number: func(b brokerRow) int64 { return table.Percent(b.DiskShare(b.load)) },
			},
			rateColumn("IN", 7, func(b brokerRow) cluster.Maybe[int64] { return b.load.In }),
			rateColumn("OUT", 6, func(b brokerRow) cluster.Maybe[int64] { return b.load.Out }),
			{Title: "IF STOPPED", Shrink: 24, Cell: func(b brokerRow) draw.Line { return verdictCell(b.verdict, b.Alive) }},
		},
	})
}

// brokerRows puts the failing brokers first.
func brokerRows(r screen.Reading, keep func(*cluster.Broker) bool, now time.Time) []brokerRow {
	verdicts, largest := r.Snapshot.StopVerdicts(), largestByBroker(r.Snapshot)
	var failing, rest []brokerRow
	for i := range r.Snapshot.Brokers {
		row := newBrokerRow(r, &r.Snapshot.Brokers[i], now)
		row.verdict, row.largest = verdicts.Brokers[row.ID], largest[row.ID]
		switch {
		case !keep(row.Broker):
		case row.failing():
			failing = append(failing, row)
		default:
			rest = append(rest, row)
		}
	}
	return append(failing, rest...)
}

// balance sets each broker's load against the heaviest, where the terminal is wide enough for that.
func balance(c *screen.Cluster, width int) []draw.Line {
	const leastWidth, mostBrokers = 100, 30
	if width < leastWidth || len(c.Snapshot.Brokers) > mostBrokers {
		return nil
	}
	measures := []func(cluster.Load) cluster.Maybe[int64]{
		func(l cluster.Load) cluster.Maybe[int64] { return cluster.Known(int64(l.Replicas)) },
		func(l cluster.Load) cluster.Maybe[int64] { return cluster.Known(int64(l.Leaders)) },
		func(l cluster.Load) cluster.Maybe[int64] { return l.Bytes },
	}
	rows := xslices.Map(c.Snapshot.Brokers, func(b cluster.Broker) []draw.Line { return []draw.Line{draw.Strong.Of(b.ID.String())} })
	for _, measure := range measures {
		values := xslices.Map(c.Snapshot.Brokers, func(b cluster.Broker) cluster.Maybe[int64] { return measure(c.Loads[b.ID]) })
		heaviest := int64(1)
		for _, value := range values {
			heaviest = max(heaviest, value.Value)
		}
		for i, value := range values {
			bar := show.Unknown
			if value.Known {
				bar = draw.Bar(float64(value.Value)/float64(heaviest), min(40, width/4), draw.Accent)
			}
			rows[i] = append(rows[i], bar)
		}
	}
	return draw.Grid([]string{">ID", "REPLICAS", "LEADERS", "BYTES"}, rows)
}
