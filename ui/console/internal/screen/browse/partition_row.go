package browse

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"ballast/cluster"
	"ballast/cluster/units"
	"ballast/ui/console/internal/draw"
	"ballast/ui/console/internal/show"
	"ballast/ui/console/internal/table"
	"ballast/ui/console/internal/xslices"
)

// partitionRow is kept small: a large cluster has 200,000 of them for every poll.
type partitionRow struct {
	*cluster.Partition
	topic      *cluster.Topic
	snapshot   *cluster.Snapshot
	position   int32 // in the snapshot, and so in order of topic and partition
	is, untold cluster.State
}

func newPartitionRow(s *cluster.Snapshot, t *cluster.Topic, p *cluster.Partition) partitionRow {
	is, untold := s.State(t, p)
	return partitionRow{Partition: p, topic: t, snapshot: s, is: is, untold: untold}
}

func (p partitionRow) id() cluster.PartitionID { return p.topic.IDOf(p.Partition) }

// replicas marks those that a move adds or drops.
func (p partitionRow) replicas() draw.Line {
	if p.Move == nil && len(p.ISR) == len(p.Replicas) {
		return draw.Text.Of(cluster.JoinIDs(p.Replicas))
	}
	return draw.Join(draw.Text.Of(","), xslices.Map(p.Replicas, func(id cluster.BrokerID) draw.Line {
		switch {
		case p.Adding(id):
			return draw.Accent.Of("+" + id.String())
		case p.Move != nil && slices.Contains(p.Move.Removing, id):
			return draw.Muted.Of("-" + id.String())
		case p.topic.Lags(p.Partition, id):
			return draw.Danger.Of(id.String())
		}
		return draw.Text.Of(id.String())
	})...)
}

func (p partitionRow) isr() draw.Line {
	if p.Sync != cluster.SyncKnown {
		return show.Unknown
	}
	return show.Text(cluster.JoinIDs(p.ISR))
}

func (p partitionRow) elr() draw.Line {
	if len(p.ELR) == 0 && p.is.Has(cluster.UnderMinISR) && p.snapshot.Gap(cluster.Eligible) != nil {
		return show.Unknown
	}
	return show.Text(cluster.JoinIDs(p.ELR))
}

func (p partitionRow) leader() draw.Line {
	switch {
	case p.LeaderUnknown:
		return show.Unknown
	case p.Leaderless():
		return draw.Danger.Of("none")
	}
	return draw.Text.Of(p.Leader.String())
}

func (p partitionRow) racks() string {
	return strings.Join(xslices.Map(p.Replicas, func(id cluster.BrokerID) string { return rackOf(p.snapshot, id) }), ",")
}

func (p partitionRow) rackCount() int64 {
	seen := make([]string, 0, 8)
	for _, id := range p.Replicas {
		if rack := rackOf(p.snapshot, id); !slices.Contains(seen, rack) {
			seen = append(seen, rack)
		}
	}
	return int64(len(seen))
}

func rackOf(s *cluster.Snapshot, id cluster.BrokerID) string {
	// A filter asks this of every replica. Ids mostly have no gaps, which spares the search.
	if len(s.Brokers) > 0 {
		if at := int(id) - int(s.Brokers[0].ID); at >= 0 && at < len(s.Brokers) && s.Brokers[at].ID == id {
			return cmp.Or(s.Brokers[at].Rack, "?")
		}
	}
	if b := s.Broker(id); b != nil && b.Rack != "" {
		return b.Rack
	}
	return "?"
}

// stateWords holds every set of conditions in words, so that a search need not spell them out for each row.
var stateWords = sync.OnceValue(func() (words [1 << len(cluster.States)]string) {
	for state := range words {
		words[state] = " " + cluster.State(state).String()
	}
	return words
})

func appendState(text []byte, state cluster.State) []byte {
	return append(text, stateWords()[state]...)
}

// listColumn sorts and compares by the length of a list, and filters by its members.
func listColumn(title string, optional int, cell func(partitionRow) draw.Line, list func(partitionRow) []cluster.BrokerID) table.Column[partitionRow] {
	return table.Column[partitionRow]{
		Title: title, Optional: optional, Cell: cell,
		Has: func(p partitionRow, word string) bool {
			var digits [12]byte
			return slices.ContainsFunc(list(p), func(id cluster.BrokerID) bool {
				return string(strconv.AppendInt(digits[:0], int64(id), 10)) == word
			})
		},
		Number: func(p partitionRow) int64 { return int64(len(list(p))) },
	}
}

func partitionColumns() []table.Column[partitionRow] {
	replicas := listColumn("REPLICAS", 0, partitionRow.replicas, func(p partitionRow) []cluster.BrokerID { return p.Replicas })
	replicas.Text = func(p partitionRow) string { return cluster.JoinIDs(p.Replicas) }
	return []table.Column[partitionRow]{
		{
			Title: "PARTITION", Shrink: 22,
			Cell: func(p partitionRow) draw.Line {
				return draw.Cat(topicName(p.topic), draw.Muted.Of(":"), draw.Strong.Of(strconv.Itoa(int(p.ID))))
			},
			Number: func(p partitionRow) int64 { return int64(p.position) },
			Has: func(p partitionRow, word string) bool {
				topic, id, numbered := strings.Cut(word, ":")
				return strings.EqualFold(p.topic.Name, topic) && (!numbered || id == strconv.Itoa(int(p.ID)))
			},
		},
		{
			Title: "LEADER", Right: true, Cell: partitionRow.leader,
			Number: func(p partitionRow) int64 { return int64(p.Leader) },
			Has: func(p partitionRow, word string) bool {
				return p.Leader.String() == word || p.Leaderless() && word == "none" || p.LeaderUnknown && word == units.Unknown
			},
		},
		replicas,
		listColumn("ISR", 0, partitionRow.isr, func(p partitionRow) []cluster.BrokerID { return p.ISR }),
		listColumn("ELR", 2, partitionRow.elr, func(p partitionRow) []cluster.BrokerID { return p.ELR }),
		{
			Title: "RACKS", Optional: 4, Cell: func(p partitionRow) draw.Line { return draw.Muted.Of(p.racks()) },
			Number: partitionRow.rackCount,
			Has: func(p partitionRow, word string) bool {
				return slices.ContainsFunc(p.Replicas, func(id cluster.BrokerID) bool { return strings.EqualFold(rackOf(p.snapshot, id), word) })
			},
		},
		table.AmountColumn("MIN ISR", 3, units.Number[int64], func(p partitionRow) cluster.Maybe[int64] { return widen(p.snapshot.MinISR(p.topic, p.Partition)) }),
		table.AmountColumn("SIZE", 1, units.Bytes, func(p partitionRow) cluster.Maybe[int64] { return p.Size }),
		rateColumn("WRITTEN", 5, func(p partitionRow) cluster.Maybe[int64] { return p.WriteRate }),
		rateColumn("READ", 6, func(p partitionRow) cluster.Maybe[int64] { return p.ReadRate }),
		{
			Title: "STATE", Cell: func(p partitionRow) draw.Line { return show.State(p.is, p.untold) },
			Number: func(p partitionRow) int64 { return int64(show.Gravity(p.is)) },
			Has: func(p partitionRow, word string) bool {
				return strings.Contains(stateWords()[p.is], word) || word == "ok" && p.is == 0 && !p.untold.Has(cluster.Faults)
			},
		},
	}
}
