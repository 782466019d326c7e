package report

import (
	"slices"

	"ballast/actions"
	"ballast/cluster"
	"ballast/cluster/units"
	"ballast/ui/cli/internal/text"
)

// flow is the estimated traffic of a broker or a rack.
type flow struct {
	In  cluster.Maybe[int64] `json:"in_bytes_per_second"`
	Out cluster.Maybe[int64] `json:"out_bytes_per_second"`
}

// rates is the estimated traffic of a topic or a partition.
type rates struct {
	Written cluster.Maybe[int64] `json:"write_bytes_per_second"`
	Read    cluster.Maybe[int64] `json:"read_bytes_per_second"`
}

func ratesOf(t *cluster.Topic) (r rates) {
	r.Written, r.Read = t.Rates()
	return r
}

func estimate(rate cluster.Maybe[int64]) text.Span { return maybe(rate, units.Estimate) }

// takeovers shows which brokers would lead in place of those that stop.
func takeovers(p *text.Page, list []cluster.Takeover) {
	if len(list) == 0 {
		return
	}
	rated := slices.ContainsFunc(list, func(t cluster.Takeover) bool { return t.OutAfter.Known })
	table := text.NewTable(text.Right("BROKER"), text.Right("LEADERS"), text.Right("OUT").If(rated))
	for _, t := range list[:min(fewRows, len(list))] {
		table.Row(text.Plain(t.Broker.String()), beforeAfter(units.Number(t.LeadersBefore), units.Number(t.LeadersAfter)),
			beforeAfter(estimate(t.OutBefore).Text, estimate(t.OutAfter).Text))
	}
	section(p, "Taking over", table)
	unlisted(p, len(list)-fewRows, "-o json")
}

// trafficChanges has a table of its own, since the brokers' would grow too wide.
func trafficChanges(p *text.Page, changes []actions.BrokerChange) {
	if !slices.ContainsFunc(changes, func(b actions.BrokerChange) bool { return b.Before.In.Value > 0 || b.Before.Out.Value > 0 }) {
		return
	}
	table := text.NewTable(text.Right("ID"), text.Right("IN"), text.Right("OUT"))
	for _, b := range changes {
		table.Row(text.Plain(b.ID.String()), beforeAfter(estimate(b.Before.In).Text, estimate(b.After.In).Text),
			beforeAfter(estimate(b.Before.Out).Text, estimate(b.After.Out).Text))
	}
	section(p, "Traffic, estimated", table)
}
