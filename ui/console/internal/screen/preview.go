package screen

import (
	"cmp"
	"io"
	"slices"

	tea "github.com/charmbracelet/bubbletea"

	"ballast/actions"
	"ballast/cluster/clusterfile"
	"ballast/cluster/units"
	"ballast/ui/console/internal/draw"
	"ballast/ui/console/internal/form"
	"ballast/ui/console/internal/keys"
	"ballast/ui/console/internal/task"
)

// preview is a request on its way through checks and confirmation.
type preview struct {
	desk     *Desk
	page     *Page
	request  actions.Request
	form     *form.Form    // where the request came from, or nil
	plan     *actions.Plan // nil while it is being worked out
	problem  error
	starting bool
}

func (d *Desk) preview(request actions.Request, from *form.Form) tea.Cmd {
	p := &preview{desk: d, form: from}
	p.page = &Page{Title: "Plan", Standalone: true, actions: p.actions, head: p.draw}
	return tea.Batch(d.Open(p.page), p.prepare(request))
}

func (p *preview) prepare(request actions.Request) tea.Cmd {
	request.Sizing.WriteRate = p.desk.WriteRate
	p.request, p.plan, p.problem, p.page.scroll = request, nil, nil, 0
	ctx, session := p.desk.Ctx, p.desk.Session
	return task.Try(func() (*actions.Plan, error) { return session.Prepare(ctx, request) }, func(plan *actions.Plan, err error) tea.Cmd {
		if p.plan, p.problem = plan, err; err == nil {
			p.page.Title = "Plan: " + plan.Title
		}
		return nil
	})
}

func (p *preview) draw(width int) []draw.Line {
	switch {
	case p.problem != nil:
		return bullet(draw.Danger, "No plan could be made: "+p.problem.Error(), width)
	case p.plan == nil:
		return bullet(draw.Muted, "Reading the cluster and checking the request…", width)
	case p.starting:
		return bullet(draw.Accent, "Writing the journal and starting the job…", width)
	}
	var ways []draw.Line
	for _, way := range p.waysPast() {
		ways = append(ways, draw.Hang(draw.Title.Of("  "+way.Keys[0]+"  "), draw.Text.Of(capital(way.Help)), width)...)
	}
	return planLines(p.plan, draw.Section("Ways to go on", ways), width)
}

func (p *preview) actions() []Action {
	d := p.desk
	edit := Action{Binding: keys.Edit, Off: unless(p.form != nil, "this plan came from no form"), Hidden: p.form == nil, Do: func() tea.Cmd {
		return tea.Batch(d.Back(), d.Ask(p.form))
	}}
	switch {
	case p.problem != nil:
		return []Action{{Binding: keys.Open.As("try again"), Do: func() tea.Cmd { return p.prepare(p.request) }}, edit}
	case p.plan == nil || p.starting:
		return nil
	}
	run := Action{Binding: keys.Run, Do: p.confirm}
	if p.plan.Refused() {
		run.Off = "a check refuses this plan"
	} else if p.plan.Idle() {
		run.Off = "there is nothing to do"
	}
	noMoves := unless(len(p.plan.Steps.Moves) > 0, "this plan moves no replica")
	command := p.request.CommandLine()
	noCommand := unless(command != "", "no single command makes this plan")
	return slices.Concat([]Action{run}, p.waysPast(), []Action{
		edit,
		{Binding: keys.Moves, Off: noMoves, Hidden: noMoves != "", Do: func() tea.Cmd { return d.Open(plannedMovesPage(p.plan)) }},
		{Binding: keys.Export, Off: cmp.Or(d.filesOff(), noMoves), Hidden: noMoves != "", Do: p.export},
		{Binding: keys.Recipe, Off: noCommand, Hidden: noCommand != "", Do: func() tea.Cmd { return d.copy("the command", command+d.Flags) }},
	})
}

// waysPast is the changes to the request that would lift its refusals. Each leads to a new preview.
func (p *preview) waysPast() []Action {
	var ways []Action
	add := func(hint, label string, changed func() actions.Request) {
		if len(ways) < len(keys.Offer.Keys) && !slices.ContainsFunc(ways, func(way Action) bool { return way.Help == label }) {
			binding := keys.Binding{Keys: []string{keys.Offer.Keys[len(ways)]}, Hint: hint, Help: label}
			ways = append(ways, Action{Binding: binding, Do: func() tea.Cmd { return p.prepare(changed()) }})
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

func (p *preview) export() tea.Cmd {
	plan := p.plan
	return p.desk.askToSave("the plan", "reassignment.json", func(file io.Writer) error {
		return clusterfile.WriteReassignment(file, plan.Assignments())
	})
}

func (p *preview) confirm() tea.Cmd {
	dialog := &form.Confirm{
		Title: p.plan.Title + "?", Cluster: p.desk.clusterName(), Text: []draw.Line{draw.Text.Of(gist(p.plan))}, Typed: p.plan.TypeToConfirm, Yes: p.start,
	}
	if n := len(p.plan.Blocked); n > 0 {
		dialog.Warnings = append(dialog.Warnings, "It leaves out "+units.Count(n, "partition")+".")
	}
	for _, check := range p.plan.Checks {
		if check.Verdict == actions.Warn {
			dialog.Warnings = append(dialog.Warnings, capital(check.Summary))
		}
	}
	return p.desk.Ask(dialog)
}

func (d *Desk) clusterName() string {
	if d.Snapshot.ClusterID == "" {
		return d.Session.Name()
	}
	return d.Session.Name() + " (" + d.Snapshot.ClusterID + ")"
}

func (p *preview) start() tea.Cmd {
	d := p.desk
	// The cluster may have gone silent while the question was open.
	if why := d.Locked(); why != "" {
		return d.Say(draw.Warning, "Nothing was started: "+sentence(why))
	}
	p.starting = true
	ctx, session, plan := d.Ctx, d.Session, p.plan
	return task.Try(func() (string, error) { return session.Start(ctx, plan) }, func(id string, err error) tea.Cmd {
		if p.starting = false; err != nil {
			return d.Say(draw.Danger, "The job did not start: "+err.Error())
		}
		d.watch(id)
		if trail := d.Trail(); d.Page() == p.page && trail[len(trail)-2].job == id {
			return tea.Batch(d.Back(), d.readJobs()) // a cancel goes on in the job that it ends
		}
		return tea.Batch(d.replace(p.page, d.jobPage(id)), d.readJobs())
	})
}
