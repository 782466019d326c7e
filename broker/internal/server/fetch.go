package server

import (
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"ballast/broker/internal/core"
	"ballast/broker/internal/errcode"
	"ballast/broker/internal/replica"
)

const (
	// maxFetchBytes is Kafka's default fetch.max.bytes, the cap on whatever a client asks for.
	maxFetchBytes = 55 << 20
	// firstWithRack is the first version of Fetch that a follower answers.
	firstWithRack     = 11
	firstWithSessions = 7
)

// reading is one partition's share of a fetch.
type reading struct {
	topic   *kmsg.FetchRequestTopic
	asked   *kmsg.FetchRequestTopicPartition
	answer  *kmsg.FetchResponseTopicPartition
	entries []replica.Entry
	size    int64
}

// fetch serves consumers; followers copy inside the core. Only a fetch of no partition gets a session. For any other,
// session id 0 tells the client to name every partition each time.
func (c *call) fetch(req *kmsg.FetchRequest, resp *kmsg.FetchResponse) {
	switch {
	case req.SessionEpoch > 1 && c.node.HasSession(req.SessionID):
		resp.ErrorCode = kerr.InvalidFetchSessionEpoch.Code
		return
	case req.SessionEpoch > 0:
		c.node.CloseSession(req.SessionID)
		resp.ErrorCode = kerr.FetchSessionIDNotFound.Code
		return
	}
	if c.node.CloseSession(req.SessionID); req.SessionEpoch == 0 && len(req.Topics) == 0 && req.Version >= firstWithSessions {
		resp.SessionID = c.cluster.OpenSession(c.node)
	}
	var readings []reading
	var partitions []*core.Partition
	for t := range req.Topics {
		topic := &req.Topics[t]
		answers := make([]kmsg.FetchResponseTopicPartition, len(topic.Partitions))
		resp.Topics = append(resp.Topics, kmsg.FetchResponseTopic{Topic: topic.Topic, TopicID: topic.TopicID, Partitions: answers})
		for i := range topic.Partitions {
			readings = append(readings, reading{topic: topic, asked: &topic.Partitions[i], answer: &answers[i]})
			if p, err := c.partitionOf(req.Version, topic.Topic, topic.TopicID, topic.Partitions[i].Partition); err == nil {
				partitions = append(partitions, p)
			}
		}
	}
	c.await(partitions, req.MaxWaitMillis, func() bool { return c.readAll(req, readings) })

	c.unlock() // entries never change, so the bulk of the work needs no lock
	defer c.lock()
	for _, r := range readings {
		r.answer.RecordBatches = make([]byte, 0, r.size)
		for _, e := range r.entries {
			r.answer.RecordBatches = e.AppendTo(r.answer.RecordBatches, e.Base, e.Epoch)
		}
	}
}

// readAll reads what is there now, and reports whether it is worth sending without a wait.
func (c *call) readAll(req *kmsg.FetchRequest, readings []reading) (enough bool) {
	var total int64
	for i := range readings {
		r := &readings[i]
		r.entries, r.size = nil, 0
		*r.answer = kmsg.NewFetchResponseTopicPartition()
		r.answer.Partition, r.answer.HighWatermark = r.asked.Partition, -1
		source, err := c.locate(req, r)
		if r.answer.ErrorCode = errcode.Of(err); source == nil {
			enough = true
			continue
		}
		room := min(int64(r.asked.PartitionMaxBytes), int64(min(req.MaxBytes, maxFetchBytes))-total)
		// Only the first batch of a response may exceed the limits.
		if entries, size := source.Log.Read(r.asked.FetchOffset, source.Readable(), room); size <= room || total == 0 {
			r.entries, r.size = entries, size
			total += size
		}
	}
	return enough || len(readings) == 0 || total >= int64(req.MinBytes)
}

// locate returns the replica to read. It is nil if the answer is an error or sends the client elsewhere.
func (c *call) locate(req *kmsg.FetchRequest, r *reading) (*core.Replica, error) {
	p, err := c.partitionOf(req.Version, r.topic.Topic, r.topic.TopicID, r.asked.Partition)
	if err != nil {
		return nil, err
	}
	source, err := c.replicaFor(p, r.asked.CurrentLeaderEpoch, req.Version >= firstWithRack)
	if err != nil {
		return nil, err
	}
	offset, answer := r.asked.FetchOffset, r.answer
	answer.HighWatermark, answer.LastStableOffset, answer.LogStartOffset = source.Readable(), source.Readable(), source.Log.Start()
	if offset < source.Log.Start() {
		return nil, kerr.OffsetOutOfRange
	}
	if last := r.asked.LastFetchedEpoch; last >= 0 {
		epoch, end := source.EndOfEpoch(last)
		if end < 0 {
			return nil, kerr.OffsetOutOfRange
		}
		if epoch < last || end < offset {
			answer.DivergingEpoch.Epoch, answer.DivergingEpoch.EndOffset = epoch, end
			return nil, nil
		}
	}
	if offset > source.Log.End() {
		return nil, kerr.OffsetOutOfRange
	}
	if answer.PreferredReadReplica = c.cluster.NearerReplica(source, req.Rack, offset); answer.PreferredReadReplica >= 0 {
		return nil, nil
	}
	return source, nil
}

// replicaFor returns this broker's copy of a partition, for a client that believes in this epoch.
func (c *call) replicaFor(p *core.Partition, epoch int32, followerWillDo bool) (*core.Replica, error) {
	r, err := p.ReplicaOn(c.node)
	if err != nil {
		return nil, err
	}
	if err := p.CheckEpoch(epoch); err != nil {
		return nil, err
	}
	if followerWillDo {
		return r, nil
	}
	return p.LeaderOn(c.node)
}
