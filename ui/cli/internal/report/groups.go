package report

import (
	"cmp"
	"math"
	"slices"

	"ballast/cluster"
	"ballast/cluster/units"
	"ballast/ui/cli/internal/text"
)

type group struct {
	Name        string                          `json:"name"`
	Type        cluster.GroupType               `json:"type"`
	State       cluster.Maybe[string]           `json:"state"`
	Coordinator cluster.Maybe[cluster.BrokerID] `json:"coordinator"`
	CanCommit   cluster.Maybe[bool]             `json:"can_commit"`
	Members     cluster.Maybe[int]              `json:"members"`
	Topics      []string                        `json:"topics"` // nil if they could not be read
	Lag         cluster.Maybe[int64]            `json:"lag"`
	LagChange   cluster.Maybe[float64]          `json:"lag_change_per_second"`
	Missed      cluster.Maybe[int64]            `json:"missed"`
	lag         cluster.GroupLag
	idle        bool
}

// newGroup takes a trend from the earlier snapshot, which may be nil.
func newGroup(earlier, now *cluster.Snapshot, g *cluster.Group) group {
	lag := g.Lag()
	row := group{
		Name: g.Name, Type: g.Type, State: unlessZero(g.State), CanCommit: now.CanCommit(g), Members: g.MemberCount,
		Coordinator: cluster.Maybe[cluster.BrokerID]{Value: g.Coordinator, Known: g.Coordinator != cluster.NoBroker},
		Lag:         lag.Total(), Missed: cluster.Maybe[int64]{Value: lag.Missed, Known: lag.Total().Known}, lag: lag, idle: g.Idle(),
	}
	if !g.ReadAt.IsZero() {
		row.Topics = g.TopicNames()
	}
	if earlier == nil || earlier.Group(g.Name) == nil {
		return row
	}
	was := earlier.Group(g.Name)
	if before := was.Lag(); before.Total().Known && row.Lag.Known && before.Measured == lag.Measured && g.ReadAt.After(was.ReadAt) {
		change := float64(lag.Sum-before.Sum) / g.ReadAt.Sub(was.ReadAt).Seconds()
		row.LagChange = cluster.Known(math.Round(change*100) / 100)
	}
	return row
}

func (g group) state() text.Span {
	switch {
	case g.CanCommit == cluster.Known(false):
		return text.Danger.Of("cannot commit")
	case g.idle:
		return text.Muted.Of(g.State.Value)
	}
	return maybe(g.State, cluster.Plain)
}

func (g group) lagCell() text.Span {
	switch {
	case g.Topics != nil && g.lag.Measured+g.lag.Unmeasured == 0:
		return text.Muted.Of("no commit")
	case !g.Lag.Known && g.lag.Sum > 0:
		return text.Plain("at least " + units.Number(g.lag.Sum))
	}
	return maybe(g.Lag, units.Number[int64])
}

func (g group) topics() text.Span {
	switch {
	case g.Topics == nil:
		return unknown
	case len(g.Topics) == 0:
		return none
	}
	return text.Plain(Some(g.Topics))
}

func (g group) warnOfMissed(p *text.Page) {
	if g.lag.Missed > 0 {
		p.Line()
		p.Item(markDanger, text.Plain("Group "+g.Name+" has missed "+units.Count(g.lag.Missed, "offset")+": the records were deleted before it read them."))
	}
}

// Groups lists the consumer groups by name.
type Groups []group

// NewGroups reads the groups off a snapshot. With an earlier one, it gives their trend too.
func NewGroups(earlier, now *cluster.Snapshot) Groups {
	rows := make(Groups, len(now.Groups))
	for i := range now.Groups {
		rows[i] = newGroup(earlier, now, &now.Groups[i])
	}
	return rows
}

