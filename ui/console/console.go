// Package console is ballast's terminal console: live screens of a cluster, and its operations from a form through
// checks and confirmation to their progress.
//
// This package holds the frame, the keys, the command line and the choice of a cluster. Beneath it, package workspace
// keeps the open screens and carries out their intents, and package screen says how a screen is written.
package console

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/signal"
	"strings"
	"syscall"

	"github.com/anmitsu/go-shlex"
	"github.com/charmbracelet/lipgloss"

	"ballast/actions"
	"ballast/cluster"
	"ballast/themes"
	_ "ballast/ui/console/internal/noquery" // spares every command a wait on terminals that answer no queries
	"ballast/ui/session"
)

// Options say what a console shows, on what terminal, and what its user may do.
type Options struct {
	Cluster  *Cluster  // nil opens the start screen
	Clusters *Clusters // nil allows no other cluster and no demo

	Renderer *lipgloss.Renderer // its colour profile decides how many colours are used; nil is standard output's
	Theme    themes.Theme       // the zero Theme takes the cluster's, or else suits the terminal's background
	ASCII    bool
	// Clipboard is the terminal, for what is sent beside the frames: copied text, and the question of its
	// background. Nil turns both off.
	Clipboard io.Writer
	Files     bool // whether the user may open and save files
}

// Cluster is an open cluster.
type Cluster struct {
	Session *session.Session
	Faults  Faults       // nil unless it is a demo
	Pace    actions.Pace // what forms start with; zero is the default pace
	Theme   string       // the name or file of its profile's theme
	Flags   string       // what leads a command line to it, such as " --profile prod", if its session has no Target
	Close   func()       // called once, when the console leaves the cluster; may be nil
}

// target spells the commands that the console suggests for the cluster.
func (c *Cluster) target() actions.Target {
	if target := c.Session.Target(); target != (actions.Target{}) {
		return target
	}
	flags, _, secrets := strings.Cut(c.Flags, " # ")
	words, _ := shlex.Split(flags, true) // flags that no shell could read name no cluster
	return actions.NewTarget(words, secrets)
}

// Faults breaks and mends an embedded cluster.
type Faults interface {
	// Do carries out one command of the headless demo, such as "stop 3".
	Do(command string) error
}

// Clusters opens other clusters. A context bounds only the opening. Any of the functions may be nil.
type Clusters struct {
	Profiles    func() ([]Profile, error)
	OpenProfile func(ctx context.Context, name string) (*Cluster, error)
	OpenAddress func(ctx context.Context, address string) (*Cluster, error)
	StartDemo   func(ctx context.Context) (*Cluster, error)
}

// Profile is a named cluster on offer.
type Profile struct {
	Name, Address string
	ReadOnly      bool
}

// Run shows a console on this process's terminal until the user quits, the context ends or the terminal hangs up.
// It then closes the cluster, and tells on standard error how to resume any job that it leaves unfinished.
func Run(ctx context.Context, options Options) error {
	ctx, stop := signal.NotifyContext(ctx, syscall.SIGHUP, syscall.SIGINT, syscall.SIGTERM)
	defer stop()
	if options.Clipboard == nil {
		options.Clipboard = os.Stdout
	}
	watchTerminal(ctx, os.Stdout, stop)
	model := New(options)
	model.ownsJobs = true
	program := model.Program(os.Stdout)
	defer context.AfterFunc(ctx, program.Quit)()
	_, err := program.Run()
	last := model.link
	model.Close()
	for _, status := range last.driving() {
		if !last.demo {
			fmt.Fprintf(os.Stderr, "%s is unfinished. Open moves go on, and any throttle, cordon or lowered min ISR stays in place.\n"+
				"To resume it, open this cluster again, or run: %s\n", cluster.Plain(status.Title), last.target.Command("jobs", "resume", status.ID))
		}
	}
	if ctx.Err() != nil {
		return nil // a terminal that has hung up cannot be restored, and nobody is there to be told
	}
	return err
}
