package cli

import (
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"ballast/cluster"
	"ballast/cluster/units"
	"ballast/ui/cli/internal/report"
	"ballast/ui/session"
)

// partitionDetails fill every column of a table of partitions.
const partitionDetails = cluster.Moves | cluster.Configs | cluster.Sizes | cluster.Eligible | cluster.Lag

func partitionsCommand(out *printer, access *clusterAccess, complete *completer) *cobra.Command {
	var filter report.Filter
	var states [len(cluster.States)]bool
	var wide bool
	command := &cobra.Command{
		Use:   "partitions",
		Short: "List partitions, by state, topic or broker",
		Long: `List partitions with their leader, replicas and ISR. If you give several state flags, it lists
the partitions that are in any of those states.

With a state flag it reads only what that state needs, to answer quickly on a large cluster.
Add --wide for min ISR, ELR, size and lag too. It exits 1 if the state of some partitions
is unknown, since the list may then be incomplete.`,
		Example: `  ballast partitions --under-replicated
  ballast partitions --offline --under-min-isr --wide
  ballast partitions --topic orders --broker 4 -o json`,
		Args: takes(0, 0),
		RunE: access.inSession(func(ctx context.Context, s *session.Session, _ []string) error {
			for i, state := range cluster.States {
				if states[i] {
					filter.States |= state
				}
			}
			return listPartitions(ctx, out, access, s, filter, wide)
		}),
	}
	flags := command.Flags()
	flags.SortFlags = false
	for i, state := range cluster.States {
		flags.BoolVar(&states[i], strings.ReplaceAll(state.Keys()[0], "_", "-"), false, "those that are "+state.String())
	}
	flags.Var(repeated(&filter.Topics, "NAME[,NAME]", parseWord), "topic", "only of these topics")
	flags.Var(brokerIDs(&filter.Brokers), "broker", "only those with a replica on one of these brokers")
	flags.BoolVar(&wide, "wide", false, "show every column, also when a state is asked for")
	completeFlag(command, "topic", complete.topics)
	completeFlag(command, "broker", complete.brokers)
	return command
}

func listPartitions(ctx context.Context, out *printer, access *clusterAccess, s *session.Session, filter report.Filter, wide bool) error {
	query := cluster.Query{Want: cluster.Moves, Topics: filter.Topics}
	if filter.States.Has(cluster.UnderMinISR | cluster.AtMinISR) {
		query.Want |= cluster.Configs
	}
	if wide || filter.States == 0 {
		query.Want = partitionDetails
	}
	if len(filter.Brokers) > 0 {
		query.Want |= cluster.Members
	}
	snapshot, err := access.read(ctx, s, query)
	if err != nil {
		return err
	}
	if err := requireTopics(snapshot, filter.Topics); err != nil {
		return err
	}
	if err := requireBrokers(snapshot, filter.Brokers); err != nil {
		return err
	}
	list, undecided := report.NewPartitions(snapshot, filter, query.Want)
	if undecided == 0 {
		return out.emitList(list, list.Len(), "No partition matches.")
	}
	if err := out.emit(list); err != nil {
		return err
	}
	return exitWith(exitFailed, "the list may be incomplete, because the state of %s cannot be told", units.Count(undecided, "partition"))
}

func requireTopics(s *cluster.Snapshot, names []string) error {
	for _, name := range names {
		if s.Topic(name) == nil {
			return badInput(fmt.Errorf("there is no topic %q, or none that you may describe: 'ballast topics' lists them", name))
		}
	}
	return nil
}

func requireBrokers(s *cluster.Snapshot, ids []cluster.BrokerID) error {
	for _, id := range ids {
		if s.Broker(id) == nil {
			known := make([]string, len(s.Brokers))
			for i := range s.Brokers {
				known[i] = s.Brokers[i].ID.String()
			}
			return badInput(fmt.Errorf("there is no broker %d: the brokers are %s", id, report.Some(known)))
		}
	}
	return nil
}
