package jobs

import (
	"cmp"

	"ballast/actions"
	"ballast/actions/job"
	"ballast/cluster"
	"ballast/cluster/units"
	"ballast/ui/console/internal/draw"
	"ballast/ui/console/internal/form"
	"ballast/ui/console/internal/keys"
	"ballast/ui/console/internal/screen"
	"ballast/ui/console/internal/screen/change"
	"ballast/ui/console/internal/show"
)

// jobActions is what can be done to a job. Those that do not apply leave the hints, and their keys say why.
func jobActions(c *screen.Cluster, status *job.Status) []screen.Action {
	missing := screen.Unless(status != nil, "there is no job")
	s := cmp.Or(status, &job.Status{State: job.Damaged})
	when := func(binding keys.Binding, applies bool, do func() screen.Intent) screen.Action {
		return screen.Action{Binding: binding, Hidden: !applies, Off: cmp.Or(missing, screen.Unless(applies, "the job is "+string(s.State))), Do: do}
	}
	undo := func(kind actions.Kind) func() screen.Intent {
		return func() screen.Intent { return screen.Undo{Job: s.ID, Kind: kind} }
	}
	open, drain := !s.State.Ended(), s.Kind == actions.Decommission
	var next []actions.Advice
	if s.State == job.Done || s.State == job.Partial {
		next = c.Jobs.Next[s.ID]
	}
	pause := when(keys.Pause, s.State == job.Running, func() screen.Intent { return askToPause(c, s) })
	pause.Off = cmp.Or(pause.Off, screen.Unless(!s.ServerPaced && !change.ServerRuns(c, s.Kind), "the server schedules these moves itself"))
	return []screen.Action{
		change.Unregister.On(c, c.Drained).HintedIf(drain && s.State == job.Done && len(c.Drained()) > 0),
		pause,
		when(keys.Resume, s.State == job.Paused || open && (s.Driver == "" || s.NotResponding && c.History.Sharing.On) || !open && len(s.Unrestored) > 0, func() screen.Intent { return AskToResume(c, s) }),
		when(keys.Throttle, open && len(s.Nodes) == 0, func() screen.Intent { return askForPace(c, s) }),
		when(keys.Cancel, open, undo(actions.Cancel)),
		when(keys.Rollback, s.State != job.Damaged, undo(actions.Rollback)).HintedIf(len(s.Moves) > 0),
		change.Recommission.On(c, func() []cluster.BrokerID { return c.History.Leaving }).HintedIf(drain && !open && len(c.History.Leaving) > 0),
		change.AdviceAction(c, next),
		when(keys.Log, status != nil, func() screen.Intent { return screen.Open(newLog(c, s.ID)) }),
		when(keys.Record, s.State != job.Damaged, func() screen.Intent { return openRecord(s) }),
	}
}

func askToPause(c *screen.Cluster, s *job.Status) screen.Intent {
	effect := "No new moves are sent. Those that are open go on to their end."
	if len(s.Nodes) > 0 {
		effect = "No further node is restarted. A restart that is under way goes on to its end."
	}
	return screen.Ask(&form.Confirm{
		Title: "Pause the job?", Cluster: c.Label(),
		Text: []draw.Line{draw.Strong.Of(s.Title), draw.Text.Of(effect)},
		Yes: func() screen.Intent {
			return screen.Order{Job: s.ID, Order: job.Order{Paused: cluster.Known(true)}, Done: "The job has been asked to pause."}
		},
	})
}

// AskToResume offers to take up a job again.
func AskToResume(c *screen.Cluster, s *job.Status) screen.Intent {
	var warnings []string
	var typed string
	state := string(s.State)
	if s.NotResponding {
		state = notResponding
	}
	unavailable := c.History.Sharing.Unavailable
	if unavailable != "" {
		typed = "without-lock"
		warnings = []string{show.Capital(show.Sentence(unavailable)) + " This goes on without the lock, so first make sure that no colleague has a job."}
	} else if s.NotResponding {
		warnings = []string{s.Driver + " holds the job. This console takes it over once it has seen 30 s of silence."}
	}
	return screen.Ask(&form.Confirm{
		Title: "Resume the job?", Cluster: c.Label(), Warnings: warnings, Typed: typed,
		Text: []draw.Line{
			draw.Strong.Of(s.Title),
			show.Prose("%s started it at %s, and it is %s at %s. ballast reads the cluster, and does only what is left.",
				s.By, show.Clock(s.Started, c.Now()), state, units.Percent(s.Share())),
		},
		Yes: func() screen.Intent { return screen.Resume{Job: s.ID, WithoutLock: unavailable != ""} },
	})
}

func askForPace(c *screen.Cluster, s *job.Status) screen.Intent {
	pace := s.Pace
	done := "The new pace has been sent to the job."
	if s.Driver == "" {
		done = "The new pace applies once the job is resumed."
	}
	return screen.Ask(&form.Form{
		Title: "Change the pace", Intro: show.Prose("%s, on %s", s.Title, c.Label()), Verb: "apply", Fields: change.PaceFields(c, s.Kind, &pace),
		Submit: func() screen.Intent {
			order := job.Order{
				Throttle:          changed(s.Pace.Throttle, pace.Throttle),
				MaxMoves:          changed(s.Pace.MaxMoves, pace.MaxMoves),
				MaxMovesPerBroker: changed(s.Pace.MaxMovesPerBroker, pace.MaxMovesPerBroker),
			}
			if pace.Auto {
				order.Throttle, order.AutoThrottle = cluster.Maybe[int64]{}, !s.Pace.Auto
			} else if pace.ThrottleChosen != s.Pace.ThrottleChosen || s.Pace.Auto {
				order.Throttle = cluster.Known(pace.Throttle)
			}
			if order == (job.Order{}) {
				return screen.Say(draw.Muted, "The pace stays as it is.")
			}
			return screen.Order{Job: s.ID, Order: order, Done: done}
		},
	})
}

func changed[T comparable](before, after T) cluster.Maybe[T] {
	if before == after {
		return cluster.Maybe[T]{}
	}
	return cluster.Known(after)
}
