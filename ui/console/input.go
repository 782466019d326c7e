package console

import (
	"slices"

	tea "github.com/charmbracelet/bubbletea"

	"ballast/ui/console/internal/draw"
	"ballast/ui/console/internal/form"
	"ballast/ui/console/internal/keys"
	"ballast/ui/console/internal/screen"
	"ballast/ui/console/internal/workspace"
)

// input takes what the terminal sent. Keys typed in quick succession come as one message, and are taken one by one.
func (m *Model) input(message tea.KeyMsg) tea.Cmd {
	if m.colours.takesAnswer(message) {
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

func (m *Model) press(press tea.KeyMsg) tea.Cmd {
	m.workspace.Notice = nil
	return m.workspace.Do(m.intentOf(press))
}

// intentOf hands a key to whatever is in front. Pasted text matches no key, so it can only go into a field.
func (m *Model) intentOf(press tea.KeyMsg) screen.Intent {
	w := m.workspace
	switch p := m.prompt; {
	case press.Type == tea.KeyCtrlC:
		return screen.Background(tea.Quit)
	case w.Dialog != nil:
		closed, then := w.Dialog.Press(press)
		if closed {
			w.Dialog = nil
		}
		if then == nil {
			return nil
		}
		return then()
	case p != nil:
		closed, then := p.press(press)
		if closed {
			m.setPrompt(nil)
		}
		if then == nil {
			return nil
		}
		return then(p.Text())
	case m.start != nil:
		return m.start.press(press)
	}
	if cmd, handled := w.Pages.Open().Press(press); handled {
		return screen.Background(cmd)
	}
	for _, action := range slices.Concat(w.Pages.Open().Actions(), w.SharedActions(), m.frameActions(press)) {
		if action.Do != nil && action.Matches(press) {
			return w.Perform(action)
		}
	}
	return nil
}

// frameActions is the keys that belong to no screen and need no cluster.
func (m *Model) frameActions(press tea.KeyMsg) []screen.Action {
	w, page := m.workspace, m.workspace.Pages.Open()
	goTo := func(tab, view int) func() screen.Intent {
		return func() screen.Intent { return screen.Background(w.GoTo(workspace.Place{Tab: tab, View: view})) }
	}
	here := w.Pages.Place()
	sideways := func(by int) func() screen.Intent {
		if w.Pages.Siblings() == nil {
			return nil
		}
		return goTo(here.Tab, here.View+by)
	}
	return []screen.Action{
		{Binding: keys.Filter, Off: screen.Unless(page.Layout().Tabular() && page.Ready(), "there is no table here"), Do: func() screen.Intent {
			m.setPrompt(filterPrompt(page.Layout().Rows))
			return nil
		}},
		m.switcher.action(m.switcher.pick),
		{Binding: keys.Screen, Do: goTo(slices.Index(keys.Screen.Keys, press.String()), 0)},
		{Binding: keys.Next, Do: goTo(here.Tab+1, 0)},
		{Binding: keys.Previous, Do: goTo(here.Tab-1, 0)},
		{Binding: keys.NextView, Do: sideways(1)},
		{Binding: keys.PreviousView, Do: sideways(-1)},
		{Binding: keys.Back, Do: func() screen.Intent { return screen.Pop{} }},
		{Binding: keys.Command, Do: m.askForCommand},
		{Binding: keys.Help, Do: func() screen.Intent { return toggleHelp(w) }},
		{Binding: keys.Quit, Do: m.quit},
	}
}

func (m *Model) setPrompt(p *prompt) { m.prompt, m.workspace.Typing = p, p != nil }

func (m *Model) quit() screen.Intent {
	return m.unlessDriving("Quit", func() screen.Intent { return screen.Background(tea.Quit) })
}

// unlessDriving asks before leaving a cluster whose job would stop with it.
func (m *Model) unlessDriving(verb string, leave func() screen.Intent) screen.Intent {
	driving := m.link.driving()
	if !m.ownsJobs || len(driving) == 0 {
		return leave()
	}
	consequence := "No new moves will be sent. Open moves go on, and any throttle, cordon or lowered min ISR stays until the job is resumed, which the next start offers."
	if m.link.demo {
		consequence = "The demo cluster ends, and the job with it."
	}
	return screen.Ask(&form.Confirm{
		Title: verb + " while a job runs?", Cluster: m.workspace.Cluster.Name, Yes: leave,
		Text: []draw.Line{draw.Strong.Of(driving[0].Title), draw.Text.Of(consequence)},
	})
}
