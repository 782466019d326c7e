package browse

import (
	"fmt"
	"slices"

	"ballast/cluster"
	"ballast/cluster/units"
	"ballast/cluster/watch"
	"ballast/ui/console/internal/draw"
	"ballast/ui/console/internal/screen"
	"ballast/ui/console/internal/screen/change"
	"ballast/ui/console/internal/show"
	"ballast/ui/console/internal/xslices"
)

// partition is the screen of one partition: what a producer would get, and where each replica stands.
type partition struct{ id cluster.PartitionID }

func (s *partition) Layout() screen.Layout {
	return screen.Layout{Title: s.id.String(), Head: s.draw, Topic: s.id.Topic}
}

func (s *partition) Load(*screen.Cluster) screen.Intent { return nil }

func (s *partition) Actions(c *screen.Cluster) []screen.Action {
	_, p := c.Snapshot.Partition(s.id)
	return []screen.Action{
		change.Elect.Action(c, s.id.String),
		uncleanAction(c, p, s.id.String),
		change.Move.Action(c, s.id.String), change.ChooseLeader.Action(c, s.id.String),
		change.Scale.Action(c, func() string { return s.id.Topic }),
	}
}

func (s *partition) draw(c *screen.Cluster, width int) []draw.Line {
	t, p := c.Snapshot.Partition(s.id)
	if p == nil {
		return show.Bullet(draw.Muted, "This partition no longer exists.", width)
	}
	row := newPartitionRow(c.Snapshot, t, p)
	return draw.Stack(row.acksAll(width), row.facts(width), draw.Section("Replicas", replicaGrid(c, row)), row.throttles(width), draw.Section("Log ends", row.logEnds(width)))
}

// uncleanAction is off for a partition whose leader is only unknown: it may well be serving, and would lose records.
func uncleanAction(c *screen.Cluster, current *cluster.Partition, subject func() string) screen.Action {
	action := change.ElectUnclean.Action(c, subject).HintedIf(current != nil && current.Leaderless())
	if current != nil && current.LeaderUnknown {
		action.Off = "this partition may have a leader, which the cluster did not name"
	}
	return action
}

func partitionCard(c *screen.Cluster, p partitionRow, width int) []draw.Line {
	return draw.Section(p.id().String(), draw.Stack(p.acksAll(width), p.traffic(width), replicaGrid(c, p), p.throttles(width)))
}

// acksAll says what a producer that waits for all replicas would get now.
func (p partitionRow) acksAll(width int) []draw.Line {
	minimum, inSync := p.snapshot.MinISR(p.topic, p.Partition), units.Count(len(p.ISR), "in-sync replica")
	var words string
	role := draw.OK
	switch {
	case p.is.Has(cluster.Offline):
		role, words = draw.Danger, "acks=all writes fail, and so do all other writes and all reads: there is no leader."
	case p.LeaderUnknown:
		role, words = draw.Warning, "Whether reads and writes work is unknown: the cluster did not name the leader."
		if gap := p.snapshot.Gap(cluster.Leaders); gap != nil {
			words += " " + show.Sentence(show.Capital(gap.Reason))
		}
	case p.is.Has(cluster.UnderMinISR):
		role, words = draw.Danger, fmt.Sprintf("acks=all writes fail: they need %d in-sync replicas, and have %d. No new record can be read.", minimum.Value, len(p.ISR))
	case p.untold.Has(cluster.UnderMinISR):
		role, words = draw.Muted, "Whether acks=all writes succeed is unknown: the cluster does not report the ISR or the min ISR."
	case p.is.Has(cluster.AtMinISR):
		role, words = draw.Warning, "acks=all writes succeed, on "+inSync+". One more loss stops them."
	case !p.snapshot.Can(cluster.ISRReplication):
		words = "acks=all writes succeed once a majority of the replicas has them."
	case !minimum.Known:
		words = "acks=all writes succeed, and wait for " + inSync + "."
	default:
		words = fmt.Sprintf("acks=all writes succeed, and wait for %s: %d to spare.", inSync, len(p.ISR)-minimum.Value)
	}
	return show.Bullet(role, words, width)
}

func (p partitionRow) facts(width int) []draw.Line {
	state := show.State(p.is, p.untold)
	if p.is != 0 {
		state = show.StateRole(p.is).Of(p.is.String())
	}
	var move draw.Line
	if p.Move != nil {
		move = show.Prose("%s → %s", cluster.JoinIDs(p.Origin()), cluster.JoinIDs(p.Target()))
	}
	return draw.Facts(width,
		draw.Fact{Label: "State", Value: state},
		draw.Fact{Label: "Leader", Value: draw.Cat(p.leader(), draw.Muted.Of(fmt.Sprintf(" in epoch %d", p.Epoch)))},
		draw.Fact{Label: "ISR", Value: draw.Dotted(p.isr(),
			draw.Cat(draw.Muted.Of("min ISR "), p.minISR()),
			draw.Cat(draw.Muted.Of("ELR "), p.elr()))},
		draw.Fact{Label: "Moving", Value: move},
		p.readers(),
	)
}

