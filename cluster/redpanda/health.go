package redpanda

import (
	"errors"
	"slices"

	"ballast/cluster"
	"ballast/cluster/redpanda/internal/admin"
)

// overviewLimit is where the health overview cuts its lists of partitions.
const overviewLimit = 128

// cutShort reports a list that may lack partitions. Older servers give no count.
func cutShort(list []string, count cluster.Maybe[int]) bool {
	if count.Known {
		return count.Value > len(list)
	}
	return len(list) >= overviewLimit
}

// guessSync replaces Metadata's ISR, a mere copy of the replica list, with the best case: the replicas that run and
// are not still being copied. It also drops a leader that cannot be one.
func (r *reading) guessSync() {
	s := r.snap
	for t, p := range s.Partitions() {
		away := func(id cluster.BrokerID) bool {
			return !s.Alive(id) || slices.Contains(s.Server.InRecoveryMode, id) && !admin.Hidden(t.Name)
		}
		voters := p.Origin()
		p.Sync, p.ISR, p.ELR, p.OfflineReplicas = cluster.SyncUnknown, voters, nil, nil
		if slices.ContainsFunc(p.Replicas, away) {
			p.OfflineReplicas = slices.DeleteFunc(slices.Clone(p.Replicas), func(id cluster.BrokerID) bool { return !away(id) })
			p.ISR = cluster.Without(voters, p.OfflineReplicas...)
		}
		// Late in a move the new replicas vote too, so only a partition at rest is judged by its majority.
		if p.Leader != cluster.NoBroker && away(p.Leader) || p.Move == nil && !s.MovesUnknown && len(p.ISR) <= len(voters)/2 {
			p.Leader, p.LeaderUnknown = cluster.NoBroker, false
		}
	}
}

// applyHealth marks the partitions that the overview names, and clears the others if its list is whole. The server
// never counts a new replica as behind, so a moving partition that it names has a voter behind.
func (r *reading) applyHealth(overview admin.Overview) {
	s := r.snap
	if overview.Blind() {
		r.gap(cluster.Members, "Which replicas are in sync is unknown", errors.New("the server could not collect its brokers' health reports"))
		return
	}
	if !cutShort(overview.UnderReplicated, overview.UnderReplicatedCount) {
		for _, p := range s.Partitions() {
			p.Sync = cluster.SyncKnown
		}
	} else if r.query.Topics == nil {
		s.ReportedUnderReplicated = overview.UnderReplicatedCount
	}
	r.eachNamed(overview.UnderReplicated, func(p *cluster.Partition) { p.Sync = cluster.SyncBehind })
}

func (r *reading) eachNamed(names []string, visit func(*cluster.Partition)) {
	for _, name := range names {
		if id, ok := admin.ParseID(name); ok {
			if _, p := r.snap.Partition(id); p != nil {
				visit(p)
			}
		}
	}
}
