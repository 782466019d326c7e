package change

import (
	"cmp"
	"io"
	"slices"

	"ballast/actions"
	"ballast/cluster/clusterfile"
	"ballast/cluster/units"
	"ballast/ui/console/internal/draw"
	"ballast/ui/console/internal/form"
	"ballast/ui/console/internal/keys"
	"ballast/ui/console/internal/screen"
	"ballast/ui/console/internal/show"
)

// preview is the screen of one request on its way through checks and confirmation. Another request gets another preview.
type preview struct {
	request  actions.Request
	form     *form.Form         // where the request came from, or nil
	saved    *actions.SavedPlan // the file that it came from, or nil
	asked    bool               // the plan has been asked for
	plan     *actions.Plan      // nil until it is made
	err      error              // why none could be made
	changes  []string           // how the plan differs from the one that the operator said yes to; nil for a first plan
	starting bool
}

// Preview opens the checks and the plan of a request. From is the form that made it, or nil.
func Preview(request actions.Request, from *form.Form) screen.Intent {
	return screen.Open(&preview{request: request, form: from})
}

func (p *preview) Layout() screen.Layout {
	title := "Plan"
	if p.plan != nil {
		title += ": " + p.plan.Title
	}
	return screen.Layout{Title: title, Standalone: true, Head: p.draw}
}

// Load plans once. The plan then stays as it is, so that it does not change while it is being read.
func (p *preview) Load(c *screen.Cluster) screen.Intent {
	if p.asked {
		return nil
	}
	p.asked, p.request.Sizing.WriteRate = true, c.WriteRate
	if p.saved != nil {
		return p.recheck()
	}
	return screen.Prepare{Request: p.request, Then: func(plan *actions.Plan, err error) screen.Intent {
		p.plan, p.err = plan, err
		return nil
	}}
}

// planAgain replaces this preview with that of a request.
func (p *preview) planAgain(request actions.Request) screen.Intent {
	return screen.Replace{Old: p, New: &preview{request: request, form: p.form, saved: p.saved}}
}

func (p *preview) draw(c *screen.Cluster, width int) []draw.Line {
	switch {
	case p.err != nil:
		return show.Bullet(draw.Danger, "No plan could be made: "+p.err.Error(), width)
	case p.plan == nil:
		return show.Bullet(draw.Muted, "Reading the cluster and checking the request…", width)
	case p.starting:
		return show.Bullet(draw.Accent, "Checking the cluster once more, and starting the job…", width)
	}
	var ways []draw.Line
	for _, way := range p.waysPast() {
		ways = append(ways, draw.Hang(draw.Title.Of("  "+way.Keys[0]+"  "), draw.Text.Of(show.Capital(way.Help)), width)...)
	}
	return draw.Stack(p.whatChanged(width), planLines(c, p.plan, draw.Section("Ways to go on", ways), width))
}

func (p *preview) whatChanged(width int) []draw.Line {
	if p.changes == nil {
		return nil
	}
	text := "The cluster has changed, so nothing was started. This is the new plan."
	if p.outdated() {
		text = "The cluster has changed since this plan was saved, so it cannot run. Below is a new plan, which you can save for review."
	}
	lines := draw.Hang(show.Symbol(draw.Warning), draw.Warning.Of(text), width)
	return append(lines, draw.Indent(show.Bullets(p.changes, width-2), 2)...)
}

