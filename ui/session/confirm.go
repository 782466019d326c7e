package session

import (
	"strings"

	"ballast/actions"
	"ballast/actions/job"
)

// PlanChangedError is Start's answer when the cluster has changed since a plan was made, in a way that the operator
// has not agreed to. Nothing was written.
type PlanChangedError struct {
	Plan    *actions.Plan // for the cluster as it is now; it may be refused, or have nothing to do
	Changes []string      // what is new, in sentences
}

func (e *PlanChangedError) Error() string {
	return "the cluster has changed since the plan was made, so nothing was changed. " + strings.Join(e.Changes, " ")
}

// Unwrap makes it a refusal to callers that do not show the new plan.
func (e *PlanChangedError) Unwrap() error { return job.ErrRefused }
