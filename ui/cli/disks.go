package cli

import (
	"context"

	"github.com/spf13/cobra"

	"ballast/actions"
	"ballast/cluster"
	"ballast/ui/cli/internal/report"
	"ballast/ui/session"
)

func disksCommand(a *app) *cobra.Command {
	var only cluster.Maybe[cluster.BrokerID]
	command := &cobra.Command{
		Use:   "disks",
		Short: "List every log directory and what fills it, or drain one",
		Long: `List every log directory of the running brokers: how full it is, and the topic that takes most
of it. --broker lists the largest topics of each. With --sample it also says how soon
the current writes would fill each disk if retention freed nothing.`,
		Example: `  ballast disks
  ballast disks --broker 3 --sample 10s`,
		Args: takes(0, 0),
		RunE: a.access.inSession(func(ctx context.Context, s *session.Session, _ []string) error {
			snapshot, err := a.access.read(ctx, s, cluster.Query{Want: cluster.Moves | cluster.Members | cluster.Sizes | cluster.Throttles}) // the settings tell of an ignored cordon
			if err != nil {
				return err
			}
			if only.Known && snapshot.Broker(only.Value) == nil {
				return exitWith(exitUsage, "there is no broker %d: ballast brokers lists them", only.Value)
			}
			disks := report.NewDisks(snapshot, only)
			if down := disks.BrokersDown; len(down) > 0 {
				a.warn("a broker that is down cannot list its log directories: " + cluster.JoinIDs(down))
			}
			if gap := snapshot.Gap(cluster.Sizes); disks.Len() == 0 && gap != nil {
				return exitWith(exitFailed, "the log directories could not be read: %s", gap.Reason)
			}
			return a.emitList(disks, disks.Len(), "No log directory is known.")
		}),
	}
	command.Flags().Var(optional(&only, "ID", parseBrokerID), "broker", "show only this broker's directories, each with its largest topics")
	completeFlag(command, "broker", a.complete.brokers)
	command.AddCommand(drainDiskCommand(a))
	return command
}

func drainDiskCommand(a *app) *cobra.Command {
	c := newChange(a, actions.DrainDir, copies, &cobra.Command{
		Use:   "drain ID:PATH",
		Short: "Empty one log directory, or restore what a failed one held",
		Long: `Empty one log directory: into the broker's other directories where they have room, and
otherwise onto other brokers. On Kafka 4.3 and later the directory is cordoned, and stays so.

For a directory that has failed, rebuild on other brokers the replicas that were lost with it.`,
		Example: `  ballast disks drain 3:/data/b --dry-run
  ballast disks drain 3:/data/b --throttle 100MiB/s`,
		Args:              takes(1, 1),
		ValidArgsFunction: a.complete.dirs,
	})
	return c.with(func(args []string) (err error) {
		c.request.Dir, err = actions.ParseDir(args[0])
		return err
	})
}
