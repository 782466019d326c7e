package screen

import (
	"slices"

	tea "github.com/charmbracelet/bubbletea"

	"ballast/actions/job"
	"ballast/actions/job/progress"
	"ballast/cluster"
	"ballast/cluster/units"
	"ballast/cluster/watch"
	"ballast/ui/console/internal/draw"
	"ballast/ui/console/internal/keys"
	"ballast/ui/console/internal/table"
)

// tally is how many partitions are in a state.
type tally struct {
	state cluster.State
	count cluster.Maybe[int]
}

var meanings = map[cluster.State]string{
	cluster.Offline:            "no reads, no writes",
	cluster.UnderMinISR:        "acks=all writes fail",
	cluster.AtMinISR:           "one more loss stops acks=all writes",
	cluster.UnderReplicated:    "a copy is behind or gone",
	cluster.NotPreferredLeader: "the load is uneven",
	cluster.Moving:             "a reassignment is open",
}

func (t tally) label() draw.Line {
	if !t.count.Known {
		return draw.Muted.Of("? " + t.state.String() + ": unknown")
	}
	return sign(stateRole(t.state), units.Number(t.count.Value)+" "+t.state.String())
}

// tallies leaves out the states that no partition is in.
func tallies(counts cluster.PartitionCounts) []tally {
	var found []tally
	for _, state := range cluster.States {
		if count := counts.Of(state); count != cluster.Known(0) {
			found = append(found, tally{state, count})
		}
	}
	return found
}

func (d *Desk) overviewPage() *Page {
	states := table.New(table.Spec[tally, cluster.State]{
		Noun: "state", Key: func(t tally) cluster.State { return t.state },
		Columns: []table.Column[tally]{
			{Title: "PARTITIONS", Cell: tally.label},
			{Title: "MEANING", Shrink: 10, Cell: func(t tally) draw.Line { return draw.Muted.Of(meanings[t.state]) }},
		},
	})
	var digest digest
	return &Page{
		Title: "Overview", Rows: states,
		load: func() tea.Cmd {
			found := tallies(d.Health.Partitions)
			if states.AtTop() {
				states.Rewind()
			}
			return tea.Batch(states.Load(len(found), func() []tally { return found }), digest.update(d.Reading))
		},
		layout: func(width, height int) []draw.Line {
			var found []draw.Line
			if states.Len() > 0 {
				found = states.Draw(width, len(cluster.States)+1)[1:]
			}
			return d.overview(found, &digest, width, height)
		},
		actions: func() []Action {
			open := opens(d, states, func(t tally) *Page { return d.partitionsIn(t.state) })
			open.Binding, open.Hidden = keys.Open.As("show them"), states.Len() == 0
			unregister := d.operation(unregistering, idsOf(d.drained))
			unregister.Hidden = len(d.drained()) == 0
			return []Action{
				open, unregister, d.operation(decommissioning, idsOf(d.down)), d.operation(scaling, nothing), d.operation(electing, nothing),
				d.operation(rebalancing, nothing), d.assessAction(),
			}
		},
	}
}

// overview sets out its parts by weight, and leaves out those at the end for which there is no room.
func (d *Desk) overview(states []draw.Line, digest *digest, width, height int) []draw.Line {
	lines := draw.Stack(block(d.verdict).draw(width), states, block(d.gaps).draw(width))
	add := func(gap int, part func(width, room int) []draw.Line) {
		if room := height - len(lines) - gap; room > 0 {
			lines = slices.Concat(lines, draw.Height(nil, gap), clipBlock(draw.Indent(part(width-2*margin, room), margin), room))
		}
	}
	add(1, func(width, room int) []draw.Line { return d.rackMap(width, max(room-len(trendLines), min(room, 5))) })
	add(0, d.trends)
	add(1, func(width, room int) []draw.Line {
		const twoColumns, gap = 110, 3
		if width < twoColumns {
			return fill(width, room, d.openMoves, d.recentEvents, digest.draw)
		}
		column := (width - gap) / 2
		return draw.Beside(column, gap, fill(column, room, d.openMoves, digest.draw), d.recentEvents(column, room))
	})
	return lines
}

