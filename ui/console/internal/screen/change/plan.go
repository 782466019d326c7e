package change

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"ballast/actions"
	"ballast/cluster/units"
	"ballast/ui/console/internal/draw"
	"ballast/ui/console/internal/screen"
	"ballast/ui/console/internal/show"
	"ballast/ui/console/internal/xslices"
)

// planLines is a plan's preview: the verdict and what stands in the way first, the details after.
func planLines(c *screen.Cluster, plan *actions.Plan, ways []draw.Line, width int) []draw.Line {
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
	first := draw.Stack(append(planVerdict(plan, column), ageLine(c, plan)), Reason(plan.Request.Reason, column), checkLines(checks[:passed], column), ways,
		draw.Section("Survivors", survivorGrid(plan.Preview.Survivors)), plannedSettings(plan.Preview.Settings, column), costLines(plan, column))
	brokers := draw.Section("Brokers, before → after", brokerChanges(plan.Preview.Brokers))
	brokers = draw.Stack(brokers, draw.Section("Disks", diskChanges(plan.Preview.Disks, column)))
	brokers = draw.Stack(brokers, draw.Section("Traffic, before → after", trafficChanges(plan.Preview.Brokers)))
	notes, steps := draw.Section("Checks", checkLines(checks[passed:], column)), draw.Section("Steps", show.Bullets(plan.DescribeSteps(), column))
	if plan.Request.Kind == actions.Restart { // its order is what there is to confirm
		notes, steps = steps, notes
	}
	rest := draw.Stack(notes, steps, leftToDo(c, plan, column))
	changes := draw.Stack(draw.Section("Left out", BlockedLines(plan.Blocked, column)), draw.Section("Moves", firstMoves(plan.Steps.Moves, column)))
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
	return draw.Hang(draw.Cat(show.Sign(role, word), draw.Space(2)), draw.Text.Of(rest), width)
}

// age says how old the read is that a plan was made from.
func age(c *screen.Cluster, plan *actions.Plan) string {
	switch {
	case plan.PlannedAt.IsZero():
		return "Planned from a snapshot of unknown age."
	case !c.Live:
		return "Planned from a snapshot taken " + c.Age(plan.PlannedAt) + " ago."
	}
	return "Planned " + c.Age(plan.PlannedAt) + " ago."
}

func ageLine(c *screen.Cluster, plan *actions.Plan) draw.Line {
	const old = time.Minute
	line := draw.Muted.Of("  " + age(c, plan))
	if c.Live && c.Now().Sub(plan.PlannedAt) >= old {
		return draw.Cat(draw.Warning.Of(line.String()), show.Prose(" Press `ctrl+r` to plan again."))
	}
	return line
}

func leftToDo(c *screen.Cluster, plan *actions.Plan, width int) []draw.Line {
	if len(plan.Next) == 0 {
		return Afterwards(plan.Afterwards, width)
	}
	return draw.Section(leftToDoHeading, AdviceLines(c, plan.Next, width))
}

const leftToDoHeading = "Left for you to do"

// gist is a plan in one sentence.
func gist(plan *actions.Plan) string {
	cost, steps := plan.Preview, plan.Steps
	elections := len(steps.Elections) + len(steps.UncleanElections) + len(steps.Native.Transfers)
	switch {
	case len(steps.Restarts.Turns) > 0:
		return restartGist(steps.Restarts.Turns)
	case cost.Copies == 0 && len(steps.Cancels) > 0:
		return fmt.Sprintf("It cancels %s, and copies nothing.", units.Count(len(steps.Cancels), "open move"))
	case cost.Copies > 0 && cost.Bytes.Known:
		return fmt.Sprintf("It copies %s, %s in all.", units.Count(cost.Copies, "replica"), units.Bytes(cost.Bytes.Value))
	case cost.Copies > 0:
		return fmt.Sprintf("It copies %s of unknown size.", units.Count(cost.Copies, "replica"))
	case dropped(steps.Moves) > 0 && len(steps.UncleanElections) == 0:
		return fmt.Sprintf("It removes %s, and copies nothing.", units.Count(dropped(steps.Moves), "replica"))
	case len(steps.Moves) > 0 && len(steps.UncleanElections) == 0:
		return fmt.Sprintf("It changes %s, and copies nothing.", units.Count(len(steps.Moves), "partition"))
	case elections > 0:
		return fmt.Sprintf("It elects %s, and copies nothing.", units.Count(elections, "leader"))
	}
	return strings.Join(xslices.Map(plan.DescribeSteps(), show.Sentence), " ")
}

func dropped(moves []actions.Move) (replicas int) {
	for i := range moves {
		replicas += max(0, len(moves[i].From)-len(moves[i].To))
	}
	return replicas
}

func sortedChecks(plan *actions.Plan) []actions.Check {
	order := []actions.Verdict{actions.Refuse, actions.Warn, actions.Note, actions.Pass}
	return slices.SortedStableFunc(slices.Values(plan.Checks), func(a, b actions.Check) int {
		return slices.Index(order, a.Verdict) - slices.Index(order, b.Verdict)
	})
}

