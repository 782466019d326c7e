package screen

import (
	"cmp"
	"slices"
	"strings"
	"time"

	tea "github.com/charmbracelet/bubbletea"

	"ballast/actions"
	"ballast/actions/job"
	"ballast/actions/job/progress"
	"ballast/cluster"
	"ballast/cluster/units"
	"ballast/ui/console/internal/draw"
	"ballast/ui/console/internal/keys"
	"ballast/ui/console/internal/table"
)

// figures tells how far a copy has come, the weightiest first. A copy that is not gaining has no time left.
func figures(amount progress.Amount, live bool) []draw.Line {
	if amount.Total == cluster.Known[int64](0) {
		return nil
	}
	bytes := draw.Cat(maybe(amount.Copied, units.Bytes), draw.Muted.Of(" of "), maybe(amount.Total, units.Bytes))
	if !amount.Copied.Known && !amount.Total.Known {
		bytes = draw.Muted.Of("size unknown")
	}
	if !live {
		return []draw.Line{bytes}
	}
	left, rate := draw.Muted.Of("time left unknown"), draw.Line(nil)
	if amount.Left.Known {
		left = draw.Cat(draw.Strong.Of(units.Duration(amount.Left.Value)), draw.Muted.Of(" left"))
	}
	if amount.Rate.Known {
		rate = draw.Text.Of(units.Rate(amount.Rate.Value))
	}
	return []draw.Line{left, bytes, rate}
}

// jobFigures gives an ended job no total, which would leave out the moves that it gave up.
func jobFigures(s *job.Status) []draw.Line {
	if !s.State.Ended() {
		return figures(s.Amount, s.State == job.Running)
	}
	if s.Copied.Value == 0 {
		return nil
	}
	return []draw.Line{draw.Cat(maybe(s.Copied, units.Bytes), draw.Muted.Of(" copied"))}
}

func gauge(share float64, width int, role draw.Role) draw.Line {
	return draw.Cat(draw.Bar(share, width-5, role), draw.Strong.Of(units.Percent(share)).FitRight(5))
}

func partitionsDone(counts job.Counts) draw.Line {
	if counts.Total == 0 {
		return nil
	}
	return draw.Cat(number(counts.Done), draw.Muted.Of(" of "), draw.Text.Of(units.Count(counts.Total, "partition")))
}

// Strip is one line about what is moving data, for the foot of every page but that job's own. It may be empty.
func (d *Desk) Strip(width int) draw.Line {
	if d.View == nil || d.Snapshot == nil {
		return nil
	}
	status := d.unfinished()
	var line draw.Line
	var details []draw.Line
	switch {
	case status != nil && d.Page().job == status.ID:
		return nil
	case status != nil:
		line = draw.Join(draw.Space(2), jobState(status), draw.Strong.Of(status.Title).Clip(width/3), gauge(status.Share(), max(14, width/5), jobRole(status)))
		details = append(jobFigures(status), partitionsDone(status.Partitions))
		if len(status.Stalls) > 0 {
			details = slices.Insert(details, 0, draw.Warning.Of(status.Stalls[0].Cause.Label()))
		}
	case len(d.Moves.Moves) > 0:
		line = draw.Cat(draw.Accent.Of("→ "), prose("%s outside any job (`v` shows)", units.Count(len(d.Moves.Moves), "move")))
		details = figures(d.Moves.Amount, true)
	}
	for _, detail := range details {
		if longer := draw.Join(draw.Space(2), line, detail); longer.Width() <= width {
			line = longer
		}
	}
	return line
}

func stallLines(stalls []progress.Stall, width int) []draw.Line {
	return slices.Concat(each(stalls, func(stall progress.Stall) []draw.Line {
		return append(draw.Hang(sign(draw.Warning, "Stalled  "), draw.Text.Of(capital(stall.Summary)), width), remedy(capital(stall.Remedy), width)...)
	})...)
}

