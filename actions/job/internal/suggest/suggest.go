// Package suggest makes the commands in a job's messages name their cluster.
//
// Messages are worded and stored with bare commands, because the flags that lead to a cluster belong to whoever
// reads the message, and may differ from those of whoever ran the job.
package suggest

import (
	"regexp"
	"strings"
	"sync"

	"ballast/actions"
)

// command is a command in backticks, or one that ends a line of advice after a colon.
var command = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile("`ballast ([^`]+)`|: ballast ([^`]+)$") })

// For spells each command in the text for the target.
func For(target actions.Target, text string) string {
	if target == (actions.Target{}) || !strings.Contains(text, "ballast ") {
		return text
	}
	return command().ReplaceAllStringFunc(text, func(found string) string {
		parts := command().FindStringSubmatch(found)
		if parts[1] != "" {
			return "`" + target.Command(strings.Fields(parts[1])...) + "`"
		}
		return ": " + target.Command(strings.Fields(parts[2])...)
	})
}
