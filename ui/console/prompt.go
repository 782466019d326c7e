package console

import (
	tea "github.com/charmbracelet/bubbletea"

	"ballast/ui/console/internal/draw"
	"ballast/ui/console/internal/form"
	"ballast/ui/console/internal/screen"
)

// prompt is the line on which a filter or a command is typed.
type prompt struct {
	*form.Input
	sign    string
	changed func(text string) screen.Intent // may be nil
	submit  func(text string) screen.Intent
	suggest func(text string) (completion string, help draw.Line)
}

func filterPrompt(rows screen.Rows) *prompt {
	help := draw.Join(draw.Space(2), form.Hint("enter", "keep"), form.Hint("esc", "clear"), draw.Muted.Of("words · !not · column=word · column>10GiB"))
	filter := func(text string) screen.Intent { return screen.Background(rows.SetFilter(text)) }
	return &prompt{Input: form.NewInput(rows.Filter()), sign: "/", changed: filter, submit: filter, suggest: func(string) (string, draw.Line) { return "", help }}
}

// press edits the line. Like a dialog, it returns what a key leads to, for the caller to do once a closed prompt is gone.
func (p *prompt) press(press tea.KeyMsg) (closed bool, then func(text string) screen.Intent) {
	switch press.Type {
	case tea.KeyEnter:
		return true, p.submit
	case tea.KeyEsc:
		p.Set("")
		return true, p.changed
	case tea.KeyTab:
		if completion, _ := p.suggest(p.Text()); completion != "" {
			p.Set(completion)
		}
	default:
		p.Press(press)
	}
	return false, p.changed
}
