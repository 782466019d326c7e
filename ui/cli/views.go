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

func brokersCommand(out *printer, access *clusterAccess) *cobra.Command {
	return &cobra.Command{
		Use:   "brokers",
		Short: "List the brokers, their load, and whether each is safe to stop",
		Example: `  ballast brokers
  ballast brokers -o json | jq '.[] | select(.alive | not) | .id'`,
		Args: takes(0, 0),
		RunE: access.inSession(func(ctx context.Context, s *session.Session, _ []string) error {
			snapshot, err := access.read(ctx, s, loadQuery())
			if err != nil {
				return err
			}
			return out.emit(report.NewBrokers(snapshot))
		}),
	}
}

func racksCommand(out *printer, access *clusterAccess) *cobra.Command {
	return &cobra.Command{
		Use:     "racks",
		Short:   "List the racks, their load, and whether each is safe to stop",
		Example: `  ballast racks`,
		Args:    takes(0, 0),
		RunE: access.inSession(func(ctx context.Context, s *session.Session, _ []string) error {
			snapshot, err := access.read(ctx, s, loadQuery())
			if err != nil {
				return err
			}
			if snapshot.RackAware == cluster.Known(false) {
				out.warn("rack awareness is off, so the server places replicas without regard to these racks. For the fix: " + s.Target().Command("audit"))
			}
			return out.emit(report.NewRacks(snapshot))
		}),
	}
}

func movesCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:   "moves",
		Short: "List the open reassignments with their progress, whoever started them",
		Long: `List the open reassignments, whoever started them, with their progress and the cause
of any stall. If there are any, it reads twice, --interval apart, to measure their rates.`,
		Example: `  ballast moves
  ballast moves --interval 15s    # steadier rates under a throttle`,
		Args: takes(0, 0),
		RunE: a.access.inSession(func(ctx context.Context, s *session.Session, _ []string) error {
			moves, err := measureMoves(ctx, a.access, s)
			if err != nil {
				return err
			}
			defer offerToResume(ctx, a, s)
			return a.emitList(report.Moves(moves), len(moves.Moves), "No reassignment is open.")
		}),
	}
}

func measureMoves(ctx context.Context, access *clusterAccess, s *session.Session) (progress.Report, error) {
	snapshot, err := access.read(ctx, s, cluster.Query{Want: cluster.Moves})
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
		if err := pause(ctx, max(time.Second, access.target.interval)); err != nil {
			return progress.Report{}, err
		}
		if snapshot, err = access.read(ctx, s, query); err != nil {
			return progress.Report{}, err
		}
	}
	return meter.Observe(snapshot), nil
}

func snapshotCommand(out *printer, access *clusterAccess) *cobra.Command {
	return &cobra.Command{
		Use:   "snapshot",
		Short: "Print the whole cluster as JSON, to plan or rehearse elsewhere",
		Long: `Print the brokers, topics, assignments, sizes and consumer groups as JSON, whatever -o says.
A snapshot holds no credential and no record. Read it with --from, or run it with demo --twin.`,
		Example: `  ballast snapshot > prod.json
  ballast decommission 4 --from prod.json --dry-run`,
		Args: takes(0, 0),
		RunE: access.inSession(func(ctx context.Context, s *session.Session, _ []string) error {
			snapshot, err := access.read(ctx, s, cluster.Query{Want: cluster.Everything | cluster.Groups | cluster.Retentions})
			if err != nil {
				return err
			}
			if err := clusterfile.WriteSnapshot(out.stdout, snapshot); err != nil {
				return fmt.Errorf("write the snapshot: %w", err)
			}
			return nil
		}),
	}
}
