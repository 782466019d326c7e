package browse

import (
	"time"

	"ballast/cluster"
	"ballast/cluster/units"
	"ballast/ui/console/internal/draw"
	"ballast/ui/console/internal/screen"
	"ballast/ui/console/internal/show"
	"ballast/ui/console/internal/table"
)

type brokerRow struct {
	*cluster.Broker
	load       cluster.Load
	behind     cluster.Maybe[int64]
	controller bool
	verdict    cluster.StopVerdict
	now        time.Time
}

func newBrokerRow(r screen.Reading, b *cluster.Broker, now time.Time) brokerRow {
	load := r.Loads[b.ID]
	return brokerRow{Broker: b, load: load, behind: behind(r, load), controller: r.Snapshot.Controller == cluster.Known(b.ID), now: now}
}

// behind counts replicas out of sync. None found is no proof of none where the cluster hides its ISR.
func behind(r screen.Reading, load cluster.Load) cluster.Maybe[int64] {
	counted := r.Health.Partitions.UnderReplicated
	told := counted.Known && (counted.Value == 0 || r.Snapshot.Can(cluster.ISRReplication))
	return cluster.Maybe[int64]{Value: int64(load.OutOfSync), Known: told || load.OutOfSync > 0}
}

func behindColumn[R any](optional int, behind func(R) cluster.Maybe[int64]) table.Column[R] {
	return table.AmountColumn("OUT OF SYNC", optional, units.Number[int64], behind)
}

func (b brokerRow) state() draw.Line {
	var line draw.Line
	switch {
	case b.Retired(b.load):
		return draw.Muted.Of("○ retired")
	case !b.Alive && b.DownSince.IsZero():
		line = show.Sign(draw.Danger, "DOWN")
	case !b.Alive:
		line = show.Sign(draw.Danger, "DOWN "+units.Duration(b.now.Sub(b.DownSince)))
	case b.OfflineDirs > 0:
		line = show.Sign(draw.Danger, "disk failed")
	case b.Membership == cluster.Draining && b.load.Replicas == 0:
		return draw.Cat(draw.Accent.Of("○ drained"), b.star())
	case b.Membership != cluster.Active:
		return draw.Cat(draw.Accent.Of("→ "+b.Membership.String()), b.star())
	case b.load.OutOfSync > 0:
		line = show.Sign(draw.Warning, "lagging")
	default:
		line = draw.Cat(draw.OK.Of("● "), draw.Text.Of("up"))
	}
	if b.Membership != cluster.Active {
		line = draw.Cat(line, draw.Accent.Of(" "+b.Membership.String()))
	}
	return draw.Cat(line, b.star())
}

func (b brokerRow) star() draw.Line {
	if !b.controller {
		return nil
	}
	return draw.Accent.Of(" ★")
}

func verdictCell(verdict cluster.StopVerdict, running bool) draw.Line {
	switch {
	case !running:
		return show.None
	case !verdict.Safe.Known:
		return draw.Muted.Of("? " + verdict.String())
	case verdict.Safe.Value:
		return draw.Cat(show.Symbol(draw.OK), draw.Muted.Of(verdict.String()))
	}
	return show.Sign(draw.Warning, verdict.String())
}
