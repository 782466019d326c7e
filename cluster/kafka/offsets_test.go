package kafka_test

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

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

func TestWriteRatesAreNearWhatReachedTheLog(t *testing.T) {
	clustertest.RequireReal(t) // the embedded cluster does not compact
	c := clustertest.Shared(t)
	kinds := map[string][]string{
		"plain":           nil,
		"compacted":       {"cleanup.policy=compact", "segment.ms=1000", "min.cleanable.dirty.ratio=0.01"},
		"short retention": {"retention.ms=2000", "segment.ms=1000"},
	}
	topics, streams := map[string]string{}, map[string]*clustertest.Stream{}
	for kind, configs := range kinds {
		topics[kind] = c.Topic(t, [][]int32{{1, 2}, {2, 3}}, configs...)
		streams[kind] = c.Stream(t, topics[kind], 100<<10)
	}
	client, query := connect(t, c), cluster.Query{Want: cluster.RateDetails, Topics: slices.Collect(maps.Values(topics))}
	readUntil(t, client, query, "compaction and retention to begin", func(s *cluster.Snapshot) error {
		for _, kind := range []string{"compacted", "short retention"} {
			if size := s.Topic(topics[kind]).Size(); size.Value > streams[kind].Written()*2/3 {
				return fmt.Errorf("the %s topic holds %d of %d bytes", kind, size.Value, streams[kind].Written())
			}
		}
		return nil
	})

	var meter cluster.RateMeter
	var first, last *cluster.Snapshot
	// The meter gets every reading. The truth needs the offsets of the first and the last.
	for tick := time.Tick(time.Second); meter.Measured() < 9*time.Second; <-tick {
		last = readUntil(t, client, query, "a reading", func(s *cluster.Snapshot) error {
			if meter.Observe(s); len(s.Gaps) > 0 {
				return fmt.Errorf("the gaps are %v", s.Gaps)
			}
			return nil
		})
		first = cmp.Or(first, last)
	}
	meter.Fill(last)
	for kind, stream := range streams {
		var truth float64 // the records that reached the logs, at the size that the producer gave them
		for i, p := range last.Topic(topics[kind]).Partitions {
			records := p.Offsets.Value.End - first.Topic(topics[kind]).Partitions[i].Offsets.Value.End
			truth += float64(records) * stream.RecordSize() / last.Broker(p.Leader).OffsetsAt.Sub(first.Broker(p.Leader).OffsetsAt).Seconds()
		}
		written, _ := last.Topic(topics[kind]).Rates()
		ratio := float64(written.Value) / truth
		if t.Logf("%s: %.3f of %.0f bytes a second", kind, ratio, truth); math.Abs(ratio-1) > 0.15 {
			t.Errorf("the %s topic is measured at %v, and was written at %.0f", kind, written, truth)
		}
	}
}

func TestALeaderIsTimedUnlessItIsSilent(t *testing.T) {
	query := cluster.Query{Want: cluster.RateDetails | cluster.Watermarks}
	simulate(t, func(t *testing.T, s *sim) {
		client := s.connect()
		leader := func() *cluster.Broker {
			got := read(t, client, query)
			return got.Broker(got.Topics[0].Partitions[0].Leader)
		}
		s.set(rewriting(func(r *kmsg.ListOffsetsResponse) { r.Topics[0].Partitions[0].ErrorCode = kerr.KafkaStorageError.Code }))
		if b := leader(); b.OffsetsTook == 0 {
			t.Errorf("an error for one partition passes for silence: %+v", b)
		}
		s.set(rewriting(func(*kmsg.DescribeLogDirsResponse) { time.Sleep(time.Second) }))
		if b := leader(); b.RateBlur < time.Second {
			t.Errorf("late sizes: %+v", b)
		}
	})
}
