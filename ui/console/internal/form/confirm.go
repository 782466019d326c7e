package form

import (
	"strings"

	tea "github.com/charmbracelet/bubbletea"

	"ballast/ui/console/internal/draw"
	"ballast/ui/console/internal/screen"
)

// Confirm asks whether to go ahead on a cluster. Its answer starts as No.
type Confirm struct {
	Title    string
	Cluster  string
	Text     []draw.Line // paragraphs
	Warnings []string
	Remark   func() string // stands under the cluster's name, and may change while the question is open; may be nil
	// Typed is what must be typed instead of answering yes, for what cannot be undone.
	Typed string
	Yes   func() screen.Intent

	yes      bool
	input    *Input
	mistyped bool
}

// Press takes the answer.
func (c *Confirm) Press(press tea.KeyMsg) (bool, func() screen.Intent) {
	if c.Typed != "" {
		return c.pressTyped(press)
	}
	switch press.String() {
	case "y", "Y":
		return true, c.Yes
	case "n", "N", "esc", "q":
		return true, nil
	case "left", "right", "tab", "shift+tab", "h", "l":
		c.yes = !c.yes
	case "enter":
		if c.yes {
			return true, c.Yes
		}
		return true, nil
	}
	return false, nil
}

func (c *Confirm) pressTyped(press tea.KeyMsg) (bool, func() screen.Intent) {
	typed := strings.TrimSpace(c.typing().Text())
	c.mistyped = press.Type == tea.KeyEnter
	switch {
	case press.Type == tea.KeyEsc, press.Type == tea.KeyEnter && typed == "":
		return true, nil
	case press.Type == tea.KeyEnter && typed == c.Typed:
		return true, c.Yes
	}
	c.typing().Press(press)
	return false, nil
}

func (c *Confirm) typing() *Input {
	if c.input == nil {
		c.input = NewInput("")
	}
	return c.input
}

// Draw keeps the answer in view, and cuts the text if the terminal is too low for both.
func (c *Confirm) Draw(width, height int) []draw.Line {
	inner := width - draw.BoxPadding
	text := draw.Hang(draw.Muted.Of("Cluster  "), draw.Strong.Of(c.Cluster), inner)
	if c.Remark != nil {
		text = append(text, draw.Muted.Of(c.Remark()))
	}
	text = append(text, nil)
	for _, paragraph := range c.Text {
		text = append(text, draw.Wrap(paragraph, inner)...)
	}
	for _, warning := range c.Warnings {
		text = append(text, draw.Hang(draw.Warning.Of("▲ "), draw.Warning.Of(warning), inner)...)
	}
	title, answer := draw.Title.Of(c.Title), c.buttons(inner)
	if c.Typed != "" {
		title, answer = draw.Danger.Of(c.Title), c.typedAnswer(inner)
	}
	if room := max(1, height-len(answer)-3); len(text) > room {
		text = append(text[:room-1], draw.Muted.Of("…"))
	}
	return draw.Box(title, nil, draw.Stack(text, answer), width)
}

func (c *Confirm) buttons(width int) []draw.Line {
	no, yes := draw.Badge.Of("[ No ]"), draw.Muted.Of("  Yes  ")
	if c.yes {
		no, yes = draw.Muted.Of("  No  "), draw.Badge.Of("[ Yes ]")
	}
	return []draw.Line{draw.Ends(draw.Cat(no, draw.Space(2), yes), hints("y", "yes", "n", "no", "←→", "choose"), width)}
}

func (c *Confirm) typedAnswer(width int) []draw.Line {
	ask := draw.Cat(draw.Danger.Of("This cannot be undone."), draw.Text.Of(" Type "), draw.Strong.Of(c.Typed), draw.Text.Of(" to go ahead."))
	var problem draw.Line
	if c.mistyped {
		problem = draw.Danger.Of("✖ That is not it.")
	}
	return append(draw.Wrap(ask, width), draw.Cat(draw.Title.Of("› "), c.typing().Draw(width-2)), problem, hints("enter", "confirm", "esc", "cancel"))
}
