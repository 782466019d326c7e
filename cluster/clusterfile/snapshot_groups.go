package clusterfile

import (
	"cmp"
	"slices"
	"time"

	"ballast/cluster"
)

type groupEntry struct {
	Name             string             `json:"name"`
	Type             cluster.GroupType  `json:"type,omitzero"`
	State            string             `json:"state,omitzero"`
	Coordinator      optional[brokerID] `json:"coordinator,omitzero"`
	OffsetsPartition optional[int32]    `json:"offsets_partition,omitzero"`
	ReadAt           time.Time          `json:"read_at,omitzero"`
	MembersUnknown   bool               `json:"members_unknown,omitzero"`
	Members          []memberEntry      `json:"members,omitempty"`
	Topics           []groupTopicEntry  `json:"topics,omitempty"`
}

type memberEntry struct {
	ClientID string `json:"client_id"`
	Host     string `json:"host"`
}

type groupTopicEntry struct {
	Name    string        `json:"name"`
	Offsets []offsetEntry `json:"offsets"`
}

type offsetEntry struct {
	Partition int32           `json:"partition"`
	Member    optional[int32] `json:"member,omitzero"`
	Committed optional[int64] `json:"committed,omitzero"`
	End       optional[int64] `json:"high_watermark,omitzero"`
	Start     optional[int64] `json:"log_start,omitzero"`
}

// unlessNegative leaves out what the model marks with -1.
func unlessNegative[N ~int32 | ~int64](n N) optional[N] {
	if n < 0 {
		return optional[N]{}
	}
	return given(n)
}

func groupEntryOf(g *cluster.Group) groupEntry {
	return groupEntry{
		Name: g.Name, Type: g.Type, State: g.State, Coordinator: unlessNegative(brokerID(g.Coordinator)),
		OffsetsPartition: optional[int32](g.OffsetsPartition), ReadAt: g.ReadAt.UTC(), MembersUnknown: !g.MemberCount.Known,
		Members: entries(g.Members, func(m *cluster.GroupMember) memberEntry { return memberEntry(*m) }),
		Topics: entries(g.Topics, func(t *cluster.GroupTopic) groupTopicEntry {
			return groupTopicEntry{t.Name, entries(t.Offsets, func(o *cluster.GroupOffset) offsetEntry {
				return offsetEntry{o.Partition, unlessNegative(o.Member), unlessNegative(o.Committed), unlessNegative(o.End), unlessNegative(o.Start)}
			})}
		}),
	}
}

func (e *groupEntry) model() cluster.Group {
	g := cluster.Group{
		Name: plain(e.Name), Type: cmp.Or(plain(e.Type), cluster.ClassicGroup), State: plain(e.State),
		Coordinator: cluster.BrokerID(e.Coordinator.maybe().Or(-1)), OffsetsPartition: e.OffsetsPartition.maybe(), ReadAt: e.ReadAt, AskedAt: e.ReadAt,
		Members: models(e.Members, func(m *memberEntry) cluster.GroupMember {
			return cluster.GroupMember{ClientID: plain(m.ClientID), Host: plain(m.Host)}
		}),
		Topics: models(e.Topics, (*groupTopicEntry).model),
	}
	if !e.MembersUnknown {
		g.MemberCount = cluster.Known(len(g.Members))
	}
	slices.SortFunc(g.Topics, func(a, b cluster.GroupTopic) int { return cmp.Compare(a.Name, b.Name) })
	return g
}

func (e *groupTopicEntry) model() cluster.GroupTopic {
	offset := func(o optional[int64]) int64 { return o.maybe().Or(cluster.NoOffset) }
	t := cluster.GroupTopic{Name: plain(e.Name), Offsets: models(e.Offsets, func(o *offsetEntry) cluster.GroupOffset {
		return cluster.GroupOffset{
			Partition: o.Partition, Member: o.Member.maybe().Or(-1), Committed: offset(o.Committed), End: offset(o.End), Start: offset(o.Start),
		}
	})}
	slices.SortFunc(t.Offsets, func(a, b cluster.GroupOffset) int { return cmp.Compare(a.Partition, b.Partition) })
	return t
}

func (e *groupEntry) check() (string, *fault) {
	name := plain(e.Name)
	if name == "" {
		return "", faultAt("name", "is missing or empty")
	}
	checkOffset := func(o *offsetEntry) (int32, *fault) {
		if o.Member.Known && int(o.Member.Value) >= len(e.Members) {
			return 0, faultAt("member", "is not a position in the group's members")
		}
		return o.Partition, cmp.Or(notNegative("partition", given(o.Partition)), notNegative("member", o.Member),
			notNegative("committed", o.Committed), notNegative("high_watermark", o.End), notNegative("log_start", o.Start))
	}
	return name, cmp.Or(notNegative("offsets_partition", e.OffsetsPartition),
		checkList("topics", e.Topics, "name", func(t *groupTopicEntry) (string, *fault) {
			return plain(t.Name), checkList("offsets", t.Offsets, "partition", checkOffset)
		}))
}
