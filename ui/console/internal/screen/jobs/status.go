package jobs

import (
	"slices"
	"time"

	"ballast/actions/job"
	"ballast/cluster/units"
	"ballast/ui/console/internal/draw"
	"ballast/ui/console/internal/screen"
	"ballast/ui/console/internal/show"
)

const notResponding = "not responding"

// Role is how well a job stands.
func Role(status *job.Status) draw.Role {
	if status.NotResponding {
		return draw.Danger
	}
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
	switch role := Role(status); {
	case status.NotResponding:
		return show.Sign(role, notResponding)
	case status.State == job.Running && len(status.Stalls) > 0:
		return show.Sign(role, stallWord(status.Stalls[0]))
	case role == draw.Accent:
		return show.UnderWay(string(status.State))
	default:
		return show.Sign(role, string(status.State))
	}
}

func took(status *job.Status) time.Duration {
	if status.Ended.IsZero() {
		return status.Updated.Sub(status.Started)
	}
	return status.Ended.Sub(status.Started)
}

// jobFigures gives an ended job no total, which would leave out the moves that it gave up.
func jobFigures(s *job.Status) []draw.Line {
	if !s.State.Ended() {
		return Figures(s.Amount, s.State == job.Running && !s.NotResponding)
	}
	if s.Copied.Value == 0 {
		return nil
	}
	return []draw.Line{draw.Cat(show.Maybe(s.Copied, units.Bytes), draw.Muted.Of(" copied"))}
}

func partitionsDone(counts job.Counts) draw.Line {
	if counts.Total == 0 {
		return nil
	}
	return draw.Cat(show.Number(counts.Done), draw.Muted.Of(" of "), draw.Text.Of(units.Count(counts.Total, "partition")))
}

// Strip is one line about what is moving data, for the foot of every screen but that of the job shown. It may be empty.
func Strip(c *screen.Cluster, shown string, width int) draw.Line {
	if !c.Answered() {
		return nil
	}
	status := c.Jobs.Unfinished()
	var line draw.Line
	var details []draw.Line
	switch {
	case status != nil && shown == status.ID:
		return nil
	case status != nil:
		line = draw.Join(draw.Space(2), jobState(status), draw.Strong.Of(status.Title).Clip(width/3), show.Gauge(status.Share(), max(14, width/5), Role(status)))
		details = append(jobFigures(status), howMany(status))
		if len(status.Stalls) > 0 && !status.NotResponding {
			details = slices.Insert(details, 0, draw.Warning.Of(status.Stalls[0].Cause.Label()))
		}
	case len(c.Moves.Moves) > 0:
		line = draw.Cat(draw.Accent.Of("→ "), show.Prose("%s outside any job (press `v`)", units.Count(len(c.Moves.Moves), "move")))
		details = Figures(c.Moves.Amount, true)
	}
	for _, detail := range details {
		if longer := draw.Join(draw.Space(2), line, detail); longer.Width() <= width {
			line = longer
		}
	}
	return line
}
