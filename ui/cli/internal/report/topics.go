package report

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"ballast/cluster"
	"ballast/cluster/units"
	"ballast/ui/cli/internal/text"
)

type topic struct {
	Name            string                        `json:"name"`
	Internal        bool                          `json:"internal"`
	PartitionCount  int                           `json:"partition_count"`
	RF              int                           `json:"rf"` // the highest, where partitions differ
	LowestRF        int                           `json:"lowest_rf"`
	MinISR          cluster.Maybe[int]            `json:"min_isr"`
	MinISRSource    cluster.Maybe[cluster.Source] `json:"min_isr_source"`
	Size            cluster.Maybe[int64]          `json:"size_bytes"`
	States          []string                      `json:"states"`
	Unknown         []string                      `json:"unknown"`
	Cleanup         cluster.Maybe[string]         `json:"cleanup_policy"`
	RetentionMillis cluster.Maybe[int64]          `json:"retention_ms"`
	RetentionBytes  cluster.Maybe[int64]          `json:"retention_bytes"`
	rates
	retention    cluster.Retention
	state        text.Span
	lowestMinISR cluster.Maybe[int] // MinISR is the highest, where it is inherited from brokers that differ
	byMajority   bool               // the server ignores min ISR
}

func newTopic(s *cluster.Snapshot, t *cluster.Topic) topic {
	var found, untold cluster.State
	var counts [len(cluster.States)]int
	for i := range t.Partitions {
		is, unknown := s.State(t, &t.Partitions[i])
		found, untold = found|is, untold|unknown
		for n, state := range cluster.States {
			if is.Has(state) {
				counts[n]++
			}
		}
	}
	row := topic{
		Name: t.Name, Internal: t.Internal, PartitionCount: len(t.Partitions),
		MinISRSource: unlessZero(t.MinISRSource), Size: t.Size(), rates: ratesOf(t),
		States: found.Keys(), Unknown: untold.Keys(), state: stateCell(found, untold),
		Cleanup: unlessZero(t.Retention.Policy), RetentionMillis: t.Retention.Millis, RetentionBytes: t.Retention.Bytes, retention: t.Retention,
		byMajority: !s.Can(cluster.ISRReplication),
	}
	row.lowestMinISR, row.MinISR = s.MinISRRange(t)
	row.LowestRF, row.RF = t.RFRange()
	var phrases []string
	for n, state := range cluster.States {
		if counts[n] > 0 {
			phrases = append(phrases, units.Number(counts[n])+" "+state.String())
		}
	}
	if len(phrases) > 0 {
		row.state.Text = strings.Join(phrases, ", ")
	}
	return row
}

func (t topic) rf() text.Span {
	if t.LowestRF != t.RF {
		return text.Warning.Of(fmt.Sprintf("%d-%d", t.LowestRF, t.RF))
	}
	return number(t.RF)
}

func (t topic) minISR() text.Span {
	if t.byMajority {
		return text.Plain("majority")
	}
	cell := maybe(t.MinISR, strconv.Itoa)
	if t.lowestMinISR != t.MinISR {
		return text.Warning.Of(fmt.Sprintf("%d-%d (by leader)", t.lowestMinISR.Value, t.MinISR.Value))
	}
	if t.MinISRSource.Known {
		cell.Text += " (" + string(t.MinISRSource.Value) + ")"
	}
	return cell
}

// limits is the retention in force, such as "7d" or "7d or 10.0 GiB".
func (t topic) limits() text.Span {
	kept, size := t.retention.Time(), t.retention.Size().Or(cluster.Unlimited)
	cell := maybe(kept, cluster.RetentionTimeInWords)
	switch {
	case size == cluster.Unlimited:
		return cell
	case kept.Value == cluster.Forever:
		return text.Plain(units.Bytes(size))
	}
	return text.Plain(cell.Text + " or " + units.Bytes(size))
}

// Topics lists topics.
type Topics []topic

// NewTopics reads the topics that pass a test off a snapshot.
func NewTopics(s *cluster.Snapshot, passes func(*cluster.Topic) bool) Topics {
	rows := make(Topics, 0, len(s.Topics))
	for i := range s.Topics {
		if passes(&s.Topics[i]) {
			rows = append(rows, newTopic(s, &s.Topics[i]))
		}
	}
	return rows
}

// Print writes a row for each topic.
func (r Topics) Print(p *text.Page) {
	rated := slices.ContainsFunc(r, func(t topic) bool { return t.Written.Known })
	retained := slices.ContainsFunc(r, func(t topic) bool { return t.Cleanup.Known })
	table := text.NewTable(text.Left("TOPIC"), text.Right("PARTITIONS"), text.Right("RF"), text.Left("MIN ISR"),
		text.Left("CLEANUP").If(retained), text.Left("RETENTION").If(retained),
		text.Right("SIZE"), text.Right("WRITTEN").If(rated), text.Right("READ").If(rated), text.Left("STATE"))
	for _, t := range r {
		name := text.Plain(t.Name)
		if t.Internal {
			name.Tone = text.Muted
		}
		table.Row(name, number(t.PartitionCount), t.rf(), t.minISR(), maybe(t.Cleanup, cluster.Plain), t.limits(),
			size(t.Size), estimate(t.Written), estimate(t.Read), t.state)
	}
	p.Table(table)
}

// Topic is one topic with its partitions and settings.
type Topic struct {
	topic
	Partitions  Partitions        `json:"partitions"`
	Settings    []cluster.Setting `json:"settings"` // nil if they could not be read
	allSettings bool
}

// NewTopic reads a topic off a snapshot that holds everything about it. Its table shows the settings that are left at
// their defaults only if allSettings is set.
func NewTopic(s *cluster.Snapshot, t *cluster.Topic, allSettings bool) Topic {
	partitions, _ := NewPartitions(s, Filter{Topics: []string{t.Name}}, cluster.Everything)
	return Topic{newTopic(s, t), partitions, t.Settings, allSettings}
}

// Print writes the topic's facts, then its partitions and settings.
func (r Topic) Print(p *text.Page) {
	p.Line(text.Strong.Of(r.Name))
	table := facts()
	table.Row(text.Muted.Of("State"), r.state)
	table.Row(text.Muted.Of("RF"), r.rf())
	table.Row(text.Muted.Of("Min ISR"), r.minISR())
	table.Row(text.Muted.Of("Size of a copy"), size(r.Size))
	if r.Written.Known {
		table.Row(text.Muted.Of("Written"), estimate(r.Written))
		table.Row(text.Muted.Of("Read"), estimate(r.Read))
	}
	p.Table(table)
	section(p, units.Count(r.PartitionCount, "partition"), r.Partitions.table(false))

	settings, shown := text.NewTable(text.Left("NAME"), text.Left("VALUE"), text.Left("FROM")), 0
	for _, s := range r.Settings {
		if r.allSettings || s.Source != cluster.FromDefault {
			settings.Row(text.Plain(s.Name), text.Plain(s.Value), text.Muted.Of(string(s.Source)))
			shown++
		}
	}
	if len(r.Settings) > 0 {
		section(p, "Settings", settings)
	}
	if hidden := len(r.Settings) - shown; hidden > 0 {
		p.Line(text.Muted.Of("  Left at the default: " + units.Count(hidden, "setting") + " (--all-settings lists them)"))
	}
}
