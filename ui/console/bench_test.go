package console

import (
	"context"
	"io"
	"slices"
	"sync"
	"testing"
	"time"

	tea "github.com/charmbracelet/bubbletea"

	"ballast/cluster/synthetic"
	"ballast/ui/console/internal/screen"
)

var large = sync.OnceValue(func() screen.Reading {
	s := withStopped(synthetic.AddTraffic(synthetic.AddDisks(synthetic.Large.Build(1), 1, 0.7, 1, 1, 1, 1), 1), 17)
	s.TakenAt = now
	return readingOf(s)
})

// polling publishes the same reading again and again, and the console has to take each as new.
type polling struct {
	*standIn
	every time.Duration
}

func (p polling) Next(ctx context.Context) (screen.Reading, bool) {
	select {
	case <-ctx.Done():
		return screen.Reading{}, false
	case <-time.After(p.every):
		return large(), true
	}
}

// frames tells when the terminal is written to.
type frames chan struct{}

func (f frames) Write(data []byte) (int, error) {
	select {
	case f <- struct{}{}:
	default:
	}
	return len(data), nil
}

// stopwatch is a console that times its own work on each key: the Update, and the View that follows it.
type stopwatch struct {
	*Model
	pressed time.Time
	took    chan time.Duration
}

func (s *stopwatch) Update(message tea.Msg) (tea.Model, tea.Cmd) {
	if _, key := message.(tea.KeyMsg); key {
		s.pressed = time.Now()
	}
	_, cmd := s.Model.Update(message)
	return s, cmd
}

func (s *stopwatch) View() string {
	view := s.Model.View()
	if !s.pressed.IsZero() {
		s.took <- time.Since(s.pressed)
		s.pressed = time.Time{}
	}
	return view
}

// timeKeys moves the cursor on each of several screens, at 200,000 partitions and 160x50, and reports the percentiles.
// start makes the program, and the function that presses one key and times it.
func timeKeys(b *testing.B, start func(*Model) (*tea.Program, func(tea.KeyMsg) time.Duration)) {
	for _, c := range []struct {
		name, keys string
		every      time.Duration
	}{
		{"partitions", "5", time.Hour}, {"partitions-refreshing", "5", 20 * time.Millisecond},
		{"traffic-refreshing", ":traffic enter", 20 * time.Millisecond}, {"disks-refreshing", ":disks enter", 20 * time.Millisecond},
		{"topics-refreshing", "4", 20 * time.Millisecond}, {"brokers-refreshing", "2", 20 * time.Millisecond},
	} {
		b.Run(c.name, func(b *testing.B) {
			r := newRig(b, &standIn{reading: large()}, Options{})
			r.resize(160, 50)
			r.keys(c.keys).link.source = polling{r.cluster, c.every}
			program, press := start(r.Model)
			go func() { _, _ = program.Run() }()
			defer program.Wait()
			defer program.Quit()
			time.Sleep(200 * time.Millisecond)
			var waits []time.Duration
			for b.Loop() {
				time.Sleep(time.Duration(len(waits)%9) * time.Millisecond) // keys come at any moment between two frames
				waits = append(waits, press(keyOf([]string{"pgdown", "j", "k", "pgup"}[len(waits)%4])))
			}
			slices.Sort(waits)
			b.ReportMetric(waits[len(waits)/2].Seconds()*1000, "p50-ms")
			b.ReportMetric(waits[len(waits)*99/100].Seconds()*1000, "p99-ms")
		})
	}
}

// BenchmarkUpdateAndView times the console's own work on a key. The target is 16 ms at p99.
func BenchmarkUpdateAndView(b *testing.B) {
	timeKeys(b, func(m *Model) (*tea.Program, func(tea.KeyMsg) time.Duration) {
		timed := &stopwatch{Model: m, took: make(chan time.Duration, 1)}
		program := tea.NewProgram(timed, tea.WithInput(nil), tea.WithOutput(io.Discard), tea.WithFPS(frameRate), tea.WithoutSignalHandler())
		return program, func(key tea.KeyMsg) time.Duration {
			program.Send(key)
			return <-timed.took
		}
	})
}

// BenchmarkKeyToTerminal times a key from its arrival until the renderer writes its frame. The target is 50 ms at p99.
// The clock stands still and every poll is the same, so only a key changes the frame.
func BenchmarkKeyToTerminal(b *testing.B) {
	timeKeys(b, func(m *Model) (*tea.Program, func(tea.KeyMsg) time.Duration) {
		written := make(frames, 1)
		program := m.Program(written, tea.WithInput(nil))
		return program, func(key tea.KeyMsg) time.Duration {
			select {
			case <-written:
			default:
			}
			pressed := time.Now()
			program.Send(key)
			<-written
			return time.Since(pressed)
		}
	})
}

func largeTable(b *testing.B) *rig {
	r := newRig(b, &standIn{reading: large()}, Options{Clipboard: io.Discard})
	r.resize(160, 50)
	return r.keys("5")
}

func BenchmarkFilter(b *testing.B) {
	for _, filter := range []string{"topic", "under-replicated", "replicas=17", "leader=3", "racks=a", "size>1GiB", "size=gib", "written>100KiB/s"} {
		b.Run(filter, func(b *testing.B) {
			r := largeTable(b)
			for b.Loop() {
				r.settle(r.workspace.Pages.Open().Layout().Rows.SetFilter(filter))
				r.View()
				r.settle(r.workspace.Pages.Open().Layout().Rows.SetFilter(""))
			}
		})
	}
}

func BenchmarkSort(b *testing.B) {
	r := largeTable(b)
	rows := r.workspace.Pages.Open().Layout().Rows
	for column, title := range rows.Titles() {
		r.settle(rows.SortBy(column))
		b.Run(title, func(b *testing.B) {
			for b.Loop() {
				r.keys("O")
			}
		})
	}
}
