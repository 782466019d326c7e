package kafka

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"

	"ballast/cluster"
	"ballast/cluster/kafka/internal/coordinator"
	"ballast/cluster/units"
)

// What a group counts for against Query.OffsetLimit, beside its offsets.
const (
	costOfGroup    = 5
	costOfNewGroup = 50 // its offsets are not known yet
)

// listedGroup is a group that a coordinator has listed in this read.
type listedGroup struct {
	cluster.Group
	id        string // as the protocol has it; Name is safe to print
	consumers bool   // its assignments name partitions, unlike those of Kafka Connect
}

// addGroups runs after the other steps, so that a slow coordinator is never taken for a broker that does not answer.
func (r *reading) addGroups(ctx context.Context) {
	if !r.query.Wants(cluster.Groups) {
		r.reuseGroups()
		return
	}
	r.snap.GroupsAt = time.Now()
	listed, told := r.listGroups(ctx)
	r.readGroups(ctx, dueGroups(listed, r.query.OffsetLimit))
	groups := r.unlistedGroups(listed, told)
	for _, g := range listed {
		groups = append(groups, g.Group)
	}
	slices.SortFunc(groups, func(a, b cluster.Group) int { return cmp.Compare(a.Name, b.Name) })
	r.snap.Groups = groups
	r.noteMissingCoordinators()
}

func (r *reading) reuseGroups() {
	previous := r.query.Previous
	if previous == nil {
		return
	}
	r.snap.Groups, r.snap.GroupsAt = previous.Groups, previous.GroupsAt
	for _, gap := range previous.Gaps {
		if gap.Detail == cluster.Groups {
			r.addGap(gap)
		}
	}
}

// answering lists the brokers that are worth asking, and notes a gap for each of the others.
func (r *reading) answering(ids []cluster.BrokerID) []cluster.BrokerID {
	return slices.DeleteFunc(ids, func(id cluster.BrokerID) bool {
		b := r.snap.Broker(id)
		silent := b != nil && b.Unreachable != ""
		if silent {
			r.addGap(cluster.Gap{Detail: cluster.Groups, Broker: id, Reason: b.Unreachable})
		}
		return silent || r.listed[id] == ""
	})
}

// listGroups asks every broker, since each lists only what it coordinates. Told holds those whose list is whole.
func (r *reading) listGroups(ctx context.Context) (listed map[string]*listedGroup, told []cluster.BrokerID) {
	brokers := r.answering(slices.Concat(slices.Collect(maps.Keys(r.listed)), r.unlistedBrokers))
	replies := askBrokers(ctx, r, brokers, func(ctx context.Context, _ cluster.BrokerID, via sender) ([]kmsg.ListGroupsResponseGroup, error) {
		resp, err := kmsg.NewPtrListGroupsRequest().RequestWith(ctx, via)
		if err != nil {
			return nil, err
		}
		return resp.Groups, r.client.answered(kmsg.ListGroups, resp.ErrorCode, nil)
	})
	listed = map[string]*listedGroup{}
	for _, reply := range replies {
		if reply.err != nil {
			r.missing(cluster.Groups, reply.broker, fmt.Errorf("the consumer groups could not all be listed: %w", reply.err))
		} else {
			told = append(told, reply.broker)
		}
		for _, entry := range reply.value {
			// While a group changes hands two brokers may list it. The one that leads its partition is right.
			if g := r.newListedGroup(entry, reply.broker); listed[g.Name] == nil || r.leaderOfOffsets(&g.Group) == reply.broker {
				listed[g.Name] = g
			}
		}
	}
	return listed, told
}

func (r *reading) newListedGroup(entry kmsg.ListGroupsResponseGroup, from cluster.BrokerID) *listedGroup {
	g := &listedGroup{id: entry.Group, consumers: entry.ProtocolType == "consumer"}
	name := entry.Group
	if name == "" || name != cluster.Plain(name) {
		name = strconv.QuoteToASCII(name) // dropping the characters could give it another group's name
	}
	if previous := r.query.Previous; previous != nil && previous.Group(name) != nil {
		g.Group = *previous.Group(name)
	}
	g.Name, g.Coordinator = name, from
	g.Type = cmp.Or(cluster.GroupType(strings.ToLower(cluster.Plain(entry.GroupType))), cluster.ClassicGroup)
	g.State = cmp.Or(cluster.Plain(entry.GroupState), g.State)
	if offsets := r.snap.Topic(cluster.OffsetsTopic); offsets != nil {
		place := coordinator.OnKafka
		if r.snap.Flavor == cluster.Redpanda {
			place = coordinator.OnRedpanda
		}
		// A server that places groups in another way shows it by a coordinator that does not hold the partition.
		p := offsets.Partition(place(g.id, len(offsets.Partitions)))
		if g.OffsetsPartition = (cluster.Maybe[int32]{}); p != nil && p.Has(from) {
			g.OffsetsPartition = cluster.Known(p.ID)
		}
	}
	return g
}

// leaderOfOffsets is the broker that ought to coordinate a group, as far as Metadata tells.
func (r *reading) leaderOfOffsets(g *cluster.Group) cluster.BrokerID {
	_, p := r.snap.Partition(cluster.PartitionID{Topic: cluster.OffsetsTopic, Partition: g.OffsetsPartition.Or(-1)})
	switch {
	case p != nil:
		return p.Leader
	case r.snap.Alive(g.Coordinator):
		return g.Coordinator
	}
	return cluster.NoBroker
}

// unlistedGroups keeps the known groups that no broker has listed, unless their coordinator's whole list lacks them.
// Those without a coordinator are the very ones that an operator needs to see.
func (r *reading) unlistedGroups(listed map[string]*listedGroup, told []cluster.BrokerID) (kept []cluster.Group) {
	if r.query.Previous == nil {
		return nil
	}
	allTold := len(told) == len(r.listed)
	for _, g := range r.query.Previous.Groups {
		leader := r.leaderOfOffsets(&g)
		// A new leader may not have begun to load its groups, so it is believed only the second time.
		gone := leader == g.Coordinator && (slices.Contains(told, leader) || !g.OffsetsPartition.Known && allTold)
		if listed[g.Name] == nil && !gone {
			g.Coordinator = leader
			kept = append(kept, g)
		}
	}
	return kept
}

func (r *reading) noteMissingCoordinators() {
	leaderless := 0
	if offsets := r.snap.Topic(cluster.OffsetsTopic); offsets != nil {
		for i := range offsets.Partitions {
			if offsets.Partitions[i].Leader == cluster.NoBroker {
				leaderless++
			}
		}
	}
	if leaderless > 0 {
		r.missing(cluster.Groups, cluster.NoBroker, fmt.Errorf("some consumer groups cannot be read, because no leader is known for %s of %s",
			units.Count(leaderless, "partition"), cluster.OffsetsTopic))
	}
}

// dueGroups picks the groups that were asked longest ago, up to the limit, and always one.
func dueGroups(listed map[string]*listedGroup, limit int) []*listedGroup {
	groups := slices.SortedFunc(maps.Values(listed), func(a, b *listedGroup) int {
		return cmp.Or(a.AskedAt.Compare(b.AskedAt), cmp.Compare(a.Name, b.Name))
	})
	spent := 0
	for i, g := range groups {
		if spent += costOfGroup + g.OffsetCount(); g.AskedAt.IsZero() {
			spent += costOfNewGroup
		}
		if limit > 0 && i > 0 && spent > limit {
			return groups[:i]
		}
	}
	return groups
}
