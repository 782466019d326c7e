package browse

import (
	"slices"

	"ballast/cluster"
	"ballast/cluster/units"
	"ballast/ui/console/internal/draw"
	"ballast/ui/console/internal/screen"
	"ballast/ui/console/internal/show"
)

// topic is the screen of one topic and its partitions.
type topic struct {
	name       string
	partitions *partitionList
}

func newTopic(name string) *topic {
	return &topic{name, newPartitionList(func(t *cluster.Topic, _ *cluster.Partition) bool { return t.Name == name })}
}

func (s *topic) Layout() screen.Layout {
	layout := s.partitions.layout(s.name, s.head)
	layout.Topic = s.name
	return layout
}

func (s *topic) Load(c *screen.Cluster) screen.Intent { return s.partitions.load(c) }

func (s *topic) Actions(c *screen.Cluster) []screen.Action {
	own := topicActions(c, func() []string { return []string{s.name} }, c.Snapshot.Topic(s.name))
	return slices.Concat([]screen.Action{s.partitions.open()}, s.partitions.byHand(c), own, []screen.Action{s.partitions.unclean(c), s.partitions.nextState(c).HintedIf(false)})
}

func (s *topic) head(c *screen.Cluster, width int) []draw.Line {
	if t := c.Snapshot.Topic(s.name); t != nil {
		return topicFacts(newTopicRow(c.Snapshot, t), width)
	}
	return show.Bullet(draw.Muted, "This topic no longer exists.", width)
}

func topicFacts(t topicRow, width int) []draw.Line {
	var own []draw.Line
	for _, setting := range t.Settings {
		if setting.Source == cluster.FromTopic {
			own = append(own, draw.Text.Of(setting.Name+"="+setting.Value).Clip(48))
		}
	}
	return draw.Facts(width,
		draw.Fact{Label: "State", Value: t.state()},
		draw.Fact{Label: "Copies", Value: draw.Dotted(draw.Cat(draw.Text.Of("RF "), t.rf()), draw.Cat(draw.Text.Of("min ISR "), t.minISR.describe(" (source: %s)")),
			draw.Cat(draw.Text.Of("size per copy "), show.Maybe(t.size, units.Bytes)))},
		draw.Fact{Label: "Retention", Value: t.retention()},
		draw.Fact{Label: "Traffic", Value: writtenAndRead(t.written, t.read)},
		draw.Fact{Label: "Overrides", Value: draw.Dotted(own...).Clip(2 * (width - 24))},
	)
}
