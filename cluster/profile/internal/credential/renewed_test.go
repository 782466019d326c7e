package credential

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
	"time"
)

func TestRenewal(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var fetches int
		var failure error
		r := Renewed[int]{Fetch: func(context.Context) (int, time.Time, error) {
			time.Sleep(5 * time.Second)
			fetches++
			return fetches, time.Now().Add(100 * time.Minute), failure
		}}
		want := func(when string, value int, err error, wait time.Duration) {
			t.Helper()
			start := time.Now()
			if got, gotErr := r.Get(t.Context()); got != value || !errors.Is(gotErr, err) || time.Since(start) != wait {
				t.Errorf("%s: got %d, %v after %s", when, got, gotErr, time.Since(start))
			}
		}
		want("at first", 1, nil, 5*time.Second)
		time.Sleep(81 * time.Minute)
		want("late in its life", 1, nil, 0)
		time.Sleep(time.Minute)
		want("once renewed", 2, nil, 0)

		synctest.Wait()
		failure = errors.New("the server is down")
		time.Sleep(2 * time.Hour)
		if err := r.Prepare(t.Context()); err != nil {
			t.Errorf("a failed renewal stops requests on open connections: %v", err)
		}
		want("after its end", 0, failure, 5*time.Second)
		want("just after a failure", 0, failure, 0)
		failure = nil
		time.Sleep(retryPause)
		want("with the server back", 4, nil, 5*time.Second)
	})
}
