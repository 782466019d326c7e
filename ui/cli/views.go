package cli

import (
	"context"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"ballast/actions/job/progress"
	"ballast/cluster"
	"ballast/cluster/clusterfile"
	"ballast/ui/cli/internal/report"
	"ballast/ui/session"
)

// loadQuery gives what each broker carries, and what stopping it would do.
func loadQuery() cluster.Query {
	return cluster.Query{Want: cluster.WhatIfQuery().Want | cluster.Sizes}
}

func (a *app) brokersCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "brokers",
		Short: "List the brokers, their load, and whether each is safe to stop",
		Example: `  ballast brokers
  ballast brokers -o json | jq '.[] | select(.alive | not) | .id'`,
		Args: takes(0, 0),
		RunE: a.inSession(func(ctx context.Context, s *session.Session, _ []string) error {
			snapshot, err := a.read(ctx, s, loadQuery())
			if err != nil {
				return err
			}
			return a.emit(report.NewBrokers(snapshot))
		}),
	}
}

func (a *app) racksCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "racks",
		Short:   "List the racks, their load, and whether each is safe to stop",
		Example: `  ballast racks`,
		Args:    takes(0, 0),
		RunE: a.inSession(func(ctx context.Context, s *session.Session, _ []string) error {
			snapshot, err := a.read(ctx, s, loadQuery())
			if err != nil {
				return err
			}
			if snapshot.RackAware == cluster.Known(false) {
				a.warn("rack awareness is off, so the server places replicas without regard to these racks. For the fix: " + s.Target().Command("audit"))
			}
			return a.emit(report.NewRacks(snapshot))
		}),
	}
}

func (a *app) movesCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "moves",
		Short: "List the open reassignments with their progress, whoever started them",
		Long: `List the open reassignments, whoever started them, with their progress and the cause
of any stall. If there are any, it reads twice, --interval apart, to measure their rates.`,
		Example: `  ballast moves
  ballast moves --interval 15s    # steadier rates under a throttle`,
		Args: takes(0, 0),
		RunE: a.inSession(func(ctx context.Context, s *session.Session, _ []string) error {
			moves, err := a.measureMoves(ctx, s)
			if err != nil {
				return err
			}
			defer a.offerToResume(ctx, s)
			return a.emitList(report.Moves(moves), len(moves.Moves), "No reassignment is open.")
		}),
	}
}

func (a *app) measureMoves(ctx context.Context, s *session.Session) (progress.Report, error) {
	snapshot, err := a.read(ctx, s, cluster.Query{Want: cluster.Moves})
	if err != nil {
		return progress.Report{}, err
	}
	if snapshot.MovesUnknown {
		return progress.Report{}, exitWith(exitFailed, "the open reassignments could not be listed, so there may be some")
	}
	if snapshot.Health().Partitions.Moving.Value == 0 {
		return progress.Report{}, nil
	}
	meter := progress.Meter{Target: s.Target()}
	query := cluster.Query{Want: progress.Wants}
	if s.Live() {
		if snapshot, err = s.Read(ctx, query); err != nil {
			return progress.Report{}, err
		}
		meter.Observe(snapshot)
		if err := pause(ctx, max(time.Second, a.target.interval)); err != nil {
			return progress.Report{}, err
		}
		if snapshot, err = a.read(ctx, s, query); err != nil {
			return progress.Report{}, err
		}
	}
	return meter.Observe(snapshot), nil
}

func (a *app) snapshotCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "snapshot",
		Short: "Print the whole cluster as JSON, to plan or rehearse elsewhere",
		Long: `Print the brokers, topics, assignments, sizes and consumer groups as JSON, whatever -o says.
A snapshot holds no credential and no record. Read it with --from, or run it with demo --twin.`,
		Example: `  ballast snapshot > prod.json
  ballast decommission 4 --from prod.json --dry-run`,
		Args: takes(0, 0),
		RunE: a.inSession(func(ctx context.Context, s *session.Session, _ []string) error {
			snapshot, err := a.read(ctx, s, cluster.Query{Want: cluster.Everything | cluster.Groups | cluster.Retentions})
			if err != nil {
				return err
			}
			if err := clusterfile.WriteSnapshot(a.stdout, snapshot); err != nil {
				return fmt.Errorf("write the snapshot: %w", err)
			}
			return nil
		}),
	}
}
