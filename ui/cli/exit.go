package cli

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"ballast/actions/job"
	"ballast/cluster"
)

// The exit codes, on which scripts depend.
const (
	exitOK      = 0 // done, healthy or safe
	exitFailed  = 1 // failed or unfinished
	exitUsage   = 2 // wrong usage or unreadable input
	exitRefused = 3 // a check refused, or the answer is unhealthy, unsafe or dangerous
)

// exitError ends a command with a code. Its err is nil if the command's output has said all there is to say.
type exitError struct {
	code int
	err  error
	hint bool // point to the command's help
}

func (e *exitError) Error() string {
	if e.err == nil {
		return fmt.Sprintf("exit code %d", e.code)
	}
	return e.err.Error()
}

func (e *exitError) Unwrap() error { return e.err }

func exitWith(code int, format string, args ...any) error {
	return &exitError{code: code, err: fmt.Errorf(format, args...)}
}

// misuse is a fault in the flags or arguments.
func misuse(format string, args ...any) error {
	return &exitError{code: exitUsage, err: fmt.Errorf(format, args...), hint: true}
}

// badInput is a fault in something that the flags or arguments refer to. It passes nil through.
func badInput(err error) error {
	if err == nil {
		return nil
	}
	return &exitError{code: exitUsage, err: err}
}

// verdict is the end of a command that answers a question.
func verdict(answer cluster.Maybe[bool]) error {
	switch {
	case !answer.Known:
		return &exitError{code: exitFailed}
	case !answer.Value:
		return &exitError{code: exitRefused}
	}
	return nil
}

// does adapts a command's work for cobra, and gives every error its exit code.
func does(work func(ctx context.Context, args []string) error) func(*cobra.Command, []string) error {
	return func(command *cobra.Command, args []string) error {
		err := work(command.Context(), args)
		var exit *exitError
		switch {
		case err == nil || errors.As(err, &exit):
			return err
		case command.Context().Err() != nil:
			return exitWith(exitFailed, "interrupted")
		case errors.Is(err, job.ErrRefused), errors.Is(err, cluster.ErrReadOnly):
			return &exitError{code: exitRefused, err: err}
		case errors.Is(err, job.ErrNoJob):
			return badInput(err)
		}
		return &exitError{code: exitFailed, err: err}
	}
}