// minISR is the minimum that the partition's leader enforces, and where that is set.
func (p partitionRow) minISR() draw.Line {
	minimum := p.snapshot.MinISR(p.topic, p.Partition)
	value := show.Maybe(minimum, units.Number[int])
	if source := minISRSource(p.snapshot, p.topic, p.Partition); minimum.Known && source != "" {
		return draw.Cat(value, draw.Muted.Of(" (source: "+source+")"))
	}
	return value
}

// throttles names the throttle on each replica that copies or catches up.
func (p partitionRow) throttles(width int) (lines []draw.Line) {
	for _, id := range p.Replicas {
		if held := throttleOnCopy(p.snapshot, p.topic, p.Partition, id); held != "" {
			lines = append(lines, show.Bullet(draw.Warning, held, width)...)
		}
	}
	return lines
}

func replicaGrid(c *screen.Cluster, p partitionRow) []draw.Line {
	rows := xslices.Map(p.Replicas, func(id cluster.BrokerID) []draw.Line {
		trouble := c.Replicas[watch.Replica{PartitionID: p.id(), Broker: id}]
		role, standing := p.standing(id)
		status, behindFor := draw.Cat(show.Symbol(role), draw.Text.Of(standing)), show.Unknown
		if trouble.Flapping() {
			status = draw.Cat(status, draw.Warning.Of(", flapping"))
		}
		if !trouble.BehindSince.IsZero() {
			behindFor = draw.Text.Of(c.Age(trouble.BehindSince) + "+")
		} else if p.InSync(id) && p.Sync == cluster.SyncKnown {
			behindFor = show.None
		}
		return []draw.Line{
			draw.Strong.Of(id.String()), draw.Text.Of(rackOf(p.snapshot, id)).Clip(14), status,
			show.Maybe(p.Log(id).Size, units.Bytes), show.Maybe(p.Lag(id), units.Number[int64]), behindFor,
		}
	})
	return draw.Grid([]string{">BROKER", "RACK", "STANDING", ">SIZE", ">LAG", ">BEHIND FOR"}, rows)
}

func (p partitionRow) standing(id cluster.BrokerID) (draw.Role, string) {
	eligible := ""
	if slices.Contains(p.ELR, id) {
		eligible = ", in ELR"
	}
	switch {
	case !p.snapshot.Alive(id):
		return draw.Danger, "down" + eligible
	case !p.snapshot.Answers(id) && id == p.Leader:
		return draw.Warning, "leader, no answer"
	case !p.snapshot.Answers(id):
		return draw.Warning, "no answer" + eligible
	case slices.Contains(p.snapshot.Server.InRecoveryMode, id):
		return draw.Danger, "in recovery mode"
	case !p.snapshot.Runs(p.Partition, id):
		return draw.Danger, "disk failed" + eligible
	case id == p.Leader:
		return draw.OK, "leader"
	case p.Adding(id) && !p.InSync(id):
		return draw.Accent, "being copied"
	case p.topic.Lags(p.Partition, id):
		return draw.Warning, "out of sync" + eligible
	case !p.InSync(id):
		return draw.Muted, "observer"
	case p.Sync != cluster.SyncKnown:
		return draw.Muted, units.Unknown
	}
	return draw.OK, "in sync"
}

// logEnds draws each replica's log against the high watermark. The logs' common past is left out, so that a lag of
// a few records in millions can be seen.
func (p partitionRow) logEnds(width int) []draw.Line {
	var ends []int64
	for _, log := range p.Logs {
		if log.End.Known {
			ends = append(ends, log.End.Value)
		}
	}
	if len(ends) == 0 {
		return []draw.Line{draw.Muted.Of("Unknown: no replica has reported its log end offset yet.")}
	}
	if p.HighWatermark.Known {
		ends = append(ends, p.HighWatermark.Value)
	}
	last := slices.Max(ends)
	first := max(0, slices.Min(ends)-max(10, (last-slices.Min(ends))/3))
	const labels = 8
	cells := max(1, min(width-labels-18, 90))
	cellOf := func(offset int64) int {
		return int(float64(offset-first) / float64(max(1, last-first)) * float64(cells))
	}
	mark := cells + 1
	if p.HighWatermark.Known {
		mark = cellOf(p.HighWatermark.Value)
	}
	lines := xslices.Map(p.Replicas, func(id cluster.BrokerID) draw.Line {
		role, _ := p.standing(id)
		end := p.Log(id).End
		filled := cellOf(end.Or(first))
		bar := draw.Cat(draw.Bar(1, filled, role), draw.Bar(0, cells-filled, role))
		if p.HighWatermark.Known {
			bar = draw.Cat(bar.Cut(0, mark), draw.Strong.Of("┃"), bar.Cut(mark, cells))
		}
		return draw.Cat(draw.Strong.Of(id.String()).FitRight(labels-2), draw.Space(2), bar, draw.Space(2), show.Maybe(end, units.Number[int64]))
	})
	legend := draw.Cat(draw.Muted.Of("from offset "+units.Number(first)+" · ┃ high watermark "), show.Maybe(p.HighWatermark, units.Number[int64]))
	return append(lines, draw.Cat(draw.Space(labels), legend))
}
