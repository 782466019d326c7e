package cli

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"testing"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

func TestAReleasedVariableReachesTheSameReleasedCommands(t *testing.T) {
	listing, err := os.ReadFile(filepath.Join("testdata", "released", "979d39b", "surface", "commands.txt"))
	if err != nil {
		t.Fatal(err)
	}
	had, names := map[string][]string{}, map[string]bool{}
	for _, fact := range regexp.MustCompile(`(?m)^(ballast[a-z ]*) --([a-z-]+)`).FindAllStringSubmatch(string(listing), -1) {
		had[fact[1]], names[fact[2]] = append(had[fact[1]], fact[2]), true
	}
	// See settingsNotMeant: these are heard only where the command would otherwise have nothing to set.
	had["ballast topics set"] = append(had["ballast topics set"], "retention", "partitions")
	var walk func(*cobra.Command)
	walk = func(command *cobra.Command) {
		released := had[command.CommandPath()]
		command.LocalFlags().VisitAll(func(flag *pflag.Flag) {
			heard := !slices.Contains(meantForOthers(command), flag.Name)
			if released != nil && names[flag.Name] && heard != slices.Contains(released, flag.Name) {
				t.Errorf("%s hears %s: %v", command.CommandPath(), variableFor(flag.Name), heard)
			}
		})
		for _, sub := range command.Commands() {
			walk(sub)
		}
	}
	walk(Commands())
}
