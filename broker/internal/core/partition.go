package core

import (
	"slices"
	"time"

	"ballast/broker/internal/controller"
	"ballast/broker/internal/replica"
)

// unreconciled is the epoch of a replica that has compared its log with no leader's.
const unreconciled = -1

// Partition is the controller's record of a partition, its copies, and what its leader keeps.
type Partition struct {
	controller.State
	Topic *Topic
	Index int32

	HighWatermark int64

	copies     []*Replica
	leader     *Replica // nil while no broker acts as the leader
	ledEpoch   int32    // the epoch that the copies last heard of
	term       int32    // the epoch in which leader took over
	epochStart int64
	producers  replica.Producers // nil until the leader needs it
	watchers   []Signal
	lagging    bool // on the list of partitions whose ISR may have to shrink
}

// Replica is one broker's copy of a partition.
type Replica struct {
	Log       replica.Log
	Partition *Partition
	Node      *Node
	Dir       *Dir
	Future    *Future // nil unless it is being moved to another directory

	caughtUp time.Time // when it last had all that the leader had
	epoch    int32     // the leader epoch in which its log is known to be a prefix of the leader's
	slot     int32     // its position in Node.replicas
	fetching bool      // it is in one of the work queues
	evicted  bool
	unlisted bool // it is lost with its directory, and the controller does not know
}

// edit changes the log and keeps the broker's disk usage in step.
func (r *Replica) edit(change func(*replica.Log)) {
	before := r.Log.Size()
	change(&r.Log)
	r.Dir.used += r.Log.Size() - before
}

func (p *Partition) copyOn(id int32) *Replica {
	for _, r := range p.copies {
		if r.Node.ID == id {
			return r
		}
	}
	return nil
}

// led reports whether a broker is acting as the leader right now.
func (p *Partition) led() bool { return p.leader != nil && p.leader.serving() }

// behind reports whether a follower lacks something of the leader's, or may.
func (p *Partition) behind(r *Replica) bool {
	return r.epoch != p.Epoch || r.Log.End() != p.leader.Log.End()
}

// UnderMin reports whether the partition is below its effective minimum ISR.
func (p *Partition) UnderMin() bool { return p.UnderMinISR(p.leaderRules()) }

// leaderRules has the minimum ISR that the leader enforces, which need not be the one that the controller knows.
func (p *Partition) leaderRules() controller.Rules {
	rules := p.rules()
	if p.leader != nil && !p.Topic.ownMinISR {
		rules.MinISR = p.leader.Node.minISR
	}
	return rules
}

// settle lets the controller reconsider a partition.
func (c *Cluster) settle(p *Partition) {
	p.Settle(p.rules())
	c.enact(p)
}

// enact makes the brokers follow what the controller has decided.
func (c *Cluster) enact(p *Partition) {
	c.matchCopies(p)
	if leader := p.copyOn(p.Leader); leader == nil || !leader.serving() {
		p.leader = nil
	} else if leader != p.leader || p.ledEpoch != p.Epoch {
		c.beginEpoch(p, leader)
	}
	if p.led() {
		c.advance(p)
		c.rouseFollowers(p)
	}
	p.notify()
}

// matchCopies creates and deletes logs to match the assignment.
func (c *Cluster) matchCopies(p *Partition) {
	p.copies = slices.DeleteFunc(p.copies, func(r *Replica) bool {
		gone := !slices.Contains(p.Replicas, r.Node.ID)
		if gone {
			r.Node.evict(r)
		}
		return gone
	})
	for _, id := range p.Replicas {
		if p.copyOn(id) == nil {
			r := &Replica{Partition: p, Node: c.nodeByID[id], epoch: unreconciled}
			r.Node.host(r)
			p.copies = append(p.copies, r)
		}
	}
}

func (c *Cluster) beginEpoch(p *Partition, leader *Replica) {
	log := &leader.Log
	if leader != p.leader {
		p.leader, p.term, p.producers = leader, p.Epoch, nil
		p.HighWatermark = max(min(p.HighWatermark, log.End()), log.Start())
		p.Topic.noteOldest(log)
	}
	p.ledEpoch, p.epochStart, leader.epoch = p.Epoch, log.End(), p.Epoch
	for _, r := range p.copies {
		r.caughtUp = c.Now
	}
}

// advance raises the high watermark to the lowest log end in the ISR, unless that is too small.
func (c *Cluster) advance(p *Partition) {
	if p.UnderMin() {
		return
	}
	lowest := p.leader.Log.End()
	for _, r := range p.copies {
		if !p.InSync(r.Node.ID) {
			continue
		}
		if r.epoch != p.Epoch {
			return
		}
		lowest = min(lowest, r.Log.End())
	}
	if lowest > p.HighWatermark {
		p.HighWatermark = lowest
		c.retain(p)
		p.notify()
	}
}

// Signal tells a waiting request to look again. It needs a buffer of one.
type Signal chan struct{}

// Watch has s told of every change in the partition's high watermark or leadership.
func (p *Partition) Watch(s Signal) {
	if !slices.Contains(p.watchers, s) {
		p.watchers = append(p.watchers, s)
	}
}

// Unwatch undoes Watch.
func (p *Partition) Unwatch(s Signal) {
	p.watchers = slices.DeleteFunc(p.watchers, func(w Signal) bool { return w == s })
}

func (p *Partition) notify() {
	for _, s := range p.watchers {
		select {
		case s <- struct{}{}:
		default:
		}
	}
}
