package demo

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"ballast/broker"
)

// A sale makes one broker hot. Its topic is written slowly enough to be moved under the demo's throttle, and is read by
// so many groups that its leader sends far more than the other brokers.
const (
	saleTopic      = "flash-sale"
	salePartitions = 6
	saleGroups     = 12
	saleRecord     = 6 << 10 // bytes for each partition in a tick
	saleLasts      = 5 * time.Minute
	// faultWait bounds the requests that cause a fault, since the demo may have no controller.
	faultWait = 5 * time.Second
)

func (c *Cluster) startSale(leader int32) error {
	running := slices.DeleteFunc(c.brokers.Nodes(), func(n broker.Node) bool { return n.Down })
	at := slices.IndexFunc(running, func(n broker.Node) bool { return n.ID == leader })
	if at < 0 {
		return fmt.Errorf("broker %d is not running: choose one that is", leader)
	}
	producer, err := newClient(c.episodes.life, c.Bootstrap(), "demo-sale", producing()...)
	if err != nil {
		return err
	}
	if err := createSaleTopic(c.episodes.life, producer, running[at], running); err != nil {
		producer.Close()
		return err
	}
	c.episodes.running.Go(func() {
		defer producer.Close()
		groups := runSale(c.episodes.life, c.Bootstrap(), producer)
		// If a fault keeps these from being deleted, the next sale says so.
		ctx, cancel := context.WithTimeout(c.episodes.life, faultWait)
		defer cancel()
		_, _ = kadm.NewClient(producer).DeleteTopics(ctx, saleTopic)
		_, _ = kadm.NewClient(producer).DeleteGroups(ctx, groups...)
	})
	return nil
}

func createSaleTopic(ctx context.Context, client *kgo.Client, leader broker.Node, running []broker.Node) error {
	topic := kmsg.CreateTopicsRequestTopic{Topic: saleTopic, NumPartitions: -1, ReplicationFactor: -1,
		Configs: []kmsg.CreateTopicsRequestTopicConfig{{Name: "retention.bytes", Value: new("131072")}}}
	for p := range salePartitions {
		topic.ReplicaAssignment = append(topic.ReplicaAssignment,
			kmsg.CreateTopicsRequestTopicReplicaAssignment{Partition: int32(p), Replicas: ledBy(leader, running, p)})
	}
	req := kmsg.NewPtrCreateTopicsRequest()
	req.Topics = append(req.Topics, topic)
	ctx, cancel := context.WithTimeout(ctx, faultWait)
	defer cancel()
	resp, err := req.RequestWith(ctx, client)
	if err == nil {
		err = kerr.ErrorForCode(resp.Topics[0].ErrorCode)
	}
	switch {
	case errors.Is(err, kerr.TopicAlreadyExists):
		return fmt.Errorf("the topic %s exists already: wait for the end of the last sale, which takes five minutes", saleTopic)
	case err != nil:
		return fmt.Errorf("create the topic %s (the demo needs a controller for that): %w", saleTopic, err)
	}
	return nil
}

// ledBy picks up to three replicas, no two in one rack. Each partition starts its search at another broker.
func ledBy(leader broker.Node, running []broker.Node, partition int) []int32 {
	const rf = 3
	place := func(n broker.Node) string { return cmp.Or(n.Rack, fmt.Sprint(n.ID)) }
	replicas, taken := []int32{leader.ID}, []string{place(leader)}
	for i := range running {
		if n := running[(partition+i)%len(running)]; len(replicas) < rf && !slices.Contains(taken, place(n)) {
			replicas, taken = append(replicas, n.ID), append(taken, place(n))
		}
	}
	return replicas
}

// runSale writes and reads until the sale is over, and returns the groups that read.
func runSale(life context.Context, bootstrap []string, producer *kgo.Client) (groups []string) {
	ctx, cancel := context.WithTimeout(life, saleLasts)
	var readers sync.WaitGroup
	defer readers.Wait()
	defer cancel()
	for i := range saleGroups {
		group := fmt.Sprintf("storefront-%02d", i+1)
		consumer, err := newClient(life, bootstrap, "demo-"+group, kgo.ConsumerGroup(group), kgo.ConsumeTopics(saleTopic), kgo.AutoCommitInterval(time.Second))
		if err != nil {
			return groups // the producer was made with the same addresses
		}
		groups = append(groups, group)
		readers.Go(func() {
			defer consumer.Close()
			consume(ctx, consumer)
		})
	}
	page := make([]byte, saleRecord)
	for range ticks(ctx) {
		for p := range int32(salePartitions) {
			producer.TryProduce(ctx, &kgo.Record{Topic: saleTopic, Partition: p, Value: page}, nil)
		}
	}
	return groups
}
