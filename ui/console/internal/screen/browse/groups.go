package browse

import (
	"cmp"
	"slices"
	"strings"

	"ballast/cluster"
	"ballast/cluster/units"
	"ballast/cluster/watch"
	"ballast/ui/console/internal/draw"
	"ballast/ui/console/internal/screen"
	"ballast/ui/console/internal/show"
	"ballast/ui/console/internal/table"
	"ballast/ui/console/internal/xslices"
)

// groups is the screen that lists the consumer groups.
type groups struct {
	rows *table.Table[groupRow, string]
}

// Groups makes the Groups screen.
func Groups(*screen.Cluster) screen.Screen {
	return &groups{table.New(table.Spec[groupRow, string]{
		Noun: "group", Key: func(g groupRow) string { return g.Name },
		Search: func(text []byte, g groupRow) []byte {
			return append(text, g.Name+" "+g.state().String()+" "+strings.Join(g.TopicNames(), " ")...)
		},
		Columns: []table.Column[groupRow]{
			{Title: "GROUP", Shrink: 18, Cell: func(g groupRow) draw.Line { return draw.Text.Of(g.Name) }},
			{Title: "STATE", Cell: groupRow.state, Number: func(g groupRow) int64 { return int64(g.rank()) }},
			table.TextColumn("TYPE", 4, func(g groupRow) string { return string(g.Type) }),
			{Title: "COORDINATOR", Right: true, Optional: 3, Cell: groupRow.coordinator, Number: func(g groupRow) int64 { return int64(g.Coordinator) }},
			table.AmountColumn("MEMBERS", 2, units.Number[int64], func(g groupRow) cluster.Maybe[int64] {
				return cluster.Maybe[int64]{Value: int64(g.MemberCount.Value), Known: g.MemberCount.Known}
			}),
			{Title: "LAG", Right: true, Quantity: true, Cell: groupRow.lagCell, Number: func(g groupRow) int64 { return g.lag.Total().Or(table.Unknown) }},
			{Title: "TREND", Cell: groupRow.trendCell, Number: groupRow.trendOrder},
			{
				Title: "TOPICS", Shrink: 12, Optional: 1, Cell: func(g groupRow) draw.Line { return g.topics(3) },
				Text: func(g groupRow) string { return strings.Join(g.TopicNames(), " ") },
				Has: func(g groupRow, name string) bool {
					return slices.ContainsFunc(g.Topics, func(t cluster.GroupTopic) bool { return strings.EqualFold(t.Name, name) })
				},
			},
		},
	})}
}

func (s *groups) Layout() screen.Layout {
	return screen.Layout{Title: "Groups", Head: groupsUnread, Rows: s.rows, Foot: screen.About(s.rows, groupCard)}
}

func (s *groups) Load(c *screen.Cluster) screen.Intent {
	view := c.View
	switch {
	case view.Snapshot.GroupsComplete():
		s.rows.Empty = "There is no consumer group, or none that you may see."
	case !view.Snapshot.GroupsAt.IsZero():
		s.rows.Empty = "No consumer group could be listed."
	case c.Live:
		s.rows.Empty = "The consumer groups have not been read yet."
	default:
		s.rows.Empty = "This snapshot holds no consumer groups."
	}
	return screen.Background(s.rows.Load(c.Health.Partitions.Total+len(view.Snapshot.Groups), func() []groupRow { return groupRows(view) }))
}

func (s *groups) Actions(*screen.Cluster) []screen.Action {
	return []screen.Action{screen.Opens(s.rows, func(g groupRow) screen.Screen { return newGroup(g.Name) })}
}

func groupsUnread(c *screen.Cluster, width int) []draw.Line {
	if gap := c.Snapshot.GroupsGap(); gap != nil {
		return draw.Hang(draw.Warning.Of("? "), draw.Muted.Of(show.Sentence(show.Capital(gap.Reason))), width)
	}
	return nil
}

// groupRows puts those in trouble first, and those without members last.
func groupRows(v *watch.View) []groupRow {
	rows := make([]groupRow, len(v.Snapshot.Groups))
	stopped := stoppedPartitions(v)
	for i := range rows {
		rows[i] = newGroupRow(v, &v.Snapshot.Groups[i], stopped)
	}
	slices.SortStableFunc(rows, func(a, b groupRow) int { return cmp.Compare(a.rank(), b.rank()) })
	return rows
}

// groupCard shows what is wrong with a group, and how its lag has gone.
func groupCard(c *screen.Cluster, g groupRow, width int) []draw.Line {
	return draw.Section(g.Name, draw.Stack(slices.Concat(g.troubles(width), g.facts(c, width)), g.chart(c, width)))
}

func (g groupRow) chart(c *screen.Cluster, width int) []draw.Line {
	const rows, widest = 4, 120
	history := g.history
	if len(history) < 2 {
		return nil
	}
	lags := xslices.Map(history, func(s watch.LagSample) cluster.Maybe[int64] { return s.Lag })
	peak := draw.Peak(lags)
	if peak == 0 {
		return nil
	}
	top := "lag " + units.Number(peak) + " "
	cells := max(1, min(width-len(top), widest))
	stretched := make([]cluster.Maybe[int64], cells)
	for i := range stretched {
		stretched[i] = lags[i*len(lags)/cells]
	}
	lines := draw.Sparkline(stretched, cells, rows, draw.Accent)
	for i, label := range [rows]string{0: top, rows - 1: "0 "} {
		lines[i] = draw.Cat(draw.Muted.Of(label).FitRight(len(top)), lines[i])
	}
	axis := draw.Ends(draw.Muted.Of(c.Age(history[0].At)+" ago"), draw.Muted.Of(c.Age(g.ReadAt)+" ago"), cells)
	return append(lines, draw.Cat(draw.Space(len(top)), axis))
}
