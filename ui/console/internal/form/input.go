package form

import (
	"github.com/charmbracelet/bubbles/cursor"
	"github.com/charmbracelet/bubbles/textinput"
	tea "github.com/charmbracelet/bubbletea"

	"ballast/ui/console/internal/draw"
)

// Input is one line of text being edited.
type Input struct {
	editor textinput.Model
}

// NewInput starts with the cursor after a text.
func NewInput(text string) *Input {
	editor := textinput.New()
	editor.Cursor.SetMode(cursor.CursorStatic)
	editor.KeyMap.Paste.SetEnabled(false) // it would read this machine's clipboard, which is not an SSH user's
	editor.Focus()
	input := &Input{editor}
	input.Set(text)
	return input
}

// Set replaces the text.
func (in *Input) Set(text string) {
	in.editor.SetValue(text)
	in.editor.CursorEnd()
}

// Text is what has been typed.
func (in *Input) Text() string { return in.editor.Value() }

// Press edits the text.
func (in *Input) Press(press tea.KeyMsg) { in.editor, _ = in.editor.Update(press) }

// Draw shows the cursor and as much around it as fits.
func (in *Input) Draw(width int) draw.Line {
	text, at := []rune(in.Text()+" "), in.editor.Position()
	before := draw.Text.Of(string(text[:at]))
	before = before.Cut(before.Width()-width+1, before.Width())
	return draw.Cat(before, draw.Cursor.Of(string(text[at])), draw.Text.Of(string(text[at+1:]))).Cut(0, width)
}
