package clustertest

import (
	"context"
	"testing"
	"time"
)

// patience bounds every wait. It is long because it only matters when a test
// is about to fail, and a busy machine must not be the reason.
const patience = 3 * time.Minute

// Eventually calls check until it returns nil. After some minutes it fails the
// test with the last error.
func Eventually(t testing.TB, what string, check func() error) {
	t.Helper()
	must(t, "gave up waiting for "+what, poll(check))
}

func poll(check func() error) error {
	deadline := time.Now().Add(patience)
	for pause := 5 * time.Millisecond; ; pause = min(pause*3/2, 200*time.Millisecond) {
		err := check()
		if err == nil || time.Now().After(deadline) {
			return err
		}
		time.Sleep(pause)
	}
}

// bounded does not derive from the test's context, which has already ended
// when cleanups run.
func bounded() (context.Context, context.CancelFunc) {
	return context.WithTimeout(context.Background(), patience)
}

func must(t testing.TB, what string, err error) {
	t.Helper()
	if err != nil {
		t.Fatalf("%s: %v", what, err)
	}
}
