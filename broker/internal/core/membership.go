package core

import (
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"

	"ballast/broker/internal/errcode"
	"ballast/broker/internal/replica"
	"ballast/broker/internal/settings"
)

// Quorum is the state of the controller.
type Quorum struct {
	Leader int32 // the broker that hosts it
	Epoch  int32
	Away   bool // nothing that the controller decides can change

	outvoted bool // it is away for want of a majority
}

// Quorum returns the state of the controller.
func (c *Cluster) Quorum() Quorum { return c.quorum }

// NeedController returns the error of a request that only the controller can answer, if it is away.
func (c *Cluster) NeedController() error {
	if c.quorum.Away {
		return errcode.New(kerr.RequestTimedOut, "the cluster has no controller")
	}
	return nil
}

// StopController takes the controller away.
func (c *Cluster) StopController() { c.quorum.Away, c.quorum.outvoted = true, false }

// MoveController makes a running broker host the controller, which then deals with all it missed.
func (c *Cluster) MoveController(n *Node) {
	wasAway := c.quorum.Away
	c.quorum = Quorum{Leader: n.ID, Epoch: c.quorum.Epoch + 1}
	if wasAway {
		c.reviewMembers()
		for p := range c.Partitions() {
			c.settle(p)
		}
	}
}

// Start starts brokers.
func (c *Cluster) Start(nodes ...*Node) {
	for _, n := range nodes {
		n.Running, n.sessionEnds = true, c.Now // a new run ends the session of the last
		n.sessions, n.sameRun = nil, false
	}
	c.reviewMembers()
}

// Stop shuts brokers down cleanly: the controller moves their leaderships at once.
func (c *Cluster) Stop(nodes ...*Node) {
	for _, n := range nodes {
		n.Running, n.joined, n.sessionEnds = false, false, c.Now
	}
	c.reviewMembers()
}

// Crash ends a broker without a word: it looks alive until its session runs out.
func (c *Cluster) Crash(n *Node) {
	n.Running, n.joined, n.crashed = false, false, true
	n.sessionEnds = c.Now.Add(c.Settings().Millis(settings.SessionTimeout))
	c.reviewMembers()
}

// Freeze suspends a broker's process: it looks alive until its session runs out.
func (c *Cluster) Freeze(n *Node) {
	n.Running, n.joined, n.sameRun = false, false, n.joined
	n.sessionEnds = c.Now.Add(c.Settings().Millis(settings.SessionTimeout))
	c.reviewMembers()
}

// Thaw lets a frozen broker go on where it was. If it was not fenced meanwhile, the controller notices nothing.
func (c *Cluster) Thaw(n *Node) {
	n.Running, n.joined = true, n.sameRun && !n.Fenced
	if n.joined {
		c.settleOn([]*Node{n}, nil)
	}
	c.reviewMembers()
}

// Wipe empties a broker's disk. One that is running restarts.
func (c *Cluster) Wipe(n *Node) {
	for _, r := range n.replicas {
		r.edit(func(log *replica.Log) { *log = replica.Log{} })
		r.dropFuture()
		r.epoch = unreconciled
	}
	n.joined, n.sameRun, n.wiped, n.sessionEnds, n.sessions = false, false, true, c.Now, nil
	c.reviewMembers()
}

// Unregister removes a broker for good. As in Kafka, it may be running and may hold the only copy.
func (c *Cluster) Unregister(id int32) error {
	if err := c.NeedController(); err != nil {
		return err
	}
	n := c.nodeByID[id]
	if n == nil || n.Unregistered {
		return errcode.New(kerr.BrokerIDNotRegistered, "broker %d is not registered", id)
	}
	n.Unregistered, n.joined, n.sessionEnds = true, false, c.Now
	c.reviewMembers()
	c.settleOn([]*Node{n}, func(p *Partition) { p.Lost(id) })
	return nil
}

// reviewMembers is the controller hearing heartbeats: it fences the brokers whose session is over,
// and then registers those that have started.
func (c *Cluster) reviewMembers() {
	c.countVotes()
	c.work.nextSession = time.Time{}
	if c.quorum.Away {
		return
	}
	var lost, started []*Node
	for _, n := range c.nodes {
		if !n.Fenced && !n.joined {
			if n.sessionEnds.After(c.Now) {
				c.work.nextSession = earliest(c.work.nextSession, n.sessionEnds)
				continue
			}
			n.Fenced, lost = true, append(lost, n)
		}
		if n.Running && !n.joined && !n.Unregistered {
			started = append(started, n)
		}
	}
	c.settleOn(lost, nil)
	for _, n := range started {
		n.disclose()
		if !n.sameRun {
			c.remount(n)
		}
		n.Fenced, n.joined = false, true
	}
	c.settleOn(started, nil)
	c.failOver()
}

// disclose tells the controller how the broker's last run ended.
func (n *Node) disclose() {
	for _, r := range n.replicas {
		if n.wiped {
			r.Partition.Lost(n.ID)
		} else if n.crashed {
			r.Partition.Crashed(n.ID)
		}
	}
	n.wiped, n.crashed = false, false
}

func (c *Cluster) failOver() {
	if host := c.nodeByID[c.quorum.Leader]; host != nil && host.Serving() {
		return
	}
	if i := slices.IndexFunc(c.nodes, (*Node).Serving); i >= 0 {
		c.MoveController(c.nodes[i])
	}
}

// settleOn lets the controller reconsider every partition on these brokers, after first, if given.
func (c *Cluster) settleOn(nodes []*Node, first func(*Partition)) {
	for _, n := range nodes {
		for _, r := range slices.Clone(n.replicas) { // a move that ends takes replicas away
			if first != nil {
				first(r.Partition)
			}
			c.settle(r.Partition)
		}
	}
}