func checkLines(checks []actions.Check, width int) []draw.Line {
	return slices.Concat(xslices.Map(checks, func(c actions.Check) []draw.Line {
		return slices.Concat(show.Bullet(show.VerdictRole(c.Verdict), show.Capital(c.Summary), width), culprits(c.AtFault, width), show.Remedy(show.Capital(show.WithoutFlags(c.Remedy)), width))
	})...)
}

// culprits names the first few of those at fault in the bullet above it.
func culprits(names []string, width int) []draw.Line {
	if len(names) == 0 {
		return nil
	}
	return draw.Hang(draw.Space(2), draw.Muted.Of(show.Some(names, 6)), width)
}

func costLines(plan *actions.Plan, width int) []draw.Line {
	cost, pace := plan.Preview, plan.Request.Pace
	var copied, takes, racks draw.Line
	if cost.Copies > 0 {
		if copied = show.Maybe(cost.Bytes, units.Bytes); cost.LeastBytes.Known {
			copied = draw.Cat(copied, draw.Muted.Of(" · the least possible is "), draw.Text.Of(units.Bytes(cost.LeastBytes.Value)))
		}
		takes = draw.Cat(show.Maybe(cost.Time, units.Duration), draw.Muted.Of(" at "+units.Rate(pace.Throttle)+" a broker"))
		switch {
		case pace.Auto:
			takes = draw.Text.Of("as fast as the cluster keeps up with")
		case pace.Throttle == 0:
			takes = draw.Text.Of("unthrottled: as fast as the brokers go")
		case cost.Estimate && !pace.ThrottleChosen:
			takes = draw.Text.Of("at the cluster's own recovery rate")
		}
	}
	if cost.CrowdedBefore+cost.CrowdedAfter > 0 {
		racks = show.Prose("%s → %s partitions crowded in a rack", units.Number(cost.CrowdedBefore), units.Number(cost.CrowdedAfter))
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
	return xslices.Map(brokers, func(b actions.BrokerChange) draw.Line {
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
	replicas := shifts(brokers, func(s actions.Share) draw.Line { return show.Number(s.Replicas) })
	leaders := shifts(brokers, func(s actions.Share) draw.Line { return show.Number(s.Leaders) })
	bytes := shifts(brokers, func(s actions.Share) draw.Line { return show.Maybe(s.Bytes, units.Bytes) })
	disk := shifts(brokers, func(s actions.Share) draw.Line { return show.Maybe(s.Disk, units.Percent) })
	rows := make([][]draw.Line, len(brokers))
	for i, b := range brokers {
		rows[i] = []draw.Line{draw.Strong.Of(b.ID.String()), show.Text(b.Rack).Clip(12), replicas[i], leaders[i], bytes[i], disk[i]}
	}
	return draw.Grid([]string{">ID", "RACK", ">REPLICAS", ">LEADERS", ">BYTES", ">DISK"}, rows)
}

func survivorGrid(survivors []actions.Survivor) []draw.Line {
	const most = 200
	lines := draw.Grid([]string{"PARTITION", ">BROKER", ">LOG END", ">RECORDS AT STAKE", ""}, xslices.Map(survivors[:min(most, len(survivors))], func(s actions.Survivor) []draw.Line {
		var chosen draw.Line
		if s.Chosen {
			chosen = draw.Accent.Of("← to lead")
		}
		return []draw.Line{draw.Text.Of(s.String()).Clip(28), draw.Text.Of(s.Broker.String()), show.Maybe(s.LogEnd, units.Number[int64]), show.Maybe(s.AtStake, units.Number[int64]), chosen}
	}))
	return show.AndMore(lines, len(survivors)-most, "")
}

// Afterwards lists what a job leaves for the operator to do.
func Afterwards(steps []string, width int) []draw.Line {
	return draw.Section(leftToDoHeading, show.Bullets(steps, width))
}

// BlockedLines lists the first few partitions that are left out, each with its reason.
func BlockedLines(blocked []actions.Blocked, width int) []draw.Line {
	const most = 5
	return show.AndMore(slices.Concat(xslices.Map(blocked[:min(most, len(blocked))], func(b actions.Blocked) []draw.Line {
		return show.Bullet(draw.Warning, b.String()+": "+b.Reason, width)
	})...), len(blocked)-most, "")
}

func firstMoves(moves []actions.Move, width int) []draw.Line {
	const most = 20
	return show.AndMore(draw.Grid([]string{"PARTITION", "REPLICAS", ">SIZE"}, xslices.Map(moves[:min(most, len(moves))], func(m actions.Move) []draw.Line {
		return []draw.Line{draw.Text.Of(m.String()).Clip(width / 2), show.Move(m.From, m.To, m.Dirs).Clip(width / 2), show.Maybe(m.Size, units.Bytes)}
	})), len(moves)-most, "v")
}
