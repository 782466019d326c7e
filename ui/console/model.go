package console

import (
	"cmp"
	"context"
	"io"
	"sync"
	"time"

	tea "github.com/charmbracelet/bubbletea"
	"github.com/charmbracelet/lipgloss"
	"github.com/charmbracelet/x/ansi"

	"ballast/actions"
	"ballast/themes"
	"ballast/ui/console/internal/draw"
	"ballast/ui/console/internal/screen"
	"ballast/ui/console/internal/task"
)

// Model is one user's console. Program puts it on a terminal.
type Model struct {
	options  Options
	ownsJobs bool // they stop when the console does
	now      func() time.Time

	ctx   context.Context
	end   context.CancelFunc
	link  *link
	desk  *screen.Desk
	leave context.CancelFunc // ends what is under way for the desk
	// held guards the links that are open, for Close may come from another goroutine.
	held    sync.Mutex
	links   map[*link]bool
	opening string // the cluster being opened, or ""

	painter       *draw.Painter
	theme         themes.Theme // zero while it follows the background
	background    background
	width, height int
	prompt        *prompt
	start         *startScreen // nil while a cluster is open
}

// New makes a console. Once its program has ended, call Close.
func New(options Options) *Model {
	if options.Renderer == nil {
		options.Renderer = lipgloss.DefaultRenderer()
	}
	m := &Model{options: options, now: time.Now, links: map[*link]bool{}, width: 80, height: 24}
	m.ctx, m.end = context.WithCancel(context.Background())
	if options.Cluster != nil {
		m.enter(m.hold(newLink(options.Cluster)), options.Cluster)
	} else {
		m.enter(&link{close: func() {}}, &Cluster{})
		m.start = m.newStartScreen()
	}
	return m
}

// Close ends the console's background work and closes its cluster. It may be called from any goroutine.
func (m *Model) Close() {
	m.held.Lock()
	defer m.held.Unlock()
	m.end()
	for l := range m.links {
		l.close()
	}
	clear(m.links)
}

// hold has Close close a link, or closes it now if that is past.
func (m *Model) hold(l *link) *link {
	m.held.Lock()
	defer m.held.Unlock()
	if m.links[l] = true; m.ctx.Err() != nil {
		l.close()
	}
	return l
}

func (m *Model) release(l *link) {
	l.close()
	m.held.Lock()
	defer m.held.Unlock()
	delete(m.links, l)
}

// enter clears the desk for a cluster.
func (m *Model) enter(l *link, c *Cluster) {
	ctx, leave := context.WithCancel(m.ctx)
	m.link, m.leave, m.start, m.prompt = l, leave, nil, nil
	m.desk = &screen.Desk{Ctx: ctx, Session: l.source, Pace: cmp.Or(c.Pace, actions.DefaultPace()), Flags: c.Flags, Files: m.options.Files, Now: m.now}
	if c.Faults != nil {
		m.desk.Fault = c.Faults.Do
	}
	if terminal := m.options.Clipboard; terminal != nil {
		m.desk.Clipboard = func(text string) error {
			_, err := io.WriteString(terminal, ansi.SetSystemClipboard(text))
			return err
		}
	}
	theme := m.options.Theme
	if theme.Auto() {
		var err error
		if theme, err = themes.Load(c.Theme); err != nil {
			m.desk.Fail(err)
		}
	}
	m.setTheme(theme)
}

func (m *Model) setTheme(theme themes.Theme) {
	if m.theme = theme; theme.Auto() && m.background.light {
		theme = themes.Light()
	} else if theme.Auto() {
		theme = themes.Dark()
	}
	m.painter = draw.NewPainter(m.options.Renderer, theme, m.options.ASCII)
}

// Init starts following the cluster.
func (m *Model) Init() tea.Cmd { return tea.Batch(m.follow(), m.tick(), m.askBackground()) }

// follow waits for the next poll.
func (m *Model) follow() tea.Cmd {
	desk, source := m.desk, m.link.source
	if source == nil {
		return nil
	}
	return func() tea.Msg {
		reading, ok := source.Next(desk.Ctx)
		if !ok {
			return nil
		}
		return task.Done(func() tea.Cmd {
			if desk != m.desk {
				return nil
			}
			return tea.Batch(desk.Take(reading), m.follow())
		})
	}
}

// tick lets ages and progress advance between polls. A frame that has not changed costs the terminal nothing.
func (m *Model) tick() tea.Cmd {
	return func() tea.Msg {
		select {
		case <-m.ctx.Done():
			return nil
		case <-time.After(500 * time.Millisecond):
			return task.Done(func() tea.Cmd { return tea.Batch(m.desk.Tick(), m.tick()) })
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
func (m *Model) View() string { return m.painter.Paint(m.frame(), m.width) }
