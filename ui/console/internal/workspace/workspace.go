// Package workspace is what one user has open on one cluster: the screens, a dialog and a notice. It keeps the view
// of the cluster that the screens are given up to date, and carries out the intents that they return.
package workspace

import (
	"cmp"
	"context"
	"time"

	tea "github.com/charmbracelet/bubbletea"

	"ballast/actions"
	"ballast/ui/console/internal/draw"
	"ballast/ui/console/internal/screen"
	"ballast/ui/console/internal/show"
)

// Options are a workspace's ways to the world outside.
type Options struct {
	Session   Session                    // nil on the start screen
	Fault     func(command string) error // nil unless it is a demo
	Clipboard func(text string) error    // nil if the terminal has none
	Target    actions.Target
	Pace      actions.Pace
	Files     bool
	Now       func() time.Time
}

// Workspace is what one user has open on one cluster. Only the console's own goroutine touches it.
type Workspace struct {
	Cluster *screen.Cluster
	Pages   Pages
	Dialog  screen.Dialog // nil unless one is open
	Notice  draw.Line     // stays until the next key, or for a while
	Typing  bool          // a filter or a command is being typed, so no dialog may open by itself

	ctx         context.Context
	options     Options
	jobs        *jobWatcher
	noticeUntil time.Time
	offered     string // the hint of the action that is off, and whose key gives a preview if it is pressed again
}

// New opens the Overview of a cluster that has yet to answer. Work in the background ends with the context.
func New(ctx context.Context, options Options) *Workspace {
	c := &screen.Cluster{Now: options.Now, Target: options.Target, Pace: options.Pace, Files: options.Files, Demo: options.Fault != nil}
	c.Jobs = screen.Jobs{Failures: map[string]error{}, Next: map[string][]actions.Advice{}}
	if s := options.Session; s != nil {
		c.Name, c.ReadOnly, c.Live = s.Name(), s.ReadOnly(), s.Live()
	}
	w := &Workspace{Cluster: c, Pages: Pages{cluster: c, views: map[Place]*Page{}}, ctx: ctx, options: options}
	w.jobs = &jobWatcher{workspace: w, watched: map[string]bool{}}
	return w
}

// Context ends when the console leaves the cluster.
func (w *Workspace) Context() context.Context { return w.ctx }

// Take shows a new poll.
func (w *Workspace) Take(reading screen.Reading) tea.Cmd {
	if w.Cluster.Reading = reading; !w.Cluster.Answered() {
		return nil
	}
	return tea.Batch(w.load(), w.jobs.read())
}

// Tick lets a notice lapse, and keeps the progress of a running job fresher than the polls.
func (w *Workspace) Tick() tea.Cmd {
	if w.Cluster.Now().After(w.noticeUntil) {
		w.Notice = nil
	}
	if len(w.jobs.watched) == 0 {
		return nil
	}
	return w.jobs.read()
}

// GoTo shows one of the views in Tabs.
func (w *Workspace) GoTo(to Place) tea.Cmd { return w.navigate(func() { w.Pages.goTo(to) }) }

func (w *Workspace) load() tea.Cmd {
	if page := w.Pages.Open(); page.Ready() {
		return w.Do(page.screen.Load(w.Cluster))
	}
	return nil
}

// navigate changes the open page. One out of sight keeps no rows, which would keep an old snapshot in memory.
func (w *Workspace) navigate(change func()) tea.Cmd {
	from := w.Pages.Open().Layout()
	if from.Rows != nil {
		from.Rows.Release()
	}
	change()
	switch topic := w.Pages.Open().Layout().Topic; topic {
	case from.Topic:
	case "":
		w.options.Session.Focus()
	default:
		w.options.Session.Focus(topic)
		w.options.Session.Refresh()
	}
	return w.load()
}

// Perform is the intent of an action, or a notice of why it is off.
func (w *Workspace) Perform(action screen.Action) screen.Intent {
	why, again := action.WhyOff(w.Cluster), w.offered == action.Hint
	previewable := action.Plans && action.Off == "" && w.Cluster.Answered()
	w.offered = ""
	if why == "" || previewable && again {
		return action.Do()
	}
	text := cmp.Or(action.Name, show.Capital(action.Hint)) + " is off: " + show.Sentence(why)
	if previewable {
		w.offered = action.Hint
		text += " Press " + action.Keys[0] + " again to see its plan only."
	}
	return screen.Say(draw.Warning, text)
}
