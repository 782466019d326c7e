package change

import (
	"slices"

	"ballast/actions"
	"ballast/cluster/units"
	"ballast/ui/console/internal/draw"
	"ballast/ui/console/internal/show"
)

// trafficChanges is nil unless the plan changes what some broker takes in or sends.
func trafficChanges(brokers []actions.BrokerChange) []draw.Line {
	if !slices.ContainsFunc(brokers, func(b actions.BrokerChange) bool { return b.Before.In != b.After.In || b.Before.Out != b.After.Out }) {
		return nil
	}
	in := shifts(brokers, func(s actions.Share) draw.Line { return show.Maybe(s.In, units.Estimate) })
	out := shifts(brokers, func(s actions.Share) draw.Line { return show.Maybe(s.Out, units.Estimate) })
	rows := make([][]draw.Line, len(brokers))
	for i, b := range brokers {
		rows[i] = []draw.Line{draw.Strong.Of(b.ID.String()), in[i], out[i]}
	}
	return draw.Grid([]string{">ID", ">IN", ">OUT"}, rows)
}
