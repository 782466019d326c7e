package cli

import (
	"cmp"
	"context"
	"errors"
	"strings"

	"github.com/spf13/cobra"

	"ballast/cluster/profile"
	"ballast/themes"
	"ballast/ui/console"
	"ballast/ui/demo"
	"ballast/ui/session"
)

// look is how a console is drawn, and what it serves on the side.
type look struct {
	theme, metrics string
	ascii          bool
}

func (l *look) addFlags(command *cobra.Command) {
	addThemeFlag(command, &l.theme)
	command.Flags().BoolVar(&l.ascii, "ascii", false, "draw with ASCII characters only")
	command.Flags().Var(word(&l.metrics, "ADDR"), "metrics", "also serve Prometheus metrics at this address")
}

func addThemeFlag(command *cobra.Command, theme *string) {
	command.Flags().Var(word(theme, "NAME|FILE"), "theme", strings.Join(themes.Names(), ", ")+", or a YAML file")
	completeFlag(command, "theme", cobra.FixedCompletions(themes.Names(), cobra.ShellCompDirectiveDefault))
}

func consoleCommand(out *printer, access *clusterAccess) *cobra.Command {
	var look look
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
		RunE: does(func(ctx context.Context, _ []string) error {
			if err := out.requireScreen("'ballast status' prints the cluster's health without one"); err != nil {
				return err
			}
			s, theme, err := access.open()
			if errors.Is(err, profile.ErrNoCluster) && look.metrics == "" {
				return runConsole(ctx, out, access.target, look, nil, nil)
			} else if err != nil {
				return err
			}
			return runConsole(ctx, out, access.target, look, s, &console.Cluster{Session: s, Theme: theme, Close: s.Close})
		}),
	}
	look.addFlags(command)
	access.target.addExecFlag(command)
	return command
}

// runConsole shows a cluster, or with none the start screen, and closes whichever is shown last.
func runConsole(ctx context.Context, out *printer, t *target, look look, s *session.Session, first *console.Cluster) error {
	options := console.Options{Cluster: first, Clusters: otherClusters(t), Files: true, ASCII: look.ascii || themes.WantsASCII(out.getenv)}
	name := look.theme
	if first != nil {
		name = cmp.Or(name, first.Theme)
	}
	var err error
	if options.Theme, err = themes.Load(name); err == nil && look.metrics != "" {
		// The metrics are of this one cluster, so the console stays on it.
		options.Clusters = nil
		var stop func()
		if stop, err = serveMetrics(ctx, out, s, look.metrics); err == nil {
			defer stop()
		}
	} else {
		err = badInput(err)
	}
	if err != nil {
		if first != nil {
			first.Close()
		}
		return err
	}
	return console.Run(ctx, options)
}

// otherClusters lets the console switch. The flags that hold credentials or the restart command do not follow it: those meant for one
// cluster must not be sent to another.
func otherClusters(t *target) *console.Clusters {
	connect := func(sources profile.Sources) (*console.Cluster, error) {
		s, conn, err := t.open(sources, nil)
		if err != nil {
			return nil, err
		}
		return &console.Cluster{Session: s, Theme: conn.Theme, Close: s.Close}, nil
	}
	return &console.Clusters{
		Profiles: func() ([]console.Profile, error) { return consoleProfiles(t) },
		OpenProfile: func(_ context.Context, name string) (*console.Cluster, error) {
			if path, inUse, found := profile.FindRPK(); found && name == rpkPrefix+inUse {
				return connect(profile.Sources{File: path})
			}
			return connect(profile.Sources{Profile: name})
		},
		OpenAddress: func(_ context.Context, address string) (*console.Cluster, error) {
			return connect(profile.Sources{Bootstrap: address})
		},
		StartDemo: func(context.Context) (*console.Cluster, error) {
			d, err := startDemo(t, demo.Options{})
			if err != nil {
				return nil, err
			}
			return d.forConsole(), nil
		},
	}
}

// rpkPrefix marks the profile that rpk uses, which the console offers after ballast's own.
const rpkPrefix = "rpk: "

func consoleProfiles(t *target) ([]console.Profile, error) {
	config, err := profile.Store{}.Load()
	var profiles []console.Profile
	for _, name := range config.Names() {
		p := config.Profiles[name]
		profiles = append(profiles, console.Profile{
			Name: name, Address: cmp.Or(strings.Join(p.Bootstrap, ","), p.File), ReadOnly: p.ReadOnly || t.readOnly,
		})
	}
	if path, inUse, found := profile.FindRPK(); found {
		profiles = append(profiles, console.Profile{Name: rpkPrefix + inUse, Address: path, ReadOnly: t.readOnly})
	}
	return profiles, err
}
