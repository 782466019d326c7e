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

func topicsCommand(a *app) *cobra.Command {
	var allSettings bool
	var filter topicFilter
	command := &cobra.Command{
		Use:   "topics [TOPIC]",
		Short: "List the topics, show one, create one or change one",
		Example: `  ballast topics
  ballast topics --cleanup-policy delete --min-retention 30d
  ballast topics orders
  ballast topics -- set      # a topic that is named like a subcommand`,
		Args:              takes(0, 1),
		ValidArgsFunction: a.complete.topics,
		PreRunE:           func(_ *cobra.Command, args []string) error { return filter.check(args) },
		RunE: a.access.inSession(func(ctx context.Context, s *session.Session, args []string) error {
			if len(args) == 1 {
				return showTopic(ctx, a.printer, a.access, s, args[0], allSettings)
			}
			return listTopics(ctx, a.printer, a.access, s, &filter)
		}),
	}
	command.Flags().BoolVar(&allSettings, "all-settings", false, "also list the topic's settings that are left at their defaults")
	filter.addFlags(command)
	command.AddCommand(createTopicCommand(a), setTopicCommand(a))
	return command
}

func listTopics(ctx context.Context, out *printer, access *clusterAccess, s *session.Session, filter *topicFilter) error {
	snapshot, err := access.read(ctx, s, cluster.Query{Want: cluster.Moves | cluster.Configs | cluster.Retentions | cluster.Sizes})
	if err != nil {
		return err
	}
	undecided := 0
	list := report.NewTopics(snapshot, func(t *cluster.Topic) bool {
		matches := filter.matches(t.Retention)
		if !matches.Known {
			undecided++
		}
		return matches.Value
	})
	switch {
	case len(snapshot.Topics) == 0:
		return out.emitList(list, 0, "There is no topic, or none that you may describe.")
	case undecided == 0:
		return out.emitList(list, len(list), "No topic matches.")
	}
	if err := out.emit(list); err != nil {
		return err
	}
	return exitWith(exitFailed, "the list may be incomplete, because the retention of %s is unknown", units.Count(undecided, "topic"))
}

func showTopic(ctx context.Context, out *printer, access *clusterAccess, s *session.Session, name string, allSettings bool) error {
	only := []string{name}
	snapshot, err := access.read(ctx, s, cluster.Query{Want: partitionDetails, Topics: only, Focus: only})
	if err != nil {
		return err
	}
	if err := requireTopics(snapshot, only); err != nil {
		return err
	}
	return out.emit(report.NewTopic(snapshot, snapshot.Topic(name), allSettings))
}

func createTopicCommand(a *app) *cobra.Command {
	c := newChange(a, actions.CreateTopic, inPlace, &cobra.Command{
		Use:     "create NAME",
		Short:   "Create a topic",
		Long:    `Create a topic. Any value that you leave out comes from the cluster's defaults.`,
		Example: `  ballast topics create invoices --partitions 12 --rf 3 --min-isr 2`,
		Args:    takes(1, 1),
	})
	topic := &c.request.NewTopic
	c.Flags().Var(count(&topic.Partitions), "partitions", "the number of partitions")
	c.Flags().Var(count(&topic.RF), "rf", "the replication factor")
	c.Flags().Var(count(&topic.MinISR), "min-isr", "min.insync.replicas")
	return c.with(func(args []string) error {
		topic.Name = args[0]
		return nil
	})
}
