package form

import (
	tea "github.com/charmbracelet/bubbletea"

	"ballast/ui/console/internal/draw"
	"ballast/ui/console/internal/keys"
	"ballast/ui/console/internal/screen"
)

// Item is one entry of a menu.
type Item struct {
	Key   string // picks it at once; may be empty
	Label string
	Note  string
	Do    func() screen.Intent
}

// Menu offers a choice of items.
type Menu struct {
	Title string
	Items []Item

	cursor int
}

// Press moves the cursor or picks an item.
func (m *Menu) Press(press tea.KeyMsg) (bool, func() screen.Intent) {
	for i, item := range m.Items {
		if item.Key == press.String() || press.Type == tea.KeyEnter && i == m.cursor {
			return true, item.Do
		}
	}
	if to, moved := keys.Move(press, m.cursor, 10, len(m.Items)-1); moved {
		m.cursor = max(0, min(to, len(m.Items)-1))
	}
	return press.Type == tea.KeyEsc, nil
}

// Rows is the items in view, without a frame.
func (m *Menu) Rows(width, height int) []draw.Line {
	labels := 0
	for _, item := range m.Items {
		labels = max(labels, draw.Text.Of(item.Label).Width()+2)
	}
	var rows []draw.Line
	for i := max(0, m.cursor-height+1); i < len(m.Items) && len(rows) < height; i++ {
		item := m.Items[i]
		row := draw.Cat(draw.Title.Of(item.Key).Fit(3), draw.Text.Of(item.Label).Fit(labels), draw.Muted.Of(item.Note))
		if i == m.cursor {
			rows = append(rows, draw.Cat(draw.Title.Of("› "), row).Fit(width).Select())
		} else {
			rows = append(rows, draw.Cat(draw.Space(2), row))
		}
	}
	return rows
}

// Draw is the menu in its frame.
func (m *Menu) Draw(width, height int) []draw.Line {
	footer := []draw.Line{hints("↑↓", "choose", "enter", "pick", "esc", "cancel")}
	return draw.Box(draw.Title.Of(m.Title), nil, draw.Stack(m.Rows(width-draw.BoxPadding, height-4), footer), width)
}
