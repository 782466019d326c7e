package browse

import (
	"cmp"
	"slices"

	"ballast/cluster"
	"ballast/cluster/units"
	"ballast/ui/console/internal/draw"
	"ballast/ui/console/internal/screen"
	"ballast/ui/console/internal/show"
	"ballast/ui/console/internal/xslices"
)

// paneRows is the length of the lists that follow the cursor on a large terminal.
const paneRows = 10

// ifStoppedPane spells out the verdict on stopping a broker or a rack.
func ifStoppedPane(what string, verdict cluster.StopVerdict, running bool) screen.Pane {
	return func(width int) []draw.Line {
		if !running {
			return nil
		}
		lines := []draw.Line{verdictCell(verdict, true)}
		for i, n := range []int{verdict.Offline, verdict.UnderMinISR, verdict.AtMinISR, verdict.UnderReplicated} {
			if state := cluster.States[i]; n > 0 {
				lines = append(lines, show.Prose("%s would become %s: %s.", units.Count(n, "partition"), state, meanings[state]).Clip(width))
			}
		}
		return draw.Section("If "+what+" stopped", append(lines, show.Prose("Press `w` to see which partitions.")))
	}
}

// eventsPane is the latest events of some brokers.
func eventsPane(c *screen.Cluster, what string, ids []cluster.BrokerID) screen.Pane {
	return func(width int) []draw.Line {
		var lines []draw.Line
		for _, e := range slices.Backward(c.Events) {
			if len(lines) < paneRows && slices.Contains(ids, e.Broker) {
				lines = append(lines, eventLine(c, e, width))
			}
		}
		if lines == nil {
			lines = []draw.Line{draw.Muted.Of("There have been none.")}
		}
		return draw.Section("Latest events of "+what, lines)
	}
}

func eventLine(c *screen.Cluster, e cluster.Event, width int) draw.Line {
	return draw.Cat(draw.Muted.Of(show.Clock(e.At, c.Now())+"  "), show.Symbol(eventRole(e)), eventText(e)).Clip(width)
}

// sizeBars sets topics against the first, which is the largest.
func sizeBars(topics []topicSize, width int) []draw.Line {
	return xslices.Map(topics, func(t topicSize) draw.Line {
		bar := draw.Bar(float64(t.bytes)/float64(topics[0].bytes), min(30, width/3), draw.Accent)
		return draw.Cat(draw.Text.Of(t.name).Fit(min(30, width/3)), draw.Text.Of(units.Bytes(t.bytes)).FitRight(10), draw.Space(2), bar)
	})
}

// largestByBroker is the topics that take the most room on each broker, by the sizes of their partitions.
func largestByBroker(s *cluster.Snapshot) map[cluster.BrokerID][]topicSize {
	largest, held := map[cluster.BrokerID][]topicSize{}, map[cluster.BrokerID]int64{}
	for i := range s.Topics {
		t := &s.Topics[i]
		for j := range t.Partitions {
			for _, id := range t.Partitions[j].Replicas {
				held[id] += t.Partitions[j].Size.Value
			}
		}
		for id, bytes := range held {
			list := largest[id]
			at, _ := slices.BinarySearchFunc(list, bytes, func(t topicSize, bytes int64) int { return cmp.Compare(bytes, t.bytes) })
			if bytes > 0 && at < paneRows {
				largest[id] = slices.Insert(list[:min(len(list), paneRows-1)], at, topicSize{t.Name, bytes})
			}
		}
		clear(held)
	}
	return largest
}

func brokerPanes(c *screen.Cluster, b brokerRow, width int) []draw.Line {
	name := "broker " + b.ID.String()
	facts := func(width int) []draw.Line { return draw.Section(show.Capital(name), brokerFacts(c, b, width)) }
	lines := draw.Stack(screen.Beside(width, facts, ifStoppedPane(name, b.verdict, b.Alive)), draw.Section("Balance", balance(c, width)))
	if width < screen.Wide {
		return lines
	}
	topics := func(width int) []draw.Line {
		return draw.Section("Largest topics on "+name, sizeBars(b.largest, width))
	}
	return draw.Stack(lines, screen.Beside(width, topics, eventsPane(c, name, []cluster.BrokerID{b.ID})))
}

func rackPanes(c *screen.Cluster, r rackRow, width int) []draw.Line {
	lines := rackMap(c, width, 8)
	if width < screen.Wide {
		return lines
	}
	name := "rack " + r.Name
	if r.Name == "" {
		name = "the brokers without a rack"
	}
	members := func(int) []draw.Line {
		shown := r.members[:min(len(r.members), paneRows)]
		grid := draw.Grid([]string{">ID", "STATE", ">REPLICAS", ">LEADERS", "IF STOPPED"}, xslices.Map(shown, func(b brokerRow) []draw.Line {
			return []draw.Line{draw.Strong.Of(b.ID.String()), b.state(), show.Number(b.load.Replicas), show.Number(b.load.Leaders), verdictCell(b.verdict, b.Alive)}
		}))
		return draw.Section(r.title(), show.AndMore(grid, len(r.members)-len(shown), "enter"))
	}
	return draw.Stack(lines, screen.Beside(width, members, ifStoppedPane(name, r.verdict, r.Alive > 0 && r.Name != "")), eventsPane(c, name, r.Brokers)(width))
}
