package table

import (
	"cmp"
	"flag"
	"slices"
	"strconv"
	"testing"

	tea "github.com/charmbracelet/bubbletea"
	"pgregory.net/rapid"

	"ballast/ui/console/internal/draw"
	"ballast/ui/console/internal/task"
)

func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "1")
	m.Run()
}

func TestSortIsStableAndPutsTheUnknownLast(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		values := rapid.SliceOf(rapid.OneOf(rapid.Int64Range(-1<<60, 1<<60), rapid.Int64Range(-2, 2), rapid.Just(Unknown))).Draw(t, "values")
		reversed := rapid.Bool().Draw(t, "reversed")
		want := positions(len(values))
		slices.SortStableFunc(want, func(a, b int) int {
			if reversed || values[a] == Unknown || values[b] == Unknown {
				a, b = b, a
			}
			return cmp.Compare(values[a], values[b])
		})
		column := Column[int]{Number: func(at int) int64 { return values[at] }}
		if got := column.sorted(positions(len(values)), reversed); !slices.Equal(got, want) {
			t.Fatalf("got %v, want %v", got, want)
		}
	})
}

func TestKeysWorkWhileALargeTableLoads(t *testing.T) {
	formatted := 0
	rows := New(Spec[int, int]{Key: func(n int) int { return n }, Columns: []Column[int]{{Cell: func(n int) draw.Line {
		formatted++
		return draw.Text.Of(strconv.Itoa(n))
	}}}})
	finish := func(cmd tea.Cmd) { cmd().(task.Done)() }
	finish(rows.Load(task.Heavy, func() []int { return positions(task.Heavy) }))
	loading := rows.Load(task.Heavy, func() []int { return append([]int{-2, -1}, positions(task.Heavy)...) })
	rows.Press(tea.KeyMsg{Type: tea.KeyDown})
	finish(loading)
	if current, _ := rows.Current(); current != 1 {
		t.Errorf("the cursor is on %d", current)
	}
	if rows.Draw(80, 11); formatted != 10 {
		t.Errorf("%d rows were formatted for 10 in view", formatted)
	}
}
