package browse

import (
	"slices"
	"strings"
	"sync"

	"ballast/actions"
	"ballast/cluster"
	"ballast/cluster/units"
	"ballast/ui/console/internal/draw"
	"ballast/ui/console/internal/keys"
	"ballast/ui/console/internal/screen"
	"ballast/ui/console/internal/screen/change"
	"ballast/ui/console/internal/show"
	"ballast/ui/console/internal/task"
)

// forecast is the screen of what would happen if some nodes stopped.
type forecast struct {
	question
	noun     string // what those nodes are
	worseOff *partitionList
	outlook  *cluster.Outlook
	advice   []actions.Advice
	impact   cluster.Impact
	takers   []cluster.Takeover
	before   cluster.PartitionCounts // in the poll that outlook is from
	work     task.Latest
}

func newForecast(c *screen.Cluster, q question) *forecast {
	s := &forecast{question: q, noun: "node", worseOff: newPartitionList(nil)}
	switch len(c.BrokersThat(func(b *cluster.Broker, _ cluster.Load) bool { return slices.Contains(q.stop, b.ID) })) {
	case 0:
		s.noun = "controller"
	case len(q.stop):
		s.noun = "broker"
	}
	s.worseOff.Empty = "No partition would be in a worse state."
	return s
}

func (s *forecast) Layout() screen.Layout {
	return screen.Layout{Title: "What if " + show.Named(s.noun, s.stop) + " stopped", Head: s.head, Rows: s.worseOff}
}

func (s *forecast) Load(c *screen.Cluster) screen.Intent {
	snapshot, counts, q := c.Snapshot, c.Health.Partitions, s.question
	predict := sync.OnceValue(func() cluster.Outlook { return snapshot.WhatIfExcluding(q.stop, q.excluded) })
	return screen.Several{
		screen.Background(s.worseOff.Load(counts.Total, func() []partitionRow { return worseOff(predict()) })),
		screen.Background(s.work.Run(counts.Total, func() func() {
			predicted := predict()
			advice, impact := actions.StopAdvice(snapshot, predicted, q.excluded), snapshot.StopImpact(predicted)
			takers := predicted.Takeovers(snapshot)
			predicted.After = nil // only the table keeps that snapshot, and lets go of it when out of sight
			return func() { s.outlook, s.advice, s.impact, s.takers, s.before = &predicted, advice, impact, takers, counts }
		})),
	}
}

func (s *forecast) Actions(c *screen.Cluster) []screen.Action {
	instead := func(q question) screen.Intent { return screen.Replace{Old: s, New: newForecast(c, q)} }
	edit := screen.Action{Binding: keys.Edit.As("edit or exclude topics"), Do: func() screen.Intent {
		return askWhatIf(c, cluster.JoinIDs(s.stop), s.excluded.String(), instead)
	}}
	return []screen.Action{edit, change.AdviceAction(c, s.advice)}
}

func (s *forecast) head(c *screen.Cluster, width int) []draw.Line {
	if s.outlook == nil {
		return nil
	}
	role := draw.Danger
	if !s.outlook.Safe.Known {
		role = draw.Warning
	} else if s.outlook.Safe.Value {
		role = draw.OK
	}
	return draw.Stack(slices.Concat(
		draw.Hang(show.Symbol(role), role.Of(show.Capital(s.outlook.Summary)), width),
		draw.Hang(draw.Space(2), draw.Join(draw.Space(1), s.quorum(c.Snapshot), s.note(c.Snapshot)), width),
		draw.Indent(draw.Facts(width-2, draw.Fact{Label: "Affects", Value: draw.Text.Of(impactInWords(s.impact, width, "could not commit"))}), 2),
		takeoverLines(s.takers, width),
		change.AdviceLines(c, s.advice, width),
	), nowAndThen(s.before, s.outlook.Partitions))
}

func (s *forecast) quorum(now *cluster.Snapshot) draw.Line {
	switch {
	case now.Controller == cluster.Known(cluster.NoBroker):
		return nil // the summary says so
	case !now.Can(cluster.ControllerQuorum):
		return nil // ZooKeeper elects the controller
	case !s.outlook.Quorum.Known:
		return draw.Muted.Of("Whether the controller quorum would hold is unknown.")
	case s.outlook.Quorum.Value:
		return draw.Muted.Of("The controller quorum would hold.")
	}
	return draw.Danger.Of("The controller quorum would be lost.")
}

// note keeps the screen from being taken for a real outage, and a node that has stopped for a harmless one.
func (s *forecast) note(now *cluster.Snapshot) draw.Line {
	down := slices.DeleteFunc(slices.Clone(s.stop), func(id cluster.BrokerID) bool {
		return now.Alive(id) || now.Broker(id) == nil && !slices.Contains(now.VotersDown(), id)
	})
	note := draw.Muted.Of("This is only a forecast.")
	if len(down) > 0 {
		note = draw.Warning.Of(show.Are(show.Capital(s.noun), down) + " down already.")
	}
	if s.excluded.String() != "" {
		note = draw.Cat(note, draw.Muted.Of(" Excluded: "), draw.Text.Of(s.excluded.String()).Clip(40))
	}
	return note
}

// worseOff is the partitions that would be in a worse state or lose a replica that they need, as they would then be.
func worseOff(outlook cluster.Outlook) []partitionRow {
	worse := map[*cluster.Partition]bool{}
	newly := outlook.Newly
	for _, id := range slices.Concat(newly.Offline, newly.UnderMinISR, newly.AtMinISR, newly.UnderReplicated, outlook.Weakened) {
		_, p := outlook.After.Partition(id)
		worse[p] = true
	}
	return partitionRows(outlook.After, func(_ *cluster.Topic, p *cluster.Partition) bool { return worse[p] }, 0)
}

func nowAndThen(now, then cluster.PartitionCounts) []draw.Line {
	headings := []string{""}
	before, after := []draw.Line{draw.Muted.Of("Now")}, []draw.Line{draw.Muted.Of("Then")}
	for _, state := range cluster.States[:show.Gravity(0)] {
		count := show.Maybe(then.Of(state), units.Number[int])
		if then.Of(state).Value > now.Of(state).Value {
			count = show.Sign(show.StateRole(state), count.String())
		}
		headings = append(headings, ">"+strings.ToUpper(state.String()))
		before, after = append(before, show.Maybe(now.Of(state), units.Number[int])), append(after, count)
	}
	return draw.Grid(headings, [][]draw.Line{before, after})
}
