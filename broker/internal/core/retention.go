package core

import (
	"math"
	"strings"

	"github.com/twmb/franz-go/pkg/kerr"

	"ballast/broker/internal/errcode"
	"ballast/broker/internal/replica"
	"ballast/broker/internal/settings"
)

func deletes(configs settings.Layers) bool {
	return strings.Contains(configs.Text(settings.CleanupPolicy), "delete")
}

// retain drops the committed batches that the topic's retention no longer covers.
func (c *Cluster) retain(p *Partition) {
	configs := c.Configs(p.Topic, p.leader.Node)
	if !deletes(configs) {
		return
	}
	cutoff := c.cutoff(configs.Int(settings.RetentionTime))
	p.trim(p.leader.Log.RetainedFrom(p.HighWatermark, configs.Int(settings.RetentionBytes), cutoff))
}

// cutoff is the timestamp before which records have expired.
func (c *Cluster) cutoff(retentionMillis int64) int64 {
	if retentionMillis < 0 {
		return math.MinInt64
	}
	return c.Now.UnixMilli() - retentionMillis
}

// trim moves the log start of the leader, and of the followers that are in touch with it.
func (p *Partition) trim(start int64) {
	if start <= p.leader.Log.Start() {
		return
	}
	for _, r := range p.copies {
		if r.epoch == p.Epoch && r.serving() {
			r.edit(func(log *replica.Log) { log.TrimTo(min(start, log.End())) })
		}
	}
	p.producers.ForgetBefore(start)
}

// checkRetention expires records by age. It visits only the topics that may hold one old enough.
func (c *Cluster) checkRetention() {
	brokerCutoff := int64(math.MinInt64)
	for _, n := range c.nodes {
		if _, ok := n.configs[settings.LogRetentionTime]; ok {
			brokerCutoff = max(brokerCutoff, c.cutoff(c.Configs(nil, n).Int(settings.LogRetentionTime)))
		}
	}
	for _, t := range c.Topics() {
		if t.oldest < max(brokerCutoff, c.cutoff(t.retentionMillis)) {
			c.retainTopic(t)
		}
	}
}

func (c *Cluster) retainTopic(t *Topic) {
	t.oldest = math.MaxInt64
	for _, p := range t.Partitions {
		if p.led() {
			c.retain(p)
			t.noteOldest(&p.leader.Log)
		}
	}
}

func (t *Topic) noteOldest(log *replica.Log) {
	if entries := log.Between(log.Start(), log.End()); len(entries) > 0 {
		t.oldest = min(t.oldest, entries[0].MaxTimestamp)
	}
}

// DeleteRecords drops the records before offset, or before the high watermark if offset is -1.
// It returns the new log start.
func (c *Cluster) DeleteRecords(n *Node, p *Partition, offset int64) (int64, error) {
	leader, err := p.LeaderOn(n)
	if err != nil {
		return -1, err
	}
	if !deletes(c.Configs(p.Topic, n)) {
		return -1, errcode.New(kerr.PolicyViolation, "the cleanup.policy of %s does not allow deleting", p.Topic.Name)
	}
	if offset == -1 {
		offset = p.HighWatermark
	}
	if offset < 0 || offset > p.HighWatermark {
		return -1, kerr.OffsetOutOfRange
	}
	p.trim(offset)
	return leader.Log.Start(), nil
}
