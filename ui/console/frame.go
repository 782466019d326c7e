package console

import (
	"slices"
	"strconv"

	"ballast/ui/console/internal/draw"
	"ballast/ui/console/internal/form"
	"ballast/ui/console/internal/keys"
	"ballast/ui/console/internal/screen"
	"ballast/ui/console/internal/screen/browse"
	"ballast/ui/console/internal/screen/jobs"
	"ballast/ui/console/internal/workspace"
	"ballast/ui/console/internal/xslices"
)

const dialogWidth = 72

// frame is the whole terminal at one moment: the header and the tabs, the page, and beneath it the progress of a job,
// any notice and the keys.
type frame struct {
	workspace     *workspace.Workspace
	start         *startScreen // shown in place of the workspace's pages, if it is not nil
	prompt        *prompt
	width, height int
}

func (f frame) lines() []draw.Line {
	var top, bottom, body []draw.Line
	if f.start != nil {
		bottom = f.notice()
		body = f.start.draw(f.width, f.height-len(bottom))
	} else {
		const tall = 32
		if top = []draw.Line{f.header(), f.tabs(), nil}; f.height >= tall {
			top = append(top, nil)
		}
		top = append(top, f.staleBanner()...)
		body = f.body(f.height - len(top) - len(f.footer()))
		top[2], bottom = f.trail(), f.footer() // after the body, which works out how much there is to scroll
	}
	lines := draw.Height(slices.Concat(top, draw.Height(body, f.height-len(top)-len(bottom)), bottom), f.height)
	if f.workspace.Dialog == nil {
		return lines
	}
	// The header stays bright, for it names the cluster and its health.
	box := f.workspace.Dialog.Draw(min(f.width, dialogWidth), f.height-1)
	return append(lines[:1:1], draw.Overlay(lines[1:], box, f.width)...)
}

func (f frame) body(height int) []draw.Line {
	c, page := f.workspace.Cluster, f.workspace.Pages.Open()
	switch {
	case page.Ready():
		return page.Draw(f.width, max(height, 1))
	case c.View == nil || c.Err == nil:
		return []draw.Line{nil, draw.Muted.Of("  Connecting to " + c.Name + "…")}
	}
	return draw.Indent(slices.Concat(
		[]draw.Line{nil, draw.Danger.Of("✖ Cannot read " + c.Name), nil},
		draw.Wrap(draw.Text.Of(c.Err.Error()), f.width-4),
		[]draw.Line{nil, draw.Muted.Of("ballast keeps trying.")},
	), 2)
}

func (f frame) header() draw.Line {
	c := f.workspace.Cluster
	var badges, product draw.Line
	var alerts []draw.Line
	if c.Answered() {
		product, alerts = draw.Muted.Of(c.Snapshot.Product()), browse.Alerts(c)
		if c.Demo {
			product = draw.Muted.Of("embedded cluster")
		}
		if c.Stale(c.Now()) {
			badges = draw.DangerBadge.Of(" STALE " + c.Age(c.Snapshot.TakenAt) + " ")
			for i, alert := range alerts {
				alerts[i] = draw.Muted.Of(alert.String())
			}
		}
	}
	if !c.Live {
		badges = draw.Join(draw.Space(1), badges, draw.Badge.Of(" FILE "))
	}
	if c.ReadOnly != "" {
		badges = draw.Join(draw.Space(1), badges, draw.WarningBadge.Of(" READ-ONLY "))
	}
	bareName := draw.Cat(draw.Space(1), draw.Strong.Of(c.Name).Clip(max(12, f.width/4)))
	name := draw.Cat(draw.Badge.Of(" ballast "), bareName)
	room := f.width - badges.Width() - 1
	line := draw.Join(draw.Space(2), append([]draw.Line{name, product}, alerts...)...)
	if line.Width()-product.Width()-2 > room {
		name = bareName // what is wrong matters more than the program's name
	}
	for n := len(alerts); line.Width() > room && n > 0; n-- {
		line = draw.Join(draw.Space(2), append([]draw.Line{name}, alerts[:n]...)...)
	}
	return draw.Ends(line, badges, f.width)
}

func (f frame) tabs() draw.Line {
	const roomy = 84
	var line draw.Line
	for i := range workspace.Tabs {
		number, name := strconv.Itoa(i+1), workspace.Tabs[i][0].Name
		tab := draw.Cat(draw.Accent.Of(number), draw.Muted.Of(" "+name))
		if i == f.workspace.Pages.Place().Tab {
			tab = draw.Cat(draw.Title.Of(number), draw.Strong.Of(" "+name))
		}
		if f.width >= roomy {
			tab = draw.Cat(draw.Space(1), tab, draw.Space(1))
		} else {
			line = draw.Cat(line, draw.Space(1))
		}
		if i == f.workspace.Pages.Place().Tab {
			tab = tab.Select()
		}
		line = draw.Cat(line, tab)
	}
	return line
}

