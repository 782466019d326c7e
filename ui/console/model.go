package console

import (
	"cmp"
	"context"
	"io"
	"time"

	tea "github.com/charmbracelet/bubbletea"
	"github.com/charmbracelet/lipgloss"
	"github.com/charmbracelet/x/ansi"

	"ballast/actions"
	"ballast/themes"
	"ballast/ui/console/internal/screen"
	"ballast/ui/console/internal/task"
	"ballast/ui/console/internal/workspace"
)

// Model is one user's console. Program puts it on a terminal.
type Model struct {
	options  Options
	ownsJobs bool // they stop when the console does
	now      func() time.Time

	links     *links
	switcher  *switcher
	link      *link // to the cluster that is shown
	workspace *workspace.Workspace
	leave     context.CancelFunc // ends the workspace's work in the background

	colours       colours
	width, height int
	prompt        *prompt
	start         *startScreen // nil while a cluster is open
}

// New makes a console. Once its program has ended, call Close.
func New(options Options) *Model {
	if options.Renderer == nil {
		options.Renderer = lipgloss.DefaultRenderer()
	}
	m := &Model{options: options, now: time.Now, links: newLinks(), width: 80, height: 24}
	m.switcher, m.colours = &switcher{model: m, clusters: options.Clusters}, colours{options: &m.options}
	if options.Cluster != nil {
		m.enter(m.links.hold(newLink(options.Cluster)), options.Cluster)
	} else {
		m.enter(&link{close: func() {}}, &Cluster{})
		m.start = newStartScreen(m.switcher.menu(), m.quit)
	}
	return m
}

// Close ends the console's background work and closes its cluster. It may be called from any goroutine.
func (m *Model) Close() { m.links.closeAll() }

// enter opens a new workspace on a cluster.
func (m *Model) enter(l *link, c *Cluster) {
	options := workspace.Options{Session: l.source, Target: l.target, Pace: cmp.Or(c.Pace, actions.DefaultPace()), Files: m.options.Files, Now: m.now}
	if c.Faults != nil {
		options.Fault = c.Faults.Do
	}
	if terminal := m.options.Clipboard; terminal != nil {
		options.Clipboard = func(text string) error {
			_, err := io.WriteString(terminal, ansi.SetSystemClipboard(text))
			return err
		}
	}
	ctx, leave := context.WithCancel(m.links.ctx)
	m.link, m.workspace, m.leave, m.start, m.prompt = l, workspace.New(ctx, options), leave, nil, nil
	theme := m.options.Theme
	if theme.Auto() {
		var err error
		if theme, err = themes.Load(c.Theme); err != nil {
			m.workspace.Do(screen.Fail(err))
		}
	}
	m.colours.set(theme)
}

// Init starts following the cluster.
func (m *Model) Init() tea.Cmd { return tea.Batch(m.follow(), m.tick(), askBackground(m.options)) }

// follow waits for the next poll.
func (m *Model) follow() tea.Cmd {
	w, source := m.workspace, m.link.source
	if source == nil {
		return nil
	}
	return func() tea.Msg {
		reading, ok := source.Next(w.Context())
		if !ok {
			return nil
		}
		return task.Done(func() tea.Cmd {
			if w != m.workspace {
				return nil
			}
			return tea.Batch(w.Take(reading), m.follow())
		})
	}
}

// tick lets ages and progress advance between polls. A frame that has not changed costs the terminal nothing.
func (m *Model) tick() tea.Cmd {
	return func() tea.Msg {
		select {
		case <-m.links.ctx.Done():
			return nil
		case <-time.After(500 * time.Millisecond):
			return task.Done(func() tea.Cmd { return tea.Batch(m.workspace.Tick(), m.tick()) })
		}
	}
}

// Update takes a key, a new size, or the result of work in the background.
func (m *Model) Update(message tea.Msg) (tea.Model, tea.Cmd) {
	switch message := message.(type) {
	case tea.WindowSizeMsg:
		if message.Width > 0 && message.Height > 0 { // a terminal that does not know its size says zero
			const largest = 2000
			m.width, m.height = min(message.Width, largest), min(message.Height, largest)
		}
	case task.Done:
		return m, message()
	case tea.KeyMsg:
		return m, m.input(message)
	}
	return m, nil
}

// View is the whole screen.
func (m *Model) View() string {
	f := frame{workspace: m.workspace, start: m.start, prompt: m.prompt, width: m.width, height: m.height}
	return m.colours.painter.Paint(f.lines(), m.width)
}
