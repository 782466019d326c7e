package cli

import (
	"context"
	"errors"
	"slices"

	"github.com/spf13/cobra"

	"ballast/actions"
	"ballast/actions/placement"
	"ballast/cluster/clusterfile"
	"ballast/cluster/units"
	"ballast/ui/cli/internal/report"
	"ballast/ui/cli/internal/text"
	"ballast/ui/session"
)

// scope is how much of the machinery of moves a command uses, and so which shared flags its help shows. All changing
// commands accept them all, so that a script can pass one set to any.
type scope int

const (
	inPlace  scope = iota // it changes no assignment
	reorders              // it changes assignments, but copies nothing
	copies
)

// change is a command that changes the cluster: checks, plan, question, job.
type change struct {
	*cobra.Command
	app     *app
	scope   scope
	request actions.Request
	pace    paceFlags
	saved   *actions.SavedPlan // that apply was given, or nil

	yes, dryRun, full bool
}

func newChange(a *app, kind actions.Kind, scope scope, command *cobra.Command) *change {
	command.Flags().SortFlags = false
	return &change{Command: command, app: a, scope: scope, request: actions.Request{Kind: kind}}
}

// with finishes a command whose arguments complete the request. They are checked before anything is contacted.
func (c *change) with(complete func(args []string) error) *cobra.Command {
	c.PreRunE = func(_ *cobra.Command, args []string) error {
		c.request.Pace = c.pace.over(actions.DefaultPace())
		if err := complete(args); err != nil {
			return err
		}
		return c.request.Validate()
	}
	return c.running(func(ctx context.Context, s *session.Session, _ []string) error { return c.start(ctx, s) })
}

// running adds the shared flags after the command's own, and sets its work.
func (c *change) running(work func(context.Context, *session.Session, []string) error) *cobra.Command {
	flags, request := c.Flags(), &c.request
	hideBelow := func(least scope, names ...string) {
		for _, name := range names {
			flags.Lookup(name).Hidden = c.scope < least
		}
	}
	flags.BoolVar(&c.dryRun, flagDryRun, false, "stop after the checks and the plan")
	flags.BoolVarP(&c.yes, "yes", "y", false, "do not ask for confirmation; a risk still needs --accept")
	flags.Var(repeated(&request.Accept, "RISK", actions.ParseRisk), "accept", "accept a risk by its name: write-outage, data-loss")
	flags.Var(word(&request.Reason, "TEXT"), "reason", "say why, such as a ticket's number; it is kept with the job")
	flags.BoolVar(&request.WithoutLock, flagWithoutLock, false, usageWithoutLock)
	flags.BoolVar(&c.full, "full", false, "list every move, and everything that a check affects")
	flags.BoolVar(&request.SkipBlocked, "skip-blocked", false, "skip the partitions that are blocked, list them, and exit 1")
	flags.BoolVar(&request.Alongside, "alongside", false, "go ahead although someone else's moves are open")
	flags.BoolVar(&request.LowerMinISR, "lower-min-isr", false, "lower min ISR during a copy that would otherwise block writes")
	flags.Var(parsed(&request.DiskLimit, "PERCENT", units.Percent(placement.DefaultDiskLimit), parseDiskLimit), "disk-limit", "how full new replicas may make a disk")
	c.pace.addThrottle(flags, units.Rate(actions.DefaultPace().Throttle))
	c.pace.addLimits(flags, actions.DefaultPace())
	c.app.access.sampling(c.Command)
	if request.Kind == actions.Rebalance {
		flags.Lookup(flagSample).Usage = "measure traffic for this long first; 0s plans without it (default five polls, at most 10s)"
	}
	hideBelow(reorders, flagSample, "full", "skip-blocked", "alongside")
	hideBelow(copies, "lower-min-isr", "disk-limit", flagThrottle, flagMaxMoves, flagMaxMovesPerBroker)
	completeFlag(c.Command, "accept", choices(actions.WriteOutage, actions.DataLoss))
	c.RunE = c.app.access.inSession(work)
	return c.Command
}

// start resumes the unfinished job if the request repeats it, and otherwise plans a new one.
func (c *change) start(ctx context.Context, s *session.Session) error {
	if id, ok := c.repeats(ctx, s); ok && !c.app.output.exports() {
		// If another process drives that job, this is a second one, which the checks refuse.
		if status, err := s.Job(ctx, id); err == nil && status.Driver == "" {
			return c.resume(ctx, s, status)
		}
	}
	return c.carryOut(ctx, s)
}

