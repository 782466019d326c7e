package console

import (
	"fmt"
	"slices"
	"strings"

	tea "github.com/charmbracelet/bubbletea"

	"ballast/themes"
	"ballast/ui/console/internal/draw"
	"ballast/ui/console/internal/form"
	"ballast/ui/console/internal/screen"
)

// Command is something that can be typed after a colon.
type Command struct {
	Name, Args, Help string
	Changes          bool // it leads to a change of the cluster; while read-only, at most to a plan
}

type command struct {
	Command
	run      func(m *Model, args string) tea.Cmd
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
	for tab, name := range screen.Tabs {
		all = append(all, command{Command{Name: strings.ToLower(name), Args: "[FILTER]", Help: "Go to " + name}, func(m *Model, filter string) tea.Cmd {
			loading := m.desk.GoTo(tab)
			if !m.desk.Page().Tabular() {
				return loading
			}
			return tea.Batch(loading, m.desk.Page().Rows.SetFilter(filter))
		}, true})
	}
	for _, op := range screen.Operations() {
		all = append(all, command{Command{op.Command, op.Args, op.Help, true}, func(m *Model, args string) tea.Cmd { return m.desk.Begin(op, args) }, false})
	}
	return append(all, []command{
		{Command{"apply", "[FILE]", "Carry out a file of Kafka's reassignment JSON", true}, func(m *Model, file string) tea.Cmd { return m.desk.Apply(file) }, false},
		{Command{"whatif", "[ID,...|RACK]", "What if these brokers stopped?", false}, func(m *Model, args string) tea.Cmd { return m.desk.WhatIf(args) }, false},
		{Command{"assess", "", "How few brokers can this cluster have?", false}, func(m *Model, _ string) tea.Cmd { return m.desk.Assess() }, false},
		{Command{"moves", "", "Show all open moves", false}, func(m *Model, _ string) tea.Cmd { return m.desk.ShowMoves() }, false},
		{Command{"snapshot", "[FILE]", "Save the cluster as a snapshot", false}, func(m *Model, file string) tea.Cmd { return m.desk.SaveSnapshot(file) }, false},
		{Command{"fault", "[COMMAND]", "Break or mend the demo, as in: fault stop 3", true}, func(m *Model, line string) tea.Cmd { return m.desk.Perform(m.desk.FaultAction(line)) }, false},
		{Command{"cluster", "[PROFILE|HOST:PORT]", "Switch to another cluster", false}, (*Model).switchTo, true},
		{Command{"demo", "", "Switch to a new demo cluster", false}, func(m *Model, _ string) tea.Cmd { return m.desk.Perform(m.switchAction(m.startDemo)) }, true},
		{Command{"theme", "[NAME|FILE]", "Change the colours", false}, (*Model).changeTheme, true},
		{Command{"help", "", "Show keys and commands", false}, func(m *Model, _ string) tea.Cmd { return m.toggleHelp() }, true},
		{Command{"quit", "", "Quit", false}, func(m *Model, _ string) tea.Cmd { return m.quit() }, true},
	}...)
}

// matching is the commands that start with a word, or the one of that very name.
func matching(word string) []command {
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

func (m *Model) askForCommand() tea.Cmd {
	return m.setPrompt(&prompt{Input: form.NewInput(""), sign: ":", submit: m.runCommand, suggest: suggestCommand})
}

func suggestCommand(text string) (completion string, help draw.Line) {
	word, _, hasArgs := strings.Cut(strings.TrimLeft(text, " "), " ")
	found := matching(word)
	if len(found) == 0 {
		return "", draw.Muted.Of("No command starts so. ? lists them all.")
	}
	if !hasArgs {
		completion = found[0].Name + " "
	}
	if len(found) > 1 {
		return completion, draw.Cat(form.Hint("tab", ""), draw.Muted.Of(names(found)))
	}
	return completion, draw.Join(draw.Space(1), draw.Title.Of(found[0].Name), draw.Text.Of(found[0].Args), draw.Muted.Of(" "+found[0].Help))
}

func (m *Model) runCommand(text string) tea.Cmd {
	word, args, _ := strings.Cut(strings.TrimSpace(text), " ")
	switch found := matching(word); {
	case word == "":
		return nil
	case len(found) == 0:
		return m.desk.Say(draw.Warning, fmt.Sprintf("There is no command %q. ? lists them all.", word))
	case len(found) > 1:
		return m.desk.Say(draw.Warning, fmt.Sprintf("%q could be any of: %s", word, names(found)))
	case !found[0].anyState && (m.desk.View == nil || m.desk.Snapshot == nil):
		return m.desk.Say(draw.Warning, "That has to wait: the cluster has not answered yet.")
	default:
		return found[0].run(m, strings.TrimSpace(args))
	}
}

func (m *Model) changeTheme(name string) tea.Cmd {
	if name == "" {
		menu := &form.Menu{Title: "Theme"}
		for _, name := range append(themes.Names(), "auto") {
			menu.Items = append(menu.Items, form.Item{Label: name, Do: func() tea.Cmd { return m.changeTheme(name) }})
		}
		return m.desk.Ask(menu)
	}
	theme, found := themes.Named(name)
	if !found && !m.options.Files {
		return m.desk.Say(draw.Warning, "Files cannot be opened over SSH. The themes are "+strings.Join(themes.Names(), ", ")+".")
	}
	if !found {
		var err error
		if theme, err = themes.Load(name); err != nil {
			return m.desk.Fail(err)
		}
	}
	m.setTheme(theme)
	return nil
}
