package report

import (
	"fmt"
	"slices"

	"ballast/actions"
	"ballast/actions/job"
	"ballast/cluster"
	"ballast/cluster/units"
	"ballast/ui/cli/internal/text"
)

// fewRows is how much of a long list a plan shows unless it is asked for all.
const fewRows = 10

// Outcome is how far a changing command got.
type Outcome string

// The outcomes.
const (
	Refused     Outcome = "refused"
	NothingToDo Outcome = "nothing-to-do"
	Planned     Outcome = "planned" // a dry run, or nobody said yes
	Ran         Outcome = "ran"     // the job's state says how that went
)

// Change is what every changing command reports: the plan, and the job if one ran.
type Change struct {
	Outcome Outcome `json:"outcome"`
	*actions.Plan
	Job *job.Status `json:"job"`
	// Changes says why a saved plan was refused. The plan is then the one for the cluster as it is now.
	Changes []string `json:"changes,omitempty"`
	// Full lists every move and every partition at fault, and not only the first few.
	Full bool `json:"-"`
}

// Print writes how the job ended, or if there is none the checks and the plan.
func (r Change) Print(p *text.Page) {
	if r.Job != nil {
		ending(p, r.Job)
		return
	}
	p.Line(text.Strong.Of(r.Title), text.Muted.Of("  in cluster "+r.ClusterID))
	detail(p, 0, "Reason: ", r.Request.Reason)
	if len(r.Checks) > 0 {
		p.Line()
		p.Line(text.Strong.Of("Checks"))
		r.PrintChecks(p, actions.Pass, actions.Note, actions.Warn, actions.Refuse)
	}
	limit := fewRows
	if r.Full {
		limit = len(r.Steps.Moves) + len(r.Blocked) + len(r.Preview.Survivors) + len(r.Preview.Disks)
	}
	blocked(p, "Blocked", r.Blocked, limit)
	survivors(p, r.Preview.Survivors)
	if r.Outcome == NothingToDo {
		p.Line()
		p.Line(markGood, text.Good.Of("Nothing to do."))
	} else if !r.Refused() {
		r.printCost(p)
		plannedSettings(p, r.Preview.Settings)
		brokerChanges(p, r.Preview.Brokers)
		diskChanges(p, r.Preview.Disks, limit)
		plannedMoves(p, r.Steps.Moves, limit)
	}
	if !r.Refused() {
		bullets(p, "Afterwards", r.Afterwards)
	}
}

// PrintChanges says why a confirmed plan was not started. The new plan follows.
func PrintChanges(p *text.Page, changes []string) {
	p.Item(markWarning, text.Warning.Of("The cluster has changed since this plan was made, so nothing was started."))
	for _, change := range changes {
		p.Item(text.Muted.Of("  • "), text.Plain(change))
	}
	p.Line()
}

var verdictMarks = map[actions.Verdict]text.Span{
	actions.Pass: markGood, actions.Note: markNote, actions.Warn: markWarning, actions.Refuse: markDanger,
}

// PrintChecks writes the checks that have these verdicts, in that order, so the gravest can stand next to the prompt.
func (r Change) PrintChecks(p *text.Page, verdicts ...actions.Verdict) {
	for _, verdict := range verdicts {
		for _, check := range r.Checks {
			if check.Verdict == verdict {
				r.printCheck(p, check)
			}
		}
	}
}

func (r Change) printCheck(p *text.Page, check actions.Check) {
	mark, summary := verdictMarks[check.Verdict], text.Plain(check.Summary)
	if check.Verdict == actions.Refuse {
		summary = text.Danger.Of(check.Summary + " [" + check.Name + "]")
	}
	p.Item(indented(mark), summary)
	atFault := Some(check.AtFault)
	if r.Full {
		atFault = all(check.AtFault)
	}
	detail(p, 4, "Affects: ", atFault)
	detail(p, 4, "Remedy: ", check.Remedy)
}

