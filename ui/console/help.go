package console

import (
	"slices"
	"strings"

	"ballast/ui/console/internal/draw"
	"ballast/ui/console/internal/keys"
	"ballast/ui/console/internal/screen"
	"ballast/ui/console/internal/workspace"
)

// Key is the keys for one thing.
type Key struct {
	Keys    []string
	Help    string
	Changes bool // it leads to a change of the cluster, so it is off while the console is read-only
}

// KeyGroup is keys that belong together.
type KeyGroup struct {
	Title string
	Keys  []Key
}

// Keys lists the console's keys.
func Keys() []KeyGroup {
	var groups []KeyGroup
	for _, group := range keys.Groups() {
		listed := KeyGroup{Title: group.Title}
		for _, binding := range group.Bindings {
			listed.Keys = append(listed.Keys, Key{slices.Clone(binding.Keys), binding.Help, binding.Changes})
		}
		groups = append(groups, listed)
	}
	return groups
}

// help is the screen of all keys and commands.
type help struct{}

func (help) Layout() screen.Layout {
	return screen.Layout{Title: "Help", Standalone: true, Head: helpText}
}

func (help) Load(*screen.Cluster) screen.Intent { return nil }

func (help) Actions(*screen.Cluster) []screen.Action { return nil }

func toggleHelp(w *workspace.Workspace) screen.Intent {
	if w.Pages.Open().Shows(help{}) {
		return screen.Pop{}
	}
	return screen.Open(help{})
}

func helpText(_ *screen.Cluster, width int) []draw.Line {
	const twoColumns, gap = 130, 4
	column := width
	if width >= twoColumns {
		column = (width - gap) / 2
	}
	var sections [][]draw.Line
	for _, group := range Keys() {
		var lines []draw.Line
		for _, key := range group.Keys {
			lines = append(lines, helpLine(draw.Accent.Of(keyLabel(key.Keys)), 15, key.Help, column)...)
		}
		sections = append(sections, draw.Section(group.Title, lines))
	}
	var commandLines []draw.Line
	screens := Command{Name: "SCREEN", Args: "[FILTER]", Help: "Go to a screen, as in :topics orders"}
	for _, c := range append([]Command{screens}, Commands()[len(workspace.Places()):]...) {
		commandLines = append(commandLines, helpLine(draw.Cat(draw.Accent.Of(":"+c.Name), draw.Muted.Of(" "+c.Args)), 30, c.Help, column)...)
	}
	symbols := draw.Flow([]draw.Line{
		legend(draw.OK, "●", "fine"), legend(draw.Warning, "▲", "at risk"), legend(draw.Danger, "✖", "failing"), legend(draw.Muted, "?", "unknown"),
		legend(draw.Accent, "→", "under way"), legend(draw.Accent, "★", "controller"), legend(draw.Accent, "◆", "marked"),
		legend(draw.Accent, "+4", "replica being added"), legend(draw.Muted, "-4", "being dropped"),
	}, 3, column)
	const inFirstColumn = 4
	left := draw.Stack(sections[:inFirstColumn]...)
	right := draw.Stack(append(sections[inFirstColumn:], draw.Section("Symbols", symbols), draw.Section("Commands", commandLines))...)
	if column < width {
		return draw.Beside(column, gap, left, right)
	}
	return draw.Stack(left, right)
}

func keyLabel(names []string) string {
	if len(names) > 2 {
		return names[0] + "-" + names[len(names)-1]
	}
	return strings.Join(names, " ")
}

func helpLine(lead draw.Line, leadWidth int, help string, width int) []draw.Line {
	return draw.Hang(lead.Fit(leadWidth), draw.Text.Of(help), width)
}

func legend(role draw.Role, symbol, meaning string) draw.Line {
	return draw.Cat(role.Of(symbol), draw.Text.Of(" "+meaning))
}
