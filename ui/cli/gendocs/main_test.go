package main

import (
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/spf13/cobra"

	"ballast/ui/cli"
)

func TestGeneratedDocsAreCurrent(t *testing.T) {
	for _, name := range []string{"commands", "keys"} {
		saved, err := os.ReadFile("../../../docs/" + name + ".md")
		if err != nil {
			t.Fatal(err)
		}
		if diff := cmp.Diff(string(saved), pages[name]()); diff != "" {
			t.Errorf("docs/%s.md is stale: run go generate ./ui/cli/gendocs\n%s", name, diff)
		}
	}
}

func TestEveryCommandHasAnExampleAndAManSection(t *testing.T) {
	man := manPage()
	var check func(*cobra.Command)
	check = func(command *cobra.Command) {
		path := command.CommandPath()
		if !strings.Contains(command.Example, path) {
			t.Errorf("%s has no example of itself", path)
		}
		if !strings.Contains(man, " "+path+"\n") {
			t.Errorf("the man page has no section on %s", path)
		}
		for _, sub := range command.Commands() {
			check(sub)
		}
	}
	check(cli.Commands())
}
