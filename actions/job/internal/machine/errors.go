package machine

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"

	"ballast/actions"
	"ballast/actions/job/internal/journal"
	"ballast/actions/job/progress"
	"ballast/cluster"
)

// The kinds of error that package job exports.
var (
	ErrRefused     = errors.New("refused")
	ErrInterrupted = errors.New("interrupted")
	ErrIncomplete  = errors.New("not all of it done")
)

var (
	// errFatal marks a failure that no retry can cure, and that says nothing against the job itself.
	errFatal = errors.New("cannot go on")
	// errNoController says that a server has reported the lack of a controller. A timeout does not show that.
	errNoController = Errorf(cluster.ErrNoController, "the cluster has no controller")
)

// kindError is a whole sentence for the operator that matches a kind of error.
type kindError struct {
	kind error
	text string
}

func (e kindError) Error() string { return e.text }
func (e kindError) Unwrap() error { return e.kind }

// Errorf returns an error that matches kind, and has none of its text.
func Errorf(kind error, format string, args ...any) error {
	return kindError{kind, fmt.Sprintf(format, args...)}
}

// permanent reports an error that the same call would meet again. The call is then known not to have applied.
func permanent(err error) bool {
	if err == nil || errors.Is(err, cluster.ErrOutcomeUnknown) {
		return false
	}
	is := func(kind error) bool { return errors.Is(err, kind) }
	return forbidden(err) || slices.ContainsFunc([]error{errFatal, ErrRefused, ErrIncomplete, cluster.ErrRejected, cluster.ErrNotFound}, is)
}

// forbidden reports an error that no other partition or broker would escape either.
func forbidden(err error) bool {
	return errors.Is(err, cluster.ErrDenied) || errors.Is(err, cluster.ErrReadOnly) || errors.Is(err, cluster.ErrUnsupported)
}

// firstOf picks one resource's error, and prefers a permanent one.
func firstOf(failed cluster.ResourceErrors) error {
	var first error
	for _, r := range slices.SortedFunc(maps.Keys(failed), func(a, b cluster.Resource) int { return cmp.Compare(a.String(), b.String()) }) {
		if first == nil || permanent(failed[r]) && !permanent(first) {
			first = fmt.Errorf("the settings of %s: %w", r, failed[r])
		}
	}
	return first
}

func unreachable(err error) progress.Stall {
	if errors.Is(err, journal.ErrNoLock) {
		return LockStall(err)
	}
	stall := progress.Explain(progress.Unreachable, cluster.NoBroker)
	stall.Summary = cluster.Plain(err.Error())
	if errors.Is(err, cluster.ErrRetriable) {
		stall.Remedy = "the server says that this is temporary; ballast keeps trying"
	}
	return stall
}

// LockStall is the stall of a job whose lock cannot be used.
func LockStall(err error) progress.Stall {
	stall := progress.Explain(progress.NoLock, cluster.NoBroker)
	stall.Summary = cluster.Plain(err.Error())
	return stall
}

// Refusal is the first check that forbids a plan.
func Refusal(plan *actions.Plan) actions.Check {
	for _, check := range plan.Checks {
		if check.Verdict == actions.Refuse {
			return check
		}
	}
	return actions.Check{}
}