func (d *Desk) jobCard(s *job.Status, width int) []draw.Line {
	phase := capital(strings.TrimPrefix(s.Phase, string(s.State)+": "))
	if s.Phase == string(s.State) {
		phase = s.Title
	}
	lines := draw.Hang(draw.Cat(jobState(s), draw.Space(2)), draw.Text.Of(phase), width)
	if s.Partitions.Total > 0 {
		lines = append(lines, gauge(s.Share(), min(width, 100), jobRole(s)))
		lines = append(lines, draw.Wrap(draw.Dotted(append(jobFigures(s), partitionsDone(s.Partitions))...), width)...)
	}
	about := draw.Muted.Of("Started " + clock(s.Started, d.Now()) + " by " + s.By)
	if s.State.Ended() {
		about = draw.Dotted(about, draw.Muted.Of("took "+units.Duration(took(s))))
	} else if s.Total != cluster.Known[int64](0) {
		about = draw.Dotted(about, draw.Muted.Of(d.paceText(s.Kind, s.Pace)))
	}
	var trouble, next []draw.Line
	if s.Error != "" {
		trouble = bullet(draw.Danger, capital(s.Error), width)
	}
	if len(s.Unrestored) > 0 {
		trouble = append(trouble, bullet(draw.Warning, "Still to be put back, which resuming tries again: "+firstOf(s.Unrestored, settingText), width)...)
	}
	if s.State.Ended() {
		next = afterwards(s.Afterwards, width)
	}
	if step := d.lastStep(); s.State == job.Done && s.Kind == actions.Decommission && step != nil {
		next = append(next, draw.Hang(draw.Accent.Of("→ "), step, width)...)
	}
	return draw.Stack(append(lines, draw.Wrap(about, width)...), slices.Concat(trouble, stallLines(s.Stalls, width), blockedLines(s.Undone, width)), next)
}

func moveState(m job.MoveStatus) draw.Line {
	var note draw.Line
	if m.Note != "" {
		note = draw.Muted.Of(": " + m.Note)
	}
	switch {
	case m.Stalled != "":
		return sign(draw.Warning, m.Stalled.Label())
	case m.Stage == job.MoveOpen && m.Share().Known:
		return draw.Cat(draw.Bar(m.Share().Value, 10, draw.Accent), draw.Text.Of(units.Percent(m.Share().Value)).FitRight(5))
	case m.Stage == job.MoveOpen:
		return draw.Accent.Of("→ moving")
	case m.Stage == job.MoveDone:
		return draw.Cat(symbol(draw.OK), draw.Muted.Of("done"))
	case m.Stage == job.MoveUndone:
		return draw.Cat(sign(draw.Warning, "not done"), note)
	}
	return draw.Cat(draw.Muted.Of("○ "+string(m.Stage)), note)
}

// whileOpen blanks a column for the moves that are not under way.
func whileOpen(column table.Column[job.MoveStatus]) table.Column[job.MoveStatus] {
	cell := column.Cell
	column.Cell = func(m job.MoveStatus) draw.Line {
		if m.Stage != job.MoveOpen {
			return nil
		}
		return cell(m)
	}
	return column
}

func moveTable() *table.Table[job.MoveStatus, cluster.PartitionID] {
	seconds := func(n int64) string { return units.Duration(time.Duration(n) * time.Second) }
	return table.New(table.Spec[job.MoveStatus, cluster.PartitionID]{
		Noun: "move", Key: func(m job.MoveStatus) cluster.PartitionID { return m.PartitionID },
		Columns: []table.Column[job.MoveStatus]{
			{Title: "PARTITION", Shrink: 12, Cell: func(m job.MoveStatus) draw.Line { return draw.Text.Of(m.String()) }},
			{Title: "REPLICAS", Cell: func(m job.MoveStatus) draw.Line { return route(m.From, m.To) }},
			{Title: "PROGRESS", Shrink: 15, Cell: moveState, Number: func(m job.MoveStatus) int64 { return percentOf(m.Share()) }},
			whileOpen(amountColumn("COPIED", 3, units.Bytes, func(m job.MoveStatus) cluster.Maybe[int64] { return m.Copied })),
			amountColumn("SIZE", 1, units.Bytes, func(m job.MoveStatus) cluster.Maybe[int64] { return m.Total }),
			whileOpen(amountColumn("RATE", 2, units.Rate, func(m job.MoveStatus) cluster.Maybe[int64] { return m.Rate })),
			whileOpen(amountColumn("LEFT", 0, seconds, func(m job.MoveStatus) cluster.Maybe[int64] {
				return cluster.Maybe[int64]{Value: int64(m.Left.Value.Round(time.Second).Seconds()), Known: m.Left.Known}
			})),
		},
	})
}

