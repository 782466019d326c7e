package serve

import (
	"cmp"
	"context"
	"errors"
	"io"
	"slices"
	"strings"
	"sync"

	tea "github.com/charmbracelet/bubbletea"
	"github.com/charmbracelet/lipgloss"
	"github.com/charmbracelet/ssh"
	"github.com/muesli/termenv"

	"ballast/themes"
	"ballast/ui/console"
	"ballast/ui/session"
)

// terminal is a client's terminal.
type terminal struct {
	session ssh.Session
	pty     ssh.Pty
	resizes <-chan ssh.Window
}

// runConsole shows a console until its user quits or hangs up, or the context ends. It gets no files, other
// clusters or demo: those would be the server's.
func runConsole(ctx context.Context, t terminal, handle *session.Session, theme themes.Theme) error {
	ctx, hangUp := context.WithCancel(ctx)
	defer hangUp()
	env := environment(append(t.session.Environ(), "TERM="+t.pty.Term))
	out := &serialWriter{to: t.session}
	model := console.New(console.Options{
		Cluster:   &console.Cluster{Session: handle},
		Renderer:  newRenderer(out, env),
		Theme:     theme,
		ASCII:     themes.WantsASCII(env.Getenv),
		Clipboard: out,
	})
	defer model.Close()
	program := model.Program(out, tea.WithInput(input{t.session, hangUp}), tea.WithEnvironment(env))
	context.AfterFunc(ctx, program.Quit)
	go func() {
		// The first size is the terminal's own. The channel must be drained until the session closes it.
		for window := range t.resizes {
			program.Send(sizeOf(window))
		}
	}()
	_, err := program.Run()
	if errors.Is(err, tea.ErrInterrupted) {
		return nil
	}
	return err
}

// sizeOf bounds what a client claims, since frames are built in the server's memory. Without a real terminal it claims zero.
func sizeOf(window ssh.Window) tea.WindowSizeMsg {
	return tea.WindowSizeMsg{Width: min(cmp.Or(window.Width, 80), 1000), Height: min(cmp.Or(window.Height, 24), 500)}
}

// newRenderer judges colours by the client's variables alone. Asking its terminal would block until it answers.
func newRenderer(out io.Writer, env environment) *lipgloss.Renderer {
	renderer := lipgloss.NewRenderer(out, termenv.WithEnvironment(env), termenv.WithTTY(true))
	renderer.SetHasDarkBackground(true)
	return renderer
}

// environment is a client's variables, as NAME=VALUE. The last of a name counts.
type environment []string

func (e environment) Environ() []string { return e }

func (e environment) Getenv(name string) string {
	for _, pair := range slices.Backward(e) {
		if value, found := strings.CutPrefix(pair, name+"="); found {
			return value
		}
	}
	return ""
}

// input notices a closed channel, which Bubble Tea takes for a quiet keyboard. A shared connection outlives it.
type input struct {
	from   io.Reader
	closed func()
}

func (i input) Read(p []byte) (int, error) {
	n, err := i.from.Read(p)
	if err != nil {
		i.closed()
	}
	return n, err
}

// serialWriter keeps frames and clipboard sequences, which come from different goroutines, apart.
type serialWriter struct {
	mu sync.Mutex
	to io.Writer
}

func (w *serialWriter) Write(p []byte) (int, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.to.Write(p)
}