func (c *change) repeats(ctx context.Context, s *session.Session) (id string, ok bool) {
	if c.saved != nil {
		return s.RepeatsSaved(ctx, c.saved)
	}
	return s.Repeats(ctx, c.request)
}

func (c *change) carryOut(ctx context.Context, s *session.Session) error {
	if err := c.app.access.measureFor(ctx, s, c.request); err != nil {
		return err
	}
	if c.saved != nil {
		return c.applySaved(ctx, s)
	}
	plan, err := s.Prepare(ctx, c.request)
	if err != nil {
		return err
	}
	// A cluster that changes faster than it can be checked twice is no place to start a job unattended.
	const mostRounds = 5
	for round := 1; ; round++ {
		err := c.offer(ctx, s, plan)
		changed, ok := errors.AsType[*session.PlanChangedError](err)
		if !ok || c.yes && round == mostRounds {
			return err
		}
		c.app.tell(func(p *text.Page) { report.PrintChanges(p, changed.Changes) })
		plan = changed.Plan
	}
}

// offer shows a plan and, after a yes, carries it out.
func (c *change) offer(ctx context.Context, s *session.Session, plan *actions.Plan) error {
	result := report.Change{Outcome: report.Planned, Plan: plan, Full: c.full}
	switch {
	case plan.Refused():
		return c.refuse(result)
	case !c.dryRun && s.ReadOnly() != "":
		result.Outcome = report.Refused
		return c.stop(result, readOnlyRefusal(s))
	case plan.Idle():
		result.Outcome = report.NothingToDo
		if !c.dryRun && len(plan.Blocked) > 0 {
			return c.stop(result, exitWith(exitFailed, "nothing can be done for %s", units.Count(len(plan.Blocked), "blocked partition")))
		}
		return c.stop(result, nil)
	case c.dryRun:
		return c.stop(result, nil)
	}

	c.app.tell(result.Print)
	if err := c.confirm(ctx, plan.Title+" on "+s.Name()+"?", plan.TypeToConfirm); err != nil {
		return c.unanswered(result, err)
	}
	running, err := s.Start(ctx, plan)
	if err != nil {
		return err
	}
	return c.app.follow(ctx, s, running, plan)
}

// confirm asks the operator, unless --yes has answered.
func (c *change) confirm(ctx context.Context, question, typed string) error {
	c.app.say("\n")
	if c.yes {
		return nil
	}
	return c.app.input.ask(ctx, question, typed)
}

// stop ends the command at its plan, which is then its data.
func (c *change) stop(result report.Change, ending error) error {
	var err error
	if !c.app.output.exports() {
		err = c.app.emit(result)
	} else if result.Outcome != report.Refused {
		c.app.tell(func(p *text.Page) { result.PrintChecks(p, actions.Warn) })
		if c.app.output == formatPlan {
			err = result.Save(c.app.stdout)
		} else {
			err = clusterfile.WriteReassignment(c.app.stdout, result.Assignments())
		}
	}
	if err != nil {
		return err
	}
	return ending
}

// unanswered ends a command that showed its plan and got no yes.
func (c *change) unanswered(result report.Change, why error) error {
	if c.app.output == formatJSON {
		return c.stop(result, why)
	}
	return why
}

// refuse repeats the causes and remedies on standard error, unless they stand just above on the same screen.
func (c *change) refuse(result report.Change) error {
	result.Outcome = report.Refused
	if err := c.stop(result, nil); err != nil {
		return err
	}
	c.app.tell(func(p *text.Page) {
		p.Line()
		p.Line(text.Danger.Of("ballast: "), text.Plain("refused, and nothing was changed"))
		if c.app.output != formatTable || !isTerminal(c.app.stdout) {
			result.PrintChecks(p, actions.Refuse)
		}
	})
	denied := slices.ContainsFunc(result.Checks, func(check actions.Check) bool {
		return check.Verdict == actions.Refuse && check.Name == "permission"
	})
	if denied && !c.dryRun {
		return &exitError{code: exitFailed} // as when the broker itself says no
	}
	return &exitError{code: exitRefused}
}

func readOnlyRefusal(s *session.Session) error {
	return exitWith(exitRefused, "refused, and nothing was changed: %s; only views and --dry-run work", s.ReadOnly())
}
