package console

import (
	"slices"
	"strconv"

	"ballast/cluster/units"
	"ballast/ui/console/internal/draw"
	"ballast/ui/console/internal/form"
	"ballast/ui/console/internal/keys"
	"ballast/ui/console/internal/screen"
)

const dialogWidth = 72

// frame is the screen: the header and the tabs, the page, and beneath it the progress, any notice and the keys.
func (m *Model) frame() []draw.Line {
	var top, bottom, body []draw.Line
	if m.start != nil {
		bottom = m.notice()
		body = m.start.draw(m.width, m.height-len(bottom))
	} else {
		const tall = 32
		if top = []draw.Line{m.header(), m.tabs(), nil}; m.height >= tall {
			top = append(top, nil)
		}
		top = append(top, m.staleBanner()...)
		body = m.body(m.height - len(top) - len(m.footer()))
		top[2], bottom = m.trail(), m.footer() // after the body, which works out how much there is to scroll
	}
	lines := draw.Height(slices.Concat(top, draw.Height(body, m.height-len(top)-len(bottom)), bottom), m.height)
	if m.desk.Dialog == nil {
		return lines
	}
	// The header stays bright, for it names the cluster and its health.
	box := m.desk.Dialog.Draw(min(m.width, dialogWidth), m.height-1)
	return append(lines[:1:1], draw.Overlay(lines[1:], box, m.width)...)
}

func (m *Model) body(height int) []draw.Line {
	d := m.desk
	switch {
	case d.Ready():
		return d.Page().Draw(m.width, max(height, 1))
	case d.View == nil || d.Err == nil:
		return []draw.Line{nil, draw.Muted.Of("  Connecting to " + d.Session.Name() + "…")}
	}
	return draw.Indent(slices.Concat(
		[]draw.Line{nil, draw.Danger.Of("✖ Cannot read " + d.Session.Name()), nil},
		draw.Wrap(draw.Text.Of(d.Err.Error()), m.width-4),
		[]draw.Line{nil, draw.Muted.Of("ballast keeps trying.")},
	), 2)
}

func (m *Model) header() draw.Line {
	d := m.desk
	var badges, product draw.Line
	var alerts []draw.Line
	if d.View != nil && d.Snapshot != nil {
		product, alerts = draw.Muted.Of(d.Snapshot.Product()), d.Alerts()
		if d.Fault != nil {
			product = draw.Muted.Of("embedded cluster")
		}
		if d.Stale(d.Now()) {
			badges = draw.DangerBadge.Of(" STALE " + units.Duration(d.Now().Sub(d.Snapshot.TakenAt)) + " ")
			for i, alert := range alerts {
				alerts[i] = draw.Muted.Of(alert.String())
			}
		}
	}
	if !d.Session.Live() {
		badges = draw.Join(draw.Space(1), badges, draw.Badge.Of(" FILE "))
	}
	if d.Session.ReadOnly() != "" {
		badges = draw.Join(draw.Space(1), badges, draw.WarningBadge.Of(" READ-ONLY "))
	}
	name := draw.Cat(draw.Badge.Of(" ballast "), draw.Space(1), draw.Strong.Of(d.Session.Name()).Clip(max(12, m.width/4)))
	room := m.width - badges.Width() - 1
	line := draw.Join(draw.Space(2), append([]draw.Line{name, product}, alerts...)...)
	for n := len(alerts); line.Width() > room && n > 0; n-- {
		line = draw.Join(draw.Space(2), append([]draw.Line{name}, alerts[:n]...)...)
	}
	return draw.Ends(line, badges, m.width)
}

func (m *Model) tabs() draw.Line {
	const roomy = 84
	var line draw.Line
	for i, name := range screen.Tabs {
		number := strconv.Itoa(i + 1)
		tab := draw.Cat(draw.Accent.Of(number), draw.Muted.Of(" "+name))
		if i == m.desk.Tab() {
			tab = draw.Cat(draw.Title.Of(number), draw.Strong.Of(" "+name))
		}
		if m.width >= roomy {
			tab = draw.Cat(draw.Space(1), tab, draw.Space(1))
		} else {
			line = draw.Cat(line, draw.Space(1))
		}
		if i == m.desk.Tab() {
			tab = tab.Select()
		}
		line = draw.Cat(line, tab)
	}
	return line
}