func (d *Desk) jobPage(id string) *Page {
	rows := moveTable()
	page := &Page{Title: "Job", Rows: rows, job: id, ofJobs: true}
	page.load = func() tea.Cmd {
		status := cmp.Or(d.job(id), &job.Status{})
		page.Title = cmp.Or(status.Title, page.Title)
		if rows.AtTop() {
			rows.Rewind() // stay with the open moves, and do not follow one down as it ends
		}
		return rows.Load(len(status.Moves), func() []job.MoveStatus { return status.Moves })
	}
	page.head = func(width int) []draw.Line {
		if status := d.job(id); status != nil {
			return d.jobCard(status, width)
		}
		return bullet(draw.Accent, "Starting…", width)
	}
	page.foot = func(width int) []draw.Line {
		const most = 10
		log := cmp.Or(d.job(id), &job.Status{}).Log
		latest := slices.Clone(log[max(0, len(log)-most):])
		slices.Reverse(latest)
		return draw.Section("Sent to the cluster", each(latest, func(entry job.Entry) draw.Line {
			return draw.Cat(draw.Muted.Of(clock(entry.At, d.Now())+"  "), draw.Text.Of(entry.Text)).Clip(width)
		}))
	}
	page.actions = func() []Action { return d.jobActions(d.job(id)) }
	return page
}

func (d *Desk) logPage(id string) *Page {
	rows := eventTable(d.Now)
	rows.Empty = "The job has sent nothing yet."
	return &Page{Title: "Log", Rows: rows, ofJobs: true, load: func() tea.Cmd {
		events := jobSteps(cmp.Or(d.job(id), &job.Status{}).Log)
		slices.Reverse(events)
		return loadEvents(rows, events)
	}}
}

func (d *Desk) movesAction() Action { return Action{Binding: keys.Moves, Do: d.ShowMoves} }

// ShowMoves opens the progress of every open move, whoever started it.
func (d *Desk) ShowMoves() tea.Cmd {
	rows := moveTable()
	return d.Open(&Page{
		Title: "Open moves", Rows: rows,
		load: func() tea.Cmd {
			moves := d.Moves.Moves
			if rows.Empty = "No partition is moving."; d.Snapshot.MovesUnknown {
				rows.Empty = "The open moves are unknown. The Overview says why."
			}
			return rows.Load(len(moves), func() []job.MoveStatus {
				return each(moves, func(m progress.Move) job.MoveStatus { return job.MoveStatus{Move: m, Stage: job.MoveOpen} })
			})
		},
		head: func(width int) []draw.Line {
			if len(d.Moves.Moves) == 0 {
				return nil
			}
			lines := []draw.Line{draw.Dotted(figures(d.Moves.Amount, true)...)}
			if share := d.Moves.Share(); share.Known {
				lines = slices.Insert(lines, 0, gauge(share.Value, min(width, 100), draw.Accent))
			}
			return draw.Stack(lines, stallLines(d.Moves.Stalls, width))
		},
		actions: func() []Action {
			cancel := Action{Binding: keys.Cancel, Plans: true, Off: unless(len(rows.Chosen()) > 0, "no move is chosen"), Do: func() tea.Cmd {
				chosen := each(rows.Chosen(), func(m job.MoveStatus) cluster.PartitionID { return m.PartitionID })
				return d.preview(actions.Request{Kind: actions.Cancel, Select: actions.Selection{Partitions: chosen}, Pace: d.Pace}, nil)
			}}
			return []Action{opens(d, rows, func(m job.MoveStatus) *Page { return d.partitionPage(m.PartitionID) }), cancel, hidden(Action{Binding: keys.Moves, Do: d.load})}
		},
	})
}
