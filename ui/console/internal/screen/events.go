package screen

import (
	"slices"
	"time"

	tea "github.com/charmbracelet/bubbletea"

	"ballast/actions/job"
	"ballast/cluster"
	"ballast/ui/console/internal/draw"
	"ballast/ui/console/internal/table"
)

const longestTimeline = 1500

// timeline is the latest of the cluster's events and the jobs' steps, the newest first.
func (d *Desk) timeline(most int) []cluster.Event {
	events := slices.Clone(d.Events[max(0, len(d.Events)-most):])
	const recentJobs = 5
	for _, status := range d.jobs.all[:min(recentJobs, len(d.jobs.all))] {
		for _, step := range jobSteps(status.Log[max(0, len(status.Log)-most):]) {
			step.Note = status.Title + ": " + step.Note
			events = append(events, step)
		}
	}
	slices.Reverse(events)
	slices.SortStableFunc(events, func(a, b cluster.Event) int { return b.At.Compare(a.At) })
	return events[:min(most, len(events))]
}

func jobSteps(log []job.Entry) []cluster.Event {
	return each(log, func(entry job.Entry) cluster.Event {
		return cluster.Event{At: entry.At, Kind: cluster.JobStep, Broker: cluster.NoBroker, Note: entry.Text}
	})
}

func eventRole(e cluster.Event) draw.Role {
	switch e.Kind {
	case cluster.WentOffline, cluster.BrokerDown:
		return draw.Danger
	case cluster.ISRShrank:
		return draw.Warning
	case cluster.ISRExpanded, cluster.BrokerUp:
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

func (d *Desk) eventsPage() *Page {
	rows := eventTable(d.Now)
	rows.Empty = "Nothing has changed since the console opened."
	return &Page{
		Title: "Events", Rows: rows, ofJobs: true,
		load: func() tea.Cmd { return loadEvents(rows, d.timeline(longestTimeline)) },
		actions: func() []Action {
			open := opens(d, rows, func(e cluster.Event) *Page {
				if e.Partition.Topic != "" {
					return d.partitionPage(e.Partition)
				}
				return d.brokerPage(e.Broker)
			})
			if e, ok := rows.Current(); ok && e.Partition.Topic == "" && d.Snapshot.Broker(e.Broker) == nil {
				open.Off = "this event is about no partition or broker"
			}
			return []Action{open}
		},
	}
}

func eventTable(now func() time.Time) *table.Table[cluster.Event, cluster.Event] {
	return table.New(table.Spec[cluster.Event, cluster.Event]{
		Noun: "event", Key: func(e cluster.Event) cluster.Event { return e },
		Columns: []table.Column[cluster.Event]{
			{
				Title: "TIME", Cell: func(e cluster.Event) draw.Line { return draw.Muted.Of(clock(e.At, now())) },
				Number: func(e cluster.Event) int64 { return e.At.UnixNano() },
			},
			{Title: "KIND", Cell: func(e cluster.Event) draw.Line { return sign(eventRole(e), string(e.Kind)) }},
			{Title: "WHAT", Shrink: 20, Cell: eventText},
		},
	})
}

// loadEvents keeps a cursor that is at the top on the newest event.
func loadEvents(rows *table.Table[cluster.Event, cluster.Event], events []cluster.Event) tea.Cmd {
	if rows.AtTop() {
		rows.Rewind()
	}
	return rows.Load(len(events), func() []cluster.Event { return events })
}
