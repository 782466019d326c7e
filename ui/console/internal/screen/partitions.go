package screen

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"sync"

	tea "github.com/charmbracelet/bubbletea"

	"ballast/cluster"
	"ballast/cluster/units"
	"ballast/ui/console/internal/draw"
	"ballast/ui/console/internal/keys"
	"ballast/ui/console/internal/table"
)

// partitionRow is kept small: a large cluster has 200,000 of them for every poll.
type partitionRow struct {
	*cluster.Partition
	topic      *cluster.Topic
	snapshot   *cluster.Snapshot
	position   int32 // in the snapshot, and so in order of topic and partition
	is, untold cluster.State
}

func newPartitionRow(s *cluster.Snapshot, t *cluster.Topic, p *cluster.Partition) partitionRow {
	is, untold := s.State(t, p)
	return partitionRow{Partition: p, topic: t, snapshot: s, is: is, untold: untold}
}

func (p partitionRow) id() cluster.PartitionID { return p.topic.IDOf(p.Partition) }

// replicas marks those that a move adds or drops.
func (p partitionRow) replicas() draw.Line {
	if p.Move == nil && len(p.ISR) == len(p.Replicas) {
		return draw.Text.Of(cluster.JoinIDs(p.Replicas))
	}
	return draw.Join(draw.Text.Of(","), each(p.Replicas, func(id cluster.BrokerID) draw.Line {
		switch {
		case p.Adding(id):
			return draw.Accent.Of("+" + id.String())
		case p.Move != nil && slices.Contains(p.Move.Removing, id):
			return draw.Muted.Of("-" + id.String())
		case !p.InSync(id):
			return draw.Danger.Of(id.String())
		}
		return draw.Text.Of(id.String())
	})...)
}

func (p partitionRow) isr() draw.Line {
	if p.Sync != cluster.SyncKnown {
		return unknown
	}
	return text(cluster.JoinIDs(p.ISR))
}

func (p partitionRow) elr() draw.Line {
	if len(p.ELR) == 0 && p.is.Has(cluster.UnderMinISR) && p.snapshot.Gap(cluster.Eligible) != nil {
		return unknown
	}
	return text(cluster.JoinIDs(p.ELR))
}

func (p partitionRow) leader() draw.Line {
	if p.Leader == cluster.NoBroker {
		return draw.Danger.Of("none")
	}
	return draw.Text.Of(p.Leader.String())
}

func (p partitionRow) racks() string {
	return strings.Join(each(p.Replicas, func(id cluster.BrokerID) string { return rackOf(p.snapshot, id) }), ",")
}

func rackOf(s *cluster.Snapshot, id cluster.BrokerID) string {
	// A filter asks this of every replica. Ids mostly have no gaps, which spares the search.
	if len(s.Brokers) > 0 {
		if at := int(id) - int(s.Brokers[0].ID); at >= 0 && at < len(s.Brokers) && s.Brokers[at].ID == id {
			return cmp.Or(s.Brokers[at].Rack, "?")
		}
	}
	if b := s.Broker(id); b != nil && b.Rack != "" {
		return b.Rack
	}
	return "?"
}

// stateWords holds every set of conditions in words, so that a search need not spell them out for each row.
var stateWords = sync.OnceValue(func() (words [1 << len(cluster.States)]string) {
	for state := range words {
		words[state] = " " + cluster.State(state).String()
	}
	return words
})

func appendState(text []byte, state cluster.State) []byte {
	return append(text, stateWords()[state]...)
}

// listColumn sorts and compares by the length of a list, and filters by its members.
func listColumn(title string, optional int, cell func(partitionRow) draw.Line, list func(partitionRow) []cluster.BrokerID) table.Column[partitionRow] {
	return table.Column[partitionRow]{
		Title: title, Optional: optional, Cell: cell,
		Has: func(p partitionRow, word string) bool {
			var digits [12]byte
			return slices.ContainsFunc(list(p), func(id cluster.BrokerID) bool {
				return string(strconv.AppendInt(digits[:0], int64(id), 10)) == word
			})
		},
		Number: func(p partitionRow) int64 { return int64(len(list(p))) },
	}
}

