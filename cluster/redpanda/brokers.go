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

// correctBrokers takes the members from the Admin API. Metadata leaves out the dead, and cannot tell them from the removed.
func (r *reading) correctBrokers(members []admin.Broker) {
	s := r.snap
	brokers := make([]cluster.Broker, 0, len(members))
	for _, member := range members {
		b := cluster.Broker{ID: member.ID}
		if known := s.Broker(member.ID); known != nil {
			b = *known
		}
		r.describeBroker(&b, member)
		brokers = append(brokers, b)
	}
	for _, b := range s.Brokers {
		justJoined := b.Alive && !slices.ContainsFunc(members, func(m admin.Broker) bool { return m.ID == b.ID })
		if justJoined {
			brokers = append(brokers, b)
		}
	}
	s.Brokers = brokers
	s.Sort()
	s.Version = commonVersion(brokers)
	// Every member votes in the controller's Raft group.
	s.Voters = make([]cluster.Voter, len(brokers))
	for i, b := range s.Brokers {
		s.Voters[i].ID = b.ID
	}
}

func (r *reading) describeBroker(b *cluster.Broker, member admin.Broker) {
	b.Rack = cmp.Or(cluster.Plain(member.Rack), b.Rack)
	b.Cores = member.Cores
	release, _, _ := strings.Cut(cluster.Plain(member.Version), " ") // "v24.3.2 - COMMIT"
	b.Version = strings.TrimPrefix(release, "v")
	b.DiskTotal, b.DiskFree = cluster.Maybe[int64]{}, cluster.Maybe[int64]{}
	if len(member.Disks) > 0 {
		b.DiskTotal, b.DiskFree = member.Disks[0].Total, member.Disks[0].Free
	}
	switch {
	case member.Draining():
		b.Membership = cluster.Draining
	case member.Maintenance.On:
		b.Membership = cluster.Maintenance
	default:
		b.Membership = cluster.Active
	}
	r.setAlive(b, member.Alive.Or(b.Alive))
}

// markDown believes the health overview over Metadata, which is the slower to notice a death.
func (r *reading) markDown(down []cluster.BrokerID) {
	s := r.snap
	for _, id := range down {
		if s.Broker(id) == nil {
			s.Brokers = append(s.Brokers, cluster.Broker{ID: id})
			s.Sort()
		}
		r.setAlive(s.Broker(id), false)
	}
	for i := range s.Voters {
		s.Voters[i].Alive = s.Alive(s.Voters[i].ID)
	}
}

func (r *reading) setAlive(b *cluster.Broker, alive bool) {
	b.Alive = alive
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
	r.gap(cluster.Sizes, "No broker lists any log", fmt.Errorf("%w: sizes need the Describe permission on the cluster", cluster.ErrDenied))
}
