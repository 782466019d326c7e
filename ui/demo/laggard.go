package demo

import (
	"cmp"
	"context"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"
)

// The demo's lagging group reads the orders more slowly than they come for a while, and then makes up for it.
const (
	laggardGroup   = "analytics"
	laggardTopic   = "orders"
	laggardBacklog = 40 // offsets in each partition when it starts
	slowSpell      = 3 * time.Minute
	quickSpell     = time.Minute
)

// runLaggard commits a backlog in every partition, and then reads slowly. It tries again while a fault stops the commit.
func runLaggard(ctx context.Context, client func(id string, opts ...kgo.Opt) (*kgo.Client, error), admin *kadm.Client) {
	for commitBacklog(ctx, admin) != nil {
		select {
		case <-ctx.Done():
			return
		case <-time.After(time.Second):
		}
	}
	consumer, err := client("demo-analytics", kgo.ConsumerGroup(laggardGroup), kgo.ConsumeTopics(laggardTopic), kgo.AutoCommitInterval(time.Second))
	if err != nil {
		return // the demo's other clients were made with the same addresses
	}
	defer consumer.Close()
	consumeSlowly(ctx, consumer)
}

func commitBacklog(ctx context.Context, admin *kadm.Client) error {
	ends, err := admin.ListEndOffsets(ctx, laggardTopic)
	if err = cmp.Or(err, ends.Error()); err != nil {
		return err
	}
	var backlog kadm.Offsets
	ends.Each(func(end kadm.ListedOffset) {
		backlog.AddOffset(end.Topic, end.Partition, max(0, end.Offset-laggardBacklog), -1)
	})
	return admin.CommitAllOffsets(ctx, laggardGroup, backlog)
}

func consumeSlowly(ctx context.Context, consumer *kgo.Client) {
	var written int // in a tick
	for _, topic := range shop {
		if topic.name == laggardTopic {
			written = topic.perTick
		}
	}
	started := time.Now()
	for now := range ticks(ctx) {
		appetite := max(1, written/2)
		if now.Sub(started)%(slowSpell+quickSpell) >= slowSpell {
			appetite = 4 * written
		}
		consumer.PollRecords(ctx, appetite)
	}
}
