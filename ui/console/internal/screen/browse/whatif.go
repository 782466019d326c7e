package browse

import (
	"fmt"
	"slices"
	"strings"
	"sync"

	"ballast/cluster"
	"ballast/cluster/units"
	"ballast/ui/console/internal/draw"
	"ballast/ui/console/internal/form"
	"ballast/ui/console/internal/keys"
	"ballast/ui/console/internal/screen"
	"ballast/ui/console/internal/show"
	"ballast/ui/console/internal/task"
)

// forecast is the screen of what would happen if some nodes stopped.
type forecast struct {
	stop     []cluster.BrokerID
	worseOff *partitionList
	outlook  *cluster.Outlook
	before   cluster.PartitionCounts // in the poll that outlook is from
	work     task.Latest
}

// WhatIf shows what would happen if some brokers, or a rack, stopped. It asks which unless they are named.
func WhatIf(c *screen.Cluster, named string) screen.Intent {
	var ids []cluster.BrokerID
	take := func(value string) (err error) {
		if ids, err = form.ParseBrokers(value, true); err != nil && value != "" && len(c.Snapshot.RackBrokers(value)) > 0 {
			ids, err = c.Snapshot.RackBrokers(value), nil
		}
		if i := slices.IndexFunc(ids, func(id cluster.BrokerID) bool { return c.Snapshot.Broker(id) == nil }); i >= 0 {
			return fmt.Errorf("there is no broker %d", ids[i])
		}
		return err
	}
	if take(named) == nil {
		return screen.Open(&forecast{stop: ids, worseOff: newPartitionList(nil)})
	}
	return screen.Ask(&form.Form{
		Title: "What if", Verb: "show", Submit: func() screen.Intent { return screen.Open(&forecast{stop: ids, worseOff: newPartitionList(nil)}) },
		Fields: []*form.Field{{Label: "These stop", Value: named, Help: "Broker ids, or the name of a rack. Nothing is stopped.", Take: take}},
	})
}

func whatIfAction(c *screen.Cluster, chosen func() []cluster.BrokerID) screen.Action {
	return screen.Action{Binding: keys.WhatIf, Do: func() screen.Intent { return WhatIf(c, cluster.JoinIDs(chosen())) }}
}

func (s *forecast) Layout() screen.Layout {
	return screen.Layout{Title: "What if " + show.Brokers(s.stop) + " stopped", Head: s.head, Rows: s.worseOff}
}

func (s *forecast) Load(c *screen.Cluster) screen.Intent {
	snapshot, counts, stop := c.Snapshot, c.Health.Partitions, s.stop
	predict := sync.OnceValue(func() cluster.Outlook { return snapshot.WhatIf(stop) })
	return screen.Several{
		screen.Background(s.worseOff.Load(counts.Total, func() []partitionRow { return worseOff(predict()) })),
		screen.Background(s.work.Run(counts.Total, func() func() {
			predicted := predict()
			predicted.After = nil // only the table keeps that snapshot, and lets go of it when out of sight
			return func() { s.outlook, s.before = &predicted, counts }
		})),
	}
}

func (s *forecast) Actions(*screen.Cluster) []screen.Action { return nil }

func (s *forecast) head(c *screen.Cluster, width int) []draw.Line {
	if s.outlook == nil {
		return nil
	}
	return outlookLines(s.outlook, s.before, forecastNote(c, s.stop), width)
}

// forecastNote keeps the page from being taken for a real outage, and a stopped broker for a harmless one.
func forecastNote(c *screen.Cluster, ids []cluster.BrokerID) draw.Line {
	if down := slices.DeleteFunc(slices.Clone(ids), c.Snapshot.Alive); len(down) > 0 {
		return draw.Warning.Of(show.BrokersAre(down) + " down already.")
	}
	return draw.Muted.Of("This is only a forecast.")
}

// worseOff is the partitions that would newly be in a bad state, as they would then be.
func worseOff(outlook cluster.Outlook) []partitionRow {
	worse := map[*cluster.Partition]bool{}
	newly := outlook.Newly
	for _, id := range slices.Concat(newly.Offline, newly.UnderMinISR, newly.AtMinISR, newly.UnderReplicated) {
		_, p := outlook.After.Partition(id)
		worse[p] = true
	}
	return partitionRows(outlook.After, func(_ *cluster.Topic, p *cluster.Partition) bool { return worse[p] }, 0)
}

func outlookLines(outlook *cluster.Outlook, now cluster.PartitionCounts, note draw.Line, width int) []draw.Line {
	role := draw.Danger
	if !outlook.Safe.Known {
		role = draw.Warning
	} else if outlook.Safe.Value {
		role = draw.OK
	}
	headings := []string{""}
	before, after := []draw.Line{draw.Muted.Of("Now")}, []draw.Line{draw.Muted.Of("Then")}
	for _, state := range cluster.States[:show.Gravity(0)] {
		then := show.Maybe(outlook.Partitions.Of(state), units.Number[int])
		if outlook.Partitions.Of(state).Value > now.Of(state).Value {
			then = show.Sign(show.StateRole(state), then.String())
		}
		headings = append(headings, ">"+strings.ToUpper(state.String()))
		before, after = append(before, show.Maybe(now.Of(state), units.Number[int])), append(after, then)
	}
	quorum := draw.Muted.Of("Whether the controller quorum would hold is unknown.")
	if outlook.Quorum == cluster.Known(true) {
		quorum = draw.Muted.Of("The controller quorum would hold.")
	} else if outlook.Quorum.Known {
		quorum = draw.Danger.Of("The controller quorum would be lost.")
	}
	return draw.Stack(
		append(draw.Hang(show.Symbol(role), role.Of(show.Capital(outlook.Summary)), width), draw.Hang(draw.Space(2), draw.Cat(quorum, draw.Space(1), note), width)...),
		draw.Grid(headings, [][]draw.Line{before, after}))
}
