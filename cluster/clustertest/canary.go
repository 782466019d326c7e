package clustertest

import (
	"context"
	"errors"
	"sync"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
)

// Canary writes to every partition of a topic with acks=all, and retries by itself, so that it sees the errors which a
// client's own retries hide.
type Canary struct {
	stop func()

	mu     sync.Mutex
	report CanaryReport
}

// CanaryReport is what a canary has met.
type CanaryReport struct {
	Acked  int
	Errors map[string]int // by Kafka's name, or "connection"
	Worst  time.Duration  // from a record's first attempt to its acknowledgement
}

// NotEnoughReplicas counts the writes that were refused for want of in-sync replicas.
func (r CanaryReport) NotEnoughReplicas() int {
	return r.Errors[kerr.NotEnoughReplicas.Message] + r.Errors[kerr.NotEnoughReplicasAfterAppend.Message]
}

// Canary starts writing ten records a second to each partition.
func (c *Cluster) Canary(t testing.TB, topic string) *Canary {
	t.Helper()
	client, err := c.newClient(kgo.RecordPartitioner(kgo.ManualPartitioner()), kgo.RequiredAcks(kgo.AllISRAcks()),
		kgo.DisableIdempotentWrite(), kgo.RecordRetries(0), kgo.ProducerLinger(0))
	must(t, "create a producer", err)
	canary := &Canary{report: CanaryReport{Errors: map[string]int{}}}
	ctx, cancel := context.WithCancel(context.Background())
	var writers sync.WaitGroup
	for partition := range c.Partitions(t, topic) {
		writers.Go(func() { canary.write(ctx, client, partitionKey{topic, int32(partition)}) })
	}
	canary.stop = sync.OnceFunc(func() {
		cancel()
		client.Close()
		writers.Wait()
	})
	t.Cleanup(canary.stop)
	return canary
}

func (c *Canary) write(ctx context.Context, client *kgo.Client, to partitionKey) {
	tick := time.NewTicker(100 * time.Millisecond)
	defer tick.Stop()
	for first := (time.Time{}); ; <-tick.C {
		if first.IsZero() {
			first = time.Now()
		}
		err := client.ProduceSync(ctx, &kgo.Record{Topic: to.topic, Partition: to.partition, Value: []byte("canary")}).FirstErr()
		if ctx.Err() != nil {
			return
		}
		if c.note(err, time.Since(first)); err == nil {
			first = time.Time{}
		} else {
			client.ForceMetadataRefresh()
		}
	}
}

func (c *Canary) note(err error, waited time.Duration) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.report.Worst = max(c.report.Worst, waited)
	switch refusal, named := errors.AsType[*kerr.Error](err); {
	case err == nil:
		c.report.Acked++
	case named:
		c.report.Errors[refusal.Message]++
	default:
		c.report.Errors["connection"]++
	}
}

// Refused reports whether a write has been refused for want of in-sync replicas so far.
func (c *Canary) Refused() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.report.NotEnoughReplicas() > 0
}

// Stop ends the writing, and returns what it met.
func (c *Canary) Stop() CanaryReport {
	c.stop()
	return c.report
}
