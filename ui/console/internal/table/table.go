// Package table is the console's one table. It formats only the rows in view, filters and sorts in the background,
// and keeps the cursor and the marks on their rows however those move.
package table

import (
	"slices"
	"sync"

	tea "github.com/charmbracelet/bubbletea"

	"ballast/ui/console/internal/draw"
	"ballast/ui/console/internal/keys"
	"ballast/ui/console/internal/task"
	"ballast/ui/console/internal/xslices"
)

// Column is one column of rows of type R. Its functions also run in the background, so they read only the row.
type Column[R any] struct {
	Title string
	Cell  func(R) draw.Line
	// Number is the cell as a quantity, for sorting and comparing; Unknown if it is. Nil sorts by the text.
	Number func(R) int64
	// Parse reads a value of a filter as a Number. Nil takes a number or a size.
	Parse func(string) (int64, error)
	// Has reports whether the cell holds a word, where that is quicker or truer than reading its text.
	Has func(row R, word string) bool
	// Quantity has a file hold the Number, with no unit. Otherwise it holds Text, or if that is nil the cell's content.
	Quantity bool
	Text     func(R) string
	Right    bool
	// Shrink is the width to which a narrow terminal may clip the column; zero keeps it whole.
	Shrink int
	// Optional columns give way on a narrow terminal, the highest first.
	Optional int
	// SavedLast moves the column to the end of a file, so that the columns which scripts count on keep their places.
	SavedLast bool
}

// Unknown is the Number of a cell that has none. It sorts last and passes no comparison.
const Unknown int64 = -1 << 63

// Spec describes a table of rows R whose identity is K.
type Spec[R any, K comparable] struct {
	Noun    string // what one row is
	Columns []Column[R]
	// FileOnly are columns that a saved table has besides, for what a cell shows next to its value.
	FileOnly []Column[R]
	Key      func(R) K
	// Search appends the text in which a filter's plain words are looked for. Nil is all the cells.
	Search func(text []byte, row R) []byte
	Empty  string // what to say when there are no rows
}

// Table is a Spec with rows and a cursor.
type Table[R any, K comparable] struct {
	Spec[R, K]

	source func() []R // builds all rows, once
	size   int
	work   task.Latest
	view   view
	shown  arranged[R]

	cursor, top, page int
	follows           *K // the row that the cursor stays on
	marks             map[K]bool
	widths            []int // they only grow, so that columns stand still
	visible           []int // the columns that last fitted
}

// view is how the rows are to be arranged.
type view struct {
	filter   string
	sortBy   int // a column, or Unsorted
	reversed bool
}

// Unsorted stands for the order in which the rows were given, in place of a column.
const Unsorted = -1

// New makes a table that has no rows yet.
func New[R any, K comparable](spec Spec[R, K]) *Table[R, K] {
	return &Table[R, K]{Spec: spec, view: view{sortBy: Unsorted}, marks: map[K]bool{}, widths: make([]int, len(spec.Columns)), page: 1}
}

// Load replaces the rows. Size tells how much work building them is, in rows or partitions.
func (t *Table[R, K]) Load(size int, build func() []R) tea.Cmd {
	t.source, t.size = sync.OnceValue(build), size
	return t.rearrange()
}

// Set replaces the rows with some that are built already.
func (t *Table[R, K]) Set(rows []R) tea.Cmd { return t.Load(len(rows), func() []R { return rows }) }

// Release lets go of the rows, and so of the snapshot behind them. The cursor, the marks and the filter stay.
func (t *Table[R, K]) Release() {
	t.work.Drop()
	t.source, t.shown = nil, arranged[R]{}
	clear(t.widths)
}

func (t *Table[R, K]) rearrange() tea.Cmd {
	if t.source == nil {
		return nil
	}
	spec, source, view := t.Spec, t.source, t.view
	return t.work.Run(t.size, func() func() {
		result := spec.arrange(source(), view)
		return func() { t.show(result) }
	})
}

func (t *Table[R, K]) show(result arranged[R]) {
	t.shown = result
	if row, ok := t.Current(); t.follows != nil && (!ok || t.Key(row) != *t.follows) {
		if at := slices.IndexFunc(result.rows, func(row R) bool { return t.Key(row) == *t.follows }); at >= 0 {
			t.cursor = at
		}
	}
	t.moveTo(t.cursor)
}

