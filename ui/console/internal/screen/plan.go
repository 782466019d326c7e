package screen

import (
	"fmt"
	"slices"
	"strings"

	tea "github.com/charmbracelet/bubbletea"

	"ballast/actions"
	"ballast/cluster"
	"ballast/cluster/units"
	"ballast/ui/console/internal/draw"
	"ballast/ui/console/internal/table"
)

// planLines is a plan's preview: the verdict and what stands in the way first, the details after.
func planLines(plan *actions.Plan, ways []draw.Line, width int) []draw.Line {
	const twoColumns, gap = 140, 4
	column := width
	if width >= twoColumns {
		column = (width - gap) / 2
	}
	checks := sortedChecks(plan)
	passed := slices.IndexFunc(checks, func(c actions.Check) bool { return c.Verdict == actions.Pass || c.Verdict == actions.Note })
	if passed < 0 {
		passed = len(checks)
	}
	first := draw.Stack(planVerdict(plan, column), checkLines(checks[:passed], column), ways,
		draw.Section("Survivors", survivorGrid(plan.Preview.Survivors)), costLines(plan, column))
	brokers := draw.Section("Brokers, before → after", brokerChanges(plan.Preview.Brokers))
	rest := draw.Stack(draw.Section("Checks", checkLines(checks[passed:], column)), draw.Section("Steps", bullets(stepTexts(plan.Steps), column)),
		afterwards(plan.Afterwards, column))
	changes := draw.Stack(draw.Section("Left out", blockedLines(plan.Blocked, column)), draw.Section("Moves", firstMoves(plan.Steps.Moves, column)))
	if column < width {
		return draw.Beside(column, gap, draw.Stack(first, rest), draw.Stack(brokers, changes))
	}
	return draw.Stack(first, brokers, rest, changes)
}

func planVerdict(plan *actions.Plan, width int) []draw.Line {
	role, word, rest := draw.OK, "Ready", gist(plan)
	switch {
	case plan.Refused():
		role, word, rest = draw.Danger, "Refused", "Nothing has been changed."
	case plan.Idle():
		word, rest = "Nothing to do", "The cluster is already as you ask."
	case slices.ContainsFunc(plan.Checks, func(c actions.Check) bool { return c.Verdict == actions.Warn }):
		role, word = draw.Warning, "Ready, with warnings"
	}
	return draw.Hang(draw.Cat(sign(role, word), draw.Space(2)), draw.Text.Of(rest), width)
}

// gist is a plan in one sentence.
func gist(plan *actions.Plan) string {
	cost, steps := plan.Preview, plan.Steps
	elections := len(steps.Elections) + len(steps.UncleanElections) + len(steps.Native.Transfers)
	switch {
	case cost.Copies == 0 && len(steps.Cancels) > 0:
		return fmt.Sprintf("It cancels %s, and copies nothing.", units.Count(len(steps.Cancels), "open move"))
	case cost.Copies > 0 && cost.Bytes.Known:
		return fmt.Sprintf("It copies %s, %s in all.", units.Count(cost.Copies, "replica"), units.Bytes(cost.Bytes.Value))
	case cost.Copies > 0:
		return fmt.Sprintf("It copies %s of unknown size.", units.Count(cost.Copies, "replica"))
	case len(steps.Moves) > 0 && len(steps.UncleanElections) == 0:
		return fmt.Sprintf("It changes %s, and copies nothing.", units.Count(len(steps.Moves), "partition"))
	case elections > 0:
		return fmt.Sprintf("It elects %s, and copies nothing.", units.Count(elections, "leader"))
	}
	return strings.Join(each(stepTexts(steps), sentence), " ")
}

func verdictRole(verdict actions.Verdict) draw.Role {
	return map[actions.Verdict]draw.Role{actions.Refuse: draw.Danger, actions.Warn: draw.Warning, actions.Note: draw.Accent, actions.Pass: draw.OK}[verdict]
}

func sortedChecks(plan *actions.Plan) []actions.Check {
	order := []actions.Verdict{actions.Refuse, actions.Warn, actions.Note, actions.Pass}
	return slices.SortedStableFunc(slices.Values(plan.Checks), func(a, b actions.Check) int {
		return slices.Index(order, a.Verdict) - slices.Index(order, b.Verdict)
	})
}

func checkLines(checks []actions.Check, width int) []draw.Line {
	return slices.Concat(each(checks, func(c actions.Check) []draw.Line {
		return slices.Concat(bullet(verdictRole(c.Verdict), capital(c.Summary), width), culprits(c.AtFault, width), remedy(capital(withoutFlags(c.Remedy)), width))
	})...)
}

