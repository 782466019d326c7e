package screen

import (
	"slices"
	"time"

	tea "github.com/charmbracelet/bubbletea"

	"ballast/actions/job"
	"ballast/cluster/units"
	"ballast/ui/console/internal/draw"
	"ballast/ui/console/internal/table"
	"ballast/ui/console/internal/task"
)

// jobList is the cluster's jobs as last read.
type jobList struct {
	all     []*job.Status // the newest first
	problem error
	watched map[string]bool // those whose end is to be announced

	reading, again, read bool
}

func (d *Desk) job(id string) *job.Status {
	if i := slices.IndexFunc(d.jobs.all, func(s *job.Status) bool { return s.ID == id }); i >= 0 {
		return d.jobs.all[i]
	}
	return nil
}

// unfinished is the oldest job that has not ended: later ones beside it are brief.
func (d *Desk) unfinished() *job.Status {
	for _, status := range slices.Backward(d.jobs.all) {
		if !status.State.Ended() {
			return status
		}
	}
	return nil
}

// Tick keeps the progress of a running job fresher than the polls, and lets a notice lapse.
func (d *Desk) Tick() tea.Cmd {
	if d.Now().After(d.Notice.Until) {
		d.Notice = Notice{}
	}
	if len(d.jobs.watched) == 0 {
		return nil
	}
	return d.readJobs()
}

func (d *Desk) readJobs() tea.Cmd {
	if d.jobs.again = d.jobs.reading; d.jobs.reading || !d.Session.Live() {
		return nil
	}
	d.jobs.reading = true
	ctx, session := d.Ctx, d.Session
	return task.Try(func() ([]*job.Status, error) { return session.Jobs(ctx) }, func(all []*job.Status, err error) tea.Cmd {
		if d.jobs.reading, d.jobs.problem = false, err; err == nil {
			d.takeJobs(all)
		}
		var cmds []tea.Cmd
		if d.Page().ofJobs {
			cmds = append(cmds, d.load())
		}
		if d.jobs.again {
			cmds = append(cmds, d.readJobs())
		}
		return tea.Batch(cmds...)
	})
}

func (d *Desk) takeJobs(all []*job.Status) {
	d.jobs.all = all
	for _, status := range all {
		switch {
		case !status.State.Ended():
			d.watch(status.ID)
		case d.jobs.watched[status.ID]:
			delete(d.jobs.watched, status.ID)
			d.Session.Refresh()
			if d.Page().job != status.ID {
				d.Say(jobRole(status), status.Title+": "+string(status.State)+".")
			}
		}
	}
	if status := d.unfinished(); !d.jobs.read && status != nil && status.Driver == "" && d.Locked() == "" && d.Dialog == nil && !d.Typing {
		d.askToResume(status)
	}
	d.jobs.read = true
}

func (d *Desk) watch(id string) {
	if d.jobs.watched == nil {
		d.jobs.watched = map[string]bool{}
	}
	d.jobs.watched[id] = true
}

func jobRole(status *job.Status) draw.Role {
	switch status.State {
	case job.Done:
		return draw.OK
	case job.Failed, job.Damaged:
		return draw.Danger
	case job.Paused, job.Interrupted, job.Partial:
		return draw.Warning
	case job.Cancelled:
		return draw.Muted
	}
	if len(status.Stalls) > 0 {
		return draw.Warning
	}
	return draw.Accent
}

func jobState(status *job.Status) draw.Line {
	switch role := jobRole(status); {
	case status.State == job.Running && len(status.Stalls) > 0:
		return sign(role, "stalled")
	case role == draw.Accent:
		return role.Of("→ " + string(status.State))
	default:
		return sign(role, string(status.State))
	}
}

func took(status *job.Status) time.Duration {
	if status.Ended.IsZero() {
		return status.Updated.Sub(status.Started)
	}
	return status.Ended.Sub(status.Started)
}

func (d *Desk) jobsPage() *Page {
	now := d.Now
	rows := table.New(table.Spec[*job.Status, string]{
		Noun: "job", Key: func(s *job.Status) string { return s.ID },
		Columns: []table.Column[*job.Status]{
			textColumn("ID", 3, func(s *job.Status) string { return s.ID }),
			{Title: "JOB", Shrink: 26, Cell: func(s *job.Status) draw.Line { return text(s.Title) }},
			{Title: "STATE", Cell: jobState},
			{
				Title: "DONE", Right: true, Cell: func(s *job.Status) draw.Line { return draw.Text.Of(units.Percent(s.Share())) },
				Number: func(s *job.Status) int64 { return int64(s.Share() * 100) },
			},
			{
				Title: "STARTED", Cell: func(s *job.Status) draw.Line { return draw.Text.Of(clock(s.Started, now())) },
				Number: func(s *job.Status) int64 { return s.Started.Unix() },
			},
			{
				Title: "TOOK", Right: true, Optional: 2, Cell: func(s *job.Status) draw.Line { return draw.Text.Of(units.Duration(took(s))) },
				Number: func(s *job.Status) int64 { return int64(took(s).Seconds()) },
			},
			textColumn("BY", 1, func(s *job.Status) string { return s.By }),
		},
	})
	return &Page{
		Title: "Jobs", Rows: rows, ofJobs: true, foot: about(rows, d.jobCard),
		head: func(width int) []draw.Line {
			if d.jobs.problem == nil {
				return nil
			}
			return bullet(draw.Danger, "The journals cannot be read: "+d.jobs.problem.Error(), width)
		},
		load: func() tea.Cmd {
			all := d.jobs.all
			if rows.Len() == 0 && rows.AtTop() {
				rows.Rewind() // coming back to the screen, start at the newest job
			}
			rows.Empty = "No job has run on this cluster yet. Every change that ballast makes is listed here."
			return rows.Load(len(all), func() []*job.Status { return all })
		},
		actions: func() []Action {
			current, _ := rows.Current()
			open := opens(d, rows, func(s *job.Status) *Page { return d.jobPage(s.ID) })
			return slices.Concat([]Action{open}, d.jobActions(current), []Action{d.movesAction()})
		},
	}
}
