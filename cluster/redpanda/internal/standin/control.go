package standin

import (
	"slices"
	"time"
)

// LagRecords is how far a replica is behind after Lag or Mute.
const LagRecords = 500

// arrange changes the cluster as if long ago: every node knows of it, and no report is cached.
func (c *Cluster) arrange(change func(*state)) {
	defer c.lock()()
	change(&c.now)
	c.history = nil
	c.commit(time.Now().Add(-c.cfg.Lag))
	for _, s := range c.servers {
		s.report = nil
	}
}

// happen changes the cluster now. The nodes learn of it in their own time.
func (c *Cluster) happen(change func(*state)) {
	defer c.lock()()
	change(&c.now)
	c.commit(time.Now())
}

// AddTopic creates a topic with one partition of this size for each assignment. The first replica leads.
func (c *Cluster) AddTopic(name string, size int64, assignments ...[]int32) {
	c.arrange(func(s *state) { s.add("kafka", name, size, assignments...) })
}

// DeleteTopic removes a topic.
func (c *Cluster) DeleteTopic(name string) {
	c.happen(func(s *state) {
		s.partitions = slices.DeleteFunc(s.partitions, func(p partition) bool { return p.topic == name })
	})
}

// Set overrides a cluster setting.
func (c *Cluster) Set(name string, value any) { c.arrange(func(s *state) { s.settings[name] = value }) }

// Pin sets a topic's redpanda.leaders.preference, which the old release does not have.
func (c *Cluster) Pin(topic, preference string) {
	c.arrange(func(s *state) {
		for _, p := range s.topic("kafka", topic) {
			p.pin = preference
		}
	})
}

// Fill leaves a node's disk with this many bytes free.
func (c *Cluster) Fill(id int32, free int64) {
	c.arrange(func(s *state) { s.node(id).clutter += s.disk - s.used(id) - free })
}

// Stop kills a node: its ports drop every connection.
func (c *Cluster) Stop(id int32) {
	c.happen(func(s *state) {
		s.node(id).silentSince = time.Now()
		c.thaw(id)
		for conn := range c.servers[id-1].conns {
			conn.Close()
		}
	})
}

// Hang freezes a node: its ports accept connections, and nothing is answered.
func (c *Cluster) Hang(id int32) {
	c.happen(func(s *state) {
		c.thaw(id)
		s.node(id).silentSince, c.servers[id-1].thawed = time.Now(), make(chan struct{})
	})
}

func (c *Cluster) thaw(id int32) {
	if s := c.servers[id-1]; s.thawed != nil {
		close(s.thawed)
		s.thawed = nil
	}
}

// Restart lets a node run again after Stop or Hang, or takes it out of recovery mode.
func (c *Cluster) Restart(id int32) { c.restart(id, false) }

// RestartInRecoveryMode lets a node run without the partitions of any topic.
func (c *Cluster) RestartInRecoveryMode(id int32) { c.restart(id, true) }

func (c *Cluster) restart(id int32, recovery bool) {
	c.happen(func(s *state) {
		c.thaw(id)
		s.node(id).silentSince, s.node(id).recovery = time.Time{}, recovery
	})
}

// MoveController hands the controller's role to another node.
func (c *Cluster) MoveController(id int32) {
	c.happen(func(s *state) {
		if !s.isDown(id) && s.controller != none {
			s.setController(id)
		}
	})
}

func (c *Cluster) onUserPartition(topic string, id int32, change func(*partition)) {
	c.happen(func(s *state) { change(s.find("kafka", topic, id)) })
}

// Lag makes a voter fall behind, and recover without ever catching up.
func (c *Cluster) Lag(topic string, id, replica int32) {
	c.onUserPartition(topic, id, func(p *partition) { p.lagging = append(slices.Clone(p.lagging), replica) })
}

// Mute makes a voter on a running node stop answering its leader.
func (c *Cluster) Mute(topic string, id, replica int32) {
	c.onUserPartition(topic, id, func(p *partition) { p.mute = append(slices.Clone(p.mute), replica) })
}

// CatchUp ends Lag and Mute.
func (c *Cluster) CatchUp(topic string, id int32) {
	c.onUserPartition(topic, id, func(p *partition) { p.lagging, p.mute = nil, nil })
}

// DropLeader leaves a partition without a leader for a while, although its replicas run.
func (c *Cluster) DropLeader(topic string, id int32, d time.Duration) {
	c.onUserPartition(topic, id, func(p *partition) { p.leader, p.electAt = none, time.Now().Add(d) })
}

// Disable turns a partition off, as an operator can.
func (c *Cluster) Disable(topic string, id int32) {
	c.onUserPartition(topic, id, func(p *partition) { p.disabled, p.leader = true, none })
}

// RefusePlacement makes the balancer fail with this reason, as it can for causes that no client sees. "" ends that.
func (c *Cluster) RefusePlacement(reason string) {
	defer c.lock()()
	c.refusal = reason
}

// Fail answers the Admin API's paths that begin so with this status. Zero ends that. A method may precede the path.
func (c *Cluster) Fail(prefix string, status int) {
	defer c.lock()()
	c.failing[prefix] = status
}

// LoseAnswers carries out the next n changes that reach either API, and drops their connections unanswered.
func (c *Cluster) LoseAnswers(n int) {
	defer c.lock()()
	c.loseAnswers = n
}

// record notes a request, and reports whether its answer is to be lost.
func (c *Cluster) record(call Call) (lost bool) {
	c.calls = append(c.calls, call)
	if lost = call.Changes && c.loseAnswers > 0; lost {
		c.loseAnswers--
	}
	return lost
}
