package job

import (
	"errors"
	"fmt"

	"ballast/cluster"
)

// What the errors of this package mean, for errors.Is. Any other error is a failure.
var (
	ErrRefused     = errors.New("refused")            // a rule forbids it, and nothing was changed
	ErrNoJob       = errors.New("no such job")        // or none that the request could apply to
	ErrInterrupted = errors.New("interrupted")        // the job has not ended, and can be resumed
	ErrCancelled   = errors.New("cancelled")          // by someone else
	ErrIncomplete  = errors.New("not all of it done") // see Status.Undone
)

// meant is a whole sentence for the operator that matches one of the errors above.
type meant struct {
	meaning error
	text    string
}

func (m meant) Error() string { return m.text }
func (m meant) Unwrap() error { return m.meaning }

func meaning(err error, format string, args ...any) error {
	return meant{err, fmt.Sprintf(format, args...)}
}

var (
	// errCancelOrdered unwinds whichever step is under way when an order to cancel arrives.
	errCancelOrdered = errors.New("an order to cancel has arrived")
	// errNotYet asks for another try, with nothing to report: the cluster has yet to show a change.
	errNotYet = errors.New("the cluster does not show the change yet")
	// errFatal marks a failure of ballast's own that no retry can cure.
	errFatal = errors.New("cannot go on")
)

// lasting reports an error that the same call would meet again.
func lasting(err error) bool {
	for _, kind := range []error{
		errFatal, errCancelOrdered, ErrRefused,
		cluster.ErrDenied, cluster.ErrReadOnly, cluster.ErrUnsupported, cluster.ErrRejected, cluster.ErrNotFound,
	} {
		if errors.Is(err, kind) {
			return true
		}
	}
	return false
}

// forbidden reports an error that no other partition or broker would escape either.
func forbidden(err error) bool {
	return errors.Is(err, cluster.ErrDenied) || errors.Is(err, cluster.ErrReadOnly) || errors.Is(err, cluster.ErrUnsupported)
}
