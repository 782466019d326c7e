package core

import "math"

// maxSessions is Kafka's default for max.incremental.fetch.session.cache.slots.
const maxSessions = 1000

// OpenSession opens a fetch session of no partition, which lasts as long as the broker runs. It returns 0 if there is no
// room for one.
func (c *Cluster) OpenSession(n *Node) int32 {
	if len(n.sessions) >= maxSessions {
		return 0
	}
	if n.sessions == nil {
		n.sessions = map[int32]bool{}
	}
	c.lastSession = c.lastSession%math.MaxInt32 + 1
	n.sessions[c.lastSession] = true
	return c.lastSession
}

// HasSession reports whether this run of the broker has opened the session.
func (n *Node) HasSession(id int32) bool { return n.sessions[id] }

// CloseSession ends a session, if there is one.
func (n *Node) CloseSession(id int32) { delete(n.sessions, id) }
