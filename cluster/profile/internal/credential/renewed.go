package credential

import (
	"context"
	"sync"
	"time"
)

// retryPause keeps a client that retries from locking an account, or flooding a server that is in trouble.
const retryPause = 2 * time.Second

// Renewed holds a credential that runs out, for all broker connections to share. After four fifths of its life the
// next one is fetched in the background, so that a slow or absent server holds nothing up while the old one lasts.
type Renewed[T any] struct {
	// Fetch gets a new one, and says when it ends. It must limit its own time. Only one call runs at once.
	Fetch func(context.Context) (T, time.Time, error)

	mu       sync.Mutex
	current  T
	lastUse  time.Time     // zero until the first has come
	failure  error         // of the last fetch
	fetchAt  time.Time     // when the next one is due
	fetching chan struct{} // closed when it ends; nil if none runs
}

// Get returns a credential that is good now.
func (r *Renewed[T]) Get(ctx context.Context) (T, error) {
	var none T
	r.mu.Lock()
	fetching, current, usable := r.fetchIfDue(ctx), r.current, time.Now().Before(r.lastUse)
	r.mu.Unlock()
	if usable {
		return current, nil
	}
	if fetching != nil {
		select {
		case <-ctx.Done():
			return none, ctx.Err()
		case <-fetching:
		}
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.failure != nil {
		return none, r.failure
	}
	return r.current, nil
}

// Prepare waits for the first credential. After that it only starts a renewal that is due, and reports no failure,
// since connections that have logged in may well outlast the credential.
func (r *Renewed[T]) Prepare(ctx context.Context) error {
	r.mu.Lock()
	r.fetchIfDue(ctx)
	first := r.lastUse.IsZero()
	r.mu.Unlock()
	if !first {
		return nil
	}
	_, err := r.Get(ctx)
	return err
}

func (r *Renewed[T]) fetchIfDue(ctx context.Context) <-chan struct{} {
	if r.fetching == nil && !time.Now().Before(r.fetchAt) {
		r.fetching = make(chan struct{})
		// The fetch outlives a caller with a short deadline, whose next attempt then finds the result.
		go r.fetch(context.WithoutCancel(ctx))
	}
	return r.fetching
}

func (r *Renewed[T]) fetch(ctx context.Context) {
	next, end, err := r.Fetch(ctx)
	r.mu.Lock()
	defer r.mu.Unlock()
	close(r.fetching)
	if r.fetching, r.failure = nil, err; err != nil {
		r.fetchAt = time.Now().Add(retryPause)
		return
	}
	// Round drops the monotonic reading, which stands still while a laptop sleeps.
	end, life := end.Round(0), time.Until(end)
	r.current, r.fetchAt, r.lastUse = next, end.Add(-life/5), end.Add(-life/10)
}
