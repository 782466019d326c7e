package console

import (
	"io"
	"os"
	"runtime"
	"strings"

	tea "github.com/charmbracelet/bubbletea"
	"github.com/charmbracelet/x/ansi"
)

// Program makes the Bubble Tea program that shows the console on a terminal. Signals are left to the caller.
func (m *Model) Program(terminal io.Writer, options ...tea.ProgramOption) *tea.Program {
	// On a host with few cores, a poll and the collector take all of Go's threads, and a key waits up to 10 ms at each
	// hand-over. With threads to spare the kernel decides, and it prefers the one that has just woken.
	const threads = 8
	if os.Getenv("GOMAXPROCS") == "" && runtime.GOMAXPROCS(0) < threads {
		runtime.GOMAXPROCS(threads)
	}
	always := []tea.ProgramOption{tea.WithOutput(terminal), tea.WithAltScreen(), tea.WithoutSignalHandler()}
	return tea.NewProgram(&eager{model: m, terminal: terminal}, append(always, options...)...)
}

// eager writes a frame as soon as it is made. Bubble Tea would keep it for its next tick, which comes late while a
// large cluster is polled. Bubble Tea still owns the terminal's modes, and the top line, which it would otherwise blank.
type eager struct {
	model    *Model
	terminal io.Writer
	shown    []string // the lines below the top one
}

func (e *eager) Init() tea.Cmd { return e.model.Init() }

func (e *eager) Update(message tea.Msg) (tea.Model, tea.Cmd) {
	if _, resized := message.(tea.WindowSizeMsg); resized {
		e.shown = nil // the terminal has cut or reflowed them
	}
	_, next := e.model.Update(message)
	return e, next
}

func (e *eager) View() string {
	lines := strings.Split(e.model.View(), "\n")
	var changes []byte
	for i, line := range lines[1:] {
		if i < len(e.shown) && e.shown[i] == line {
			continue
		}
		changes = append(append(changes, ansi.CursorPosition(1, i+2)...), line...)
		if ansi.StringWidth(line) < e.model.width { // after a full line, erasing would take its last cell
			changes = append(changes, ansi.EraseLineRight...)
		}
	}
	if e.shown = lines[1:]; len(changes) > 0 {
		_, _ = e.terminal.Write(changes) // a terminal that is gone ends the program by its hang-up
	}
	return lines[0]
}
