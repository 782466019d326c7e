package jobs

import (
	"fmt"
	"slices"
	"strings"

	"ballast/actions"
	"ballast/actions/job"
	"ballast/cluster"
	"ballast/cluster/units"
	"ballast/ui/console/internal/draw"
	"ballast/ui/console/internal/screen"
	"ballast/ui/console/internal/screen/change"
	"ballast/ui/console/internal/show"
)

// jobCard is where a job stands, what is wrong with it, and what is left for the operator.
func jobCard(c *screen.Cluster, s *job.Status, width int) []draw.Line {
	lines := draw.Hang(draw.Cat(jobState(s), draw.Space(2)), phase(c, s), width)
	if s.Partitions.Total+len(s.Nodes) > 0 {
		lines = append(lines, show.Gauge(s.Share(), min(width, 100), Role(s)))
		lines = append(lines, draw.Wrap(draw.Dotted(append(jobFigures(s), howMany(s))...), width)...)
	}
	if s.State != job.Damaged {
		lines = append(lines, draw.Wrap(origin(c, s), width)...)
		lines = append(lines, change.Reason(s.Reason, width)...)
	}
	return draw.Stack(lines, slices.Concat(troubles(c, s, width), othersAtWork(s, width)), leftToDo(c, s, width))
}

// phase is what a job is doing. Where the job names a command that resumes it, the console has a key.
func phase(c *screen.Cluster, s *job.Status) draw.Line {
	switch {
	case s.Phase == string(s.State):
		return draw.Text.Of(s.Title)
	case s.Driver == "" && c.ReadOnly == "" && (s.State == job.Interrupted || s.State == job.Paused):
		return show.Prose("No process is running this job. Press `r` to resume it.")
	}
	return draw.Text.Of(show.Capital(strings.TrimPrefix(strings.TrimPrefix(s.Phase, string(s.State)+": "), notResponding+": ")))
}

// origin is who started a job and when, and how long it took or at what pace it runs.
func origin(c *screen.Cluster, s *job.Status) draw.Line {
	line := draw.Muted.Of("Started " + show.Clock(s.Started, c.Now()) + " by " + s.By)
	switch {
	case s.State.Ended():
		return draw.Dotted(line, draw.Muted.Of("took "+units.Duration(took(s))))
	case s.Total != cluster.Known[int64](0) && s.ThrottleInForce == nil:
		return draw.Dotted(line, draw.Muted.Of(change.PaceText(c, s.Kind, s.Pace)))
	}
	return line
}

func troubles(c *screen.Cluster, s *job.Status, width int) (lines []draw.Line) {
	if s.Error != "" {
		lines = show.Bullet(draw.Danger, show.Capital(s.Error), width)
	}
	if failure := c.Jobs.Failures[s.ID]; failure != nil && (s.Error == "" || !strings.Contains(failure.Error(), s.Error)) {
		lines = append(lines, show.Bullet(draw.Danger, show.Capital(failure.Error()), width)...)
	}
	if len(s.Unrestored) > 0 {
		text := "Some settings are not yet restored. Resuming the job tries again: " + show.FirstOf(s.Unrestored, 4, actions.DescribeChange)
		lines = append(lines, show.Bullet(draw.Warning, text, width)...)
	}
	return slices.Concat(lines, StallLines(s.Stalls, width), change.BlockedLines(s.Undone, width))
}

// othersAtWork tells of a throttle that is not the job's own, and of the moves beside which it was started.
func othersAtWork(s *job.Status, width int) (lines []draw.Line) {
	if limit := s.ThrottleInForce; limit != nil {
		text := fmt.Sprintf("The throttle in force is %s. This job's own is %s.", limit, show.Throttle(s.Pace.Throttle))
		lines = show.Bullet(draw.Warning, text, width)
	}
	if others := s.Alongside; others != nil {
		count := draw.Text.Of("Beside it: " + units.Count(others.Count, "open move") + " of someone else")
		lines = append(lines, draw.Hang(show.Symbol(draw.Accent), draw.Dotted(append([]draw.Line{count}, Figures(others.Amount, true)...)...), width)...)
	}
	return lines
}

func leftToDo(c *screen.Cluster, s *job.Status, width int) []draw.Line {
	if !s.State.Ended() {
		return nil
	}
	lines := change.Afterwards(s.Afterwards, width)
	if step := change.LastStep(c); s.State == job.Done && s.Kind == actions.Decommission && step != nil {
		lines = append(lines, draw.Hang(draw.Accent.Of("→ "), step, width)...)
	}
	return lines
}
