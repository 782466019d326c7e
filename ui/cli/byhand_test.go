package cli_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"ballast/actions"
	"ballast/cluster/clustertest"
)

func awaitPartitions(t *testing.T, c *clustertest.Cluster, topic string, count int, holds func(i int, p clustertest.Partition) bool) {
	t.Helper()
	clustertest.Eventually(t, "the partitions of "+topic, func() error {
		all := c.Partitions(t, topic)
		for i, p := range all {
			if len(all) != count || !holds(i, p) {
				return fmt.Errorf("%+v", all)
			}
		}
		return nil
	})
}

func TestMoveAndAddPartitionsUnderWrites(t *testing.T) {
	c := clustertest.Shared(t)
	topic := c.Topic(t, [][]int32{{1, 2}, {2, 3}})
	producer, ballast := c.Produce(t, topic), newOperator(t, c.BootstrapFlag())

	ballast.run(3, "move --yes --to 4 "+topic)
	ballast.run(0, "move --yes --to 5,4 "+topic+":0")
	ballast.run(0, "move --yes --leader 3 "+topic+":1")
	awaitPartitions(t, c, topic, 2, func(i int, p clustertest.Partition) bool {
		return slices.Equal(p.Replicas, [][]int32{{5, 4}, {3, 2}}[i]) && p.Leader == p.Replicas[0]
	})
	ballast.run(0, "move --yes --off 2 "+topic)
	requireCopies(t, c, topic, [][]int32{{5, 4}, {3, 2}}, 2, 2)

	var plan actions.Plan
	ballast.decode(0, "topics set --yes --partitions 5 "+topic, &plan)
	awaitPartitions(t, c, topic, 5, func(i int, p clustertest.Partition) bool {
		return i < 2 || fmt.Sprint(p.Replicas) == fmt.Sprint(plan.Steps.AddPartitions[0].Replicas[i-2]) && c.Rack(p.Replicas[0]) != c.Rack(p.Replicas[1])
	})
	ballast.run(3, "topics set --yes --partitions 4 "+topic)
	producer.WaitForMore(t, 20)
	producer.Verify(t)
	c.WaitLeftovers(t, nil)
}

// writeAged writes records of recordBytes to partition 0, each in a batch of its own.
func writeAged(t *testing.T, c *clustertest.Cluster, topic string, count int, age time.Duration) {
	t.Helper()
	client := c.Client(t, kgo.ProducerBatchCompression(kgo.NoCompression()))
	for range count {
		record := &kgo.Record{Topic: topic, Value: make([]byte, recordBytes), Timestamp: time.Now().Add(-age)}
		if err := client.ProduceSync(t.Context(), record).FirstErr(); err != nil {
			t.Fatal(err)
		}
	}
}

func TestShorterRetentionFreesWhatItsPreviewSays(t *testing.T) {
	c := clustertest.Shared(t)
	topic := c.Topic(t, [][]int32{{1, 2}}, "segment.ms=3600000") // so the new records begin a segment
	writeAged(t, c, topic, 30, 48*time.Hour)
	writeAged(t, c, topic, 10, 0)
	c.Commit(t, topic+"-slow", topic, 29)
	c.Commit(t, topic+"-quick", topic, 30)
	ballast := newOperator(t, c.BootstrapFlag())
	size := func() int64 {
		var shown struct {
			Size int64 `json:"size_bytes"`
		}
		ballast.decode(0, "topics "+topic, &shown)
		return shown.Size
	}
	before := size()

	var plan actions.Plan
	ballast.decode(3, "topics set --yes --retention 1d "+topic, &plan)
	at := slices.IndexFunc(plan.Checks, func(c actions.Check) bool { return c.Name == "unread-records" })
	if at < 0 || !slices.Equal(plan.Checks[at].AtFault, []string{topic + "-slow"}) {
		t.Errorf("%+v", plan.Checks)
	}
	if deleted := plan.Preview.Deleted.Value; deleted != before*3/4 || plan.Preview.Freed.Value != 2*deleted || size() != before {
		t.Fatalf("of %d bytes: %+v", before, plan.Preview)
	}
	var ran struct{ Job struct{ ID string } }
	ballast.decode(0, "topics set --yes --accept data-loss --retention 1d "+topic, &ran)
	ballast.await("topics -o json "+topic, `"retention_ms": 86400000`)
	ballast.run(0, "jobs rollback --yes "+ran.Job.ID) // the week that it inherits again is longer
	ballast.await("topics -o json "+topic, `"retention_ms": 604800000`)
	ballast.run(3, "topics set --yes --retention-bytes 1GiB "+topic)

	t.Run("the records go", func(t *testing.T) {
		clustertest.Long(t) // Kafka looks at retention only some time after its start
		ballast.run(0, "topics set --yes --accept data-loss --retention 1d "+topic)
		clustertest.Eventually(t, "the old records to go", func() error {
			if now := size(); now != before-plan.Preview.Deleted.Value {
				return fmt.Errorf("%d of %d bytes are left", now, before)
			}
			return nil
		})
	})
}
