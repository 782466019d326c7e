package redpanda

import (
	"context"
	"errors"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"ballast/cluster"
	"ballast/cluster/redpanda/internal/admin"
)

const (
	// overviewLimit is where the health overview cuts its lists of partitions.
	overviewLimit = 128
	// maxInspected bounds the calls that one poll makes for single partitions, for each of the two reasons to make them.
	maxInspected   = 128
	inspectors     = 8
	inspectTimeout = 3 * time.Second
)

// cutShort reports a list that may lack partitions. Older servers give no count.
func cutShort(list []string, count cluster.Maybe[int]) bool {
	if count.Known {
		return count.Value > len(list)
	}
	return len(list) >= overviewLimit
}

// guessSync replaces Metadata's ISR, a mere copy of the replica list, with the best case: the live replicas that are
// not still being copied. It also drops a leader that cannot be one.
func (r *reading) guessSync() {
	s := r.snap
	dead := func(id cluster.BrokerID) bool { return !s.Alive(id) }
	for _, p := range s.Partitions() {
		voters := p.Origin()
		p.Sync, p.ISR, p.ELR = cluster.SyncUnknown, voters, nil
		if slices.ContainsFunc(voters, dead) {
			p.ISR = slices.DeleteFunc(slices.Clone(voters), dead)
		}
		// Late in a move the new replicas vote too, so only a partition at rest is judged by its majority.
		if dead(p.Leader) || p.Move == nil && !s.MovesUnknown && len(p.ISR) <= len(voters)/2 {
			p.Leader = cluster.NoBroker
		}
	}
}

// applyHealth marks the partitions that the overview names, and clears the others if its list is whole.
func (r *reading) applyHealth(overview admin.Overview, leadersListed bool) {
	s := r.snap
	if overview.Blind() {
		r.gap(cluster.Members, "Which replicas are in sync is unknown", errors.New("no broker has a health report"))
		return
	}
	if !leadersListed {
		r.eachNamed(overview.Leaderless, func(p *cluster.Partition) { p.Leader = cluster.NoBroker })
	}
	whole := !cutShort(overview.UnderReplicated, overview.UnderReplicatedCount)
	if whole {
		for _, p := range s.Partitions() {
			p.Sync = cluster.SyncKnown
		}
	}
	r.eachNamed(overview.UnderReplicated, func(p *cluster.Partition) {
		p.Sync = cluster.SyncBehind
		if copying(p) && len(p.ISR) == len(p.Origin()) {
			p.Sync = cluster.SyncUnknown // Redpanda counts a new replica as behind until it has caught up
		}
	})
	if !whole && r.query.Topics == nil && !s.MovesUnknown {
		r.reportCount(overview.UnderReplicatedCount)
	}
}

// reportCount publishes the server's count, less the partitions that it may hold only because they are being copied.
func (r *reading) reportCount(count cluster.Maybe[int]) {
	for _, p := range r.snap.Partitions() {
		if copying(p) {
			count.Value--
		}
	}
	if count.Known && count.Value > 0 {
		r.snap.ReportedUnderReplicated = count
	}
}

func copying(p *cluster.Partition) bool { return p.Move != nil && len(p.Move.Adding) > 0 }

func (r *reading) eachNamed(names []string, visit func(*cluster.Partition)) {
	for _, name := range names {
		if id, ok := admin.ParseID(name); ok {
			if _, p := r.snap.Partition(id); p != nil {
				visit(p)
			}
		}
	}
}

// inspect asks single partitions what the cluster-wide calls leave open: which replica lags, and how large a
// partition is that DescribeLogDirs does not list. Where that fails, it stays open.
func (r *reading) inspect(ctx context.Context) {
	var calls errgroup.Group
	calls.SetLimit(inspectors)
	ctx, cancel := context.WithTimeout(ctx, inspectTimeout)
	defer cancel()
	var doubted, unsized int
	for t, p := range r.snap.Partitions() {
		switch {
		case p.Leader == cluster.NoBroker:
			continue
		case doubted < maxInspected && r.inDoubt(p):
			doubted++
		case unsized < maxInspected && r.query.Wants(cluster.Sizes) && (admin.Hidden(t.Name) || !p.Size.Known):
			unsized++
		default:
			continue
		}
		calls.Go(func() error {
			if states, err := r.api.ReplicaStates(ctx, t.IDOf(p)); err == nil {
				applyStates(p, states)
			}
			return nil
		})
	}
	_ = calls.Wait() // no call returns an error
}

// inDoubt reports a partition that the overview names although all of its replicas run.
func (r *reading) inDoubt(p *cluster.Partition) bool {
	named := p.Sync == cluster.SyncBehind || p.Sync == cluster.SyncUnknown && copying(p)
	return named && len(p.ISR) == len(p.Origin())
}

func applyStates(p *cluster.Partition, states []admin.ReplicaState) {
	for _, state := range states {
		// A move's own progress is kept: a new replica's log also holds what arrives meanwhile.
		if state.Size.Known && p.Has(state.Raft.Node) && !p.Adding(state.Raft.Node) {
			setSize(p, state.Raft.Node, state.Size.Value)
		}
		if !state.Raft.Leads {
			continue
		}
		if state.Size.Known {
			p.Size = state.Size
		}
		var behind []cluster.BrokerID
		for _, follower := range state.Raft.Followers {
			if follower.Recovering {
				behind = append(behind, follower.Node)
			}
		}
		// With nobody recovering, the overview's word stands: the follower may have just gone silent.
		if len(behind) > 0 {
			p.Sync, p.ISR = cluster.SyncKnown, cluster.Without(p.ISR, behind...)
		}
	}
}
