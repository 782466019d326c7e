package redpanda

import (
	"context"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"ballast/cluster"
	"ballast/cluster/redpanda/internal/admin"
)

const (
	// maxInspected bounds the calls that one read makes for single partitions, for each reason to make them.
	maxInspected   = 128
	inspectTimeout = 3 * time.Second
)

// inspect asks single partitions what the cluster-wide calls leave open: which replica lags and by how much, and how
// large a partition is that DescribeLogDirs does not list. Where that fails, it stays open.
func (r *reading) inspect(ctx context.Context) {
	var calls errgroup.Group
	calls.SetLimit(parallelCalls)
	ctx, cancel := context.WithTimeout(ctx, r.api.Limit(inspectTimeout))
	defer cancel()
	var behind, watched, unsized int
	for t, p := range r.snap.Partitions() {
		switch {
		case len(p.ISR) == 0:
			continue
		case behind < maxInspected && p.Sync == cluster.SyncBehind && (len(p.ISR) == len(p.Origin()) || r.query.Wants(cluster.Lag)):
			behind++
		case watched < maxInspected && r.query.Wants(cluster.Lag) && (p.Leaderless() || slices.Contains(r.query.Focus, t.Name)):
			watched++
		case unsized < maxInspected && r.query.Wants(cluster.Sizes) && p.Leader != cluster.NoBroker && (admin.Hidden(t.Name) || !p.Size.Known):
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

func applyStates(p *cluster.Partition, states []admin.ReplicaState) {
	for _, state := range states {
		editLog(p, state.Raft.Node, func(log *cluster.Log) {
			if state.Size.Known {
				log.Size = state.Size
			}
			log.End = logEnd(state.LastOffset)
		})
	}
	leader := slices.IndexFunc(states, func(s admin.ReplicaState) bool { return s.Raft.Leads })
	if leader < 0 {
		return
	}
	if states[leader].Size.Known {
		p.Size = states[leader].Size
	}
	var behind []cluster.BrokerID
	for _, follower := range states[leader].Raft.Followers {
		if follower.Behind() {
			behind = append(behind, follower.Node)
		}
		if !p.Log(follower.Node).End.Known {
			editLog(p, follower.Node, func(log *cluster.Log) { log.End = logEnd(follower.LastOffset) })
		}
	}
	// With nobody behind now, the overview's word stands. A partition that it does not name has only a passing laggard.
	if len(behind) > 0 && p.Sync != cluster.SyncKnown {
		p.Sync, p.ISR = cluster.SyncKnown, cluster.Without(p.ISR, behind...)
	}
}

// logEnd is the offset after the last one. An empty log has a negative last offset, of any size.
func logEnd(last cluster.Maybe[int64]) cluster.Maybe[int64] {
	if !last.Known {
		return last
	}
	return cluster.Known(max(last.Value+1, 0))
}
