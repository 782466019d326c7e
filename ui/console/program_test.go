package console

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	tea "github.com/charmbracelet/bubbletea"
	"github.com/charmbracelet/x/ansi"
)

// glass is a terminal that knows only how to go to a row, overwrite it, and erase the rest of it.
type glass struct {
	rows    [][]rune
	written int
}

var toRow = regexp.MustCompile(`\x1b\[(\d+);1H`)

func (g *glass) Write(data []byte) (int, error) {
	texts := toRow.Split(string(data), -1)[1:]
	for i, move := range toRow.FindAllStringSubmatch(string(data), -1) {
		number, _ := strconv.Atoi(move[1])
		row, text := &g.rows[number-1], []rune(ansi.Strip(texts[i]))
		copy(*row, text)
		if strings.HasSuffix(texts[i], ansi.EraseLineRight) {
			for column := min(len(text), len(*row)-1); column < len(*row); column++ {
				(*row)[column] = ' '
			}
		}
		g.written++
	}
	return len(data), nil
}

func TestTheTerminalFollowsTheFramesAndIsSentOnlyChanges(t *testing.T) {
	r, terminal := newRig(t, outage(), Options{}), &glass{}
	e := &eager{model: r.Model, terminal: terminal}
	rowsSentFor := func(message tea.Msg) int {
		t.Helper()
		terminal.written = 0
		_, next := e.Update(message)
		r.settle(next)
		top, want := ansi.Strip(e.View()), strings.Split(r.text(), "\n")
		if top != want[0] {
			t.Fatalf("after %v, Bubble Tea is given %q and not %q", message, top, want[0])
		}
		for i := 1; i < len(terminal.rows); i++ {
			if got := string(terminal.rows[i]); strings.TrimRight(got, " ") != strings.TrimRight(want[i], " ") {
				t.Fatalf("after %v, row %d is\n%s\nand not\n%s", message, i, got, want[i])
			}
		}
		return terminal.written
	}
	for _, size := range []tea.WindowSizeMsg{{Width: 120, Height: 40}, {Width: 120, Height: 24}, {Width: 80, Height: 24}} {
		terminal.rows = nil
		for range size.Height {
			terminal.rows = append(terminal.rows, slices.Repeat([]rune("#"), size.Width))
		}
		rowsSentFor(size)
		for key := range strings.FieldsSeq("2 enter esc ? esc 1 5 g") {
			rowsSentFor(keyOf(key))
		}
		before, sent := strings.Split(r.View(), "\n"), rowsSentFor(keyOf("j"))
		changed := 0
		for i, row := range strings.Split(r.View(), "\n") {
			if row != before[i] {
				changed++
			}
		}
		if sent != changed || changed == 0 {
			t.Errorf("moving the cursor changed %d rows and sent %d", changed, sent)
		}
		if sent := rowsSentFor(nil); sent != 0 {
			t.Errorf("an unchanged frame sent %d rows", sent)
		}
	}
}
