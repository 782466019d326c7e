package redpanda

import (
	"context"
	"sync"
	"time"

	"ballast/cluster"
	"ballast/cluster/redpanda/internal/admin"
)

const (
	// maxAddresses is how many addresses one read tries while their answers look out of date.
	maxAddresses = 3
	// secondOpinionWithin keeps a cluster that is slow at every address from costing its time several times over.
	secondOpinionWithin = 2 * time.Second
)

// answer is the outcome of one call. It is empty if the call was not made.
type answer[T any] struct {
	value T
	err   error
	asked bool
}

func answerOf[T any](value T, err error) answer[T] { return answer[T]{value, err, true} }

// answers is what one address says of the cluster.
type answers struct {
	overview admin.Overview
	brokers  answer[[]admin.Broker]
	listing  answer[listing]
	moves    answer[[]admin.Move]
	settings answer[admin.Settings]
	balancer answer[admin.Balancer]
}

// ask reads from the controller if it can. A broker that is cut off, or was removed, still answers, so another
// address is asked before such an answer is believed.
func (r *reading) ask(ctx context.Context) (got answers, err error) {
	started := time.Now()
	for tried := 1; ; tried++ {
		if err := r.api.Locate(ctx); err != nil {
			return got, err
		}
		if got, err = r.askAll(ctx); err != nil {
			return got, err
		}
		r.current = r.api.AtController()
		if !r.api.Doubts(got.overview) || tried == maxAddresses || time.Since(started) > r.api.Limit(secondOpinionWithin) {
			return got, nil
		}
	}
}

// askAll makes its calls at once, since each of them may wait for the same hung broker.
func (r *reading) askAll(ctx context.Context) (got answers, err error) {
	ctx, abandon := context.WithCancel(ctx)
	defer abandon()
	var calls sync.WaitGroup
	// A plan must know who is draining. A look at the health is of more use soon than whole.
	calls.Go(func() { got.brokers = answerOf(r.api.Brokers(ctx, r.query.Wants(cluster.Sizes|cluster.Throttles))) })
	calls.Go(func() {
		got.listing = answerOf(r.list(ctx))
		// Moves are read after the assignments: one that starts in between must not make its source look empty.
		got.moves = answerOf(r.api.Moves(ctx))
	})
	calls.Go(func() { got.balancer = answerOf(r.api.Balancer(ctx)) })
	if r.query.Wants(cluster.Configs | cluster.Throttles | cluster.Sizes) {
		calls.Go(func() { got.settings = answerOf(r.api.Settings(ctx)) })
	}
	if got.overview, err = r.api.Overview(ctx); err != nil {
		abandon()
	}
	calls.Wait()
	return got, err
}
