package cli

import (
	"github.com/spf13/cobra"

	"ballast/actions"
)

// onBrokers finishes a command whose arguments are broker ids.
func (c *change) onBrokers() *cobra.Command {
	c.Args, c.ValidArgsFunction = takes(1, -1), c.app.complete.brokers
	return c.with(func(args []string) (err error) {
		c.request.Brokers, err = parseBrokerArgs(args)
		return err
	})
}

func decommissionCommand(a *app) *cobra.Command {
	c := newChange(a, actions.Decommission, copies, &cobra.Command{
		Use:   "decommission ID[,ID]",
		Short: "Move every replica off brokers, and prove them empty",
		Long: `Cordon brokers where the cluster can, move every replica off them in throttled batches,
elect the new leaders, and prove them empty. It then prints what is left for you: stop the
broker, unregister it, and never reuse its id.

If it is interrupted, repeat the command to resume it.`,
		Example: `  ballast decommission 4 --dry-run
  ballast decommission 4 --throttle 100MiB/s
  ballast decommission 4 --replace-with 7 --unregister
  ballast decommission 4 --force      # broker 4 is dead`,
	})
	c.Flags().Var(brokerIDs(&c.request.ReplaceWith), "replace-with", "give the replicas to these brokers")
	c.Flags().BoolVar(&c.request.Unregister, "unregister", false, "then wait for the broker to stop, and unregister it")
	c.Flags().BoolVar(&c.request.Force, "force", false, "confirm that you know the broker is stopped; a risk still needs --accept")
	completeFlag(c.Command, "replace-with", a.complete.brokers)
	return c.onBrokers()
}

func recommissionCommand(a *app) *cobra.Command {
	return newChange(a, actions.Recommission, inPlace, &cobra.Command{
		Use:   "recommission ID",
		Short: "Let a decommissioned broker take replicas again",
		Long: `Lift a broker's cordon and stop treating it as leaving. No replica moves back: for that,
use rebalance --onto, or roll the decommission back.`,
		Example: `  ballast recommission 4
  ballast rebalance --onto 4`,
	}).onBrokers()
}

func unregisterCommand(a *app) *cobra.Command {
	c := newChange(a, actions.Unregister, inPlace, &cobra.Command{
		Use:   "unregister ID",
		Short: "Remove a stopped, empty broker from the cluster",
		Long: `Remove a broker from the controller's records: the last step of a decommission. It is
refused while the broker runs or holds a replica, and cannot be undone.`,
		Example: `  ballast unregister 4`,
	})
	c.Flags().BoolVar(&c.request.Force, "force", false, "confirm that the id is a stopped broker, although the cluster does not list it")
	return c.onBrokers()
}

func demoteCommand(a *app) *cobra.Command {
	return newChange(a, actions.Demote, reorders, &cobra.Command{
		Use:   "demote ID",
		Short: "Move leadership off a broker, for maintenance",
		Long: `Hand a broker's leaderships to other replicas, and put it last in every replica list, so
that it leads only when no other replica can. Nothing is copied, and promote undoes it.`,
		Example: `  ballast demote 2`,
	}).onBrokers()
}

func promoteCommand(a *app) *cobra.Command {
	return newChange(a, actions.Promote, reorders, &cobra.Command{
		Use:     "promote ID",
		Short:   "Give a demoted broker its leadership back",
		Long:    `Restore the replica order that demote changed, which the job journals remember.`,
		Example: `  ballast status --wait 10m && ballast promote 2`,
	}).onBrokers()
}
