package jobs

import (
	"cmp"
	"slices"
	"time"

	"ballast/actions/job"
	"ballast/ui/console/internal/draw"
	"ballast/ui/console/internal/screen"
	"ballast/ui/console/internal/table"
)

// logScreen lists what a job has sent to the cluster, and the orders that it was given.
type logScreen struct {
	id   string
	rows *table.Table[job.Entry, job.Entry]
}

func newLog(c *screen.Cluster, id string) *logScreen {
	return &logScreen{id, table.New(table.Spec[job.Entry, job.Entry]{
		Noun: "event", Empty: "The job has sent nothing yet.", Key: func(e job.Entry) job.Entry { return e },
		Columns: []table.Column[job.Entry]{
			table.TimeColumn("TIME", draw.Muted, c.Now, func(e job.Entry) time.Time { return e.At }),
			table.TextColumn("WHAT", 0, func(e job.Entry) string { return e.Text }),
		},
	})}
}

func (s *logScreen) Layout() screen.Layout {
	return screen.Layout{Title: "Log", Rows: s.rows, ShowsJobs: true}
}

func (s *logScreen) Load(c *screen.Cluster) screen.Intent {
	s.rows.StayAtTop()
	return screen.Background(s.rows.Set(newestFirst(c, s.id)))
}

func (s *logScreen) Actions(*screen.Cluster) []screen.Action { return nil }

func newestFirst(c *screen.Cluster, id string) []job.Entry {
	log := slices.Clone(cmp.Or(c.Jobs.Find(id), &job.Status{}).Log)
	slices.Reverse(log)
	return log
}
