package cli

import (
	"strings"

	"github.com/spf13/cobra"

	"ballast/themes"
)

func addThemeFlag(command *cobra.Command, theme *string) {
	command.Flags().Var(word(theme, "NAME|FILE"), "theme", strings.Join(themes.Names(), ", ")+", or a YAML file")
	completeFlag(command, "theme", cobra.FixedCompletions(themes.Names(), cobra.ShellCompDirectiveDefault))
}

func (a *app) consoleCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "ballast",
		Short: "A terminal console for keeping Kafka and Redpanda clusters alive",
		Long: `ballast is a terminal console for keeping Kafka and Redpanda clusters alive.

With no command it opens the console, or a start screen if no cluster is named. Every flag
can also be a variable: BALLAST_ and its long name in capitals, like BALLAST_READ_ONLY=true.`,
		Example: `  ballast demo                    # try it on an embedded cluster
  ballast -b kafka-1:9092 --read-only
  ballast -F client.properties decommission 4 --dry-run`,
		Args: noSuchCommand,
		RunE: func(c *cobra.Command, _ []string) error { return c.Help() },
	}
	return command
}