func costLines(plan *actions.Plan, width int) []draw.Line {
	cost, pace := plan.Preview, plan.Request.Pace
	var copied, takes, racks draw.Line
	if cost.Copies > 0 {
		copied = draw.Cat(maybe(cost.Bytes, units.Bytes), draw.Muted.Of(" · the least possible is "), maybe(cost.LeastBytes, units.Bytes))
		takes = draw.Cat(maybe(cost.Time, units.Duration), draw.Muted.Of(" at "+units.Rate(pace.Throttle)+" a broker"))
		if pace.Throttle == 0 {
			takes = draw.Text.Of("unthrottled: as fast as the brokers go")
		} else if cost.Estimate && !pace.ThrottleChosen {
			takes = draw.Text.Of("at the cluster's own recovery rate")
		}
	}
	if cost.CrowdedBefore+cost.CrowdedAfter > 0 {
		racks = prose("%s → %s partitions crowded in a rack", units.Number(cost.CrowdedBefore), units.Number(cost.CrowdedAfter))
	} else if len(plan.Steps.Moves) > 0 && slices.ContainsFunc(cost.Brokers, func(b actions.BrokerChange) bool { return b.Rack != "" }) {
		racks = draw.Text.Of("no partition is crowded in a rack, before or after")
	}
	heading := "Cost"
	if cost.Estimate {
		heading = "Cost (an estimate: the server does the planning)"
	}
	return draw.Section(heading, draw.Facts(width, draw.Fact{Label: "Copies", Value: copied}, draw.Fact{Label: "Time", Value: takes}, draw.Fact{Label: "Racks", Value: racks}))
}

// shifts is a column of "before → after" whose arrows line up.
func shifts(brokers []actions.BrokerChange, value func(actions.Share) draw.Line) []draw.Line {
	width := 0
	for _, b := range brokers {
		width = max(width, value(b.After).Width())
	}
	return each(brokers, func(b actions.BrokerChange) draw.Line {
		before, after := value(b.Before).String(), value(b.After).String()
		if before == after {
			return draw.Muted.Of(after)
		}
		return draw.Cat(draw.Muted.Of(before+" → "), draw.Strong.Of(after).FitRight(width))
	})
}

func brokerChanges(brokers []actions.BrokerChange) []draw.Line {
	if !slices.ContainsFunc(brokers, func(b actions.BrokerChange) bool { return b.Before != b.After }) {
		return nil
	}
	replicas := shifts(brokers, func(s actions.Share) draw.Line { return number(s.Replicas) })
	leaders := shifts(brokers, func(s actions.Share) draw.Line { return number(s.Leaders) })
	bytes := shifts(brokers, func(s actions.Share) draw.Line { return maybe(s.Bytes, units.Bytes) })
	disk := shifts(brokers, func(s actions.Share) draw.Line { return maybe(s.Disk, units.Percent) })
	rows := make([][]draw.Line, len(brokers))
	for i, b := range brokers {
		rows[i] = []draw.Line{draw.Strong.Of(b.ID.String()), text(b.Rack).Clip(12), replicas[i], leaders[i], bytes[i], disk[i]}
	}
	return draw.Grid([]string{">ID", "RACK", ">REPLICAS", ">LEADERS", ">BYTES", ">DISK"}, rows)
}

func survivorGrid(survivors []actions.Survivor) []draw.Line {
	const most = 200
	lines := draw.Grid([]string{"PARTITION", ">BROKER", ">LOG END", ">RECORDS AT STAKE", ""}, each(survivors[:min(most, len(survivors))], func(s actions.Survivor) []draw.Line {
		var chosen draw.Line
		if s.Chosen {
			chosen = draw.Accent.Of("← to lead")
		}
		return []draw.Line{draw.Text.Of(s.String()).Clip(28), draw.Text.Of(s.Broker.String()), maybe(s.LogEnd, units.Number[int64]), maybe(s.AtStake, units.Number[int64]), chosen}
	}))
	return andMore(lines, len(survivors)-most, "")
}

func andMore(lines []draw.Line, more int, where string) []draw.Line {
	if more <= 0 {
		return lines
	}
	return append(lines, draw.Cat(draw.Muted.Of("and "+units.Number(more)+" more"), prose("%s", where)))
}

func afterwards(steps []string, width int) []draw.Line {
	return draw.Section("Left for you to do", bullets(steps, width))
}

func bullets(texts []string, width int) []draw.Line {
	return slices.Concat(each(texts, func(text string) []draw.Line { return draw.Hang(symbol(draw.Muted), prose("%s", capital(text)), width) })...)
}

func blockedLines(blocked []actions.Blocked, width int) []draw.Line {
	const most = 5
	return andMore(slices.Concat(each(blocked[:min(most, len(blocked))], func(b actions.Blocked) []draw.Line {
		return bullet(draw.Warning, b.String()+": "+b.Reason, width)
	})...), len(blocked)-most, "")
}

