package redpanda

import (
	"slices"

	"ballast/cluster"
	"ballast/cluster/redpanda/internal/admin"
)

// applyMoves replaces Kafka's account of the open moves with the controller's, or adds another broker's to it.
// They are read whatever the query wants: Metadata shows a move's target at once, so without them a broker that
// holds data would look empty.
func (r *reading) applyMoves(moves answer[[]admin.Move]) {
	s := r.snap
	if moves.err != nil {
		s.MovesUnknown = true // Kafka's list lacks the internal partitions, and may trail the assignments
		r.gap(cluster.Moves, "The open moves could not be read", moves.err)
		return
	}
	for _, p := range s.Partitions() {
		if r.current {
			p.Replicas, p.Move = p.Target(), nil
		}
	}
	for _, move := range moves.value {
		if _, p := s.Partition(move.ID()); p != nil && len(move.To) > 0 {
			applyMove(p, move)
		}
	}
	s.MovesUnknown = false
	s.Gaps = slices.DeleteFunc(s.Gaps, func(g cluster.Gap) bool { return g.Detail == cluster.Moves })
}

func applyMove(p *cluster.Partition, move admin.Move) {
	from, to := move.From.IDs(), move.To.IDs()
	p.Move = &cluster.Move{Adding: cluster.Without(to, from...), Removing: cluster.Without(from, to...)}
	p.Replicas = slices.Concat(to, p.Move.Removing)
	if move.Size <= 0 {
		return
	}
	p.Size = cluster.Known(move.Size)
	editLog(p, p.Leader, func(log *cluster.Log) { log.Size = p.Size })
	// Bytes moved and left add up to a copy for each follower that they count. A voter among those hides the new ones.
	copies := int64(len(p.Move.Adding))
	if move.Moved.Known && move.Moved.Value+move.Left <= copies*move.Size {
		for _, id := range p.Move.Adding {
			editLog(p, id, func(log *cluster.Log) { log.Size = cluster.Known(max(log.Size.Value, move.Moved.Value/copies)) })
		}
	}
}

// editLog replaces the list of logs, which an earlier snapshot may share.
func editLog(p *cluster.Partition, id cluster.BrokerID, edit func(*cluster.Log)) {
	if !p.Has(id) {
		return
	}
	log := p.Log(id)
	edit(&log)
	p.Logs = append(slices.DeleteFunc(slices.Clone(p.Logs), func(l cluster.Log) bool { return l.Broker == id }), log)
}
