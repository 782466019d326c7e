package standin

import (
	"net/http"
	"slices"
)

func (c *Cluster) listBrokers(r call) reply {
	if r.at.removed {
		return fault(http.StatusServiceUnavailable, "Unable to get cluster health")
	}
	var brokers []object
	for _, n := range c.members() {
		b := object{"node_id": n.id, "num_cores": 8, "rack": n.rack, "membership_status": n.membership(), "is_alive": !n.dead}
		if n.maintenance || !c.cfg.Sparse {
			b["maintenance_status"] = object{"draining": n.maintenance, "finished": n.maintenance}
		}
		if !n.dead && !c.cfg.Sparse {
			b["version"] = "v24.3.2 - 0123abc"
			b["disk_space"] = []object{
				{"path": "/data", "free": c.cfg.Disk - c.used(n.id), "total": c.cfg.Disk},
				{"path": "/cache", "free": 1, "total": 2},
			}
		}
		brokers = append(brokers, b)
	}
	return ok(brokers)
}

func (c *Cluster) overview(r call) reply {
	if r.at.removed {
		return ok(object{"is_healthy": false, "controller_id": -1, "unhealthy_reasons": []string{"no_elected_controller", "no_health_report"}})
	}
	down := slices.DeleteFunc(c.ids(), func(id int32) bool { return !c.isDead(id) })
	overview := object{"controller_id": c.controller, "all_nodes": c.ids(), "nodes_down": down}
	healthy := len(down) == 0
	for kind, partitions := range map[string][]*partition{
		"leaderless":       c.where(func(p *partition) bool { return p.leader < 0 }),
		"under_replicated": c.where(c.underReplicated),
	} {
		healthy = healthy && len(partitions) == 0
		overview[kind+"_partitions"] = names(partitions, 128)
		if !c.cfg.Sparse {
			overview[kind+"_count"] = len(partitions)
		}
	}
	overview["is_healthy"] = healthy
	return ok(overview)
}

func names(partitions []*partition, limit int) (names []string) {
	for _, p := range partitions[:min(limit, len(partitions))] {
		names = append(names, p.name())
	}
	return names
}

func (c *Cluster) onMember(handle func(*node) reply) func(call) reply {
	return func(r call) reply {
		n := c.node(r.number("id"))
		switch {
		case c.controller < 0 || r.at.removed:
			return fault(http.StatusServiceUnavailable, "Not ready (Currently there is no leader controller elected in the cluster)")
		case n == nil || n.removed:
			return fault(http.StatusNotFound, "broker with id "+r.PathValue("id")+" not found")
		}
		return handle(n)
	}
}

// decommission, like the real one, does not ask whether the drain can ever end.
func (c *Cluster) decommission(n *node) reply {
	if n.draining {
		return fault(http.StatusBadRequest, "can not update broker state, invalid state transition")
	}
	n.draining = true
	return ok(nil)
}

func (c *Cluster) recommission(n *node) reply {
	if !n.draining {
		return fault(http.StatusBadRequest, "can not update broker state, invalid state transition")
	}
	n.draining = false
	for _, p := range c.moving() {
		if slices.Contains(p.removing(), n.id) {
			p.cancel()
		}
	}
	return ok(nil)
}

func (c *Cluster) enterMaintenance(n *node) reply {
	if len(c.members()) == 1 || slices.ContainsFunc(c.members(), func(other *node) bool { return other != n && other.maintenance }) {
		return fault(http.StatusBadRequest, "can not update broker state, invalid state transition")
	}
	n.maintenance = true
	c.elect()
	return ok(nil)
}

func leaveMaintenance(n *node) reply {
	n.maintenance = false
	return ok(nil)
}

func (c *Cluster) decommissionStatus(r call) reply {
	n := c.node(r.number("id"))
	switch {
	case n == nil:
		return fault(http.StatusNotFound, "Node "+r.PathValue("id")+" does not exists")
	case !n.draining:
		return fault(http.StatusBadRequest, "Node "+r.PathValue("id")+" is not decommissioning")
	}
	var open, details []object
	var unplaced []*partition
	held := c.heldBy(n.id)
	for _, p := range held {
		if p.previous != nil {
			open = append(open, c.progress(p))
		} else if _, reason := c.place(p, p.replicas); reason != "" {
			unplaced = append(unplaced, p)
			details = append(details, object{"ns": p.ns, "topic": p.topic, "partition": p.id, "error": reason})
		}
	}
	status := object{"finished": n.removed, "replicas_left": len(held), "partitions": open, "allocation_failures": names(unplaced, 25)}
	if !c.cfg.Sparse {
		status["reallocation_failure_details"] = details
	}
	return ok(status)
}
