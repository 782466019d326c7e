package browse

import (
	"ballast/cluster"
	"ballast/cluster/units"
	"ballast/ui/console/internal/draw"
	"ballast/ui/console/internal/show"
	"ballast/ui/console/internal/table"
)

func estimate(rate cluster.Maybe[int64]) draw.Line { return show.Maybe(rate, units.Estimate) }

// rateColumn shows an estimated rate. A filter compares it with a rate or a size, as in written>1MiB/s.
func rateColumn[R any](title string, optional int, rate func(R) cluster.Maybe[int64]) table.Column[R] {
	column := table.AmountColumn(title, optional, units.Estimate, rate)
	column.Parse, column.SavedLast = units.ParseRate, true
	return column
}

// writtenAndRead is nil while nothing has been measured.
func writtenAndRead(written, read cluster.Maybe[int64]) draw.Line {
	if !written.Known {
		return nil
	}
	return draw.Dotted(draw.Cat(draw.Text.Of("written "), estimate(written)), draw.Cat(draw.Text.Of("read "), estimate(read)))
}

// inAndOut is nil while nothing has been measured.
func inAndOut(load cluster.Load) draw.Line {
	if !load.In.Known {
		return nil
	}
	return draw.Dotted(draw.Cat(draw.Text.Of("in "), estimate(load.In)), draw.Cat(draw.Text.Of("out "), estimate(load.Out)))
}

// takeoverLines names the first few brokers that would lead in place of those that stop.
func takeoverLines(takeovers []cluster.Takeover, width int) []draw.Line {
	const most = 3
	var parts []draw.Line
	for _, t := range takeovers[:min(most, len(takeovers))] {
		part := show.Prose("broker %d: %s → %s leaders", t.Broker, units.Number(t.LeadersBefore), units.Number(t.LeadersAfter))
		if t.OutBefore.Known && t.OutAfter.Known {
			part = show.Prose("broker %d: out %s → %s", t.Broker, units.Estimate(t.OutBefore.Value), units.Estimate(t.OutAfter.Value))
		}
		parts = append(parts, part)
	}
	if len(parts) == 0 {
		return nil
	}
	if more := len(takeovers) - most; more > 0 {
		parts = append(parts, draw.Muted.Of("and "+units.Number(more)+" more"))
	}
	return draw.Hang(draw.Muted.Of("  Taking over  "), draw.Dotted(parts...), width)
}

func (p partitionRow) traffic(width int) []draw.Line {
	return draw.Facts(width, draw.Fact{Label: "Traffic", Value: writtenAndRead(p.WriteRate, p.ReadRate)})
}
