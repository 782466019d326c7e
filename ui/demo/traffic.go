package demo

import (
	"context"
	"fmt"
	"iter"
	"math/rand/v2"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"
)

const (
	// tick is the time between writes. They stay well below the demo's throttle, against which they count.
	tick          = 250 * time.Millisecond
	consumerGroup = "fulfilment"
	// backlog bounds what the producer holds while partitions refuse writes.
	backlog = 2000
)

// traffic is an acks=all producer and two group consumers, all ordinary clients.
type traffic struct {
	producer, consumer *kgo.Client
	cancel             context.CancelFunc
	running            sync.WaitGroup
}

// newClient makes one of the demo's own clients, which ends with the context.
func newClient(ctx context.Context, bootstrap []string, id string, opts ...kgo.Opt) (*kgo.Client, error) {
	return kgo.NewClient(append(opts, kgo.SeedBrokers(bootstrap...), kgo.ClientID(id), kgo.WithContext(ctx), kgo.MetadataMinAge(time.Second))...)
}

func producing() []kgo.Opt {
	return []kgo.Opt{
		kgo.RecordPartitioner(kgo.ManualPartitioner()),
		kgo.ProducerBatchCompression(kgo.NoCompression()),
		kgo.MaxBufferedRecords(backlog),
		kgo.RecordDeliveryTimeout(5 * time.Second),
	}
}

func startTraffic(bootstrap []string, throttle int64) (*traffic, error) {
	ctx, cancel := context.WithCancel(context.Background())
	client := func(id string, opts ...kgo.Opt) (*kgo.Client, error) {
		return newClient(ctx, bootstrap, id, opts...)
	}
	producer, err := client("demo-shop", producing()...)
	if err != nil {
		cancel()
		return nil, fmt.Errorf("start the demo's producer: %w", err)
	}
	consumer, err := client("demo-fulfilment",
		kgo.ConsumerGroup(consumerGroup),
		kgo.ConsumeTopics("orders", "payments"),
		kgo.ConsumeResetOffset(kgo.NewOffset().AtEnd()))
	if err != nil {
		cancel()
		producer.Close()
		return nil, fmt.Errorf("start the demo's consumer: %w", err)
	}
	t := &traffic{producer: producer, consumer: consumer, cancel: cancel}
	t.running.Go(func() { runLaggard(ctx, client, kadm.NewClient(producer)) })
	t.running.Go(func() { t.produce(ctx, throttle) })
	t.running.Go(func() { consume(ctx, consumer) })
	return t, nil
}

// produce drops the records that fail: in the demo that is a fault which someone chose to cause.
func (t *traffic) produce(ctx context.Context, throttle int64) {
	random := rand.New(rand.NewPCG(1, 1))
	for now := range ticks(ctx) {
		for _, topic := range shop {
			for range random.IntN(2*topic.perTick + 1) {
				record := event(topic.name, now, random)
				if record.Partition = random.Int32N(int32(topic.partitions)); topic.name == hotTopic {
					heat(record, throttle, random)
				}
				t.producer.TryProduce(ctx, record, nil)
			}
		}
	}
}

// ticks yields the time once a tick, until the context ends.
func ticks(ctx context.Context) iter.Seq[time.Time] {
	return func(yield func(time.Time) bool) {
		ticker := time.NewTicker(tick)
		defer ticker.Stop()
		for {
			select {
			case <-ctx.Done():
				return
			case now := <-ticker.C:
				if !yield(now) {
					return
				}
			}
		}
	}
}

func event(topic string, now time.Time, random *rand.Rand) *kgo.Record {
	customer := fmt.Appendf(nil, "c-%05d", random.IntN(50_000))
	value := fmt.Appendf(nil, `{"at":%q,"customer":%q,"item":"sku-%04d","cents":%d}`,
		now.UTC().Format(time.RFC3339), customer, random.IntN(10_000), 99+random.IntN(20_000))
	return &kgo.Record{Topic: topic, Key: customer, Value: value}
}

func consume(ctx context.Context, consumer *kgo.Client) {
	for ctx.Err() == nil {
		consumer.PollFetches(ctx)
	}
}

// stop ends all clients at once. With their context gone they say no goodbye to brokers that may be stopped.
func (t *traffic) stop() {
	t.cancel()
	t.running.Wait()
	t.producer.Close()
	t.consumer.Close()
}
