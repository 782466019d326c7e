package kafka

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"

	"ballast/cluster"
)

// groupFacts is what one coordinator says of its groups.
type groupFacts struct {
	memberships memberships
	commits     commits
}

// readGroups renews the members, commits and lag of the groups. One that cannot be read keeps what it had.
func (r *reading) readGroups(ctx context.Context, groups []*listedGroup) {
	byCoordinator := map[cluster.BrokerID][]*listedGroup{}
	for _, g := range groups {
		g.AskedAt = r.snap.GroupsAt
		byCoordinator[g.Coordinator] = append(byCoordinator[g.Coordinator], g)
	}
	askedAt := time.Now()
	replies := askBrokers(ctx, r, slices.Collect(maps.Keys(byCoordinator)), func(ctx context.Context, id cluster.BrokerID, via sender) (groupFacts, error) {
		described := inBackground(func() (memberships, error) { return r.client.describeGroups(ctx, via, byCoordinator[id]) })
		commits, fetchErr := r.fetchCommits(ctx, via, byCoordinator[id])
		memberships, describeErr := described.wait()
		return groupFacts{memberships, commits}, cmp.Or(fetchErr, describeErr)
	})
	var renewed []*listedGroup
	nameOf := r.topicNamer()
	for _, reply := range replies {
		if reply.err != nil {
			r.missing(cluster.Groups, reply.broker, fmt.Errorf("some consumer groups could not be read: %w", reply.err))
		}
		for _, g := range byCoordinator[reply.broker] {
			committed, fetched := reply.value.commits[g.id]
			m, described := reply.value.memberships[g.id]
			if !fetched && (g.Type != shareGroup || !described) {
				continue
			}
			g.State, g.Members = cmp.Or(m.state, g.State), m.members
			g.MemberCount = cluster.Maybe[int]{Value: len(m.members), Known: described}
			g.Topics, g.ReadAt = r.positions(committed, m.assigned, nameOf), askedAt
			renewed = append(renewed, g)
		}
	}
	r.addLogBounds(ctx, renewed)
}

// positions joins a group's commits with its assignment, which it uses up. It leaves out partitions that do not exist.
func (r *reading) positions(committed []kmsg.OffsetFetchResponseGroupTopic, assigned map[cluster.PartitionID]int32,
	nameOf func(kmsg.OffsetFetchResponseGroupTopic) string,
) []cluster.GroupTopic {
	offsets := map[string][]cluster.GroupOffset{}
	add := func(t *cluster.Topic, partition int32, commit int64) {
		if t == nil || t.Partition(partition) == nil {
			return
		}
		id := cluster.PartitionID{Topic: t.Name, Partition: partition}
		member, has := assigned[id]
		if delete(assigned, id); !has {
			member = -1
		}
		offsets[t.Name] = append(offsets[t.Name], cluster.GroupOffset{
			Partition: partition, Member: member, Committed: commit, End: cluster.NoOffset, Start: cluster.NoOffset,
		})
	}
	for _, entry := range committed {
		t := r.snap.Topic(nameOf(entry))
		for _, p := range entry.Partitions {
			if p.ErrorCode == 0 && p.Offset >= 0 {
				add(t, p.Partition, p.Offset)
			}
		}
	}
	for id := range assigned {
		add(r.snap.Topic(id.Topic), id.Partition, cluster.NoOffset)
	}
	topics := make([]cluster.GroupTopic, 0, len(offsets))
	for _, name := range slices.Sorted(maps.Keys(offsets)) {
		slices.SortFunc(offsets[name], func(a, b cluster.GroupOffset) int { return cmp.Compare(a.Partition, b.Partition) })
		topics = append(topics, cluster.GroupTopic{Name: name, Offsets: offsets[name]})
	}
	return topics
}

// addLogBounds reads the high watermarks after the commits, so that no commit seems to be ahead of its log.
func (r *reading) addLogBounds(ctx context.Context, groups []*listedGroup) {
	each := func(visit func(cluster.PartitionID, *cluster.GroupOffset)) {
		for _, g := range groups {
			for _, t := range g.Topics {
				for i := range t.Offsets {
					visit(cluster.PartitionID{Topic: t.Name, Partition: t.Offsets[i].Partition}, &t.Offsets[i])
				}
			}
		}
	}
	fill := func(timestamp int64, wanted func(*cluster.GroupOffset) bool, set func(*cluster.GroupOffset, int64)) {
		ids := map[cluster.PartitionID]bool{}
		each(func(id cluster.PartitionID, o *cluster.GroupOffset) {
			if wanted(o) {
				ids[id] = true
			}
		})
		found := r.lookUpOffsets(ctx, cluster.Groups, timestamp, slices.Collect(maps.Keys(ids)))
		each(func(id cluster.PartitionID, o *cluster.GroupOffset) {
			if offset, told := found[id]; told {
				set(o, offset)
			}
		})
	}
	fill(latest, func(*cluster.GroupOffset) bool { return true }, func(o *cluster.GroupOffset, end int64) { o.End = end })
	fill(earliest, func(o *cluster.GroupOffset) bool { return o.Lag().Value > 0 }, func(o *cluster.GroupOffset, start int64) { o.Start = start })
}
