package standin

import (
	"fmt"
	"net/http"
	"slices"
)

func (c *Cluster) onMember(handle func(*node) reply) func(call) reply {
	return c.forwarded(func(r call) reply {
		n := c.now.node(r.number("id"))
		if n == nil || n.removed {
			return fault(http.StatusNotFound, "broker with id "+r.PathValue("id")+" not found")
		}
		return handle(n)
	})
}

func invalidTransition(id int32) reply {
	return fault(http.StatusBadRequest, fmt.Sprintf("can not update broker %d state, invalid state transition requested", id))
}

// decommission, like the real one, does not ask whether the drain can ever end.
func (c *Cluster) decommission(n *node) reply {
	if n.draining {
		return invalidTransition(n.id)
	}
	n.draining, c.now.balancer.due = true, true
	return ok(nil)
}

// recommission looks for a drain before it looks for the broker, so one that is gone gets 400 and not 404.
func (c *Cluster) recommission(r call) reply {
	n := c.now.node(r.number("id"))
	if n == nil || n.removed || !n.draining {
		return invalidTransition(r.number("id"))
	}
	n.draining = false
	for _, p := range c.now.moving() {
		if slices.Contains(p.removing(), n.id) {
			p.cancel()
		}
	}
	return ok(nil)
}

// enterMaintenance only records the flag.
func (c *Cluster) enterMaintenance(n *node) reply {
	if others := c.now.idsWhere(func(other *node) bool { return other != n && other.maintenance }); len(others) > 0 || len(c.now.members()) == 1 {
		return invalidTransition(n.id)
	}
	n.maintenance = true
	return ok(nil)
}

func leaveMaintenance(n *node) reply {
	n.maintenance, n.handover = false, nil
	return ok(nil)
}

func (c *Cluster) decommissionStatus(r call) reply {
	view := c.view(r.at)
	n := view.node(r.number("id"))
	switch {
	case n == nil:
		return fault(http.StatusNotFound, "Node "+r.PathValue("id")+" does not exists")
	case !n.draining:
		return fault(http.StatusBadRequest, "Node "+r.PathValue("id")+" is not decommissioning")
	}
	var open, details []object
	var unplaced []*partition
	held := view.heldBy(n.id)
	for _, p := range held {
		if p.previous != nil {
			open = append(open, c.progress(p))
		} else if _, reason := c.replacement(view, p); reason != "" {
			unplaced = append(unplaced, p)
			details = append(details, object{"ns": p.ns, "topic": p.topic, "partition": p.id, "error": reason})
		}
	}
	status := object{"finished": n.removed, "replicas_left": len(held), "partitions": open, "allocation_failures": names(unplaced, 25)}
	if c.cfg.Release == New {
		status["reallocation_failure_details"] = details
	}
	return ok(status)
}
