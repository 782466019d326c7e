package cluster

import (
	"cmp"
	"slices"
	"strings"

	"ballast/cluster/units"
)

// Impact names who depends on some hurt partitions. Its JSON form is a part of what `ballast whatif` prints.
type Impact struct {
	Topics  []HurtTopic `json:"topics"`  // the busiest first; OffsetsTopic is told by NoCoordinator instead
	Readers []Reader    `json:"readers"` // those with members first, and among them those of the busiest partitions
	// NoCoordinator lists the groups whose partition of OffsetsTopic is hurt, so that they cannot commit or rebalance.
	NoCoordinator []string `json:"groups_without_coordinator"`
	// NewCoordinator lists the groups with members that would go over to another coordinator, after a short pause.
	NewCoordinator []string `json:"groups_with_new_coordinator"`
	// Complete is false if some groups could not be read, so that more may be affected.
	Complete bool `json:"complete"`
}

// HurtTopic is a topic's share of an impact. Its rate is that of the hurt partitions, before they were hurt.
type HurtTopic struct {
	Name       string       `json:"name"`
	Partitions int          `json:"partitions"`
	WriteRate  Maybe[int64] `json:"write_bytes_per_second"`
	Readers    int          `json:"groups_with_members"`
}

// Reader is a group that reads hurt partitions.
type Reader struct {
	Group      string `json:"group"`
	Partitions int    `json:"partitions"`
	Idle       bool   `json:"idle"` // it has no members
	written    int64  // to those partitions, each second
}

// UsualRates holds the write rates that partitions had before a fault stopped their writes, or hid them.
type UsualRates map[PartitionID]int64

// hurtPartitions holds their write rates, by topic and partition.
type hurtPartitions map[string]map[int32]Maybe[int64]

// ImpactOf names who depends on the partitions that are in any of these states.
func (s *Snapshot) ImpactOf(states State, usual UsualRates) Impact {
	var hurt []PartitionID
	for t, p := range s.Partitions() {
		if is, _ := s.State(t, p); is.Has(states) {
			hurt = append(hurt, t.IDOf(p))
		}
	}
	return s.impact(hurt, usual, s)
}

// StopImpact names who depends on what a stop would harm, be that harm accepted or not.
func (s *Snapshot) StopImpact(o Outlook) Impact {
	impact := s.impact(slices.Concat(o.Harmed, o.Excluded), nil, o.After)
	for i := range s.Groups {
		g := &s.Groups[i]
		if _, loses := slices.BinarySearch(impact.NoCoordinator, g.Name); !loses && !g.Idle() && slices.Contains(o.Stopped, g.Coordinator) {
			impact.NewCoordinator = append(impact.NewCoordinator, g.Name)
		}
	}
	return impact
}

// impact judges coordinators by then, which is the cluster with those partitions hurt.
func (s *Snapshot) impact(ids []PartitionID, usual UsualRates, then *Snapshot) Impact {
	impact := Impact{Topics: []HurtTopic{}, Readers: []Reader{}, NoCoordinator: []string{}, NewCoordinator: []string{}, Complete: s.GroupsComplete()}
	hurt := hurtPartitions{}
	for _, id := range ids {
		if hurt[id.Topic] == nil {
			hurt[id.Topic] = map[int32]Maybe[int64]{}
		}
		_, p := s.Partition(id)
		hurt[id.Topic][id.Partition] = p.WriteRate
		if rate, had := usual[id]; had {
			hurt[id.Topic][id.Partition] = Known(rate)
		}
	}
	readers := map[string]int{}
	for i := range s.Groups {
		g := &s.Groups[i]
		if reader := readerOf(g, hurt, readers); reader.Partitions > 0 {
			impact.Readers = append(impact.Readers, reader)
		}
		if !g.OffsetsPartition.Known {
			impact.Complete = impact.Complete && hurt[OffsetsTopic] == nil
		} else if _, isHurt := hurt[OffsetsTopic][g.OffsetsPartition.Value]; isHurt && !then.CanCommit(g).Or(true) {
			impact.NoCoordinator = append(impact.NoCoordinator, g.Name)
		}
	}
	delete(hurt, OffsetsTopic)
	for name, rates := range hurt {
		t := HurtTopic{Name: name, Partitions: len(rates), Readers: readers[name]}
		for _, rate := range rates {
			t.WriteRate = plus(t.WriteRate, rate)
		}
		impact.Topics = append(impact.Topics, t)
	}
	impact.rank()
	return impact
}