func newTopicText(t cluster.NewTopic) string {
	orDefault := func(n int) string {
		if n > 0 {
			return units.Number(n)
		}
		return "default"
	}
	return fmt.Sprintf("%s (partitions %s, RF %s, min ISR %s)", t.Name, orDefault(t.Partitions), orDefault(t.RF), orDefault(t.MinISR))
}

func settingText(change cluster.SettingChange) string {
	return strings.TrimSpace(fmt.Sprintf("%s %s %s", change.Edit, change.Name, change.Value)) + " on " + change.Resource.String()
}

// stepTexts lists what a job would do, in the order in which it would.
func stepTexts(s actions.Steps) []string {
	var texts []string
	step := func(count int, text string) {
		if count > 0 {
			texts = append(texts, text)
		}
	}
	on := func(verb string, ids []cluster.BrokerID) { step(len(ids), verb+" "+brokerNames(ids)) }
	step(len(s.Cancels), "Cancel "+units.Count(len(s.Cancels), "open move"))
	on("Lift the cordon of", s.Uncordon)
	step(len(s.Create), "Create topic "+firstOf(s.Create, newTopicText))
	step(len(s.Settings), capital(firstOf(s.Settings, settingText)))
	step(len(s.Borrowed), "For the length of the copy, "+firstOf(s.Borrowed, settingText))
	on("Cordon", s.Cordon)
	step(len(s.Moves), "Reassign "+units.Count(len(s.Moves), "partition"))
	step(len(s.Elections), "Elect the preferred leader of "+firstOf(s.Elections, cluster.PartitionID.String))
	step(len(s.UncleanElections), "Hold an unclean election for "+firstOf(s.UncleanElections, cluster.PartitionID.String))
	on("Have the server take back", s.Native.Undrain)
	on("Have the server drain", s.Native.Drain)
	step(len(s.Native.Rescale), "Have the server change the RF of "+firstOf(s.Native.Rescale, func(r actions.Rescale) string { return r.Topic }))
	step(len(s.Native.Transfers), "Transfer the leadership of "+units.Count(len(s.Native.Transfers), "partition"))
	on("Start maintenance of", s.Native.EnterMaintenance)
	on("End maintenance of", s.Native.LeaveMaintenance)
	on("Prove that nothing is left on", s.Empty)
	on("Once stopped, unregister", s.Unregister)
	if s.EndJob != "" {
		texts = append(texts, "End the job")
	}
	return texts
}

// firstOf names the first few of many, without spelling out the rest.
func firstOf[T any](all []T, name func(T) string) string {
	const most = 4
	names := strings.Join(each(all[:min(most, len(all))], name), ", ")
	if len(all) > most {
		names += " and " + units.Number(len(all)-most) + " more"
	}
	return names
}

// route shows replicas before and after, with the new ones standing out.
func route(from, to []cluster.BrokerID) draw.Line {
	target := each(to, func(id cluster.BrokerID) draw.Line {
		if slices.Contains(from, id) {
			return draw.Text.Of(id.String())
		}
		return draw.Title.Of(id.String())
	})
	return draw.Cat(draw.Muted.Of(cluster.JoinIDs(from)+" → "), draw.Join(draw.Text.Of(","), target...))
}

func firstMoves(moves []actions.Move, width int) []draw.Line {
	const most = 20
	return andMore(draw.Grid([]string{"PARTITION", "REPLICAS", ">SIZE"}, each(moves[:min(most, len(moves))], func(m actions.Move) []draw.Line {
		return []draw.Line{draw.Text.Of(m.String()).Clip(width / 2), route(m.From, m.To), maybe(m.Size, units.Bytes)}
	})), len(moves)-most, ": `v` lists all")
}

func plannedMovesPage(plan *actions.Plan) *Page {
	rows := table.New(table.Spec[actions.Move, cluster.PartitionID]{
		Noun: "move", Key: func(m actions.Move) cluster.PartitionID { return m.PartitionID },
		Search: func(text []byte, m actions.Move) []byte { return append(text, m.String()...) },
		Columns: []table.Column[actions.Move]{
			textColumn("PARTITION", 0, func(m actions.Move) string { return m.String() }),
			{Title: "REPLICAS", Cell: func(m actions.Move) draw.Line { return route(m.From, m.To) }},
			textColumn("ADDS", 1, func(m actions.Move) string { return cluster.JoinIDs(m.Adding()) }),
			textColumn("DROPS", 2, func(m actions.Move) string { return cluster.JoinIDs(m.Removing()) }),
			amountColumn("SIZE", 0, units.Bytes, func(m actions.Move) cluster.Maybe[int64] { return m.Size }),
		},
	})
	return &Page{Title: "Moves", Standalone: true, Rows: rows, load: func() tea.Cmd {
		return rows.Load(len(plan.Steps.Moves), func() []actions.Move { return plan.Steps.Moves })
	}}
}
