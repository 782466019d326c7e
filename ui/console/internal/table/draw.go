package table

import (
	"slices"

	"ballast/cluster/units"
	"ballast/ui/console/internal/draw"
)

const (
	gutter = 2 // for the cursor and the mark
	gap    = 2
)

// Draw is the heading and the rows in view, in at most this many lines.
func (t *Table[R, K]) Draw(width, height int) []draw.Line {
	t.page = max(1, height-1)
	t.top = max(0, min(t.top, t.cursor, t.Len()-t.page), t.cursor-t.page+1)
	if len(t.shown.all) == 0 && t.Empty == "" {
		return nil
	}
	if t.Len() == 0 {
		return draw.Indent(append([]draw.Line{nil}, draw.Wrap(t.whyEmpty(), width-2*gutter)...), gutter)
	}
	rows := t.shown.rows[t.top:min(t.Len(), t.top+t.page)]
	cells := [][]draw.Line{t.headings()}
	for _, row := range rows {
		cells = append(cells, t.cells(row))
	}
	t.measure(cells)
	widths := t.fit(width - gutter - 1)
	between := draw.Space(gap + min(gap, max(0, width-gutter-1-t.span(widths))/(2*len(widths)))) // a wide terminal gets more air
	lines := []draw.Line{t.join(draw.Space(gutter), between, cells[0], widths)}
	for i, row := range rows {
		lead := []rune("  ")
		if t.marks[t.Key(row)] {
			lead[1] = '◆'
		}
		if t.top+i == t.cursor {
			lead[0] = '›'
		}
		line := t.join(draw.Title.Of(string(lead)), between, cells[i+1], widths)
		if t.top+i == t.cursor {
			line = line.Fit(width).Select()
		}
		lines = append(lines, line)
	}
	return lines
}

// measure widens the columns to their cells, and takes the heading off those that are blank.
func (t *Table[R, K]) measure(cells [][]draw.Line) {
	for i := range t.Columns {
		widest := 0
		for _, row := range cells[1:] {
			widest = max(widest, row[i].Width())
		}
		t.widths[i] = max(t.widths[i], widest, cells[0][i].Width())
		if widest == 0 && i != t.view.sortBy {
			cells[0][i] = nil
		}
	}
}

func (t *Table[R, K]) whyEmpty() draw.Line {
	switch {
	case !t.shown.loaded:
		return draw.Muted.Of("Reading…")
	case t.shown.problem != nil:
		return draw.Warning.Of("▲ " + t.shown.problem.Error())
	case len(t.shown.all) > 0:
		return draw.Muted.Of("No " + t.Noun + " matches the filter. Esc clears it.")
	}
	return draw.Muted.Of(t.Empty)
}

func (t *Table[R, K]) headings() []draw.Line {
	headings := make([]draw.Line, len(t.Columns))
	for i, column := range t.Columns {
		switch {
		case i != t.view.sortBy:
			headings[i] = draw.Muted.Of(column.Title)
		case t.view.reversed:
			headings[i] = draw.Title.Of(column.Title + "↓")
		default:
			headings[i] = draw.Title.Of(column.Title + "↑")
		}
	}
	return headings
}

func (s Spec[R, K]) cells(row R) []draw.Line {
	cells := make([]draw.Line, len(s.Columns))
	for i, column := range s.Columns {
		cells[i] = column.Cell(row)
	}
	return cells
}

// fit drops optional columns until the rest fit at their narrowest, and then clips the widest as far as it must.
func (t *Table[R, K]) fit(room int) []int {
	least := slices.Clone(t.widths)
	t.visible = t.visible[:0]
	for i, column := range t.Columns {
		t.visible = append(t.visible, i)
		if column.Shrink > 0 {
			least[i] = min(least[i], column.Shrink)
		}
	}
	optional := func(column int) int {
		if column == t.view.sortBy {
			return 0
		}
		return t.Columns[column].Optional
	}
	for t.span(least) > room {
		first := slices.MaxFunc(t.visible, func(a, b int) int { return optional(a) - optional(b) })
		if optional(first) == 0 {
			break
		}
		t.visible = slices.DeleteFunc(t.visible, func(i int) bool { return i == first })
	}
	widths := slices.Clone(t.widths)
	for over := t.span(widths) - room; over > 0; over-- {
		loosest := slices.MaxFunc(t.visible, func(a, b int) int { return widths[a] - least[a] - (widths[b] - least[b]) })
		if widths[loosest] == least[loosest] {
			break
		}
		widths[loosest]--
	}
	return widths
}

func (t *Table[R, K]) span(widths []int) int {
	total := -gap
	for _, i := range t.visible {
		total += widths[i] + gap
	}
	return total
}

func (t *Table[R, K]) join(lead, between draw.Line, cells []draw.Line, widths []int) draw.Line {
	line := lead
	for n, i := range t.visible {
		if n > 0 {
			line = append(line, between...)
		}
		switch {
		case t.Columns[i].Right:
			line = append(line, cells[i].FitRight(widths[i])...)
		case n == len(t.visible)-1:
			line = append(line, cells[i].Clip(widths[i])...)
		default:
			line = append(line, cells[i].Fit(widths[i])...)
		}
	}
	return line
}

// Summary tells the filter, the marks and how many rows there are.
func (t *Table[R, K]) Summary() draw.Line {
	if len(t.shown.all) == 0 {
		return nil
	}
	var filter, marked draw.Line
	count := units.Count(len(t.shown.all), t.Noun)
	if t.view.filter != "" {
		filter, count = draw.Accent.Of("/"+t.view.filter).Clip(24), units.Number(t.Len())+" of "+count
	}
	if t.Len() > t.page && t.view.filter == "" {
		count = "row " + units.Number(t.cursor+1) + " of " + units.Number(t.Len())
	}
	if len(t.marks) > 0 {
		marked = draw.Accent.Of("◆ " + units.Number(len(t.marks)) + " marked")
	}
	return draw.Dotted(filter, marked, draw.Muted.Of(count))
}
