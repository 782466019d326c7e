package browse

import (
	"slices"
	"strings"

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

// topics is the screen that lists the topics.
type topics struct {
	rows *table.Table[topicRow, string]
}

// Topics makes the Topics screen.
func Topics(*screen.Cluster) screen.Screen {
	return &topics{table.New(table.Spec[topicRow, string]{
		Noun: "topic", Empty: "There are no topics, or none that you may see.", Key: func(t topicRow) string { return t.Name },
		Search: func(text []byte, t topicRow) []byte { return appendState(append(text, t.Name...), t.is) },
		FileOnly: []table.Column[topicRow]{
			table.CountColumn("LOWEST RF", 0, func(t topicRow) int { return t.lowRF }),
			table.AmountColumn("HIGHEST MIN ISR", 0, units.Number[int64], func(t topicRow) cluster.Maybe[int64] { return t.minISR.highest() }),
			table.TextColumn("MIN ISR SOURCE", 0, func(t topicRow) string { return t.minISR.source }),
		},
		Columns: []table.Column[topicRow]{
			{Title: "TOPIC", Shrink: 22, Cell: func(t topicRow) draw.Line { return topicName(t.Topic) }},
			table.CountColumn("PARTITIONS", 1, func(t topicRow) int { return len(t.Partitions) }),
			{Title: "RF", Right: true, Quantity: true, Cell: topicRow.rf, Number: func(t topicRow) int64 { return int64(t.highRF) }},
			{
				Title: "MIN ISR", Quantity: true, Cell: func(t topicRow) draw.Line { return t.minISR.describe(" %s") },
				Number: func(t topicRow) int64 { return t.minISR.lowest().Or(table.Unknown) },
			},
			cleanupColumn(), retentionColumn(),
			table.AmountColumn("SIZE", 2, units.Bytes, func(t topicRow) cluster.Maybe[int64] { return t.size }),
			rateColumn("WRITTEN", 6, func(t topicRow) cluster.Maybe[int64] { return t.written }),
			rateColumn("READ", 7, func(t topicRow) cluster.Maybe[int64] { return t.read }),
			{Title: "STATE", Cell: topicRow.state, Number: func(t topicRow) int64 { return int64(show.Gravity(t.is)) }},
		},
	})}
}

func (s *topics) Layout() screen.Layout {
	return screen.Layout{Title: "Topics", Rows: s.rows, Foot: screen.About(s.rows, topicCard)}
}

func (s *topics) Load(c *screen.Cluster) screen.Intent {
	snapshot := c.Snapshot
	return screen.Background(s.rows.Load(c.Health.Partitions.Total, func() []topicRow { return topicRows(snapshot) }))
}

func (s *topics) Actions(c *screen.Cluster) []screen.Action {
	open := screen.Opens(s.rows, func(t topicRow) screen.Screen { return newTopic(t.Name) })
	chosen := func() []string { return xslices.Map(s.rows.Chosen(), func(t topicRow) string { return t.Name }) }
	current, _ := s.rows.Current()
	names := func() string { return strings.Join(chosen(), " ") }
	return slices.Concat([]screen.Action{open}, topicActions(c, chosen, current.Topic), []screen.Action{
		change.Move.Action(c, names), change.ChooseLeader.Action(c, names).HintedIf(false), change.CreateTopic.Action(c, nil),
	})
}

// topicActions does not hint at the min ISR of a topic with an offline partition: changing it can only do harm there.
func topicActions(c *screen.Cluster, chosen func() []string, current *cluster.Topic) []screen.Action {
	names := func() string { return strings.Join(chosen(), " ") }
	offline := current != nil && slices.ContainsFunc(current.Partitions, func(p cluster.Partition) bool { return p.Leaderless() })
	return []screen.Action{
		change.Scale.Action(c, names), electChosen(c, current != nil, names), change.SetMinISR.Action(c, names).HintedIf(!offline),
		change.SetRetention.Action(c, names), change.AddPartitions.Action(c, names),
		{Binding: keys.Settings, Off: screen.Unless(current != nil, "there is no topic"), Do: func() screen.Intent { return screen.Open(newSettings(current.Name)) }},
	}
}

// topicCard shows where a topic's replicas lie.
func topicCard(c *screen.Cluster, t topicRow, width int) []draw.Line {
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
	for _, b := range c.Snapshot.Brokers {
		if n := replicas[b.ID]; n > 0 {
			rows = append(rows, []draw.Line{
				draw.Text.Of(b.ID.String()), show.Text(b.Rack), show.Number(leaders[b.ID]), show.Number(n),
				draw.Bar(float64(n)/float64(most), min(24, width/3), draw.Accent),
			})
		}
	}
	byBroker := draw.Section(t.Name+" by broker", draw.Grid([]string{">BROKER", "RACK", ">LEADERS", ">REPLICAS", ""}, rows))
	const twoColumns, gap = 130, 4
	if width < twoColumns {
		return byBroker
	}
	return draw.Beside((width-gap)/2, gap, byBroker, draw.Section("Partitions", firstPartitions(c, t.Name)))
}

func firstPartitions(c *screen.Cluster, topic string) []draw.Line {
	const most = 48
	t := c.Snapshot.Topic(topic)
	if t == nil {
		return nil
	}
	var rows [][]draw.Line
	for i := range t.Partitions[:min(most, len(t.Partitions))] {
		p := newPartitionRow(c.Snapshot, t, &t.Partitions[i])
		rows = append(rows, []draw.Line{show.Number(int(p.ID)), p.leader(), p.replicas(), p.isr(), show.Maybe(p.Size, units.Bytes), show.State(p.is, p.untold)})
	}
	return show.AndMore(draw.Grid([]string{">ID", ">LEADER", "REPLICAS", "ISR", ">SIZE", "STATE"}, rows), len(t.Partitions)-most, "")
}
