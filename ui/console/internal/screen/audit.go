package screen

import (
	"slices"
	"strings"

	tea "github.com/charmbracelet/bubbletea"

	"ballast/actions"
	"ballast/ui/console/internal/draw"
	"ballast/ui/console/internal/keys"
	"ballast/ui/console/internal/table"
)

func severityRole(severity actions.Severity) draw.Role {
	switch severity {
	case actions.Danger:
		return draw.Danger
	case actions.Warning:
		return draw.Warning
	}
	return draw.Muted
}

func (d *Desk) auditPage() *Page {
	rows := table.New(table.Spec[actions.Finding, string]{
		Noun: "finding", Empty: "The audit found nothing to put right.",
		Key: func(f actions.Finding) string { return f.Name + string(f.Severity) },
		Columns: []table.Column[actions.Finding]{
			{
				Title: "SEVERITY", Cell: func(f actions.Finding) draw.Line { return sign(severityRole(f.Severity), string(f.Severity)) },
				Number: func(f actions.Finding) int64 { return -int64(severityRole(f.Severity)) },
			},
			textColumn("NAME", 1, func(f actions.Finding) string { return f.Name }),
			{Title: "FINDING", Shrink: 60, Cell: func(f actions.Finding) draw.Line { return draw.Text.Of(f.Summary) }},
		},
	})
	return &Page{
		Title: "Audit", Rows: rows, foot: about(rows, findingCard), minFoot: 10,
		load: func() tea.Cmd {
			reading := d.Reading
			return rows.Load(reading.Health.Partitions.Total, func() []actions.Finding { return actions.Audit(reading.Snapshot, reading.History) })
		},
		actions: func() []Action {
			current, _ := rows.Current()
			return []Action{opens(d, rows, d.findingPage), d.fixAction(current)}
		},
	}
}

func (d *Desk) fixAction(finding actions.Finding) Action {
	return Action{
		Binding: keys.Fix, Plans: true, Off: unless(finding.Request != nil, "there is no fix here that ballast can make"),
		Do: func() tea.Cmd {
			request := *finding.Request
			request.Pace = d.Pace
			return d.preview(request, nil)
		},
	}
}

func findingCard(f actions.Finding, width int) []draw.Line {
	return slices.Concat(
		draw.Hang(symbol(severityRole(f.Severity)), draw.Strong.Of(f.Summary), width),
		draw.Indent(draw.Facts(width-2,
			draw.Fact{Label: "Risk", Value: draw.Text.Of(f.Consequence)},
			draw.Fact{Label: "Fix", Value: draw.Text.Of(f.Fix)},
			draw.Fact{Label: "Where", Value: draw.Muted.Of(some(f.AtFault, 6))},
		), 2))
}

func (d *Desk) findingPage(f actions.Finding) *Page {
	const mostNamed = 300
	return &Page{
		Title:   f.Name,
		actions: func() []Action { return []Action{d.fixAction(f)} },
		head: func(width int) []draw.Line {
			card := f
			card.AtFault = nil
			return draw.Stack(findingCard(card, width), paragraph("Where", some(f.AtFault, mostNamed), width), paragraph("From a shell", f.Command, width))
		},
	}
}

func paragraph(heading, text string, width int) []draw.Line {
	if text == "" {
		return nil
	}
	var lines []draw.Line
	for line := range strings.SplitSeq(text, "\n") {
		lines = append(lines, draw.Wrap(draw.Text.Of(line), width)...)
	}
	return draw.Section(heading, lines)
}
