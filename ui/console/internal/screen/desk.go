// Package screen holds the console's screens, and the way from a form through a plan's preview to its progress.
// It shows what packages cluster, actions and job say, and holds no rule of its own.
package screen

import (
	"context"
	"time"

	tea "github.com/charmbracelet/bubbletea"

	"ballast/actions"
	"ballast/actions/job"
	"ballast/actions/job/progress"
	"ballast/cluster"
	"ballast/cluster/watch"
	"ballast/ui/console/internal/draw"
	"ballast/ui/console/internal/form"
	"ballast/ui/console/internal/keys"
)

// Session is the cluster that the screens show. Calls that take a context are made in the background.
type Session interface {
	Name() string
	ReadOnly() string // why, or ""
	Live() bool
	Refresh()
	Focus(topics ...string)
	Prepare(context.Context, actions.Request) (*actions.Plan, error)
	Start(context.Context, *actions.Plan) (jobID string, err error)
	Resume(ctx context.Context, jobID string) error
	Send(ctx context.Context, jobID string, order job.Order) error
	Undo(ctx context.Context, jobID string, kind actions.Kind) (actions.Request, error)
	Jobs(context.Context) ([]*job.Status, error)
}

// Reading is one poll, with what the journals and the progress meter said at the time.
type Reading struct {
	*watch.View
	History actions.History
	Moves   progress.Report
}

// Desk is what one user has open on one cluster. Only the console's own goroutine touches it.
type Desk struct {
	Ctx       context.Context // ends when the console leaves the cluster
	Session   Session         // nil on the start screen
	Fault     func(command string) error
	Pace      actions.Pace
	Flags     string // lead a command line to this cluster
	Files     bool
	Clipboard func(text string) error
	Now       func() time.Time

	Reading
	Dialog form.Dialog
	Notice Notice
	Typing bool // a filter or a command is being typed, so no dialog may open by itself

	jobs      jobList
	tab       int
	tabs      [len(Tabs)]*Page
	stack     []*Page // opened from the tab
	previewed string  // the operation whose key, if pressed again, previews it although it is off
}

// Notice is a message that stays until the next key, or for a while.
type Notice struct {
	Text  draw.Line
	Until time.Time
}

// Tabs names the main screens.
var Tabs = [...]string{"Overview", "Brokers", "Racks", "Topics", "Partitions", "Jobs", "Audit", "Events"}

// Tab is the position in Tabs of the screen from which the open page was reached.
func (d *Desk) Tab() int { return d.tab }

// Trail is the pages from the tab to the open one.
func (d *Desk) Trail() []*Page {
	if d.tabs[d.tab] == nil {
		d.tabs[d.tab] = d.newTab()
	}
	return append([]*Page{d.tabs[d.tab]}, d.stack...)
}

func (d *Desk) newTab() *Page {
	return [len(Tabs)]func() *Page{
		d.overviewPage, d.brokersPage, d.racksPage, d.topicsPage, d.partitionsPage, d.jobsPage, d.auditPage, d.eventsPage,
	}[d.tab]()
}

// Page is the open page.
func (d *Desk) Page() *Page {
	trail := d.Trail()
	return trail[len(trail)-1]
}

// Ready reports whether the open page has what it needs to be shown.
func (d *Desk) Ready() bool { return d.Page().Standalone || d.View != nil && d.Snapshot != nil }

// Take shows a new poll.
func (d *Desk) Take(reading Reading) tea.Cmd {
	d.Reading = reading
	if d.Snapshot == nil {
		return nil
	}
	return tea.Batch(d.load(), d.readJobs())
}

func (d *Desk) load() tea.Cmd {
	if page := d.Page(); d.Ready() && page.load != nil {
		return page.load()
	}
	return nil
}

// navigate changes the open page. One out of sight keeps no rows, which would keep an old snapshot in memory.
func (d *Desk) navigate(change func()) tea.Cmd {
	from := d.Page()
	if from.Rows != nil {
		from.Rows.Release()
	}
	change()
	switch topic := d.Page().topic; topic {
	case from.topic:
	case "":
		d.Session.Focus()
	default:
		d.Session.Focus(topic)
		d.Session.Refresh()
	}
	return d.load()
}

// GoTo shows one of the Tabs.
func (d *Desk) GoTo(tab int) tea.Cmd {
	return d.navigate(func() { d.tab, d.stack = (tab+len(Tabs))%len(Tabs), nil })
}

// Open shows a page on top of the open one.
func (d *Desk) Open(page *Page) tea.Cmd {
	return d.navigate(func() { d.stack = append(d.stack, page) })
}

// Back closes the open page.
func (d *Desk) Back() tea.Cmd {
	if len(d.stack) == 0 {
		return nil
	}
	return d.navigate(d.pop)
}

func (d *Desk) pop() {
	last := len(d.stack) - 1
	d.stack[last] = nil
	d.stack = d.stack[:last]
}

// replace puts a page in the place of another, unless the operator has left that one meanwhile.
func (d *Desk) replace(old, page *Page) tea.Cmd {
	if d.Page() != old {
		return nil
	}
	return d.navigate(func() { d.stack[len(d.stack)-1] = page })
}

// Ask opens a dialog.
func (d *Desk) Ask(dialog form.Dialog) tea.Cmd {
	d.Dialog = dialog
	return nil
}

// Say shows a message. The graver it is, the longer it stays.
func (d *Desk) Say(role draw.Role, text string) tea.Cmd {
	stay := 5 * time.Second
	if role == draw.Warning || role == draw.Danger {
		stay = time.Minute
	}
	d.Notice = Notice{sign(role, text), d.Now().Add(stay)}
	return nil
}

// Fail shows an error.
func (d *Desk) Fail(err error) tea.Cmd { return d.Say(draw.Danger, err.Error()) }

// Locked says why nothing may be changed now, or is "".
func (d *Desk) Locked() string {
	switch {
	case d.Session == nil:
		return "no cluster is open"
	case d.Session.ReadOnly() != "":
		return d.Session.ReadOnly()
	case d.View == nil || d.Snapshot == nil:
		return "the cluster has not answered yet"
	case d.Stale(d.Now()):
		return "what you see is " + d.age(d.Snapshot.TakenAt) + " old, and the cluster may have changed"
	}
	return ""
}

// Action is what a key does on a page.
type Action struct {
	keys.Binding
	Do  func() tea.Cmd
	Off string // why it cannot be done here, or ""
	// Plans marks an action that leads to a preview, which can be looked at even where it cannot be run.
	Plans  bool
	Hidden bool // from the hints
}

// WhyOff says why an action cannot be done now, or is "".
func (d *Desk) WhyOff(action Action) string {
	if action.Off == "" && action.Changes {
		return d.Locked()
	}
	return action.Off
}

// Perform does an action, or says why it is off.
func (d *Desk) Perform(action Action) tea.Cmd {
	why, again := d.WhyOff(action), d.previewed == action.Hint
	previewable := action.Plans && action.Off == "" && d.Ready()
	d.previewed = ""
	if why == "" || previewable && again {
		return action.Do()
	}
	text := capital(action.Hint) + " is off: " + sentence(why)
	if previewable {
		d.previewed = action.Hint
		text += " Press " + action.Keys[0] + " again to see its plan only."
	}
	return d.Say(draw.Warning, text)
}

// lacks is the reason why the cluster does not have a feature, or "".
func (d *Desk) lacks(feature cluster.Feature) string {
	if d.View == nil || d.Snapshot == nil {
		return ""
	}
	return d.Snapshot.Lacks[feature]
}
