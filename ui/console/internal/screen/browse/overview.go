package browse

import (
	"slices"

	"ballast/actions/job/progress"
	"ballast/cluster"
	"ballast/cluster/units"
	"ballast/ui/console/internal/draw"
	"ballast/ui/console/internal/keys"
	"ballast/ui/console/internal/screen"
	"ballast/ui/console/internal/screen/change"
	"ballast/ui/console/internal/screen/jobs"
	"ballast/ui/console/internal/show"
	"ballast/ui/console/internal/table"
	"ballast/ui/console/internal/task"
	"ballast/ui/console/internal/xslices"
)

// overview is the screen that says whether anything is wrong, why, and what to do next.
type overview struct {
	states   *table.Table[tally, cluster.State]
	digest   digest
	throttle string // see diagnosis
	work     task.Latest
}

// Overview makes the Overview screen.
func Overview(*screen.Cluster) screen.Screen {
	return &overview{states: table.New(table.Spec[tally, cluster.State]{
		Noun: "state", Key: func(t tally) cluster.State { return t.state },
		Columns: []table.Column[tally]{
			{Title: "PARTITIONS", Cell: tally.label},
			{Title: "MEANING", Shrink: 10, Cell: func(t tally) draw.Line { return draw.Muted.Of(t.meaning()) }},
		},
	})}
}

func (s *overview) Layout() screen.Layout {
	return screen.Layout{Title: "Overview", Rows: s.states, Whole: s.draw}
}

func (s *overview) Load(c *screen.Cluster) screen.Intent {
	s.states.StayAtTop()
	return screen.Several{screen.Background(s.states.Set(tallies(c.Health))), s.digest.update(c.Reading), s.findThrottle(c.Reading)}
}

func (s *overview) findThrottle(reading screen.Reading) screen.Intent {
	if !reading.Health.Found.Has(cluster.UnderReplicated) {
		s.work.Drop()
		s.throttle = ""
		return nil
	}
	return screen.Background(s.work.Run(reading.Health.Partitions.Total, func() func() {
		throttle := throttleOnLaggards(reading.Snapshot)
		return func() { s.throttle = throttle }
	}))
}

func (s *overview) Actions(c *screen.Cluster) []screen.Action {
	open := screen.Opens(s.states, func(t tally) screen.Screen { return partitionsIn(t.state) })
	open.Binding = keys.Open.As("show them")
	return []screen.Action{
		open.HintedIf(s.states.Len() > 0),
		change.DemoRoll(c),
		change.Unregister.On(c, c.Drained).HintedIf(len(c.Drained()) > 0),
		change.Decommission.On(c, func() []cluster.BrokerID { return downBrokers(c) }),
		change.Scale.Action(c, nil), change.Elect.Action(c, nil), change.Rebalance.Action(c, nil),
		change.Restart.On(c, func() []cluster.BrokerID { return diagnose(c, "").needRestart() }).HintedIf(!c.Demo), screen.Hint(keys.Assess),
	}
}

// pane draws a part of the Overview in at most this many lines.
type pane func(c *screen.Cluster, width, room int) []draw.Line

// draw sets out the most important parts first, and leaves out those at the end for which there is no room.
func (s *overview) draw(c *screen.Cluster, width, height int) []draw.Line {
	var states []draw.Line
	if s.states.Len() > 0 {
		states = s.states.Draw(width, len(cluster.States)+1)[1:]
	}
	inner := width - 2*screen.Margin
	lines := draw.Stack(draw.Indent(diagnose(c, s.throttle).draw(s.digest.findings, inner), screen.Margin), states, draw.Indent(gaps(c.Snapshot, inner), screen.Margin))
	add := func(gap int, part pane) {
		if room := height - len(lines) - gap; room > 0 {
			lines = slices.Concat(lines, draw.Height(nil, gap), screen.Clip(draw.Indent(part(c, width-2*screen.Margin, room), screen.Margin), room))
		}
	}
	add(1, func(c *screen.Cluster, width, room int) []draw.Line {
		return rackMap(c, width, max(room-len(trendLines)-1, min(room, 5)))
	})
	add(0, trends)
	add(1, s.lesserPanes)
	return lines
}

func (s *overview) lesserPanes(c *screen.Cluster, width, room int) []draw.Line {
	const twoColumns, gap = 110, 3
	if width < twoColumns {
		return fill(c, width, room, firstOpenMoves, recentEvents, s.digest.draw)
	}
	column := (width - gap) / 2
	return draw.Beside(column, gap, fill(c, column, room, firstOpenMoves, s.digest.draw), recentEvents(c, column, room))
}

// fill gives each pane the room that those before it have left.
func fill(c *screen.Cluster, width, room int, panes ...pane) []draw.Line {
	var lines []draw.Line
	for _, part := range panes {
		lines = draw.Stack(lines, part(c, width, room-len(lines)-min(1, len(lines))))
	}
	return lines
}

func firstOpenMoves(c *screen.Cluster, width, room int) []draw.Line {
	moves := c.Moves.Moves
	if room < 4 || len(moves) == 0 {
		return nil
	}
	shown := moves[:min(len(moves), room-2)]
	grid := draw.Grid([]string{"", "", ""}, xslices.Map(shown, func(m progress.Move) []draw.Line {
		return []draw.Line{draw.Text.Of(m.String()).Clip(width / 3), show.Route(m.From, m.To), jobs.MoveState(asOpen(m))}
	}))
	return draw.Section("Open moves", show.AndMore(grid[1:], len(moves)-len(shown), "v"))
}

// gaps says what could not be read. The error of a silent broker gets one line, since its own screen has all of it.
func gaps(s *cluster.Snapshot, width int) []draw.Line {
	const most = 3
	var reasons []string
	var paragraphs [][]draw.Line
	for _, gap := range s.Gaps {
		if slices.Contains(reasons, gap.Reason) {
			continue
		}
		text := draw.Muted.Of(gap.Reason)
		if b := s.Broker(gap.Broker); b != nil && b.Unreachable != "" {
			text = text.Clip(width - 2)
		}
		reasons, paragraphs = append(reasons, gap.Reason), append(paragraphs, draw.Hang(draw.Warning.Of("? "), text, width))
	}
	if len(paragraphs) > most {
		more := show.Doubt(draw.Muted, units.Number(len(paragraphs)-most+1)+" more things could not be read.")
		paragraphs = append(paragraphs[:most-1], []draw.Line{more})
	}
	return slices.Concat(paragraphs...)
}

func recentEvents(c *screen.Cluster, width, room int) []draw.Line {
	if room < 3 {
		return nil
	}
	events := timeline(c, room-1)
	return draw.Section("Latest events", xslices.Map(events, func(e cluster.Event) draw.Line { return eventLine(c, e, width) }))
}
