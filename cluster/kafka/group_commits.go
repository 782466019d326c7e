package kafka

import (
	"cmp"
	"context"
	"encoding/base64"
	"slices"
	"sync"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"
	"golang.org/x/sync/errgroup"
)

const (
	groupsPerRequest = 200
	// fetchOfManyGroups is the first version of OffsetFetch that takes several groups.
	fetchOfManyGroups = 8
	// singleFetchesAtOnce is how many requests are in flight to a broker that takes one group in each.
	singleFetchesAtOnce = 16
)

// commits holds the committed offsets of the groups that were fetched, by their id.
type commits map[string][]kmsg.OffsetFetchResponseGroupTopic

// groupError is nil for a group that has been deleted, or has changed its type, since it was listed.
func (c *Client) groupError(key kmsg.Key, code int16) error {
	if code == kerr.GroupIDNotFound.Code {
		return nil
	}
	return c.answered(key, code, nil)
}

// fetchCommits reads every committed offset of the groups. It also returns what it has when it fails.
func (r *reading) fetchCommits(ctx context.Context, via sender, groups []*listedGroup) (commits, error) {
	var ids []string
	for _, g := range groups {
		if g.Type != shareGroup {
			ids = append(ids, g.id)
		}
	}
	perRequest, atOnce := groupsPerRequest, 1
	if r.features.version(kmsg.OffsetFetch) < fetchOfManyGroups {
		perRequest, atOnce = 1, singleFetchesAtOnce
	}
	found := commits{}
	var mu sync.Mutex
	var requests errgroup.Group
	requests.SetLimit(atOnce)
	for batch := range slices.Chunk(ids, perRequest) {
		requests.Go(func() error {
			answers, err := fetchOffsets(ctx, via, batch)
			mu.Lock()
			defer mu.Unlock()
			for _, g := range answers {
				if g.ErrorCode == 0 {
					found[g.Group] = g.Topics
				}
				err = cmp.Or(err, r.client.groupError(kmsg.OffsetFetch, g.ErrorCode))
			}
			return err
		})
	}
	return found, requests.Wait()
}

// fetchOffsets gives an old broker's answer, which is about the first group only, in the newer form.
func fetchOffsets(ctx context.Context, via sender, ids []string) ([]kmsg.OffsetFetchResponseGroup, error) {
	req := kmsg.NewPtrOffsetFetchRequest()
	req.Group = ids[0]
	for _, id := range ids {
		entry := kmsg.NewOffsetFetchRequestGroup()
		entry.Group = id
		req.Groups = append(req.Groups, entry)
	}
	resp, err := req.RequestWith(ctx, via)
	if err != nil {
		return nil, err
	}
	if resp.Version >= fetchOfManyGroups {
		return resp.Groups, nil
	}
	only := kmsg.OffsetFetchResponseGroup{Group: ids[0], ErrorCode: resp.ErrorCode}
	for _, t := range resp.Topics {
		topic := kmsg.OffsetFetchResponseGroupTopic{Topic: t.Topic}
		for _, p := range t.Partitions {
			topic.Partitions = append(topic.Partitions, kmsg.OffsetFetchResponseGroupTopicPartition(p))
		}
		only.Topics = append(only.Topics, topic)
	}
	return []kmsg.OffsetFetchResponseGroup{only}, nil
}

// topicNamer returns a function that names the topic of an answer, which from Kafka 4.2 has only its id.
func (r *reading) topicNamer() func(kmsg.OffsetFetchResponseGroupTopic) string {
	byUID := sync.OnceValue(func() map[string]string {
		names := make(map[string]string, len(r.snap.Topics))
		for i := range r.snap.Topics {
			names[r.snap.Topics[i].UID] = r.snap.Topics[i].Name
		}
		return names
	})
	return func(t kmsg.OffsetFetchResponseGroupTopic) string {
		if t.Topic != "" {
			return t.Topic
		}
		return byUID()[base64.RawURLEncoding.EncodeToString(t.TopicID[:])]
	}
}
