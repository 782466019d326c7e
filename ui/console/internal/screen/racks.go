package screen

import (
	"slices"

	tea "github.com/charmbracelet/bubbletea"

	"ballast/cluster"
	"ballast/cluster/units"
	"ballast/ui/console/internal/draw"
	"ballast/ui/console/internal/keys"
	"ballast/ui/console/internal/table"
)

type rackRow struct {
	cluster.Rack
	down    int
	behind  cluster.Maybe[int64]
	verdict cluster.StopVerdict
}

func (r Reading) rackRows() []rackRow {
	return each(r.Snapshot.Racks(r.Loads), func(rack cluster.Rack) rackRow {
		row := rackRow{Rack: rack, behind: r.behind(rack.Load)}
		for _, id := range rack.Brokers {
			if !r.Snapshot.Alive(id) && r.Loads[id].Replicas > 0 {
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
	up := units.Number(r.Alive) + "/" + units.Number(r.Alive+r.down) + " up"
	switch {
	case r.down > 0 && r.Alive == 0:
		return sign(draw.Danger, "DOWN")
	case r.down > 0:
		return sign(draw.Warning, up)
	}
	return draw.Cat(draw.OK.Of("● "), draw.Text.Of(up))
}

func (d *Desk) racksPage() *Page {
	rows := table.New(table.Spec[rackRow, string]{
		Noun: "rack", Empty: "There are no brokers.", Key: func(r rackRow) string { return r.Name },
		Columns: []table.Column[rackRow]{
			textColumn("RACK", 0, func(r rackRow) string { return r.Name }),
			{Title: "STATE", Cell: rackRow.state},
			textColumn("BROKERS", 0, func(r rackRow) string { return cluster.JoinIDs(r.Brokers) }),
			countColumn("REPLICAS", 0, func(r rackRow) int { return r.Load.Replicas }),
			countColumn("LEADERS", 1, func(r rackRow) int { return r.Load.Leaders }),
			behindColumn(3, func(r rackRow) cluster.Maybe[int64] { return r.behind }),
			amountColumn("BYTES", 2, units.Bytes, func(r rackRow) cluster.Maybe[int64] { return r.Load.Bytes }),
			{Title: "IF STOPPED", Shrink: 16, Cell: func(r rackRow) draw.Line { return verdictCell(r.verdict, r.Alive > 0 && r.Name != "") }},
		},
	})
	brokers := func() []cluster.BrokerID {
		return slices.Concat(each(rows.Chosen(), func(r rackRow) []cluster.BrokerID { return r.Brokers })...)
	}
	return &Page{
		Title: "Racks", Rows: rows, head: d.rackWarning,
		foot: func(width int) []draw.Line { return d.rackMap(width, 8) },
		load: func() tea.Cmd {
			reading := d.Reading
			return rows.Load(reading.Health.Partitions.Total, func() []rackRow {
				racks, verdicts := reading.rackRows(), reading.Snapshot.StopVerdicts()
				for i := range racks {
					racks[i].verdict = verdicts.Racks[racks[i].Name]
				}
				return racks
			})
		},
		actions: func() []Action {
			return []Action{
				opens(d, rows, func(r rackRow) *Page {
					return d.brokerList(r.title(), func(b *cluster.Broker) bool { return b.Rack == r.Name })
				}),
				{Binding: keys.WhatIf, Do: func() tea.Cmd { return d.whatIf(brokers()) }},
				d.assessAction(), d.operation(rebalancing, nothing), hidden(d.operation(decommissioning, idsOf(brokers))),
			}
		},
	}
}

func (d *Desk) rackWarning(width int) []draw.Line {
	if d.Snapshot.RackAware != cluster.Known(false) {
		return nil
	}
	return bullet(draw.Warning, "Rack awareness is off: the server ignores racks when it places replicas.", width)
}

// rackMap is a box for each rack with a line for each broker, or where that needs too much room, a mark for each.
func (d *Desk) rackMap(width, height int) []draw.Line {
	const leastBox, widestBox = 24, 52
	racks := d.rackRows()
	tallest := 0
	for _, rack := range racks {
		tallest = max(tallest, len(rack.Brokers))
	}
	if len(racks) == 0 || (width+1)/len(racks)-1 < leastBox || tallest+2 > height {
		return d.smallRackMap(racks, width)
	}
	box := min(widestBox, (width+1)/len(racks)-1)
	return draw.Beside(box, 1, each(racks, func(rack rackRow) []draw.Line {
		lines := each(rack.Brokers, func(id cluster.BrokerID) draw.Line { return d.mapLine(id, box-draw.BoxPadding) })
		var remark draw.Line
		if rack.down > 0 {
			remark = rack.state()
		} else if first := rack.Brokers[0]; d.Snapshot.Broker(first).DiskShare(d.Loads[first]).Known {
			remark = draw.Muted.Of("disk")
		}
		return draw.Box(draw.Strong.Of(rack.title()), remark, draw.Height(lines, tallest), box)
	})...)
}

func (d *Desk) mapLine(id cluster.BrokerID, width int) draw.Line {
	b := d.brokerRow(d.Snapshot.Broker(id), d.Now())
	digits := len(d.Snapshot.Brokers[len(d.Snapshot.Brokers)-1].ID.String())
	name := draw.Cat(draw.Strong.Of(id.String()).FitRight(digits), draw.Space(1), b.state())
	replicas, share := draw.Muted.Of(units.Count(b.load.Replicas, "replica")), b.DiskShare(b.load)
	details := []draw.Line{draw.Cat(replicas, unknown.FitRight(17)), replicas}
	if share.Known {
		details = []draw.Line{draw.Cat(replicas, draw.Space(2), diskBar(share, 10)), diskBar(share, 6), diskBar(share, 0)}
	}
	for _, detail := range details {
		if name.Width()+detail.Width() < width {
			return draw.Ends(name, detail, width)
		}
	}
	return name
}

func (d *Desk) smallRackMap(racks []rackRow, width int) []draw.Line {
	return slices.Concat(each(racks, func(rack rackRow) []draw.Line {
		var troubled, fine []draw.Line
		for _, id := range rack.Brokers {
			b := d.brokerRow(d.Snapshot.Broker(id), d.Now())
			mark := b.state().Cut(0, 1)
			if mark[0].Role == draw.OK {
				fine = append(fine, draw.Cat(mark, draw.Muted.Of(id.String())))
			} else {
				troubled = append(troubled, draw.Cat(mark, mark[0].Role.Of(id.String())))
			}
		}
		marks := draw.Join(draw.Space(1), append(troubled, fine...)...)
		return []draw.Line{draw.Cat(draw.Strong.Of(rack.title()).Fit(16), rack.state().Fit(12), marks).Clip(width)}
	})...)
}
