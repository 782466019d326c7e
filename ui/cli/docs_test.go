package cli_test

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"ballast/ui/cli"
)

var (
	shellBlock = regexp.MustCompile("(?s)```sh\n(.*?)```")
	// A call runs to a comment, a pipe or a redirection. One with a substitution in it is left out.
	ballastCall = regexp.MustCompile(`(?m)^\s*ballast ([^#|>&$\\\n]*)(?:[#|>&].*)?$`)
	shellWord   = regexp.MustCompile(`'[^']*'|"[^"]*"|\S+`)
)

// Every call in the manual, the help's examples included, names a real command with flags and arguments that it takes.
func TestDocumentedCommandsParse(t *testing.T) {
	pages, _ := filepath.Glob("../../docs/*.md")
	readme, _ := filepath.Glob("../../README.md")
	calls := 0
	for _, page := range append(pages, readme...) {
		text, err := os.ReadFile(page)
		if err != nil {
			t.Fatal(err)
		}
		for _, block := range shellBlock.FindAllStringSubmatch(string(text), -1) {
			for _, call := range ballastCall.FindAllStringSubmatch(block[1], -1) {
				calls++
				if err := parse(call[1]); err != nil {
					t.Errorf("%s: ballast %s: %v", filepath.Base(page), call[1], err)
				}
			}
		}
	}
	if calls < 100 {
		t.Errorf("only %d calls were found", calls)
	}
}

func parse(line string) error {
	words := shellWord.FindAllString(line, -1)
	for i := range words {
		words[i] = strings.Trim(words[i], `'"`)
	}
	root := cli.Commands()
	root.InitDefaultVersionFlag()
	command, rest, err := root.Find(words)
	if err != nil {
		return err
	}
	command.InitDefaultHelpFlag()
	if err := command.ParseFlags(rest); err != nil {
		return err
	}
	return command.ValidateArgs(command.Flags().Args())
}
