package report

import (
	"encoding/json"
	"slices"
	"strconv"

	"ballast/cluster"
	"ballast/cluster/units"
	"ballast/ui/cli/internal/text"
)

// Filter picks partitions: those in any of the states, of any of the topics, on any of the brokers. An empty field
// lets all through.
type Filter struct {
	States  cluster.State
	Topics  []string
	Brokers []cluster.BrokerID
}

func (f Filter) covers(t *cluster.Topic, p *cluster.Partition) bool {
	return (len(f.Topics) == 0 || slices.Contains(f.Topics, t.Name)) &&
		(len(f.Brokers) == 0 || slices.ContainsFunc(f.Brokers, p.Has))
}

// Partitions lists the partitions that passed a filter.
type Partitions struct {
	snapshot *cluster.Snapshot
	read     cluster.Detail
	rows     []partition
}

type partition struct {
	*cluster.Partition
	topic      *cluster.Topic
	is, untold cluster.State
}

// NewPartitions filters a snapshot that was read with these details. It also counts the partitions that it left out
// only because their state cannot be told.
func NewPartitions(s *cluster.Snapshot, f Filter, read cluster.Detail) (list Partitions, undecided int) {
	list = Partitions{snapshot: s, read: read}
	for t, p := range s.Partitions() {
		if !f.covers(t, p) {
			continue
		}
		switch is, untold := s.State(t, p); {
		case f.States == 0 || is.Has(f.States):
			list.rows = append(list.rows, partition{p, t, is, untold})
		case untold.Has(f.States):
			undecided++
		}
	}
	return list, undecided
}

// Len is the number of partitions listed.
func (r Partitions) Len() int { return len(r.rows) }

type partitionJSON struct {
	cluster.PartitionID
	Leader   cluster.BrokerID     `json:"leader"`
	Replicas []cluster.BrokerID   `json:"replicas"`
	ISR      []cluster.BrokerID   `json:"isr"`
	ELR      []cluster.BrokerID   `json:"elr"`
	Adding   []cluster.BrokerID   `json:"adding"`
	Removing []cluster.BrokerID   `json:"removing"`
	MinISR   cluster.Maybe[int]   `json:"min_isr"`
	Size     cluster.Maybe[int64] `json:"size_bytes"`
	Lag      cluster.Maybe[int64] `json:"lag_messages"`
	States   []string             `json:"states"`
	Unknown  []string             `json:"unknown"`
	rates
}

// MarshalJSON writes an array. In its objects a list is null, not empty, where it is unknown.
func (r Partitions) MarshalJSON() ([]byte, error) {
	rows := make([]partitionJSON, len(r.rows))
	for i, p := range r.rows {
		row := partitionJSON{
			PartitionID: p.topic.IDOf(p.Partition), Leader: p.Leader, Replicas: listed(p.Replicas),
			MinISR: r.snapshot.MinISR(p.topic, p.Partition), Size: p.Size, Lag: p.worstLag(),
			States: p.is.Keys(), Unknown: p.untold.Keys(), rates: rates{p.WriteRate, p.ReadRate},
		}
		if p.Sync == cluster.SyncKnown {
			row.ISR = listed(p.ISR)
		}
		if r.knowsELR() {
			row.ELR = listed(p.ELR)
		}
		if p.Move != nil {
			row.Adding, row.Removing = listed(p.Move.Adding), listed(p.Move.Removing)
		} else if !r.snapshot.MovesUnknown {
			row.Adding, row.Removing = []cluster.BrokerID{}, []cluster.BrokerID{}
		}
		rows[i] = row
	}
	return json.Marshal(rows)
}

func (r Partitions) knowsELR() bool {
	return r.read&cluster.Eligible != 0 && r.snapshot.Can(cluster.EligibleList) && r.snapshot.Gap(cluster.Eligible) == nil
}

// worstLag is how far the slowest running follower is behind, in records.
func (p partition) worstLag() (worst cluster.Maybe[int64]) {
	for _, id := range p.Replicas {
		if lag := p.Lag(id); lag.Known && id != p.Leader {
			worst = cluster.Known(max(worst.Value, lag.Value))
		}
	}
	return worst
}

// Print writes a row for each partition, with a column for each detail that was read.
func (r Partitions) Print(p *text.Page) { p.Table(r.table(true)) }

func (r Partitions) table(named bool) *text.Table {
	lags := slices.ContainsFunc(r.rows, func(p partition) bool { return p.worstLag().Known })
	rated := slices.ContainsFunc(r.rows, func(p partition) bool { return p.WriteRate.Known })
	table := text.NewTable(text.Left("TOPIC").If(named), text.Right("PARTITION"), text.Right("LEADER"),
		text.Left("REPLICAS"), text.Left("ISR"), text.Left("ELR").If(r.knowsELR()),
		text.Right("MIN ISR").If(r.read&cluster.Configs != 0), text.Right("SIZE").If(r.read&cluster.Sizes != 0),
		text.Right("WRITTEN").If(rated), text.Right("READ").If(rated), text.Right("LAG").If(lags), text.Left("STATE"))
	for _, p := range r.rows {
		leader, replicas, isr := text.Plain(p.Leader.String()), ids(p.Replicas), ids(p.ISR)
		if p.LeaderUnknown {
			leader = unknown
		} else if p.Leaderless() {
			leader = text.Danger.Of("none")
		}
		if p.Move != nil {
			replicas = text.Accent.Of(cluster.JoinIDs(p.Origin()) + "→" + cluster.JoinIDs(p.Target()))
		}
		if p.Sync != cluster.SyncKnown {
			isr = unknown
		}
		table.Row(text.Plain(p.topic.Name), text.Plain(strconv.Itoa(int(p.ID))), leader, replicas, isr, ids(p.ELR),
			maybe(r.snapshot.MinISR(p.topic, p.Partition), strconv.Itoa), size(p.Size), estimate(p.WriteRate), estimate(p.ReadRate),
			maybe(p.worstLag(), units.Number), stateCell(p.is, p.untold))
	}
	return table
}
