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
	Quorum   cluster.Quorum `json:"quorum"`
	snapshot *cluster.Snapshot
}

// NewStatus sums a snapshot up.
func NewStatus(s *cluster.Snapshot) Status { return Status{s.Health(), s.Quorum(), s} }

// Obstacles says in a phrase what keeps the cluster from being known to be healthy.
func (r Status) Obstacles() string {
	if len(r.Faults) > 0 {
		return strings.Join(r.Faults, ", ")
	}
	return strings.Join(r.Doubts, ", ")
}

// Print gives the verdict first, then the counts behind it.
func (r Status) Print(p *text.Page) {
	switch {
	case !r.Healthy.Known:
		p.Item(markUnknown, text.Warning.Of("Health unknown: "+r.Obstacles()))
	case r.Healthy.Value:
		p.Line(markGood, text.Good.Of("Healthy"))
	default:
		p.Item(markDanger, text.Danger.Of("Unhealthy: "+r.Obstacles()))
	}
	p.Line()
	table := facts()
	table.Row(text.Muted.Of("Cluster"), text.Plain(r.ClusterID+" ("+r.snapshot.Product()+")"))
	table.Row(text.Muted.Of("Controller"), r.controller())
	table.Row(text.Muted.Of("Brokers"), r.brokers())
	table.Row(text.Muted.Of("Partitions"),
		text.Plain(units.Number(r.Partitions.Total)+" in "+units.Count(len(r.snapshot.Topics), "topic")))
	r.serverRows(table)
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
	cluster.NotPreferredLeader: "uneven load; a preferred election fixes it",
	cluster.Moving:             "a reassignment is open",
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
	cell := maybe(r.Controller, cluster.BrokerID.String)
	if down, voters := r.snapshot.VotersDown(), len(r.snapshot.Voters); r.Quorum.CanLose.Known {
		cell.Text += fmt.Sprintf("; %d of %s caught up, can lose %d", voters-len(down), units.Count(voters, "voter"), r.Quorum.CanLose.Value)
		if len(down) > 0 {
			return text.Danger.Of(cell.Text)
		}
	}
	return cell
}

// serverRows adds what a server that manages its own replicas is doing.
func (r Status) serverRows(table *text.Table) {
	server := r.snapshot.Server
	if m := server.Maintenance; m != nil {
		doing := "is handing over its leaders"
		if m.Finished {
			doing = "has handed over its leaders"
		} else if m.Left.Known {
			doing += ", " + units.Number(m.Left.Value) + " to go"
		}
		table.Row(text.Muted.Of("Maintenance"), text.Warning.Of(fmt.Sprintf("broker %d %s", m.Broker, doing)))
	}
	if status := server.Balancer.Status; status != "" {
		table.Row(text.Muted.Of("Balancer"), text.Plain(strings.ReplaceAll(string(status), "_", " ")))
	}
}

func (r Status) brokers() text.Span {
	summary := text.Plain(fmt.Sprintf("%d up", r.Brokers.Alive))
	if r.Brokers.Down > 0 {
		var down []string
		loads := r.snapshot.Loads()
		for _, b := range r.snapshot.Brokers {
			if !b.Alive && !b.Retired(loads[b.ID]) && !r.snapshot.IsRestarting(b.ID) {
				down = append(down, strings.TrimSuffix("broker "+b.ID.String()+" in rack "+b.Rack, " in rack "))
			}
		}
		summary = text.Danger.Of(fmt.Sprintf("%s, %d down (%s)", summary.Text, r.Brokers.Down, Some(down)))
	}
	for _, b := range r.snapshot.Brokers {
		if r.snapshot.IsRestarting(b.ID) && !r.snapshot.Answers(b.ID) {
			summary.Text += fmt.Sprintf(", broker %d restarting", b.ID)
		} else if b.Alive && b.Unreachable != "" {
			summary = text.Warning.Of(fmt.Sprintf("%s, broker %d not answering", summary.Text, b.ID))
		}
		if b.Demoted {
			summary.Text += fmt.Sprintf(", broker %d demoted", b.ID)
		}
	}
	if r.Brokers.Retired > 0 {
		summary.Text += fmt.Sprintf(", %d retired", r.Brokers.Retired)
	}
	return summary
}
