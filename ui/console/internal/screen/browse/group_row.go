package browse

import (
	"slices"

	"ballast/cluster"
	"ballast/cluster/units"
	"ballast/cluster/watch"
	"ballast/ui/console/internal/draw"
	"ballast/ui/console/internal/screen"
	"ballast/ui/console/internal/show"
	"ballast/ui/console/internal/table"
)

// stopsClients are the states in which no new record can be written with acks=all, or read.
const stopsClients = cluster.Offline | cluster.UnderMinISR

type groupRow struct {
	*cluster.Group
	lag       cluster.GroupLag
	history   watch.LagHistory
	trend     cluster.Maybe[float64]
	canCommit cluster.Maybe[bool]
	stopped   int // of its partitions
}

// stoppedPartitions counts, for each group, the partitions from which it can read no new record.
func stoppedPartitions(v *watch.View) map[string]int {
	stopped := map[string]int{}
	if v.Health.Found.Has(stopsClients) {
		for _, reader := range v.Impact.Readers {
			stopped[reader.Group] = reader.Partitions
		}
	}
	return stopped
}

func newGroupRow(v *watch.View, g *cluster.Group, stopped map[string]int) groupRow {
	history := v.Lags[g.Name]
	return groupRow{g, g.Lag(), history, history.Trend(), v.Snapshot.CanCommit(g), stopped[g.Name]}
}

func (g groupRow) cannotCommit() bool { return g.canCommit == cluster.Known(false) }

// rank is lower for a group that needs attention sooner. It does not follow the lag, so that rows stand still.
func (g groupRow) rank() int {
	return slices.Index([]bool{
		!g.Idle() && (g.cannotCommit() || g.stopped > 0), !g.Idle() && (g.trend.Value > 0 || g.lag.Missed > 0), !g.Idle(), true,
	}, true)
}

func (g groupRow) state() draw.Line {
	switch {
	case g.Coordinator == cluster.NoBroker:
		return show.Sign(draw.Danger, "no coordinator")
	case g.cannotCommit():
		return show.Sign(draw.Danger, "cannot commit")
	case g.Idle():
		return show.Idle(draw.Muted, "no members")
	case g.stopped > 0:
		return show.Sign(draw.Danger, "reads stopped")
	case g.lag.Missed > 0:
		return show.Sign(draw.Warning, "missed records")
	case g.State == "Stable":
		return show.Fine(draw.Text, "stable")
	case g.State == "":
		return show.Unknown
	case slices.Contains([]string{"PreparingRebalance", "CompletingRebalance", "Assigning", "Reconciling"}, g.State):
		return show.UnderWay("rebalancing")
	}
	return show.Doubt(draw.Muted, g.State)
}

func (g groupRow) coordinator() draw.Line {
	if g.Coordinator == cluster.NoBroker {
		return draw.Danger.Of("none")
	}
	return draw.Text.Of(g.Coordinator.String())
}

func (g groupRow) lagCell() draw.Line {
	switch {
	case !g.ReadAt.IsZero() && g.lag.Measured+g.lag.Unmeasured == 0:
		return draw.Muted.Of("no commit")
	case g.Coordinator == cluster.NoBroker && g.lag.Total().Known:
		return draw.Muted.Of("was " + units.Number(g.lag.Sum))
	case !g.lag.Total().Known && g.lag.Sum > 0:
		return draw.Text.Of("at least " + units.Number(g.lag.Sum))
	}
	return show.Maybe(g.lag.Total(), units.Number[int64])
}

func (g groupRow) trendCell() draw.Line {
	switch {
	case !g.trend.Known || g.Coordinator == cluster.NoBroker:
		return show.Unknown
	case g.trend.Value > 0:
		return draw.Warning.Of(units.Trend(g.trend.Value))
	}
	return draw.Text.Of(units.Trend(g.trend.Value))
}

func (g groupRow) trendOrder() int64 {
	if !g.trend.Known {
		return table.Unknown
	}
	return int64(g.trend.Value)
}

func (g groupRow) topics(most int) draw.Line {
	if g.ReadAt.IsZero() {
		return show.Unknown
	}
	return show.Text(show.FirstOf(g.Topics, most, func(t cluster.GroupTopic) string { return t.Name }))
}

func (g groupRow) troubles(width int) (lines []draw.Line) {
	say := func(applies bool, role draw.Role, text string) {
		if applies {
			lines = append(lines, show.Bullet(role, text, width)...)
		}
	}
	home := "its partition of " + cluster.OffsetsTopic
	if g.OffsetsPartition.Known {
		home = cluster.PartitionID{Topic: cluster.OffsetsTopic, Partition: g.OffsetsPartition.Value}.String()
	}
	say(g.cannotCommit(), draw.Danger, "It cannot commit or rebalance, because "+home+" takes no writes.")
	say(g.stopped > 0, draw.Danger, "It can read no new record from "+units.Count(g.stopped, "partition")+".")
	say(g.lag.Missed > 0, draw.Warning, "It has missed "+units.Count(g.lag.Missed, "offset")+": the records were deleted before it read them.")
	return lines
}

func (g groupRow) facts(c *screen.Cluster, width int) []draw.Line {
	const mostTopics = 6
	lag := []draw.Line{g.lagCell()}
	if g.trend.Known && g.Coordinator != cluster.NoBroker {
		lag = append(lag, g.trendCell())
	}
	if c.Live && !g.ReadAt.IsZero() {
		lag = append(lag, draw.Muted.Of("read at "+show.Clock(g.ReadAt, c.Now())))
	}
	return draw.Facts(width,
		draw.Fact{Label: "Lag", Value: draw.Dotted(lag...)},
		draw.Fact{Label: "Members", Value: draw.Dotted(show.Maybe(g.MemberCount, units.Number[int]), draw.Text.Of(string(g.Type)+" protocol"),
			draw.Cat(draw.Text.Of("coordinator "), g.coordinator()))},
		draw.Fact{Label: "Topics", Value: g.topics(mostTopics)},
	)
}
