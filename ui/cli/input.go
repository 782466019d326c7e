package cli

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strings"

	"ballast/cluster"
)

// input reads what the operator gives on standard input: an answer to a question, or a file.
type input struct {
	stdin io.Reader
	out   *printer // for the questions
}

// ask returns nil only for a yes. Where a word has to be typed, nothing else is one.
func (in *input) ask(ctx context.Context, question, typed string) error {
	if !isTerminal(in.stdin) {
		return exitWith(exitUsage, "nothing was changed, as there is no terminal to ask on: add --yes to go ahead, or --dry-run to only plan")
	}
	prompt := question + " [y/N] "
	if typed != "" {
		prompt = question + " This cannot be undone. Type " + typed + " to go ahead: "
	}
	fmt.Fprint(in.out.stderr, cluster.Plain(prompt))

	answers := make(chan string, 1)
	go func() {
		line, err := bufio.NewReader(in.stdin).ReadString('\n')
		if err != nil {
			line = "" // input that ends before Enter is no answer
		}
		answers <- strings.TrimSpace(line)
	}()
	select {
	case <-ctx.Done():
		in.out.say("\n")
		return exitWith(exitFailed, "interrupted, and nothing was changed")
	case answer := <-answers:
		if typed != "" && answer == typed || typed == "" && (strings.EqualFold(answer, "y") || strings.EqualFold(answer, "yes")) {
			in.out.say("\n")
			return nil
		}
		return exitWith(exitFailed, "not confirmed, and nothing was changed")
	}
}

// readFile decodes a file, or standard input for "-". Every fault is the input's, and names the file.
func readFile[T any](in *input, path string, decode func(io.Reader) (T, error)) (content T, err error) {
	source := in.stdin
	if path != "-" {
		file, err := os.Open(path)
		if failure, ok := errors.AsType[*fs.PathError](err); ok {
			return content, badInput(fmt.Errorf("cannot read %s: %w; check the path, or give - for standard input", path, failure.Err))
		}
		defer file.Close()
		source = file
	}
	if content, err = decode(source); err != nil {
		return content, badInput(fmt.Errorf("%s: %w", fileName(path), err))
	}
	return content, nil
}

func fileName(path string) string {
	if path == "-" {
		return "standard input"
	}
	return path
}
