package report

import (
	"fmt"
	"strings"
	"time"

	"ballast/actions"
	"ballast/actions/job"
	"ballast/cluster/units"
	"ballast/ui/cli/internal/text"
)

// Jobs lists jobs, the newest first.
type Jobs []*job.Status

// NewJobs leaves out each job's moves and log, which are for the report of one job.
func NewJobs(list []*job.Status) Jobs {
	jobs := make(Jobs, len(list))
	for i, status := range list {
		brief := *status
		brief.Moves, brief.Log = nil, nil
		jobs[i] = &brief
	}
	return jobs
}

// Print writes a row for each job, naming its cluster if they are of several.
func (r Jobs) Print(p *text.Page) {
	several, reasons := false, false
	for _, s := range r {
		several, reasons = several || s.ClusterID != r[0].ClusterID, reasons || s.Reason != ""
	}
	table := text.NewTable(text.Left("JOB"), text.Left("CLUSTER").If(several), text.Left("STATE"), text.Right("DONE"),
		text.Left("STARTED"), text.Left("BY"), text.Left("WHAT"), text.Left("REASON").If(reasons))
	for _, s := range r {
		done, title := text.Plain(units.Percent(s.Share())), s.Title
		if s.State == job.Damaged {
			done, title = unknown, s.Error
		}
		table.Row(text.Strong.Of(s.ID), text.Plain(s.ClusterID), jobState(s), done,
			text.Plain(clock(s.Started)), text.Plain(s.By), text.Plain(title), text.Plain(s.Reason))
	}
	p.Table(table)
}

// JobState is a job's state as every report words it.
func JobState(s *job.Status) string { return jobState(s).Text }

func jobState(s *job.Status) text.Span {
	if s.NotResponding {
		return text.Danger.Of("not responding")
	}
	tone := text.Warning
	switch s.State {
	case job.Done:
		tone = text.Good
	case job.Running:
		tone = text.Accent
	case job.Failed, job.Damaged:
		tone = text.Danger
	case job.Cancelled:
		tone = text.Muted
	}
	return tone.Of(string(s.State))
}

// Job is everything about one job.
type Job struct {
	*job.Status
	Record *job.Record `json:"record"` // nil if the journal cannot be read
	// Full lists every move and the whole log. Without it they do not push a running job's progress off the screen.
	Full bool `json:"-"`
}

// Print writes the job's facts, its open moves, what it left, its record and its log.
func (r Job) Print(p *text.Page) {
	p.Line(text.Strong.Of(r.Title))
	table, limits, tally := facts(), text.Plain(pace(r.Pace, r.ServerPaced)), text.Plain(Tally(r.Status))
	if len(r.Nodes) > 0 {
		limits = text.Span{}
	}
	if r.State == job.Damaged {
		limits, tally = unknown, unknown
	}
	for _, fact := range []struct {
		label string
		value text.Span
	}{
		{"Job", text.Plain(r.ID)}, {"Cluster", text.Plain(r.ClusterID)}, {"State", jobState(r.Status)},
		{"Phase", text.Plain(r.Phase)}, {"Driven by", text.Plain(r.Driver)},
		{"Started", text.Plain(clock(r.Started) + " by " + r.By)}, {"Updated", text.Plain(clock(r.Updated))},
		{"Reason", text.Plain(r.Reason)}, {"Accepted", text.Warning.Of(acceptedRisks(r.Record))},
		{"Pace", limits}, {"Throttle in force", text.Warning.Of(throttleInForce(r.Status))}, {"Progress", tally},
		{"Alongside", text.Plain(alongside(r.Status))}, {"Error", text.Danger.Of(r.Error)},
	} {
		if fact.value.Text != "" {
			table.Row(text.Muted.Of(fact.label), fact.value)
		}
	}
	p.Table(table)
	if open, _ := openMoves(r.Status, len(r.Moves)); r.Partitions.Open > 0 {
		section(p, "Open moves", open)
	}
	allNodes(p, r.Status)
	if len(r.Stalls) > 0 {
		p.Line()
		Stalls(p, r.Stalls)
	}
	leftovers(p, r.Status)
	log := r.Log
	if r.Record != nil {
		if printRecord(p, r.Record, r.Full); r.Full {
			log = r.Record.Log
		}
	}
	if len(log) > 0 {
		p.Line()
		p.Line(text.Strong.Of("Log"))
	}
	for _, entry := range log {
		p.Item(text.Muted.Of("  "+clock(entry.At)+"  "), text.Plain(entry.Text))
	}
}

// Order is a job that has just been told something.
type Order struct {
	*job.Status
	What string `json:"-"`
}

// Print says when the order takes effect.
func (r Order) Print(p *text.Page) {
	when := "No process drives it, so nothing changes until it is resumed."
	if r.NotResponding {
		when = "Its driver, " + r.Driver + ", is not responding, so nothing changes until that process continues or the job is resumed."
	} else if r.Driver != "" {
		when = "Its driver is " + r.Driver + "."
	}
	p.Item(markGood, text.Plain(fmt.Sprintf("Told job %s (%s) to %s. %s", r.ID, r.Title, r.What, when)))
}

