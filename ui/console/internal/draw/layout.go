package draw

import "strings"

// Wrap breaks a line between words. A word wider than the width is broken too.
func Wrap(line Line, width int) []Line {
	if width < 1 || line.Width() <= width {
		return []Line{line}
	}
	var lines []Line
	var current Line
	used := 0
	for _, word := range words(line) {
		bare := Text.Of(strings.TrimRight(word.String(), " ")).Width()
		if used > 0 && used+bare > width {
			lines, current, used = append(lines, current.Cut(0, width)), nil, 0
		}
		for ; bare > width; bare -= width {
			lines, word = append(lines, word.Cut(0, width)), word.Cut(width, word.Width())
		}
		current, used = append(current, word...), used+word.Width()
	}
	return append(lines, current.Cut(0, width))
}

// words splits a line after each space.
func words(line Line) []Line {
	var all []Line
	var word Line
	for _, span := range line {
		for piece := range strings.SplitAfterSeq(span.Text, " ") {
			word = append(word, Span{Text: piece, Role: span.Role})
			if strings.HasSuffix(piece, " ") {
				all, word = append(all, word), nil
			}
		}
	}
	return append(all, word)
}

// Hang wraps a text beside its lead, such as a bullet or a label.
func Hang(lead, text Line, width int) []Line {
	indent := lead.Width()
	lines := Wrap(text, width-indent)
	for i := range lines {
		lines[i], lead = Cat(lead, lines[i]), Space(indent)
	}
	return lines
}

// Flow sets items side by side, and starts a new line where the next would not fit.
func Flow(items []Line, gap, width int) []Line {
	var lines []Line
	for _, item := range items {
		if last := len(lines) - 1; last >= 0 && lines[last].Width()+gap+item.Width() <= width {
			lines[last] = Cat(lines[last], Space(gap), item)
		} else {
			lines = append(lines, item)
		}
	}
	return lines
}

// Indent moves lines to the right.
func Indent(lines []Line, by int) []Line {
	moved := make([]Line, len(lines))
	for i, line := range lines {
		moved[i] = Cat(Space(by), line)
	}
	return moved
}

// Height cuts or pads a block to exactly this many lines.
func Height(lines []Line, height int) []Line {
	block := make([]Line, max(height, 0))
	copy(block, lines)
	return block
}

// Stack sets the blocks that are not empty beneath each other, a blank line apart.
func Stack(blocks ...[]Line) []Line {
	var lines []Line
	for _, block := range blocks {
		if len(block) > 0 && len(lines) > 0 {
			lines = append(lines, nil)
		}
		lines = append(lines, block...)
	}
	return lines
}

// Beside sets blocks of one width next to each other.
func Beside(width, gap int, blocks ...[]Line) []Line {
	var lines []Line
	for column, block := range blocks {
		for row, line := range block {
			if row == len(lines) {
				lines = append(lines, nil)
			}
			lines[row] = Cat(lines[row].Fit(column*(width+gap)), line.Clip(width))
		}
	}
	return lines
}

// Rule is a horizontal line with a title near its start and a remark near its end. Either may be empty.
func Rule(title, remark Line, width int) Line {
	if title.Width() > 0 {
		title = Cat(Border.Of("─ "), title.Clip(width-4), Space(1))
	}
	if room := width - title.Width() - 4; remark.Width() > 0 && room > 3 {
		remark = Cat(Space(1), remark.Clip(room), Border.Of(" ─"))
	} else {
		remark = nil
	}
	return Cat(title, Border.Of(strings.Repeat("─", max(0, width-title.Width()-remark.Width()))), remark)
}

// Section is a block under a heading, or nothing if the block is empty.
func Section(heading string, lines []Line) []Line {
	if len(lines) == 0 {
		return nil
	}
	return append([]Line{Title.Of(heading)}, lines...)
}

// BoxPadding is how many columns a box takes from its content.
const BoxPadding = 4

// Box frames lines.
func Box(title, remark Line, lines []Line, width int) []Line {
	box := []Line{Cat(Border.Of("╭"), Rule(title, remark, width-2), Border.Of("╮"))}
	for _, line := range lines {
		box = append(box, Cat(Border.Of("│ "), line.Fit(width-BoxPadding), Border.Of(" │")))
	}
	return append(box, Cat(Border.Of("╰"), Rule(nil, nil, width-2), Border.Of("╯")))
}

// Overlay sets a box over the middle of a screen, which fades.
func Overlay(screen, box []Line, width int) []Line {
	top := max(0, (len(screen)-len(box))/3)
	lines := make([]Line, len(screen))
	for row, line := range screen {
		lines[row] = Border.Of(line.String())
		if row >= top && row-top < len(box) {
			left := max(0, (width-box[row-top].Width())/2)
			lines[row] = Cat(Space(left), box[row-top])
		}
	}
	return lines
}

// Fact is a label with its value.
type Fact struct {
	Label string
	Value Line
}

// Facts lines up values beside their labels, leaving out the empty ones.
func Facts(width int, facts ...Fact) []Line {
	labels := 0
	for _, fact := range facts {
		labels = max(labels, len(fact.Label)+2)
	}
	var lines []Line
	for _, fact := range facts {
		if fact.Value.Width() > 0 {
			lines = append(lines, Hang(Muted.Of(fact.Label).Fit(labels), fact.Value, width)...)
		}
	}
	return lines
}

// Grid lines up rows of cells under their headings. A heading that starts with ">" aligns its column to the right.
func Grid(headings []string, rows [][]Line) []Line {
	if len(rows) == 0 {
		return nil
	}
	header := make([]Line, len(headings))
	for i, heading := range headings {
		header[i] = Muted.Of(strings.TrimPrefix(heading, ">"))
	}
	rows = append([][]Line{header}, rows...)
	widths := make([]int, len(headings))
	for _, row := range rows {
		for i, cell := range row {
			widths[i] = max(widths[i], cell.Width())
		}
	}
	lines := make([]Line, len(rows))
	for r, row := range rows {
		cells := make([]Line, len(row))
		for i, cell := range row {
			switch {
			case strings.HasPrefix(headings[i], ">"):
				cell = cell.FitRight(widths[i])
			case i < len(row)-1:
				cell = cell.Fit(widths[i])
			}
			cells[i] = cell
		}
		lines[r] = Join(Space(2), cells...)
	}
	return lines
}
