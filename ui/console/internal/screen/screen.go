// Package screen is what every screen of the console is written against: the Screen interface, the view of the
// cluster that a screen is given, and the intents that it returns. The screens are in the packages beneath this one.
package screen

import (
	"slices"

	tea "github.com/charmbracelet/bubbletea"

	"ballast/ui/console/internal/draw"
	"ballast/ui/console/internal/table"
)

// Screen is one page of the console. It owns its state, such as its table and cursor. It reads the cluster only through
// the view that it is given, and does no I/O: it returns intents for whatever it wants done.
type Screen interface {
	// Layout says what the screen is made of. It is called often, also before the cluster has answered.
	Layout() Layout
	// Load takes up the latest reading. It is called when the screen comes into view, and after each poll while it is.
	Load(*Cluster) Intent
	// Actions is what the screen's own keys do now. It is called for every frame.
	Actions(*Cluster) []Action
}

// Layout is a text that scrolls, or a table with some lines above and below it.
type Layout struct {
	Title string
	Head  Block // the text, or what stands above the table
	Rows  Rows  // nil for a text
	Foot  Block // more about the row under the cursor, as far as there is room
	// MinFoot is how many lines of Foot are worth more than rows of the table.
	MinFoot int
	// Whole draws the screen in place of all the above. Rows then only takes the keys.
	Whole func(c *Cluster, width, height int) []draw.Line

	Standalone bool   // it shows nothing of the latest poll, and the keys of operations are off
	Topic      string // whose settings and log ends the polls must read
	Job        string // whose progress it shows
	ShowsJobs  bool   // it loads again whenever the jobs are read
}

// Tabular reports whether the screen is mainly a table.
func (l Layout) Tabular() bool { return l.Rows != nil && l.Whole == nil }

// Block draws lines within a width.
type Block func(c *Cluster, width int) []draw.Line

// Margin is the empty columns on either side of a block.
const Margin = 2

// Draw sets the block within its margins. A nil block is empty.
func (b Block) Draw(c *Cluster, width int) []draw.Line {
	if b == nil {
		return nil
	}
	return draw.Indent(b(c, width-2*Margin), Margin)
}

// Clip cuts a block to a height, and shows that it did.
func Clip(lines []draw.Line, height int) []draw.Line {
	if len(lines) <= height {
		return lines
	}
	if height < 1 {
		return nil
	}
	return append(slices.Clone(lines[:height-1]), draw.Cat(draw.Space(Margin), draw.Muted.Of("…")))
}

// Rows is a table, whatever its rows are.
type Rows interface {
	Draw(width, height int) []draw.Line
	Summary() draw.Line
	Len() int
	Press(tea.KeyMsg) (tea.Cmd, bool)
	Filter() string
	SetFilter(string) tea.Cmd
	Titles() []string
	SortBy(column int) tea.Cmd
	ExportShown() table.Export
	ExportChosen() table.Export
	Release()
}

// About is a block that describes the row under the cursor.
func About[R any, K comparable](t *table.Table[R, K], describe func(c *Cluster, row R, width int) []draw.Line) Block {
	return func(c *Cluster, width int) []draw.Line {
		if row, ok := t.Current(); ok {
			return describe(c, row, width)
		}
		return nil
	}
}

// Dialog takes all keys until it closes.
type Dialog interface {
	// Press handles a key. What a closing dialog leads to is then, which is nil if it leads to nothing.
	Press(tea.KeyMsg) (closed bool, then func() Intent)
	// Draw is the dialog with its frame, within a width and if it can a height.
	Draw(width, height int) []draw.Line
}
