package kafka_test

import (
	"fmt"
	"slices"
	"testing"

	"ballast/cluster"
	"ballast/cluster/clustertest"
)

func TestSnapshotsShareOnlyTheLogsThatAreUnchanged(t *testing.T) {
	c := clustertest.Shared(t)
	idle, busy := c.Topic(t, [][]int32{{1, 2, 3}}), c.Topic(t, [][]int32{{1, 2, 3}})
	logs := func(s *cluster.Snapshot, topic string) []cluster.Log { return s.Topic(topic).Partitions[0].Logs }
	holdAtLeast := func(bytes int64) func(*cluster.Snapshot) error {
		return func(s *cluster.Snapshot) error {
			short := func(log cluster.Log) bool { return log.Size.Value < bytes }
			if len(logs(s, idle)) != 3 || len(logs(s, busy)) != 3 || slices.ContainsFunc(logs(s, busy), short) {
				return fmt.Errorf("the logs are %v and %v", logs(s, idle), logs(s, busy))
			}
			return nil
		}
	}
	client, query := connect(t, c), cluster.Query{Want: cluster.Sizes, Topics: []string{idle, busy}}
	before := readUntil(t, client, query, "every log", holdAtLeast(0))
	published := slices.Clone(logs(before, busy))

	c.Fill(t, busy, 16<<10)
	query.Previous = before
	after := readUntil(t, client, query, "the logs to grow", holdAtLeast(1))
	if &logs(after, idle)[0] != &logs(before, idle)[0] {
		t.Error("the idle partition's logs were copied")
	}
	if !slices.Equal(logs(before, busy), published) {
		t.Errorf("the earlier snapshot's logs changed from %v to %v", published, logs(before, busy))
	}
}
