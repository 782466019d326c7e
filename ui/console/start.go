package console

import (
	tea "github.com/charmbracelet/bubbletea"

	"ballast/ui/console/internal/draw"
	"ballast/ui/console/internal/form"
	"ballast/ui/console/internal/screen"
)

// startScreen offers the clusters when none was named.
type startScreen struct {
	menu *form.Menu
}

func newStartScreen(clusters *form.Menu, quit func() screen.Intent) *startScreen {
	clusters.Items = append(clusters.Items, form.Item{Key: "q", Label: "Quit", Do: quit})
	return &startScreen{clusters}
}

func (s *startScreen) press(press tea.KeyMsg) screen.Intent {
	if _, then := s.menu.Press(press); then != nil {
		return then()
	}
	return nil
}

func (s *startScreen) draw(width, height int) []draw.Line {
	box := min(width-2, dialogWidth)
	intro := []draw.Line{draw.Badge.Of(" ballast "), nil, draw.Muted.Of("Keeps Kafka and Redpanda clusters level.")}
	menu := draw.Box(draw.Title.Of("Open a cluster"), nil, s.menu.Rows(box-draw.BoxPadding, height-len(intro)-5), box)
	hints := []draw.Line{draw.Join(draw.Space(2), form.Hint("↑↓", "choose"), form.Hint("enter", "open"))}
	lines := draw.Indent(draw.Stack(intro, menu, hints), (width-box)/2)
	return append(draw.Height(nil, (height-len(lines))/3), lines...)
}