// fill gives each part the room that those before it have left.
func fill(width, room int, parts ...func(width, room int) []draw.Line) []draw.Line {
	var lines []draw.Line
	for _, part := range parts {
		lines = draw.Stack(lines, part(width, room-len(lines)-min(1, len(lines))))
	}
	return lines
}

func (d *Desk) openMoves(width, room int) []draw.Line {
	moves := d.Moves.Moves
	if room < 4 || len(moves) == 0 {
		return nil
	}
	shown := moves[:min(len(moves), room-2)]
	grid := draw.Grid([]string{"", "", ""}, each(shown, func(m progress.Move) []draw.Line {
		return []draw.Line{draw.Text.Of(m.String()).Clip(width / 3), route(m.From, m.To), moveState(job.MoveStatus{Move: m, Stage: job.MoveOpen})}
	}))
	return draw.Section("Open moves", andMore(grid[1:], len(moves)-len(shown), ": `v` lists all"))
}

func (d *Desk) gaps(width int) []draw.Line {
	const most = 3
	var reasons []string
	for _, gap := range d.Snapshot.Gaps {
		if !slices.Contains(reasons, gap.Reason) {
			reasons = append(reasons, gap.Reason)
		}
	}
	if len(reasons) > most {
		reasons = append(reasons[:most-1], units.Number(len(reasons)-most+1)+" more things could not be read.")
	}
	return slices.Concat(each(reasons, func(reason string) []draw.Line {
		return draw.Hang(draw.Warning.Of("? "), draw.Muted.Of(reason), width)
	})...)
}

type trend struct {
	title  string
	role   draw.Role
	value  func(watch.Sample) cluster.Maybe[int64]
	format func(int64) string
}

var trendLines = []trend{
	{"Under-replicated", draw.Warning, func(s watch.Sample) cluster.Maybe[int64] { return widen(s.UnderReplicated) }, units.Number[int64]},
	{"ISR changes", draw.Warning, func(s watch.Sample) cluster.Maybe[int64] { return cluster.Known(int64(s.ISRChanges)) }, units.Number[int64]},
	{"Written to disks", draw.Accent, func(s watch.Sample) cluster.Maybe[int64] { return s.WriteRate }, units.Rate},
}

// trends is three charts side by side, or where there is little room, a line for each.
func (d *Desk) trends(width, room int) []draw.Line {
	if len(d.Trend) == 0 || room < len(trendLines) {
		return nil
	}
	box := min(52, (width+1)/len(trendLines)-1)
	boxed := room >= 5 && box >= 24
	charts := each(trendLines, func(t trend) []draw.Line {
		values := each(d.Trend, t.value)
		now := maybe(values[len(values)-1], t.format)
		if !boxed {
			chart := draw.Sparkline(values, min(width-30, 60), 1, t.role)[0]
			return []draw.Line{draw.Cat(draw.Muted.Of(t.title).Fit(18), chart, draw.Space(2), now)}
		}
		inner := box - draw.BoxPadding
		peak := slices.Max(each(values[max(0, len(values)-inner):], func(v cluster.Maybe[int64]) int64 { return v.Value }))
		var remark draw.Line
		if peak > 0 && inner >= 30 {
			remark = draw.Muted.Of("peak " + t.format(peak))
		}
		lines := append([]draw.Line{draw.Ends(now, remark, inner)}, draw.Sparkline(values, inner, max(2, min(4, room/6)), t.role)...)
		return draw.Box(draw.Strong.Of(t.title), nil, lines, box)
	})
	if boxed {
		return draw.Beside(box, 1, charts...)
	}
	return slices.Concat(charts...)
}

func (d *Desk) recentEvents(width, room int) []draw.Line {
	if room < 3 {
		return nil
	}
	events := d.timeline(room - 1)
	return draw.Section("Latest events", each(events, func(e cluster.Event) draw.Line {
		return draw.Cat(draw.Muted.Of(clock(e.At, d.Now())+"  "), symbol(eventRole(e)), eventText(e)).Clip(width)
	}))
}
