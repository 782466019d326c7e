package clustertest

import (
	"context"
	"crypto/rand"
	"fmt"
	"sync"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
)

// Fill writes at least the given number of bytes to each partition of a topic,
// uncompressed and with acks=all.
func (c *Cluster) Fill(t testing.TB, topic string, bytesPerPartition int) {
	t.Helper()
	// Small batches let a throttled copy advance in small steps.
	client, err := c.newClient(kgo.RecordPartitioner(kgo.ManualPartitioner()),
		kgo.ProducerBatchCompression(kgo.NoCompression()), kgo.ProducerBatchMaxBytes(80<<10))
	must(t, "create a producer", err)
	defer client.Close()

	value := make([]byte, min(bytesPerPartition, 16<<10))
	var records []*kgo.Record
	for partition := range c.Partitions(t, topic) {
		for written := 0; written < bytesPerPartition; written += len(value) {
			records = append(records, &kgo.Record{Topic: topic, Partition: int32(partition), Value: value})
		}
	}
	ctx, cancel := bounded()
	defer cancel()
	must(t, "fill "+topic, client.ProduceSync(ctx, records...).FirstErr())
}

// Producer writes small records with acks=all in the background, and remembers
// which were acknowledged.
type Producer struct {
	cluster *Cluster
	topics  []string
	stop    func()

	mu    sync.Mutex
	acked map[position]string
}

type partitionKey struct {
	topic     string
	partition int32
}

type position struct {
	partitionKey
	offset int64
}

func positionOf(r *kgo.Record) position {
	return position{partitionKey{r.Topic, r.Partition}, r.Offset}
}

// Produce starts writing about a hundred records a second, in turn to every
// partition of the topics. It returns after the first acknowledgement.
func (c *Cluster) Produce(t testing.TB, topics ...string) *Producer {
	t.Helper()
	var targets []partitionKey
	for _, topic := range topics {
		for partition := range c.Partitions(t, topic) {
			targets = append(targets, partitionKey{topic, int32(partition)})
		}
	}
	client, err := c.newClient(kgo.RecordPartitioner(kgo.ManualPartitioner()), kgo.RequiredAcks(kgo.AllISRAcks()))
	must(t, "create a producer", err)

	p := &Producer{cluster: c, topics: topics, acked: map[position]string{}}
	ctx, cancel := context.WithCancel(context.Background())
	var writer sync.WaitGroup
	writer.Go(func() { p.write(ctx, client, targets) })
	p.stop = sync.OnceFunc(func() {
		cancel()
		writer.Wait()
		client.Close()
	})
	t.Cleanup(p.stop)
	p.WaitForMore(t, 1)
	return p
}

func (p *Producer) write(ctx context.Context, client *kgo.Client, targets []partitionKey) {
	const burst = 5
	tick := time.NewTicker(burst * 10 * time.Millisecond)
	defer tick.Stop()
	run := rand.Text()
	for sent := 0; ; {
		for range burst {
			target := targets[sent%len(targets)]
			value := fmt.Appendf(nil, "%s-%d", run, sent)
			client.TryProduce(ctx, &kgo.Record{Topic: target.topic, Partition: target.partition, Value: value}, p.note)
			sent++
		}
		select {
		case <-ctx.Done():
			return
		case <-tick.C:
		}
	}
}

func (p *Producer) note(record *kgo.Record, err error) {
	if err != nil {
		return
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	at := positionOf(record)
	if _, taken := p.acked[at]; taken {
		// An offset acknowledged twice means that the first record was lost.
		// Keeping the first makes Verify say so.
		return
	}
	p.acked[at] = string(record.Value)
}

// Acked returns how many records have been acknowledged so far.
func (p *Producer) Acked() int {
	p.mu.Lock()
	defer p.mu.Unlock()
	return len(p.acked)
}

// WaitForMore waits for that many further acknowledgements.
func (p *Producer) WaitForMore(t testing.TB, count int) {
	t.Helper()
	want := p.Acked() + count
	Eventually(t, "records to be acknowledged", func() error {
		if got := p.Acked(); got < want {
			return fmt.Errorf("%d of %d", got, want)
		}
		return nil
	})
}

// Stop ends the writing.
func (p *Producer) Stop() { p.stop() }
