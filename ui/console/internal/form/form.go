// Package form holds the console's dialogs: forms, confirmations and menus.
package form

import (
	"slices"
	"strings"

	tea "github.com/charmbracelet/bubbletea"

	"ballast/ui/console/internal/draw"
	"ballast/ui/console/internal/screen"
)

// Hint is a key and what it does.
func Hint(key, does string) draw.Line { return draw.Cat(draw.Title.Of(key), draw.Muted.Of(" "+does)) }

func hints(pairs ...string) draw.Line {
	var line draw.Line
	for pair := range slices.Chunk(pairs, 2) {
		line = draw.Join(draw.Space(2), line, Hint(pair[0], pair[1]))
	}
	return line
}

// Field is one question of a form.
type Field struct {
	Label   string
	Help    string
	Value   string
	Blank   string   // what an empty value means
	Choices []string // if set, the value is one of these
	// Take checks the value and stores it.
	Take func(value string) error

	input  *Input
	edited bool
}

// Form asks for several values at once.
type Form struct {
	Title  string
	Intro  draw.Line
	Fields []*Field
	Verb   string // what Enter does
	// Check looks at the values together, once each has been taken. It may be nil.
	Check  func() error
	Submit func() screen.Intent

	focus   int
	problem error
}

// Press edits the field in focus, moves to another, or submits.
func (f *Form) Press(press tea.KeyMsg) (bool, func() screen.Intent) {
	f.problem = nil
	switch press.Type {
	case tea.KeyEsc:
		return true, nil
	case tea.KeyEnter:
		if f.problem = f.take(); f.problem == nil {
			return true, f.Submit
		}
	case tea.KeyTab, tea.KeyDown:
		f.Focus(f.focus + 1)
	case tea.KeyShiftTab, tea.KeyUp:
		f.Focus(f.focus - 1)
	default:
		f.Fields[f.focus].press(press)
	}
	return false, nil
}

// Focus moves to a field.
func (f *Form) Focus(field int) {
	f.focus = (field + len(f.Fields)) % len(f.Fields)
	f.Fields[f.focus].edited = false
}

func (f *Form) take() error {
	for i, field := range f.Fields {
		if err := field.Take(strings.TrimSpace(field.Value)); err != nil {
			f.Focus(i)
			return err
		}
	}
	if f.Check == nil {
		return nil
	}
	return f.Check()
}

func (f *Field) press(press tea.KeyMsg) {
	if f.Choices != nil {
		step := map[tea.KeyType]int{tea.KeyRight: 1, tea.KeySpace: 1, tea.KeyLeft: len(f.Choices) - 1}[press.Type]
		f.Value = f.Choices[(max(0, slices.Index(f.Choices, f.Value))+step)%len(f.Choices)]
		return
	}
	if !f.edited {
		// The value starts out selected: typing replaces it, and any other key edits it.
		if f.input, f.edited = NewInput(f.Value), true; press.Type == tea.KeyRunes {
			f.input.Set("")
		}
	}
	f.input.Press(press)
	f.Value = f.input.Text()
}

func (f *Field) draw(width int, focused bool) draw.Line {
	switch {
	case f.Choices != nil:
		var line draw.Line
		for _, choice := range f.Choices {
			option := draw.Muted.Of("○ " + choice)
			if choice == f.Value {
				option = draw.Cat(draw.Accent.Of("● "), draw.Text.Of(choice))
			}
			line = draw.Join(draw.Space(2), line, option)
		}
		return line
	case f.Value == "" && focused:
		return draw.Cat(draw.Cursor.Of(" "), draw.Muted.Of(f.Blank))
	case f.Value == "":
		return draw.Muted.Of(f.Blank)
	case focused && f.edited:
		return f.input.Draw(width)
	case focused:
		return draw.Cursor.Of(f.Value)
	}
	return draw.Text.Of(f.Value)
}

// Draw shows the fields, and beneath them the help of the one in focus or what is wrong.
func (f *Form) Draw(width, _ int) []draw.Line {
	inner, labels := width-draw.BoxPadding, 0
	for _, field := range f.Fields {
		labels = max(labels, len(field.Label)+4)
	}
	var fields []draw.Line
	for i, field := range f.Fields {
		label := draw.Muted.Of("  " + field.Label)
		if i == f.focus {
			label = draw.Title.Of("› " + field.Label)
		}
		fields = append(fields, draw.Cat(label.Fit(labels), field.draw(inner-labels, i == f.focus)))
	}
	help := draw.Wrap(draw.Muted.Of(f.Fields[f.focus].Help), inner)
	if f.problem != nil {
		help = draw.Hang(draw.Danger.Of("✖ "), draw.Danger.Of(f.problem.Error()), inner)
	}
	pairs := []string{"enter", f.Verb}
	if len(f.Fields) > 1 {
		pairs = append(pairs, "tab", "next field")
	}
	if f.Fields[f.focus].Choices != nil {
		pairs = append(pairs, "←→", "choose")
	}
	footer := append(draw.Height(help, max(2, len(help))), hints(append(pairs, "esc", "cancel")...))
	var intro []draw.Line
	if f.Intro != nil {
		intro = draw.Wrap(f.Intro, inner)
	}
	return draw.Box(draw.Title.Of(f.Title), nil, draw.Stack(intro, fields, footer), width)
}