func (f frame) trail() draw.Line {
	pages := f.workspace.Pages.Trail()
	crumbs := make([]draw.Line, len(pages))
	for i, page := range pages {
		crumbs[i] = draw.Muted.Of(page.Layout().Title)
	}
	open := pages[len(pages)-1]
	crumbs[len(pages)-1] = draw.Strong.Of(open.Layout().Title)
	if views := f.workspace.Pages.Siblings(); views != nil {
		crumbs[0] = f.views(views, crumbs[0])
	}
	summary := open.Summary()
	trail := draw.Join(draw.Muted.Of(" › "), crumbs...)
	for len(crumbs) > 1 && trail.Width()+summary.Width()+8 > f.width {
		crumbs = crumbs[1:]
		trail = draw.Cat(draw.Muted.Of("… › "), draw.Join(draw.Muted.Of(" › "), crumbs...))
	}
	return draw.Rule(trail, summary, f.width)
}

// views sets the title of the open view among the names of the others.
func (f frame) views(views workspace.Tab, title draw.Line) draw.Line {
	names := xslices.Map(views, func(v workspace.View) draw.Line { return draw.Muted.Of(v.Name) })
	names[f.workspace.Pages.Place().View] = draw.Cat(draw.Accent.Of("["), title, draw.Accent.Of("]"))
	return draw.Cat(draw.Join(draw.Space(2), names...), draw.Space(2), draw.Accent.Of("←→"))
}

func (f frame) staleBanner() []draw.Line {
	c := f.workspace.Cluster
	if !c.Answered() || !c.Stale(c.Now()) {
		return nil
	}
	why := "The cluster is slow to answer."
	if c.Err != nil {
		why = c.Err.Error()
	}
	lines := draw.Hang(draw.Danger.Of("  ✖ "), draw.Cat(draw.Danger.Of("The data is old, so changes are off. Reconnecting. "), draw.Text.Of(why)), f.width-2)
	return append(lines[:min(len(lines), 3)], nil)
}

func (f frame) notice() []draw.Line {
	text := f.workspace.Notice
	if text == nil {
		return nil
	}
	lines := draw.Hang(draw.Cat(draw.Space(1), text.Cut(0, 2)), text.Cut(2, text.Width()), f.width-1)
	return lines[:min(len(lines), 5)]
}

// footer is always as high for one width, apart from the progress and notices, so that the page does not jump.
func (f frame) footer() []draw.Line {
	lines := []draw.Line{draw.Rule(nil, nil, f.width)}
	if strip := jobs.Strip(f.workspace.Cluster, f.workspace.Pages.Open().Layout().Job, f.width-2); strip != nil {
		lines = append(lines, draw.Cat(draw.Space(1), strip))
	}
	if f.prompt != nil {
		_, help := f.prompt.suggest(f.prompt.Text())
		return append(lines, draw.Cat(draw.Title.Of(" "+f.prompt.sign), f.prompt.Draw(f.width-3)), draw.Cat(draw.Space(1), help))
	}
	own, general := f.hints()
	if notice := f.notice(); notice != nil {
		return slices.Concat(lines, notice, []draw.Line{own})
	}
	return append(lines, own, general)
}

// hints is a line of the page's own keys and one of the general keys. What does not fit, the help has.
func (f frame) hints() (own, general draw.Line) {
	c, page := f.workspace.Cluster, f.workspace.Pages.Open()
	var ofPage, ofFrame []draw.Line
	for _, action := range page.Actions() {
		if !action.Hidden {
			ofPage = append(ofPage, f.hint(action))
		}
	}
	rows := draw.Flow(ofPage, 2, f.width-2)
	if len(rows) > 0 {
		own, ofFrame = rows[0], rows[1:]
	} else if page.Layout().Tabular() {
		own = form.Hint("↑↓", "move")
	}
	hint := func(bindings ...keys.Binding) {
		for _, binding := range bindings {
			ofFrame = append(ofFrame, form.Hint(binding.Keys[0], binding.Hint))
		}
	}
	if len(f.workspace.Pages.Trail()) > 1 {
		hint(keys.Back)
	}
	if fault := browse.FaultAction(c, ""); !fault.Hidden {
		ofFrame = append(ofFrame, f.hint(fault))
	}
	switch {
	case page.Layout().Tabular():
		hint(keys.Filter, keys.Command, keys.Mark, keys.Sort, keys.Copy, keys.Save)
	case page.Summary() != nil:
		ofFrame = append(ofFrame, form.Hint("↑↓", "scroll"), form.Hint(":", "command"))
	default:
		ofFrame = append(ofFrame, form.Hint("1-8", "screens"), form.Hint(":", "command"))
	}
	always := draw.Join(draw.Space(2), form.Hint("?", "help"), form.Hint("q", "quit"))
	general = draw.Flow(ofFrame, 2, f.width-always.Width()-4)[0]
	return draw.Cat(draw.Space(1), own), draw.Cat(draw.Space(1), draw.Ends(general, always, f.width-2))
}

// hint puts a key that is off in brackets. Pressing it says why.
func (f frame) hint(action screen.Action) draw.Line {
	if action.WhyOff(f.workspace.Cluster) != "" {
		return draw.Muted.Of("(" + action.Keys[0] + " " + action.Hint + ")")
	}
	return form.Hint(action.Keys[0], action.Hint)
}
