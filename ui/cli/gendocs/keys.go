package main

import (
	"fmt"
	"strings"

	"ballast/ui/console"
)

func keysPage() string {
	var page strings.Builder
	page.WriteString(generated + "# Console keys\n\n`?` shows these in the console. Those marked ● change the cluster: " +
		"they are off, and say why, when the console is read-only.\n")
	for _, group := range console.Keys() {
		fmt.Fprintf(&page, "\n## %s\n\n| Key | What it does |\n|---|---|\n", group.Title)
		for _, key := range group.Keys {
			fmt.Fprintf(&page, "| `%s` | %s |\n", cell(strings.Join(key.Keys, "` `")), marked(key.Help, key.Changes))
		}
	}
	page.WriteString("\n## The command line\n\n| Command | What it does |\n|---|---|\n")
	for _, command := range console.Commands() {
		fmt.Fprintf(&page, "| `:%s` | %s |\n", cell(strings.TrimSpace(command.Name+" "+command.Args)), marked(command.Help, command.Changes))
	}
	return page.String()
}

func marked(help string, changes bool) string {
	if changes {
		help += " ●"
	}
	return cell(help)
}