func (p *preview) Actions(c *screen.Cluster) []screen.Action {
	edit := screen.Action{Binding: keys.Edit, Off: screen.Unless(p.form != nil, "this plan came from no form"), Hidden: p.form == nil, Do: func() screen.Intent {
		return screen.Several{screen.Pop{}, screen.Ask(p.form)}
	}}
	again := screen.Action{Binding: keys.Refresh.As("plan again"), Do: func() screen.Intent { return p.planAgain(p.request) }}
	switch {
	case p.err != nil:
		return []screen.Action{{Binding: keys.Open.As("try again"), Do: again.Do}, edit, again.HintedIf(false)}
	case p.plan == nil || p.starting:
		return nil
	}
	run := screen.Action{Binding: keys.Run, Do: func() screen.Intent { return p.confirm(c) }}
	noPlan := screen.Unless(!p.plan.Refused(), "a check refuses this plan")
	switch {
	case p.outdated():
		run.Off = "this is not the plan that was saved"
	case noPlan != "":
		run.Off = noPlan
	case p.plan.Idle():
		run.Off = "there is nothing to do"
	}
	noMoves := screen.Unless(len(p.plan.Steps.Moves) > 0, "this plan moves no replica")
	command := c.Target.CommandFor(p.request)
	noCommand := screen.Unless(command != "", "no single command makes this plan")
	return slices.Concat([]screen.Action{run}, p.waysPast(), []screen.Action{
		edit,
		{Binding: keys.Moves, Off: noMoves, Hidden: noMoves != "", Do: func() screen.Intent { return screen.Open(newPlannedMoves(p.plan.Steps.Moves)) }},
		{Binding: keys.Why, Off: noPlan, Hidden: noPlan != "", Do: p.askForReason},
		{Binding: keys.SavePlan, Off: cmp.Or(c.WhyNoFiles(), noPlan), Hidden: noPlan != "", Do: p.save},
		{Binding: keys.Export, Off: cmp.Or(c.WhyNoFiles(), noMoves), Hidden: noMoves != "", Do: p.export},
		{Binding: keys.CopyCommand, Off: noCommand, Hidden: noCommand != "", Do: func() screen.Intent { return screen.Copy{What: "the command", Text: command} }},
		AdviceAction(c, p.plan.Next), again,
	})
}

// waysPast is the changes to the request that would lift its refusals. Each leads to a new preview.
func (p *preview) waysPast() []screen.Action {
	var ways []screen.Action
	add := func(hint, label string, changed func() actions.Request) {
		if len(ways) < len(keys.Offer.Keys) && !slices.ContainsFunc(ways, func(way screen.Action) bool { return way.Help == label }) {
			binding := keys.Binding{Keys: []string{keys.Offer.Keys[len(ways)]}, Hint: hint, Help: label}
			ways = append(ways, screen.Action{Binding: binding, Do: func() screen.Intent { return p.planAgain(changed()) }})
		}
	}
	for _, check := range p.plan.Checks {
		if check.Verdict != actions.Refuse {
			continue
		}
		for _, offer := range check.Offers {
			add(string(offer), offer.Label(), func() actions.Request { return p.request.Take(offer) })
		}
		if check.Risk != "" {
			add("accept "+string(check.Risk), check.Risk.Label(), func() actions.Request { return p.request.Accepting(check.Risk) })
		}
	}
	return ways
}

func (p *preview) export() screen.Intent {
	plan := p.plan
	return form.SaveFile("the plan", "reassignment.json", func(file io.Writer) error { return clusterfile.WriteReassignment(file, plan.Assignments()) })
}

func (p *preview) confirm(c *screen.Cluster) screen.Intent {
	dialog := &form.Confirm{
		Title: p.plan.Title + "?", Cluster: c.Label(), Text: []draw.Line{draw.Text.Of(gist(p.plan))}, Typed: p.plan.TypeToConfirm, Yes: p.start,
		Remark: func() string { return age(c, p.plan) },
	}
	if p.changes != nil {
		dialog.Warnings = append(dialog.Warnings, "This is not the plan that you said yes to before.")
	}
	if n := len(p.plan.Blocked); n > 0 {
		dialog.Warnings = append(dialog.Warnings, "It leaves out "+units.Count(n, "partition")+".")
	}
	for _, check := range p.plan.Checks {
		if check.Verdict == actions.Warn {
			dialog.Warnings = append(dialog.Warnings, show.Capital(check.Summary))
		}
	}
	return screen.Ask(dialog)
}

func (p *preview) start() screen.Intent {
	p.starting = true
	return screen.Start{Plan: p.plan, Preview: p, Failed: func(err error) screen.Intent {
		p.starting = false
		return screen.Say(draw.Danger, "Nothing was started: "+show.Sentence(err.Error()))
	}, Changed: func(plan *actions.Plan, changes []string) screen.Intent {
		// The question is not opened again by itself, so that a second press of y cannot answer it unread.
		return screen.Replace{Old: p, New: &preview{request: p.request, form: p.form, saved: p.saved, asked: true, plan: plan, changes: append([]string{}, changes...)}}
	}}
}
