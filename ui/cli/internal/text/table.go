package text

import "strings"

const gutter = 2

// Column is a table's heading and how its cells are set.
type Column struct {
	Title string
	Right bool
	// Hidden leaves the column out. One whose cells are all empty is left out too.
	Hidden bool
}

// Left is a column of words.
func Left(title string) Column { return Column{Title: title} }

// Right is a column of figures.
func Right(title string) Column { return Column{Title: title, Right: true} }

// If hides the column unless it is shown.
func (c Column) If(shown bool) Column {
	c.Hidden = !shown
	return c
}

// Table is rows under headings. Columns without titles give a table without a heading line.
type Table struct {
	Indent  int
	columns []Column
	cells   []Span // row after row
}

// NewTable starts an empty table.
func NewTable(columns ...Column) *Table { return &Table{columns: columns} }

// Row adds a row, which has one cell for each column.
func (t *Table) Row(cells ...Span) {
	if len(cells) != len(t.columns) {
		panic("text: a row's cells do not match the table's columns")
	}
	t.cells = append(t.cells, cells...)
}

// Table writes a table with its columns aligned. One with no rows writes nothing.
func (p *Page) Table(t *Table) {
	if len(t.cells) == 0 {
		return
	}
	count := len(t.columns)
	widths := make([]int, count)
	for i := range t.cells {
		if column := i % count; !t.columns[column].Hidden {
			t.cells[i].Text = p.clean(t.cells[i].Text)
			widths[column] = max(widths[column], width(t.cells[i].Text))
		}
	}
	headings, titled := make([]Span, count), false
	for i, column := range t.columns {
		if widths[i] > 0 && column.Title != "" {
			headings[i], titled = Muted.Of(column.Title), true
			widths[i] = max(widths[i], width(column.Title))
		}
	}
	if titled {
		p.row(t, widths, headings)
	}
	for at := 0; at < len(t.cells); at += count {
		p.row(t, widths, t.cells[at:at+count])
	}
}

// row owes its padding until there is text to follow it, so that no line ends in spaces.
func (p *Page) row(t *Table, widths []int, cells []Span) {
	owed := t.Indent
	for i, cell := range cells {
		if widths[i] == 0 {
			continue
		}
		if cell.Text == "" {
			owed += widths[i] + gutter
			continue
		}
		spare := widths[i] - width(cell.Text)
		if t.columns[i].Right {
			owed, spare = owed+spare, 0
		}
		p.write(strings.Repeat(" ", owed))
		p.span(cell.Text, cell.Tone)
		owed = spare + gutter
	}
	p.write("\n")
}
