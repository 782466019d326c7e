package report

import (
	"ballast/actions"
	"ballast/actions/job"
	"ballast/ui/cli/internal/text"
)

// printRecord writes what a job was confirmed with, and all that it has changed.
func printRecord(p *text.Page, record *job.Record, allMoves bool) {
	if len(record.Checks) > 0 {
		p.Line()
		p.Line(text.Strong.Of("Checks when it was confirmed"))
		Change{Plan: &actions.Plan{Checks: record.Checks}, Full: allMoves}.PrintChecks(p, actions.Pass, actions.Note, actions.Warn)
	}
	bullets(p, "Plan", record.Steps)
	if len(record.Settings) > 0 {
		table := text.NewTable(text.Left("ON"), text.Left("SETTING"), text.Left("CHANGE"), text.Left("OLD"), text.Left("NEW"))
		for _, s := range record.Settings {
			table.Row(text.Plain(s.Resource.String()), text.Plain(s.Name), text.Muted.Of(s.Standing()), text.Plain(s.Old()), text.Plain(s.New()))
		}
		section(p, "Settings", table)
	}
	recordedMoves(p, "Moves", record.Moves, allMoves)
	recordedMoves(p, "Elections", record.Elections, allMoves)
}

func recordedMoves(p *text.Page, heading string, moves []job.RecordedMove, all bool) {
	if len(moves) == 0 {
		return
	}
	limit, routed := len(moves), len(moves[0].To) > 0
	if !all {
		limit = min(limit, fewRows)
	}
	table := text.NewTable(text.Left("PARTITION"), text.Left("OLD").If(routed), text.Left("NEW").If(routed), text.Left("STATE"), text.Left(""))
	for _, m := range moves[:limit] {
		table.Row(text.Plain(m.String()), ids(m.From), ids(m.To), text.Plain(string(m.Stage)), text.Muted.Of(m.Note))
	}
	section(p, heading, table)
	unlisted(p, len(moves)-limit, "--full")
}

func acceptedRisks(record *job.Record) string {
	if record == nil {
		return ""
	}
	names := make([]string, len(record.Accepted))
	for i, risk := range record.Accepted {
		names[i] = string(risk)
	}
	return all(names)
}

// plannedSettings lists every edit of a plan.
func plannedSettings(p *text.Page, settings []actions.SettingPreview) {
	if len(settings) == 0 {
		return
	}
	table := text.NewTable(text.Left("ON"), text.Left("SETTING"), text.Left("NOW"), text.Left("NEW"))
	for _, s := range settings {
		table.Row(text.Plain(s.Resource.String()), text.Plain(s.Name), text.Plain(s.Old()), text.Strong.Of(s.New()))
	}
	section(p, "Settings", table)
}