func (r Change) printCost(p *text.Page) {
	p.Line()
	if r.Preview.Estimate {
		p.Line(text.Strong.Of("Plan"), text.Muted.Of("  an estimate, because the server does the planning"))
	} else {
		p.Line(text.Strong.Of("Plan"))
	}
	for i, step := range r.DescribeSteps() {
		p.Item(text.Muted.Of(fmt.Sprintf("  %d. ", i+1)), text.Plain(step))
	}
	preview, table := r.Preview, facts()
	if preview.Copies > 0 {
		p.Line()
		copies := units.Count(preview.Copies, "replica") + " of unknown size"
		if preview.Bytes.Known {
			copies = units.Bytes(preview.Bytes.Value) + " in " + units.Count(preview.Copies, "replica")
		}
		if preview.LeastBytes.Known {
			copies += " (the least possible is " + units.Bytes(preview.LeastBytes.Value) + ")"
		}
		table.Row(text.Muted.Of("To copy"), text.Plain(copies))
		table.Row(text.Muted.Of("Time"), maybe(preview.Time, about))
		table.Row(text.Muted.Of("Pace"), text.Plain(pace(r.Request.Pace, preview.Estimate)))
	}
	if preview.Copies > 0 || preview.CrowdedBefore != preview.CrowdedAfter {
		crowded := beforeAfter(units.Number(preview.CrowdedBefore), units.Number(preview.CrowdedAfter))
		table.Row(text.Muted.Of("Rack spread"), text.Plain("partitions crowded in a rack: "+crowded.Text))
	}
	p.Table(table)
}

func beforeAfter(before, after string) text.Span {
	if before == after {
		return text.Muted.Of(after)
	}
	return text.Plain(before + " → " + after)
}

func brokerChanges(p *text.Page, changes []actions.BrokerChange) {
	if len(changes) == 0 {
		return
	}
	// A plan that copies nothing reads no sizes.
	sized := slices.ContainsFunc(changes, func(b actions.BrokerChange) bool { return b.Before.Bytes.Value > 0 })
	disks := sized && slices.ContainsFunc(changes, func(b actions.BrokerChange) bool { return b.Before.Disk.Known })
	table := text.NewTable(text.Right("ID"), text.Left("RACK"), text.Right("REPLICAS"), text.Right("LEADERS"),
		text.Right("SIZE").If(sized), text.Right("DISK").If(disks))
	for _, b := range changes {
		table.Row(text.Plain(b.ID.String()), text.Plain(b.Rack),
			beforeAfter(units.Number(b.Before.Replicas), units.Number(b.After.Replicas)),
			beforeAfter(units.Number(b.Before.Leaders), units.Number(b.After.Leaders)),
			beforeAfter(size(b.Before.Bytes).Text, size(b.After.Bytes).Text),
			beforeAfter(maybe(b.Before.Disk, units.Percent).Text, maybe(b.After.Disk, units.Percent).Text))
	}
	section(p, "Brokers", table)
	trafficChanges(p, changes)
}

func plannedMoves(p *text.Page, moves []actions.Move, limit int) {
	if len(moves) == 0 {
		return
	}
	table := text.NewTable(text.Left("PARTITION"), text.Left("REPLICAS"), text.Right("TO COPY"))
	for _, m := range moves[:min(limit, len(moves))] {
		var toCopy text.Span
		if added := int64(len(m.Receivers())); added > 0 {
			toCopy = size(cluster.Maybe[int64]{Value: m.Size.Value * added, Known: m.Size.Known})
		}
		table.Row(text.Plain(m.String()), route(m.From, m.To, m.Dirs), toCopy)
	}
	section(p, "Moves", table)
	unlisted(p, len(moves)-limit, "--full")
}

func blocked(p *text.Page, heading string, list []actions.Blocked, limit int) {
	if len(list) == 0 {
		return
	}
	table := text.NewTable(text.Left(""), text.Left(""))
	for _, b := range list[:min(limit, len(list))] {
		table.Row(text.Warning.Of(b.String()), text.Plain(b.Reason))
	}
	section(p, heading, table)
	unlisted(p, len(list)-limit, "-o json")
}

func unlisted(p *text.Page, n int, flag string) {
	if n > 0 {
		p.Line(text.Muted.Of("  and " + units.Number(n) + " more (" + flag + " lists all)"))
	}
}

func survivors(p *text.Page, list []actions.Survivor) {
	if len(list) == 0 {
		return
	}
	table := text.NewTable(text.Left("PARTITION"), text.Right("BROKER"), text.Right("LOG END"),
		text.Right("RECORDS AT STAKE"), text.Left(""))
	for _, s := range list {
		var chosen text.Span
		if s.Chosen {
			chosen = text.Accent.Of("will lead")
		}
		table.Row(text.Plain(s.String()), text.Plain(s.Broker.String()),
			maybe(s.LogEnd, units.Number), maybe(s.AtStake, units.Number), chosen)
	}
	section(p, "Survivors", table)
}
