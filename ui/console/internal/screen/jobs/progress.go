package jobs

import (
	"cmp"

	"ballast/actions/job"
	"ballast/cluster"
	"ballast/ui/console/internal/draw"
	"ballast/ui/console/internal/screen"
	"ballast/ui/console/internal/show"
	"ballast/ui/console/internal/table"
	"ballast/ui/console/internal/xslices"
)

// progressScreen follows one job.
type progressScreen struct {
	id, title string
	moves     *table.Table[job.MoveStatus, cluster.PartitionID]
	nodes     *table.Table[nodeRow, cluster.BrokerID]
	rows      screen.Rows // the nodes for a rolling restart, and else the moves
}

// Progress makes the screen of one job.
func Progress(id string) screen.Screen {
	moves := MoveTable()
	return &progressScreen{id: id, title: "Job", moves: moves, nodes: nodeTable(), rows: moves}
}

func (s *progressScreen) Layout() screen.Layout {
	return screen.Layout{Title: s.title, Head: s.head, Rows: s.rows, Foot: s.foot, Job: s.id, ShowsJobs: true}
}

func (s *progressScreen) Load(c *screen.Cluster) screen.Intent {
	status := cmp.Or(c.Jobs.Find(s.id), &job.Status{})
	s.title = cmp.Or(status.Title, s.title)
	if len(status.Nodes) > 0 {
		s.rows = s.nodes
		return screen.Background(s.nodes.Set(nodeRows(status)))
	}
	s.moves.StayAtTop() // with the open moves, rather than follow one down as it ends
	return screen.Background(s.moves.Set(status.Moves))
}

func (s *progressScreen) Actions(c *screen.Cluster) []screen.Action {
	return jobActions(c, c.Jobs.Find(s.id))
}

func (s *progressScreen) head(c *screen.Cluster, width int) []draw.Line {
	status, failure := c.Jobs.Find(s.id), c.Jobs.Failures[s.id]
	switch {
	case status != nil:
		return draw.Stack(unreadable(c, width), jobCard(c, status, width))
	case failure != nil:
		return show.Bullet(draw.Danger, "The job did not start: "+show.Sentence(failure.Error()), width)
	case c.Jobs.Err != nil:
		return unreadable(c, width)
	}
	return show.Bullet(draw.Accent, "Starting…", width)
}

func (s *progressScreen) foot(c *screen.Cluster, width int) []draw.Line {
	return latestSent(c, s.id, width)
}

func latestSent(c *screen.Cluster, id string, width int) []draw.Line {
	const most = 10
	log := newestFirst(c, id)
	return draw.Section("Sent to the cluster", xslices.Map(log[:min(most, len(log))], func(entry job.Entry) draw.Line {
		return draw.Cat(draw.Muted.Of(show.Clock(entry.At, c.Now())+"  "), draw.Text.Of(entry.Text)).Clip(width)
	}))
}
