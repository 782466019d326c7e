package kafka_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"ballast/broker"
	"ballast/cluster"
	"ballast/cluster/kafka"
	"ballast/cluster/profile"
)

// BenchmarkGroups reads 200,000 partitions, of which 2,000 groups have each committed 100. The time includes the
// embedded cluster's.
func BenchmarkGroups(b *testing.B) {
	const topics, partitions = 2000, 100
	config := broker.Config{Nodes: broker.Nodes(12)}
	for i := range topics {
		config.Topics = append(config.Topics, broker.Topic{
			Name: fmt.Sprint("topic-", i), ReplicationFactor: 1, Partitions: slices.Repeat([]broker.Partition{{}}, partitions),
		})
	}
	must := func(err error) {
		if err != nil {
			b.Fatal(err)
		}
	}
	brokers, err := broker.Start(config)
	must(err)
	defer brokers.Close()
	committer, err := kgo.NewClient(kgo.SeedBrokers(brokers.Addrs()...))
	must(err)
	defer committer.Close()
	for _, topic := range config.Topics {
		var offsets kadm.Offsets
		for partition := range int32(partitions) {
			offsets.AddOffset(topic.Name, partition, 0, -1)
		}
		must(kadm.NewClient(committer).CommitAllOffsets(b.Context(), "readers-of-"+topic.Name, offsets))
	}
	client, err := kafka.New(profile.Plaintext("bench", brokers.Addrs()...))
	must(err)
	defer client.Close()
	s, err := client.Read(b.Context(), groupsQuery)
	if must(err); !s.GroupsComplete() || len(s.Groups) != topics {
		b.Fatalf("%d groups, gaps %v", len(s.Groups), s.Gaps)
	}
	for _, run := range []struct {
		name  string
		query cluster.Query
	}{{"without", cluster.Query{}}, {"poll", cluster.Query{Want: cluster.Groups, OffsetLimit: 25_000}}, {"all", groupsQuery}} {
		b.Run(run.name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				run.query.Previous = s
				s, err = client.Read(b.Context(), run.query)
				must(err)
			}
		})
	}
}
