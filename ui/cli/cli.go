// Package cli is ballast's command line. It turns arguments and variables into reads and requests for a session, prints
// what comes back as tables or JSON, and maps the result to an exit code. It holds no rule of its own.
package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"ballast/cluster"
	"ballast/ui/cli/internal/text"
)

// gracePeriod is how long a command may take to stop after a signal. A journal is whole at every moment, so leaving
// without it loses nothing but a farewell.
const gracePeriod = 1800 * time.Millisecond

// Main runs the command in the process's arguments and returns its exit code.
func Main(build Build) int {
	signals := []os.Signal{os.Interrupt, syscall.SIGTERM}
	if !signal.Ignored(syscall.SIGHUP) { // under nohup a job should outlive its terminal
		signals = append(signals, syscall.SIGHUP)
	}
	ctx, stop := signal.NotifyContext(context.Background(), signals...)
	defer stop()
	a := newApp(build, os.Stdin, os.Stdout, os.Stderr, os.Getenv)
	code := make(chan int, 1)
	go func() { code <- a.run(ctx, os.Args[1:]) }()
	select {
	case result := <-code:
		return result
	case <-ctx.Done():
	}
	select {
	case result := <-code:
		return result
	case <-time.After(gracePeriod):
		return exitFailed
	}
}

// Commands is the tree of commands, for generating their reference.
func Commands() *cobra.Command { return newApp(Build{}, nil, nil, nil, nil).rootCommand() }

// app is one run of the program. It holds the parts that commands are built from, and runs the command that was named.
type app struct {
	*printer
	build     Build
	input     *input
	target    *target
	variables variables
	access    *clusterAccess
	complete  *completer
}

func newApp(build Build, stdin io.Reader, stdout, stderr io.Writer, getenv func(string) string) *app {
	a := &app{printer: &printer{stdout: stdout, stderr: stderr, getenv: getenv}, build: build, target: &target{}}
	a.input = &input{stdin: stdin, out: a.printer}
	a.variables = variables{getenv: getenv, target: a.target}
	a.access = &clusterAccess{target: a.target, in: a.input, out: a.printer}
	a.complete = &completer{access: a.access, variables: a.variables}
	return a
}

func (a *app) run(ctx context.Context, args []string) int {
	root := a.rootCommand()
	root.SetArgs(args)
	root.SetIn(a.input.stdin)
	root.SetOut(a.stdout)
	root.SetErr(a.stderr)
	command, err := root.ExecuteContextC(ctx)
	if err == nil {
		return exitOK
	}
	var exit *exitError
	if !errors.As(err, &exit) {
		// Only cobra's own parsing gets here: a command's errors all carry a code.
		exit = &exitError{code: exitUsage, err: err, hint: true}
	}
	if exit.err != nil {
		a.tell(func(p *text.Page) {
			p.Lines(text.Danger.Of("ballast: "), exit.err.Error())
			if exit.hint {
				p.Line(text.Muted.Of(fmt.Sprintf("See '%s --help'.", command.CommandPath())))
			}
		})
	}
	return exit.code
}

// The headings under which the help lists commands.
const (
	groupRun    = "run"
	groupView   = "view"
	groupChange = "change"
	groupSetup  = "setup"
)

func (a *app) rootCommand() *cobra.Command {
	root := consoleCommand(a.printer, a.access)
	root.SilenceErrors, root.SilenceUsage = true, true
	root.SetFlagErrorFunc(rewordFlagError)
	root.SetGlobalNormalizationFunc(resolveAlias)
	root.PersistentPreRunE = func(command *cobra.Command, _ []string) error { return a.settle(command) }
	a.addGlobalFlags(root)
	addVersionFlag(root, a.build)

	group := func(id, title string, commands ...*cobra.Command) {
		root.AddGroup(&cobra.Group{ID: id, Title: title})
		for _, command := range commands {
			command.GroupID = id
			root.AddCommand(command)
		}
	}
	out, access, complete := a.printer, a.access, a.complete
	group(groupRun, "Consoles:", demoCommand(a.input, out, a.target), serveCommand(a))
	group(groupView, "Look at a cluster:",
		statusCommand(a),
		access.sampling(brokersCommand(out, access)),
		access.sampling(disksCommand(a)),
		access.sampling(racksCommand(out, access)),
		access.sampling(topicsCommand(a)),
		access.sampling(partitionsCommand(out, access, complete)),
		groupsCommand(out, access, complete),
		movesCommand(a),
		quorumCommand(out, access),
		access.sampling(whatifCommand(out, access, complete)),
		access.sampling(auditCommand(out, access)),
		assessCommand(out, access),
		access.sampling(snapshotCommand(out, access)))
	group(groupChange, "Change it:", restartCommand(a), decommissionCommand(a), recommissionCommand(a), unregisterCommand(a),
		scaleCommand(a), electCommand(a), demoteCommand(a), promoteCommand(a), rebalanceCommand(a), moveCommand(a), applyCommand(a),
		configureCommand(a), jobsCommand(a))
	group(groupSetup, "Set up:", profileCommand(out, a.target), completionCommand())
	root.SetHelpCommand(helpCommand())
	root.SetHelpCommandGroupID(groupSetup)
	return root
}

// Commands are listed in the order of a day's work.
func init() { cobra.EnableCommandSorting = false }

// rewordFlagError drops pflag's echo of a bad value, which our own parsers already quote.
func rewordFlagError(_ *cobra.Command, err error) error {
	if invalid, ok := errors.AsType[*pflag.InvalidValueError](err); ok {
		return fmt.Errorf("--%s: %w", invalid.GetFlag().Name, invalid.Unwrap())
	}
	return err
}

// helpCommand is cobra's, except that asking about a command that does not exist is wrong usage.
func helpCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "help [COMMAND]",
		Short: "Describe a command",
		RunE: func(command *cobra.Command, args []string) error {
			subject, rest, err := command.Root().Find(args)
			if err == nil && len(rest) > 0 {
				err = noSuchCommand(subject, rest)
			}
			if err != nil {
				return err
			}
			subject.InitDefaultHelpFlag()
			return subject.Help()
		},
	}
}

// noSuchCommand is the argument rule of a command that takes nothing but subcommands.
func noSuchCommand(command *cobra.Command, args []string) error {
	if len(args) == 0 {
		return nil
	}
	command.SuggestionsMinimumDistance = 2
	if similar := command.SuggestionsFor(args[0]); len(similar) > 0 {
		return fmt.Errorf("there is no command %q: did you mean %q?", cluster.Plain(args[0]), similar[0])
	}
	return fmt.Errorf("there is no command %q", cluster.Plain(args[0]))
}

// takes is the argument rule of a command with from least to most arguments; most is negative for no limit.
func takes(least, most int) cobra.PositionalArgs {
	return func(command *cobra.Command, args []string) error {
		switch {
		case len(args) < least:
			return fmt.Errorf("an argument is missing: write %s", synopsis(command))
		case most >= 0 && len(args) > most:
			return fmt.Errorf("%q is one argument too many: write %s", args[most], synopsis(command))
		}
		return nil
	}
}

func synopsis(command *cobra.Command) string {
	if !command.HasParent() {
		return command.Use
	}
	return command.Parent().CommandPath() + " " + command.Use
}
