package cli

import (
	"errors"

	"github.com/spf13/cobra"

	"ballast/actions"
)

func moveCommand(a *app) *cobra.Command {
	c := newChange(a, actions.Relocate, copies, &cobra.Command{
		Use:   "move TOPIC[:PARTITION]... (--to ID[,ID] | --off ID[,ID] | --leader ID)",
		Short: "Put partitions or topics on chosen brokers, take them off some, or choose their leader",
		Long: `Move partitions or whole topics by hand. The replication factor stays as it is.

--to leaves replicas only on the brokers that it names. Replicas that are there already stay,
and the others are spread over those brokers. If you name one partition and as many brokers
as it has replicas, it gets exactly that list, and the first broker leads.

--off moves the replicas that the named brokers hold, and ballast chooses where they go.

--leader makes an in-sync replica the leader and the preferred leader. It copies nothing.`,
		Example: `  ballast move orders:3 --to 4,5,6
  ballast move clickstream --to 7,8,9,10
  ballast move orders payments:0 --off 2
  ballast move orders:3 --leader 5`,
		Args:              takes(1, -1),
		ValidArgsFunction: a.complete.topics,
	})
	request := &c.request
	c.Flags().Var(brokerIDs(&request.To), "to", "leave replicas only on these brokers")
	c.Flags().Var(brokerIDs(&request.Brokers), "off", "leave no replica on these brokers")
	c.Flags().Var(optional(&request.Leader, "ID", parseBrokerID), "leader", "elect this replica, and make it the preferred leader")
	for _, flag := range []string{"to", "off", "leader"} {
		completeFlag(c.Command, flag, a.complete.brokers)
	}
	return c.with(func(args []string) (err error) {
		given := min(1, len(request.To)) + min(1, len(request.Brokers))
		if request.Leader.Known {
			request.Kind, given = actions.Elect, given+1
		}
		if given != 1 {
			return errors.New("say where they go in one way: give --to ID[,ID], --off ID[,ID] or --leader ID")
		}
		request.Select.Topics, request.Select.Partitions, err = parseTopicsAndPartitions(args)
		return err
	})
}
