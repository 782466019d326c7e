package server

import (
	"errors"
	"slices"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"ballast/broker/internal/batch"
	"ballast/broker/internal/core"
	"ballast/broker/internal/errcode"
)

const (
	acksAll = -1
	// firstByID is the first version of Produce and of Fetch that names topics by id.
	firstByID = 13
)

// partitionOf finds a partition by its topic's name or id, whichever this version carries.
func (c *call) partitionOf(version int16, name string, id [16]byte, index int32) (*core.Partition, error) {
	if version < firstByID {
		return c.cluster.Topic(name).Partition(index)
	}
	topic := c.cluster.TopicByID(id)
	if topic == nil {
		return nil, kerr.UnknownTopicID
	}
	return topic.Partition(index)
}

// delivery is one partition's share of a produce request.
type delivery struct {
	topic  *kmsg.ProduceRequestTopic
	answer *kmsg.ProduceResponseTopicPartition
	batch  *batch.Batch
	write  core.Write
	err    error
	open   bool // written, and waiting for the ISR
}

func (c *call) produce(request kmsg.Request, response kmsg.Response) error {
	req, resp := request.(*kmsg.ProduceRequest), response.(*kmsg.ProduceResponse)
	deliveries := unpack(req, resp) // checksums and decompression need no lock
	c.deliver(req, deliveries)
	for _, d := range deliveries {
		if d.answer.ErrorCode, d.answer.ErrorMessage = errcode.Split(d.err); d.err == nil {
			d.answer.BaseOffset, d.answer.LogStartOffset = d.write.Base, d.write.LogStart
		}
	}
	if req.Acks != 0 {
		return nil
	}
	if slices.ContainsFunc(deliveries, func(d *delivery) bool { return d.err != nil }) {
		return errors.New("a closed connection is the only way to tell an acks=0 producer of an error")
	}
	return errNoResponse
}

func unpack(req *kmsg.ProduceRequest, resp *kmsg.ProduceResponse) []*delivery {
	var deliveries []*delivery
	for t := range req.Topics {
		topic := &req.Topics[t]
		answers := make([]kmsg.ProduceResponseTopicPartition, len(topic.Partitions))
		resp.Topics = append(resp.Topics, kmsg.ProduceResponseTopic{Topic: topic.Topic, TopicID: topic.TopicID, Partitions: answers})
		for i, asked := range topic.Partitions {
			answers[i].Default()
			answers[i].Partition, answers[i].BaseOffset = asked.Partition, -1
			d := &delivery{topic: topic, answer: &answers[i]}
			switch {
			case req.Acks < acksAll || req.Acks > 1:
				d.err = kerr.InvalidRequiredAcks
			case req.Version < 3:
				d.err = kerr.UnsupportedVersion
			default:
				d.batch, d.err = batch.Parse(asked.Records)
			}
			deliveries = append(deliveries, d)
		}
	}
	return deliveries
}

func (c *call) deliver(req *kmsg.ProduceRequest, deliveries []*delivery) {
	c.lock()
	defer c.unlock()
	var awaited []*core.Partition
	for _, d := range deliveries {
		if d.err == nil {
			d.write, d.err = c.write(req, d)
		}
		if d.err == nil && req.Acks == acksAll {
			d.open, d.err = true, kerr.RequestTimedOut
			awaited = append(awaited, d.write.Partition)
		}
	}
	c.await(awaited, req.TimeoutMillis, func() bool {
		all := true
		for _, d := range deliveries {
			if !d.open {
				continue
			}
			if decided, err := d.write.Outcome(); decided {
				d.open, d.err = false, err
			}
			all = all && !d.open
		}
		return all
	})
}

func (c *call) write(req *kmsg.ProduceRequest, d *delivery) (core.Write, error) {
	p, err := c.partitionOf(req.Version, d.topic.Topic, d.topic.TopicID, d.answer.Partition)
	if err != nil {
		return core.Write{}, err
	}
	if p.Topic.Internal() {
		return core.Write{}, errcode.New(kerr.InvalidTopicException, "clients cannot write to the internal topic %s", p.Topic.Name)
	}
	return c.cluster.Append(c.node, p, d.batch, req.Acks == acksAll)
}

// initProducerID always gives a new id, as Kafka does for a producer without transactions.
func (c *call) initProducerID(req *kmsg.InitProducerIDRequest, resp *kmsg.InitProducerIDResponse) {
	if req.TransactionalID != nil {
		resp.ErrorCode, resp.ProducerEpoch = kerr.UnsupportedVersion.Code, -1
		return
	}
	resp.ProducerID = c.cluster.NewProducerID()
}
