package cli

import (
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"ballast/actions"
	"ballast/cluster"
)

func setTopicCommand(a *app) *cobra.Command {
	c := newChange(a, actions.Configure, inPlace, &cobra.Command{
		Use:   "set NAME... (--min-isr N | --retention TIME | --retention-bytes SIZE | --partitions N)",
		Short: "Set a topic's min ISR or retention, or give it more partitions",
		Long: `Set the min ISR or the retention of topics. The value inherit removes a topic's own setting.

A shorter retention deletes records for good, so it needs --accept data-loss. The plan shows
about how much would be deleted and freed, and which consumer groups have not read it yet.

--partitions gives the new total for each topic, and cannot be combined with another setting.
Keys then map to other partitions than before, and a partition can never be removed.`,
		Example: `  ballast topics set orders --min-isr 2
  ballast topics set payments --min-isr inherit
  ballast topics set clickstream --retention 6h --dry-run
  ballast topics set clickstream --retention-bytes 20GiB --accept data-loss
  ballast topics set orders --partitions 24`,
		Args:              takes(1, -1),
		ValidArgsFunction: a.complete.topics,
	})
	var minISR, keepFor, keepAtMost cluster.SettingChange
	retention := func(name string) func(string) (cluster.SettingChange, error) {
		return func(text string) (cluster.SettingChange, error) { return actions.ParseRetention(name, text) }
	}
	flags, request := c.Flags(), &c.request
	flags.Var(parsed(&minISR, "N|inherit", "", parseMinISR), "min-isr", "min.insync.replicas")
	flags.Var(parsed(&keepFor, "TIME", "", retention(cluster.RetentionTimeKey)), "retention", "how long records are kept: like 6h or 3d, forever, or inherit")
	flags.Var(parsed(&keepAtMost, "SIZE", "", retention(cluster.RetentionBytesKey)), "retention-bytes", "how much each partition keeps: like 10GiB, unlimited, or inherit")
	flags.Var(count(&request.PartitionCount), "partitions", "raise the number of partitions to this")
	return c.with(func(topics []string) error {
		changes := slices.DeleteFunc([]cluster.SettingChange{minISR, keepFor, keepAtMost}, func(c cluster.SettingChange) bool { return c.Name == "" })
		switch {
		case len(changes) == 0 && request.PartitionCount == 0:
			return errors.New("nothing to set: give --min-isr, --retention, --retention-bytes or --partitions")
		case slices.Contains(topics, ""):
			return errors.New("the topic's name is empty: 'ballast topics' lists the names")
		case request.PartitionCount == 0:
			request.Settings = actions.OnTopics(topics, changes...)
		case len(changes) > 0:
			return errors.New("--partitions cannot be undone, so it goes with no other setting: run two commands")
		default:
			request.Kind, request.Select.Topics = actions.AddPartitions, topics
		}
		return nil
	})
}

// settingsNotMeant lists the flags of `topics set` whose variables are to be ignored. Those variables also serve
// `assess` and `topics create`, so they count only if nothing else says what to set.
func (v variables) settingsNotMeant(flags *pflag.FlagSet) []string {
	settings := []string{"min-isr", "retention", "retention-bytes", "partitions"}
	switch {
	case slices.ContainsFunc(settings, func(name string) bool { return flags.Lookup(name) == nil }): // another command
		return nil
	case slices.ContainsFunc(settings, flags.Changed):
		return settings
	case v.getenv(variableFor("min-isr")) != "":
		return settings[1:]
	}
	return nil
}

// parseMinISR gives a change that lacks its topic.
func parseMinISR(text string) (cluster.SettingChange, error) {
	n, err := parseCount(text)
	if err != nil && text != actions.Inherit {
		return cluster.SettingChange{}, fmt.Errorf("%q is not a min ISR: give a whole number from 1 up, or inherit", text)
	}
	return actions.MinISRChange("", n), nil
}
