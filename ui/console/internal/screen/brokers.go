package screen

import (
	"slices"
	"strconv"
	"time"

	tea "github.com/charmbracelet/bubbletea"

	"ballast/cluster"
	"ballast/cluster/units"
	"ballast/ui/console/internal/draw"
	"ballast/ui/console/internal/table"
)

type brokerRow struct {
	*cluster.Broker
	load       cluster.Load
	behind     cluster.Maybe[int64]
	controller bool
	verdict    cluster.StopVerdict
	now        time.Time
}

func (r Reading) brokerRow(b *cluster.Broker, now time.Time) brokerRow {
	load := r.Loads[b.ID]
	return brokerRow{Broker: b, load: load, behind: r.behind(load), controller: r.Snapshot.Controller == cluster.Known(b.ID), now: now}
}

// behind counts replicas out of sync. None found is no proof of none where the cluster hides its ISR.
func (r Reading) behind(load cluster.Load) cluster.Maybe[int64] {
	counted := r.Health.Partitions.UnderReplicated
	told := counted.Known && (counted.Value == 0 || r.Snapshot.Flavor != cluster.Redpanda)
	return cluster.Maybe[int64]{Value: int64(load.OutOfSync), Known: told || load.OutOfSync > 0}
}

func behindColumn[R any](optional int, behind func(R) cluster.Maybe[int64]) table.Column[R] {
	return amountColumn("OUT OF SYNC", optional, units.Number[int64], behind)
}

func (b brokerRow) state() draw.Line {
	var line draw.Line
	switch {
	case b.Retired(b.load):
		return draw.Muted.Of("○ retired")
	case !b.Alive && b.DownSince.IsZero():
		line = sign(draw.Danger, "DOWN")
	case !b.Alive:
		line = sign(draw.Danger, "DOWN "+units.Duration(b.now.Sub(b.DownSince)))
	case b.OfflineDirs > 0:
		line = sign(draw.Danger, "disk failed")
	case b.Membership == cluster.Draining && b.load.Replicas == 0:
		return draw.Cat(draw.Accent.Of("○ drained"), b.star())
	case b.Membership != cluster.Active:
		return draw.Cat(draw.Accent.Of("→ "+b.Membership.String()), b.star())
	case b.load.OutOfSync > 0:
		line = sign(draw.Warning, "lagging")
	default:
		line = draw.Cat(draw.OK.Of("● "), draw.Text.Of("up"))
	}
	if b.Membership != cluster.Active {
		line = draw.Cat(line, draw.Accent.Of(" "+b.Membership.String()))
	}
	return draw.Cat(line, b.star())
}

func (b brokerRow) star() draw.Line {
	if !b.controller {
		return nil
	}
	return draw.Accent.Of(" ★")
}

func verdictCell(verdict cluster.StopVerdict, running bool) draw.Line {
	switch {
	case !running:
		return none
	case !verdict.Safe.Known:
		return draw.Muted.Of("? " + verdict.String())
	case verdict.Safe.Value:
		return draw.Cat(symbol(draw.OK), draw.Muted.Of(verdict.String()))
	}
	return sign(draw.Warning, verdict.String())
}

func brokerTable() *table.Table[brokerRow, cluster.BrokerID] {
	id := countColumn("ID", 0, func(b brokerRow) int { return int(b.ID) })
	id.Cell = func(b brokerRow) draw.Line { return draw.Strong.Of(b.ID.String()) }
	return table.New(table.Spec[brokerRow, cluster.BrokerID]{
		Noun: "broker", Empty: "There are no brokers here.", Key: func(b brokerRow) cluster.BrokerID { return b.ID },
		Columns: []table.Column[brokerRow]{
			id,
			textColumn("RACK", 0, func(b brokerRow) string { return b.Rack }),
			{Title: "STATE", Cell: brokerRow.state},
			textColumn("ADDRESS", 5, func(b brokerRow) string { return b.Address() }),
			countColumn("REPLICAS", 0, func(b brokerRow) int { return b.load.Replicas }),
			countColumn("LEADERS", 1, func(b brokerRow) int { return b.load.Leaders }),
			behindColumn(4, func(b brokerRow) cluster.Maybe[int64] { return b.behind }),
			amountColumn("BYTES", 3, units.Bytes, func(b brokerRow) cluster.Maybe[int64] { return b.load.Bytes }),
			{
				Title: "DISK", Optional: 2,
				Cell:   func(b brokerRow) draw.Line { return diskBar(b.DiskShare(b.load), 8) },
				Number: func(b brokerRow) int64 { return percentOf(b.DiskShare(b.load)) },
			},
			{Title: "IF STOPPED", Shrink: 16, Cell: func(b brokerRow) draw.Line { return verdictCell(b.verdict, b.Alive) }},
		},
	})
}

func (d *Desk) brokersPage() *Page {
	return d.brokerList("Brokers", func(*cluster.Broker) bool { return true })
}

func (d *Desk) brokerList(title string, keep func(*cluster.Broker) bool) *Page {
	rows := brokerTable()
	chosen := func() []cluster.BrokerID {
		return each(rows.Chosen(), func(b brokerRow) cluster.BrokerID { return b.ID })
	}
	return &Page{
		Title: title, Rows: rows, foot: about(rows, d.brokerCard),
		load: func() tea.Cmd {
			reading, now := d.Reading, d.Now()
			return rows.Load(reading.Health.Partitions.Total, func() []brokerRow { return reading.brokerRows(keep, now) })
		},
		actions: func() []Action {
			current, _ := rows.Current()
			open := opens(d, rows, func(b brokerRow) *Page { return d.brokerPage(b.ID) })
			return append([]Action{open}, d.brokerActions(chosen, current.Broker)...)
		},
	}
}

