package browse

import (
	"slices"
	"strings"

	"ballast/actions"
	"ballast/cluster"
	"ballast/cluster/units"
	"ballast/ui/console/internal/draw"
	"ballast/ui/console/internal/screen"
	"ballast/ui/console/internal/show"
	"ballast/ui/console/internal/xslices"
)

// disk is the screen of one log directory and the partitions in it.
type disk struct {
	id         cluster.DirID
	partitions *partitionList
	row        *diskRow // nil once the directory is no longer listed
}

func newDisk(id cluster.DirID) *disk {
	list := newPartitionList(nil)
	list.Empty = "It holds no replica."
	return &disk{id: id, partitions: list}
}

func (s *disk) Layout() screen.Layout { return s.partitions.layout(s.id.String(), s.head) }

func (s *disk) Load(c *screen.Cluster) screen.Intent {
	snapshot, id := c.Snapshot, s.id
	s.partitions.keep = func(_ *cluster.Topic, p *cluster.Partition) bool { return actions.InDir(snapshot, p, id) }
	s.row = nil
	disks := snapshot.Disks()
	if at := slices.IndexFunc(disks, func(d cluster.Disk) bool { return d.ID() == id }); at >= 0 {
		s.row = &diskRow{Disk: disks[at], sharing: disks[at].MayShareWith(disks), lost: snapshot.LostOn(id.Broker)}
	}
	return s.partitions.load(c)
}

func (s *disk) Actions(c *screen.Cluster) []screen.Action {
	if s.row == nil {
		return []screen.Action{s.partitions.open()}
	}
	return append([]screen.Action{s.partitions.open()}, diskActions(c, s.row.LogDir)...)
}

func (s *disk) head(c *screen.Cluster, width int) []draw.Line {
	if s.row == nil {
		return show.Bullet(draw.Muted, "Its broker is down, or no longer lists this directory.", width)
	}
	return diskFacts(c, *s.row, false, width)
}

func diskPanes(c *screen.Cluster, d diskRow, width int) []draw.Line {
	if width < screen.Wide || d.Offline {
		return diskFacts(c, d, true, width)
	}
	return screen.Beside(width,
		func(width int) []draw.Line { return draw.Section(d.ID().String(), diskFacts(c, d, false, width)) },
		func(width int) []draw.Line { return draw.Section("What fills it", diskContents(d, width)) })
}

// diskFacts names the largest topics too, unless a pane beside it does.
func diskFacts(c *screen.Cluster, d diskRow, withTopics bool, width int) []draw.Line {
	if d.Offline {
		lost := show.Prose("No partition has a replica there any more.")
		if len(d.lost) > 0 {
			lost = c.Advise("Its replica of %s. Press `x` to rebuild on other brokers.",
				"Its replica of %s.", show.FirstOf(d.lost, 3, cluster.PartitionID.String))
		}
		return draw.Facts(width, draw.Fact{Label: "Failed", Value: show.Prose("Kafka uses it again only after a restart of broker %d.", d.Broker)},
			draw.Fact{Label: "Lost", Value: lost})
	}
	used := draw.Cat(show.Maybe(d.Used, units.Bytes), draw.Muted.Of(" of "), show.Maybe(d.Total, units.Bytes))
	var topics, other, arriving, growth, sharing draw.Line
	if rest := d.Used.Value - d.Bytes.Value; d.Bytes.Known && d.Total.Known && rest > d.Total.Value/100 {
		other = show.Prose("%s of it is not this directory's logs", units.Bytes(rest))
	}
	if withTopics && d.largest() != "" {
		topics = draw.Text.Of(show.FirstOf(d.topics, 2, func(t cluster.TopicShare) string { return t.Topic + " (" + units.Bytes(t.Bytes) + ")" }))
	}
	if d.Arriving > 0 {
		arriving = show.UnderWay(units.Bytes(d.Arriving) + " still to arrive")
	}
	if left := d.FullIn(); left.Known {
		growth = show.Prose("%s, so full in %s if retention freed nothing", units.Estimate(d.WriteRate.Value), units.Duration(left.Value))
	}
	if len(d.sharing) > 0 {
		sharing = show.Prose("reports the same space as %s, so they count as one file system", strings.Join(d.sharing, ", "))
	}
	return draw.Facts(width, draw.Fact{Label: "Used", Value: draw.Dotted(used, other, arriving)}, draw.Fact{Label: "Holds", Value: topics},
		draw.Fact{Label: "Writes", Value: growth}, draw.Fact{Label: "Shared", Value: sharing})
}

// diskContents sets the largest topics against all the logs in the directory.
func diskContents(d diskRow, width int) []draw.Line {
	const most = 8
	if len(d.topics) == 0 {
		return nil
	}
	return show.AndMore(draw.Grid([]string{"TOPIC", "", ">SIZE", ">REPLICAS", ">WRITES"}, xslices.Map(d.topics[:min(most, len(d.topics))], func(t cluster.TopicShare) []draw.Line {
		return []draw.Line{
			draw.Text.Of(t.Topic).Clip(max(12, width-48)), draw.Bar(float64(t.Bytes)/float64(max(1, d.Bytes.Value, t.Bytes)), 12, draw.Accent),
			draw.Text.Of(units.Bytes(t.Bytes)), show.Number(t.Replicas), show.Maybe(t.WriteRate, units.Estimate),
		}
	})), len(d.topics)-most, "")
}
