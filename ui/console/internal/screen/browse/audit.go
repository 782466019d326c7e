package browse

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"ballast/actions"
	"ballast/ui/console/internal/draw"
	"ballast/ui/console/internal/form"
	"ballast/ui/console/internal/keys"
	"ballast/ui/console/internal/screen"
	"ballast/ui/console/internal/screen/change"
	"ballast/ui/console/internal/show"
	"ballast/ui/console/internal/table"
	"ballast/ui/console/internal/task"
	"ballast/ui/console/internal/xslices"
)

// audit is the screen of the cluster's weaknesses.
type audit struct {
	rows     *table.Table[actions.Finding, string]
	findings []actions.Finding // nil until the first audit ends; kept while the screen is out of sight
	audited  restful
	work     task.Latest
}

// Audit makes the Audit screen.
func Audit(*screen.Cluster) screen.Screen {
	return &audit{rows: table.New(table.Spec[actions.Finding, string]{
		Noun: "finding", Empty: "The audit found nothing to put right.",
		Key: func(f actions.Finding) string { return f.Name + string(f.Severity) },
		Columns: []table.Column[actions.Finding]{
			{
				Title: "SEVERITY", Cell: func(f actions.Finding) draw.Line { return show.Sign(severityRole(f.Severity), string(f.Severity)) },
				Number: func(f actions.Finding) int64 { return -int64(severityRole(f.Severity)) },
			},
			table.TextColumn("NAME", 1, func(f actions.Finding) string { return f.Name }),
			{Title: "FINDING", Shrink: 60, Cell: func(f actions.Finding) draw.Line { return draw.Text.Of(f.Summary) }},
		},
	})}
}

func (s *audit) Layout() screen.Layout {
	return screen.Layout{Title: "Audit", Rows: s.rows, Foot: screen.About(s.rows, findingPanes), MinFoot: 10}
}

func (s *audit) Load(c *screen.Cluster) screen.Intent {
	if s.findings != nil {
		s.rows.Set(s.findings) // there are few, so this needs no work in the background
	}
	reading := c.Reading
	if !s.audited.due(reading) {
		return nil
	}
	const weight = 20 // an audit tries a rebalance on paper, which costs far more than one pass over the partitions
	return screen.Background(s.work.Run(weight*reading.Health.Partitions.Total, func() func() {
		findings := actions.Audit(reading.Snapshot, reading.History)
		return func() {
			s.findings = findings
			s.rows.Set(findings)
		}
	}))
}

func (s *audit) Actions(c *screen.Cluster) []screen.Action {
	current, _ := s.rows.Current()
	return []screen.Action{screen.Opens(s.rows, func(f actions.Finding) screen.Screen { return &finding{f} }), fixAction(c, current)}
}

// finding is the screen of one finding in full.
type finding struct{ actions.Finding }

func (s *finding) Layout() screen.Layout { return screen.Layout{Title: s.Name, Head: s.draw} }

func (s *finding) Load(*screen.Cluster) screen.Intent { return nil }

func (s *finding) Actions(c *screen.Cluster) []screen.Action {
	return []screen.Action{fixAction(c, s.Finding)}
}

func (s *finding) draw(c *screen.Cluster, width int) []draw.Line {
	const mostNamed = 300
	card := s.Finding
	card.AtFault = nil
	return draw.Stack(findingCard(c, card, width), show.Paragraph("Where", show.Some(s.AtFault, mostNamed), width), show.Paragraph("From a shell", s.Command, width))
}

func fixAction(c *screen.Cluster, finding actions.Finding) screen.Action {
	return screen.Action{
		Binding: keys.Fix, Plans: true, Off: screen.Unless(finding.Request != nil, "there is no fix here that ballast can make"),
		Do: func() screen.Intent {
			if len(finding.Requests) > 1 {
				return screen.Ask(fixMenu(c, finding.Requests))
			}
			return change.Suggested(c, *finding.Request)
		},
	}
}

func fixMenu(c *screen.Cluster, steps []actions.Request) *form.Menu {
	menu := &form.Menu{Title: "This fix has several steps. Take them in order"}
	for i, request := range steps {
		menu.Items = append(menu.Items, form.Item{
			Key: strconv.Itoa(i + 1), Label: cmp.Or(strings.TrimPrefix(request.CommandLine(), "ballast "), string(request.Kind)),
			Do: func() screen.Intent { return change.Suggested(c, request) },
		})
	}
	return menu
}

// findingPanes has all of a finding where there is room, so that it need not be opened.
func findingPanes(c *screen.Cluster, f actions.Finding, width int) []draw.Line {
	if width < screen.Wide {
		return findingCard(c, f, width)
	}
	const mostNamed = 20
	named, card := f.AtFault[:min(len(f.AtFault), mostNamed)], f
	card.AtFault = nil
	return screen.Beside(width,
		func(width int) []draw.Line {
			return draw.Stack(findingCard(c, card, width), show.Paragraph("From a shell", f.Command, width))
		},
		func(int) []draw.Line {
			return draw.Section("Where", show.AndMore(xslices.Map(named, draw.Text.Of), len(f.AtFault)-len(named), "enter"))
		})
}

func findingCard(_ *screen.Cluster, f actions.Finding, width int) []draw.Line {
	return slices.Concat(
		draw.Hang(show.Symbol(severityRole(f.Severity)), draw.Strong.Of(f.Summary), width),
		draw.Indent(draw.Facts(width-2,
			draw.Fact{Label: "Risk", Value: draw.Text.Of(f.Consequence)},
			draw.Fact{Label: "Fix", Value: draw.Text.Of(f.Fix)},
			draw.Fact{Label: "Where", Value: draw.Muted.Of(show.Some(f.AtFault, 6))},
		), 2))
}

func severityRole(severity actions.Severity) draw.Role {
	switch severity {
	case actions.Danger:
		return draw.Danger
	case actions.Warning:
		return draw.Warning
	}
	return draw.Muted
}
