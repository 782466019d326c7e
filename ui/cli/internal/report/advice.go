package report

import (
	"fmt"
	"strconv"
	"strings"

	"ballast/actions"
	"ballast/cluster"
	"ballast/cluster/units"
	"ballast/ui/cli/internal/text"
)

// Audit lists findings, the worst first.
type Audit []actions.Finding

// NewAudit wraps an audit's findings.
func NewAudit(findings []actions.Finding) Audit { return listed(findings) }

var severityMarks = map[actions.Severity]text.Span{
	actions.Danger:  text.Danger.Of("✗ danger   "),
	actions.Warning: text.Warning.Of("▲ warning  "),
	actions.Info:    text.Accent.Of("• info     "),
}

// Print writes each finding with what can go wrong and the fix.
func (r Audit) Print(p *text.Page) {
	const indent = 11
	if len(r) == 0 {
		p.Line(markGood, text.Good.Of("No findings."))
	}
	for i, finding := range r {
		if i > 0 {
			p.Line()
		}
		p.Item(severityMarks[finding.Severity], text.Strong.Of(finding.Summary))
		detail(p, indent, "Affects  ", Some(finding.AtFault))
		detail(p, indent, "Risk     ", finding.Consequence)
		detail(p, indent, "Fix      ", finding.Fix)
		label := "Run      "
		for command := range strings.Lines(finding.Command) {
			// A command is never wrapped, so that it can be copied.
			p.Line(text.Muted.Of(fmt.Sprintf("%*s", indent+9, label)), text.Accent.Of(strings.TrimSpace(command)))
			label = ""
		}
	}
}

// Assessment says how few brokers a cluster can have.
type Assessment struct {
	actions.Assessment
	Cluster actions.Target `json:"-"`
}

// Print gives the answer, then each concern, then the disk needed at other retentions.
func (r Assessment) Print(p *text.Page) {
	p.Item(text.Span{}, text.Strong.Of(r.Summary))
	p.Line()
	for _, c := range r.Concerns {
		mark, needs := verdictMarks[c.Verdict], ""
		switch {
		case c.Needs.Known:
			needs = "needs " + strconv.Itoa(c.Needs.Value)
		case c.Flag != "":
			mark, needs = text.Muted.Of("? "), units.Unknown
		}
		if c.Name == r.Binding {
			needs += ", binding"
		}
		p.Item(mark.Tone.Of(fmt.Sprintf("  %s%-14s%-20s", mark.Text, c.Name, needs)), text.Plain(c.Detail))
	}
	if len(r.Retentions) > 0 {
		table := text.NewTable(text.Right("RETENTION"), text.Right("NEW DATA"), text.Right("WITH TODAY'S"), text.Right("BROKERS NEEDED"))
		for _, row := range r.Retentions {
			table.Row(text.Plain(units.Period(row.Retention)), size(row.NewBytes), size(row.BytesPerBroker), maybe(row.Needs, strconv.Itoa))
		}
		section(p, "A broker's disk at other retentions", table)
	}
	if len(r.Remove) > 0 {
		p.Line()
		p.Line(text.Plain("To see the plan: "), text.Accent.Of(r.Cluster.Command("decommission", cluster.JoinIDs(r.Remove), "--dry-run")))
	}
}
