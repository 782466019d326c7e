package screen

import (
	"fmt"
	"strconv"
	"strings"

	tea "github.com/charmbracelet/bubbletea"

	"ballast/actions"
	"ballast/cluster"
	"ballast/cluster/units"
	"ballast/ui/console/internal/draw"
	"ballast/ui/console/internal/form"
	"ballast/ui/console/internal/keys"
	"ballast/ui/console/internal/task"
)

func (d *Desk) assessAction() Action { return Action{Binding: keys.Assess, Do: d.Assess} }

// Assess shows how few brokers the cluster can have.
func (d *Desk) Assess() tea.Cmd {
	var sizing actions.Sizing
	var result *actions.Assessment
	var lane task.Lane
	inputs := sizingForm(&sizing)
	inputs.Submit = d.load
	return d.Open(&Page{
		Title: "How few brokers",
		load: func() tea.Cmd {
			reading, given := d.Reading, sizing
			if !given.WriteRate.Known {
				given.WriteRate = reading.WriteRate
			}
			return lane.Run(reading.Health.Partitions.Total, func() func() {
				assessment := actions.Assess(reading.Snapshot, reading.History, given)
				return func() { result = &assessment }
			})
		},
		head: func(width int) []draw.Line {
			if result == nil {
				return []draw.Line{draw.Muted.Of("Working it out…")}
			}
			return assessmentLines(result, width)
		},
		actions: func() []Action {
			spare := func() []cluster.BrokerID {
				if result == nil {
					return nil
				}
				return result.Remove
			}
			edit := Action{Binding: keys.Edit.As("edit the inputs"), Do: func() tea.Cmd { return d.Ask(inputs) }}
			return []Action{edit, d.operation(decommissioning, idsOf(spare))}
		},
	})
}

func assessmentLines(a *actions.Assessment, width int) []draw.Line {
	var concerns []draw.Line
	for _, c := range a.Concerns {
		mark, needs := symbol(verdictRole(c.Verdict)), draw.Muted.Of("")
		if c.Needs.Known {
			needs = draw.Strong.Of(units.Count(c.Needs.Value, "broker"))
		} else if c.Flag != "" {
			needs = unknown
			if c.Verdict == actions.Note {
				mark = draw.Muted.Of("? ")
			}
		}
		detail := draw.Text.Of(strings.ReplaceAll(withoutFlags(c.Detail), " --", " the "))
		if c.Name == a.Binding {
			detail = draw.Cat(draw.Accent.Of("Binding. "), detail)
		}
		lead := draw.Cat(mark, draw.Text.Of(capital(c.Name)).Fit(14), needs.Fit(12))
		concerns = append(concerns, draw.Hang(lead, detail, width)...)
	}
	retentions := each(a.Retentions, func(r actions.RetentionRow) []draw.Line {
		return []draw.Line{draw.Text.Of(units.Period(r.Retention)), maybe(r.NewBytes, units.Bytes), maybe(r.BytesPerBroker, units.Bytes), maybe(r.Needs, units.Number[int])}
	})
	return draw.Stack(
		draw.Wrap(draw.Strong.Of(a.Summary), width),
		draw.Section("What each concern needs", concerns),
		draw.Section("Disk of each of "+units.Count(a.Target, "broker")+", by retention", draw.Grid([]string{"KEPT FOR", ">NEW DATA", ">IN ALL", ">BROKERS NEEDED"}, retentions)))
}

func sizingForm(s *actions.Sizing) *form.Form {
	return &form.Form{Title: "Inputs of the assessment", Verb: "assess", Fields: []*form.Field{
		countField("Brokers", "the fewest possible", "The size to test.", &s.Target),
		maybeField("Retention", "unknown", "How long data stays on the brokers' own disks, like 6h or 3d.", &s.Retention, units.ParseDuration),
		maybeField("Throughput", "as measured", "What reaches all disks together, like 200MB/s: the producers' rate times RF.", &s.WriteRate, units.ParseRate),
		maybeField("Disk", "as reported", "The size of one broker's disk, like 1.5TB.", &s.Disk, units.ParseBytes),
		maybeField("Cores", "as reported", "The cores of one broker.", &s.Cores, parseCount),
		maybeField("Cost", "unknown", "The price of one broker.", &s.Cost, parseAmount),
		maybeField("Padding", "10%", "Room to leave on top of new data, in percent.", &s.Padding, func(text string) (float64, error) {
			percent, err := parseAmount(strings.TrimSuffix(text, "%"))
			return percent / 100, err
		}),
		countField("Partitions a core", "1000", "The most partitions that one core should carry.", &s.PartitionsPerCore),
		countField("Most partitions", "50000", "A cluster with more draws a warning.", &s.MaxPartitions),
	}}
}

func parseAmount(text string) (float64, error) {
	const absurd = 1e12
	if amount, err := strconv.ParseFloat(text, 64); err == nil && amount >= 0 && amount < absurd {
		return amount, nil
	}
	return 0, fmt.Errorf("%q is not an amount: write it like 12.5", text)
}
