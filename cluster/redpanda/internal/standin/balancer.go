package standin

import (
	"cmp"
	"slices"
	"time"
)

const (
	balancerInterval = 30 * time.Second
	// concurrentMoves is kept low, so that a drain has queued replicas as well as open moves.
	concurrentMoves = 2
)

// balancer is the controller's planner. Its status is that of its last run.
type balancer struct {
	status    string
	ranAt     time.Time
	due       bool // it runs at the next tick, and not only after its interval
	requested bool // a rebalance was asked for in this term
}

// balance removes a node that is drained, and runs the balancer when it is due.
func (c *Cluster) balance(now time.Time) {
	s, b := &c.now, &c.now.balancer
	if s.controller == none || s.node(s.controller).recovery {
		return
	}
	for _, n := range s.members() {
		n.removed = n.draining && n.id != s.controller && len(s.heldBy(n.id)) == 0
	}
	if !b.due && now.Sub(b.ranAt) < balancerInterval {
		return
	}
	failures := c.planDrains() + c.planRecoveries()
	if b.requested && s.setting("partition_autobalancing_mode") != "off" {
		s.planRebalance()
	}
	b.due, b.ranAt, b.status = false, now, "ready"
	switch {
	case len(s.moving()) > 0:
		b.status = "in_progress"
	case failures > 0:
		b.status = "stalled"
	default:
		b.requested = false
	}
}

func (c *Cluster) planDrains() (failures int) {
	s := &c.now
	for _, p := range s.moving() {
		if slices.ContainsFunc(p.adding(), func(id int32) bool { return s.node(id).draining }) {
			p.cancel()
		}
	}
	for _, id := range s.idsWhere(func(n *node) bool { return n.draining }) {
		for _, p := range s.heldBy(id) {
			if p.previous != nil || len(s.moving()) >= concurrentMoves {
				continue
			}
			if target, _ := c.replacement(s, p); target == none {
				failures++
			} else {
				p.moveTo(append(without(p.replicas, id), target))
			}
		}
	}
	return failures
}

// replacement picks a node to take over one of a partition's replicas, or says why there is none.
func (c *Cluster) replacement(s *state, p *partition) (id int32, reason string) {
	switch id = s.place(p, p.replicas); {
	case c.refusal != "":
		return none, c.refusal
	case p.disabled:
		return none, "Partition is disabled"
	case len(s.running(p)) <= len(p.voters())/2:
		return none, "Partition has no quorum"
	case id == none:
		return none, "No eligible node found to move replica"
	}
	return id, ""
}

// place picks the emptiest node for one more replica. It does not know of recovery mode.
func (s *state) place(p *partition, replicas []int32) int32 {
	fit := s.idsWhere(func(n *node) bool {
		return !n.down && !n.draining && !slices.Contains(replicas, n.id) && s.used(n.id)+p.size <= s.disk*95/100
	})
	if len(fit) == 0 {
		return none
	}
	return slices.MinFunc(fit, func(a, b int32) int { return cmp.Compare(s.used(a), s.used(b)) })
}

// resize keeps the first replicas and places any more that are needed. It is nil if they cannot be placed.
func (s *state) resize(p *partition, replicas []int32, rf int) []int32 {
	target := slices.Clone(replicas[:min(rf, len(replicas))])
	for len(target) < rf {
		id := s.place(p, target)
		if id == none {
			return nil
		}
		target = append(target, id)
	}
	return target
}

// planRecoveries replaces every dead replica of a partition at once. The survivors alone then vote.
func (c *Cluster) planRecoveries() (failures int) {
	s := &c.now
	for _, p := range s.where(func(p *partition) bool { return p.forceOff != nil && p.previous == nil }) {
		survivors := without(p.replicas, p.forceOff...)
		target := s.resize(p, survivors, len(p.replicas))
		switch {
		case target == nil:
			failures++
		case len(survivors) == 0:
			p.replicas, p.size, p.forceOff = target, 0, nil
		default:
			for _, id := range survivors {
				p.size = min(p.size, p.sizeOn(id))
			}
			p.replicas, p.previous, p.forceOff, p.lagging, p.mute = target, survivors, nil, nil, nil
		}
	}
	return failures
}

// planRebalance evens out the counts of replicas, whatever their sizes.
func (s *state) planRebalance() {
	count := func(id int32) int {
		return len(s.where(func(p *partition) bool { return slices.Contains(p.replicas, id) }))
	}
	byCount := func(a, b int32) int { return cmp.Compare(count(a), count(b)) }
	usable := s.idsWhere(func(n *node) bool { return !n.down && !n.draining })
	for _, p := range s.where(func(p *partition) bool { return p.previous == nil && p.leader != none }) {
		others := without(usable, p.replicas...)
		if len(others) == 0 || len(s.moving()) >= concurrentMoves {
			continue
		}
		if from, to := slices.MaxFunc(p.replicas, byCount), slices.MinFunc(others, byCount); count(from) > count(to)+1 {
			p.moveTo(append(without(p.replicas, from), to))
		}
	}
}
