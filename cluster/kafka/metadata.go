package kafka

import (
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"slices"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"ballast/cluster"
	"ballast/cluster/internal/idlist"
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

// listing is a broker's copy of the metadata.
type listing struct {
	*kmsg.MetadataResponse
	from string // the address that was asked
}

func (c *Client) metadata(ctx context.Context, topics []string) (listing, error) {
	ctx, cancel := c.limits.within(ctx, longestWait)
	defer cancel()
	a := c.askAny(ctx, forMetadata, metadataRequest(topics))
	if a.err != nil {
		return listing{}, a.err
	}
	resp := a.resp.(*kmsg.MetadataResponse)
	if err := c.answered(kmsg.Metadata, resp.ErrorCode, nil); err != nil {
		return listing{}, err
	}
	if gone := c.directory.learn(resp.Brokers); len(gone) > 0 {
		c.pool.drop(func(to route) bool { return to.purpose != forChanges && slices.Contains(gone, to.address) })
	}
	return listing{resp, a.from}, nil
}

// addTopics moves the topics out of the listing, which is then small enough to keep for the rest of a read.
func (r *reading) addTopics(metadata listing) {
	r.snap.Topics = make([]cluster.Topic, 0, len(metadata.Topics))
	for i := range metadata.Topics {
		listed := &metadata.Topics[i]
		if len(listed.Partitions) > 0 {
			r.correctListenerErrors(listed)
			r.snap.Topics = append(r.snap.Topics, newTopic(listed))
			r.notePartitionErrors(listed)
		}
		switch err := r.client.answered(kmsg.Metadata, listed.ErrorCode, nil); {
		case err == nil, errors.Is(err, cluster.ErrNotFound), errors.Is(err, kerr.InvalidTopicException):
		case errors.Is(err, cluster.ErrDenied):
			r.missing(cluster.Named, cluster.NoBroker, fmt.Errorf("topic %s: %w", text(listed.Topic), err))
		default:
			r.missing(cluster.Leaders, cluster.NoBroker, fmt.Errorf("some topics could not be described: %w", err))
		}
		listed.Partitions = nil
	}
	metadata.Topics = nil
	r.snap.Sort()
}

// hidesLeader reports a partition's error code that says nothing on whether it has a leader.
func hidesLeader(code int16) bool {
	return code != 0 && code != kerr.LeaderNotAvailable.Code && code != kerr.ReplicaNotAvailable.Code
}

// notePartitionErrors leaves one gap for each cause, however many partitions have it.
func (r *reading) notePartitionErrors(listed *kmsg.MetadataResponseTopic) {
	for i := range listed.Partitions {
		switch code := listed.Partitions[i].ErrorCode; {
		case code == kerr.ListenerNotFound.Code:
			r.missing(cluster.Leaders, cluster.NoBroker, errLeaderLacksListener)
		case hidesLeader(code):
			r.missing(cluster.Leaders, cluster.NoBroker, fmt.Errorf("some partitions could not be described: %w", r.client.answered(kmsg.Metadata, code, nil)))
		}
	}
}

func newTopic(listed *kmsg.MetadataResponseTopic) cluster.Topic {
	t := cluster.Topic{Name: text(listed.Topic), Internal: listed.IsInternal || text(listed.Topic) == cluster.JournalTopic}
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
			Replicas: carve(p.Replicas), ISR: carve(p.ISR), LeaderUnknown: p.Leader < 0 && hidesLeader(p.ErrorCode),
		}
		if len(p.OfflineReplicas) > 0 {
			t.Partitions[i].OfflineReplicas = idlist.Convert[cluster.BrokerID](p.OfflineReplicas)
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