// brokerRows puts brokers that are down first.
func (r Reading) brokerRows(keep func(*cluster.Broker) bool, now time.Time) []brokerRow {
	verdicts := r.Snapshot.StopVerdicts()
	var down, rest []brokerRow
	for i := range r.Snapshot.Brokers {
		row := r.brokerRow(&r.Snapshot.Brokers[i], now)
		row.verdict = verdicts.Brokers[row.ID]
		switch {
		case !keep(row.Broker):
		case row.Alive || row.Retired(row.load):
			rest = append(rest, row)
		default:
			down = append(down, row)
		}
	}
	return append(down, rest...)
}

func (d *Desk) brokerCard(b brokerRow, width int) []draw.Line {
	return draw.Stack(draw.Section("Broker "+b.ID.String(), d.brokerFacts(b, width)), draw.Section("Balance", d.balance(width)))
}

// balance sets each broker's load against the heaviest, where the terminal is wide enough for that.
func (d *Desk) balance(width int) []draw.Line {
	const leastWidth, mostBrokers = 100, 30
	if width < leastWidth || len(d.Snapshot.Brokers) > mostBrokers {
		return nil
	}
	measures := []func(cluster.Load) cluster.Maybe[int64]{
		func(l cluster.Load) cluster.Maybe[int64] { return cluster.Known(int64(l.Replicas)) },
		func(l cluster.Load) cluster.Maybe[int64] { return cluster.Known(int64(l.Leaders)) },
		func(l cluster.Load) cluster.Maybe[int64] { return l.Bytes },
	}
	rows := each(d.Snapshot.Brokers, func(b cluster.Broker) []draw.Line { return []draw.Line{draw.Strong.Of(b.ID.String())} })
	for _, measure := range measures {
		values := each(d.Snapshot.Brokers, func(b cluster.Broker) cluster.Maybe[int64] { return measure(d.Loads[b.ID]) })
		heaviest := int64(1)
		for _, value := range values {
			heaviest = max(heaviest, value.Value)
		}
		for i, value := range values {
			bar := unknown
			if value.Known {
				bar = draw.Bar(float64(value.Value)/float64(heaviest), min(40, width/4), draw.Accent)
			}
			rows[i] = append(rows[i], bar)
		}
	}
	return draw.Grid([]string{">ID", "REPLICAS", "LEADERS", "BYTES"}, rows)
}

func (d *Desk) brokerFacts(b brokerRow, width int) []draw.Line {
	var role, cores, throttle draw.Line
	if b.controller {
		role = draw.Text.Of("the controller")
	} else if slices.ContainsFunc(d.Snapshot.Voters, func(v cluster.Voter) bool { return v.ID == b.ID }) {
		role = draw.Text.Of("in the controller quorum")
	}
	if b.Cores.Known {
		cores = draw.Text.Of(strconv.Itoa(b.Cores.Value) + " cores")
	}
	if b.LeaderRate > 0 || b.FollowerRate > 0 {
		throttle = prose("%s as leader, %s as follower", throttleText(b.LeaderRate), throttleText(b.FollowerRate))
	}
	var version draw.Line
	if b.Version != "" {
		version = draw.Text.Of("version " + b.Version)
	}
	address, rack, disk := unknown, draw.Muted.Of("no known rack"), unknown
	if b.Address() != "" {
		address = draw.Text.Of(b.Address())
	}
	if b.Rack != "" {
		rack = draw.Text.Of("rack " + b.Rack)
	}
	if share := b.DiskShare(b.load); share.Known {
		disk = draw.Cat(diskBar(share, 20), prose("  %s of %s", units.Bytes(b.DiskUsed(b.load).Value), units.Bytes(b.DiskTotal.Value)))
	}
	return draw.Facts(width,
		draw.Fact{Label: "State", Value: draw.Dotted(b.state(), role, draw.Text.Of(b.Membership.String()+" member"))},
		draw.Fact{Label: "Address", Value: draw.Dotted(address, rack, version, cores)},
		draw.Fact{Label: "Holds", Value: draw.Dotted(
			draw.Text.Of(units.Count(b.load.Replicas, "replica")),
			draw.Cat(maybe(b.behind, units.Number[int64]), draw.Text.Of(" out of sync")),
			draw.Cat(draw.Text.Of("size "), maybe(b.load.Bytes, units.Bytes)))},
		draw.Fact{Label: "Leads", Value: prose("%s, and is preferred for %s", units.Count(b.load.Leaders, "partition"), units.Number(b.load.Preferred))},
		draw.Fact{Label: "Disk", Value: disk},
		draw.Fact{Label: "Throttle", Value: throttle},
	)
}

func (d *Desk) brokerPage(id cluster.BrokerID) *Page {
	list := d.newPartitionList(func(_ *cluster.Topic, p *cluster.Partition) bool { return p.Has(id) })
	list.Empty = "It holds no replica."
	page := list.page("Broker " + id.String())
	page.head = func(width int) []draw.Line {
		if b := d.Snapshot.Broker(id); b != nil {
			return d.brokerFacts(d.brokerRow(b, d.Now()), width)
		}
		return bullet(draw.Muted, "This broker is no longer a member of the cluster.", width)
	}
	page.actions = func() []Action {
		own := d.brokerActions(func() []cluster.BrokerID { return []cluster.BrokerID{id} }, d.Snapshot.Broker(id))
		return append([]Action{list.open()}, own...)
	}
	return page
}
