package redpanda

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"ballast/cluster"
	"ballast/cluster/redpanda/internal/admin"
)

const (
	// fewTopics is how many topics are worth a call each, before one listing of the whole cluster is cheaper.
	fewTopics = 16
	// maxLookups bounds the topics that one read asks about, where the whole listing names no leaders.
	maxLookups = 128
	// parallelCalls is how many calls about single topics or partitions are open at once.
	parallelCalls = 8
)

// listing is partitions as the Admin API has them.
type listing struct {
	partitions []admin.Partition
	whole      bool // it is of the whole cluster
}

// namesLeaders reports a listing in which a partition that names no leader has none.
func (l listing) namesLeaders() bool {
	return !l.whole || slices.ContainsFunc(l.partitions, func(p admin.Partition) bool { return p.Leader.Known })
}

// list reads the topics that Metadata does not show: those of internal namespaces, and those that this user may not
// describe. The whole listing is as large as the cluster, so it is read only as often as sizes are.
func (r *reading) list(ctx context.Context) (listing, error) {
	topics := r.unlistedTopics()
	if r.previous == nil {
		topics = r.query.Topics // the first Metadata may come from a broker that trails
	}
	if discover := r.query.Topics == nil && (r.previous == nil || r.query.Wants(cluster.Sizes)); discover || len(topics) > fewTopics {
		return r.listAll(ctx)
	}
	return r.lookUp(ctx, topics)
}

// unlistedTopics are those that were asked for by name or seen before, and that Metadata lacks.
func (r *reading) unlistedTopics() []string {
	names := slices.Clone(r.query.Topics)
	if names == nil && r.previous != nil {
		for i := range r.previous.Topics {
			names = append(names, r.previous.Topics[i].Name)
		}
	}
	return slices.DeleteFunc(names, func(name string) bool { return r.snap.Topic(name) != nil })
}

func (r *reading) listAll(ctx context.Context) (listing, error) {
	partitions, err := r.api.AllPartitions(ctx)
	return listing{partitions, true}, err
}

func (r *reading) lookUp(ctx context.Context, topics []string) (listing, error) {
	found := make([][]admin.Partition, len(topics))
	calls, ctx := errgroup.WithContext(ctx)
	calls.SetLimit(parallelCalls)
	for i, topic := range topics {
		calls.Go(func() (err error) {
			found[i], err = r.api.TopicPartitions(ctx, topic)
			// The gate does not send a name that no topic can have.
			if errors.Is(err, cluster.ErrNotFound) || errors.Is(err, cluster.ErrUnsupported) {
				return nil
			}
			return err
		})
	}
	err := calls.Wait()
	return listing{partitions: slices.Concat(found...)}, err
}

// applyListing adds the topics that Metadata lacks, and settles the leaders that are in doubt. Metadata may name a
// former leader, and the overview lists a partition as leaderless for up to 10 s after an election.
func (r *reading) applyListing(ctx context.Context, got answer[listing], overview admin.Overview) {
	if !overview.Blind() {
		r.eachNamed(overview.Leaderless, func(p *cluster.Partition) { p.Leader, p.LeaderUnknown = cluster.NoBroker, false })
	}
	if got.err != nil {
		r.lackAdmin("Some partitions are not shown", fmt.Errorf("reading Redpanda's internal partitions: %w", got.err))
		r.keepUnlistedTopics()
		r.doubtLeaders(nil, got.err)
		return
	}
	r.addUnlisted(got.value)
	settled := map[string]bool{}
	r.applyLeaders(got.value, settled)
	var err error
	if tooMany := len(r.doubtedTopics(settled)) > fewTopics; !got.value.whole && (tooMany || cutShort(overview.Leaderless, overview.LeaderlessCount)) {
		var all listing
		all, err = r.listAll(ctx)
		r.applyLeaders(all, settled)
	}
	if doubted := r.doubtedTopics(settled); err == nil && len(doubted) > 0 {
		var some listing
		some, err = r.lookUp(ctx, doubted[:min(len(doubted), maxLookups)])
		r.applyLeaders(some, settled)
	}
	r.doubtLeaders(settled, err)
}

