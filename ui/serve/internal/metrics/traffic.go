package metrics

import (
	"cmp"
	"slices"

	"ballast/cluster"
	"ballast/cluster/watch"
)

// busiestTopics bounds the topics that get series of their own.
const busiestTopics = 20

var (
	brokerIn     = describe("broker_in_bytes_per_second", "An estimate of the bytes that the broker's replicas take in.", "broker")
	brokerOut    = describe("broker_out_bytes_per_second", "An estimate of the bytes that the broker sends as a leader, to followers and to consumers that commit.", "broker")
	topicWritten = describe("topic_write_bytes_per_second", "An estimate of the bytes that producers add to one copy of the topic, for the 20 busiest.", "topic")
	topicRead    = describe("topic_read_bytes_per_second", "An estimate of the bytes that consumers which commit read of the topic, for the 20 busiest.", "topic")
)

func (s scrape) traffic(view *watch.View) {
	for id, load := range view.Loads {
		if view.Snapshot.Alive(id) {
			ifKnown(s, brokerIn, load.In, id.String())
			ifKnown(s, brokerOut, load.Out, id.String())
		}
	}
	type topicRates struct {
		name          string
		written, read cluster.Maybe[int64]
	}
	topics := make([]topicRates, len(view.Snapshot.Topics))
	for i := range topics {
		topics[i].name = view.Snapshot.Topics[i].Name
		topics[i].written, topics[i].read = view.Snapshot.Topics[i].Rates()
	}
	slices.SortStableFunc(topics, func(a, b topicRates) int {
		return cmp.Compare(b.written.Value+b.read.Value, a.written.Value+a.read.Value)
	})
	for _, t := range topics[:min(busiestTopics, len(topics))] {
		ifKnown(s, topicWritten, t.written, t.name)
		ifKnown(s, topicRead, t.read, t.name)
	}
}
