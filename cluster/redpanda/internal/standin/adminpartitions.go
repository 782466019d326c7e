package standin

import (
	"net/http"
	"slices"
)

func shards(ids []int32) (replicas []object) {
	for _, id := range ids {
		replicas = append(replicas, object{"node_id": id, "core": 0})
	}
	return replicas
}

func (c *Cluster) listPartitions(r call) reply {
	partitions := c.where(func(p *partition) bool { return p.ns == "kafka" || r.FormValue("with_internal") == "true" })
	if topic := r.PathValue("topic"); topic != "" {
		if partitions = c.topic(r.PathValue("ns"), topic); len(partitions) == 0 {
			return fault(http.StatusNotFound, "topic "+topic+" not found")
		}
	}
	list := []object{}
	for _, p := range partitions {
		entry := object{"ns": p.ns, "topic": p.topic, "partition_id": p.id, "replicas": shards(p.replicas), "disabled": false}
		if p.leader >= 0 {
			entry["leader_id"] = p.leader
		}
		list = append(list, entry)
	}
	return ok(list)
}

func (c *Cluster) progress(p *partition) object {
	entry := object{"ns": p.ns, "topic": p.topic, "partition": p.id}
	if copies := int64(len(p.adding())); !c.cfg.Sparse {
		entry["bytes_moved"], entry["bytes_left_to_move"], entry["partition_size"] = copies*p.copied, copies*(p.size-p.copied), p.size
	}
	return entry
}

func (c *Cluster) listMoves(call) reply {
	list := []object{}
	for _, p := range c.moving() {
		entry := c.progress(p)
		entry["previous_replicas"], entry["current_replicas"] = shards(p.previous), shards(p.replicas)
		list = append(list, entry)
	}
	return ok(list)
}

func (c *Cluster) onPartition(handle func(call, *partition) reply) func(call) reply {
	return func(r call) reply {
		p := c.find(r.PathValue("ns"), r.PathValue("topic"), r.number("partition"))
		if p == nil {
			return fault(http.StatusNotFound, "Could not find partition")
		}
		return handle(r, p)
	}
}

func (c *Cluster) replicaStates(_ call, p *partition) reply {
	if c.cfg.Sparse {
		return fault(http.StatusNotFound, "Not found")
	}
	var replicas []object
	for _, id := range slices.DeleteFunc(p.holders(), c.isDead) {
		var followers []object
		for _, other := range without(p.holders(), id) {
			if id == p.leader {
				followers = append(followers, object{"id": other, "is_learner": slices.Contains(p.adding(), other), "is_recovering": p.recovering(other)})
			}
		}
		replicas = append(replicas, object{
			"log_size_bytes": p.sizeOn(id),
			"raft_state":     object{"node_id": id, "is_leader": id == p.leader, "followers": followers},
		})
	}
	return ok(object{"ntp": "{" + p.name() + "}", "replicas": replicas})
}

func (c *Cluster) redirect(leader int32) reply {
	if leader < 0 {
		return fault(http.StatusServiceUnavailable, "Partition does not have a leader, cannot redirect")
	}
	return reply{leader: c.node(leader)}
}

func (c *Cluster) transfer(r call, p *partition) reply {
	target := r.number("target")
	switch {
	case r.at.id != p.leader:
		return c.redirect(p.leader)
	case !slices.Contains(p.voters(), target):
		return fault(http.StatusBadRequest, "Invalid request: Node is not a voter")
	case c.isDead(target) || p.recovering(target):
		return fault(http.StatusGatewayTimeout, "Timeout: raft::errc::timeout")
	}
	p.leader = target
	c.elect()
	return ok(nil)
}

func (c *Cluster) cancelMove(r call, p *partition) reply {
	switch {
	case r.at.id != c.controller:
		return c.redirect(c.controller)
	case p.previous == nil:
		return fault(http.StatusBadRequest, "Cannot cancel partition move operation as there is no move in progress")
	}
	p.cancel()
	return ok(nil)
}
