package screen

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	tea "github.com/charmbracelet/bubbletea"

	"ballast/cluster"
	"ballast/cluster/units"
	"ballast/ui/console/internal/draw"
	"ballast/ui/console/internal/keys"
	"ballast/ui/console/internal/table"
)

type topicRow struct {
	*cluster.Topic
	is, untold      cluster.State
	worst           int // partitions in the worst of those states
	lowRF, highRF   int
	size            cluster.Maybe[int64]
	minISRIsIgnored bool
}

func newTopicRow(s *cluster.Snapshot, t *cluster.Topic) topicRow {
	row := topicRow{Topic: t, size: t.Size(), minISRIsIgnored: s.Flavor == cluster.Redpanda}
	row.lowRF, row.highRF = t.RFRange()
	for i := range t.Partitions {
		is, untold := s.State(t, &t.Partitions[i])
		if (row.is | is).Worst() != row.is.Worst() {
			row.worst = 0
		}
		row.is, row.untold = row.is|is, row.untold|untold
		if is.Has(row.is.Worst()) {
			row.worst++
		}
	}
	return row
}

func (t topicRow) state() draw.Line {
	if gravity(t.is) == gravity(0) {
		return stateCell(t.is, t.untold)
	}
	return sign(stateRole(t.is), units.Number(t.worst)+" "+t.is.Worst().String())
}

func (t topicRow) rf() draw.Line {
	if t.lowRF == t.highRF {
		return number(t.highRF)
	}
	return draw.Warning.Of(strconv.Itoa(t.lowRF) + "-" + strconv.Itoa(t.highRF))
}

func (t topicRow) minISR() draw.Line {
	switch {
	case t.minISRIsIgnored:
		return draw.Muted.Of("majority")
	case !t.MinISR.Known:
		return unknown
	}
	return draw.Join(draw.Space(1), number(t.MinISR.Value), draw.Muted.Of(string(t.MinISRSource)))
}

func topicName(t *cluster.Topic) draw.Line {
	if t.Internal {
		return draw.Muted.Of(t.Name)
	}
	return draw.Text.Of(t.Name)
}

func (d *Desk) topicsPage() *Page {
	rows := table.New(table.Spec[topicRow, string]{
		Noun: "topic", Empty: "There are no topics, or none that you may see.", Key: func(t topicRow) string { return t.Name },
		Search: func(text []byte, t topicRow) []byte { return appendState(append(text, t.Name...), t.is) },
		Columns: []table.Column[topicRow]{
			{Title: "TOPIC", Shrink: 22, Cell: func(t topicRow) draw.Line { return topicName(t.Topic) }},
			countColumn("PARTITIONS", 1, func(t topicRow) int { return len(t.Partitions) }),
			{Title: "RF", Right: true, Cell: topicRow.rf, Number: func(t topicRow) int64 { return int64(t.highRF) }},
			{Title: "MIN ISR", Cell: topicRow.minISR, Number: func(t topicRow) int64 { return widen(t.MinISR).Or(table.Unknown) }},
			amountColumn("SIZE", 2, units.Bytes, func(t topicRow) cluster.Maybe[int64] { return t.size }),
			{Title: "STATE", Cell: topicRow.state, Number: func(t topicRow) int64 { return int64(gravity(t.is)) }},
		},
	})
	chosen := func() []string { return each(rows.Chosen(), func(t topicRow) string { return t.Name }) }
	return &Page{
		Title: "Topics", Rows: rows, foot: about(rows, d.topicCard),
		load: func() tea.Cmd {
			s := d.Snapshot
			return rows.Load(d.Health.Partitions.Total, func() []topicRow { return topicRows(s) })
		},
		actions: func() []Action {
			open := opens(d, rows, func(t topicRow) *Page { return d.topicPage(t.Name) })
			current, _ := rows.Current()
			return slices.Concat([]Action{open}, d.topicActions(chosen, current.Topic), []Action{d.operation(creating, nothing)})
		},
	}
}

func widen(n cluster.Maybe[int]) cluster.Maybe[int64] {
	return cluster.Maybe[int64]{Value: int64(n.Value), Known: n.Known}
}

// topicRows puts the worst first, and internal topics after their peers.
func topicRows(s *cluster.Snapshot) []topicRow {
	rows := make([]topicRow, len(s.Topics))
	for i := range s.Topics {
		rows[i] = newTopicRow(s, &s.Topics[i])
	}
	rank := func(t topicRow) int {
		if t.Internal {
			return 2*gravity(t.is) + 1
		}
		return 2 * gravity(t.is)
	}
	slices.SortStableFunc(rows, func(a, b topicRow) int { return rank(a) - rank(b) })
	return rows
}

func (d *Desk) topicActions(chosen func() []string, current *cluster.Topic) []Action {
	names := func() string { return strings.Join(chosen(), " ") }
	return []Action{
		d.operation(scaling, names), d.operation(electing, names), d.operation(settingMinISR, names),
		{Binding: keys.Settings, Off: unless(current != nil, "there is no topic"), Do: func() tea.Cmd { return d.Open(d.settingsPage(current.Name)) }},
	}
}

