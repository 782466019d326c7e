package profile

import (
	"context"
	"sync"
	"time"

	"golang.org/x/sync/singleflight"
)

// renewed holds a credential that runs out, for all broker connections to share.
type renewed[T any] struct {
	// fetch gets a new one, and says when it ends. It must limit its own time.
	fetch func(context.Context) (T, time.Time, error)

	fetching singleflight.Group
	mu       sync.Mutex
	current  T
	renewAt  time.Time
	lastUse  time.Time
}

// get returns a credential that is good now. After four fifths of its life the next one is fetched in the
// background, so that a slow or absent server holds nothing up while the old one lasts.
func (r *renewed[T]) get(ctx context.Context) (T, error) {
	r.mu.Lock()
	current, fresh, usable := r.current, time.Now().Before(r.renewAt), time.Now().Before(r.lastUse)
	r.mu.Unlock()
	if fresh {
		return current, nil
	}
	// The fetch outlives a caller with a short deadline, whose next attempt then finds the result.
	done := r.fetching.DoChan("", func() (any, error) { return nil, r.renew(context.WithoutCancel(ctx)) })
	if usable {
		return current, nil
	}
	var none T
	select {
	case <-ctx.Done():
		return none, ctx.Err()
	case result := <-done:
		if result.Err != nil {
			return none, result.Err
		}
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.current, nil
}

func (r *renewed[T]) renew(ctx context.Context) error {
	next, end, err := r.fetch(ctx)
	if err != nil {
		return err
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	// Round drops the monotonic reading, which stands still while a laptop sleeps.
	end, life := end.Round(0), time.Until(end)
	r.current, r.renewAt, r.lastUse = next, end.Add(-life/5), end.Add(-life/10)
	return nil
}
