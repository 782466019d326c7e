package console

import (
	"slices"

	tea "github.com/charmbracelet/bubbletea"

	"ballast/ui/console/internal/draw"
	"ballast/ui/console/internal/form"
	"ballast/ui/console/internal/keys"
	"ballast/ui/console/internal/screen"
)

// input takes what the terminal sent. Keys typed in quick succession come as one message, and are taken one by one.
func (m *Model) input(message tea.KeyMsg) tea.Cmd {
	if wasLight := m.background.light; m.background.swallows(message) {
		if m.background.light != wasLight {
			m.setTheme(m.theme)
		}
		return nil
	}
	if message.Paste || message.Type != tea.KeyRunes && !message.Alt {
		return m.press(message)
	}
	// No key uses Alt. It is how Esc looks when the next key follows at once.
	var cmds []tea.Cmd
	if message.Alt {
		cmds, message.Alt = append(cmds, m.press(tea.KeyMsg{Type: tea.KeyEsc})), false
	}
	if message.Type != tea.KeyRunes {
		return tea.Batch(append(cmds, m.press(message))...)
	}
	for _, r := range message.Runes {
		cmds = append(cmds, m.press(tea.KeyMsg{Type: tea.KeyRunes, Runes: []rune{r}}))
	}
	return tea.Batch(cmds...)
}

// press hands a key to whatever is in front. Pasted text matches no key, so it can only go into a field.
func (m *Model) press(press tea.KeyMsg) tea.Cmd {
	m.desk.Notice = screen.Notice{}
	switch {
	case press.Type == tea.KeyCtrlC:
		return tea.Quit
	case m.desk.Dialog != nil:
		closed, then := m.desk.Dialog.Press(press)
		if closed {
			m.desk.Dialog = nil
		}
		if then == nil {
			return nil
		}
		return then()
	case m.prompt != nil:
		return m.pressInPrompt(press)
	case m.start != nil:
		return m.start.press(press)
	}
	if m.desk.Ready() {
		if cmd, handled := m.desk.Page().Press(press); handled {
			return cmd
		}
	}
	for _, action := range slices.Concat(m.pageActions(), m.desk.TableActions(), m.desk.Anywhere(), m.frameActions(press)) {
		if action.Matches(press) {
			return m.desk.Perform(action)
		}
	}
	return nil
}

func (m *Model) pageActions() []screen.Action {
	if !m.desk.Ready() {
		return nil
	}
	return m.desk.Page().Actions()
}

// frameActions is the keys that belong to no page.
func (m *Model) frameActions(press tea.KeyMsg) []screen.Action {
	d := m.desk
	filter := screen.Action{Binding: keys.Filter, Do: m.askForFilter}
	if !d.Page().Tabular() || !d.Ready() {
		filter.Off = "there is no table here"
	}
	return []screen.Action{
		filter, d.FaultAction(""), m.switchAction(m.pickCluster),
		{Binding: keys.Screen, Do: func() tea.Cmd { return d.GoTo(slices.Index(keys.Screen.Keys, press.String())) }},
		{Binding: keys.Next, Do: func() tea.Cmd { return d.GoTo(d.Tab() + 1) }},
		{Binding: keys.Previous, Do: func() tea.Cmd { return d.GoTo(d.Tab() - 1) }},
		{Binding: keys.Back, Do: d.Back},
		{Binding: keys.Command, Do: m.askForCommand},
		{Binding: keys.Help, Do: m.toggleHelp},
		{Binding: keys.Quit, Do: m.quit},
		{Binding: keys.Refresh, Do: func() tea.Cmd {
			d.Session.Refresh()
			return d.Say(draw.Muted, "Reading the cluster.")
		}},
	}
}

func (m *Model) quit() tea.Cmd { return m.unlessDriving("Quit", func() tea.Cmd { return tea.Quit }) }

// unlessDriving asks before leaving a cluster whose job would stop with it.
func (m *Model) unlessDriving(verb string, leave func() tea.Cmd) tea.Cmd {
	driving := m.link.driving()
	if !m.ownsJobs || len(driving) == 0 {
		return leave()
	}
	consequence := "No new moves will be sent. Open moves go on, and any throttle, cordon or lowered min ISR stays until the job is resumed, which the next start offers."
	if m.link.demo {
		consequence = "The demo cluster ends, and the job with it."
	}
	return m.desk.Ask(&form.Confirm{
		Title: verb + " while a job runs?", Cluster: m.desk.Session.Name(), Yes: leave,
		Text: []draw.Line{draw.Strong.Of(driving[0].Title), draw.Text.Of(consequence)},
	})
}

// prompt is the line on which a filter or a command is typed.
type prompt struct {
	*form.Input
	sign    string
	changed func(text string) tea.Cmd // may be nil
	submit  func(text string) tea.Cmd
	suggest func(text string) (completion string, help draw.Line)
}

func (m *Model) setPrompt(p *prompt) tea.Cmd {
	m.prompt, m.desk.Typing = p, p != nil
	return nil
}

func (m *Model) pressInPrompt(press tea.KeyMsg) tea.Cmd {
	p := m.prompt
	switch press.Type {
	case tea.KeyEnter:
		m.setPrompt(nil)
		return p.submit(p.Text())
	case tea.KeyEsc:
		m.setPrompt(nil)
		p.Set("")
	case tea.KeyTab:
		if completion, _ := p.suggest(p.Text()); completion != "" {
			p.Set(completion)
		}
	default:
		p.Press(press)
	}
	if p.changed == nil {
		return nil
	}
	return p.changed(p.Text())
}

func (m *Model) askForFilter() tea.Cmd {
	rows := m.desk.Page().Rows
	help := draw.Join(draw.Space(2), form.Hint("enter", "keep"), form.Hint("esc", "clear"), draw.Muted.Of("words · !not · column=word · column>10GiB"))
	return m.setPrompt(&prompt{
		Input: form.NewInput(rows.Filter()), sign: "/", changed: rows.SetFilter, submit: rows.SetFilter,
		suggest: func(string) (string, draw.Line) { return "", help },
	})
}
