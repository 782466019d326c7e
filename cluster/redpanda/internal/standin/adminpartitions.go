package standin

import (
	"net/http"
	"slices"
	"time"
)

func shards(ids []int32) (replicas []object) {
	for _, id := range ids {
		replicas = append(replicas, object{"node_id": id, "core": id % 2})
	}
	return replicas
}

func listing(partitions []*partition, withLeaders bool) reply {
	list := []object{}
	for _, p := range partitions {
		entry := object{"ns": p.ns, "topic": p.topic, "partition_id": p.id, "replicas": shards(p.replicas), "disabled": p.disabled}
		if withLeaders && p.leader != none {
			entry["leader_id"] = p.leader
		}
		list = append(list, entry)
	}
	return ok(list)
}

// listAllPartitions names no leaders in the old release.
func (c *Cluster) listAllPartitions(r call) reply {
	shown := func(p *partition) bool { return p.ns == "kafka" || r.FormValue("with_internal") == "true" }
	return listing(c.view(r.at).where(shown), c.cfg.Release == New)
}

func (c *Cluster) listTopicPartitions(r call) reply {
	partitions := c.view(r.at).topic(r.PathValue("ns"), r.PathValue("topic"))
	if len(partitions) == 0 {
		return fault(http.StatusNotFound, "Could not find topic: "+r.PathValue("ns")+"/"+r.PathValue("topic"))
	}
	return listing(partitions, true)
}

// progress sums up the new replicas, and in the new release every follower that recovers.
func (c *Cluster) progress(p *partition) object {
	counted := p.adding()
	if c.cfg.Release == New {
		counted = append(counted, p.lagging...)
	}
	var moved int64
	for _, id := range counted {
		moved += p.sizeOn(id)
	}
	return object{
		"ns": p.ns, "topic": p.topic, "partition": p.id,
		"bytes_moved": moved, "bytes_left_to_move": int64(len(counted))*p.size - moved, "partition_size": p.size,
	}
}

func (c *Cluster) listMoves(r call) reply {
	list := []object{}
	for _, p := range c.view(r.at).moving() {
		entry := c.progress(p)
		entry["previous_replicas"], entry["current_replicas"] = shards(p.previous), shards(p.replicas)
		list = append(list, entry)
	}
	return ok(list)
}

func (c *Cluster) onPartition(handle func(call, *partition) reply) func(call) reply {
	return func(r call) reply {
		p := c.now.find(r.PathValue("ns"), r.PathValue("topic"), r.number("partition"))
		if p == nil {
			return fault(http.StatusNotFound, "Could not find partition")
		}
		return handle(r, p)
	}
}

// replicaStates asks the replicas themselves, so it is fresh, and waits for one that hangs.
func (c *Cluster) replicaStates(r call, asked *partition) reply {
	p := *asked
	holders := slices.Concat(p.voters(), p.adding())
	if slices.ContainsFunc(holders, func(id int32) bool { return c.servers[id-1].thawed != nil }) {
		c.unlocked(time.After(overviewTimeout), r.Context().Done())
	}
	var replicas []object
	for _, id := range holders {
		if c.now.lacks(&p, id) {
			continue
		}
		raft := object{"node_id": id, "is_leader": id == p.leader}
		if id == p.leader {
			raft["followers"] = c.followers(&p, without(holders, id))
		}
		replicas = append(replicas, object{"log_size_bytes": p.sizeOn(id), "dirty_offset": p.lastOffsetOn(id), "raft_state": raft})
	}
	return ok(object{"ntp": "{" + p.name() + "}", "replicas": replicas})
}

func (c *Cluster) followers(p *partition, ids []int32) (followers []object) {
	for _, id := range ids {
		learner, silence := slices.Contains(p.adding(), id), 40
		if slices.Contains(p.mute, id) || c.now.lacks(p, id) {
			silence = 60_000
		}
		followers = append(followers, object{
			"id": id, "is_learner": learner, "is_recovering": learner || slices.Contains(p.lagging, id),
			"match_index": p.lastOffsetOn(id), "ms_since_last_heartbeat": silence,
		})
	}
	return followers
}

func (c *Cluster) transfer(r call, p *partition) reply {
	target := r.number("target")
	switch {
	case r.at.id != p.leader:
		if known := c.view(r.at).find(p.ns, p.topic, p.id); known != nil {
			return c.redirect(r, known.leader)
		}
		return c.redirect(r, none)
	case target == p.leader:
	case !slices.Contains(p.voters(), target):
		return fault(http.StatusBadRequest, "Invalid request: Node is not a voter")
	case !slices.Contains(c.now.successors(p), target):
		return fault(http.StatusGatewayTimeout, "Timeout: raft::errc::timeout")
	default:
		p.lead(target)
	}
	return ok(nil)
}

func cancelMove(_ call, p *partition) reply {
	if p.previous == nil {
		return fault(http.StatusBadRequest, "Cannot cancel partition move operation as there is no move in progress")
	}
	p.cancel()
	return ok(nil)
}
