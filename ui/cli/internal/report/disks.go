package report

import (
	"encoding/json"
	"slices"
	"strings"
	"time"

	"ballast/actions"
	"ballast/cluster"
	"ballast/cluster/units"
	"ballast/ui/cli/internal/text"
)

type disk struct {
	Broker    cluster.BrokerID             `json:"broker"`
	Path      string                       `json:"path"`
	State     string                       `json:"state"`
	Total     cluster.Maybe[int64]         `json:"total_bytes"`
	Used      cluster.Maybe[int64]         `json:"used_bytes"`
	Replicas  cluster.Maybe[int]           `json:"replicas"`
	Bytes     cluster.Maybe[int64]         `json:"bytes"`
	Arriving  int64                        `json:"arriving_bytes"`
	WriteRate cluster.Maybe[int64]         `json:"write_bytes_per_second"`
	FullIn    cluster.Maybe[time.Duration] `json:"full_in_ns"`
	MayShare  []string                     `json:"may_share_with"`
	Topics    []diskTopic                  `json:"largest_topics"`
	Lost      []cluster.PartitionID        `json:"lost"`

	share  cluster.Maybe[float64]
	topics int
}

type diskTopic struct {
	Topic     string               `json:"topic"`
	Replicas  int                  `json:"replicas"`
	Bytes     int64                `json:"bytes"`
	WriteRate cluster.Maybe[int64] `json:"write_bytes_per_second"`
}

// Disks lists log directories.
type Disks struct {
	// BrokersDown are those that hold replicas, and whose directories are missing from the list.
	BrokersDown []cluster.BrokerID

	rows     []disk
	detailed bool
}

// NewDisks reads the directories of every broker, or of only one, off a snapshot.
func NewDisks(s *cluster.Snapshot, only cluster.Maybe[cluster.BrokerID]) Disks {
	r, loads := Disks{detailed: only.Known}, s.Loads()
	for i := range s.Brokers {
		if b := &s.Brokers[i]; only.Or(b.ID) == b.ID && !b.Alive && !b.Retired(loads[b.ID]) && len(s.DirsOf(b.ID)) == 0 {
			r.BrokersDown = append(r.BrokersDown, b.ID)
		}
	}
	disks := slices.DeleteFunc(s.Disks(), func(d cluster.Disk) bool { return only.Or(d.Broker) != d.Broker })
	contents := s.Contents(disks)
	for _, d := range disks {
		topics := contents[d.ID()]
		row := disk{
			Broker: d.Broker, Path: d.Path, State: d.State(), Total: d.Total, Used: d.Used, Replicas: d.Replicas, Bytes: d.Bytes,
			Arriving: d.Arriving, WriteRate: d.WriteRate, FullIn: d.FullIn(), MayShare: listed(d.MayShareWith(disks)),
			Topics: []diskTopic{}, Lost: []cluster.PartitionID{}, share: d.Share(), topics: len(topics),
		}
		for _, t := range topics[:min(fewRows, len(topics))] {
			row.Topics = append(row.Topics, diskTopic(t))
		}
		if d.Offline {
			row.Lost = listed(s.LostOn(d.Broker))
		}
		r.rows = append(r.rows, row)
	}
	return r
}

// Len counts the directories.
func (r Disks) Len() int { return len(r.rows) }

// MarshalJSON writes an array.
func (r Disks) MarshalJSON() ([]byte, error) { return json.Marshal(listed(r.rows)) }

// Print writes a row for each directory, and under them what a row has no room for.
func (r Disks) Print(p *text.Page) {
	rated := slices.ContainsFunc(r.rows, func(d disk) bool { return d.WriteRate.Known })
	table := text.NewTable(text.Right("ID"), text.Left("PATH"), text.Left("STATE"), text.Left("DISK"), text.Right("SIZE"), text.Right("REPLICAS"),
		text.Right("LOGS"), text.Right("ARRIVING"), text.Right("WRITES").If(rated), text.Right("FULL IN").If(rated), text.Left("LARGEST TOPIC").If(!r.detailed))
	for _, d := range r.rows {
		var arriving, largest text.Span
		if d.Arriving > 0 {
			arriving = text.Accent.Of(units.Bytes(d.Arriving))
		}
		if len(d.Topics) > 0 && d.Topics[0].Bytes > 0 {
			largest = text.Plain(d.Topics[0].Topic + " (" + units.Bytes(d.Topics[0].Bytes) + ")")
		}
		table.Row(text.Strong.Of(d.Broker.String()), text.Plain(d.Path), d.state(), gauge(d.share), size(d.Total), d.replicas(),
			size(d.Bytes), arriving, maybe(d.WriteRate, units.Estimate), d.fullIn(), largest)
	}
	p.Table(table)
	r.printNotes(p, rated)
	for _, d := range r.rows {
		if r.detailed && len(d.Topics) > 0 {
			d.printTopics(p, rated)
		}
	}
}

