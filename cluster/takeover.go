package cluster

import (
	"cmp"
	"slices"
)

// Takeover is a broker that would lead more partitions once others have stopped. Its rates are estimates.
type Takeover struct {
	Broker        BrokerID     `json:"broker"`
	LeadersBefore int          `json:"leaders_before"`
	LeadersAfter  int          `json:"leaders_after"`
	OutBefore     Maybe[int64] `json:"out_bytes_per_second_before"`
	OutAfter      Maybe[int64] `json:"out_bytes_per_second_after"`
}

// Takeovers lists the brokers that would take over the load of those that stop, first the one that would then send most.
func (o Outlook) Takeovers(now *Snapshot) []Takeover {
	before, takeovers := now.Loads(), []Takeover{}
	for id, after := range o.After.Loads() {
		if was := before[id]; after.Leaders > was.Leaders {
			takeovers = append(takeovers, Takeover{id, was.Leaders, after.Leaders, was.Out, after.Out})
		}
	}
	slices.SortFunc(takeovers, func(a, b Takeover) int {
		return cmp.Or(cmp.Compare(b.OutAfter.Value, a.OutAfter.Value), cmp.Compare(b.LeadersAfter, a.LeadersAfter), cmp.Compare(a.Broker, b.Broker))
	})
	return takeovers
}