// addUnlisted also takes the assignments of the topics that Metadata has, where it may trail the listing.
func (r *reading) addUnlisted(l listing) {
	added := map[string][]cluster.Partition{}
	for _, listed := range l.partitions {
		id, replicas := listed.ID(), listed.Replicas.IDs()
		switch t, p := r.snap.Partition(id); {
		case p != nil && r.current && len(replicas) > 0 && !slices.Equal(replicas, p.Target()):
			p.Replicas, p.Move = replicas, nil
		case t == nil && (r.query.Topics == nil || slices.Contains(r.query.Topics, id.Topic)):
			added[id.Topic] = append(added[id.Topic], cluster.Partition{
				ID: id.Partition, Leader: cluster.NoBroker, LeaderUnknown: true, Replicas: replicas, Size: r.previousSize(id),
			})
		}
	}
	for name, partitions := range added {
		internal := admin.Hidden(name) || strings.HasPrefix(name, "__") || strings.HasPrefix(name, "_redpanda.")
		r.snap.Topics = append(r.snap.Topics, cluster.Topic{Name: name, Internal: internal, Partitions: partitions})
	}
	r.snap.Sort()
}

// applyLeaders adds to settled the topics whose leaders it has taken from the listing.
func (r *reading) applyLeaders(l listing, settled map[string]bool) {
	s, named := r.snap, l.namesLeaders()
	for _, listed := range l.partitions {
		id := listed.ID()
		_, p := s.Partition(id)
		if p == nil {
			continue
		}
		if named {
			p.Leader, p.LeaderUnknown, settled[id.Topic] = max(listed.Leader.Or(cluster.NoBroker), cluster.NoBroker), false, true
		}
		if listed.Disabled {
			p.Leader, p.LeaderUnknown, s.Server.Disabled = cluster.NoBroker, false, append(s.Server.Disabled, id)
		}
	}
	slices.SortFunc(s.Server.Disabled, cluster.PartitionID.Compare)
	s.Server.Disabled = slices.Compact(s.Server.Disabled)
}

// doubtedTopics are those with a partition that seems to have no leader.
func (r *reading) doubtedTopics(settled map[string]bool) []string {
	doubted := map[string]bool{}
	for t, p := range r.snap.Partitions() {
		if p.Leader == cluster.NoBroker && !settled[t.Name] {
			doubted[t.Name] = true
		}
	}
	return slices.Sorted(maps.Keys(doubted))
}

// doubtLeaders deals with the leaders that no call has settled. Metadata from a broker in recovery mode names none.
func (r *reading) doubtLeaders(settled map[string]bool, cause error) {
	s, unknown := r.snap, false
	for t, p := range s.Partitions() {
		if p.Leader == cluster.NoBroker && !settled[t.Name] && len(s.Server.InRecoveryMode) > 0 {
			p.LeaderUnknown = true
		}
		unknown = unknown || p.LeaderUnknown
	}
	switch {
	case !unknown:
		s.Gaps = slices.DeleteFunc(s.Gaps, func(g cluster.Gap) bool { return g.Detail == cluster.Leaders })
	case cause != nil:
		r.gap(cluster.Leaders, "Some leaders are unknown", cause)
	case s.Gap(cluster.Leaders) == nil:
		r.gap(cluster.Leaders, "Some leaders are unknown", errors.New("this release of Redpanda tells them only topic by topic"))
	}
}

// keepUnlistedTopics keeps a call that failed from showing as the deletion of Redpanda's internal topics.
func (r *reading) keepUnlistedTopics() {
	if r.previous == nil {
		return
	}
	for _, name := range r.unlistedTopics() {
		if was := r.previous.Topic(name); was != nil && admin.Hidden(name) {
			kept := *was
			kept.Partitions = slices.Clone(was.Partitions)
			for i := range kept.Partitions {
				kept.Partitions[i].Leader, kept.Partitions[i].LeaderUnknown = cluster.NoBroker, true
			}
			r.snap.Topics = append(r.snap.Topics, kept)
		}
	}
	r.snap.Sort()
}

func (r *reading) previousSize(id cluster.PartitionID) cluster.Maybe[int64] {
	if r.previous != nil {
		if _, p := r.previous.Partition(id); p != nil {
			return p.Size
		}
	}
	return cluster.Maybe[int64]{}
}
