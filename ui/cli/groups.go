package cli

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"ballast/cluster"
	"ballast/cluster/units"
	"ballast/ui/cli/internal/report"
	"ballast/ui/session"
)

func groupsCommand(out *printer, access *clusterAccess, complete *completer) *cobra.Command {
	var sample time.Duration
	command := &cobra.Command{
		Use:   "groups [GROUP]",
		Short: "List the consumer groups with their lag, or show one",
		Long: `List the consumer groups with their lag, or show one group with each of its partitions.

Lag is the number of offsets between a group's commit and the high watermark, summed over
the partitions for which it has committed. With --sample the groups are read twice, which
shows whether the lag is growing. The command exits 1 if some groups could not be read.`,
		Example: `  ballast groups
  ballast groups --sample 30s
  ballast groups billing`,
		Args:              takes(0, 1),
		ValidArgsFunction: complete.groups,
		RunE: access.inSession(func(ctx context.Context, s *session.Session, args []string) error {
			earlier, now, err := readGroups(ctx, out, s, sample)
			switch {
			case err != nil:
				return err
			case now.GroupsAt.IsZero():
				return exitWith(exitFailed, "this snapshot holds no consumer groups: take a new one with 'ballast snapshot'")
			case len(args) == 1:
				return showGroup(out, s, earlier, now, args[0])
			case now.GroupsComplete():
				return out.emitList(report.NewGroups(earlier, now), len(now.Groups), "There is no consumer group, or none that you may describe.")
			}
			if err := out.emit(report.NewGroups(earlier, now)); err != nil {
				return err
			}
			return exitWith(exitFailed, "the list may be incomplete, because some groups could not be read")
		}),
	}
	command.Flags().Var(parsed(&sample, "TIME", "", parseSample), flagSample, "watch the lag for this long, and show its trend")
	return command
}

// readGroups returns no earlier snapshot unless there is a sample to take.
func readGroups(ctx context.Context, out *printer, s *session.Session, sample time.Duration) (earlier, now *cluster.Snapshot, err error) {
	query := cluster.Query{Want: cluster.Groups | cluster.Configs} // the min ISR decides whether a group can commit
	if sample > 0 && !s.Live() {
		out.warn("--sample cannot watch a snapshot, so the trend is unknown")
	} else if sample > 0 {
		if earlier, err = s.Read(ctx, query); err != nil {
			return nil, nil, err
		}
		if sample >= time.Second {
			out.say("Watching the lag for " + units.Period(sample) + ".")
		}
		if err := pause(ctx, sample); err != nil {
			return nil, nil, err
		}
	}
	// Moves are asked for only because a denial of them shows that Kafka may be hiding groups.
	query.Want |= cluster.Moves
	if now, err = s.Read(ctx, query); err != nil {
		return nil, nil, err
	}
	beside := func(gap cluster.Gap) bool { return gap.Detail == cluster.Moves && !gap.Denied }
	out.warnOfGaps(&cluster.Snapshot{Gaps: slices.DeleteFunc(slices.Clone(now.Gaps), beside)})
	return earlier, now, nil
}

func showGroup(out *printer, s *session.Session, earlier, now *cluster.Snapshot, name string) error {
	switch g := now.Group(name); {
	case g == nil && now.GroupsGap() != nil:
		return exitWith(exitFailed, "group %q was not found, but not every group could be listed", name)
	case g == nil:
		return badInput(fmt.Errorf("there is no group %q, or none that you may describe: '%s' lists them", name, s.Target().Command("groups")))
	default:
		if err := out.emit(report.NewGroup(earlier, now, g)); err != nil || !g.ReadAt.IsZero() {
			return err
		}
		return exitWith(exitFailed, "the members and offsets of group %q could not be read", name)
	}
}