func (m *Model) trail() draw.Line {
	pages := m.desk.Trail()
	crumbs := make([]draw.Line, len(pages))
	for i, page := range pages {
		crumbs[i] = draw.Muted.Of(page.Title)
	}
	crumbs[len(pages)-1] = draw.Strong.Of(m.desk.Page().Title)
	var summary draw.Line
	if m.desk.Ready() {
		summary = m.desk.Page().Summary()
	}
	trail := draw.Join(draw.Muted.Of(" › "), crumbs...)
	for len(crumbs) > 1 && trail.Width()+summary.Width()+8 > m.width {
		crumbs = crumbs[1:]
		trail = draw.Cat(draw.Muted.Of("… › "), draw.Join(draw.Muted.Of(" › "), crumbs...))
	}
	return draw.Rule(trail, summary, m.width)
}

func (m *Model) staleBanner() []draw.Line {
	d := m.desk
	if d.View == nil || d.Snapshot == nil || !d.Stale(d.Now()) {
		return nil
	}
	why := "The cluster is slow to answer."
	if d.Err != nil {
		why = d.Err.Error()
	}
	lines := draw.Hang(draw.Danger.Of("  ✖ "), draw.Cat(draw.Danger.Of("Old data; changes are off. Reconnecting. "), draw.Text.Of(why)), m.width-2)
	return append(lines[:min(len(lines), 3)], nil)
}

func (m *Model) notice() []draw.Line {
	text := m.desk.Notice.Text
	if text == nil {
		return nil
	}
	lines := draw.Hang(draw.Cat(draw.Space(1), text.Cut(0, 2)), text.Cut(2, text.Width()), m.width-1)
	return lines[:min(len(lines), 5)]
}

// footer is always as high for one width, apart from the progress and notices, so that the page does not jump.
func (m *Model) footer() []draw.Line {
	lines := []draw.Line{draw.Rule(nil, nil, m.width)}
	if strip := m.desk.Strip(m.width - 2); strip != nil {
		lines = append(lines, draw.Cat(draw.Space(1), strip))
	}
	if m.prompt != nil {
		_, help := m.prompt.suggest(m.prompt.Text())
		return append(lines, draw.Cat(draw.Title.Of(" "+m.prompt.sign), m.prompt.Draw(m.width-3)), draw.Cat(draw.Space(1), help))
	}
	own, general := m.hints()
	if notice := m.notice(); notice != nil {
		return slices.Concat(lines, notice, []draw.Line{own})
	}
	return append(lines, own, general)
}

// hints is a line of the page's own keys and one of the general keys. What does not fit, the help has.
func (m *Model) hints() (own, general draw.Line) {
	d := m.desk
	var ofPage, ofFrame []draw.Line
	for _, action := range m.pageActions() {
		if !action.Hidden {
			ofPage = append(ofPage, m.hint(action))
		}
	}
	rows := draw.Flow(ofPage, 2, m.width-2)
	if len(rows) > 0 {
		own, ofFrame = rows[0], rows[1:]
	} else if d.Page().Tabular() {
		own = form.Hint("↑↓", "move")
	}
	hint := func(bindings ...keys.Binding) {
		for _, binding := range bindings {
			ofFrame = append(ofFrame, form.Hint(binding.Keys[0], binding.Hint))
		}
	}
	if len(d.Trail()) > 1 {
		hint(keys.Back)
	}
	if fault := d.FaultAction(""); !fault.Hidden {
		ofFrame = append(ofFrame, m.hint(fault))
	}
	switch {
	case d.Page().Tabular():
		hint(keys.Filter, keys.Command, keys.Mark, keys.Sort, keys.Copy, keys.Save)
	case d.Page().Summary() != nil:
		ofFrame = append(ofFrame, form.Hint("↑↓", "scroll"), form.Hint(":", "command"))
	default:
		ofFrame = append(ofFrame, form.Hint("1-8", "screens"), form.Hint(":", "command"))
	}
	always := draw.Join(draw.Space(2), form.Hint("?", "help"), form.Hint("q", "quit"))
	general = draw.Flow(ofFrame, 2, m.width-always.Width()-4)[0]
	return draw.Cat(draw.Space(1), own), draw.Cat(draw.Space(1), draw.Ends(general, always, m.width-2))
}

// hint puts a key that is off in brackets. Pressing it says why.
func (m *Model) hint(action screen.Action) draw.Line {
	if m.desk.WhyOff(action) != "" {
		return draw.Muted.Of("(" + action.Keys[0] + " " + action.Hint + ")")
	}
	return form.Hint(action.Keys[0], action.Hint)
}
