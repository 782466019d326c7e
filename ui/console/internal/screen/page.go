package screen

import (
	"slices"

	tea "github.com/charmbracelet/bubbletea"

	"ballast/cluster/units"
	"ballast/ui/console/internal/draw"
	"ballast/ui/console/internal/keys"
	"ballast/ui/console/internal/table"
)

// Rows is a table, whatever its rows are.
type Rows interface {
	Draw(width, height int) []draw.Line
	Summary() draw.Line
	Len() int
	Press(tea.KeyMsg) (tea.Cmd, bool)
	Filter() string
	SetFilter(string) tea.Cmd
	ExportShown() table.Export
	ExportChosen() table.Export
	Release()
}

// Page is a text that scrolls, or a table with some lines above and below it.
type Page struct {
	Title      string
	Rows       Rows // nil for a text
	Standalone bool // it shows nothing of the cluster, and offers no operation

	load    func() tea.Cmd // takes up the latest reading
	actions func() []Action
	head    block // the text, or what stands above the table
	foot    block // more about the row under the cursor, as far as there is room
	minFoot int   // lines of foot that are worth more than rows of the table
	layout  func(width, height int) []draw.Line
	topic   string // whose settings and log ends it needs
	job     string // whose progress it shows
	ofJobs  bool   // it loads again when the jobs are read

	scroll, height, length int
}

// block draws lines within a width.
type block func(width int) []draw.Line

// TextPage is a page that needs no cluster.
func TextPage(title string, text func(width int) []draw.Line) *Page {
	return &Page{Title: title, Standalone: true, head: text}
}

// Tabular reports whether the page is mainly a table.
func (p *Page) Tabular() bool { return p.Rows != nil && p.layout == nil }

// Actions is what the page's own keys do now. It is called for every frame.
func (p *Page) Actions() []Action {
	if p.actions == nil {
		return nil
	}
	return p.actions()
}

// Press moves about in the page.
func (p *Page) Press(press tea.KeyMsg) (tea.Cmd, bool) {
	if p.Rows != nil {
		return p.Rows.Press(press)
	}
	to, moved := keys.Move(press, p.scroll, p.height-1, p.length)
	p.scroll = max(0, min(to, p.length-p.height))
	return nil, moved
}

// Summary tells, after Draw, how much there is to see.
func (p *Page) Summary() draw.Line {
	switch below := p.length - p.height - p.scroll; {
	case p.layout != nil:
	case p.Rows != nil:
		return p.Rows.Summary()
	case below > 0:
		return draw.Accent.Of("↓ " + units.Count(below, "more line"))
	case p.scroll > 0:
		return draw.Muted.Of("↑ end")
	}
	return nil
}

// Draw is the page in at most this many lines.
func (p *Page) Draw(width, height int) []draw.Line {
	if p.layout != nil {
		return p.layout(width, height)
	}
	head := p.head.draw(width)
	if p.Rows == nil {
		p.height, p.length = height, len(head)
		p.scroll = max(0, min(p.scroll, p.length-height))
		return head[p.scroll:]
	}
	const leastRows = 4
	if len(head) > 0 {
		head = append(clipBlock(head, height-leastRows-1), nil)
	}
	room := height - len(head)
	footRoom := p.footRoom(room)
	lines := slices.Concat(head, p.Rows.Draw(width, room-footRoom))
	if footRoom == 0 {
		return lines
	}
	if foot := p.foot.draw(width); len(foot) > 0 {
		if len(lines) > len(head) {
			lines = append(lines, nil)
		}
		lines = append(lines, clipBlock(foot, height-len(lines))...)
	}
	return lines
}

// footRoom does not depend on the row under the cursor, so the table keeps its height as that moves.
func (p *Page) footRoom(room int) int {
	const leastFoot, tall, tallFoot = 5, 28, 12
	switch spare := room - p.Rows.Len() - 1; {
	case p.foot == nil:
		return 0
	case room >= tall:
		return max(spare, tallFoot)
	case room > p.minFoot+leastFoot && p.minFoot > 0:
		return max(spare, p.minFoot)
	case spare >= leastFoot:
		return spare
	}
	return 0
}

const margin = 2

func (b block) draw(width int) []draw.Line {
	if b == nil {
		return nil
	}
	return draw.Indent(b(width-2*margin), margin)
}

func clipBlock(lines []draw.Line, height int) []draw.Line {
	if len(lines) <= height {
		return lines
	}
	if height < 1 {
		return nil
	}
	return append(slices.Clone(lines[:height-1]), draw.Cat(draw.Space(margin), draw.Muted.Of("…")))
}

// about draws something about the row under the cursor.
func about[R any, K comparable](t *table.Table[R, K], describe func(row R, width int) []draw.Line) block {
	return func(width int) []draw.Line {
		if row, ok := t.Current(); ok {
			return describe(row, width)
		}
		return nil
	}
}

// opens is the action that opens a page for the row under the cursor.
func opens[R any, K comparable](d *Desk, t *table.Table[R, K], page func(R) *Page) Action {
	row, ok := t.Current()
	return Action{Binding: keys.Open, Off: unless(ok, "there is no row"), Do: func() tea.Cmd { return d.Open(page(row)) }}
}

// unless is the reason, if the condition does not hold.
func unless(condition bool, reason string) string {
	if condition {
		return ""
	}
	return reason
}

func each[R, V any](rows []R, value func(R) V) []V {
	values := make([]V, len(rows))
	for i, row := range rows {
		values[i] = value(row)
	}
	return values
}
