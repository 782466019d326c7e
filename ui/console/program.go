package console

import (
	"context"
	"io"
	"os"
	"time"

	tea "github.com/charmbracelet/bubbletea"
	"golang.org/x/term"
)

// frameRate is the highest that Bubble Tea allows. A frame waits for its next tick, so this bounds the delay of a key.
const frameRate = 120

// Program makes the Bubble Tea program that shows the console on a terminal. Signals are left to the caller.
func (m *Model) Program(terminal io.Writer, options ...tea.ProgramOption) *tea.Program {
	always := []tea.ProgramOption{tea.WithOutput(terminal), tea.WithAltScreen(), tea.WithFPS(frameRate), tea.WithoutSignalHandler()}
	return tea.NewProgram(m, append(always, options...)...)
}

// watchTerminal calls closed once the terminal has closed. No SIGHUP comes if it is not the process's controlling
// terminal, or if a parent keeps the signal to itself, and Bubble Tea takes the end of input for a quiet keyboard.
func watchTerminal(ctx context.Context, terminal *os.File, closed func()) {
	fd := int(terminal.Fd())
	if !term.IsTerminal(fd) {
		return
	}
	go func() {
		ticker := time.NewTicker(250 * time.Millisecond)
		defer ticker.Stop()
		for term.IsTerminal(fd) {
			select {
			case <-ctx.Done():
				return
			case <-ticker.C:
			}
		}
		closed()
	}()
}
