package kafka

import (
	"cmp"
	"context"
	"slices"
	"time"

	"ballast/cluster"
)

const (
	// stragglerWait is the least time that a broker gets after half of the others have answered.
	stragglerWait = 2500 * time.Millisecond
	// suspectWait replaces it for a broker that did not answer last time, so that it does not slow every poll.
	suspectWait = 400 * time.Millisecond
)

// reply is one broker's answer to a question put to several.
type reply[T any] struct {
	broker cluster.BrokerID
	value  T
	err    error
}

// askEach asks the brokers in parallel, and gives up on those that take far longer than the rest.
func askEach[T any](ctx context.Context, brokers []cluster.BrokerID, suspect func(cluster.BrokerID) bool,
	ask func(context.Context, cluster.BrokerID) (T, error),
) []reply[T] {
	started := time.Now()
	arrivals := make(chan reply[T], len(brokers))
	giveUp := make([]context.CancelFunc, len(brokers))
	for i, id := range brokers {
		var own context.Context
		own, giveUp[i] = context.WithTimeout(ctx, readTimeout/3)
		defer giveUp[i]()
		go func() {
			value, err := ask(own, id)
			arrivals <- reply[T]{id, value, err}
		}()
	}

	replies := make([]reply[T], 0, len(brokers))
	for range brokers {
		if replies = append(replies, <-arrivals); len(replies) != (len(brokers)+1)/2 {
			continue
		}
		for i, id := range brokers {
			wait := stragglerWait
			if suspect(id) {
				wait = suspectWait
			}
			deadline := time.AfterFunc(wait+2*time.Since(started), giveUp[i])
			defer deadline.Stop()
		}
	}
	slices.SortFunc(replies, func(a, b reply[T]) int { return cmp.Compare(a.broker, b.broker) })
	return replies
}
