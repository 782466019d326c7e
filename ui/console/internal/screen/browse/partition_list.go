package browse

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"ballast/cluster"
	"ballast/ui/console/internal/draw"
	"ballast/ui/console/internal/keys"
	"ballast/ui/console/internal/screen"
	"ballast/ui/console/internal/screen/change"
	"ballast/ui/console/internal/show"
	"ballast/ui/console/internal/table"
	"ballast/ui/console/internal/xslices"
)

// partitionList is a table of some of a cluster's partitions, which several screens have.
type partitionList struct {
	*table.Table[partitionRow, cluster.PartitionID]
	keep  func(*cluster.Topic, *cluster.Partition) bool // nil keeps all
	state cluster.State                                 // show only those in this state; zero for all
}

func newPartitionList(keep func(*cluster.Topic, *cluster.Partition) bool) *partitionList {
	return &partitionList{keep: keep, Table: table.New(table.Spec[partitionRow, cluster.PartitionID]{
		Noun: "partition", Empty: "There is no partition to show.", Key: partitionRow.id, Columns: partitionColumns(),
		Search: func(text []byte, p partitionRow) []byte {
			return appendState(strconv.AppendInt(append(append(text, p.topic.Name...), ':'), int64(p.ID), 10), p.is)
		},
	})}
}

func (l *partitionList) layout(title string, head screen.Block) screen.Layout {
	return screen.Layout{Title: title, Head: head, Rows: l, Foot: screen.About(l.Table, partitionCard)}
}

func (l *partitionList) load(c *screen.Cluster) screen.Intent {
	s, keep, state := c.Snapshot, l.keep, l.state
	return screen.Background(l.Load(c.Health.Partitions.Total, func() []partitionRow { return partitionRows(s, keep, state) }))
}

// partitionRows puts the worst first.
func partitionRows(s *cluster.Snapshot, keep func(*cluster.Topic, *cluster.Partition) bool, state cluster.State) []partitionRow {
	groups := make([][]partitionRow, show.Gravity(0)+1)
	if keep == nil && state == 0 {
		groups[show.Gravity(0)] = make([]partitionRow, 0, s.PartitionCount())
	}
	var position int32
	for t, p := range s.Partitions() {
		position++
		if keep != nil && !keep(t, p) {
			continue
		}
		if row := newPartitionRow(s, t, p); state == 0 || row.is.Has(state) {
			row.position = position
			groups[show.Gravity(row.is)] = append(groups[show.Gravity(row.is)], row)
		}
	}
	return slices.Insert(groups[show.Gravity(0)], 0, slices.Concat(groups[:show.Gravity(0)]...)...)
}

// Summary also tells the state that is shown.
func (l *partitionList) Summary() draw.Line {
	return draw.Dotted(draw.Accent.Of(l.state.String()), l.Table.Summary())
}

func (l *partitionList) open() screen.Action {
	return screen.Opens(l.Table, func(p partitionRow) screen.Screen { return &partition{p.id()} })
}

func partitionNames(rows []partitionRow) string {
	return strings.Join(xslices.Map(rows, func(p partitionRow) string { return p.id().String() }), " ")
}

func (l *partitionList) elect(c *screen.Cluster) screen.Action {
	return electChosen(c, l.Len() > 0, func() string { return partitionNames(l.Chosen()) })
}

// byHand is the actions that move the chosen partitions, or choose their leader.
func (l *partitionList) byHand(c *screen.Cluster) []screen.Action {
	names := func() string { return partitionNames(l.Chosen()) }
	return []screen.Action{change.Move.Action(c, names), change.ChooseLeader.Action(c, names)}
}

// electChosen is the election of a table's chosen rows. With none chosen, its form would stand for every partition.
func electChosen(c *screen.Cluster, anyRow bool, subject func() string) screen.Action {
	action := change.Elect.Action(c, subject)
	begin := action.Do
	action.Off = cmp.Or(action.Off, screen.Unless(anyRow, "no row is shown"))
	action.Do = func() screen.Intent {
		if subject() == "" {
			return screen.Say(draw.Warning, "The marked rows are no longer in this table. Press esc to clear the marks.")
		}
		return begin()
	}
	return action
}

func (l *partitionList) unclean(c *screen.Cluster) screen.Action {
	current, _ := l.Current()
	return uncleanAction(c, current.Partition, func() string {
		return partitionNames(slices.DeleteFunc(l.Chosen(), func(p partitionRow) bool { return p.LeaderUnknown }))
	})
}

func (l *partitionList) nextState(c *screen.Cluster) screen.Action {
	return screen.Action{Binding: keys.State, Do: func() screen.Intent {
		l.state = max(1, l.state<<1) & (1<<len(cluster.States) - 1)
		l.Rewind()
		return l.load(c)
	}}
}
