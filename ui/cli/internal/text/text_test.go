package text

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func render(t *testing.T, style Style, draw func(*Page)) string {
	t.Helper()
	var out strings.Builder
	page := NewPage(&out, style)
	draw(page)
	if err := page.Flush(); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func TestTableAlignsAndDropsWhatItNeedNotShow(t *testing.T) {
	got := render(t, Style{}, func(p *Page) {
		table := NewTable(Right("ID"), Left("RACK"), Left("EMPTY"), Left("HIDDEN").If(false), Left("NOTE"))
		table.Row(Plain("1"), Plain("東京東"), Span{}, Plain("x"), Span{})
		table.Row(Plain("1003"), Plain("\x1b[2Jb"), Span{}, Plain("y"), Danger.Of("down"))
		p.Table(table)
	})
	want := "  ID  RACK    NOTE\n   1  東京東\n1003  b       down\n"
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestParagraphs(t *testing.T) {
	for name, test := range map[string]struct {
		style Style
		want  string
	}{
		"a pipe gets one line": {Style{}, "✗ one two three four five six\n"},
		"a terminal wraps":     {Style{Width: 24}, "✗ one two three four\n  five six\n"},
		"ASCII":                {Style{ASCII: true}, "x one two three four five six\n"},
		"colour":               {Style{Colour: true}, "\x1b[1;31m✗ \x1b[0mone two three four five six\n"},
	} {
		got := render(t, test.style, func(p *Page) { p.Item(Danger.Of("✗ "), Plain("one two three four five six")) })
		if got != test.want {
			t.Errorf("%s: got %q, want %q", name, got, test.want)
		}
	}
}

func TestBarIsFullOnlyAtTheEnd(t *testing.T) {
	for share, want := range map[float64]string{-1: "░░░░", 0.5: "██░░", 0.999: "███░", 1: "████", 7: "████"} {
		if got := Bar(share, 4); got != want {
			t.Errorf("Bar(%v) = %s, want %s", share, got, want)
		}
	}
}

func TestLiveRedrawsWithinTheTerminal(t *testing.T) {
	var out strings.Builder
	live := Live{Out: &out}
	sent := func(lines ...string) string {
		out.Reset()
		live.Draw(Style{Width: 6}, 3, func(p *Page) {
			for _, line := range lines {
				p.Line(Plain(line))
			}
		})
		return out.String()
	}
	if got, want := sent("abcdefgh", "b", "c"), "\rabcde\x1b[K\nb\x1b[K\n\x1b[J"; got != want {
		t.Errorf("first frame: got %q, want %q", got, want)
	}
	if got := sent("abcdefgh", "b", "c"); got != "" {
		t.Errorf("an unchanged frame sent %q", got)
	}
	if got, want := sent("z"), "\r\x1b[2Az\x1b[K\n\x1b[J"; got != want {
		t.Errorf("second frame: got %q, want %q", got, want)
	}
}

func TestACommandIsNotWrapped(t *testing.T) {
	const command = "ballast jobs resume 20261225-1634-e4ad -b kafka-1:9092"
	got := render(t, Style{Width: 24}, func(p *Page) { p.Item(Plain(""), Plain("To carry on: "+command)) })
	if want := "To carry on:\n" + command + "\n"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
