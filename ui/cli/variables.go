package cli

import (
	"errors"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// The flags that other code has to name.
const (
	flagBootstrap = "bootstrap-server"
	flagConfig    = "command-config"
	flagProperty  = "property"
	flagProfile   = "profile"
	flagFrom      = "from"
	flagReadOnly  = "read-only"
	flagAdmin     = "admin-api"
	flagAddresses = "address-map"
	flagTimeout   = "timeout"
	flagDryRun    = "dry-run"

	aliasBootstrap = "brokers"
)

// liveFlags name a running cluster, or the way into one.
var liveFlags = []string{flagBootstrap, flagConfig, flagProperty, flagProfile, flagAdmin, flagAddresses}

// flagsOnly marks a command that takes no variables, because it stores its flags.
const flagsOnly = "flags-only"

func resolveAlias(_ *pflag.FlagSet, name string) pflag.NormalizedName {
	if name == aliasBootstrap {
		return flagBootstrap
	}
	return pflag.NormalizedName(name)
}

func variableFor(flag string) string {
	return "BALLAST_" + strings.ToUpper(strings.ReplaceAll(flag, "-", "_"))
}

// settle completes a command's flags from the variables, and checks those that every command has.
func (a *app) settle(command *cobra.Command) error {
	flags := command.Flags()
	a.target.namedByFlag = flags.Changed(flagFrom) || slices.ContainsFunc(liveFlags, flags.Changed)
	profileAlone := flags.Changed(flagProfile) && !flags.Changed(flagBootstrap)
	if flags.Changed(flagFrom) && (flags.Changed(flagBootstrap) || flags.Changed(flagProfile)) {
		return misuse("--from reads a snapshot instead of a cluster: leave out --from, or -b and --profile")
	}
	if command.Annotations[flagsOnly] == "" {
		if err := a.variables.apply(command); err != nil {
			return badInput(err)
		}
	}
	if profileAlone && a.target.bootstrap != "" {
		a.warn(variableFor(flagBootstrap) + " replaces the address of the profile: unset it to use the profile's own")
	}
	switch dryRun, _ := flags.GetBool(flagDryRun); {
	case a.output == formatReassignment && !dryRun:
		return misuse("-o reassignment exports a plan: use it with --dry-run on a command that moves partitions")
	case a.output == formatPlan && !dryRun:
		return misuse("-o plan saves a plan for apply: use it with --dry-run on a command that changes the cluster")
	}
	return nil
}

// variableOwners gives the one command that hears each of these flags' variables. A script may export one for that
// command, and must not thereby narrow, slow or excuse another that has a flag of the same name.
var variableOwners = map[string]string{
	"all": "scale", "match": "scale", "exclude": "scale", flagSample: "assess", "force": "decommission", "broker": "partitions",
}

// meantForOthers lists the flags whose variables belong to other commands.
func meantForOthers(command *cobra.Command) (flags []string) {
	path := strings.TrimPrefix(command.CommandPath(), command.Root().Name()+" ")
	for flag, owner := range variableOwners {
		if path != owner {
			flags = append(flags, flag)
		}
	}
	if path == "jobs show" {
		flags = append(flags, "full") // its variable is for previews
	}
	return flags
}

// variables fills in the flags that were left out, from the environment.
type variables struct {
	getenv func(string) string
	target *target
}

func (v variables) apply(command *cobra.Command) error {
	flags, overruled := command.Flags(), append(meantForOthers(command), "help", "version")
	if slices.ContainsFunc(liveFlags, flags.Changed) {
		overruled = append(overruled, flagFrom)
	}
	if slices.ContainsFunc(v.target.properties, namesBootstrap) {
		overruled = append(overruled, flagBootstrap)
	}
	overruled = append(overruled, v.settingsNotMeant(flags)...)
	var errs []error
	flags.VisitAll(func(flag *pflag.Flag) {
		// Read-only is a latch, so its variable is heard even over a flag.
		if flag.Changed && flag.Name != flagReadOnly || slices.Contains(overruled, flag.Name) {
			return
		}
		name := variableFor(flag.Name)
		if flag.Name == flagBootstrap && v.getenv(name) == "" {
			name = variableFor(aliasBootstrap)
		}
		if text := v.getenv(name); text != "" {
			if err := setFromVariable(flag, text); err != nil {
				errs = append(errs, errors.New(name+": "+err.Error()))
			}
		}
	})
	return errors.Join(errs...)
}

func setFromVariable(flag *pflag.Flag, text string) error {
	if flag.Value.Type() == "bool" {
		on, err := parseSwitch(text)
		if err != nil {
			return err
		}
		text = strconv.FormatBool(on)
	}
	flag.Changed = true
	return flag.Value.Set(text)
}

func namesBootstrap(property string) bool {
	key, _, _ := strings.Cut(property, "=")
	return slices.Contains([]string{"bootstrap.servers", "metadata.broker.list"}, strings.TrimSpace(key))
}

// latch is a switch that nothing turns off again.
func latch(flags *pflag.FlagSet, into *bool, name, usage string) {
	flags.VarPF(&value{kind: "bool", text: "false", set: func(text string) error {
		on, err := parseSwitch(text)
		*into = *into || on
		return err
	}}, name, "", usage).NoOptDefVal = "true"
}