func (t *Table[R, K]) moveTo(row int) {
	t.cursor = max(0, min(row, len(t.shown.rows)-1))
	if row, ok := t.Current(); ok {
		key := t.Key(row)
		t.follows = &key
	}
}

// Rewind puts the cursor on whichever row comes first after the next load.
func (t *Table[R, K]) Rewind() { t.cursor, t.follows = 0, nil }

// StayAtTop keeps a cursor that is on the first row there after the next load, whichever row that then is.
func (t *Table[R, K]) StayAtTop() {
	if t.cursor == 0 {
		t.Rewind()
	}
}

// Len is the number of rows that pass the filter.
func (t *Table[R, K]) Len() int { return len(t.shown.rows) }

// Current is the row under the cursor.
func (t *Table[R, K]) Current() (row R, ok bool) {
	if t.cursor >= len(t.shown.rows) {
		return row, false
	}
	return t.shown.rows[t.cursor], true
}

// Marked lists the marked rows that still exist, also those that the filter hides.
func (t *Table[R, K]) Marked() []R {
	if len(t.marks) == 0 {
		return nil
	}
	var marked []R
	for _, row := range t.shown.all {
		if t.marks[t.Key(row)] {
			marked = append(marked, row)
		}
	}
	return marked
}

// Chosen is what an action applies to: the marked rows, or else the one under the cursor.
func (t *Table[R, K]) Chosen() []R {
	if row, ok := t.Current(); ok && len(t.marks) == 0 {
		return []R{row}
	}
	return t.Marked()
}

// Filter is the filter as it was typed.
func (t *Table[R, K]) Filter() string { return t.view.filter }

// SetFilter shows only the rows that match.
func (t *Table[R, K]) SetFilter(text string) tea.Cmd {
	if text == t.view.filter {
		return nil
	}
	t.view.filter, t.cursor = text, 0
	return t.rearrange()
}

// Press handles a key that moves, sorts or marks.
func (t *Table[R, K]) Press(press tea.KeyMsg) (cmd tea.Cmd, handled bool) {
	if to, moved := keys.Move(press, t.cursor, t.page, t.Len()-1); moved {
		t.moveTo(to)
		return nil, true
	}
	switch {
	case keys.Reverse.Matches(press):
		t.view.reversed = !t.view.reversed
		return t.resort(), true
	case keys.Mark.Matches(press):
		t.toggleMark()
	case keys.MarkAll.Matches(press):
		for _, row := range t.shown.rows {
			t.marks[t.Key(row)] = true
		}
	case keys.Back.Matches(press) && len(t.marks) > 0:
		t.marks = map[K]bool{}
	case keys.Back.Matches(press) && t.view.filter != "":
		return t.SetFilter(""), true
	default:
		return nil, false
	}
	return nil, true
}

func (t *Table[R, K]) toggleMark() {
	row, ok := t.Current()
	if !ok {
		return
	}
	if key := t.Key(row); t.marks[key] {
		delete(t.marks, key)
	} else {
		t.marks[key] = true
	}
	t.moveTo(t.cursor + 1)
}

// Titles lists the columns' titles, also of those for which there is no room.
func (t *Table[R, K]) Titles() []string {
	return xslices.Map(t.Columns, func(c Column[R]) string { return c.Title })
}

// SortBy sorts by a column, or reverses the order if it is sorted by that one already.
func (t *Table[R, K]) SortBy(column int) tea.Cmd {
	if column != Unsorted && column == t.view.sortBy {
		t.view.reversed = !t.view.reversed
	} else {
		// Of quantities, the greatest matter most. The first column is a name or an id.
		t.view.sortBy, t.view.reversed = column, column > 0 && (t.Columns[column].Right || t.Columns[column].Quantity)
	}
	return t.resort()
}

// resort shows the head of the new order, unless the operator had picked a row.
func (t *Table[R, K]) resort() tea.Cmd {
	if t.cursor == 0 {
		t.Rewind()
		t.work.Drop()
	}
	return t.rearrange()
}
