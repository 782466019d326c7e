package standin

import (
	"encoding/json"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"
)

// topicRevision is the same for every topic, since none is ever created twice.
const topicRevision = 45

func (c *Cluster) balancerStatus(call) reply {
	s := &c.now
	if s.node(s.controller).recovery {
		return ok(object{"status": "off"})
	}
	status := object{
		"status": s.balancer.status, "current_reassignments_count": len(s.moving()),
		"violations": object{"unavailable_nodes": s.idsWhere(func(n *node) bool { return n.down })},
		"partitions_pending_force_recovery_count": len(s.where(func(p *partition) bool { return p.forceOff != nil })),
	}
	if !s.balancer.ranAt.IsZero() {
		status["seconds_since_last_tick"] = int(time.Since(s.balancer.ranAt).Seconds())
	}
	return ok(status)
}

func (c *Cluster) rebalance(call) reply {
	b := &c.now.balancer
	switch {
	case c.now.node(c.now.controller).recovery:
		return fault(http.StatusInternalServerError, "Unexpected cluster error: Requested feature is disabled")
	case b.requested:
		return fault(http.StatusServiceUnavailable, "Service unavailable (Partition configuration update in progress)")
	}
	b.requested, b.due = true, true
	return ok(nil)
}

// majorityLost believes the caller about which nodes are dead.
func (c *Cluster) majorityLost(r call) reply {
	var dead []int32
	for word := range strings.SplitSeq(r.FormValue("dead_nodes"), ",") {
		id, err := strconv.ParseInt(word, 10, 32)
		if err != nil {
			return fault(http.StatusBadRequest, "Query parameter dead_nodes not set, expecting a csv of integers (broker_ids)")
		}
		dead = append(dead, int32(id))
	}
	list := []object{}
	for _, p := range c.now.where(func(p *partition) bool { return len(without(p.replicas, dead...)) <= len(p.replicas)/2 }) {
		if slices.Equal(p.forceOff, dead) {
			return fault(http.StatusServiceUnavailable, "Concurrent changes to topics while the operation, retry after some time")
		}
		list = append(list, object{
			"ntp":            object{"ns": p.ns, "topic": p.topic, "partition": p.id},
			"topic_revision": topicRevision, "replicas": shards(p.replicas), "dead_nodes": dead,
		})
	}
	return ok(list)
}

// forceRecover only records the request. The balancer acts on it at its next run.
func (c *Cluster) forceRecover(r call) reply {
	var body struct {
		Dead    []int32 `json:"dead_nodes"`
		Entries []struct {
			NTP struct {
				NS, Topic string
				Partition int32
			}
			Revision int64 `json:"topic_revision"`
			Replicas []struct {
				Node int32  `json:"node_id"`
				Core *int32 `json:"core"`
			}
			Dead []int32 `json:"dead_nodes"`
		} `json:"partitions_to_force_recover"`
	}
	if json.NewDecoder(r.Body).Decode(&body) != nil || body.Dead == nil || body.Entries == nil {
		return fault(http.StatusBadRequest, "JSON request body does not conform to schema")
	}
	for _, entry := range body.Entries {
		p := c.now.find(entry.NTP.NS, entry.NTP.Topic, entry.NTP.Partition)
		var replicas []int32
		for _, replica := range entry.Replicas {
			if replica.Core != nil {
				replicas = append(replicas, replica.Node)
			}
		}
		if p == nil || entry.Revision != topicRevision || !slices.Equal(replicas, p.replicas) || slices.Equal(p.forceOff, entry.Dead) {
			return fault(http.StatusInternalServerError, "Unexpected cluster error: Invalid request")
		}
		p.forceOff = entry.Dead
	}
	return ok(nil)
}
