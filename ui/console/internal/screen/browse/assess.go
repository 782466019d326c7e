package browse

import (
	"cmp"
	"strings"

	"ballast/actions"
	"ballast/cluster"
	"ballast/cluster/units"
	"ballast/ui/console/internal/draw"
	"ballast/ui/console/internal/form"
	"ballast/ui/console/internal/keys"
	"ballast/ui/console/internal/screen"
	"ballast/ui/console/internal/screen/change"
	"ballast/ui/console/internal/show"
	"ballast/ui/console/internal/task"
	"ballast/ui/console/internal/xslices"
)

// assessment is the screen that says how few brokers the cluster can have.
type assessment struct {
	sizing actions.Sizing
	inputs *form.Form // fills in sizing
	result *actions.Assessment
	work   task.Latest
}

// Assessment makes the screen that says how few brokers the cluster can have.
func Assessment() screen.Screen {
	s := &assessment{}
	s.inputs = sizingForm(&s.sizing)
	return s
}

func (s *assessment) Layout() screen.Layout {
	return screen.Layout{Title: "How few brokers", Head: s.draw}
}

func (s *assessment) Load(c *screen.Cluster) screen.Intent {
	reading, given := c.Reading, s.sizing
	if !given.WriteRate.Known {
		given.WriteRate = reading.WriteRate
	}
	return screen.Background(s.work.Run(reading.Health.Partitions.Total, func() func() {
		result := actions.Assess(reading.Snapshot, reading.History, given)
		return func() { s.result = &result }
	}))
}

func (s *assessment) Actions(c *screen.Cluster) []screen.Action {
	edit := screen.Action{Binding: keys.Edit.As("edit the inputs"), Do: func() screen.Intent {
		s.inputs.Submit = func() screen.Intent { return s.Load(c) }
		return screen.Ask(s.inputs)
	}}
	spare := func() []cluster.BrokerID { return cmp.Or(s.result, &actions.Assessment{}).Remove }
	return []screen.Action{edit, change.Decommission.On(c, spare)}
}

func (s *assessment) draw(_ *screen.Cluster, width int) []draw.Line {
	if s.result == nil {
		return []draw.Line{draw.Muted.Of("Working it out…")}
	}
	return assessmentLines(s.result, width)
}

func assessmentLines(a *actions.Assessment, width int) []draw.Line {
	var concerns []draw.Line
	for _, c := range a.Concerns {
		mark, needs := show.Symbol(show.VerdictRole(c.Verdict)), draw.Muted.Of("")
		if c.Needs.Known {
			needs = draw.Strong.Of(units.Count(c.Needs.Value, "broker"))
		} else if c.Flag != "" {
			needs = show.Unknown
			if c.Verdict == actions.Note {
				mark = draw.Muted.Of("? ")
			}
		}
		detail := draw.Text.Of(strings.ReplaceAll(show.WithoutFlags(c.Detail), " --", " the "))
		if c.Name == a.Binding {
			detail = draw.Cat(draw.Accent.Of("Binding. "), detail)
		}
		lead := draw.Cat(mark, draw.Text.Of(show.Capital(c.Name)).Fit(14), needs.Fit(12))
		concerns = append(concerns, draw.Hang(lead, detail, width)...)
	}
	retentions := xslices.Map(a.Retentions, func(r actions.RetentionRow) []draw.Line {
		return []draw.Line{draw.Text.Of(units.Period(r.Retention)), show.Maybe(r.NewBytes, units.Bytes), show.Maybe(r.BytesPerBroker, units.Bytes), show.Maybe(r.Needs, units.Number[int])}
	})
	return draw.Stack(
		draw.Wrap(draw.Strong.Of(a.Summary), width),
		draw.Section("What each concern needs", concerns),
		draw.Section("Disk of each of "+units.Count(a.Target, "broker")+", by retention", draw.Grid([]string{"KEPT FOR", ">NEW DATA PER BROKER", ">TOTAL PER BROKER", ">BROKERS NEEDED"}, retentions)))
}

func sizingForm(s *actions.Sizing) *form.Form {
	return &form.Form{Title: "Inputs of the assessment", Verb: "assess", Fields: []*form.Field{
		form.Count("Brokers", "the fewest possible", "The size to test.", &s.Target),
		form.Maybe("Retention", "unknown", "How long data stays on the brokers' own disks, like 6h or 3d.", &s.Retention, units.ParseDuration),
		form.Maybe("Throughput", "as measured", "What reaches all disks together, like 200MB/s: the producers' rate times RF.", &s.WriteRate, units.ParseRate),
		form.Maybe("Disk", "as reported", "The size of one broker's disk, like 1.5TB.", &s.Disk, units.ParseBytes),
		form.Maybe("Cores", "as reported", "The cores of one broker.", &s.Cores, form.ParseCount),
		form.Maybe("Cost", "unknown", "The price of one broker.", &s.Cost, form.ParseAmount),
		form.Maybe("Padding", "10%", "Room to leave on top of new data, in percent.", &s.Padding, func(text string) (float64, error) {
			percent, err := form.ParseAmount(strings.TrimSuffix(text, "%"))
			return percent / 100, err
		}),
		form.Count("Partitions a core", "1000", "The most partitions that one core should carry.", &s.PartitionsPerCore),
		form.Count("Most partitions", "50000", "A cluster with more draws a warning.", &s.MaxPartitions),
	}}
}