// topicCard shows where a topic's replicas lie.
func (d *Desk) topicCard(t topicRow, width int) []draw.Line {
	replicas, leaders := map[cluster.BrokerID]int{}, map[cluster.BrokerID]int{}
	most := 1
	for i := range t.Partitions {
		leaders[t.Partitions[i].Leader]++
		for _, id := range t.Partitions[i].Replicas {
			replicas[id]++
			most = max(most, replicas[id])
		}
	}
	var rows [][]draw.Line
	for _, b := range d.Snapshot.Brokers {
		if n := replicas[b.ID]; n > 0 {
			rows = append(rows, []draw.Line{
				draw.Text.Of(b.ID.String()), text(b.Rack), number(leaders[b.ID]), number(n),
				draw.Bar(float64(n)/float64(most), min(24, width/3), draw.Accent),
			})
		}
	}
	byBroker := draw.Section(t.Name+" by broker", draw.Grid([]string{">BROKER", "RACK", ">LEADERS", ">REPLICAS", ""}, rows))
	const twoColumns, gap = 130, 4
	if width < twoColumns {
		return byBroker
	}
	return draw.Beside((width-gap)/2, gap, byBroker, draw.Section("Partitions", d.firstPartitions(t.Name)))
}

func (d *Desk) firstPartitions(topic string) []draw.Line {
	const most = 48
	t := d.Snapshot.Topic(topic)
	if t == nil {
		return nil
	}
	var rows [][]draw.Line
	for i := range t.Partitions[:min(most, len(t.Partitions))] {
		p := newPartitionRow(d.Snapshot, t, &t.Partitions[i])
		rows = append(rows, []draw.Line{number(int(p.ID)), p.leader(), p.replicas(), p.isr(), maybe(p.Size, units.Bytes), stateCell(p.is, p.untold)})
	}
	return andMore(draw.Grid([]string{">ID", ">LEADER", "REPLICAS", "ISR", ">SIZE", "STATE"}, rows), len(t.Partitions)-most, "")
}

func (d *Desk) topicPage(name string) *Page {
	list := d.newPartitionList(func(t *cluster.Topic, _ *cluster.Partition) bool { return t.Name == name })
	page := list.page(name)
	page.topic = name
	page.head = func(width int) []draw.Line {
		if t := d.Snapshot.Topic(name); t != nil {
			return topicFacts(newTopicRow(d.Snapshot, t), width)
		}
		return bullet(draw.Muted, "This topic no longer exists.", width)
	}
	page.actions = func() []Action {
		own := d.topicActions(func() []string { return []string{name} }, d.Snapshot.Topic(name))
		return slices.Concat([]Action{list.open()}, own, []Action{list.unclean(), hidden(list.nextState())})
	}
	return page
}

func topicFacts(t topicRow, width int) []draw.Line {
	var own []draw.Line
	for _, setting := range t.Settings {
		if setting.Source == cluster.FromTopic {
			own = append(own, draw.Text.Of(setting.Name+"="+setting.Value).Clip(48))
		}
	}
	minISR := t.minISR()
	if t.MinISR.Known && t.MinISRSource != "" && !t.minISRIsIgnored {
		minISR = draw.Cat(number(t.MinISR.Value), draw.Muted.Of(" (source: "+string(t.MinISRSource)+")"))
	}
	return draw.Facts(width,
		draw.Fact{Label: "State", Value: t.state()},
		draw.Fact{Label: "Copies", Value: draw.Dotted(draw.Cat(draw.Text.Of("RF "), t.rf()), draw.Cat(draw.Text.Of("min ISR "), minISR),
			draw.Cat(draw.Text.Of("size of one "), maybe(t.size, units.Bytes)))},
		draw.Fact{Label: "Overrides", Value: draw.Dotted(own...).Clip(2 * (width - 24))},
	)
}

func (d *Desk) settingsPage(topic string) *Page {
	rows := table.New(table.Spec[cluster.Setting, string]{
		Noun: "setting", Key: func(s cluster.Setting) string { return s.Name },
		Columns: []table.Column[cluster.Setting]{
			{Title: "SETTING", Shrink: 40, Cell: func(s cluster.Setting) draw.Line { return draw.Text.Of(s.Name) }},
			textColumn("SOURCE", 0, func(s cluster.Setting) string { return string(s.Source) }),
			textColumn("VALUE", 0, func(s cluster.Setting) string { return s.Value }),
		},
	})
	return &Page{
		Title: "Settings of " + topic, Rows: rows, topic: topic,
		actions: func() []Action { return []Action{d.operation(settingMinISR, func() string { return topic })} },
		load: func() tea.Cmd {
			var settings []cluster.Setting
			rows.Empty = "The settings come with the next poll."
			if gap := d.Snapshot.Gap(cluster.Configs); gap != nil {
				rows.Empty = gap.Reason
			} else if !d.Session.Live() {
				rows.Empty = "A snapshot file holds no settings."
			}
			if t := d.Snapshot.Topic(topic); t != nil {
				settings = slices.Clone(t.Settings)
			} else {
				rows.Empty = "This topic no longer exists."
			}
			// Sources in reverse alphabetical order put the topic's own settings first.
			slices.SortFunc(settings, func(a, b cluster.Setting) int {
				return cmp.Or(cmp.Compare(b.Source, a.Source), cmp.Compare(a.Name, b.Name))
			})
			return rows.Load(len(settings), func() []cluster.Setting { return settings })
		},
	}
}