func (d disk) name() string { return cluster.DirID{Broker: d.Broker, Path: d.Path}.String() }

func (d disk) state() text.Span {
	switch d.State {
	case "failed":
		return text.Danger.Of("FAILED")
	case "cordoned", "cordon ignored":
		return text.Warning.Of(d.State)
	}
	return text.Good.Of(d.State)
}

func (d disk) replicas() text.Span {
	if d.State == "failed" && d.Replicas.Known {
		return text.Danger.Of(units.Number(d.Replicas.Value) + " lost")
	}
	return maybe(d.Replicas, units.Number)
}

func (d disk) fullIn() text.Span {
	if d.share.Known && d.WriteRate == cluster.Known[int64](0) {
		return none
	}
	return maybe(d.FullIn, units.Duration)
}

func (r Disks) printNotes(p *text.Page, rated bool) {
	var sharing []cluster.BrokerID
	for _, d := range r.rows {
		if len(d.MayShare) > 0 && !slices.Contains(sharing, d.Broker) {
			sharing = append(sharing, d.Broker)
		}
		if len(d.Lost) > 0 {
			names := make([]string, len(d.Lost))
			for i, id := range d.Lost {
				names[i] = id.String()
			}
			p.Line()
			p.Item(markDanger, text.Plain(d.name()+" has failed. Its broker has lost its replica of "+Some(names)+"."))
		}
	}
	if len(sharing) > 0 {
		p.Line()
		p.Item(markNote, text.Plain("Some directories report the same space, and count as one file system until they differ. Brokers: "+cluster.JoinIDs(sharing)+"."))
	}
	if rated {
		p.Line()
		p.Item(markNote, text.Plain("FULL IN is how soon the current writes would fill a disk if retention deleted nothing."))
	}
}

func (d disk) printTopics(p *text.Page, rated bool) {
	table := text.NewTable(text.Left("TOPIC"), text.Right("REPLICAS"), text.Right("SIZE"), text.Right("WRITES").If(rated))
	for _, t := range d.Topics {
		table.Row(text.Plain(t.Topic), number(t.Replicas), text.Plain(units.Bytes(t.Bytes)), maybe(t.WriteRate, units.Estimate))
	}
	section(p, d.name(), table)
	if more := d.topics - len(d.Topics); more > 0 {
		p.Line(text.Muted.Of("  and " + units.Count(more, "smaller topic")))
	}
}

func diskChanges(p *text.Page, changes []actions.DiskChange, limit int) {
	changes = slices.DeleteFunc(slices.Clone(changes), func(d actions.DiskChange) bool { return d.Before == d.After && d.Copies == 0 })
	if len(changes) == 0 {
		return
	}
	table := text.NewTable(text.Right("ID"), text.Left("PATH"), text.Right("DISK"), text.Right("COPIES IN"))
	for _, d := range changes[:min(limit, len(changes))] {
		table.Row(text.Plain(d.Broker.String()), text.Plain(d.Path),
			beforeAfter(maybe(d.Before, units.Percent).Text, maybe(d.After, units.Percent).Text), alarming(d.Copies, text.Normal))
	}
	section(p, "Disks", table)
	unlisted(p, len(changes)-limit, "--full")
}

// route is a move's replicas before and after, and the directories that it names.
func route(from, to []cluster.BrokerID, dirs []actions.DirChange) text.Span {
	names := make([]string, len(dirs))
	for i, c := range dirs {
		names[i] = c.String()
	}
	switch replicas := change(from, to); {
	case len(dirs) == 0:
		return replicas
	case slices.Equal(from, to):
		return text.Plain(strings.Join(names, ", "))
	default:
		return replicas.Tone.Of(replicas.Text + "  (" + strings.Join(names, ", ") + ")")
	}
}
