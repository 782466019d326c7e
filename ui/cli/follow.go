package cli

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"
	"unicode"

	"ballast/actions"
	"ballast/actions/job"
	"ballast/cluster/units"
	"ballast/ui/cli/internal/report"
	"ballast/ui/cli/internal/text"
	"ballast/ui/session"
)

const redrawEvery = 200 * time.Millisecond

// resume is what a repeated command does in place of planning again.
func (c *change) resume(ctx context.Context, s *session.Session, status *job.Status) error {
	result := report.Change{Outcome: report.Planned, Job: status}
	c.app.say(fmt.Sprintf("This repeats job %s, which stopped at %s, so it resumes that job.", status.ID, units.Percent(status.Share())))
	switch {
	case c.dryRun:
		return c.stop(result, nil)
	case s.ReadOnly() != "":
		result.Outcome = report.Refused
		return c.stop(result, readOnlyRefusal(s))
	}
	if err := c.confirm(ctx, "Resume \""+status.Title+"\" on "+s.Name()+"?", ""); err != nil {
		return c.unanswered(result, err)
	}
	return c.app.resume(ctx, s, status.ID, c.pace, c.request.WithoutLock)
}

func (pr *printer) resume(ctx context.Context, s *session.Session, id string, pace paceFlags, withoutLock bool) error {
	// The new pace goes first, so that no move is sent at the old one; but not to a job that Resume may refuse.
	status, err := s.Job(ctx, id)
	held := err == nil && status.State == job.Running
	if err == nil && !held && pace.given() {
		if err := s.Send(ctx, id, pace.Order); err != nil {
			return err
		}
	}
	running, err := resumeJob(ctx, s, id, withoutLock)
	if err == nil && held && pace.given() { // it is being taken over, which leaves time for the order
		err = s.Send(ctx, running.ID(), pace.Order)
	}
	if err != nil {
		return err
	}
	return pr.follow(ctx, s, running, nil)
}

// follow shows a job's progress until it ends or a signal comes, and then reports on it. A resumed job has no plan
// to report.
func (pr *printer) follow(ctx context.Context, s *session.Session, running *session.Job, plan *actions.Plan) error {
	display := pr.newDisplay()
	ticker := time.NewTicker(redrawEvery)
	defer ticker.Stop()
	for waiting := true; waiting; {
		select {
		case now := <-ticker.C:
			display.show(running.Status(), now)
		case <-running.Done():
			waiting = false
		case <-ctx.Done():
			s.Close()
			waiting = false
		}
	}
	display.clear()

	status := running.Status()
	if takenOver := ctx.Err() == nil && status.Driver != ""; !status.State.Ended() && !takenOver {
		if _, err := s.Job(ctx, status.ID); !errors.Is(err, job.ErrNoJob) { // its journal may have been deleted
			defer pr.explainUnfinished(s, status)
		}
	}
	if err := pr.emit(report.Change{Outcome: report.Ran, Plan: plan, Job: status}); err != nil {
		return err
	}
	select {
	case <-running.Done():
		if err := running.Err(); ctx.Err() == nil || !errors.Is(err, job.ErrInterrupted) {
			return err
		}
	default: // a signal came, and the job did not stop in time
	}
	return &exitError{code: exitFailed}
}

func (pr *printer) explainUnfinished(s *session.Session, status *job.Status) {
	if status.Kind == actions.Restart {
		pr.say("No further node is restarted from here, and a restart command that is running goes on. The journal keeps no command, so give any --exec again.")
	} else {
		pr.say("No new move is sent from here. Open moves go on, and any throttle, cordon or lowered min ISR stays in place.")
	}
	pr.sayHowToResume(s, status.ID)
}

func (pr *printer) sayHowToResume(s *session.Session, id string) {
	pr.tell(func(p *text.Page) {
		p.Line(text.Plain("To resume: "), text.Accent.Of(s.Target().Command("jobs", "resume", id)))
		p.Line(text.Plain("To cancel: "), text.Accent.Of(s.Target().Command("jobs", "cancel", id)))
	})
}

// display shows a running job on standard error.
type display interface {
	show(status *job.Status, now time.Time)
	clear()
}

func (pr *printer) newDisplay() display {
	if _, _, ok := pr.screenSize(pr.stderr); ok {
		return &pane{out: pr, live: text.Live{Out: pr.stderr}}
	}
	return &logbook{out: pr, began: time.Now()}
}

// pane redraws in place on a terminal.
type pane struct {
	out  *printer
	live text.Live
}

func (d *pane) show(status *job.Status, _ time.Time) {
	_, height, _ := d.out.screenSize(d.out.stderr)
	d.live.Draw(d.out.styleOf(d.out.stderr), height, func(p *text.Page) { report.Progress(p, status, height) })
}

func (d *pane) clear() { d.live.Clear() }

// logbook adds a line for a file or a pipe: at once when the job's state or a stall changes, and otherwise ever more
// rarely, so that a job of hours leaves a log that can still be read.
type logbook struct {
	out         *printer
	began, last time.Time
	news        string
}

func (d *logbook) show(status *job.Status, now time.Time) {
	state := report.JobState(status)
	news := fmt.Sprint(state, status.ThrottleInForce, status.Alongside != nil)
	for _, stall := range status.Stalls {
		news += fmt.Sprint(" ", stall.Cause, stall.Broker, withoutFigures(stall.Summary))
	}
	for _, n := range status.Nodes {
		news += " " + string(n.Stage)
	}
	const soonest, latest = 5 * time.Second, time.Minute
	if news == d.news && now.Sub(d.last) < min(latest, max(soonest, now.Sub(d.began)/10)) {
		return
	}
	d.out.tell(func(p *text.Page) {
		p.Line(text.Plain(fmt.Sprintf("%s  job %s %s  %s  %s",
			now.Format(time.TimeOnly), status.ID, state, report.Tally(status), status.Phase)))
		report.Surroundings(p, status)
		if news != d.news {
			report.Stalls(p, status.Stalls)
		}
	})
	d.news, d.last = news, now
}

func (d *logbook) clear() {}

// withoutFigures leaves out the counts and times that drift while a stall stays the same.
func withoutFigures(summary string) string {
	return strings.Join(strings.FieldsFunc(summary, func(r rune) bool { return !unicode.IsLetter(r) }), " ")
}
