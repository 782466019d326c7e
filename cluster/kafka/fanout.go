package kafka

import (
	"cmp"
	"context"
	"slices"
	"time"

	"ballast/cluster"
)

// reply is one broker's answer to a question put to several.
type reply[T any] struct {
	broker cluster.BrokerID
	value  T
	err    error
}

// askEach asks the brokers in parallel, and gives up on those that take far longer than the rest. The replies are in
// the order of the brokers' ids.
func askEach[T any](ctx context.Context, limits *limits, brokers []cluster.BrokerID,
	ask func(context.Context, cluster.BrokerID) (T, error),
) []reply[T] {
	started := time.Now()
	ctx, cancel := limits.within(ctx, brokerWait)
	defer cancel()
	ctx, giveUp := context.WithCancelCause(ctx)
	defer giveUp(nil)
	arrivals := make(chan reply[T], len(brokers))
	for _, id := range brokers {
		go func() {
			value, err := ask(ctx, id)
			arrivals <- reply[T]{id, value, err}
		}()
	}

	replies := make([]reply[T], 0, len(brokers))
	answered := 0
	for range brokers {
		arrived := <-arrivals
		if replies = append(replies, arrived); arrived.err != nil {
			continue // a refusal comes at once, and says nothing of how long an answer takes
		}
		if answered++; answered == (len(brokers)+1)/2 {
			deadline := time.AfterFunc(limits.of(stragglerWait)+2*time.Since(started), func() { giveUp(context.DeadlineExceeded) })
			defer deadline.Stop()
		}
	}
	slices.SortFunc(replies, func(a, b reply[T]) int { return cmp.Compare(a.broker, b.broker) })
	return replies
}
