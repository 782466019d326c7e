package core

import (
	"slices"
	"time"

	"ballast/broker/internal/replica"
)

// link is a broker's share of the network, as far as replication uses it. Fetches queue for it in each direction, so
// every follower that has something to fetch gets its turn, whether it is in sync or being copied.
type link struct {
	bytesPerSecond int64 // zero for no limit
	inFree         time.Time
	outFree        time.Time
}

// transfer is a fetch whose answer is on its way.
type transfer struct {
	fetch
	arrives time.Time
}

// SetLink limits what a broker sends to followers, and what it fetches from leaders, each to so many bytes a second.
func (c *Cluster) SetLink(n *Node, bytesPerSecond int64) { n.link.bytesPerSecond = bytesPerSecond }

// occupy queues bytes on one direction of a link, and returns when they have passed.
func (l *link) occupy(free *time.Time, now time.Time, bytes int64) time.Time {
	if free.Before(now) {
		*free = now
	}
	if l.bytesPerSecond > 0 {
		*free = free.Add(time.Duration(float64(bytes) / float64(l.bytesPerSecond) * float64(time.Second)))
	}
	return *free
}

// sendOverLink starts a fetch that takes time, and reports whether it is one. As in Kafka, a throttle lets a whole
// fetch pass or none of it, and counts its bytes when they are sent.
func (c *Cluster) sendOverLink(r *Replica) bool {
	if !r.canFetch() {
		return false
	}
	p := r.Partition
	from, to := &p.leader.Node.link, &r.Node.link
	throttles := p.throttlesOf(r)
	exceeded := func(t *replica.Throttle) bool { return t.Exceeded(c.Now, c.tuning.fetchWait) }
	if from.bytesPerSecond+to.bytesPerSecond == 0 || !p.InSync(r.Node.ID) && slices.ContainsFunc(throttles, exceeded) {
		return false
	}
	source := &p.leader.Log
	if r.epoch != p.Epoch {
		r.edit(func(log *replica.Log) { log.Reconcile(source) })
	}
	_, size := source.Read(r.Log.End(), source.End(), c.tuning.fetchBytes)
	if size == 0 || size > r.Dir.Free() {
		return false
	}
	for _, t := range throttles {
		t.Record(c.Now, size)
	}
	t := transfer{fetch{follower: r, sent: c.Now, upTo: source.End(), admitted: true}, from.occupy(&from.outFree, c.Now, size)}
	if received := to.occupy(&to.inFree, c.Now, size); received.After(t.arrives) {
		t.arrives = received
	}
	at := len(c.work.transfers)
	for at > 0 && c.work.transfers[at-1].arrives.After(t.arrives) {
		at--
	}
	c.work.transfers = slices.Insert(c.work.transfers, at, t)
	return true
}
