package browse

import (
	"slices"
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
	recovering bool // it runs in the server's recovery mode, and serves no partition
	restarting bool // a running job has stopped it
	verdict    cluster.StopVerdict
	largest    []topicSize
	now        time.Time
}

func newBrokerRow(r screen.Reading, b *cluster.Broker, now time.Time) brokerRow {
	load := r.Loads[b.ID]
	return brokerRow{
		Broker: b, load: load, behind: behind(r, load), now: now, restarting: r.Snapshot.IsRestarting(b.ID) && !r.Snapshot.Answers(b.ID),
		controller: r.Snapshot.Controller == cluster.Known(b.ID), recovering: slices.Contains(r.Snapshot.Server.InRecoveryMode, b.ID),
	}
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

// state is how the broker runs, followed by what operators have made of it.
func (b brokerRow) state() draw.Line {
	if b.Retired(b.load) {
		return show.Idle(draw.Muted, "retired")
	}
	line := b.trouble()
	if line == nil && b.Membership == cluster.Active && !b.Demoted {
		line = show.Fine(draw.Text, "up")
	} else if line == nil {
		line = show.UnderWay("up")
	}
	if b.Membership != cluster.Active {
		line = draw.Cat(line, draw.Accent.Of(", "+b.Membership.String()))
	}
	if b.Demoted && b.Membership != cluster.Maintenance {
		line = draw.Cat(line, draw.Accent.Of(", demoted"))
	}
	if b.controller {
		line = draw.Cat(line, draw.Accent.Ornament(" ★"))
	}
	return line
}

// trouble is the worst that is wrong with the broker, or nil.
func (b brokerRow) trouble() draw.Line {
	switch {
	case b.Retired(b.load):
	case b.restarting:
		return show.UnderWay("restarting")
	case !b.Alive && b.DownSince.IsZero():
		return show.Sign(draw.Danger, "DOWN")
	case !b.Alive:
		return show.Sign(draw.Danger, "DOWN "+units.Duration(b.now.Sub(b.DownSince)))
	case b.Unreachable != "":
		return show.Doubt(draw.Warning, "no answer")
	case b.OfflineDirs > 0:
		return show.Sign(draw.Danger, "disk failed")
	case b.recovering:
		return show.Sign(draw.Danger, "recovery mode")
	case b.load.OutOfSync > 0:
		return show.Sign(draw.Warning, "lagging")
	}
	return nil
}

// failing reports a broker that is down, or may as well be for some of its replicas.
func (b brokerRow) failing() bool {
	return !b.Retired(b.load) && !b.restarting && (!b.Alive || b.Unreachable != "" || b.OfflineDirs > 0 || b.recovering)
}

// verdictCell says what a stop would do, in words that cannot be taken for the present.
func verdictCell(verdict cluster.StopVerdict, running bool) draw.Line {
	switch {
	case !running:
		return show.None
	case !verdict.Safe.Known:
		return show.Doubt(draw.Muted, verdict.String())
	case verdict.Safe.Value:
		return draw.Cat(show.Symbol(draw.OK), draw.Muted.Of(verdict.String()))
	case verdict.Offline > 0:
		return show.Sign(draw.Danger, units.Number(verdict.Offline)+" would go offline")
	case verdict.UnderMinISR > 0:
		return show.Sign(draw.Danger, units.Number(verdict.UnderMinISR)+" would refuse writes")
	case verdict.Weakened > 0:
		return show.Sign(draw.Danger, units.Number(verdict.Weakened)+" would be hurt more")
	}
	return show.Sign(draw.Danger, "not safe: "+verdict.String())
}