// readerOf also counts the group among the readers of each hurt topic, if it has members.
func readerOf(g *Group, hurt hurtPartitions, readers map[string]int) Reader {
	reader := Reader{Group: g.Name, Idle: g.Idle()}
	for _, t := range g.Topics {
		partitions, before := hurt[t.Name], reader.Partitions
		if partitions == nil {
			continue
		}
		for _, o := range t.Offsets {
			if rate, isHurt := partitions[o.Partition]; isHurt {
				reader.Partitions, reader.written = reader.Partitions+1, reader.written+rate.Value
			}
		}
		if reader.Partitions > before && !reader.Idle {
			readers[t.Name]++
		}
	}
	return reader
}

// busyness puts a topic whose traffic is unknown between those that are busy and those that are known to be idle.
func (t HurtTopic) busyness() int64 {
	if !t.WriteRate.Known {
		return 1
	}
	return 2 * t.WriteRate.Value
}

func (impact Impact) rank() {
	slices.SortFunc(impact.Topics, func(a, b HurtTopic) int {
		return cmp.Or(cmp.Compare(b.busyness(), a.busyness()), cmp.Compare(b.Readers, a.Readers), cmp.Compare(a.Name, b.Name))
	})
	urgency := func(r Reader) int64 {
		if r.Idle {
			return -1
		}
		return r.written
	}
	slices.SortStableFunc(impact.Readers, func(a, b Reader) int { return cmp.Compare(urgency(b), urgency(a)) })
}

// CanCommit reports whether a group's partition of OffsetsTopic takes writes.
func (s *Snapshot) CanCommit(g *Group) Maybe[bool] {
	t, p := s.Partition(PartitionID{OffsetsTopic, g.OffsetsPartition.Or(-1)})
	if p == nil {
		return Maybe[bool]{Known: g.Coordinator == NoBroker}
	}
	switch is, unknown := s.State(t, p); {
	case is.Has(Offline | UnderMinISR):
		return Known(false)
	case unknown.Has(Offline | UnderMinISR):
		return Maybe[bool]{}
	}
	return Known(true)
}

// ImpactWords is an impact in words. Each list names its first few and counts the rest, and is "" if it is empty.
type ImpactWords struct{ Topics, Readers, NoCoordinator, NewCoordinator string }

// Words names at most this many in each list.
func (impact Impact) Words(most int) ImpactWords {
	return ImpactWords{
		Topics:         firstFew(impact.Topics, most, HurtTopic.String),
		Readers:        firstFew(impact.Readers, most, Reader.String),
		NoCoordinator:  firstFew(impact.NoCoordinator, most, strings.Clone),
		NewCoordinator: firstFew(impact.NewCoordinator, most, strings.Clone),
	}
}

func firstFew[T any](all []T, most int, name func(T) string) string {
	var names []string
	for _, one := range all[:min(most, len(all))] {
		names = append(names, name(one))
	}
	if len(all) > most {
		return strings.Join(names, ", ") + " and " + units.Number(len(all)-most) + " more"
	}
	return strings.Join(names, ", ")
}

// String is the topic's name, with its write rate if it has one.
func (t HurtTopic) String() string {
	if t.WriteRate.Value == 0 {
		return t.Name
	}
	return t.Name + " (about " + units.Rate(t.WriteRate.Value) + ")"
}

// String is the group's name, with a remark if it has no members.
func (r Reader) String() string {
	if r.Idle {
		return r.Group + " (no members)"
	}
	return r.Group
}
