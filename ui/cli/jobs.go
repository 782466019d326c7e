package cli

import (
	"context"
	"errors"

	"github.com/spf13/cobra"

	"ballast/actions"
	"ballast/actions/job"
	"ballast/cluster"
	"ballast/ui/cli/internal/report"
	"ballast/ui/session"
)

func jobsCommand(a *app) *cobra.Command {
	command := &cobra.Command{
		Use:   "jobs [JOB]",
		Short: "List, resume, pause, throttle, cancel and roll back jobs",
		Long: `List the cluster's jobs, the newest first, or show one. In the subcommands JOB defaults to
the cluster's unfinished job, and an order reaches it whichever process drives it.`,
		Example: `  ballast jobs
  ballast jobs throttle 200MiB/s
  ballast jobs resume`,
		Args:              takes(0, 1),
		ValidArgsFunction: a.complete.jobs,
		RunE: a.access.inSession(func(ctx context.Context, s *session.Session, args []string) error {
			if len(args) == 1 {
				return showJob(ctx, a.printer, s, args, false)
			}
			jobs, err := s.Jobs(ctx)
			if err != nil {
				return err
			}
			a.warnOfLock(s)
			return a.emitList(report.NewJobs(jobs), len(jobs), "No job has run on this cluster with this state directory.")
		}),
	}
	command.AddCommand(
		showJobCommand(a.printer, a.access, a.complete),
		resumeCommand(a),
		pauseCommand(a.printer, a.access, a.complete),
		throttleCommand(a.printer, a.access, a.complete),
		limitCommand(a.printer, a.access, a.complete),
		cancelCommand(a), rollbackCommand(a), shareCommand(a), unshareCommand(a))
	return command
}

func showJobCommand(out *printer, access *clusterAccess, complete *completer) *cobra.Command {
	var full bool
	command := &cobra.Command{
		Use:   "show [JOB]",
		Short: "Show a job's progress, and the full record of what it has changed",
		Long: `Show a job's progress and stalls, who started it and why, its checks and accepted risks, every
move and setting with its old and new value, and its log.`,
		Example: "  ballast jobs show",
		Args:    takes(0, 1), ValidArgsFunction: complete.jobs,
		RunE: access.inSession(func(ctx context.Context, s *session.Session, args []string) error {
			return showJob(ctx, out, s, args, full)
		}),
	}
	command.Flags().BoolVar(&full, "full", false, "list every move and log line of an unfinished job too")
	return command
}

// jobID is the optional last argument; "" stands for the unfinished job.
func jobID(args []string) string {
	if len(args) == 0 {
		return ""
	}
	return args[0]
}

func showJob(ctx context.Context, out *printer, s *session.Session, args []string, full bool) error {
	status, err := s.Job(ctx, jobID(args))
	if err != nil {
		return err
	}
	out.warnOfLock(s)
	shown := report.Job{Status: status, Full: full || status.State.Ended()}
	if status.State != job.Damaged {
		if shown.Record, err = s.Record(ctx, status.ID); err != nil {
			out.warn(err.Error())
		}
	}
	return out.emit(shown)
}

// jobControl finishes a command that steers a job. The job's plan was confirmed when it began, so these do not ask,
// but they take --yes from scripts that pass it to every changing command.
func jobControl(access *clusterAccess, complete *completer, command *cobra.Command, work func(context.Context, *session.Session, []string) error) *cobra.Command {
	command.Flags().BoolP("yes", "y", false, "")
	command.Flags().Lookup("yes").Hidden = true
	command.ValidArgsFunction = complete.jobs
	command.RunE = access.inSession(func(ctx context.Context, s *session.Session, args []string) error {
		if s.ReadOnly() != "" {
			return readOnlyRefusal(s)
		}
		return work(ctx, s, args)
	})
	return command
}

func resumeCommand(a *app) *cobra.Command {
	var pace paceFlags
	command := &cobra.Command{
		Use:   "resume [JOB]",
		Short: "Go on with an interrupted or paused job, until it ends",
		Long: `Go on with an interrupted or paused job, and show its progress until it ends. If it is
paused in another process, that process goes on, and this one only watches. If the cluster shares
its jobs, this takes over from a process that has been silent for 30 seconds.`,
		Example: `  ballast jobs resume
  ballast jobs resume --throttle 20MiB/s`,
		Args: takes(0, 1),
	}
	withoutLock := command.Flags().Bool(flagWithoutLock, false, usageWithoutLock)
	pace.addThrottle(command.Flags(), "")
	pace.addLimits(command.Flags(), actions.Pace{})
	a.target.addExecFlag(command)
	return jobControl(a.access, a.complete, command, func(ctx context.Context, s *session.Session, args []string) error {
		return a.resume(ctx, s, jobID(args), pace, *withoutLock)
	})
}

