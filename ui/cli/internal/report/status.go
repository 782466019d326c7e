package report

import (
	"fmt"
	"strings"

	"ballast/cluster"
	"ballast/cluster/units"
	"ballast/ui/cli/internal/text"
)

// Status is a cluster's health.
type Status struct {
	cluster.Health
	snapshot *cluster.Snapshot
}

// NewStatus sums a snapshot up.
func NewStatus(s *cluster.Snapshot) Status { return Status{s.Health(), s} }

// Faults says in a phrase what keeps the cluster from being known to be healthy.
func (r Status) Faults() string {
	var faults []string
	if r.Controller == cluster.Known(cluster.NoBroker) {
		faults = append(faults, "no controller")
	}
	if r.Brokers.Down > 0 {
		faults = append(faults, units.Count(r.Brokers.Down, "broker")+" down")
	}
	for _, state := range cluster.States {
		if n := r.Partitions.Of(state).Value; state.Has(cluster.Faults) && n > 0 {
			faults = append(faults, units.Count(n, "partition")+" "+state.String())
		}
	}
	if len(faults) == 0 {
		return "cannot tell " + strings.ReplaceAll(strings.Join(r.Unknown, ", "), "_", " ")
	}
	return strings.Join(faults, ", ")
}

// Print gives the verdict first, then the counts behind it.
func (r Status) Print(p *text.Page) {
	switch {
	case !r.Healthy.Known:
		p.Item(markUnknown, text.Warning.Of("Health unknown: "+r.Faults()))
	case r.Healthy.Value:
		p.Line(markGood, text.Good.Of("Healthy"))
	default:
		p.Item(markDanger, text.Danger.Of("Unhealthy: "+r.Faults()))
	}
	p.Line()
	table := facts()
	table.Row(text.Muted.Of("Cluster"), text.Plain(r.ClusterID+" ("+r.snapshot.Product()+")"))
	table.Row(text.Muted.Of("Controller"), r.controller())
	table.Row(text.Muted.Of("Brokers"), r.brokers())
	table.Row(text.Muted.Of("Partitions"),
		text.Plain(units.Number(r.Partitions.Total)+" in "+units.Count(len(r.snapshot.Topics), "topic")))
	p.Table(table)
	p.Line()

	counts := text.NewTable(text.Left(""), text.Right(""), text.Left(""))
	counts.Indent = 2
	for _, state := range cluster.States {
		count, meaning := r.Partitions.Of(state), text.Span{}
		if count.Value > 0 {
			meaning = text.Muted.Of(meanings[state])
		}
		counts.Row(text.Plain(state.String()), stateCount(count, state), meaning)
	}
	p.Table(counts)
}

var meanings = map[cluster.State]string{
	cluster.Offline:            "no reads, no writes",
	cluster.UnderMinISR:        "acks=all writes fail",
	cluster.AtMinISR:           "one more loss stops acks=all writes",
	cluster.UnderReplicated:    "a copy is behind or gone",
	cluster.NotPreferredLeader: "uneven load; see ballast elect",
	cluster.Moving:             "see ballast moves",
}

func stateCount(count cluster.Maybe[int], state cluster.State) text.Span {
	if !count.Known {
		return unknown
	}
	return alarming(count.Value, stateTone(state))
}

func (r Status) controller() text.Span {
	if r.Controller == cluster.Known(cluster.NoBroker) {
		return text.Danger.Of("none")
	}
	return maybe(r.Controller, cluster.BrokerID.String)
}

func (r Status) brokers() text.Span {
	summary := text.Plain(fmt.Sprintf("%d up", r.Brokers.Alive))
	if r.Brokers.Down > 0 {
		var down []string
		loads := r.snapshot.Loads()
		for _, b := range r.snapshot.Brokers {
			if !b.Alive && !b.Retired(loads[b.ID]) {
				down = append(down, strings.TrimSuffix(b.ID.String()+" in rack "+b.Rack, " in rack "))
			}
		}
		summary = text.Danger.Of(fmt.Sprintf("%s, %d down (%s)", summary.Text, r.Brokers.Down, Some(down)))
	}
	if r.Brokers.Retired > 0 {
		summary.Text += fmt.Sprintf(", %d retired", r.Brokers.Retired)
	}
	return summary
}

// WhatIf is the cluster as it would be with some brokers stopped.
type WhatIf struct {
	cluster.Outlook
	now cluster.Health
}

// NewWhatIf stops brokers, on paper.
func NewWhatIf(s *cluster.Snapshot, stopped []cluster.BrokerID) WhatIf {
	return WhatIf{s.WhatIf(stopped), s.Health()}
}

// Print gives the verdict, then each count now and afterwards with the partitions that make the difference.
func (r WhatIf) Print(p *text.Page) {
	switch {
	case !r.Safe.Known:
		p.Item(markUnknown, text.Warning.Of(r.Summary))
	case r.Safe.Value:
		p.Item(markGood, text.Good.Of(r.Summary))
	default:
		p.Item(markDanger, text.Danger.Of(r.Summary))
	}
	p.Line()
	newly := []struct {
		state      cluster.State
		partitions []cluster.PartitionID
	}{
		{cluster.Offline, r.Newly.Offline}, {cluster.UnderMinISR, r.Newly.UnderMinISR},
		{cluster.AtMinISR, r.Newly.AtMinISR}, {cluster.UnderReplicated, r.Newly.UnderReplicated},
	}
	table := text.NewTable(text.Left(""), text.Right("NOW"), text.Right("THEN"))
	table.Indent = 2
	table.Row(text.Plain("brokers up"), number(r.now.Brokers.Alive), number(r.Brokers.Alive))
	for _, n := range newly {
		table.Row(text.Plain(n.state.String()),
			stateCount(r.now.Partitions.Of(n.state), n.state), stateCount(r.Partitions.Of(n.state), n.state))
	}
	quorum := maybe(r.Quorum, func(bool) string { return "holds" })
	if r.Quorum == cluster.Known(false) {
		quorum = text.Danger.Of("lost")
	}
	table.Row(text.Plain("controller quorum"), text.Span{}, quorum)
	p.Table(table)
	for _, n := range newly[:3] {
		if len(n.partitions) > 0 {
			p.Line()
			p.Item(stateTone(n.state).Of("  Newly "+n.state.String()+": "), text.Plain(Some(partitionNames(n.partitions))))
		}
	}
}

func partitionNames(list []cluster.PartitionID) []string {
	names := make([]string, len(list))
	for i, id := range list {
		names[i] = id.String()
	}
	return names
}
