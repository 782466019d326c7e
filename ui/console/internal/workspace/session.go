package workspace

import (
	"context"
	"errors"

	tea "github.com/charmbracelet/bubbletea"

	"ballast/actions"
	"ballast/actions/job"
	"ballast/ui/console/internal/draw"
	"ballast/ui/console/internal/screen"
	"ballast/ui/console/internal/screen/change"
	"ballast/ui/console/internal/screen/jobs"
	"ballast/ui/console/internal/show"
	"ballast/ui/console/internal/task"
	"ballast/ui/session"
)

// Session is the cluster behind a workspace. Calls that take a context are made in the background.
type Session interface {
	Name() string
	ReadOnly() string // why, or ""
	Live() bool
	Refresh()
	Focus(topics ...string)
	Prepare(context.Context, actions.Request) (*actions.Plan, error)
	Start(context.Context, *actions.Plan) (Job, error)
	Recheck(context.Context, *actions.SavedPlan) (*actions.Plan, error)
	Resume(ctx context.Context, jobID string, withoutLock bool) (Job, error)
	Record(ctx context.Context, jobID string) (*job.Record, error)
	Send(ctx context.Context, jobID string, order job.Order) error
	Undo(ctx context.Context, jobID string, kind actions.Kind) (actions.Request, error)
	Jobs(context.Context) ([]*job.Status, error)
}

// Job is a job that a session has started or resumed.
type Job interface {
	ID() string
	Done() <-chan struct{} // closed once the session no longer drives it
	Err() error
}

func (w *Workspace) prepare(intent screen.Prepare) tea.Cmd {
	return task.Try(
		func() (*actions.Plan, error) { return w.options.Session.Prepare(w.ctx, intent.Request) },
		func(plan *actions.Plan, err error) tea.Cmd { return w.Do(intent.Then(plan, err)) })
}

func (w *Workspace) recheck(intent screen.Recheck) tea.Cmd {
	return task.Try(func() (*actions.Plan, error) { return w.options.Session.Recheck(w.ctx, intent.Saved) }, func(plan *actions.Plan, err error) tea.Cmd {
		if changed, ok := errors.AsType[*session.PlanChangedError](err); ok {
			return w.Do(intent.Then(changed.Plan, changed.Changes, nil))
		}
		return w.Do(intent.Then(plan, nil, err))
	})
}

func (w *Workspace) start(intent screen.Start) tea.Cmd {
	// The cluster may have gone silent while the question was open.
	if why := w.Cluster.Locked(); why != "" {
		return w.Do(intent.Failed(errors.New(why)))
	}
	return task.Try(func() (Job, error) { return w.options.Session.Start(w.ctx, intent.Plan) }, func(started Job, err error) tea.Cmd {
		if changed, ok := errors.AsType[*session.PlanChangedError](err); ok && w.Pages.Open().Shows(intent.Preview) {
			return w.Do(intent.Changed(changed.Plan, changed.Changes))
		} else if err != nil {
			return w.Do(intent.Failed(err))
		}
		w.Cluster.Jobs.Next[started.ID()] = intent.Plan.Next
		var next screen.Intent = screen.Replace{Old: intent.Preview, New: jobs.Progress(started.ID())}
		if trail := w.Pages.Trail(); w.Pages.Open().Shows(intent.Preview) && trail[len(trail)-2].Layout().Job == started.ID() {
			next = screen.Pop{} // a cancel goes on in the job that it ends
		}
		return tea.Batch(w.Do(next), w.jobs.follow(started))
	})
}

func (w *Workspace) resume(intent screen.Resume) tea.Cmd {
	if refusal := w.refuseOrders(); refusal != nil {
		return w.Do(refusal)
	}
	resuming := try(w, func() (Job, error) { return w.options.Session.Resume(w.ctx, intent.Job, intent.WithoutLock) }, func(resumed Job) screen.Intent {
		return screen.Several{screen.Say(draw.OK, "The job is resumed."), screen.Background(w.jobs.follow(resumed))}
	})
	if w.Pages.Open().Layout().Job == intent.Job {
		return resuming
	}
	return tea.Batch(resuming, w.Do(screen.Open(jobs.Progress(intent.Job))))
}

func (w *Workspace) order(intent screen.Order) tea.Cmd {
	if refusal := w.refuseOrders(); refusal != nil {
		return w.Do(refusal)
	}
	return try(w, func() (string, error) { return intent.Done, w.options.Session.Send(w.ctx, intent.Job, intent.Order) }, func(done string) screen.Intent {
		return screen.Several{screen.Say(draw.OK, done), screen.Background(w.jobs.read())}
	})
}

// refuseOrders says why no job may be steered now, or is nil.
func (w *Workspace) refuseOrders() screen.Intent {
	if why := w.Cluster.Locked(); why != "" {
		return screen.Say(draw.Warning, "Nothing was sent: "+show.Sentence(why))
	}
	return nil
}

func (w *Workspace) undo(intent screen.Undo) tea.Cmd {
	from := w.Pages.Open()
	return try(w, func() (actions.Request, error) { return w.options.Session.Undo(w.ctx, intent.Job, intent.Kind) }, func(request actions.Request) screen.Intent {
		if w.Pages.Open() != from {
			return nil
		}
		return change.Preview(request, nil)
	})
}

func (w *Workspace) fault(intent screen.Fault) tea.Cmd {
	return w.report("Done: "+intent.Command, func() error {
		defer w.options.Session.Refresh()
		return w.options.Fault(intent.Command)
	})
}
