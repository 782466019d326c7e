package actions

import (
	"regexp"
	"slices"
	"strings"

	"ballast/cluster"
)

// Target is how a command line names a cluster and its journals. A suggested command carries it, so that pasting the
// command in another shell cannot change another cluster. The zero value names none.
type Target struct {
	flags   string // quoted for a shell
	secrets bool
	dryRun  bool // it is a snapshot, against which a change can only be planned
}

// NewTarget takes flags such as "-b", "kafka-1:9092". With secrets, the cluster also needs -X settings, which a
// command only mentions.
func NewTarget(flags []string, secrets bool) Target {
	return Target{flags: shellWords(flags), secrets: secrets}
}

// SnapshotTarget names a snapshot file. Its commands plan and change nothing.
func SnapshotTarget(path string) Target {
	return Target{flags: shellWords([]string{"--from", path}), dryRun: true}
}

// Command spells a ballast command for a shell. Each argument stays one word. The cluster's flags go before any "--".
func (t Target) Command(args ...string) string {
	end := slices.Index(args, "--")
	if end < 0 {
		end = len(args)
	}
	line := "ballast" + shellWords(args[:end]) + t.flags + shellWords(args[end:])
	if t.secrets {
		line += "  # and the same -X settings"
	}
	return line
}

var shellSafe = regexp.MustCompile(`^[\w.,:/=%@+-]+$`)

func shellWord(word string) string {
	if shellSafe.MatchString(word) {
		return word
	}
	return "'" + strings.ReplaceAll(cluster.Plain(word), "'", `'\''`) + "'"
}

// shellWords quotes each word, and puts a space before it.
func shellWords(words []string) string {
	var line strings.Builder
	for _, word := range words {
		line.WriteString(" " + shellWord(word))
	}
	return line.String()
}

// CommandFor is the command that makes the request on this cluster, or "" if no single command makes it.
func (t Target) CommandFor(r Request) string {
	args := r.arguments(t.dryRun)
	if args == nil {
		return ""
	}
	return t.Command(args...)
}

// commandsFor is CommandFor, except that a change of settings may take several commands.
func (t Target) commandsFor(r Request) []string {
	if r.Kind != Configure {
		return []string{t.CommandFor(r)}
	}
	var lines []string
	for _, r.Settings = range splitSettings(r.Settings) {
		line := t.CommandFor(r)
		if line == "" {
			return nil
		}
		lines = append(lines, line)
	}
	return lines
}

// Advice is something for the operator to do. The command line prints its request as a command, and the console
// opens it.
type Advice struct {
	Text    string   // such as "Unregister it"; it holds no command
	Request *Request // nil unless ballast can make the change
	Args    []string // of a command that is no request, such as "whatif", "--stop", "3"
}

// Command is the advice's command on this cluster, or "" if it has none.
func (a Advice) Command(t Target) string {
	switch {
	case a.Request != nil:
		return t.CommandFor(*a.Request)
	case a.Args != nil:
		return t.Command(a.Args...)
	}
	return ""
}

// Line is the advice in words, followed by its command if it has one.
func (a Advice) Line(t Target) string {
	if command := a.Command(t); command != "" {
		return a.Text + ": " + command
	}
	return a.Text
}
