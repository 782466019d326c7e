package standin

import (
	"slices"
	"time"
)

const (
	tick = 250 * time.Millisecond
	// livenessTimeout is how long a node is silent before its peers count it as down.
	livenessTimeout = time.Second
	electionTimeout = 1500 * time.Millisecond
	// handoverEvery is the time that a node in maintenance takes to give up one leader.
	handoverEvery = 8 * tick
)

// step lets one tick pass.
func (c *Cluster) step(now time.Time) {
	s := &c.now
	for i := range s.nodes {
		n := &s.nodes[i]
		n.down = !n.silentSince.IsZero() && now.Sub(n.silentSince) >= livenessTimeout
	}
	s.electController()
	for i := range s.partitions {
		s.elect(&s.partitions[i], now)
		s.copy(&s.partitions[i])
	}
	if now.UnixNano()/int64(tick)%int64(handoverEvery/tick) == 0 {
		for _, n := range s.members() {
			s.handOver(n)
		}
	}
	c.balance(now)
}

// electController keeps the role off a node that is in maintenance or drained, where another can take it.
func (s *state) electController() {
	live := s.idsWhere(func(n *node) bool { return !n.down })
	willing := s.idsWhere(func(n *node) bool { return !n.down && !n.maintenance && (!n.draining || len(s.heldBy(n.id)) > 0) })
	switch {
	case len(live) <= len(s.members())/2:
		s.setController(none)
	case !slices.Contains(willing, s.controller):
		s.setController(slices.Concat(willing, live)[0])
	}
}

// setController starts a new term, in which the balancer has forgotten a request to rebalance.
func (s *state) setController(id int32) {
	if id != s.controller {
		s.controller, s.balancer = id, balancer{status: "starting"}
	}
}

func (s *state) elect(p *partition, now time.Time) {
	running := s.running(p)
	majority := len(running) > len(p.voters())/2
	switch {
	case p.leader != none && (!majority || !slices.Contains(running, p.leader)):
		p.leader, p.electAt = none, now.Add(electionTimeout)
	case p.leader == none && majority && !now.Before(p.electAt):
		p.lead(slices.Concat(s.successors(p), s.inSync(p), running)[0])
	}
}

// successors are the voters that would accept the lead.
func (s *state) successors(p *partition) []int32 {
	return slices.DeleteFunc(s.inSync(p), func(id int32) bool { return id == p.leader || s.node(id).maintenance })
}

func (p *partition) lead(id int32) {
	p.leader, p.former, p.lagging, p.mute = id, id, without(p.lagging, id), without(p.mute, id)
}

// copy advances an open move. A leader that is being removed hands over first.
func (s *state) copy(p *partition) {
	if p.previous == nil || p.leader == none || slices.ContainsFunc(p.adding(), func(id int32) bool { return s.lacks(p, id) }) {
		return
	}
	p.copied = min(p.size, p.copied+s.setting(rateKey).(int64)/int64(time.Second/tick))
	if (p.copied < p.size && len(p.adding()) > 0) || s.controller == none {
		return
	}
	p.previous, p.copied = nil, 0
	if next := s.inSync(p); !slices.Contains(p.replicas, p.leader) && len(next) > 0 {
		p.lead(slices.Concat(s.successors(p), next)[0])
	}
	s.balancer.due = s.balancer.due || len(s.moving()) == 0
}

// handOver is one round of a node's maintenance. A partition without followers is never handed over.
func (s *state) handOver(n *node) {
	if !n.maintenance {
		n.handover = nil
		return
	}
	if n.down {
		return
	}
	led := s.where(func(p *partition) bool { return p.leader == n.id && len(p.voters()) > 1 })
	round := handover{finished: len(led) == 0, eligible: len(led)}
	for _, p := range led {
		if next := s.successors(p); len(next) > 0 {
			p.lead(next[0])
			break
		}
		round.failed++
	}
	n.handover = &round
}
