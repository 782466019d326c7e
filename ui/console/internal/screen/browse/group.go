package browse

import (
	"cmp"
	"slices"

	"ballast/cluster"
	"ballast/cluster/units"
	"ballast/ui/console/internal/draw"
	"ballast/ui/console/internal/keys"
	"ballast/ui/console/internal/screen"
	"ballast/ui/console/internal/show"
	"ballast/ui/console/internal/table"
)

// group is the screen of one consumer group, with its position in each partition.
type group struct {
	name string
	rows *table.Table[positionRow, cluster.PartitionID]
	row  *groupRow // nil if the group no longer exists
}

type positionRow struct {
	cluster.GroupOffset
	topic      string
	member     *cluster.GroupMember // nil if none reads the partition
	is, untold cluster.State
}

func (p positionRow) id() cluster.PartitionID {
	return cluster.PartitionID{Topic: p.topic, Partition: p.Partition}
}

func newGroup(name string) *group {
	offsetColumn := func(title string, optional int, offset func(positionRow) int64) table.Column[positionRow] {
		return table.AmountColumn(title, optional, units.Number[int64], func(p positionRow) cluster.Maybe[int64] {
			return cluster.Maybe[int64]{Value: offset(p), Known: offset(p) != cluster.NoOffset}
		})
	}
	memberColumn := func(title string, optional int, field func(*cluster.GroupMember) string) table.Column[positionRow] {
		return table.TextColumn(title, optional, func(p positionRow) string { return field(cmp.Or(p.member, &cluster.GroupMember{})) })
	}
	committed := offsetColumn("COMMITTED", 2, func(p positionRow) int64 { return p.Committed })
	lag := table.AmountColumn("LAG", 0, units.Number[int64], positionRow.Lag)
	committed.Cell, lag.Cell = ifCommitted(committed.Cell), ifCommitted(lag.Cell)
	return &group{name: name, rows: table.New(table.Spec[positionRow, cluster.PartitionID]{
		Noun: "partition", Empty: "No commit or assignment of this group is known.", Key: positionRow.id,
		Columns: []table.Column[positionRow]{
			{Title: "PARTITION", Shrink: 18, Cell: func(p positionRow) draw.Line { return draw.Text.Of(p.id().String()) }},
			committed, offsetColumn("HIGH WATERMARK", 3, func(p positionRow) int64 { return p.End }), lag,
			memberColumn("CLIENT", 1, func(m *cluster.GroupMember) string { return m.ClientID }),
			memberColumn("HOST", 4, func(m *cluster.GroupMember) string { return m.Host }),
			{Title: "STATE", Cell: func(p positionRow) draw.Line { return show.State(p.is, p.untold) }, Number: func(p positionRow) int64 { return int64(show.Gravity(p.is)) }},
		},
	})}
}

func ifCommitted(cell func(positionRow) draw.Line) func(positionRow) draw.Line {
	return func(p positionRow) draw.Line {
		if p.Committed == cluster.NoOffset {
			return show.None
		}
		return cell(p)
	}
}

func (s *group) Layout() screen.Layout {
	return screen.Layout{Title: s.name, Head: s.head, Rows: s.rows, Foot: func(c *screen.Cluster, width int) []draw.Line {
		if s.row == nil {
			return nil
		}
		return s.row.chart(c, width)
	}}
}

func (s *group) Load(c *screen.Cluster) screen.Intent {
	snapshot, g := c.Snapshot, c.Snapshot.Group(s.name)
	if s.row = nil; g == nil {
		return screen.Background(s.rows.Set(nil))
	}
	s.row = new(newGroupRow(c.View, g, stoppedPartitions(c.View)))
	return screen.Background(s.rows.Load(g.OffsetCount(), func() []positionRow { return positionRows(snapshot, g) }))
}

func (s *group) Actions(*screen.Cluster) []screen.Action {
	open := screen.Opens(s.rows, func(p positionRow) screen.Screen { return &partition{id: p.id()} })
	open.Binding = keys.Open.As("partition")
	return []screen.Action{open}
}

func (s *group) head(c *screen.Cluster, width int) []draw.Line {
	if s.row == nil {
		return show.Bullet(draw.Muted, "This group no longer exists.", width)
	}
	return slices.Concat(s.row.troubles(width), s.row.facts(c, width))
}

// positionRows puts the partitions in the worst state first.
func positionRows(s *cluster.Snapshot, g *cluster.Group) []positionRow {
	rows := make([]positionRow, 0, g.OffsetCount())
	for _, read := range g.Topics {
		t := s.Topic(read.Name)
		for _, o := range read.Offsets {
			row := positionRow{GroupOffset: o, topic: read.Name, untold: cluster.Faults}
			if o.Member >= 0 {
				row.member = &g.Members[o.Member]
			}
			if t != nil && t.Partition(o.Partition) != nil {
				row.is, row.untold = s.State(t, t.Partition(o.Partition))
			}
			rows = append(rows, row)
		}
	}
	slices.SortStableFunc(rows, func(a, b positionRow) int { return show.Gravity(a.is) - show.Gravity(b.is) })
	return rows
}
