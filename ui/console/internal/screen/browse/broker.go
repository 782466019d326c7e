package browse

import (
	"slices"
	"strconv"

	"ballast/cluster"
	"ballast/cluster/units"
	"ballast/ui/console/internal/draw"
	"ballast/ui/console/internal/screen"
	"ballast/ui/console/internal/show"
)

// broker is the screen of one broker and the partitions that it holds.
type broker struct {
	id         cluster.BrokerID
	partitions *partitionList
}

func newBroker(id cluster.BrokerID) *broker {
	list := newPartitionList(func(_ *cluster.Topic, p *cluster.Partition) bool { return p.Has(id) })
	list.Empty = "It holds no replica."
	return &broker{id, list}
}

func (s *broker) Layout() screen.Layout { return s.partitions.layout("Broker "+s.id.String(), s.head) }

func (s *broker) Load(c *screen.Cluster) screen.Intent { return s.partitions.load(c) }

func (s *broker) Actions(c *screen.Cluster) []screen.Action {
	own := brokerActions(c, func() []cluster.BrokerID { return []cluster.BrokerID{s.id} }, c.Snapshot.Broker(s.id))
	return append([]screen.Action{s.partitions.open()}, own...)
}

func (s *broker) head(c *screen.Cluster, width int) []draw.Line {
	if b := c.Snapshot.Broker(s.id); b != nil {
		return brokerFacts(c, newBrokerRow(c.Reading, b, c.Now()), width)
	}
	return show.Bullet(draw.Muted, "This broker is no longer a member of the cluster.", width)
}

func brokerFacts(c *screen.Cluster, b brokerRow, width int) []draw.Line {
	var role, cores, throttle draw.Line
	if b.controller {
		role = draw.Text.Of("the controller")
	} else if slices.ContainsFunc(c.Snapshot.Voters, func(v cluster.Voter) bool { return v.ID == b.ID }) {
		role = draw.Text.Of("in the controller quorum")
	}
	if b.Cores.Known {
		cores = draw.Text.Of(strconv.Itoa(b.Cores.Value) + " cores")
	}
	if b.LeaderRate > 0 || b.FollowerRate > 0 {
		throttle = show.Prose("%s as leader, %s as follower", show.Throttle(b.LeaderRate), show.Throttle(b.FollowerRate))
	}
	var version draw.Line
	if b.Version != "" {
		version = draw.Text.Of("version " + b.Version)
	}
	address, rack, disk := show.Unknown, draw.Muted.Of("no known rack"), show.Unknown
	if b.Address() != "" {
		address = draw.Text.Of(b.Address())
	}
	if b.Rack != "" {
		rack = draw.Text.Of("rack " + b.Rack)
	}
	if share := b.DiskShare(b.load); share.Known {
		disk = draw.Cat(show.DiskBar(share, 20), show.Prose("  %s of %s", units.Bytes(b.DiskUsed(b.load).Value), units.Bytes(b.DiskTotal.Value)))
	}
	return draw.Facts(width,
		draw.Fact{Label: "State", Value: draw.Dotted(b.state(), role, draw.Text.Of(b.Membership.String()+" member"))},
		draw.Fact{Label: "Address", Value: draw.Dotted(address, rack, version, cores)},
		draw.Fact{Label: "Holds", Value: draw.Dotted(
			draw.Text.Of(units.Count(b.load.Replicas, "replica")),
			draw.Cat(show.Maybe(b.behind, units.Number[int64]), draw.Text.Of(" out of sync")),
			draw.Cat(draw.Text.Of("size "), show.Maybe(b.load.Bytes, units.Bytes)))},
		draw.Fact{Label: "Leads", Value: show.Prose("%s, and is preferred for %s", units.Count(b.load.Leaders, "partition"), units.Number(b.load.Preferred))},
		draw.Fact{Label: "Disk", Value: disk},
		draw.Fact{Label: "Throttle", Value: throttle},
	)
}
