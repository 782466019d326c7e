package cluster

import (
	"cmp"
	"slices"
	"time"
)

// OffsetsTopic holds the groups' committed offsets. The leader of a group's partition in it coordinates that group.
const OffsetsTopic = "__consumer_offsets"

// NoOffset stands for an offset that was never committed, or could not be read.
const NoOffset int64 = -1

// GroupType is the protocol by which a group's members get their partitions, by Kafka's name for it.
type GroupType string

// The types that ballast describes. Groups of other types, such as "share" and "streams", are listed too.
const (
	ClassicGroup  GroupType = "classic"
	ConsumerGroup GroupType = "consumer" // KIP-848
)

// Group is a consumer group, with how far it has read.
type Group struct {
	Name  string
	Type  GroupType
	State string // as Kafka spells it, such as "Stable" or "Empty"; "" if unknown
	// Coordinator is NoBroker while the group's partition of OffsetsTopic has no leader.
	Coordinator      BrokerID
	OffsetsPartition Maybe[int32]

	MemberCount Maybe[int]
	Members     []GroupMember
	Topics      []GroupTopic // those with a commit or an assignment, ascending by name

	// ReadAt is when Members and Topics were read, and zero if they never were. AskedAt is the time of the last attempt.
	ReadAt, AskedAt time.Time
}

// GroupMember is one running consumer.
type GroupMember struct{ ClientID, Host string }

// GroupTopic is a group's positions in one topic.
type GroupTopic struct {
	Name    string
	Offsets []GroupOffset // ascending by partition
}

// GroupOffset is a group's position in one partition. Each offset may be NoOffset.
type GroupOffset struct {
	Partition int32
	Member    int32 // the position in Group.Members of the member that reads it, or -1
	Committed int64
	End       int64 // the high watermark, read just after Committed
	Start     int64 // the log's first offset; read only where the group lags
}

// Lag is how many offsets lie between the commit and the high watermark.
func (o GroupOffset) Lag() Maybe[int64] {
	if o.Committed == NoOffset || o.End == NoOffset {
		return Maybe[int64]{}
	}
	return Known(max(0, o.End-o.Committed))
}

// Missed is how many offsets were deleted from the log before the group had read them.
func (o GroupOffset) Missed() int64 {
	if o.Committed == NoOffset {
		return 0
	}
	return max(0, o.Start-o.Committed)
}

// GroupLag is a group's lag, summed over the partitions for which it has committed an offset.
type GroupLag struct {
	Sum    int64 // of the measured partitions
	Missed int64 // the part of Sum that has been deleted
	// Measured counts the partitions in Sum, and Unmeasured those whose high watermark could not be read.
	Measured, Unmeasured int
}

// Total is the whole lag. It is unknown if a part of it is, or if nothing was ever committed.
func (l GroupLag) Total() Maybe[int64] {
	if l.Measured == 0 || l.Unmeasured > 0 {
		return Maybe[int64]{}
	}
	return Known(l.Sum)
}

// Lag sums the group's lag.
func (g *Group) Lag() (total GroupLag) {
	for i := range g.Topics {
		for _, o := range g.Topics[i].Offsets {
			if lag := o.Lag(); lag.Known {
				total.Sum, total.Missed, total.Measured = total.Sum+lag.Value, total.Missed+o.Missed(), total.Measured+1
			} else if o.Committed != NoOffset {
				total.Unmeasured++
			}
		}
	}
	return total
}

// Idle reports a group that is known to have no members. A consumer that picks its own partitions commits without
// being a member, so such a group may still be reading.
func (g *Group) Idle() bool { return g.State == "Empty" || g.State == "Dead" }

// TopicNames lists the topics that the group reads.
func (g *Group) TopicNames() []string {
	names := make([]string, len(g.Topics))
	for i := range g.Topics {
		names[i] = g.Topics[i].Name
	}
	return names
}

// OffsetCount is the number of partitions in which the group has a position.
func (g *Group) OffsetCount() (n int) {
	for i := range g.Topics {
		n += len(g.Topics[i].Offsets)
	}
	return n
}

// Offset returns the group's position in a partition, if it reads that partition.
func (g *Group) Offset(id PartitionID) (GroupOffset, bool) {
	i, found := slices.BinarySearchFunc(g.Topics, id.Topic, func(t GroupTopic, name string) int { return cmp.Compare(t.Name, name) })
	if !found {
		return GroupOffset{}, false
	}
	offsets := g.Topics[i].Offsets
	j, found := slices.BinarySearchFunc(offsets, id.Partition, func(o GroupOffset, n int32) int { return cmp.Compare(o.Partition, n) })
	if !found {
		return GroupOffset{}, false
	}
	return offsets[j], true
}

// Group returns the group with this name, or nil.
func (s *Snapshot) Group(name string) *Group {
	i, found := slices.BinarySearchFunc(s.Groups, name, func(g Group, name string) int { return cmp.Compare(g.Name, name) })
	if !found {
		return nil
	}
	return &s.Groups[i]
}

// GroupsComplete reports whether the groups were read, and what each of them reads is known.
func (s *Snapshot) GroupsComplete() bool {
	return !s.GroupsAt.IsZero() && s.GroupsGap() == nil && !slices.ContainsFunc(s.Groups, func(g Group) bool { return g.ReadAt.IsZero() })
}

// GroupsGap returns why some groups may be missing, or nil. Kafka silently leaves groups out for a user without
// Describe on the cluster. That shows only in Moves and Sizes, which need the same permission and are denied aloud.
func (s *Snapshot) GroupsGap() *Gap {
	if gap := s.Gap(Groups); gap != nil {
		return gap
	}
	if i := slices.IndexFunc(s.Gaps, func(gap Gap) bool { return gap.Denied && gap.Detail&(Moves|Sizes) != 0 }); i >= 0 {
		return &s.Gaps[i]
	}
	return nil
}
