package demo

import (
	"context"
	"time"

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

func laggardOptions() []kgo.Opt {
	return []kgo.Opt{
		kgo.ConsumerGroup(laggardGroup), kgo.ConsumeTopics(laggardTopic), kgo.AutoCommitInterval(time.Second),
		kgo.ConsumeResetOffset(kgo.NewOffset().AtEnd().Relative(-laggardBacklog)),
	}
}

func consumeSlowly(ctx context.Context, consumer *kgo.Client) {
	var written int // in a tick
	for _, topic := range shop {
		if topic.name == laggardTopic {
			written = topic.perTick
		}
	}
	started, ticker := time.Now(), time.NewTicker(tick)
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case now := <-ticker.C:
			appetite := max(1, written/2)
			if now.Sub(started)%(slowSpell+quickSpell) >= slowSpell {
				appetite = 4 * written
			}
			consumer.PollRecords(ctx, appetite)
		}
	}
}
