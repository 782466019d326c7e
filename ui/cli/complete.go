package cli

import (
	"context"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"ballast/cluster"
	"ballast/cluster/profile"
	"ballast/ui/session"
)

// completionTimeout is as long as a Tab key may hang on a cluster that does not answer.
const completionTimeout = 2 * time.Second

func completionCommand() *cobra.Command {
	shells := []string{"bash", "zsh", "fish"}
	return &cobra.Command{
		Use:   "completion bash|zsh|fish",
		Short: "Print a shell's completion script",
		Long: `Print a shell's completion script. Besides commands and flags it completes profiles, and the
topics, brokers, racks and jobs of the cluster that is named.`,
		Example: `  source <(ballast completion bash)
  ballast completion fish > ~/.config/fish/completions/ballast.fish`,
		Args:              takes(1, 1),
		ValidArgsFunction: choices(shells...),
		RunE: func(command *cobra.Command, args []string) error {
			root, out := command.Root(), command.OutOrStdout()
			switch shell, err := oneOf(shells...)(args[0]); shell {
			case "bash":
				return root.GenBashCompletionV2(out, true)
			case "zsh":
				return root.GenZshCompletion(out)
			case "fish":
				return root.GenFishCompletion(out, true)
			default:
				return err
			}
		},
	}
}

func completeFlag(command *cobra.Command, flag string, complete cobra.CompletionFunc) {
	if err := command.RegisterFlagCompletionFunc(flag, complete); err != nil {
		panic(err) // no such flag: a mistake in this package, which any test of it meets
	}
}

func choices[T ~string](words ...T) cobra.CompletionFunc {
	return cobra.FixedCompletions(asStrings(words), cobra.ShellCompDirectiveNoFileComp)
}

func completeProfiles(*cobra.Command, []string, string) ([]cobra.Completion, cobra.ShellCompDirective) {
	config, _ := profile.Store{}.Load() // a broken file completes nothing; the command will say why
	return config.Names(), cobra.ShellCompDirectiveNoFileComp
}

// completer lists for a shell the names that the cluster has.
type completer struct {
	access    *clusterAccess
	variables variables
}

// offer completes from the cluster, in silence: a shell has nowhere to show an error.
func (c *completer) offer(command *cobra.Command, typed string, list func(context.Context, *session.Session) []string) ([]cobra.Completion, cobra.ShellCompDirective) {
	c.access.out.stderr, c.access.in.stdin = io.Discard, strings.NewReader("")
	_ = c.variables.apply(command)
	s, _, err := c.access.open()
	if err != nil {
		return nil, cobra.ShellCompDirectiveNoFileComp
	}
	defer s.Close()
	ctx, cancel := context.WithTimeout(command.Context(), completionTimeout)
	defer cancel()
	words := slices.DeleteFunc(list(ctx, s), func(word string) bool {
		return word == "" || !strings.HasPrefix(word, typed) || word != cluster.Plain(word)
	})
	return words, cobra.ShellCompDirectiveNoFileComp
}

func (c *completer) offerFromSnapshot(command *cobra.Command, typed string, list func(*cluster.Snapshot) []string) ([]cobra.Completion, cobra.ShellCompDirective) {
	return c.offer(command, typed, func(ctx context.Context, s *session.Session) []string {
		snapshot, err := s.Read(ctx, cluster.Query{})
		if err != nil {
			return nil
		}
		return list(snapshot)
	})
}

func (c *completer) topics(command *cobra.Command, _ []string, typed string) ([]cobra.Completion, cobra.ShellCompDirective) {
	return c.offerFromSnapshot(command, typed, func(s *cluster.Snapshot) (names []string) {
		for i := range s.Topics {
			names = append(names, s.Topics[i].Name)
		}
		return names
	})
}

func (c *completer) brokers(command *cobra.Command, _ []string, typed string) ([]cobra.Completion, cobra.ShellCompDirective) {
	earlier := typed[:strings.LastIndexByte(typed, ',')+1]
	return c.offerFromSnapshot(command, typed, func(s *cluster.Snapshot) (ids []string) {
		for i := range s.Brokers {
			ids = append(ids, earlier+s.Brokers[i].ID.String())
		}
		return ids
	})
}

func (c *completer) racks(command *cobra.Command, _ []string, typed string) ([]cobra.Completion, cobra.ShellCompDirective) {
	return c.offerFromSnapshot(command, typed, func(s *cluster.Snapshot) (names []string) {
		for _, rack := range s.Racks(nil) {
			names = append(names, rack.Name)
		}
		return names
	})
}

func (c *completer) jobs(command *cobra.Command, _ []string, typed string) ([]cobra.Completion, cobra.ShellCompDirective) {
	return c.offer(command, typed, func(ctx context.Context, s *session.Session) (ids []string) {
		jobs, _ := s.Jobs(ctx)
		for _, status := range jobs {
			ids = append(ids, status.ID)
		}
		return ids
	})
}

func (c *completer) dirs(command *cobra.Command, _ []string, typed string) ([]cobra.Completion, cobra.ShellCompDirective) {
	return c.offer(command, typed, func(ctx context.Context, s *session.Session) (dirs []string) {
		snapshot, err := s.Read(ctx, cluster.Query{Want: cluster.Liveness, Topics: []string{}})
		if err != nil {
			return nil
		}
		for i := range snapshot.LogDirs {
			dirs = append(dirs, snapshot.LogDirs[i].ID().String())
		}
		return dirs
	})
}

func (c *completer) groups(command *cobra.Command, _ []string, typed string) ([]cobra.Completion, cobra.ShellCompDirective) {
	return c.offer(command, typed, func(ctx context.Context, s *session.Session) (names []string) {
		snapshot, err := s.Read(ctx, cluster.Query{Want: cluster.Groups, Topics: []string{}, OffsetLimit: 1})
		if err != nil {
			return nil
		}
		for i := range snapshot.Groups {
			names = append(names, snapshot.Groups[i].Name)
		}
		return names
	})
}
