package cli

import (
	"context"
	"errors"
	"io/fs"
	"path/filepath"

	"github.com/spf13/cobra"

	"ballast/cluster/profile"
	"ballast/themes"
	"ballast/ui/cli/internal/report"
)

func profileCommand(out *printer, t *target) *cobra.Command {
	list := func(context.Context, []string) error { return listProfiles(out) }
	command := &cobra.Command{
		Use:   "profile",
		Short: "Save the addresses and settings of clusters under a name",
		Long: `Keep named clusters in $XDG_CONFIG_HOME/ballast/config.yaml. The current profile is used
whenever nothing else names a cluster.`,
		Example: `  ballast profile add prod -F client.properties --read-only
  ballast status --profile prod`,
		Args: noSuchCommand,
		RunE: does(list),
	}
	command.AddCommand(addProfileCommand(out, t),
		&cobra.Command{Use: "list", Short: "List the profiles", Example: "  ballast profile list", Args: takes(0, 0), RunE: does(list)},
		&cobra.Command{
			Use: "use NAME", Short: "Make a profile the current one", Example: "  ballast profile use prod",
			Args: takes(1, 1), ValidArgsFunction: completeProfiles,
			RunE: does(func(_ context.Context, args []string) error {
				return profilesEdited(out, profile.Store{}.Use(args[0]), "The current profile is "+args[0]+".")
			}),
		},
		&cobra.Command{
			Use: "remove NAME", Short: "Remove a profile", Example: "  ballast profile remove staging",
			Args: takes(1, 1), ValidArgsFunction: completeProfiles,
			RunE: does(func(_ context.Context, args []string) error {
				return profilesEdited(out, profile.Store{}.Remove(args[0]), "Removed the profile "+args[0]+".")
			}),
		})
	return command
}

func addProfileCommand(out *printer, t *target) *cobra.Command {
	var theme, clusterID string
	var replace bool
	command := &cobra.Command{
		Use:   "add NAME",
		Short: "Save the connection flags under a name",
		Long: `Save -b, -F, -X, --read-only, --admin-api, --address-map and --exec under a name. Variables
are not saved, and neither is a secret: write one as ${env:NAME} or ${file:PATH}.`,
		Example: `  ballast profile add prod -F client.properties --read-only --theme high-contrast
  ballast profile add staging -b kafka-1:9093 -F scram.properties -X 'sasl.password=${env:STAGING}'`,
		Args:        takes(1, 1),
		Annotations: map[string]string{flagsOnly: "true"},
		RunE: does(func(_ context.Context, args []string) error {
			if t.from != "" || t.profile != "" {
				return misuse("a profile is made from -b, -F and -X: leave out --from and --profile")
			}
			p, err := profile.FromSources(t.sources())
			if err != nil {
				return badInput(err)
			}
			p.ClusterID, p.Exec = clusterID, t.exec
			if p.Theme, err = portableTheme(theme); err != nil {
				return badInput(err)
			}
			return profilesEdited(out, profile.Store{}.Add(args[0], p, replace),
				"Saved the profile "+args[0]+". Name it with --profile, or make it current: ballast profile use "+args[0])
		}),
	}
	addThemeFlag(command, &theme)
	t.addExecFlag(command)
	command.Flags().Var(word(&clusterID, "ID"), "cluster-id", "refuse to work if the cluster has another id")
	command.Flags().BoolVar(&replace, "replace", false, "replace a profile of this name")
	return command
}

// portableTheme checks a theme, and makes the path of a file hold from any directory.
func portableTheme(theme string) (string, error) {
	if _, builtIn := themes.Named(theme); builtIn {
		return theme, nil
	}
	if _, err := themes.Load(theme); err != nil {
		return "", err
	}
	return filepath.Abs(theme)
}

func profilesEdited(out *printer, err error, done string) error {
	if errors.Is(err, fs.ErrPermission) {
		return err
	} else if err != nil {
		return badInput(err)
	}
	out.say(done)
	if out.output == formatJSON {
		return listProfiles(out)
	}
	return nil
}

func listProfiles(out *printer) error {
	config, err := profile.Store{}.Load()
	if err != nil {
		return badInput(err)
	}
	return out.emitList(report.NewProfiles(config), len(config.Profiles), "There is no profile yet: see 'ballast profile add --help'.")
}
