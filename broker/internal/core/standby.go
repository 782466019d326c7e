package core

import (
	"slices"
	"time"
)

// firstStandby is where the search for the ids of the standby controllers begins.
const firstStandby = 9001

// Standby is one of the two voters that are no brokers. The third voter is the broker that hosts the controller.
type Standby struct {
	ID        int32
	DownSince time.Time // zero while it runs
}

// Standbys returns both, with ids that no broker has.
func (c *Cluster) Standbys() []Standby {
	var standbys []Standby
	for id := int32(firstStandby); len(standbys) < len(c.standbyDownSince); id++ {
		if c.Node(id) == nil {
			standbys = append(standbys, Standby{id, c.standbyDownSince[len(standbys)]})
		}
	}
	return standbys
}

// SetStandby starts or stops the standby with this index in Standbys.
func (c *Cluster) SetStandby(index int, running bool) {
	if c.standbyDownSince[index] = c.Now; running {
		c.standbyDownSince[index] = time.Time{}
	}
	c.reviewMembers()
}

// countVotes takes the controller away while fewer than two of the three voters run, and brings it back afterwards.
func (c *Cluster) countVotes() {
	host, votes := c.nodeByID[c.quorum.Leader], 0
	for _, since := range c.standbyDownSince {
		if since.IsZero() {
			votes++
		}
	}
	if host != nil && host.Running {
		votes++
	} else if i := slices.IndexFunc(c.nodes, (*Node).Serving); i >= 0 {
		host = c.nodes[i]
	}
	switch {
	case votes < 2 && !c.quorum.Away:
		c.quorum.Away, c.quorum.outvoted = true, true
	case votes >= 2 && c.quorum.outvoted && host != nil:
		c.MoveController(host)
	}
}
