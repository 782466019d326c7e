package console

import (
	"fmt"
	"slices"
	"strings"

	tea "github.com/charmbracelet/bubbletea"

	"ballast/ui/console/internal/draw"
	"ballast/ui/console/internal/form"
	"ballast/ui/console/internal/screen"
	"ballast/ui/console/internal/screen/browse"
	"ballast/ui/console/internal/screen/change"
	"ballast/ui/console/internal/workspace"
)

// Command is something that can be typed after a colon.
type Command struct {
	Name, Args, Help string
	Changes          bool // it leads to a change of the cluster; while read-only, at most to a plan
}

type command struct {
	Command
	run      func(m *Model, args string) screen.Intent
	anyState bool // it needs no answer from the cluster
}

// Commands lists the console's commands.
func Commands() []Command {
	var all []Command
	for _, c := range commands() {
		all = append(all, c.Command)
	}
	return all
}

func commands() []command {
	var all []command
	for _, place := range workspace.Places() {
		all = append(all, command{Command{Name: strings.ToLower(place.Name()), Args: "[FILTER]", Help: "Go to " + place.Name()}, func(m *Model, filter string) screen.Intent {
			loading := m.workspace.GoTo(place)
			if layout := m.workspace.Pages.Open().Layout(); layout.Tabular() {
				loading = tea.Batch(loading, layout.Rows.SetFilter(filter))
			}
			return screen.Background(loading)
		}, true})
	}
	for _, op := range change.Operations() {
		all = append(all, onCluster(Command{op.Command, op.Args, op.Help, true}, op.Begin))
	}
	return append(all, []command{
		onCluster(Command{"apply", "[FILE]", "Carry out a saved plan, or Kafka's reassignment JSON", true}, change.Apply),
		onCluster(Command{"share", "", "Keep jobs and their lock in the cluster, for every operator", true}, change.Share),
		onCluster(Command{"unshare", "", "Stop sharing jobs, and delete their topic", true}, change.Unshare),
		onCluster(Command{"whatif", "[ID,...|RACK]", "What if these brokers or controllers stopped? --exclude PATTERN may follow", false}, browse.WhatIf),
		opens(Command{"assess", "", "How few brokers can this cluster have?", false}, browse.Assessment),
		opens(Command{"moves", "", "Show all open moves", false}, browse.OpenMoves),
		performs(Command{"snapshot", "[FILE]", "Save the cluster as a snapshot", false}, workspace.SnapshotAction),
		performs(Command{"fault", "[COMMAND]", "Break or mend the demo, as in: fault stop 3", true}, browse.FaultAction),
		{Command{"cluster", "[PROFILE|HOST:PORT]", "Switch to another cluster", false}, func(m *Model, name string) screen.Intent { return m.switcher.switchTo(name) }, true},
		{Command{"demo", "", "Switch to a new demo cluster", false}, func(m *Model, _ string) screen.Intent {
			return m.workspace.Perform(m.switcher.action(m.switcher.startDemo))
		}, true},
		{Command{"theme", "[NAME|FILE]", "Change the colours", false}, func(m *Model, name string) screen.Intent { return m.colours.choose(name) }, true},
		{Command{"help", "", "Show keys and commands", false}, func(m *Model, _ string) screen.Intent { return toggleHelp(m.workspace) }, true},
		{Command{"quit", "", "Quit", false}, func(m *Model, _ string) screen.Intent { return m.quit() }, true},
	}...)
}

// onCluster is a command that needs only the view of the cluster.
func onCluster(c Command, run func(c *screen.Cluster, args string) screen.Intent) command {
	return command{Command: c, run: func(m *Model, args string) screen.Intent { return run(m.workspace.Cluster, args) }}
}

// opens is a command that opens a screen.
func opens(c Command, newScreen func() screen.Screen) command {
	return command{Command: c, run: func(*Model, string) screen.Intent { return screen.Open(newScreen()) }}
}

// performs is a command that may be off, like a key.
func performs(c Command, action func(c *screen.Cluster, args string) screen.Action) command {
	return command{Command: c, run: func(m *Model, args string) screen.Intent {
		return m.workspace.Perform(action(m.workspace.Cluster, args))
	}}
}

// matching is the commands that start with a word, or the one of that very name.
func matching(word string) []command {
	if word == "q" {
		word = "quit" // as in vi, whatever else starts so
	}
	found := slices.DeleteFunc(commands(), func(c command) bool { return !strings.HasPrefix(c.Name, strings.ToLower(word)) })
	if i := slices.IndexFunc(found, func(c command) bool { return c.Name == word }); i >= 0 {
		return found[i : i+1]
	}
	return found
}

func names(found []command) string {
	var all []string
	for _, c := range found {
		all = append(all, c.Name)
	}
	return strings.Join(all, " ")
}

func (m *Model) askForCommand() screen.Intent {
	m.setPrompt(&prompt{Input: form.NewInput(""), sign: ":", submit: m.runCommand, suggest: suggestCommand})
	return nil
}

func suggestCommand(text string) (completion string, help draw.Line) {
	word, _, hasArgs := strings.Cut(strings.TrimLeft(text, " "), " ")
	found := matching(word)
	if len(found) == 0 {
		return "", draw.Muted.Of("No command starts with that. Press ? to list them all.")
	}
	if !hasArgs {
		completion = found[0].Name + " "
	}
	if len(found) > 1 {
		return completion, draw.Cat(form.Hint("tab", ""), draw.Muted.Of(names(found)))
	}
	return completion, draw.Join(draw.Space(1), draw.Title.Of(found[0].Name), draw.Text.Of(found[0].Args), draw.Muted.Of(" "+found[0].Help))
}

func (m *Model) runCommand(text string) screen.Intent {
	word, args, _ := strings.Cut(strings.TrimSpace(text), " ")
	switch found := matching(word); {
	case word == "":
		return nil
	case len(found) == 0:
		return screen.Say(draw.Warning, fmt.Sprintf("There is no command %q. Press ? to list them all.", word))
	case len(found) > 1:
		return screen.Say(draw.Warning, fmt.Sprintf("%q could be any of: %s", word, names(found)))
	case !found[0].anyState && !m.workspace.Cluster.Answered():
		return screen.Say(draw.Warning, "That has to wait: the cluster has not answered yet.")
	default:
		return found[0].run(m, strings.TrimSpace(args))
	}
}
