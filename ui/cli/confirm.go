package cli

import (
	"bufio"
	"context"
	"fmt"
	"strings"

	"ballast/cluster"
)

// confirm returns nil only for a yes. Where a word has to be typed, nothing else is one.
func (c *change) confirm(ctx context.Context, question, typed string) error {
	a := c.app
	a.say("\n")
	if c.yes {
		return nil
	}
	if !isTerminal(a.stdin) {
		return exitWith(exitUsage, "nothing was changed, as there is no terminal to ask on: add --yes to go ahead, or --dry-run to only plan")
	}
	prompt := question + " [y/N] "
	if typed != "" {
		prompt = question + " This cannot be undone. Type " + typed + " to go ahead: "
	}
	fmt.Fprint(a.stderr, cluster.Plain(prompt))

	answers := make(chan string, 1)
	go func() {
		line, err := bufio.NewReader(a.stdin).ReadString('\n')
		if err != nil {
			line = "" // input that ends before Enter is no answer
		}
		answers <- strings.TrimSpace(line)
	}()
	select {
	case <-ctx.Done():
		a.say("\n")
		return exitWith(exitFailed, "interrupted, and nothing was changed")
	case answer := <-answers:
		if typed != "" && answer == typed || typed == "" && (strings.EqualFold(answer, "y") || strings.EqualFold(answer, "yes")) {
			a.say("\n")
			return nil
		}
		return exitWith(exitFailed, "not confirmed, and nothing was changed")
	}
}
