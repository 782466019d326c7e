package browse

import (
	"slices"
	"time"

	"ballast/actions/job"
	"ballast/cluster"
	"ballast/ui/console/internal/draw"
	"ballast/ui/console/internal/screen"
	"ballast/ui/console/internal/show"
	"ballast/ui/console/internal/table"
	"ballast/ui/console/internal/xslices"
)

// events is the screen of what has changed in the cluster.
type events struct {
	rows *table.Table[cluster.Event, cluster.Event]
}

// Events makes the Events screen.
func Events(c *screen.Cluster) screen.Screen {
	return &events{table.New(table.Spec[cluster.Event, cluster.Event]{
		Noun: "event", Empty: "Nothing has changed since the console opened.", Key: func(e cluster.Event) cluster.Event { return e },
		Columns: []table.Column[cluster.Event]{
			table.TimeColumn("TIME", draw.Muted, c.Now, func(e cluster.Event) time.Time { return e.At }),
			{Title: "KIND", Cell: func(e cluster.Event) draw.Line { return show.Sign(eventRole(e), string(e.Kind)) }},
			{Title: "WHAT", Shrink: 20, Cell: eventText},
		},
	})}
}

func (s *events) Layout() screen.Layout {
	return screen.Layout{Title: "Events", Rows: s.rows, ShowsJobs: true}
}

func (s *events) Load(c *screen.Cluster) screen.Intent {
	const most = 1500
	s.rows.StayAtTop()
	return screen.Background(s.rows.Set(timeline(c, most)))
}

func (s *events) Actions(c *screen.Cluster) []screen.Action {
	open := screen.Opens(s.rows, func(e cluster.Event) screen.Screen {
		if e.Partition.Topic != "" {
			return &partition{e.Partition}
		}
		return newBroker(e.Broker)
	})
	if e, ok := s.rows.Current(); ok && e.Partition.Topic == "" && c.Snapshot.Broker(e.Broker) == nil {
		open.Off = "this event is about no partition or broker"
	}
	return []screen.Action{open}
}

// timeline is the latest of the cluster's events and the jobs' steps, the newest first.
func timeline(c *screen.Cluster, most int) []cluster.Event {
	events := slices.Clone(c.Events[max(0, len(c.Events)-most):])
	const recentJobs = 5
	for _, status := range c.Jobs.All[:min(recentJobs, len(c.Jobs.All))] {
		for _, step := range jobSteps(status.Log[max(0, len(status.Log)-most):]) {
			step.Note += " (" + status.Title + ")" // last, so that a narrow pane cuts the title and not the news
			events = append(events, step)
		}
	}
	slices.Reverse(events)
	slices.SortStableFunc(events, func(a, b cluster.Event) int { return b.At.Compare(a.At) })
	return events[:min(most, len(events))]
}

func jobSteps(log []job.Entry) []cluster.Event {
	return xslices.Map(log, func(entry job.Entry) cluster.Event {
		return cluster.Event{At: entry.At, Kind: cluster.JobStep, Broker: cluster.NoBroker, Note: entry.Text}
	})
}

func eventRole(e cluster.Event) draw.Role {
	switch e.Kind {
	case cluster.WentOffline, cluster.BrokerDown, cluster.DirFailed, cluster.VoterDown:
		return draw.Danger
	case cluster.ISRShrank, cluster.BrokerSilent:
		return draw.Warning
	case cluster.ISRExpanded, cluster.BrokerUp, cluster.BrokerAnswers, cluster.VoterUp:
		return draw.OK
	case cluster.JobStep:
		return draw.Accent
	}
	return draw.Muted
}

func eventText(e cluster.Event) draw.Line {
	if e.Flapping {
		return draw.Cat(draw.WarningBadge.Of("FLAPPING"), draw.Text.Of(" "+e.String()))
	}
	return draw.Text.Of(e.String())
}
