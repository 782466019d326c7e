package kafka

import (
	"cmp"
	"context"
	"encoding/base64"
	"fmt"
	"slices"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"ballast/cluster"
)

// metadataRequest asks for these topics: all of them if nil, none if empty.
func metadataRequest(topics []string) *kmsg.MetadataRequest {
	req := kmsg.NewPtrMetadataRequest()
	req.AllowAutoTopicCreation = false
	if topics != nil {
		req.Topics = make([]kmsg.MetadataRequestTopic, 0, len(topics))
	}
	for _, name := range slices.Compact(slices.Sorted(slices.Values(topics))) {
		req.Topics = append(req.Topics, kmsg.MetadataRequestTopic{Topic: &name})
	}
	return req
}

// metadata bypasses franz-go's cache, which can be five seconds old.
func (c *Client) metadata(ctx context.Context, topics []string) (*kmsg.MetadataResponse, error) {
	ctx, cancel := context.WithTimeout(ctx, readTimeout)
	defer cancel()
	resp, err := metadataRequest(topics).RequestWith(ctx, sender(c.direct.toAny))
	if err == nil {
		err = answered(kmsg.Metadata, resp.ErrorCode, nil)
	}
	if err != nil {
		return nil, err
	}
	live := make([]endpoint, len(resp.Brokers))
	for i, b := range resp.Brokers {
		live[i] = endpoint{cluster.BrokerID(b.NodeID), b.Host, b.Port}
	}
	slices.SortFunc(live, func(a, b endpoint) int { return cmp.Compare(a.id, b.id) })
	c.direct.learn(live)
	c.forwarded.learn(live)
	return resp, nil
}

func (r *reading) addTopics(metadata *kmsg.MetadataResponse) {
	r.snap.Topics = make([]cluster.Topic, 0, len(metadata.Topics))
	for i := range metadata.Topics {
		switch listed := &metadata.Topics[i]; {
		case len(listed.Partitions) > 0:
			r.snap.Topics = append(r.snap.Topics, newTopic(listed))
		case listed.ErrorCode == kerr.TopicAuthorizationFailed.Code:
			denied := answered(kmsg.Metadata, listed.ErrorCode, nil)
			r.missing(cluster.Named, cluster.NoBroker, fmt.Errorf("topic %s: %w", text(listed.Topic), denied))
		}
	}
	r.snap.Sort()
}

func newTopic(listed *kmsg.MetadataResponseTopic) cluster.Topic {
	t := cluster.Topic{Name: text(listed.Topic), Internal: listed.IsInternal}
	if listed.TopicID != [16]byte{} {
		t.UID = base64.RawURLEncoding.EncodeToString(listed.TopicID[:])
	}
	// One allocation holds all of the topic's lists.
	total := 0
	for i := range listed.Partitions {
		total += len(listed.Partitions[i].Replicas) + len(listed.Partitions[i].ISR)
	}
	free := make([]cluster.BrokerID, total)
	carve := func(ids []int32) []cluster.BrokerID {
		list := free[:len(ids):len(ids)]
		free = free[len(ids):]
		for i, id := range ids {
			list[i] = cluster.BrokerID(id)
		}
		return list
	}
	t.Partitions = make([]cluster.Partition, len(listed.Partitions))
	for i := range listed.Partitions {
		p := &listed.Partitions[i]
		t.Partitions[i] = cluster.Partition{
			ID: p.Partition, Leader: max(cluster.BrokerID(p.Leader), cluster.NoBroker), Epoch: p.LeaderEpoch,
			Replicas: carve(p.Replicas), ISR: carve(p.ISR),
		}
	}
	return t
}

// byTopic groups partition numbers under their topic, as most requests list them.
func byTopic[T any](ids []cluster.PartitionID, entry func(topic string, partitions []int32) T) []T {
	ids = slices.Compact(slices.SortedFunc(slices.Values(ids), cluster.PartitionID.Compare))
	entries := []T{}
	for len(ids) > 0 {
		var numbers []int32
		topic := ids[0].Topic
		for ; len(ids) > 0 && ids[0].Topic == topic; ids = ids[1:] {
			numbers = append(numbers, ids[0].Partition)
		}
		entries = append(entries, entry(topic, numbers))
	}
	return entries
}