func pauseCommand(out *printer, access *clusterAccess, complete *completer) *cobra.Command {
	return jobControl(access, complete, &cobra.Command{
		Use:     "pause [JOB]",
		Short:   "Send no new moves, and let the open ones finish",
		Example: "  ballast jobs pause",
		Args:    takes(0, 1),
	}, func(ctx context.Context, s *session.Session, args []string) error {
		return sendOrder(ctx, out, s, jobID(args), job.Order{Paused: cluster.Known(true)}, "pause")
	})
}

func throttleCommand(out *printer, access *clusterAccess, complete *completer) *cobra.Command {
	var pace paceFlags
	command := &cobra.Command{
		Use:   "throttle RATE [JOB]",
		Short: "Change a job's throttle",
		Example: `  ballast jobs throttle 200MiB/s
  ballast jobs throttle auto
  ballast jobs throttle off`,
		Args:    takes(1, 2),
		PreRunE: func(_ *cobra.Command, args []string) error { return pace.setThrottle(args[0]) },
	}
	pace.addLimits(command.Flags(), actions.Pace{})
	return jobControl(access, complete, command, func(ctx context.Context, s *session.Session, args []string) error {
		return sendOrder(ctx, out, s, jobID(args[1:]), pace.Order, "change its throttle")
	})
}

func limitCommand(out *printer, access *clusterAccess, complete *completer) *cobra.Command {
	var pace paceFlags
	command := &cobra.Command{
		Use:     "limit [JOB]",
		Short:   "Change how many moves a job keeps open",
		Example: "  ballast jobs limit --max-moves 10 --max-moves-per-broker 1",
		Args:    takes(0, 1),
		PreRunE: func(*cobra.Command, []string) error {
			if !pace.given() {
				return errors.New("no limit is given: add --max-moves N or --max-moves-per-broker N")
			}
			return nil
		},
	}
	pace.addLimits(command.Flags(), actions.Pace{})
	return jobControl(access, complete, command, func(ctx context.Context, s *session.Session, args []string) error {
		return sendOrder(ctx, out, s, jobID(args), pace.Order, "change its limits")
	})
}

func sendOrder(ctx context.Context, out *printer, s *session.Session, id string, order job.Order, what string) error {
	status, err := s.Job(ctx, id)
	if err != nil {
		return err
	}
	if err := s.Send(ctx, status.ID, order); err != nil {
		return err
	}
	if status, err = s.Job(ctx, status.ID); err != nil {
		return err
	}
	out.warnOfLock(s)
	return out.emit(report.Order{Status: status, What: what})
}

func cancelCommand(a *app) *cobra.Command {
	c := newChange(a, actions.Cancel, reorders, &cobra.Command{
		Use:   "cancel [JOB]",
		Short: "End a job: cancel its open moves and put its throttles back",
		Long: `End a job: cancel its open moves, put its throttles back and lift its cordon. Moves that
have finished stay; rollback undoes those too.`,
		Example: `  ballast jobs cancel
  ballast jobs cancel --foreign      # the moves that another tool started`,
		Args: takes(0, 1), ValidArgsFunction: a.complete.jobs,
	})
	var foreign bool
	c.Flags().BoolVar(&foreign, "foreign", false, "cancel the open moves that no known job owns")
	return c.running(func(ctx context.Context, s *session.Session, args []string) error {
		if !foreign {
			return c.undo(ctx, s, jobID(args))
		}
		if len(args) > 0 {
			return misuse("--foreign cancels moves that belong to no job: leave out %s", args[0])
		}
		c.request.Select.All, c.request.Pace = true, actions.DefaultPace()
		return c.carryOut(ctx, s)
	})
}

func rollbackCommand(a *app) *cobra.Command {
	c := newChange(a, actions.Rollback, copies, &cobra.Command{
		Use:   "rollback JOB",
		Short: "Put replicas and settings back as they were before a job",
		Long: `Put every replica back where it was before a job, finished or not, and undo the job's changes
of settings. This is a job of its own.`,
		Example: `  ballast jobs rollback "$(ballast jobs -o json | jq -r '.[0].id')"`,
		Args:    takes(1, 1), ValidArgsFunction: a.complete.jobs,
	})
	return c.running(func(ctx context.Context, s *session.Session, args []string) error {
		if args[0] == "" {
			return misuse("a rollback needs the id of a job: 'ballast jobs' lists them")
		}
		return c.undo(ctx, s, args[0])
	})
}

// undo takes the request from the job's journal, and the operator's choices from the flags.
func (c *change) undo(ctx context.Context, s *session.Session, id string) error {
	if !c.dryRun && s.ReadOnly() != "" {
		return readOnlyRefusal(s)
	}
	journalled, err := s.Undo(ctx, id, c.request.Kind)
	if err != nil {
		return err
	}
	c.request.Undo, c.request.Pace = journalled.Undo, c.pace.over(journalled.Pace)
	return c.start(ctx, s)
}
