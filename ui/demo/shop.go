package demo

import (
	"maps"
	"strconv"

	"ballast/broker"
	"ballast/cluster"
)

// shopTopic is a topic of the web shop that the demo plays.
type shopTopic struct {
	name           string
	partitions, rf int
	kib            int64 // of an average partition, with six brokers
	perTick        int   // records that the producer writes to it
	configs        map[string]string
}

var compacted = map[string]string{cluster.CleanupPolicyKey: "compact"}

// shop fills a little over a quarter of each disk, so that one broker can take over from its neighbour in the rack.
// Its overrides are the kind that gather in a real cluster, and give the audit something to find.
var shop = []shopTopic{
	{name: "__consumer_offsets", partitions: 6, rf: 3, configs: compacted}, // here from the start, so that the first look at the demo holds
	{name: "audit-log", partitions: 3, rf: 3, kib: 1400},
	{name: "clickstream", partitions: 12, rf: 2, kib: 800, perTick: 8, configs: map[string]string{cluster.MinISRKey: "1"}},
	{name: "customers", partitions: 6, rf: 3, kib: 1100, configs: compacted},
	{name: "inventory", partitions: 6, rf: 3, kib: 800},
	{name: "metrics", partitions: 6, rf: 2, kib: 700, configs: map[string]string{cluster.MinISRKey: "1"}},
	{name: "orders", partitions: 12, rf: 3, kib: 560, perTick: 4},
	{name: "payments", partitions: 6, rf: 3, kib: 360, perTick: 2, configs: map[string]string{cluster.MinISRKey: "2"}},
	{name: "shipments", partitions: 6, rf: 3, kib: 320},
}

// unevenness is each partition's size as a percentage of its topic's average: real keys never spread evenly.
var unevenness = [...]int64{118, 86, 96, 109, 79, 112}

// shopTopics fits the shop to a number of brokers. Fewer than six get smaller partitions, so no disk starts full.
func shopTopics(nodes int) []broker.Topic {
	topics := make([]broker.Topic, len(shop))
	for i, t := range shop {
		rf := min(t.rf, nodes)
		average := t.kib << 10 * int64(min(nodes, DefaultNodes)) / DefaultNodes
		topic := broker.Topic{Name: t.name, ReplicationFactor: rf, Configs: map[string]string{}}
		maps.Copy(topic.Configs, t.configs)
		for p := range t.partitions {
			size := average * unevenness[(p+i)%len(unevenness)] / 100
			topic.Partitions = append(topic.Partitions, broker.Partition{Bytes: size})
		}
		if t.perTick > 0 {
			topic.Configs["retention.bytes"] = strconv.FormatInt(average*5/4, 10)
		}
		topics[i] = topic
	}
	return topics
}
