package standin

import (
	"slices"
)

const rateKey = "raft_learner_recovery_rate"

// concurrentMoves is kept low, so that a drain has queued replicas as well as open moves.
const concurrentMoves = 2

// Step lets a second pass: open moves copy at the recovery rate, the planner moves replicas off draining nodes, and
// a draining node that is empty leaves the cluster.
func (c *Cluster) Step() {
	defer c.lock()()
	for _, p := range c.partitions {
		if p.previous == nil || p.leader < 0 || slices.ContainsFunc(p.adding(), c.isDead) {
			continue
		}
		if p.copied += c.rate(); p.copied >= p.size || len(p.adding()) == 0 {
			p.previous, p.copied = nil, 0
		}
	}
	for _, n := range c.members() {
		if n.draining {
			c.drain(n)
		}
	}
	c.elect()
}

func (c *Cluster) drain(n *node) {
	held := c.heldBy(n.id)
	n.removed = len(held) == 0
	for _, p := range held {
		if p.previous != nil || len(c.moving()) >= concurrentMoves {
			continue
		}
		if target, _ := c.place(p, p.replicas); target > 0 {
			p.previous = p.replicas
			p.replicas = append(without(p.replicas, n.id), target)
		}
	}
}

// place picks the emptiest node for one more replica, or says why there is none.
func (c *Cluster) place(p *partition, replicas []int32) (best int32, reason string) {
	if c.refuse != "" {
		return 0, c.refuse
	}
	for _, n := range c.members() {
		fits := c.used(n.id)+p.size <= c.cfg.Disk*95/100
		if !n.dead && !n.draining && fits && !slices.Contains(replicas, n.id) && (best == 0 || c.used(n.id) < c.used(best)) {
			best = n.id
		}
	}
	if best == 0 {
		return 0, "No eligible node found to move replica"
	}
	return best, ""
}

// elect gives every group with a live majority a leader, off nodes in maintenance where it can.
func (c *Cluster) elect() {
	for _, p := range c.partitions {
		if p.leader = c.leaderOf(p.voters(), p.leader); p.leader >= 0 {
			p.former = p.leader
		}
	}
	c.controller = c.leaderOf(c.ids(), c.controller)
}

func (c *Cluster) leaderOf(voters []int32, current int32) int32 {
	live := slices.DeleteFunc(slices.Clone(voters), c.isDead)
	if len(live) <= len(voters)/2 {
		return -1
	}
	if willing := slices.DeleteFunc(slices.Clone(live), func(id int32) bool { return c.node(id).maintenance }); len(willing) > 0 {
		live = willing
	}
	if slices.Contains(live, current) {
		return current
	}
	return live[0]
}

func (p *partition) cancel() { p.replicas, p.previous, p.copied = p.previous, nil, 0 }

func (p *partition) voters() []int32 {
	if p.previous != nil {
		return p.previous
	}
	return p.replicas
}

func (p *partition) adding() []int32   { return without(p.replicas, p.voters()...) }
func (p *partition) removing() []int32 { return without(p.voters(), p.replicas...) }
func (p *partition) holders() []int32  { return slices.Concat(p.voters(), p.adding()) }

func (p *partition) sizeOn(id int32) int64 {
	if slices.Contains(p.adding(), id) {
		return p.copied
	}
	return p.size
}

// recovering is true of a new replica too, which is why Redpanda counts a moving partition as under-replicated.
func (p *partition) recovering(id int32) bool {
	return slices.Contains(p.lagging, id) || slices.Contains(p.adding(), id)
}

func (c *Cluster) underReplicated(p *partition) bool {
	return p.leader >= 0 && slices.ContainsFunc(p.holders(), func(id int32) bool { return c.isDead(id) || p.recovering(id) })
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

func (c *Cluster) node(id int32) *node {
	if id < 1 || int(id) > len(c.nodes) {
		return nil
	}
	return c.nodes[id-1]
}

func (c *Cluster) isDead(id int32) bool {
	return c.node(id) == nil || c.node(id).dead || c.node(id).removed
}

func (c *Cluster) members() []*node {
	return slices.DeleteFunc(slices.Clone(c.nodes), func(n *node) bool { return n.removed })
}

func (c *Cluster) ids() (ids []int32) {
	for _, n := range c.members() {
		ids = append(ids, n.id)
	}
	return ids
}

func (c *Cluster) where(keep func(*partition) bool) []*partition {
	return slices.DeleteFunc(slices.Clone(c.partitions), func(p *partition) bool { return !keep(p) })
}

func (c *Cluster) moving() []*partition {
	return c.where(func(p *partition) bool { return p.previous != nil })
}

func (c *Cluster) heldBy(id int32) []*partition {
	return c.where(func(p *partition) bool { return slices.Contains(p.holders(), id) })
}

func (c *Cluster) topic(ns, name string) []*partition {
	return c.where(func(p *partition) bool { return p.ns == ns && p.topic == name })
}

func (c *Cluster) find(ns, topic string, id int32) *partition {
	if partitions := c.topic(ns, topic); id >= 0 && int(id) < len(partitions) {
		return partitions[id]
	}
	return nil
}

func (c *Cluster) used(id int32) (bytes int64) {
	for _, p := range c.heldBy(id) {
		bytes += p.size
	}
	return bytes
}

func (c *Cluster) rate() int64 {
	if rate, ok := c.settings[rateKey].(int64); ok {
		return rate
	}
	return DefaultRate
}

func without(ids []int32, unwanted ...int32) []int32 {
	return slices.DeleteFunc(slices.Clone(ids), func(id int32) bool { return slices.Contains(unwanted, id) })
}
