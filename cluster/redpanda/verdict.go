package redpanda

import (
	"fmt"
	"slices"
	"time"

	"ballast/cluster"
	"ballast/cluster/redpanda/internal/admin"
	"ballast/cluster/units"
)

// applyVerdict names the faults that the brokers and partitions do not show by themselves.
func (r *reading) applyVerdict(overview admin.Overview, settings admin.Settings) {
	s := r.snap
	fault := func(format string, args ...any) {
		s.Server.Faults = append(s.Server.Faults, fmt.Sprintf(format, args...))
	}
	for _, id := range s.Server.InRecoveryMode {
		fault("broker %d is in recovery mode, and serves no topic", id)
	}
	// Release 24.1 calls such a cluster healthy.
	for _, b := range s.Brokers {
		if least := settings.MinFreeBytes; b.Alive && b.DiskFree.Known && least.Known && b.DiskFree.Value < least.Value {
			fault("every broker rejects writes, since broker %d has under %s free (storage_min_free_bytes)", b.ID, units.Bytes(least.Value))
		}
	}
	if disabled := s.Server.Disabled; len(disabled) > 0 {
		fault("%s disabled, such as %s: rpk cluster partitions enable turns one on", units.Count(len(disabled), "partition"), disabled[0])
	}
	reasons := overview.Reasons
	if overview.Healthy == cluster.Known(false) && len(reasons) == 0 {
		reasons = []string{overview.Reason}
	}
	for _, reason := range reasons {
		if !r.shows(reason) {
			fault("Redpanda reports %s", describeReason(reason, overview))
		}
	}
}

// shows reports a reason of the server's that is in the snapshot's own health already.
func (r *reading) shows(reason string) bool {
	switch s := r.snap; reason {
	case "nodes_down":
		return s.Health().Brokers.Down > 0
	case "leaderless_partitions":
		return r.anyPartition(cluster.Offline)
	case "under_replicated_partitions":
		return s.ReportedUnderReplicated.Known || r.anyPartition(cluster.UnderReplicated)
	case "no_elected_controller":
		return s.Controller == cluster.Known(cluster.NoBroker)
	}
	return false
}

func (r *reading) anyPartition(state cluster.State) bool {
	for t, p := range r.snap.Partitions() {
		if is, _ := r.snap.State(t, p); is.Has(state) {
			return true
		}
	}
	return false
}

// describeReason keeps the server's own word, which is what its documentation explains.
func describeReason(reason string, overview admin.Overview) string {
	detail := ""
	switch reason {
	case "":
		return "that it is unhealthy, and gives no reason"
	case "high_disk_usage_nodes":
		detail = brokersNamed(overview.ShortOfDisk)
	case "nodes_down":
		detail = brokersNamed(overview.Down)
	case "leaderless_partitions", "under_replicated_partitions":
		detail = "as of up to 10 s ago"
	case "no_health_report":
		detail = "a broker does not answer its peers"
	}
	if detail == "" {
		return cluster.Plain(reason)
	}
	return reason + " (" + detail + ")"
}

func brokersNamed(ids []cluster.BrokerID) string {
	switch len(ids) {
	case 0:
		return ""
	case 1:
		return "broker " + ids[0].String()
	}
	return "brokers " + cluster.JoinIDs(ids)
}

// applyBalancer leaves the state unknown if it could not be read, which hides no fault.
func (r *reading) applyBalancer(got answer[admin.Balancer]) {
	if got.err != nil {
		return
	}
	b, state := &r.snap.Server.Balancer, got.value
	b.Status = cluster.BalancerStatus(cluster.Plain(state.Status))
	b.Unavailable, b.Full = slices.Clone(state.Violations.Unavailable), slices.Clone(state.Violations.Full)
	if state.SecondsAgo.Known {
		// The server cuts the age to whole seconds, and was asked after the snapshot began.
		b.RanAt = r.snap.TakenAt.Add(-time.Duration(state.SecondsAgo.Value+1) * time.Second)
	}
}
