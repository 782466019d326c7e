package redpanda

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"ballast/cluster"
	"ballast/cluster/redpanda/internal/admin"
)

// applyBrokers takes the members from the Admin API. Metadata leaves out the dead, and cannot tell them from the removed.
func (r *reading) applyBrokers(members answer[[]admin.Broker], overview admin.Overview) {
	s := r.snap
	s.Server.InRecoveryMode = slices.Clone(overview.InRecoveryMode)
	if members.err == nil {
		r.replaceBrokers(members.value)
	} else {
		r.lackAdmin("Brokers' cores, disks and membership could not be read", members.err)
		r.keepLastKnownBrokers()
	}
	for _, id := range overview.Members {
		if s.Broker(id) == nil && members.err != nil {
			s.Brokers = append(s.Brokers, cluster.Broker{ID: id})
			s.Sort()
		}
	}
	// A node that has no report lists every peer as down.
	for _, id := range overview.Down {
		if b := s.Broker(id); b != nil && !overview.Blind() {
			r.setAlive(b, false)
		}
	}
	s.Server.InRecoveryMode = slices.DeleteFunc(slices.Compact(slices.Sorted(slices.Values(s.Server.InRecoveryMode))),
		func(id cluster.BrokerID) bool { return !s.Alive(id) })
	s.LogDirs = slices.DeleteFunc(s.LogDirs, func(dir cluster.LogDir) bool { return !s.Alive(dir.Broker) })
	s.Version = commonVersion(s.Brokers)
	// Every member votes in the controller's Raft group.
	s.Voters = make([]cluster.Voter, len(s.Brokers))
	for i, b := range s.Brokers {
		s.Voters[i] = cluster.Voter{ID: b.ID, Alive: b.Alive}
	}
}

func (r *reading) replaceBrokers(members []admin.Broker) {
	s := r.snap
	slices.SortFunc(members, func(a, b admin.Broker) int { return cmp.Compare(a.ID, b.ID) })
	brokers := make([]cluster.Broker, len(members))
	s.LogDirs, s.Strays = nil, nil
	for i, member := range members {
		brokers[i] = cluster.Broker{ID: member.ID}
		if known := s.Broker(member.ID); known != nil {
			brokers[i] = *known
		}
		r.describeBroker(&brokers[i], member)
	}
	s.Brokers = brokers
	s.Gaps = slices.DeleteFunc(s.Gaps, func(g cluster.Gap) bool { return g.Broker != cluster.NoBroker && !s.Alive(g.Broker) })
}

func (r *reading) describeBroker(b *cluster.Broker, member admin.Broker) {
	s := r.snap
	b.Rack = cmp.Or(cluster.Plain(member.Rack), b.Rack)
	b.Cores = member.Cores
	release, _, _ := strings.Cut(cluster.Plain(member.Version), " ") // "v24.3.2 - COMMIT"
	b.Version = strings.TrimPrefix(release, "v")
	b.DiskTotal, b.DiskFree = cluster.Maybe[int64]{}, cluster.Maybe[int64]{}
	if len(member.Disks) > 0 {
		data := member.Disks[0]
		b.DiskTotal, b.DiskFree = data.Total, data.Free
		s.LogDirs = append(s.LogDirs, cluster.LogDir{Broker: b.ID, Path: cluster.Plain(data.Path), Total: data.Total, Free: data.Free})
	}
	b.Membership = cluster.Active
	if m := member.Maintenance; m.On {
		b.Membership = cluster.Maintenance
		s.Server.Maintenance = &cluster.Handover{
			Broker: b.ID, Finished: m.Finished, Failed: m.Failed, Left: cluster.Maybe[int]{Value: m.Eligible, Known: m.Finished || m.Eligible > 0},
		}
	}
	if member.Draining() {
		b.Membership = cluster.Draining
	}
	if member.RecoveryMode {
		s.Server.InRecoveryMode = append(s.Server.InRecoveryMode, b.ID)
	}
	r.setAlive(b, member.Alive.Or(b.Alive))
}

// keepLastKnownBrokers keeps a call that failed from showing as the end of a drain, or of maintenance.
func (r *reading) keepLastKnownBrokers() {
	if r.previous == nil {
		return
	}
	s := r.snap
	for i := range s.Brokers {
		if b, was := &s.Brokers[i], r.previous.Broker(s.Brokers[i].ID); was != nil {
			b.Membership, b.Cores, b.Version = was.Membership, was.Cores, was.Version
		}
	}
	s.Version, s.Server.Maintenance = r.previous.Version, r.previous.Server.Maintenance
	if len(s.Server.InRecoveryMode) == 0 {
		s.Server.InRecoveryMode = r.previous.Server.InRecoveryMode
	}
}

func (r *reading) setAlive(b *cluster.Broker, alive bool) {
	if b.Alive = alive; !alive {
		b.Unreachable = ""
	}
	switch {
	case alive:
		b.DownSince = time.Time{}
	case r.previous == nil:
	case r.previous.Alive(b.ID):
		b.DownSince = r.snap.TakenAt
	case r.previous.Broker(b.ID) != nil:
		b.DownSince = r.previous.Broker(b.ID).DownSince
	}
}

// commonVersion is the brokers' release, or during an upgrade each of their releases.
func commonVersion(brokers []cluster.Broker) string {
	var versions []string
	for _, b := range brokers {
		if b.Version != "" {
			versions = append(versions, b.Version)
		}
	}
	slices.Sort(versions)
	return strings.Join(slices.Compact(versions), "/")
}

// doubtEmptyDisks catches a denied DescribeLogDirs, which Redpanda answers with empty directories and no error.
func (r *reading) doubtEmptyDisks() {
	s := r.snap
	listsLogs := func(b cluster.Broker) bool { return b.Stored.Value.Replicas > 0 }
	answered := func(b cluster.Broker) bool { return b.Stored.Known }
	if !r.query.Wants(cluster.Sizes) || len(s.Topics) == 0 || slices.ContainsFunc(s.Brokers, listsLogs) || !slices.ContainsFunc(s.Brokers, answered) {
		return
	}
	for i := range s.Brokers {
		s.Brokers[i].Stored = cluster.Maybe[cluster.Storage]{}
	}
	for i := range s.LogDirs {
		s.LogDirs[i].Stored = cluster.Maybe[cluster.Storage]{}
	}
	r.gap(cluster.Sizes, "No broker lists any log", fmt.Errorf("%w: sizes need the Describe permission on the cluster", cluster.ErrDenied))
}
