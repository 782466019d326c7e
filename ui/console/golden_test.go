package console

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/charmbracelet/x/ansi"
	"github.com/google/go-cmp/cmp"
	"github.com/muesli/termenv"

	"ballast/themes"
	"ballast/ui/console/internal/svg"
)

var (
	update   = flag.Bool("update", false, "rewrite the golden screens")
	pictures = flag.String("pictures", "", "write each golden screen into this directory as SVG, in each theme")
)

type scene struct {
	name    string
	cluster func() *standIn
	keys    string
}

func scenes() []scene {
	all := []scene{
		{"overview-draining", draining, ""},
		{"overview-outage", outage, ""},
		{"overview-unnamed-leaders", unnamedLeaders, ""},
		{"overview-failed-disk", failedDisk, ""},
		{"overview-dead-voter", deadVoter, ""},
		{"overview-throttled", throttled, ""},
		{"whatif-controller", deadVoter, ":whatif space 100 enter"},
		{"overview-blind", blind, "d"},
		{"overview-stale", silent, ""},
		{"brokers-blind", blind, "2"},
		{"disks", jbod, "2 right j"},
		{"disks-failed", jbod, "2 right"},
		{"disk", jbod, "2 right j enter"},
		{"overview-lost-quorum", lostQuorum, ""},
		{"finding", degraded, "7 enter"},
		{"job-log", draining, "6 l"},
		{"job-record", draining, "6 i"},
		{"sort", healthy, "2 o"},
		{"groups", consumed, ":groups enter"},
		{"groups-outage", consumedInOutage, ":groups enter"},
		{"group", consumed, ":groups enter enter"},
		{"overview-affects", consumedInOutage, ""},
		{"whatif-affects", consumed, ":whatif space 4,5 enter"},
		{"partition-readers", consumed, "5 /orders:0 enter enter"},
		{"topics-retention", consumed, "4 /retention>1d space cleanup=delete enter"},
		{"settings", healthy, "4 /orders enter i"},
		{"form", healthy, "2 j j j d"},
		{"form-redpanda", redpanda, "2 d"},
		{"job-redpanda", redpanda, "6 enter p"},
		{"plan", healthy, "2 j j j d enter"},
		{"confirm", healthy, "2 j j j d enter enter"},
		{"plan-refused", healthy, "4 s 9 enter"},
		{"plan-unclean", outage, "5 E enter"},
		{"confirm-unclean", outage, "5 E enter a enter"},
		{"job-running", draining, "6 enter"},
		{"job-stalled", degraded, "6 enter"},
		{"plan-changed", changing, "2 j j j d enter enter y"},
		{"moves", draining, "v"},
		{"quorum", quorumShort, ":quorum enter"},
		{"form-restart", quorumShort, "B"},
		{"plan-restart", healthy, "B tab right enter"},
		{"overview-rolling", rolling, ""},
		{"job-rolling", rolling, "6 enter"},
		{"resume", interrupted, ""},
		{"traffic", busy, ":traffic enter"},
		{"traffic-unmeasured", healthy, ":traffic enter"},
		{"whatif-busy", busy, ":whatif space 5 enter"},
		{"plan-busy", busy, "2 j j j d enter pgdown"},
		{"help", healthy, "?"},
		{"command", healthy, ":de"},
		{"start", func() *standIn { return nil }, ""},
	}
	for _, view := range [][2]string{
		{"overview", ""}, {"brokers", "2"}, {"broker", "2 enter"}, {"racks", "3"}, {"topics", "4"}, {"topic", "4 /orders enter enter"},
		{"partitions", "5"}, {"partition", "5 /orders:0 enter enter"}, {"jobs", "6"}, {"audit", "7"}, {"events", "8"}, {"whatif", "3 w"}, {"assess", "a"},
	} {
		all = append(all, scene{view[0] + "-healthy", healthy, view[1]}, scene{view[0] + "-degraded", degraded, view[1]})
	}
	return all
}

func (s scene) play(t *testing.T, options Options) *rig {
	options.Files = true
	options.Clusters = &Clusters{Profiles: func() ([]Profile, error) {
		return []Profile{{"prod-eu", "kafka-1.example:9092", true}, {"staging", "staging.example:9092", false}}, nil
	}}
	return newRig(t, s.cluster(), options).keys(s.keys)
}

// The screens are kept at the smallest size that must work. Pictures are also made at a large one.
func TestGoldenScreens(t *testing.T) {
	for _, s := range scenes() {
		t.Run(s.name, func(t *testing.T) {
			var got strings.Builder
			for line := range strings.SplitSeq(s.play(t, Options{}).text(), "\n") {
				got.WriteString(strings.TrimRight(line, " ") + "\n")
			}
			path := filepath.Join("testdata", s.name+".txt")
			if *update {
				writeFile(t, path, got.String())
			}
			want, err := os.ReadFile(path)
			if diff := cmp.Diff(string(want), got.String()); err != nil || diff != "" {
				t.Errorf("%v; if this is meant, run the tests with -update:\n%s", err, diff)
			}
			if *pictures != "" {
				for _, name := range []string{"dark", "high-contrast", "colour-blind"} {
					theme, err := themes.Load(name)
					if err != nil {
						t.Fatal(err)
					}
					s.photograph(t, theme, svg.Dark)
				}
				s.photograph(t, themes.Light(), svg.Light)
			}
		})
	}
}

func (s scene) photograph(t *testing.T, theme themes.Theme, terminal svg.Terminal) {
	r := s.play(t, Options{Theme: theme})
	for _, size := range [][2]int{{80, 24}, {160, 50}} {
		r.resize(size[0], size[1])
		writeFile(t, filepath.Join(*pictures, fmt.Sprintf("%s-%s-%d.svg", s.name, theme.Name, size[0])), svg.Render(r.View(), size[0], terminal))
	}
}

func writeFile(t *testing.T, path, text string) {
	if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
		t.Fatal(err)
	}
}

func TestEveryScreenFitsAnySize(t *testing.T) {
	for _, s := range scenes() {
		r := s.play(t, Options{})
		for _, width := range []int{1, 2, 3, 5, 9, 17, 33, 60, 80, 145, 300} {
			for _, height := range []int{1, 2, 4, 7, 8, 11, 24, 70} {
				r.resize(width, height)
				lines := strings.Split(r.View(), "\n")
				if len(lines) != height {
					t.Fatalf("%s at %dx%d has %d lines", s.name, width, height, len(lines))
				}
				for _, line := range lines {
					if ansi.StringWidth(line) > width {
						t.Fatalf("%s at %dx%d has too wide a line: %q", s.name, width, height, line)
					}
				}
			}
		}
	}
}

func TestPlainTerminalsGetTheSameScreens(t *testing.T) {
	for _, s := range scenes() {
		full := s.play(t, Options{}).text()
		if basic := s.play(t, Options{Renderer: renderer(termenv.ANSI)}); basic.text() != full || strings.Contains(basic.View(), "38;") {
			t.Errorf("%s in 16 colours:\n%q", s.name, basic.View())
		}
		plain := s.play(t, Options{Renderer: renderer(termenv.Ascii), ASCII: true}).View()
		plain = strings.NewReplacer("\x1b[7m", "", "\x1b[m", "").Replace(plain) // the text cursor
		if strings.ContainsFunc(plain, func(r rune) bool { return r > '~' || r == '\x1b' }) || strings.Count(plain, "?") != strings.Count(full, "?") {
			t.Errorf("%s has colour, or a symbol without a stand-in:\n%s", s.name, plain)
		}
	}
}
