package cli

import (
	"context"

	"github.com/spf13/cobra"

	"ballast/actions"
	"ballast/cluster"
	"ballast/cluster/units"
	"ballast/ui/cli/internal/report"
	"ballast/ui/session"
)

func restartCommand(a *app) *cobra.Command {
	c := newChange(a, actions.Restart, inPlace, &cobra.Command{
		Use:   "restart (ID[,ID] | --rack RACK | --all)",
		Short: "Restart brokers one after another, or a rack at a time, and verify each restart",
		Long: `Restart brokers one at a time, or a rack at a time with --by rack. ballast waits until a broker
is safe to stop, and moves its leaderships to other brokers. After the restart it checks that
the broker is a new process, waits until its replicas are in sync, waits for --settle, and gives
the leaderships back. Unhealthy nodes go first, and the active controller goes last.

--exec runs your command with sh -c, once for each node, with BROKER_ID, BROKER_HOST and
BROKER_RACK in its environment. Without it, ballast says which node to restart now, and
notices when you have.

If it is interrupted, repeat the command to resume it. No node is restarted twice.`,
		Example: `  ballast restart --all --dry-run
  ballast restart --all --by rack --exec 'ssh "$BROKER_HOST" sudo systemctl restart kafka'
  ballast restart 3,4 --exclude 'scratch-.*'`,
		ValidArgsFunction: a.complete.brokers,
	})
	flags, roll, by := c.Flags(), &c.request.Roll, "broker"
	*roll = actions.DefaultRoll()
	flags.Var(word(&roll.Rack, "RACK"), "rack", "restart the brokers of this rack")
	flags.BoolVar(&roll.All, "all", false, "restart every broker")
	flags.BoolVar(&roll.Controllers, "controllers", false, "with --all, restart the dedicated controllers too")
	a.target.addExecFlag(c.Command)
	flags.Var(parsed(&by, "broker|rack", by, oneOf("broker", "rack")), "by", "what is restarted at a time")
	flags.Var(parsed(&roll.Settle, "TIME", "30s", units.ParseDuration), "settle", "how long a node must be in sync before it leads again")
	flags.Var(parsed(&roll.Patience, "TIME", "30m", parsePositiveDuration), "patience", "stop if a node is not restarted and in sync within this time")
	flags.Var(word(&c.request.Select.Exclude, "REGEX"), "exclude", "accept an outage of the topics whose names match; it is still reported")
	completeFlag(c.Command, "rack", a.complete.racks)
	completeFlag(c.Command, "by", choices("broker", "rack"))
	command := c.with(func(args []string) (err error) {
		if roll.ByRack = by == "rack"; len(args) > 0 {
			c.request.Brokers, err = parseBrokerArgs(args)
		}
		return err
	})
	flags.Lookup("alongside").Hidden = false
	return command
}

func quorumCommand(out *printer, access *clusterAccess) *cobra.Command {
	return &cobra.Command{
		Use:   "quorum",
		Short: "Show the controller quorum, and how many more voters can be lost",
		Long: `Show the controller quorum: its leader, its voters and observers with their lag, and how
many more voters can be lost.

Exits 0 if every voter is caught up, 3 if one is not or there is no leader, and 1 if the
quorum cannot be read.`,
		Example: `  ballast quorum
  ballast quorum -o json | jq .can_lose`,
		Args: takes(0, 0),
		RunE: access.inSession(func(ctx context.Context, s *session.Session, _ []string) error {
			snapshot, err := access.read(ctx, s, cluster.Query{Want: cluster.Members | cluster.Liveness, Topics: []string{}})
			if err != nil {
				return err
			}
			if err := out.emit(report.NewQuorum(snapshot)); err != nil {
				return err
			}
			whole, _ := snapshot.QuorumVerdict()
			return verdict(whole)
		}),
	}
}
