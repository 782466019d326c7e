package console

import (
	"context"
	"errors"
	"io"
	"strings"
	"testing"
	"time"

	tea "github.com/charmbracelet/bubbletea"
	"github.com/charmbracelet/lipgloss"
	"github.com/charmbracelet/x/ansi"
	"github.com/muesli/termenv"

	"ballast/actions"
	"ballast/actions/job"
	"ballast/ui/console/internal/screen"
	"ballast/ui/console/internal/workspace"
)

// standIn is a cluster that plans for real and records what it is told to do.
type standIn struct {
	reading  screen.Reading
	jobs     []*job.Status
	readOnly string
	next     []actions.Advice // replaces that of every plan
	target   actions.Target

	startErr error // what Start answers
	jobErr   error // what a job that was started or resumed stops with
	jobsErr  error

	focus   []string
	started []*actions.Plan
	resumed []string
	orders  []job.Order
}

func (s *standIn) Name() string                                { return "prod-eu" }
func (s *standIn) ReadOnly() string                            { return s.readOnly }
func (s *standIn) Live() bool                                  { return true }
func (s *standIn) Refresh()                                    {}
func (s *standIn) Focus(topics ...string)                      { s.focus = topics }
func (s *standIn) Jobs(context.Context) ([]*job.Status, error) { return s.jobs, s.jobsErr }
func (s *standIn) Driving() []*job.Status                      { return s.jobs }
func (s *standIn) Next(context.Context) (screen.Reading, bool) { return screen.Reading{}, false }

func (s *standIn) Prepare(_ context.Context, r actions.Request) (*actions.Plan, error) {
	plan, err := actions.Prepare(s.reading.Snapshot, s.reading.History, r)
	if err == nil && s.next != nil {
		plan.Next = s.next
	}
	return plan, err
}

func (s *standIn) Start(_ context.Context, plan *actions.Plan) (workspace.Job, error) {
	if s.startErr != nil {
		return nil, s.startErr
	}
	s.started = append(s.started, plan)
	return endedJob{"new", s.jobErr}, nil
}

func (s *standIn) Recheck(ctx context.Context, saved *actions.SavedPlan) (*actions.Plan, error) {
	return s.Prepare(ctx, saved.Plan.Request)
}

func (s *standIn) Record(context.Context, string) (*job.Record, error) {
	return &job.Record{
		Checks: []actions.Check{{Verdict: actions.Pass, Summary: "5 brokers remain to take the replicas."}},
		Steps:  []string{"Cordon broker 4 against new replicas", "Reassign 21 partitions"},
	}, nil
}

func (s *standIn) Resume(_ context.Context, id string, _ bool) (workspace.Job, error) {
	s.resumed = append(s.resumed, id)
	return endedJob{id, s.jobErr}, nil
}

// endedJob is a job that the session no longer drives, so that a test need not wait for it.
type endedJob struct {
	id  string
	err error
}

func (j endedJob) ID() string { return j.id }
func (j endedJob) Err() error { return j.err }

func (endedJob) Done() <-chan struct{} {
	done := make(chan struct{})
	close(done)
	return done
}

func (s *standIn) Send(_ context.Context, _ string, order job.Order) error {
	s.orders = append(s.orders, order)
	return nil
}

func (s *standIn) Undo(context.Context, string, actions.Kind) (actions.Request, error) {
	return actions.Request{}, errors.New("the stand-in keeps no journal")
}

// rig is a console whose background work is done at once, so that a test never waits.
type rig struct {
	*Model
	t       testing.TB
	cluster *standIn
	clock   time.Time
	quitted bool
}

func renderer(profile termenv.Profile) *lipgloss.Renderer {
	r := lipgloss.NewRenderer(io.Discard)
	r.SetColorProfile(profile)
	return r
}

func newRig(t testing.TB, cluster *standIn, options Options) *rig {
	if options.Renderer == nil {
		options.Renderer = renderer(termenv.TrueColor)
	}
	r := &rig{Model: New(options), t: t, cluster: cluster, clock: now}
	t.Cleanup(r.Close)
	if cluster != nil {
		r.open(cluster, &Cluster{})
	}
	return r
}

// open shows a stand-in as the given cluster.
func (r *rig) open(source *standIn, c *Cluster) {
	r.cluster, r.now = source, func() time.Time { return r.clock }
	r.enter(&link{source: source, target: source.target, close: func() {}}, c)
	r.poll(source.reading)
}

func (r *rig) poll(reading screen.Reading) {
	r.cluster.reading = reading
	r.settle(r.workspace.Take(reading))
}

func (r *rig) settle(cmd tea.Cmd) {
	if cmd == nil {
		return
	}
	switch message := cmd().(type) {
	case tea.BatchMsg:
		for _, cmd := range message {
			r.settle(cmd)
		}
	case tea.QuitMsg:
		r.quitted = true
	default:
		r.send(message)
	}
}

func (r *rig) send(message tea.Msg) {
	_, cmd := r.Update(message)
	r.settle(cmd)
}

func (r *rig) resize(width, height int) { r.send(tea.WindowSizeMsg{Width: width, Height: height}) }

var keyTypes = func() map[string]tea.KeyType {
	types := map[string]tea.KeyType{"space": tea.KeySpace}
	for t := tea.KeyF20; t <= tea.KeyBackspace; t++ {
		types[t.String()] = t
	}
	delete(types, "runes")
	return types
}()

// keyOf is a named key such as "enter", or else text.
func keyOf(word string) tea.KeyMsg {
	if t, named := keyTypes[word]; named && t == tea.KeySpace {
		return tea.KeyMsg{Type: t, Runes: []rune(" ")}
	} else if named {
		return tea.KeyMsg{Type: t}
	}
	return tea.KeyMsg{Type: tea.KeyRunes, Runes: []rune(word)}
}

// keys presses keys, and draws after each as a program would.
func (r *rig) keys(script string) *rig {
	for word := range strings.FieldsSeq(script) {
		r.View()
		r.send(keyOf(word))
	}
	return r
}

func (r *rig) text() string { return ansi.Strip(r.View()) }

func (r *rig) shows(wanted ...string) *rig {
	r.t.Helper()
	for _, text := range wanted {
		if !strings.Contains(strings.Join(strings.Fields(r.text()), " "), text) {
			r.t.Fatalf("the screen lacks %q:\n%s", text, r.text())
		}
	}
	return r
}

func (r *rig) lacks(unwanted string) *rig {
	r.t.Helper()
	if strings.Contains(r.text(), unwanted) {
		r.t.Fatalf("the screen shows %q:\n%s", unwanted, r.text())
	}
	return r
}
