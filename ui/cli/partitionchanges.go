package cli

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"ballast/actions"
	"ballast/cluster"
	"ballast/cluster/units"
	"ballast/ui/internal/applyfile"
)

func scaleCommand(a *app) *cobra.Command {
	c := newChange(a, actions.Scale, copies, &cobra.Command{
		Use:   "scale --rf N (TOPIC... | --match REGEX | --all)",
		Short: "Change the replication factor of topics",
		Long: `Change the replication factor of topics, copying only the added replicas.

--all and --match skip internal topics, and lower an RF only with --allow-lower. A regular
expression has to match the whole name.`,
		Example: `  ballast scale --rf 3 orders payments
  ballast scale --rf 3 --match 'logs-.*' --exclude 'logs-tmp-.*'
  ballast scale --rf 3 legacy --lower-min-isr      # from RF 1, with min ISR 2`,
		ValidArgsFunction: a.complete.topics,
	})
	flags, request := c.Flags(), &c.request
	strategies := []string{"balanced", "shift", "pattern"}
	flags.Var(count(&request.RF), "rf", "the new replication factor")
	flags.Var(word(&request.Select.Match, "REGEX"), "match", "the topics whose names match")
	flags.BoolVar(&request.Select.All, "all", false, "every topic")
	flags.Var(word(&request.Select.Exclude, "REGEX"), "exclude", "leave out the topics whose names match")
	flags.BoolVar(&request.AllowLower, "allow-lower", false, "let --all and --match lower an RF")
	flags.Var(parsed(&request.Strategy, "NAME", strategies[0], oneOf(strategies...)), "strategy", "how to place replicas: balanced, shift or pattern")
	completeFlag(c.Command, "strategy", choices(strategies...))
	return c.with(func(topics []string) error {
		if request.RF == 0 {
			return errors.New("the new replication factor is missing: give --rf N")
		}
		request.Select.Topics = topics
		return nil
	})
}

func electCommand(a *app) *cobra.Command {
	c := newChange(a, actions.Elect, reorders, &cobra.Command{
		Use:   "elect [TOPIC[:PARTITION]...]",
		Short: "Hand partitions to their preferred leaders",
		Long: `Hand partitions to their preferred leaders: all of them, unless some are named.

--unclean brings named offline partitions back on the longest surviving log. The records
that it lacks are lost, so it also needs --accept data-loss.`,
		Example: `  ballast elect
  ballast elect orders payments:3
  ballast elect payments:3 --leader 2
  ballast elect --unclean metrics:0 --dry-run`,
		ValidArgsFunction: a.complete.topics,
	})
	c.Flags().BoolVar(&c.request.Unclean, "unclean", false, "elect a replica that is out of sync, where none is in sync")
	c.Flags().Var(optional(&c.request.Leader, "ID", parseBrokerID), "leader", "elect this replica, and make it the preferred leader")
	c.Flags().Var(word(&c.request.Select.Match, "REGEX"), "match", "the topics whose names match")
	c.Flags().Var(word(&c.request.Select.Exclude, "REGEX"), "exclude", "leave out the topics whose names match")
	completeFlag(c.Command, "leader", a.complete.brokers)
	return c.with(func(args []string) error {
		selection := &c.request.Select
		if len(args) > 0 && selection.Match != "" {
			return errors.New("choose topics in one way: by name, or with --match")
		}
		var err error
		selection.Topics, selection.Partitions, err = parseTopicsAndPartitions(args)
		return err
	})
}

func parseTopicsAndPartitions(args []string) (topics []string, partitions []cluster.PartitionID, err error) {
	for _, arg := range args {
		topic, number, hasPartition := strings.Cut(arg, ":")
		partition, err := strconv.ParseUint(number, 10, 31)
		switch {
		case topic == "" || hasPartition && err != nil:
			return nil, nil, fmt.Errorf("%q is neither a topic nor a partition: write it like orders or orders:3", arg)
		case hasPartition:
			partitions = append(partitions, cluster.PartitionID{Topic: topic, Partition: int32(partition)})
		default:
			topics = append(topics, topic)
		}
	}
	return topics, partitions, nil
}

func rebalanceCommand(a *app) *cobra.Command {
	c := newChange(a, actions.Rebalance, copies, &cobra.Command{
		Use:   "rebalance",
		Short: "Fill new brokers, repair rack spread, and even out bytes, leaders and traffic",
		Long: `Repair rack spread, spread each topic, and bring the busiest broker within the tolerance
of the mean in bytes, replicas, leaders and traffic, copying as little as it can. It first
measures the traffic. An empty broker is filled only if --onto names it.`,
		Example: `  ballast rebalance --onto 7,8
  ballast rebalance --max-move 500GiB --dry-run
  ballast rebalance --tolerance 2% --match 'orders-.*'
  ballast rebalance --leaders-only
  ballast rebalance --disks`,
		Args: takes(0, 0),
	})
	c.Flags().Var(brokerIDs(&c.request.Brokers), "onto", "move replicas onto these brokers")
	c.Flags().Var(optional(&c.request.MaxMove, "SIZE", units.ParseBytes), "max-move", "copy no more than this")
	c.Flags().BoolVar(&c.request.LeadersOnly, "leaders-only", false, "even out leaders, and copy nothing")
	c.Flags().BoolVar(&c.request.Disks, "disks", false, "even out each broker's own disks, to within 2 percentage points or --tolerance; nothing crosses the network")
	c.Flags().Var(optional(&c.request.Tolerance, "PERCENT", parsePercent), "tolerance", "how far above the mean a broker may stay, on every measure (default 5%)")
	c.Flags().Var(word(&c.request.Select.Match, "REGEX"), "match", "change only the topics whose names match")
	c.Flags().Var(word(&c.request.Select.Exclude, "REGEX"), "exclude", "leave alone the topics whose names match")
	completeFlag(c.Command, "onto", a.complete.brokers)
	return c.with(func([]string) error { return nil })
}

func applyCommand(a *app) *cobra.Command {
	c := newChange(a, actions.Apply, copies, &cobra.Command{
		Use:   "apply FILE",
		Short: "Carry out a saved plan, or a file of Kafka's reassignment JSON",
		Long: `Carry out a plan that --dry-run -o plan has saved. If the cluster has changed so that the
steps or the warnings would differ, apply says how, changes nothing and exits 3.

A file of Kafka's reassignment JSON gets the same checks, throttles and journal as any other
job. The file - is standard input.`,
		Example: `  ballast scale --rf 3 orders --dry-run -o plan > plan.json
  ballast apply plan.json`,
		Args: takes(1, 1),
	})
	a.target.addExecFlag(c.Command) // for a saved restart, whose file never holds the command
	return c.with(func(args []string) (err error) {
		if args[0] == "-" && a.target.from == "-" {
			return errors.New("standard input cannot hold both the snapshot and the reassignment: put one in a file")
		}
		file, err := readFile(a.input, args[0], applyfile.Read)
		if c.request.Assignments = file.Assignments; file.Saved != nil {
			return c.useSaved(file.Saved)
		}
		return err
	})
}