// pace spells the limits that a job is under. Where the server schedules the moves, that is at most a rate.
func pace(pace actions.Pace, byServer bool) string {
	if byServer {
		if pace.ThrottleChosen {
			return "recovery rate " + throttle(pace.Throttle) + ", for the whole cluster"
		}
		return "the server sets the pace"
	}
	rate := throttle(pace.Throttle)
	if pace.Auto {
		rate = "auto (now " + rate + ")"
	}
	return fmt.Sprintf("throttle %s, at most %s at once and %d into a broker",
		rate, units.Count(pace.MaxMoves, "move"), pace.MaxMovesPerBroker)
}

// throttleInForce is "" unless the job's moves are under another throttle than its own.
func throttleInForce(s *job.Status) string {
	if s.ThrottleInForce == nil {
		return ""
	}
	return s.ThrottleInForce.String()
}

func alongside(s *job.Status) string {
	if s.Alongside == nil {
		return ""
	}
	return strings.TrimSpace(units.Count(s.Alongside.Count, "other move") + "  " + amount(s.Alongside.Amount))
}

// Surroundings writes what a job shares the cluster with: a throttle that is not its own, and other people's moves.
func Surroundings(p *text.Page, s *job.Status) {
	if s.ThrottleInForce != nil {
		p.Item(markNote, text.Plain("The throttle in force is "+throttleInForce(s)+". This job's own is "+throttle(s.Pace.Throttle)+"."))
	}
	if s.Alongside != nil {
		p.Item(markNote, text.Plain("Alongside "+alongside(s)))
	}
}

// Tally is a job's progress on one line.
func Tally(s *job.Status) string {
	parts := []string{units.Percent(s.Share())}
	if len(s.Nodes) > 0 {
		return parts[0] + "  " + nodesDone(s)
	}
	if s.Partitions.Total > 0 {
		parts = append(parts, units.Number(s.Partitions.Done+s.Partitions.Skipped)+" of "+units.Count(s.Partitions.Total, "partition"))
	}
	if !s.State.Ended() {
		parts = append(parts, amount(s.Amount))
	} else if s.Copied.Value > 0 { // its total would leave out the moves that it gave up
		parts = append(parts, units.Bytes(s.Copied.Value)+" copied")
	}
	return strings.TrimSpace(strings.Join(parts, "  "))
}

// Progress draws a running job in about so many lines.
func Progress(p *text.Page, s *job.Status, lines int) {
	p.Line(text.Strong.Of(s.Title), text.Muted.Of("  job "+s.ID+"  "), jobState(s))
	detail(p, 0, "Reason: ", s.Reason)
	p.Line(text.Accent.Of(text.Bar(s.Share(), min(24, max(8, p.Width-72)))), text.Plain(" "+Tally(s)))
	p.Item(text.Span{}, text.Muted.Of(s.Phase))
	Surroundings(p, s)
	Stalls(p, s.Stalls)
	const around, perStall, most = 10, 5, 12
	if room := min(most, lines-around-perStall*len(s.Stalls)); len(s.Nodes) > 0 && room > 0 {
		p.Line()
		p.Table(nodeTable(s, room))
	}
	table, shown := openMoves(s, min(most, lines-around-perStall*len(s.Stalls)))
	if shown > 0 {
		p.Line()
		p.Table(table)
		if rest := s.Partitions.Open - shown; rest > 0 {
			p.Line(text.Muted.Of("and " + units.Number(rest) + " more"))
		}
	}
}

func openMoves(s *job.Status, limit int) (table *text.Table, rows int) {
	table = moveTable()
	for _, m := range s.Moves {
		if m.Stage == job.MoveOpen && rows < limit {
			moveRow(table, m.Move, text.Muted.Of(m.Note))
			rows++
		}
	}
	return table, rows
}

// ending says how a job ended and what is left to do.
func ending(p *text.Page, s *job.Status) {
	mark := markWarning
	switch s.State {
	case job.Done:
		mark = markGood
	case job.Cancelled:
		mark = markNote
	case job.Failed, job.Damaged:
		mark = markDanger
	}
	p.Item(mark, text.Strong.Of(s.Title+": "+string(s.State)))
	summary := "Job " + s.ID
	if s.Partitions.Total > 0 {
		summary += ", " + units.Number(s.Partitions.Done) + " of " + units.Count(s.Partitions.Total, "partition")
	}
	if len(s.Nodes) > 0 {
		summary += ", " + nodesDone(s)
	}
	if s.Copied.Value > 0 {
		summary += ", " + units.Bytes(s.Copied.Value) + " copied"
	}
	if took := s.Ended.Sub(s.Started); took >= time.Second {
		summary += ", in " + units.Duration(took)
	}
	p.Item(text.Plain("  "), text.Muted.Of(summary))
	if s.State.Ended() && !strings.EqualFold(s.Phase, string(s.State)) {
		detail(p, 2, "", s.Phase)
	}
	allNodes(p, s)
	leftovers(p, s)
}

// leftovers lists in full what a job did not do, since someone has to work through it.
func leftovers(p *text.Page, s *job.Status) {
	blocked(p, "Not done", s.Undone, len(s.Undone))
	blocked(p, "Skipped", s.Skipped, fewRows)
	bullets(p, "Settings still to put back", settingChanges(s.Unrestored))
	if s.State.Ended() {
		bullets(p, "Left for you to do", s.Afterwards)
	}
}
