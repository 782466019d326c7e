package standin

import (
	"maps"
	"slices"
	"strconv"
	"time"
)

const (
	none    = -1 // in place of a leader
	rateKey = "raft_learner_recovery_rate"
	// DefaultRate is the default of raft_learner_recovery_rate.
	DefaultRate = 100 << 20
	// recordSize turns a partition's size into its offsets.
	recordSize = 1024
)

// state is the cluster at one moment. The lists inside nodes and partitions are shared between moments, and so are
// replaced, never written to.
type state struct {
	at         time.Time
	nodes      []node // node i has id i+1
	partitions []partition
	controller int32
	balancer   balancer
	disk       int64
	settings   object // those that differ from their default
}

type node struct {
	id          int32
	rack        string
	silentSince time.Time // zero while it runs and answers
	down        bool      // its peers have noticed the silence
	recovery    bool      // it was started in recovery mode
	clutter     int64     // bytes on its disk that belong to no partition

	draining, removed, maintenance bool
	handover                       *handover // nil until it has begun to give up its leaders
}

type handover struct {
	finished         bool
	eligible, failed int
}

type partition struct {
	ns, topic string
	id        int32
	size      int64
	leader    int32
	former    int32   // what Metadata shows while there is no leader
	replicas  []int32 // the target, during a move
	previous  []int32 // nil unless it moves
	copied    int64

	electAt  time.Time // no leader is elected before then
	lagging  []int32   // voters that are LagRecords behind, and recovering
	mute     []int32   // voters that are as far behind, and do not answer the leader
	disabled bool
	pin      string  // redpanda.leaders.preference
	forceOff []int32 // the dead nodes of a forced recovery that the balancer has yet to plan
}

// commit lets the other nodes learn the present state, once their lag has passed.
func (c *Cluster) commit(at time.Time) {
	past := c.now
	past.at, past.settings = at, maps.Clone(past.settings)
	past.nodes, past.partitions = slices.Clone(past.nodes), slices.Clone(past.partitions)
	c.history = append(c.history, &past)
	for len(c.history) > 1 && at.Sub(c.history[1].at) >= c.cfg.Lag {
		c.history = c.history[1:]
	}
	for _, s := range c.servers {
		if s.id == past.controller {
			s.led = &past
		}
		if s.frozen == nil && past.node(s.id).removed {
			s.frozen = &past
		}
	}
}

// view is what a node believes. Only the controller knows things at once.
func (c *Cluster) view(s *server) *state {
	switch {
	case s.frozen != nil:
		return s.frozen
	case s.id == c.now.controller:
		return &c.now
	}
	known := c.history[0]
	for _, past := range c.history {
		if time.Since(past.at) >= c.cfg.Lag {
			known = past
		}
	}
	if s.led != nil && s.led.at.After(known.at) {
		// It has stepped down, and does not know yet who has taken over.
		stepped := *s.led
		stepped.controller = none
		return &stepped
	}
	return known
}

func (s *state) add(ns, topic string, size int64, assignments ...[]int32) {
	for i, replicas := range assignments {
		s.partitions = append(s.partitions, partition{
			ns: ns, topic: topic, id: int32(i), size: size, leader: replicas[0], former: replicas[0], replicas: replicas,
		})
	}
}

func (s *state) node(id int32) *node {
	if id < 1 || int(id) > len(s.nodes) {
		return nil
	}
	return &s.nodes[id-1]
}

func (s *state) members() (members []*node) {
	for i := range s.nodes {
		if !s.nodes[i].removed {
			members = append(members, &s.nodes[i])
		}
	}
	return members
}

func (s *state) ids() []int32 { return s.idsWhere(func(*node) bool { return true }) }

func (s *state) idsWhere(keep func(*node) bool) (ids []int32) {
	for _, n := range s.members() {
		if keep(n) {
			ids = append(ids, n.id)
		}
	}
	return ids
}

func (s *state) isDown(id int32) bool {
	return s.node(id) == nil || s.node(id).down || s.node(id).removed
}

// lacks reports a node that does not run its replica of a partition. Recovery mode loads only the internal ones.
func (s *state) lacks(p *partition, id int32) bool {
	return s.isDown(id) || p.disabled || s.node(id).recovery && p.ns == "kafka"
}

// running lists the voters that run the partition.
func (s *state) running(p *partition) []int32 {
	return slices.DeleteFunc(slices.Clone(p.voters()), func(id int32) bool { return s.lacks(p, id) })
}

// inSync lists the voters that could take the lead.
func (s *state) inSync(p *partition) []int32 {
	return without(s.running(p), slices.Concat(p.lagging, p.mute)...)
}

func (s *state) where(keep func(*partition) bool) (found []*partition) {
	for i := range s.partitions {
		if keep(&s.partitions[i]) {
			found = append(found, &s.partitions[i])
		}
	}
	return found
}

func (s *state) moving() []*partition {
	return s.where(func(p *partition) bool { return p.previous != nil })
}

func (s *state) heldBy(id int32) []*partition {
	return s.where(func(p *partition) bool { return slices.Contains(p.replicas, id) || slices.Contains(p.previous, id) })
}

func (s *state) topic(ns, name string) []*partition {
	return s.where(func(p *partition) bool { return p.ns == ns && p.topic == name })
}

func (s *state) find(ns, topic string, id int32) *partition {
	if partitions := s.topic(ns, topic); id >= 0 && int(id) < len(partitions) {
		return partitions[id]
	}
	return nil
}

func (s *state) used(id int32) int64 {
	bytes := s.node(id).clutter
	for _, p := range s.heldBy(id) {
		bytes += p.sizeOn(id)
	}
	return bytes
}

func (s *state) setting(name string) any {
	if value, set := s.settings[name]; set {
		return value
	}
	return defaults[name]
}

var defaults = object{
	rateKey: int64(DefaultRate), "enable_rack_awareness": false, "kafka_enable_partition_reassignment": true,
	"default_topic_replications": 1, "partition_autobalancing_mode": "node_add", "storage_min_free_bytes": int64(5 << 30),
	"kafka_nodelete_topics": []string{"_redpanda.audit_log", "__consumer_offsets", "_schemas"}, "kafka_noproduce_topics": []string{},
}

func (n *node) membership() string {
	switch {
	case n.removed:
		return "removed"
	case n.draining:
		return "draining"
	}
	return "active"
}

func (p *partition) name() string { return p.ns + "/" + p.topic + "/" + strconv.Itoa(int(p.id)) }

func (p *partition) voters() []int32 {
	if p.previous != nil {
		return p.previous
	}
	return p.replicas
}

func (p *partition) adding() []int32   { return without(p.replicas, p.voters()...) }
func (p *partition) removing() []int32 { return without(p.voters(), p.replicas...) }

func (p *partition) moveTo(replicas []int32) { p.previous, p.replicas = p.replicas, replicas }
func (p *partition) cancel()                 { p.replicas, p.previous, p.copied = p.previous, nil, 0 }

func (p *partition) sizeOn(id int32) int64 {
	switch {
	case slices.Contains(p.adding(), id):
		return p.copied
	case slices.Contains(p.lagging, id) || slices.Contains(p.mute, id):
		return max(0, p.size-LagRecords*recordSize)
	}
	return p.size
}

func (p *partition) lastOffsetOn(id int32) int64 { return p.sizeOn(id)/recordSize - 1 }

func without(ids []int32, unwanted ...int32) []int32 {
	return slices.DeleteFunc(slices.Clone(ids), func(id int32) bool { return slices.Contains(unwanted, id) })
}
