package console

import (
	"time"

	"ballast/cluster"
	"ballast/cluster/watch"
)

// withConsumers gives the sample its retention, traffic and four groups: one keeps up, one falls behind, one has
// missed records, and one has no members.
func withConsumers(s *cluster.Snapshot) *cluster.Snapshot {
	const day = 24 * 60 * 60 * 1000
	for name, r := range map[string]struct {
		policy       string
		millis, rate int64
	}{
		cluster.OffsetsTopic: {"compact", 7 * day, 0}, "clickstream": {"delete", day / 4, 300_000}, "inventory": {"compact,delete", 30 * day, 0},
		"orders": {"delete", 3 * day, 40_000}, "payments": {"delete", cluster.Unlimited, 9000},
	} {
		t := s.Topic(name)
		t.Retention = cluster.Retention{Policy: r.policy, Millis: cluster.Known(r.millis), Bytes: cluster.Known(cluster.Unlimited)}
		for i := range t.Partitions {
			t.Partitions[i].WriteRate = cluster.Known(r.rate)
		}
	}
	add := func(name string, kind cluster.GroupType, home int32, members int, lag, kept int64, topics ...string) {
		g := cluster.Group{
			Name: name, Type: kind, State: "Empty", OffsetsPartition: cluster.Known(home), Coordinator: s.Topic(cluster.OffsetsTopic).Partition(home).Leader,
			MemberCount: cluster.Known(members), ReadAt: now,
		}
		for i := range members {
			g.State, g.Members = "Stable", append(g.Members, cluster.GroupMember{ClientID: name + "-" + string(rune('a'+i)), Host: "10.0.3.7"})
		}
		for _, topic := range topics {
			read := cluster.GroupTopic{Name: topic}
			for _, p := range s.Topic(topic).Partitions {
				end := p.HighWatermark.Value
				offset := cluster.GroupOffset{Partition: p.ID, Member: -1, Committed: end - lag*int64(1+p.ID%3), End: end, Start: end - kept}
				if members > 0 {
					offset.Member = p.ID % int32(members)
				}
				read.Offsets = append(read.Offsets, offset)
			}
			g.Topics = append(g.Topics, read)
		}
		s.Groups, s.GroupsAt = append(s.Groups, g), now
	}
	add("analytics", cluster.ConsumerGroup, 0, 2, 4100, 900_000, "clickstream", "orders")
	add("fulfilment", cluster.ClassicGroup, 3, 3, 2, 900_000, "orders", "payments")
	add("old-export", cluster.ClassicGroup, 1, 0, 80_000, 900_000, "payments")
	add("search-index", cluster.ClassicGroup, 4, 1, 30_000, 80_000, "inventory")
	return s
}

func withLagHistory(s *cluster.Snapshot) *standIn {
	c := &standIn{reading: readingOf(s)}
	c.reading.Lags = map[string]watch.LagHistory{}
	for _, g := range s.Groups {
		for ago := int64(39); ago >= 0; ago-- {
			lag := g.Lag().Sum
			if g.Name == "analytics" {
				lag -= 4000 * ago
			}
			c.reading.Lags[g.Name] = append(c.reading.Lags[g.Name], watch.LagSample{At: now.Add(-time.Duration(6*ago) * time.Second), Lag: cluster.Known(lag)})
		}
	}
	return c
}

func consumed() *standIn { return withLagHistory(withConsumers(sample())) }

func consumedInOutage() *standIn {
	s := withConsumers(withStopped(sample(), 4, 5))
	return withLagHistory(s)
}