func partitionColumns() []table.Column[partitionRow] {
	return []table.Column[partitionRow]{
		{
			Title: "PARTITION", Shrink: 22,
			Cell: func(p partitionRow) draw.Line {
				return draw.Cat(topicName(p.topic), draw.Muted.Of(":"), draw.Strong.Of(strconv.Itoa(int(p.ID))))
			},
			Number: func(p partitionRow) int64 { return int64(p.position) },
			Has: func(p partitionRow, word string) bool {
				topic, id, numbered := strings.Cut(word, ":")
				return strings.EqualFold(p.topic.Name, topic) && (!numbered || id == strconv.Itoa(int(p.ID)))
			},
		},
		{
			Title: "LEADER", Right: true, Cell: partitionRow.leader,
			Number: func(p partitionRow) int64 { return int64(p.Leader) },
			Has: func(p partitionRow, word string) bool {
				return p.Leader.String() == word || p.Leader == cluster.NoBroker && word == "none"
			},
		},
		listColumn("REPLICAS", 0, partitionRow.replicas, func(p partitionRow) []cluster.BrokerID { return p.Replicas }),
		listColumn("ISR", 0, partitionRow.isr, func(p partitionRow) []cluster.BrokerID { return p.ISR }),
		listColumn("ELR", 2, partitionRow.elr, func(p partitionRow) []cluster.BrokerID { return p.ELR }),
		{
			Title: "RACKS", Optional: 4, Cell: func(p partitionRow) draw.Line { return draw.Muted.Of(p.racks()) },
			Number: partitionRow.rackCount,
			Has: func(p partitionRow, word string) bool {
				return slices.ContainsFunc(p.Replicas, func(id cluster.BrokerID) bool { return strings.EqualFold(rackOf(p.snapshot, id), word) })
			},
		},
		amountColumn("MIN ISR", 3, units.Number[int64], func(p partitionRow) cluster.Maybe[int64] { return widen(p.snapshot.MinISR(p.topic, p.Partition)) }),
		amountColumn("SIZE", 1, units.Bytes, func(p partitionRow) cluster.Maybe[int64] { return p.Size }),
		{
			Title: "STATE", Cell: func(p partitionRow) draw.Line { return stateCell(p.is, p.untold) },
			Number: func(p partitionRow) int64 { return int64(gravity(p.is)) },
			Has: func(p partitionRow, word string) bool {
				return strings.Contains(stateWords()[p.is], word) || word == "ok" && p.is == 0 && !p.untold.Has(cluster.Faults)
			},
		},
	}
}

func (p partitionRow) rackCount() int64 {
	seen := make([]string, 0, 8)
	for _, id := range p.Replicas {
		if rack := rackOf(p.snapshot, id); !slices.Contains(seen, rack) {
			seen = append(seen, rack)
		}
	}
	return int64(len(seen))
}

// partitionList is a table of some of a cluster's partitions.
type partitionList struct {
	*table.Table[partitionRow, cluster.PartitionID]
	desk  *Desk
	keep  func(*cluster.Topic, *cluster.Partition) bool // nil keeps all
	state cluster.State                                 // show only those in this state; zero for all
}

func (d *Desk) newPartitionList(keep func(*cluster.Topic, *cluster.Partition) bool) *partitionList {
	return &partitionList{desk: d, keep: keep, Table: table.New(table.Spec[partitionRow, cluster.PartitionID]{
		Noun: "partition", Empty: "There is no partition to show.", Key: partitionRow.id, Columns: partitionColumns(),
		Search: func(text []byte, p partitionRow) []byte {
			return appendState(strconv.AppendInt(append(append(text, p.topic.Name...), ':'), int64(p.ID), 10), p.is)
		},
	})}
}

