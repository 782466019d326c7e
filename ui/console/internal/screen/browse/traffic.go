package browse

import (
	"cmp"
	"slices"
	"sort"

	"ballast/cluster"
	"ballast/cluster/units"
	"ballast/ui/console/internal/draw"
	"ballast/ui/console/internal/screen"
	"ballast/ui/console/internal/screen/change"
	"ballast/ui/console/internal/show"
	"ballast/ui/console/internal/table"
	"ballast/ui/console/internal/task"
	"ballast/ui/console/internal/xslices"
)

// traffic is the screen of the partitions that are written or read, the hottest first.
type traffic struct {
	list   *partitionList
	topics []topicTraffic // the hottest few
	total  topicTraffic
	work   task.Latest
}

type topicTraffic struct {
	name          string
	written, read cluster.Maybe[int64]
}

func (t topicTraffic) heat() int64 { return t.written.Value + t.read.Value }

// Traffic makes the Traffic screen.
func Traffic(*screen.Cluster) screen.Screen {
	spec := newPartitionList(nil).Spec
	spec.Columns = slices.DeleteFunc(spec.Columns, func(c table.Column[partitionRow]) bool {
		return !slices.Contains([]string{"PARTITION", "LEADER", "REPLICAS", "WRITTEN", "READ", "SIZE", "STATE"}, c.Title)
	})
	for i := range spec.Columns {
		spec.Columns[i].Optional = map[string]int{"REPLICAS": 1, "SIZE": 2}[spec.Columns[i].Title]
	}
	return &traffic{list: &partitionList{Table: table.New(spec)}}
}

func (s *traffic) Layout() screen.Layout {
	return screen.Layout{Title: "Traffic", Head: s.head, Rows: s.list, Foot: screen.About(s.list.Table, s.foot)}
}

func (s *traffic) Load(c *screen.Cluster) screen.Intent {
	snapshot, size := c.Snapshot, c.Health.Partitions.Total
	s.list.StayAtTop()
	return screen.Several{
		screen.Background(s.list.Load(size, func() []partitionRow { return hottestPartitions(snapshot) })),
		screen.Background(s.work.Run(size, func() func() {
			topics, total := hottestTopics(snapshot)
			return func() { s.topics, s.total = topics, total }
		})),
	}
}

func (s *traffic) Actions(c *screen.Cluster) []screen.Action {
	return []screen.Action{s.list.open(), change.Rebalance.Action(c, nil), s.list.elect(c)}
}

func hottestPartitions(s *cluster.Snapshot) []partitionRow {
	heat := func(p *cluster.Partition) int64 { return p.WriteRate.Value + p.ReadRate.Value }
	// All rows are made in one allocation, since on a busy cluster few are left out.
	rows := slices.DeleteFunc(partitionRows(s, nil, 0), func(row partitionRow) bool { return heat(row.Partition) == 0 })
	slices.SortFunc(rows, func(a, b partitionRow) int {
		return cmp.Or(cmp.Compare(heat(b.Partition), heat(a.Partition)), cmp.Compare(a.position, b.position))
	})
	return rows
}

func hottestTopics(s *cluster.Snapshot) (hottest []topicTraffic, total topicTraffic) {
	const most = 10
	for i := range s.Topics {
		t := topicTraffic{name: s.Topics[i].Name}
		if t.written, t.read = s.Topics[i].Rates(); t.written.Known {
			total.written = cluster.Known(total.written.Value + t.written.Value)
		}
		if t.read.Known {
			total.read = cluster.Known(total.read.Value + t.read.Value)
		}
		if at := sort.Search(len(hottest), func(i int) bool { return hottest[i].heat() < t.heat() }); at < most && t.heat() > 0 {
			hottest = slices.Insert(hottest[:min(len(hottest), most-1)], at, t)
		}
	}
	return hottest, total
}

func (s *traffic) head(c *screen.Cluster, width int) []draw.Line {
	switch gap := c.Snapshot.Gap(cluster.RateDetails); {
	case s.total.written.Known:
		s.list.Empty = "Nothing is being written or read."
	case gap != nil:
		s.list.Empty = "Traffic cannot be measured: " + show.Sentence(gap.Reason)
	case c.Live:
		s.list.Empty = "Measuring the traffic. That takes two readings of the partitions' sizes."
	default:
		s.list.Empty = "This snapshot has no rates. Take it with ballast snapshot --sample 10s."
	}
	if !s.total.written.Known {
		return nil
	}
	label := "estimates"
	if over := c.Snapshot.RatesOver; over > 0 {
		label += " over " + units.Duration(over)
	}
	var topic draw.Line
	if len(s.topics) > 0 {
		topic = draw.Dotted(draw.Strong.Of(s.topics[0].name).Clip(width/3), writtenAndRead(s.topics[0].written, s.topics[0].read))
	}
	return draw.Facts(width,
		draw.Fact{Label: "Cluster", Value: draw.Dotted(writtenAndRead(s.total.written, s.total.read), draw.Muted.Of(label))},
		draw.Fact{Label: "Hottest topic", Value: topic},
		draw.Fact{Label: "Hottest broker", Value: hottestBroker(c)},
	)
}

// bySending lists the running brokers that hold replicas, first the one that sends most.
func bySending(c *screen.Cluster) []cluster.BrokerID {
	ids := c.BrokersThat(func(b *cluster.Broker, load cluster.Load) bool { return b.Alive && load.Replicas > 0 && load.Out.Known })
	slices.SortStableFunc(ids, func(a, b cluster.BrokerID) int { return cmp.Compare(c.Loads[b].Out.Value, c.Loads[a].Out.Value) })
	return ids
}

func hottestBroker(c *screen.Cluster) draw.Line {
	ids := bySending(c)
	var sum int64
	for _, id := range ids {
		sum += c.Loads[id].Out.Value
	}
	if sum == 0 {
		return nil
	}
	out := c.Loads[ids[0]].Out.Value
	return show.Prose("broker %d sends %s, %.1f times the mean", ids[0], units.Estimate(out), float64(out)*float64(len(ids))/float64(sum))
}

func (s *traffic) foot(c *screen.Cluster, _ partitionRow, width int) []draw.Line {
	return screen.Beside(width, func(width int) []draw.Line {
		ids := bySending(c)
		return draw.Section("Brokers", draw.Grid([]string{">ID", ">IN", ">OUT", ""}, xslices.Map(ids[:min(12, len(ids))], func(id cluster.BrokerID) []draw.Line {
			load := c.Loads[id]
			return []draw.Line{draw.Strong.Of(id.String()), estimate(load.In), estimate(load.Out), heatBar(load.Out.Value, c.Loads[ids[0]].Out.Value, width)}
		})))
	}, func(width int) []draw.Line {
		return draw.Section("Topics", draw.Grid([]string{"TOPIC", ">WRITTEN", ">READ", ""}, xslices.Map(s.topics, func(t topicTraffic) []draw.Line {
			return []draw.Line{draw.Text.Of(t.name).Clip(width / 3), estimate(t.written), estimate(t.read), heatBar(t.heat(), s.topics[0].heat(), width)}
		})))
	})
}

func heatBar(rate, highest int64, width int) draw.Line {
	return draw.Bar(float64(rate)/float64(max(1, highest)), min(24, width/4), draw.Accent)
}
