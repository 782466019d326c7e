// Command screenshot makes the README's picture: the console on a demo cluster, halfway through a decommission.
//
//	go run ./ui/console/internal/screenshot docs/console.svg
package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"regexp"
	"sync/atomic"
	"time"

	tea "github.com/charmbracelet/bubbletea"
	"github.com/charmbracelet/lipgloss"
	"github.com/charmbracelet/x/ansi"
	"github.com/muesli/termenv"

	"ballast/actions"
	"ballast/cluster/profile"
	"ballast/ui/console"
	"ballast/ui/console/internal/svg"
	"ballast/ui/demo"
	"ballast/ui/session"
)

const columns, rows = 120, 34

// script is keys to press, each with what the screen shows once they have worked.
var script = []struct{ keys, until string }{
	{"", `▁{20}`}, // the charts have begun to fill
	{":decommission 4\r\r", "Ready"},
	{"\ry", `running[\s\S]* [5-7]\d%\s*\n.* left`},
	{"1", "Latest events"},
}

func main() {
	if err := run(os.Args[1:]); err != nil {
		fmt.Fprintln(os.Stderr, "screenshot:", err)
		os.Exit(1)
	}
}

func run(args []string) error {
	if len(args) != 1 {
		return errors.New("name the SVG file to write")
	}
	journals, err := os.MkdirTemp("", "ballast-screenshot")
	if err != nil {
		return err
	}
	defer os.RemoveAll(journals)
	cluster, err := demo.Start(demo.Options{})
	if err != nil {
		return err
	}
	defer cluster.Close()
	s, err := session.Open(profile.Plaintext(cluster.Name(), cluster.Bootstrap()...), session.Options{StateDir: journals, Interval: 500 * time.Millisecond})
	if err != nil {
		return err
	}
	pace := actions.DefaultPace()
	pace.Throttle = cluster.Throttle()
	frame, err := shoot(&console.Cluster{Session: s.As("operator"), Faults: cluster, Pace: pace, Close: s.Close})
	if err != nil {
		return err
	}
	return os.WriteFile(args[0], []byte(svg.Render(frame, columns, svg.Dark)), 0o644)
}

// camera keeps the console's latest frame.
type camera struct {
	*console.Model
	frame atomic.Pointer[string]
}

func (c *camera) Update(message tea.Msg) (tea.Model, tea.Cmd) {
	_, cmd := c.Model.Update(message)
	c.frame.Store(new(c.View()))
	return c, cmd
}

func shoot(cluster *console.Cluster) (frame string, err error) {
	renderer := lipgloss.NewRenderer(io.Discard)
	renderer.SetColorProfile(termenv.TrueColor)
	c := &camera{Model: console.New(console.Options{Cluster: cluster, Renderer: renderer})}
	defer c.Close()
	c.Update(tea.WindowSizeMsg{Width: columns, Height: rows})
	input, keyboard := io.Pipe()
	program := tea.NewProgram(c, tea.WithInput(input), tea.WithOutput(io.Discard))
	go program.Run() //nolint:errcheck // if it fails, the wait for a screen does
	defer program.Quit()
	for _, step := range script {
		if step.keys != "" {
			_, _ = io.WriteString(keyboard, step.keys)
		}
		deadline, wanted := time.Now().Add(2*time.Minute), regexp.MustCompile(step.until)
		for frame = ""; !wanted.MatchString(ansi.Strip(frame)); frame = *c.frame.Load() {
			if time.Now().After(deadline) {
				return "", fmt.Errorf("the console never showed %q:\n%s", step.until, ansi.Strip(frame))
			}
			time.Sleep(50 * time.Millisecond)
		}
	}
	return frame, nil
}
