package change

import (
	"ballast/actions"
	"ballast/ui/console/internal/draw"
	"ballast/ui/console/internal/form"
	"ballast/ui/console/internal/screen"
	"ballast/ui/console/internal/xslices"
)

// recheck is Load for a plan from a file. If the cluster has changed since, the preview says how, and runs nothing.
func (p *preview) recheck() screen.Intent {
	saved, plan := *p.saved, *p.saved.Plan
	saved.Plan, plan.Request = &plan, p.request
	return screen.Recheck{Saved: &saved, Then: func(plan *actions.Plan, changes []string, err error) screen.Intent {
		p.plan, p.changes, p.err = plan, changes, err
		return nil
	}}
}

// outdated reports a saved plan that no longer fits the cluster.
func (p *preview) outdated() bool { return p.saved != nil && p.changes != nil }

func (p *preview) save() screen.Intent {
	return form.SaveFile("the whole plan", "plan.json", p.plan.Save)
}

// askForReason keeps the plan as it is, since the reason changes no step.
func (p *preview) askForReason() screen.Intent {
	request := p.request
	field := form.Parsed("Reason", request.Reason, "none", "It is kept with the job, and shown to whoever looks at it.", &request.Reason,
		func(text string) (string, error) { return text, nil })
	return screen.Ask(&form.Form{
		Title: "Say why", Verb: "keep", Fields: []*form.Field{field},
		Check: func() error { return request.Validate() }, //nolint:gocritic // a method value would copy the request before it is filled in
		Submit: func() screen.Intent {
			plan := *p.plan
			p.plan, plan.Request.Reason, p.request.Reason = &plan, request.Reason, request.Reason
			return nil
		},
	})
}

// Reason is the line that says why, or nothing.
func Reason(reason string, width int) []draw.Line {
	if reason == "" {
		return nil
	}
	return draw.Hang(draw.Muted.Of("Reason: "), draw.Text.Of(reason), width)
}

// SettingLines is a table of settings whose last column wraps. Where even that is too wide, each setting takes several
// lines, so that no value is cut off.
func SettingLines(headings []string, rows [][]string, width int) []draw.Line {
	const gap, leastRoom = 2, 12
	last := len(headings) - 1
	grid := draw.Grid(headings[:last], xslices.Map(rows, func(row []string) []draw.Line { return xslices.Map(row[:last], draw.Text.Of) }))
	widest := 0
	for _, line := range grid {
		widest = max(widest, line.Width())
	}
	var lines []draw.Line
	if widest+gap+leastRoom <= width {
		for i, line := range grid {
			value := draw.Muted.Of(headings[last])
			if i > 0 {
				value = draw.Text.Of(rows[i-1][last])
			}
			lines = append(lines, draw.Hang(draw.Cat(line, draw.Space(widest+gap-line.Width())), value, width)...)
		}
		return lines
	}
	for _, row := range rows {
		lines = append(lines, draw.Wrap(draw.Cat(draw.Strong.Of(row[0]), draw.Text.Of("  "+row[1])), width)...)
		for i := 2; i < len(row); i++ {
			lines = append(lines, draw.Hang(draw.Muted.Of("  "+headings[i]+"  "), draw.Text.Of(row[i]), width)...)
		}
	}
	return lines
}

func plannedSettings(settings []actions.SettingPreview, width int) []draw.Line {
	return draw.Section("Settings", SettingLines([]string{"ON", "SETTING", "NOW", "NEW"}, xslices.Map(settings, func(s actions.SettingPreview) []string {
		return []string{s.Resource.String(), s.Name, s.Old(), s.New()}
	}), width))
}

// CheckLines lists checks, the gravest first.
func CheckLines(checks []actions.Check, width int) []draw.Line {
	return checkLines(sortedChecks(&actions.Plan{Checks: checks}), width)
}

// Share previews sharing the cluster's jobs.
func Share(c *screen.Cluster, _ string) screen.Intent {
	return Preview(actions.Request{Kind: actions.ShareJobs, Pace: c.Pace}, nil)
}

// Unshare previews the end of sharing.
func Unshare(c *screen.Cluster, _ string) screen.Intent {
	return Preview(actions.Request{Kind: actions.UnshareJobs, Pace: c.Pace}, nil)
}
