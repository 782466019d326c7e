package clustertest

import (
	"context"
	"errors"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
)

// Stream writes to a topic at a steady rate until the test ends.
type Stream struct{ written, records atomic.Int64 }

// Stream starts writing about this many bytes a second to each partition of a topic, uncompressed and with acks=all.
// The records share 16 keys, so compaction leaves few of them. It returns after the first acknowledgement.
func (c *Cluster) Stream(t testing.TB, topic string, bytesPerSecond int) *Stream {
	t.Helper()
	const ticks, keys = 20, 16
	s, partitions := &Stream{}, len(c.Partitions(t, topic))
	client, err := c.newClient(kgo.RecordPartitioner(kgo.ManualPartitioner()), kgo.ProducerBatchCompression(kgo.NoCompression()),
		kgo.ProducerLinger(0), kgo.WithHooks(batchCounter{s}))
	must(t, "create a producer", err)

	ctx, cancel := context.WithCancel(context.Background())
	var writer sync.WaitGroup
	writer.Go(func() {
		value, tick := make([]byte, bytesPerSecond/ticks), time.NewTicker(time.Second/ticks)
		defer tick.Stop()
		for n := 0; ctx.Err() == nil; n++ {
			for partition := range int32(partitions) {
				client.TryProduce(ctx, &kgo.Record{Topic: topic, Partition: partition, Key: []byte(strconv.Itoa(n % keys)), Value: value}, nil)
			}
			<-tick.C
		}
	})
	t.Cleanup(func() {
		cancel()
		writer.Wait()
		client.Close()
	})
	Eventually(t, "a write to "+topic, func() error {
		if s.Written() == 0 {
			return errors.New("none is acknowledged")
		}
		return nil
	})
	return s
}

// Written is the bytes that have reached one copy of the topic's logs.
func (s *Stream) Written() int64 { return s.written.Load() }

// RecordSize is the bytes that an average record takes in the log, with its share of its batch's header.
func (s *Stream) RecordSize() float64 { return float64(s.written.Load()) / float64(s.records.Load()) }

type batchCounter struct{ *Stream }

func (b batchCounter) OnProduceBatchWritten(_ kgo.BrokerMetadata, _ string, _ int32, batch kgo.ProduceBatchMetrics) {
	const header = 61
	b.records.Add(int64(batch.NumRecords))
	b.written.Add(int64(header + batch.CompressedBytes))
}
