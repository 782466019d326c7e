package core

import (
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"

	"ballast/broker/internal/replica"
)

// Future is a second copy of a replica, in another of the broker's directories. It takes the replica's place once it
// has caught up.
type Future struct {
	Log replica.Log
	Dir *Dir
}

func (f *Future) edit(change func(*replica.Log)) {
	before := f.Log.Size()
	change(&f.Log)
	f.Dir.used += f.Log.Size() - before
}

func (r *Replica) dropFuture() {
	if r.Future != nil {
		r.Future.edit(func(log *replica.Log) { *log = replica.Log{} })
		r.Future = nil
	}
}

// MoveToDir starts, redirects or cancels the move of a broker's replica to one of its directories.
func (c *Cluster) MoveToDir(n *Node, topic string, index int32, path string) error {
	d := n.Dir(path)
	switch {
	case d == nil:
		return kerr.LogDirNotFound
	case d.Failed:
		return kerr.KafkaStorageError
	case d.Cordoned:
		return kerr.InvalidReplicaAssignment
	}
	p, err := c.Topic(topic).Partition(index)
	if err != nil {
		n.Want(topic, index, d)
		return err
	}
	r := p.copyOn(n.ID)
	switch {
	case r == nil:
		n.Want(topic, index, d)
		return kerr.ReplicaNotAvailable
	case r.Dir.Failed:
		return kerr.KafkaStorageError
	case r.Future != nil && r.Future.Dir == d:
		return nil
	}
	if r.dropFuture(); r.Dir != d {
		r.Future = &Future{Dir: d}
		if !slices.Contains(c.work.futures, r) {
			c.work.futures = append(c.work.futures, r)
		}
		c.work.nextCopy = c.Now
	}
	return nil
}

// copyFutures gives each move between directories one turn.
func (c *Cluster) copyFutures() {
	w := &c.work
	w.nextCopy = c.Now.Add(c.tuning.fetchWait)
	for _, r := range w.futures {
		if r.Future != nil && r.serving() && c.copyFuture(r) {
			w.nextCopy = c.Now
		}
	}
	if w.futures = slices.DeleteFunc(w.futures, func(r *Replica) bool { return r.Future == nil }); len(w.futures) == 0 {
		w.nextCopy = time.Time{}
	}
}

// copyFuture copies one fetch's worth, and reports whether anything passed. The swap needs the controller.
func (c *Cluster) copyFuture(r *Replica) bool {
	f, throttle := r.Future, &r.Node.shifting
	f.edit(func(log *replica.Log) { log.Reconcile(&r.Log) })
	limit := c.tuning.fetchBytes
	if throttle.Rate != replica.Unlimited {
		if throttle.Exceeded(c.Now, c.tuning.fetchWait) {
			return false
		}
		limit = min(limit, throttledFetch)
	}
	entries, size := r.Log.Read(f.Log.End(), r.Log.End(), min(limit, f.Dir.Free()))
	if size > f.Dir.Free() {
		return false
	}
	f.edit(func(log *replica.Log) {
		for _, e := range entries {
			log.Append(e.Batch, e.Epoch)
		}
	})
	if throttle.Rate != replica.Unlimited {
		throttle.Record(c.Now, size)
	}
	if f.Log.End() >= r.Log.End() && !c.quorum.Away {
		r.dropFuture()
		r.Dir.used, r.Dir.logs = r.Dir.used-r.Log.Size(), r.Dir.logs-1
		r.Dir = f.Dir
		r.Dir.used, r.Dir.logs = r.Dir.used+r.Log.Size(), r.Dir.logs+1
	}
	return size > 0
}
