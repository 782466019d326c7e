package screen

import (
	"cmp"
	"context"

	tea "github.com/charmbracelet/bubbletea"

	"ballast/actions"
	"ballast/actions/job"
	"ballast/cluster"
	"ballast/cluster/units"
	"ballast/ui/console/internal/draw"
	"ballast/ui/console/internal/form"
	"ballast/ui/console/internal/keys"
	"ballast/ui/console/internal/task"
)

// jobActions is what can be done to a job. Those that do not apply leave the hints, and their keys say why.
func (d *Desk) jobActions(status *job.Status) []Action {
	missing := unless(status != nil, "there is no job")
	s := cmp.Or(status, &job.Status{State: job.Damaged})
	when := func(binding keys.Binding, applies bool, do func() tea.Cmd) Action {
		return Action{Binding: binding, Hidden: !applies, Off: cmp.Or(missing, unless(applies, "the job is "+string(s.State))), Do: do}
	}
	open := !s.State.Ended()
	rollback := when(keys.Rollback, s.State != job.Damaged, func() tea.Cmd { return d.undo(s, actions.Rollback) })
	rollback.Hidden = len(s.Moves) == 0
	unregister := d.operation(unregistering, idsOf(d.drained))
	unregister.Hidden = s.Kind != actions.Decommission || s.State != job.Done || len(d.drained()) == 0
	recommission := d.operation(recommissioning, idsOf(func() []cluster.BrokerID { return d.History.Leaving }))
	recommission.Hidden = s.Kind != actions.Decommission || open || len(d.History.Leaving) == 0
	pause := when(keys.Pause, s.State == job.Running, func() tea.Cmd { return d.askToPause(s) })
	pause.Off = cmp.Or(pause.Off, unless(!d.serverRuns(s.Kind), "Redpanda schedules these moves itself"))
	return []Action{
		unregister, pause,
		when(keys.Resume, s.State == job.Paused || open && s.Driver == "" || !open && len(s.Unrestored) > 0, func() tea.Cmd { return d.askToResume(s) }),
		when(keys.Throttle, open, func() tea.Cmd { return d.askForPace(s) }),
		when(keys.Cancel, open, func() tea.Cmd { return d.undo(s, actions.Cancel) }),
		rollback, recommission,
		when(keys.Log, status != nil, func() tea.Cmd { return d.Open(d.logPage(s.ID)) }),
	}
}

// order carries out something that the operator has agreed to, and says how it went.
func (d *Desk) order(done string, do func(context.Context, Session) error) tea.Cmd {
	if why := d.Locked(); why != "" {
		return d.Say(draw.Warning, "Nothing was sent: "+sentence(why))
	}
	ctx, session := d.Ctx, d.Session
	return task.Go(func() error { return do(ctx, session) }, func(err error) tea.Cmd {
		if err != nil {
			return d.Fail(err)
		}
		return tea.Batch(d.Say(draw.OK, done), d.readJobs())
	})
}

func (d *Desk) askToPause(s *job.Status) tea.Cmd {
	return d.Ask(&form.Confirm{
		Title: "Pause the job?", Cluster: d.clusterName(),
		Text: []draw.Line{draw.Strong.Of(s.Title), draw.Text.Of("No new moves are sent. Those that are open go on to their end.")},
		Yes: func() tea.Cmd {
			return d.order("The job is told to pause.", func(ctx context.Context, session Session) error {
				return session.Send(ctx, s.ID, job.Order{Paused: cluster.Known(true)})
			})
		},
	})
}

func (d *Desk) askToResume(s *job.Status) tea.Cmd {
	return d.Ask(&form.Confirm{
		Title: "Resume the job?", Cluster: d.clusterName(),
		Text: []draw.Line{
			draw.Strong.Of(s.Title),
			prose("%s started it at %s, and it is %s at %s. Resuming works out from the cluster what is left.",
				s.By, clock(s.Started, d.Now()), s.State, units.Percent(s.Share())),
		},
		Yes: func() tea.Cmd {
			resume := d.order("The job is resumed.", func(ctx context.Context, session Session) error { return session.Resume(ctx, s.ID) })
			if d.Page().job == s.ID {
				return resume
			}
			return tea.Batch(resume, d.Open(d.jobPage(s.ID)))
		},
	})
}

func (d *Desk) askForPace(s *job.Status) tea.Cmd {
	pace := s.Pace
	done := "The job is told its new pace."
	if s.Driver == "" {
		done = "The new pace applies once the job is resumed."
	}
	return d.Ask(&form.Form{
		Title: "Change the pace", Intro: prose("%s, on %s", s.Title, d.clusterName()), Verb: "apply", Fields: d.paceFields(s.Kind, &pace),
		Submit: func() tea.Cmd {
			order := job.Order{
				Throttle:          changed(s.Pace.Throttle, pace.Throttle),
				MaxMoves:          changed(s.Pace.MaxMoves, pace.MaxMoves),
				MaxMovesPerBroker: changed(s.Pace.MaxMovesPerBroker, pace.MaxMovesPerBroker),
			}
			if pace.ThrottleChosen != s.Pace.ThrottleChosen {
				order.Throttle = cluster.Known(pace.Throttle)
			}
			if order == (job.Order{}) {
				return d.Say(draw.Muted, "The pace stays as it is.")
			}
			return d.order(done, func(ctx context.Context, session Session) error { return session.Send(ctx, s.ID, order) })
		},
	})
}

func changed[T comparable](before, after T) cluster.Maybe[T] {
	if before == after {
		return cluster.Maybe[T]{}
	}
	return cluster.Known(after)
}

// undo previews the cancel or rollback of a job, which is checked like any other plan.
func (d *Desk) undo(s *job.Status, kind actions.Kind) tea.Cmd {
	ctx, session, from := d.Ctx, d.Session, d.Page()
	return task.Try(func() (actions.Request, error) { return session.Undo(ctx, s.ID, kind) }, func(request actions.Request, err error) tea.Cmd {
		if err != nil {
			return d.Fail(err)
		}
		if d.Page() != from {
			return nil
		}
		return d.preview(request, nil)
	})
}