// Print writes a row for each group: those with members first, and the greatest lag first.
func (r Groups) Print(p *text.Page) {
	sampled := slices.ContainsFunc(r, func(g group) bool { return g.LagChange.Known })
	table := text.NewTable(text.Left("GROUP"), text.Left("TYPE"), text.Left("STATE"), text.Right("COORDINATOR"), text.Right("MEMBERS"),
		text.Right("LAG"), text.Left("TREND").If(sampled), text.Left("TOPICS"))
	urgency := func(g group) int64 {
		if g.idle {
			return -1
		}
		return g.lag.Sum
	}
	for _, g := range slices.SortedStableFunc(slices.Values(r), func(a, b group) int { return cmp.Compare(urgency(b), urgency(a)) }) {
		table.Row(text.Plain(g.Name), text.Plain(string(g.Type)), g.state(), maybe(g.Coordinator, cluster.BrokerID.String),
			maybe(g.Members, units.Number[int]), g.lagCell(), maybe(g.LagChange, units.Trend), g.topics())
	}
	p.Table(table)
	for _, g := range r {
		g.warnOfMissed(p)
	}
}

// Group is one group with its position in each partition.
type Group struct {
	group
	Partitions []groupPartition `json:"partitions"`
}

type groupPartition struct {
	cluster.PartitionID
	Committed     cluster.Maybe[int64]  `json:"committed"`
	HighWatermark cluster.Maybe[int64]  `json:"high_watermark"`
	Lag           cluster.Maybe[int64]  `json:"lag"`
	ClientID      cluster.Maybe[string] `json:"client_id"`
	Host          cluster.Maybe[string] `json:"host"`
	States        []string              `json:"states"`
	state         text.Span
}

// NewGroup reads one group off a snapshot. With an earlier one, it gives the trend too.
func NewGroup(earlier, now *cluster.Snapshot, g *cluster.Group) Group {
	offset := func(n int64) cluster.Maybe[int64] {
		return cluster.Maybe[int64]{Value: n, Known: n != cluster.NoOffset}
	}
	r := Group{newGroup(earlier, now, g), []groupPartition{}}
	for _, t := range g.Topics {
		for _, o := range t.Offsets {
			row := groupPartition{
				PartitionID: cluster.PartitionID{Topic: t.Name, Partition: o.Partition},
				Committed:   offset(o.Committed), HighWatermark: offset(o.End), Lag: o.Lag(), States: []string{}, state: unknown,
			}
			if o.Member >= 0 {
				row.ClientID, row.Host = cluster.Known(g.Members[o.Member].ClientID), cluster.Known(g.Members[o.Member].Host)
			}
			if topic, p := now.Partition(row.PartitionID); p != nil {
				is, untold := now.State(topic, p)
				const stopsReads = cluster.Offline | cluster.UnderMinISR
				row.States, row.state = (is & stopsReads).Keys(), stateCell(is&stopsReads, untold&stopsReads)
			}
			r.Partitions = append(r.Partitions, row)
		}
	}
	return r
}

// Print writes the group's facts, and then its partitions.
func (r Group) Print(p *text.Page) {
	p.Line(text.Strong.Of(r.Name))
	table := facts()
	table.Row(text.Muted.Of("State"), r.state())
	table.Row(text.Muted.Of("Type"), text.Plain(string(r.Type)))
	table.Row(text.Muted.Of("Coordinator"), maybe(r.Coordinator, func(id cluster.BrokerID) string { return "broker " + id.String() }))
	table.Row(text.Muted.Of("Members"), maybe(r.Members, units.Number[int]))
	table.Row(text.Muted.Of("Lag"), r.lagCell())
	if r.LagChange.Known {
		table.Row(text.Muted.Of("Trend"), maybe(r.LagChange, units.Trend))
	}
	p.Table(table)
	r.warnOfMissed(p)
	if len(r.Partitions) == 0 {
		return
	}
	partitions := text.NewTable(text.Left("PARTITION"), text.Right("COMMITTED"), text.Right("HIGH WATERMARK"), text.Right("LAG"),
		text.Left("CLIENT"), text.Left("HOST"), text.Left("STATE"))
	for _, row := range r.Partitions {
		committed, lag := none, none
		if row.Committed.Known {
			committed, lag = maybe(row.Committed, units.Number[int64]), maybe(row.Lag, units.Number[int64])
		}
		partitions.Row(text.Plain(row.String()), committed, maybe(row.HighWatermark, units.Number[int64]), lag, orNone(row.ClientID), orNone(row.Host), row.state)
	}
	section(p, units.Count(len(r.Partitions), "partition"), partitions)
}
