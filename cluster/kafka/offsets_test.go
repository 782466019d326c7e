package kafka_test

import (
	"fmt"
	"testing"

	"github.com/twmb/franz-go/pkg/kadm"

	"ballast/cluster"
	"ballast/cluster/clustertest"
)

func TestLeadersTellWhereTheirLogsStartAndEnd(t *testing.T) {
	c := clustertest.Shared(t)
	topic := c.Topic(t, [][]int32{{1, 2}, {2, 3}})
	c.Fill(t, topic, 5*16<<10)
	var before kadm.Offsets
	before.AddOffset(topic, 1, 2, -1)
	if _, err := c.Admin(t).DeleteRecords(t.Context(), before); err != nil {
		t.Fatal(err)
	}
	query := cluster.Query{Want: cluster.RateDetails, Topics: []string{topic}}
	readUntil(t, connect(t, c), query, "the offsets", func(s *cluster.Snapshot) error {
		for i, want := range []cluster.OffsetRange{{Start: 0, End: 5}, {Start: 2, End: 5}} {
			if p := s.Topics[0].Partitions[i]; p.Offsets != cluster.Known(want) || s.Broker(p.Leader).OffsetsAt.Before(s.TakenAt) {
				return fmt.Errorf("partition %d has %v, and the gaps are %v", i, p.Offsets, s.Gaps)
			}
		}
		return nil
	})
}