func (l *partitionList) load() tea.Cmd {
	s, keep, state := l.desk.Snapshot, l.keep, l.state
	return l.Load(l.desk.Health.Partitions.Total, func() []partitionRow { return partitionRows(s, keep, state) })
}

// partitionRows puts the worst first.
func partitionRows(s *cluster.Snapshot, keep func(*cluster.Topic, *cluster.Partition) bool, state cluster.State) []partitionRow {
	groups := make([][]partitionRow, gravity(0)+1)
	if keep == nil && state == 0 {
		groups[gravity(0)] = make([]partitionRow, 0, s.PartitionCount())
	}
	var position int32
	for t, p := range s.Partitions() {
		position++
		if keep != nil && !keep(t, p) {
			continue
		}
		if row := newPartitionRow(s, t, p); state == 0 || row.is.Has(state) {
			row.position = position
			groups[gravity(row.is)] = append(groups[gravity(row.is)], row)
		}
	}
	return slices.Insert(groups[gravity(0)], 0, slices.Concat(groups[:gravity(0)]...)...)
}

func (l *partitionList) page(title string) *Page {
	return &Page{
		Title: title, Rows: l, load: l.load,
		foot: about(l.Table, func(p partitionRow, width int) []draw.Line { return l.desk.partitionCard(p, width) }),
	}
}

// Summary also tells the state that is shown.
func (l *partitionList) Summary() draw.Line {
	return draw.Dotted(draw.Accent.Of(l.state.String()), l.Table.Summary())
}

func (l *partitionList) open() Action {
	return opens(l.desk, l.Table, func(p partitionRow) *Page { return l.desk.partitionPage(p.id()) })
}

func (l *partitionList) chosen() string {
	return strings.Join(each(l.Chosen(), func(p partitionRow) string { return p.id().String() }), " ")
}

func (l *partitionList) unclean() Action {
	action := l.desk.operation(electingUnclean, l.chosen)
	current, _ := l.Current()
	action.Hidden = !current.is.Has(cluster.Offline)
	return action
}

func (l *partitionList) nextState() Action {
	return Action{Binding: keys.State, Do: func() tea.Cmd {
		l.state = max(1, l.state<<1) & (1<<len(cluster.States) - 1)
		l.Rewind()
		return l.load()
	}}
}

func (d *Desk) partitionsPage() *Page { return d.partitionsIn(0) }

func (d *Desk) partitionsIn(state cluster.State) *Page {
	list := d.newPartitionList(nil)
	list.state = state
	page := list.page("Partitions")
	page.head = func(width int) []draw.Line {
		list.Empty = "There is no partition to show."
		if list.state != 0 && !d.Health.Partitions.Of(list.state).Known {
			list.Empty = "It is unknown which partitions are " + list.state.String() + ". The Overview says why."
		}
		return draw.Flow(stateChips(d.Health.Partitions, list.state), 1, width)
	}
	topics := func() string {
		names := each(list.Chosen(), func(p partitionRow) string { return p.topic.Name })
		slices.Sort(names)
		return strings.Join(slices.Compact(names), " ")
	}
	page.actions = func() []Action {
		return []Action{list.open(), list.nextState(), d.operation(electing, list.chosen), list.unclean(), d.operation(scaling, topics), d.movesAction()}
	}
	return page
}

func stateChips(counts cluster.PartitionCounts, shown cluster.State) []draw.Line {
	chip := func(state cluster.State, label string, count cluster.Maybe[int]) draw.Line {
		label += " " + maybe(count, units.Number[int]).String()
		switch {
		case state == shown:
			return draw.Badge.Of("[" + label + "]")
		case count.Value > 0:
			return stateRole(state).Of(" " + label + " ")
		}
		return draw.Muted.Of(" " + label + " ")
	}
	chips := []draw.Line{chip(0, "all", cluster.Known(counts.Total))}
	for _, state := range cluster.States {
		chips = append(chips, chip(state, state.String(), counts.Of(state)))
	}
	return chips
}
