package main

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/cpuguy83/go-md2man/v2/md2man"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"ballast/ui/cli"
)

// flagList writes flags in the way of one kind of page.
type flagList func(page *strings.Builder, flags []*pflag.Flag)

func commandsPage() string {
	var page strings.Builder
	root := cli.Commands()
	page.WriteString(generated + "# Commands\n\nExit codes, JSON and variables are in [scripting.md](scripting.md).\n\n")
	page.WriteString("| Command | What it does |\n|---|---|\n")
	for _, command := range root.Commands() {
		fmt.Fprintf(&page, "| [`%s`](#ballast-%[1]s) | %s |\n", command.Name(), command.Short)
	}
	page.WriteString("\n## Flags of every command\n\n")
	flagTable(&page, visible(root.PersistentFlags()))
	shared := sharedFlags(root)
	page.WriteString("## Flags of changing commands\n\nThe limits matter only where replicas are copied.\n\n")
	flagTable(&page, shared)
	describe(&page, root, shared, flagTable)
	return strings.TrimSuffix(page.String(), "\n")
}

func manPage() string {
	var page strings.Builder
	root := cli.Commands()
	fmt.Fprintf(&page, "ballast 1 \"\" ballast \"User Commands\"\n===\n\n# NAME\n\nballast - %s\n\n", root.Short)
	page.WriteString("# SYNOPSIS\n\n**ballast** [*COMMAND*] [*FLAGS*]\n\n# FLAGS OF EVERY COMMAND\n\n")
	flagParagraphs(&page, visible(root.PersistentFlags()))
	shared := sharedFlags(root)
	page.WriteString("# FLAGS OF CHANGING COMMANDS\n\n")
	flagParagraphs(&page, shared)
	page.WriteString("# COMMANDS\n\n")
	describe(&page, root, shared, flagParagraphs)
	page.WriteString(manEnding)
	return string(md2man.Render([]byte(strings.ReplaceAll(page.String(), "\n### ", "\n## "))))
}

const manEnding = `# EXIT STATUS

**0**
: Done, healthy or safe.

**1**
: Failed or unfinished.

**2**
: Wrong usage or unreadable input.

**3**
: A check refused; or the cluster is unhealthy, a stop is unsafe, or the audit found a danger.

# FILES

**$XDG_CONFIG_HOME/ballast/config.yaml**
: The profiles.

**$XDG_STATE_HOME/ballast**
: The job journals.
`

// sharedFlags are those of all changing commands. They are read off apply, which has none of its own.
func sharedFlags(root *cobra.Command) []*pflag.Flag {
	commands := root.Commands()
	apply := commands[slices.IndexFunc(commands, func(c *cobra.Command) bool { return c.Name() == "apply" })]
	return visible(apply.LocalNonPersistentFlags())
}

func describe(page *strings.Builder, command *cobra.Command, shared []*pflag.Flag, list flagList) {
	level, usage := "##", command.Use
	if command.HasParent() {
		usage = command.Parent().CommandPath() + " " + usage
		if command.Parent().HasParent() {
			level = "###"
		}
	}
	fmt.Fprintf(page, "%s %s\n\n`%s`\n\n%s\n\n", level, command.CommandPath(), usage, cmp.Or(command.Long, command.Short+"."))
	flags := visible(command.LocalNonPersistentFlags())
	if command.Flags().Lookup("dry-run") != nil {
		page.WriteString("It takes the flags of changing commands.\n\n")
		flags = slices.DeleteFunc(flags, func(own *pflag.Flag) bool {
			return slices.ContainsFunc(shared, func(f *pflag.Flag) bool { return f.Name == own.Name })
		})
	}
	if len(flags) > 0 {
		list(page, flags)
	}
	fmt.Fprintf(page, "```sh\n%s\n```\n\n", strings.ReplaceAll(strings.TrimSpace(command.Example), "\n  ", "\n"))
	for _, sub := range command.Commands() {
		describe(page, sub, shared, list)
	}
}

func visible(set *pflag.FlagSet) (flags []*pflag.Flag) {
	set.VisitAll(func(flag *pflag.Flag) {
		if !flag.Hidden {
			flags = append(flags, flag)
		}
	})
	return flags
}

func spell(flag *pflag.Flag) (form, meaning string) {
	operand, meaning := pflag.UnquoteUsage(flag)
	form = strings.TrimSpace("--" + flag.Name + " " + operand)
	if flag.Shorthand != "" {
		form = "-" + flag.Shorthand + ", " + form
	}
	if !slices.Contains([]string{"", "0", "false", "[]"}, flag.DefValue) {
		meaning += " (default " + flag.DefValue + ")"
	}
	return form, meaning
}

func flagTable(page *strings.Builder, flags []*pflag.Flag) {
	page.WriteString("| Flag | Meaning |\n|---|---|\n")
	for _, flag := range flags {
		form, meaning := spell(flag)
		fmt.Fprintf(page, "| `%s` | %s |\n", cell(form), cell(meaning))
	}
	page.WriteString("\n")
}

func flagParagraphs(page *strings.Builder, flags []*pflag.Flag) {
	for _, flag := range flags {
		form, meaning := spell(flag)
		fmt.Fprintf(page, "**%s**\n: %s\n\n", form, meaning)
	}
}

func cell(text string) string { return strings.ReplaceAll(text, "|", `\|`) }
