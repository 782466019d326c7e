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
	var role, cores draw.Line
	switch {
	case slices.Contains(deadVoters(c.Snapshot), b.ID):
		role = draw.Warning.Of("its controller is down or behind")
	case b.controller:
		role = draw.Text.Of("the controller")
	case c.Snapshot.IsVoter(b.ID):
		role = draw.Text.Of("in the controller quorum")
	}
	if b.Cores.Known {
		cores = draw.Text.Of(strconv.Itoa(b.Cores.Value) + " cores")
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
	if share := b.DiskShare(b.load); b.load.FullestDisk.Known {
		disk = draw.Cat(show.DiskBar(share, 20), show.Prose("  on the fullest of %d; `:disks` shows each", len(c.Snapshot.DirsOf(b.ID))))
	} else if share.Known {
		disk = draw.Cat(show.DiskBar(share, 20), show.Prose("  %s of %s", units.Bytes(b.DiskUsed(b.load).Value), units.Bytes(b.DiskTotal.Value)))
	}
	return draw.Facts(width,
		draw.Fact{Label: "State", Value: draw.Dotted(b.state(), role)},
		draw.Fact{Label: "Fault", Value: brokerFault(c.Snapshot, b)},
		draw.Fact{Label: "Handover", Value: handover(c.Snapshot, b.ID)},
		draw.Fact{Label: "Address", Value: draw.Dotted(address, rack, version, cores)},
		draw.Fact{Label: "Holds", Value: draw.Dotted(
			draw.Text.Of(units.Count(b.load.Replicas, "replica")),
			draw.Cat(show.Maybe(b.behind, units.Number[int64]), draw.Text.Of(" out of sync")),
			draw.Cat(draw.Text.Of("size "), show.Maybe(b.load.Bytes, units.Bytes)))},
		draw.Fact{Label: "Leads", Value: show.Prose("%s, and is preferred for %s", units.Count(b.load.Leaders, "partition"), units.Number(b.load.Preferred))},
		draw.Fact{Label: "Disk", Value: disk},
		draw.Fact{Label: "Traffic", Value: inAndOut(b.load)},
		draw.Fact{Label: "Throttle", Value: throttleInForce(c.Snapshot, b.Broker)},
	)
}

func brokerFault(s *cluster.Snapshot, b brokerRow) draw.Line {
	switch {
	case !b.Alive:
	case b.Unreachable != "":
		why := b.Unreachable
		if i := slices.IndexFunc(s.Gaps, func(gap cluster.Gap) bool { return gap.Broker == b.ID && !gap.Denied }); i >= 0 {
			why = s.Gaps[i].Reason // it may add a diagnosis
		}
		return show.Prose("The cluster lists it as running, but it does not answer. %s", show.Sentence(show.Capital(why)))
	case b.OfflineDirs > 0:
		return show.Prose("It has %s.", s.FailedDirsInWords(b.Broker))
	case b.recovering:
		return show.Prose("It runs in recovery mode, and serves no partition.")
	}
	return nil
}

// handover says how far a broker in maintenance mode has come in giving up its leaders.
func handover(s *cluster.Snapshot, id cluster.BrokerID) draw.Line {
	switch h := s.Server.Maintenance; {
	case h == nil || h.Broker != id:
		return nil
	case h.Finished:
		return show.Prose("It has given up all the leaders that it can.")
	case h.Left.Known:
		return show.Prose("It still has to give up the leadership of %s.", units.Count(h.Left.Value, "partition"))
	}
	return show.Prose("It is still giving up its leaders.")
}

// throttleInForce gives each rate that the broker obeys, with the place where it is set.
func throttleInForce(s *cluster.Snapshot, b *cluster.Broker) draw.Line {
	describe := func(role string, rate cluster.Rate) draw.Line {
		if rate.BytesPerSecond == 0 {
			return nil
		}
		return show.Prose("As %s: %s.", role, rate.Describe(b.ID))
	}
	leader, follower := s.ThrottleOn(b)
	if leader == follower {
		return describe("leader and as follower", leader)
	}
	return draw.Join(draw.Space(1), describe("leader", leader), describe("follower", follower))
}
