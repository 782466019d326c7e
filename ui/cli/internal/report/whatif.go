package report

import (
	"ballast/actions"
	"ballast/cluster"
	"ballast/ui/cli/internal/text"
)

// WhatIf is the cluster as it would be with some brokers stopped.
type WhatIf struct {
	cluster.Outlook
	Remedies []string           `json:"remedies"`
	Takeover []cluster.Takeover `json:"takeover"`
	Impact   cluster.Impact     `json:"impact"`
	now      cluster.Health
	advice   []actions.Advice
	target   actions.Target
}

// NewWhatIf stops brokers, on paper.
func NewWhatIf(s *cluster.Snapshot, stopped []cluster.BrokerID, excluded cluster.TopicPattern, target actions.Target) WhatIf {
	r := WhatIf{Outlook: s.WhatIfExcluding(stopped, excluded), Remedies: []string{}, now: s.Health(), target: target}
	r.Takeover, r.Impact = r.Takeovers(s), s.StopImpact(r.Outlook)
	r.advice = actions.StopAdvice(s, r.Outlook, excluded)
	for _, advice := range r.advice {
		r.Remedies = append(r.Remedies, advice.Line(target))
	}
	return r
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
	if r.After.Can(cluster.ControllerQuorum) {
		table.Row(text.Plain("controller quorum"), text.Span{}, quorum)
	}
	p.Table(table)
	for _, n := range newly[:3] {
		if len(n.partitions) > 0 {
			p.Line()
			p.Item(stateTone(n.state).Of("  Newly "+n.state.String()+": "), text.Plain(Some(partitionNames(n.partitions))))
		}
	}
	for _, list := range []struct {
		label      text.Span
		partitions []cluster.PartitionID
	}{{text.Danger.Of("  Already unhealthy, and losing another replica: "), r.Weakened}, {text.Muted.Of("  Excluded, so accepted: "), r.Excluded}} {
		if len(list.partitions) > 0 {
			p.Line()
			p.Item(list.label, text.Plain(Some(partitionNames(list.partitions))))
		}
	}
	printImpact(p, r.Impact)
	takeovers(p, r.Takeover)
	adviceList(p, "What you can do", r.advice, r.target)
}

// adviceList writes each command on a line of its own that is never wrapped, so that it can be copied.
func adviceList(p *text.Page, heading string, list []actions.Advice, target actions.Target) {
	if len(list) > 0 {
		p.Line()
		p.Line(text.Strong.Of(heading))
	}
	for _, advice := range list {
		if command := advice.Command(target); command != "" {
			p.Item(text.Muted.Of("  • "), text.Plain(advice.Text+":"))
			p.Line(text.Accent.Of("      " + command))
		} else {
			p.Item(text.Muted.Of("  • "), text.Plain(advice.Text))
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
