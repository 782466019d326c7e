package core

import (
	"math"
	"slices"
	"time"

	"ballast/broker/internal/replica"
)

const (
	// throttledFetch is small, so that the moves that share a throttle all get on together.
	throttledFetch = 16 << 10
	// leastSlowFetch is how long a fetch takes a slow broker, unless three lag times are longer.
	leastSlowFetch = 30 * time.Second
)

// fetch is a follower's request to its leader.
type fetch struct {
	follower *Replica
	sent     time.Time
	upTo     int64 // the leader's log end when it was sent
	admitted bool  // the throttles have let it pass, and counted it
}

// SetSlow makes every fetch of a broker take longer than the ISR waits, or ends that.
func (c *Cluster) SetSlow(n *Node, slow bool) {
	n.slow = slow
	if slow {
		return
	}
	c.work.slow = slices.DeleteFunc(c.work.slow, func(f fetch) bool {
		if f.follower.Node == n {
			c.work.ready = append(c.work.ready, f.follower)
		}
		return f.follower.Node == n
	})
}

func (c *Cluster) slowFetchTime() time.Duration { return max(leastSlowFetch, 3*c.tuning.lagTime) }

// rouseFollowers queues the followers that have something to fetch, or a place in the ISR to claim.
func (c *Cluster) rouseFollowers(p *Partition) {
	for _, r := range p.copies {
		inSync := p.InSync(r.Node.ID)
		if r == p.leader || inSync && !p.behind(r) {
			continue
		}
		if inSync && !p.lagging {
			p.lagging = true
			c.work.lagging = append(c.work.lagging, p)
		}
		c.enqueue(r)
	}
}

func (c *Cluster) enqueue(r *Replica) {
	if !r.fetching && r.serving() {
		r.fetching = true
		c.work.ready = append(c.work.ready, r)
	}
}

// canFetch reports whether the replica is a running follower with a leader to ask.
func (r *Replica) canFetch() bool {
	return !r.evicted && r.serving() && r.Partition.led() && r.Partition.leader != r
}

// send starts a queued follower's fetch. It is answered at once, unless its broker is slow or a link is limited.
func (c *Cluster) send(r *Replica) {
	if r.Node.slow && r.canFetch() {
		c.work.slow = append(c.work.slow, fetch{follower: r, sent: c.Now, upTo: r.Partition.leader.Log.End()})
	} else if !c.sendOverLink(r) {
		c.answer(fetch{follower: r, sent: c.Now, upTo: math.MaxInt64})
	}
}

// answer carries out a fetch: the follower drops what diverges, copies, and reports its log end.
func (c *Cluster) answer(f fetch) {
	r, p := f.follower, f.follower.Partition
	if !r.canFetch() {
		r.fetching = false
		return
	}
	source := &p.leader.Log
	r.edit(func(log *replica.Log) { log.Reconcile(source) })
	r.epoch = p.Epoch
	if c.copyBatches(f) {
		r.fetching = false
	} else {
		c.park(r)
	}
	if r.Log.End() >= min(f.upTo, source.End()) && f.sent.After(r.caughtUp) {
		r.caughtUp = f.sent
	}
	if p.behind(r) {
		c.enqueue(r)
	}
	if !p.InSync(r.Node.ID) && r.Log.End() >= max(p.HighWatermark, p.epochStart) && !c.quorum.Away {
		r.caughtUp = c.Now
		p.Expand(r.Node.ID, p.rules())
		c.enact(p)
		return
	}
	c.advance(p)
	p.notify() // a consumer may be reading from this follower
}

// copyBatches copies one fetch's worth. It returns false if a throttle or a full disk let nothing pass.
func (c *Cluster) copyBatches(f fetch) bool {
	r, upTo := f.follower, f.upTo
	p, source := r.Partition, &r.Partition.leader.Log
	if r.Log.End() >= min(upTo, source.End()) {
		return true
	}
	limit, throttles := min(c.tuning.fetchBytes, r.Dir.Free()), p.throttlesOf(r)
	if f.admitted {
		throttles = nil
	}
	for _, t := range throttles {
		if p.InSync(r.Node.ID) {
			break // exempt, though its bytes count
		}
		if t.Exceeded(c.Now, c.tuning.fetchWait) {
			return false
		}
		limit = min(limit, throttledFetch)
	}
	entries, size := source.Read(r.Log.End(), upTo, limit)
	if size > r.Dir.Free() {
		return false
	}
	r.edit(func(log *replica.Log) {
		for _, e := range entries {
			log.Append(e.Batch, e.Epoch)
		}
		log.TrimTo(min(source.Start(), log.End()))
	})
	for _, t := range throttles {
		t.Record(c.Now, size)
	}
	return true
}

// throttlesOf returns the throttles over a follower's fetches. Each needs a rate and a listing.
func (p *Partition) throttlesOf(r *Replica) []*replica.Throttle {
	var throttles []*replica.Throttle
	if from := p.leader.Node; from.sending.Rate != replica.Unlimited && p.Topic.throttledLeaders.Has(p.Index, from.ID) {
		throttles = append(throttles, &from.sending)
	}
	if to := r.Node; to.copying.Rate != replica.Unlimited && p.Topic.throttledFollowers.Has(p.Index, to.ID) {
		throttles = append(throttles, &to.copying)
	}
	return throttles
}

// park holds a fetch that got nothing, as a leader does for replica.fetch.wait.max.ms.
func (c *Cluster) park(r *Replica) {
	if len(c.work.parked) == 0 {
		c.work.unpark = c.Now.Add(c.tuning.fetchWait)
	}
	c.work.parked = append(c.work.parked, r)
}

// shrinkISR drops the followers that have fallen too far behind, and reports whether any that is
// behind remains.
func (c *Cluster) shrinkISR(p *Partition) (stillLagging bool) {
	for _, id := range p.ISR {
		r := p.copyOn(id)
		if !p.led() || r == nil || !p.InSync(id) || !p.behind(r) {
			continue
		}
		if c.quorum.Away || !c.tooFarBehind(r) {
			stillLagging = true
			continue
		}
		p.Shrink(id, p.rules())
		c.enact(p)
	}
	return stillLagging
}

func (c *Cluster) tooFarBehind(r *Replica) bool {
	if c.Now.Sub(r.caughtUp) > c.tuning.lagTime {
		return true
	}
	// A follower whose fetch is about to be answered is not lagging, however large the last write.
	hindered := r.Node.slow || !r.serving()
	missing := r.Partition.leader.Log.End() - r.Log.End()
	return hindered && c.tuning.lagMessages > 0 && missing > c.tuning.lagMessages
}
