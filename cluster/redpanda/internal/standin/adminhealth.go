package standin

import (
	"slices"
	"time"
)

const (
	dataDir = "/var/lib/redpanda/data"
	// reportAge is how long a node keeps a health report, and also how long it waits for a hung peer's share of one.
	reportAge       = 10 * time.Second
	overviewTimeout = 5 * time.Second
	overviewLimit   = 128
)

// refresh renews a node's health report if it is old, and says whether that ended within the limit.
func (c *Cluster) refresh(r call, limit time.Duration) bool {
	s := r.at
	if s.frozen != nil {
		s.report = s.frozen
		return true
	}
	if s.reportDueAt.IsZero() {
		if s.report != nil && time.Since(s.report.at) <= reportAge {
			return true
		}
		s.reportDueAt = time.Now()
		if slices.ContainsFunc(c.servers, func(peer *server) bool { return peer.thawed != nil && peer.frozen == nil }) {
			s.reportDueAt = s.reportDueAt.Add(reportAge)
		}
	}
	due := s.reportDueAt
	if wait := time.Until(due); wait > 0 {
		c.unlocked(time.After(min(wait, limit)), r.Context().Done())
	}
	if time.Now().Before(due) {
		return false
	}
	c.commit(time.Now())
	s.report, s.reportDueAt = c.history[len(c.history)-1], time.Time{}
	return true
}

// listBrokers takes membership from the node's view, and disks and maintenance progress from its report.
func (c *Cluster) listBrokers(r call) reply {
	if !c.refresh(r, time.Hour) {
		return noController // the client has gone
	}
	report := r.at.report
	var brokers []object
	for _, n := range c.view(r.at).members() {
		b := object{"node_id": n.id, "num_cores": 8, "rack": n.rack, "membership_status": n.membership(), "is_alive": !n.down}
		var progress handover
		if reported := report.node(n.id); reported.silentSince.IsZero() {
			b["version"], b["recovery_mode_enabled"] = "v"+string(c.cfg.Release)+" - 0123abc", reported.recovery
			b["disk_space"] = []object{
				{"path": dataDir, "free": report.disk - report.used(n.id), "total": report.disk},
				{"path": "/cache", "free": 1, "total": 2},
			}
			if reported.handover != nil {
				progress = *reported.handover
			}
		}
		b["maintenance_status"] = object{
			"draining": n.maintenance, "finished": progress.finished, "errors": false,
			"partitions": len(report.heldBy(n.id)), "eligible": progress.eligible, "transferring": 0, "failed": progress.failed,
		}
		brokers = append(brokers, b)
	}
	slices.Reverse(brokers) // the server promises no order
	return ok(brokers)
}

func (c *Cluster) overview(r call) reply {
	fresh := c.refresh(r, overviewTimeout)
	view, report := c.view(r.at), r.at.report
	// A node that never had a report has heard from no peer.
	down := without(view.ids(), r.at.id)
	var recovering, full []int32
	var leaderless, behind []*partition
	if report != nil {
		down = view.idsWhere(func(n *node) bool { return !report.node(n.id).silentSince.IsZero() })
		recovering = report.idsWhere(func(n *node) bool { return n.recovery && !n.down })
		leaderless = report.where(func(p *partition) bool { return p.leader == none && !p.disabled })
		// A learner never counts, nor does a voter that is away and has missed nothing.
		behind = report.where(func(p *partition) bool { return p.leader != none && len(p.lagging)+len(p.mute) > 0 })
	}
	if report != nil && c.cfg.Release == New {
		full = report.idsWhere(func(n *node) bool { return report.disk-report.used(n.id) < report.disk/20 })
	}
	var reasons []string
	for _, reason := range []struct {
		name  string
		holds bool
	}{
		{"nodes_down", len(down) > 0}, {"high_disk_usage_nodes", len(full) > 0}, {"leaderless_partitions", len(leaderless) > 0},
		{"under_replicated_partitions", len(behind) > 0}, {"no_elected_controller", view.controller == none}, {"no_health_report", !fresh},
	} {
		if reason.holds {
			reasons = append(reasons, reason.name)
		}
	}
	return ok(object{
		"is_healthy": len(reasons) == 0, "unhealthy_reasons": reasons, "controller_id": view.controller,
		"all_nodes": view.ids(), "nodes_down": down, "nodes_in_recovery_mode": recovering, "high_disk_usage_nodes": full,
		"leaderless_partitions": names(leaderless, overviewLimit), "leaderless_count": len(leaderless),
		"under_replicated_partitions": names(behind, overviewLimit), "under_replicated_count": len(behind),
	})
}

func names(partitions []*partition, limit int) (names []string) {
	for _, p := range partitions[:min(limit, len(partitions))] {
		names = append(names, p.name())
	}
	return names
}
