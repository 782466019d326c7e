package session

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"ballast/actions"
	"ballast/actions/job"
	"ballast/cluster"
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

// reconfirm returns the confirmed plan with the figures of a fresh read. A preview can stay open for hours.
func (s *shared) reconfirm(ctx context.Context, confirmed *actions.Plan) (*actions.Plan, error) {
	if confirmed.Refused() {
		return confirmed, nil // the store words the refusal
	}
	_, err := s.beforeWriting(ctx, confirmed.Request.WithoutLock)
	var snapshot *cluster.Snapshot
	if err == nil {
		snapshot, err = s.read(ctx, confirmed.Request.Query())
	}
	if err != nil {
		return nil, fmt.Errorf("nothing was changed, because the cluster could not be checked again: %w", err)
	}
	plan, changes, err := s.compare(ctx, snapshot, confirmed)
	if err != nil {
		return nil, err
	}
	if changes = append(confirmed.SettingChanges(plan), changes...); len(changes) > 0 {
		return nil, &PlanChangedError{Plan: plan, Changes: changes}
	}
	return plan, nil
}

// Recheck is Prepare for a plan from a file. It returns that plan with fresh figures, or a *PlanChangedError. The
// steps are always made anew from the plan's request, and the file's own are only compared with them.
func (s *shared) Recheck(ctx context.Context, saved *actions.SavedPlan) (*actions.Plan, error) {
	if err := saved.Plan.Validate(); err != nil {
		return nil, err
	}
	snapshot, err := s.readForPlan(ctx, saved.Plan.Request)
	if err != nil {
		return nil, err
	}
	plan, objections, err := s.compare(ctx, snapshot, saved.Plan)
	if err != nil {
		return nil, err
	}
	if s.describe == nil {
		saved = withSettingsKnownTo(plan, saved)
	}
	if changes := saved.Changes(snapshot, plan, objections); len(changes) > 0 {
		return nil, &PlanChangedError{Plan: plan, Changes: changes}
	}
	return plan, nil
}

// withSettingsKnownTo leaves out the settings that a snapshot from a file does not hold. Nothing is written there.
func withSettingsKnownTo(now *actions.Plan, saved *actions.SavedPlan) *actions.SavedPlan {
	known := map[cluster.SettingChange]bool{}
	for _, row := range now.Preview.Settings {
		known[row.SettingChange] = row.Before.Known
	}
	fewer, plan := *saved, *saved.Plan
	plan.Preview.Settings = slices.DeleteFunc(slices.Clone(plan.Preview.Settings), func(row actions.SettingPreview) bool { return !known[row.SettingChange] })
	fewer.Plan = &plan
	return &fewer
}

func (s *shared) compare(ctx context.Context, snapshot *cluster.Snapshot, confirmed *actions.Plan) (*actions.Plan, []string, error) {
	if snapshot.ClusterID != confirmed.ClusterID {
		return nil, nil, fmt.Errorf("%w: the plan is for cluster %s, but %s answers now", job.ErrRefused, confirmed.ClusterID, snapshot.ClusterID)
	}
	history, err := s.History()
	if err != nil {
		return nil, nil, err
	}
	current := *confirmed
	if undo := confirmed.Request.Undo; undo != nil { // that job may have sent more moves since
		request, err := s.Undo(ctx, undo.Job, confirmed.Request.Kind)
		if err != nil {
			return nil, nil, err
		}
		current.Request.Undo = request.Undo
	}
	plan, changes, err := actions.Reconfirm(snapshot, history, &current)
	if err == nil {
		s.describeSettings(ctx, plan)
	}
	return plan, changes, err
}
