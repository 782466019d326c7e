package core

import (
	"github.com/twmb/franz-go/pkg/kerr"

	"ballast/broker/internal/batch"
	"ballast/broker/internal/errcode"
	"ballast/broker/internal/replica"
	"ballast/broker/internal/settings"
)

// Write is a batch that a leader has in its log.
type Write struct {
	Partition *Partition
	Base      int64
	LogStart  int64
	end       int64
	leader    *Node
	term      int32
}

// Append has broker n, as the leader, add a batch to a partition. A batch that an idempotent
// producer repeats is not added again: the result then describes the original.
func (c *Cluster) Append(n *Node, p *Partition, b *batch.Batch, acksAll bool) (Write, error) {
	leader, err := p.LeaderOn(n)
	if err != nil {
		return Write{}, err
	}
	if limit := c.Configs(p.Topic, n).Int(settings.MaxMessageBytes); b.Size() > limit {
		return Write{}, errcode.New(kerr.MessageTooLarge, "the batch has %d bytes, and max.message.bytes is %d", b.Size(), limit)
	}
	if acksAll && p.UnderMin() {
		return Write{}, errcode.New(kerr.NotEnoughReplicas, "the ISR is %v, and needs %d members", p.ISR, p.MinISR(p.leaderRules()))
	}
	if p.producers == nil {
		p.producers = replica.ProducersOf(&leader.Log)
	}
	entry, err := p.producers.Check(b)
	if err != nil {
		return Write{}, err
	}
	if entry == nil {
		if b.Size() > leader.Dir.Free() {
			return Write{}, errcode.New(kerr.KafkaStorageError,
				"broker %d has used its memory budget of %d bytes: set retention.bytes or delete a topic", n.ID, leader.Dir.Size)
		}
		entry = new(c.append(p, b))
	}
	return Write{Partition: p, Base: entry.Base, LogStart: leader.Log.Start(), end: entry.End(), leader: n, term: p.term}, nil
}

func (c *Cluster) append(p *Partition, b *batch.Batch) (entry replica.Entry) {
	for _, r := range p.copies {
		if !p.behind(r) {
			r.caughtUp = c.Now
		}
	}
	p.leader.edit(func(log *replica.Log) { entry = log.Append(b, p.Epoch) })
	p.producers.Record(entry)
	p.Topic.oldest = min(p.Topic.oldest, b.MaxTimestamp)
	c.rouseFollowers(p)
	c.advance(p)
	for _, r := range p.copies {
		if r.Node.slow || !r.serving() {
			c.shrinkISR(p) // replica.lag.max.messages does not wait for the next check
			break
		}
	}
	return entry
}

// Outcome reports whether an acks=all write is decided, and with which error.
func (w Write) Outcome() (decided bool, err error) {
	p := w.Partition
	if _, err := p.LeaderOn(w.leader); err != nil {
		return true, err
	}
	switch {
	case p.term != w.term:
		return true, kerr.NotLeaderForPartition
	case p.HighWatermark < w.end:
		return false, nil
	case p.UnderMin():
		return true, kerr.NotEnoughReplicasAfterAppend
	}
	return true, nil
}
