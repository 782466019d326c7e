package cli

import (
	"cmp"
	"context"
	"errors"

	"ballast/actions"
	"ballast/ui/cli/internal/report"
	"ballast/ui/cli/internal/text"
	"ballast/ui/session"
)

// useSaved makes a saved plan the command's request. Flags may change its pace and its reason, but not what it may do.
func (c *change) useSaved(saved *actions.SavedPlan) error {
	request := &saved.Plan.Request
	if !request.Allows(c.request) || c.request.Alongside && !request.Alongside {
		return misuse("a saved plan runs as it was reviewed, so it takes no new --accept, --skip-blocked, --alongside, " +
			"--lower-min-isr or --disk-limit: save it again with that flag")
	}
	request.Pace, request.Reason, request.WithoutLock = c.pace.over(request.Pace), cmp.Or(c.request.Reason, request.Reason), c.request.WithoutLock
	c.saved, c.request = saved, *request
	return nil
}

// applySaved offers the saved plan or nothing. Unlike any other command, it never goes on to a new plan.
func (c *change) applySaved(ctx context.Context, s *session.Session) error {
	plan, err := s.Recheck(ctx, c.saved)
	if err == nil {
		err = c.offer(ctx, s, plan)
	}
	changed, ok := errors.AsType[*session.PlanChangedError](err)
	if !ok {
		return err
	}
	result := report.Change{Outcome: report.Refused, Plan: changed.Plan, Changes: changed.Changes, Full: c.full}
	c.app.tell(func(p *text.Page) {
		report.PrintChanges(p, changed.Changes)
		result.PrintChecks(p, actions.Refuse)
		if command := s.Target().CommandFor(c.request); command != "" {
			p.Line(text.Plain("To save a new plan, add --dry-run -o plan to: "), text.Accent.Of(command))
		}
	})
	if c.app.output == formatJSON {
		return c.stop(result, &exitError{code: exitRefused})
	}
	return &exitError{code: exitRefused}
}
