// Package jobs holds the screens of jobs: their list, the progress and log of each, and the keys that control them.
package jobs

import (
	"slices"
	"time"

	"ballast/actions/job"
	"ballast/cluster"
	"ballast/cluster/units"
	"ballast/ui/console/internal/draw"
	"ballast/ui/console/internal/keys"
	"ballast/ui/console/internal/screen"
	"ballast/ui/console/internal/show"
	"ballast/ui/console/internal/table"
	"ballast/ui/console/internal/xslices"
)

// list is the screen of every job that the journals hold.
type list struct {
	rows *table.Table[*job.Status, string]
}

// List makes the Jobs screen.
func List(c *screen.Cluster) screen.Screen {
	return &list{table.New(table.Spec[*job.Status, string]{
		Noun: "job", Key: func(s *job.Status) string { return s.ID },
		Empty: "No job has run on this cluster yet. Every change that ballast makes is listed here.",
		Columns: []table.Column[*job.Status]{
			table.TextColumn("ID", 3, func(s *job.Status) string { return s.ID }),
			{Title: "JOB", Shrink: 26, Cell: func(s *job.Status) draw.Line { return show.Text(s.Title) }},
			{Title: "STATE", Cell: jobState},
			table.AmountColumn("DONE", 0, func(percent int64) string { return units.Number(percent) + "%" }, func(s *job.Status) cluster.Maybe[int64] {
				return unlessDamaged(s, int64(s.Share()*100+1e-9))
			}),
			table.TimeColumn("STARTED", draw.Text, c.Now, func(s *job.Status) time.Time { return s.Started }),
			table.AmountColumn("TOOK", 2, seconds, func(s *job.Status) cluster.Maybe[int64] {
				return unlessDamaged(s, int64(took(s).Round(time.Second).Seconds()))
			}),
			table.TextColumn("BY", 1, func(s *job.Status) string { return s.By }),
		},
	})}
}

func (s *list) Layout() screen.Layout {
	return screen.Layout{Title: "Jobs", Head: unreadable, Rows: s.rows, Foot: screen.About(s.rows, jobPanes), ShowsJobs: true}
}

func (s *list) Load(c *screen.Cluster) screen.Intent {
	if s.rows.Len() == 0 {
		s.rows.StayAtTop() // coming back to the screen, start at the newest job
	}
	return screen.Background(s.rows.Set(c.Jobs.All))
}

func (s *list) Actions(c *screen.Cluster) []screen.Action {
	current, _ := s.rows.Current()
	open := screen.Opens(s.rows, func(status *job.Status) screen.Screen { return Progress(status.ID) })
	return slices.Concat([]screen.Action{open}, jobActions(c, current), []screen.Action{screen.Hint(keys.Moves)})
}

// jobPanes adds a job's moves and its log to its card, where there is room.
func jobPanes(c *screen.Cluster, s *job.Status, width int) []draw.Line {
	if width < screen.Wide {
		return jobCard(c, s, width)
	}
	const mostMoves = 15
	moves := func(width int) []draw.Line {
		shown := s.Moves[:min(len(s.Moves), mostMoves)]
		grid := draw.Grid([]string{"PARTITION", "REPLICAS", "PROGRESS"}, xslices.Map(shown, func(m job.MoveStatus) []draw.Line {
			return []draw.Line{draw.Text.Of(m.String()).Clip(width / 3), show.Move(m.From, m.To, m.Dirs).Clip(width / 3), MoveState(m)}
		}))
		return draw.Section("Moves", show.AndMore(grid, len(s.Moves)-len(shown), "enter"))
	}
	sent := func(width int) []draw.Line { return latestSent(c, s.ID, width) }
	if len(s.Moves) == 0 {
		return draw.Stack(jobCard(c, s, width), sent(width))
	}
	return draw.Stack(jobCard(c, s, width), screen.Beside(width, moves, sent))
}

func unreadable(c *screen.Cluster, width int) []draw.Line {
	if why := c.History.Sharing.Unavailable; why != "" {
		return show.Bullet(draw.Danger, show.Capital(show.Sentence(why))+" The jobs below may be out of date.", width)
	}
	if c.Jobs.Err == nil {
		return nil
	}
	return show.Bullet(draw.Danger, "The journals cannot be read: "+c.Jobs.Err.Error(), width)
}

// unlessDamaged is a figure of a job, which is unknown if its journal cannot be read.
func unlessDamaged(s *job.Status, figure int64) cluster.Maybe[int64] {
	return cluster.Maybe[int64]{Value: figure, Known: s.State != job.Damaged}
}
