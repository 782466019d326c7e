package screen

import (
	"fmt"
	"slices"
	"strings"
	"sync"

	tea "github.com/charmbracelet/bubbletea"

	"ballast/cluster"
	"ballast/cluster/units"
	"ballast/ui/console/internal/draw"
	"ballast/ui/console/internal/form"
	"ballast/ui/console/internal/task"
)

// WhatIf shows what would happen if some brokers, or a rack, stopped. It asks which unless they are named.
func (d *Desk) WhatIf(named string) tea.Cmd {
	var ids []cluster.BrokerID
	take := func(value string) (err error) {
		if ids, err = parseBrokers(value, true); err != nil && value != "" && len(d.Snapshot.RackBrokers(value)) > 0 {
			ids, err = d.Snapshot.RackBrokers(value), nil
		}
		if i := slices.IndexFunc(ids, func(id cluster.BrokerID) bool { return d.Snapshot.Broker(id) == nil }); i >= 0 {
			return fmt.Errorf("there is no broker %d", ids[i])
		}
		return err
	}
	if take(named) == nil {
		return d.whatIf(ids)
	}
	return d.Ask(&form.Form{
		Title: "What if", Verb: "show", Submit: func() tea.Cmd { return d.whatIf(ids) },
		Fields: []*form.Field{{Label: "These stop", Value: named, Help: "Broker ids, or the name of a rack. Nothing is stopped.", Take: take}},
	})
}

func (d *Desk) whatIf(ids []cluster.BrokerID) tea.Cmd {
	if len(ids) == 0 {
		return d.WhatIf("")
	}
	var outlook *cluster.Outlook
	var now cluster.PartitionCounts
	var lane task.Lane
	list := d.newPartitionList(nil)
	return d.Open(&Page{
		Title: "What if " + brokerNames(ids) + " stopped", Rows: list,
		head: func(width int) []draw.Line {
			if outlook == nil {
				return nil
			}
			return outlookLines(outlook, now, d.forecastNote(ids), width)
		},
		load: func() tea.Cmd {
			s, counts := d.Snapshot, d.Health.Partitions
			predict := sync.OnceValue(func() cluster.Outlook { return s.WhatIf(ids) })
			return tea.Batch(
				list.Load(counts.Total, func() []partitionRow { return worseOff(predict()) }),
				lane.Run(counts.Total, func() func() {
					predicted := predict()
					predicted.After = nil
					return func() { outlook, now = &predicted, counts }
				}))
		},
	})
}

// forecastNote keeps the page from being taken for a real outage, and a stopped broker for a harmless one.
func (d *Desk) forecastNote(ids []cluster.BrokerID) draw.Line {
	if down := slices.DeleteFunc(slices.Clone(ids), d.Snapshot.Alive); len(down) > 0 {
		return draw.Warning.Of(is(down) + " down already.")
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
	for _, state := range cluster.States[:gravity(0)] {
		then := maybe(outlook.Partitions.Of(state), units.Number[int])
		if outlook.Partitions.Of(state).Value > now.Of(state).Value {
			then = sign(stateRole(state), then.String())
		}
		headings = append(headings, ">"+strings.ToUpper(state.String()))
		before, after = append(before, maybe(now.Of(state), units.Number[int])), append(after, then)
	}
	quorum := draw.Muted.Of("Whether the controller quorum would hold is unknown.")
	if outlook.Quorum == cluster.Known(true) {
		quorum = draw.Muted.Of("The controller quorum would hold.")
	} else if outlook.Quorum.Known {
		quorum = draw.Danger.Of("The controller quorum would be lost.")
	}
	return draw.Stack(
		append(draw.Hang(symbol(role), role.Of(capital(outlook.Summary)), width), draw.Hang(draw.Space(2), draw.Cat(quorum, draw.Space(1), note), width)...),
		draw.Grid(headings, [][]draw.Line{before, after}))
}
