package workspace

import (
	"slices"

	tea "github.com/charmbracelet/bubbletea"

	"ballast/cluster/units"
	"ballast/ui/console/internal/draw"
	"ballast/ui/console/internal/keys"
	"ballast/ui/console/internal/screen"
)

// Page is a screen as it is shown: laid out for a size, and scrolled if it is a text.
type Page struct {
	screen  screen.Screen
	cluster *screen.Cluster

	scroll, height, length int
}

// Layout is what the screen is made of.
func (p *Page) Layout() screen.Layout { return p.screen.Layout() }

// Shows reports whether this is the page of a screen.
func (p *Page) Shows(s screen.Screen) bool { return p.screen == s }

// Ready reports whether the screen has what it needs to be shown.
func (p *Page) Ready() bool { return p.cluster.Answered() || p.Layout().Standalone }

// Actions is what the screen's own keys do now.
func (p *Page) Actions() []screen.Action {
	if !p.Ready() {
		return nil
	}
	return p.screen.Actions(p.cluster)
}

// Press moves about in the page.
func (p *Page) Press(press tea.KeyMsg) (cmd tea.Cmd, handled bool) {
	if !p.Ready() {
		return nil, false
	}
	if rows := p.Layout().Rows; rows != nil {
		return rows.Press(press)
	}
	to, moved := keys.Move(press, p.scroll, p.height-1, p.length)
	p.scroll = max(0, min(to, p.length-p.height))
	return nil, moved
}

// Summary tells, after Draw, how much there is to see.
func (p *Page) Summary() draw.Line {
	layout := p.Layout()
	switch below := p.length - p.height - p.scroll; {
	case layout.Whole != nil || !p.Ready():
	case layout.Rows != nil:
		return layout.Rows.Summary()
	case below > 0:
		return draw.Accent.Of("↓ " + units.Count(below, "more line"))
	case p.scroll > 0:
		return draw.Muted.Of("↑ end")
	}
	return nil
}

// Draw is the page in at most this many lines.
func (p *Page) Draw(width, height int) []draw.Line {
	layout := p.Layout()
	if layout.Whole != nil {
		return layout.Whole(p.cluster, width, height)
	}
	head := layout.Head.Draw(p.cluster, width)
	if layout.Rows == nil {
		p.height, p.length = height, len(head)
		p.scroll = max(0, min(p.scroll, p.length-height))
		return head[p.scroll:]
	}
	const leastRows = 4
	if len(head) > 0 {
		head = append(screen.Clip(head, height-leastRows-1), nil)
	}
	room := height - len(head)
	forFoot := footRoom(layout, room)
	lines := slices.Concat(head, layout.Rows.Draw(width, room-forFoot))
	if forFoot == 0 {
		return lines
	}
	if foot := layout.Foot.Draw(p.cluster, width); len(foot) > 0 {
		if len(lines) > len(head) {
			lines = append(lines, nil)
		}
		lines = append(lines, screen.Clip(foot, height-len(lines))...)
	}
	return lines
}

// footRoom does not depend on the row under the cursor, so the table keeps its height as that moves.
func footRoom(layout screen.Layout, room int) int {
	const leastFoot, tall, tallFoot = 5, 28, 12
	switch spare := room - layout.Rows.Len() - 1; {
	case layout.Foot == nil:
		return 0
	case room >= tall:
		return max(spare, tallFoot)
	case room > layout.MinFoot+leastFoot && layout.MinFoot > 0:
		return max(spare, layout.MinFoot)
	case spare >= leastFoot:
		return spare
	}
	return 0
}
