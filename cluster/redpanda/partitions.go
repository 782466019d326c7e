package redpanda

import (
	"context"
	"errors"
	"slices"
	"strings"

	"ballast/cluster"
	"ballast/cluster/redpanda/internal/admin"
)

// maxLookups is how many topics are worth a call each, before one listing of the whole cluster is cheaper.
const maxLookups = 16

// listPartitions adds the topics that Metadata does not show: those of internal namespaces, and those that this
// user may not describe. The full listing is as large as the cluster, so it is read only as often as sizes are, or
// when the overview cannot name every leaderless partition. It reports whether it has read the true leader of each.
func (r *reading) listPartitions(ctx context.Context, overview admin.Overview) (listed bool) {
	unlisted := r.unlistedTopics()
	discover := r.query.Topics == nil && (r.previous == nil || r.query.Wants(cluster.Sizes))
	full := discover || len(unlisted) > maxLookups || cutShort(overview.Leaderless, overview.LeaderlessCount)

	var partitions []admin.Partition
	var err error
	if full {
		partitions, err = r.api.AllPartitions(ctx)
	} else {
		partitions, err = r.lookUp(ctx, unlisted)
	}
	if err != nil {
		r.gap(cluster.Members, "Redpanda's internal partitions, which a decommission must also move, are not shown", err)
		return false
	}
	r.merge(partitions)
	return full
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

func (r *reading) lookUp(ctx context.Context, topics []string) ([]admin.Partition, error) {
	var all []admin.Partition
	for _, topic := range topics {
		partitions, err := r.api.TopicPartitions(ctx, topic)
		// The gate does not send a name that no topic can have.
		if err != nil && !errors.Is(err, cluster.ErrNotFound) && !errors.Is(err, cluster.ErrUnsupported) {
			return nil, err
		}
		all = append(all, partitions...)
	}
	return all, nil
}

func (r *reading) merge(partitions []admin.Partition) {
	added := map[string][]cluster.Partition{}
	for _, listed := range partitions {
		id, leader := listed.ID(), listed.Leader.Or(cluster.NoBroker)
		switch t, p := r.snap.Partition(id); {
		case p != nil:
			p.Leader = leader
		case t == nil && (r.query.Topics == nil || slices.Contains(r.query.Topics, id.Topic)):
			added[id.Topic] = append(added[id.Topic], cluster.Partition{
				ID: id.Partition, Leader: leader, Replicas: listed.Replicas.IDs(), Size: r.previousSize(id),
			})
		}
	}
	for name, partitions := range added {
		internal := admin.Hidden(name) || strings.HasPrefix(name, "__") || strings.HasPrefix(name, "_redpanda.")
		r.snap.Topics = append(r.snap.Topics, cluster.Topic{Name: name, Internal: internal, Partitions: partitions})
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

// readMoves replaces Kafka's account of the open moves with the Admin API's. It is done whatever the query
// wants: Metadata shows a move's target at once, so without it a broker that holds data would look empty.
func (r *reading) readMoves(ctx context.Context) {
	moves, err := r.api.Moves(ctx)
	if err != nil {
		r.gap(cluster.Lag, "The progress of moves is unknown", err)
		return
	}
	for _, p := range r.snap.Partitions() {
		p.Replicas, p.Move = p.Target(), nil
	}
	for _, move := range moves {
		if _, p := r.snap.Partition(move.ID()); p != nil && len(move.To) > 0 {
			applyMove(p, move)
		}
	}
	r.snap.MovesUnknown = false
	r.snap.Gaps = slices.DeleteFunc(r.snap.Gaps, func(g cluster.Gap) bool { return g.Detail == cluster.Moves })
}

func applyMove(p *cluster.Partition, move admin.Move) {
	from, to := move.From.IDs(), move.To.IDs()
	p.Move = &cluster.Move{Adding: cluster.Without(to, from...), Removing: cluster.Without(from, to...)}
	p.Replicas = slices.Concat(to, p.Move.Removing)
	if move.Size <= 0 {
		return
	}
	p.Size = cluster.Known(move.Size)
	setSize(p, p.Leader, move.Size)
	if move.Moved.Known {
		for _, id := range p.Move.Adding {
			setSize(p, id, move.Moved.Value/int64(len(p.Move.Adding)))
		}
	}
}

// setSize replaces the list of logs, which an earlier snapshot may share.
func setSize(p *cluster.Partition, id cluster.BrokerID, size int64) {
	if id == cluster.NoBroker {
		return
	}
	log := p.Log(id)
	log.Size = cluster.Known(size)
	p.Logs = append(slices.DeleteFunc(slices.Clone(p.Logs), func(l cluster.Log) bool { return l.Broker == id }), log)
}
