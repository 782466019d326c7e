package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"strconv"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"ballast/actions"
	"ballast/cluster/clusterfile"
	"ballast/cluster/profile"
	"ballast/cluster/units"
	"ballast/ui/console"
	"ballast/ui/demo"
	"ballast/ui/session"
)

func demoCommand(in *input, out *printer, t *target) *cobra.Command {
	options := demo.Options{Nodes: demo.DefaultNodes, Memory: demo.DefaultMemory, Host: "127.0.0.1", Settings: map[string]string{}}
	var look look
	var twin string
	var headless bool
	command := &cobra.Command{
		Use:   "demo",
		Short: "Open the console on a new embedded cluster with topics and traffic",
		Long: `Open the console on a new embedded cluster, with topics, a producer and two consumers. Its
data is kept in memory, and is lost when the demo ends.

--headless leaves the console out: it prints "bootstrap: HOST:PORT,..." once it is ready, and
runs until it gets a signal. It reads fault commands from standard input, one a line, and
answers each with "ok" or "error: ...":

` + faultHelp(),
		Example: `  ballast demo
  ballast demo --nodes 9 --racks east,west --set min.insync.replicas=1
  ballast demo --headless --empty --port 19092
  ballast demo --twin prod.json`,
		Args: takes(0, 0),
	}
	command.RunE = does(func(ctx context.Context, _ []string) (err error) {
		switch {
		case t.namedByFlag:
			return misuse("the demo starts a cluster of its own: leave out the flags that name one; --twin copies a snapshot")
		case twin != "" && (command.Flags().Changed("nodes") || command.Flags().Changed("racks")):
			return misuse("a twin has the brokers and racks of its snapshot: leave out --nodes and --racks")
		case twin != "":
			if options.Twin, err = readFile(in, twin, clusterfile.ReadSnapshot); err != nil {
				return err
			}
		}
		return runDemo(ctx, in, out, t, &options, look, headless)
	})
	flags := command.Flags()
	flags.SortFlags = false
	flags.Var(count(&options.Nodes), "nodes", "the number of brokers")
	flags.Var(parsed(&options.Racks, "RACK[,RACK]", strings.Join(demo.DefaultRacks(), ","), parseRacks), "racks", "the racks to spread the brokers over; '' for none")
	flags.Var(word(&options.Host, "HOST"), "listen", "the address to listen on; there is no authentication")
	flags.Var(parsed(&options.Port, "PORT", "", parsePort), "port", "the first broker's port; the others take the next ports, and 0 picks free ones")
	flags.Var(setting(options.Settings), "set", "a broker setting; may be repeated")
	flags.BoolVar(&options.Empty, "empty", false, "leave out the topics and the traffic")
	flags.BoolVar(&headless, "headless", false, "run without the console")
	flags.Var(word(&twin, "SNAPSHOT"), "twin", "copy the brokers, topics and assignments of a snapshot")
	flags.Var(parsed(&options.Memory, "SIZE", units.Bytes(options.Memory), parsePositiveBytes), "memory", "scale a twin's data down to this")
	look.addFlags(command)
	return command
}

func faultHelp() string {
	var lines []string
	for _, fault := range demo.Faults() {
		lines = append(lines, fmt.Sprintf("    %-20s%s", fault.Name+" "+fault.Operand, fault.Help))
	}
	return strings.Join(lines, "\n")
}

func parseRacks(text string) ([]string, error) {
	racks := []string{}
	if text != "" {
		for rack := range strings.SplitSeq(text, ",") {
			racks = append(racks, strings.TrimSpace(rack))
		}
	}
	return racks, nil
}

func parsePort(text string) (int, error) {
	port, err := strconv.ParseUint(text, 10, 16)
	if err != nil {
		return 0, fmt.Errorf("%q is not a port: give a number up to 65535, or 0 for free ones", text)
	}
	return int(port), nil
}

func setting(into map[string]string) *value {
	return &value{kind: "KEY=VALUE", set: func(text string) error {
		key, setTo, ok := strings.Cut(text, "=")
		if !ok || key == "" {
			return fmt.Errorf("%q is not a setting: write it like min.insync.replicas=1", text)
		}
		into[key] = setTo
		return nil
	}}
}

func runDemo(ctx context.Context, in *input, out *printer, t *target, options *demo.Options, look look, headless bool) error {
	if !headless {
		if err := out.requireScreen("'ballast demo --headless' runs the cluster without one"); err != nil {
			return err
		}
	}
	d, err := startDemo(t, *options)
	if _, ok := errors.AsType[demo.OptionError](err); ok {
		return badInput(err)
	} else if err != nil {
		return err
	}
	options.Twin = nil // a large snapshot need not stay in memory beside its twin
	if !headless {
		return runConsole(ctx, out, t, look, d.session, d.forConsole())
	}
	defer d.close()
	if look.metrics != "" {
		stop, err := serveMetrics(ctx, out, d.session, look.metrics)
		if err != nil {
			return err
		}
		defer stop()
	}
	if _, err := fmt.Fprintln(out.stdout, "bootstrap:", strings.Join(d.Bootstrap(), ",")); err != nil {
		return err
	}
	out.say(d.Summary())
	// In the background of a shell, reading the terminal would stop the whole cluster. This way the read just fails.
	signal.Ignore(syscall.SIGTTIN)
	go d.Obey(in.stdin, out.stdout)
	<-ctx.Done()
	return nil
}

// openDemo is a demo with a session on it, whose journals go when it does.
type openDemo struct {
	*demo.Cluster
	session  *session.Session
	journals string
}

func startDemo(t *target, options demo.Options) (_ *openDemo, err error) {
	d := &openDemo{}
	if d.Cluster, err = demo.Start(options); err != nil {
		return nil, err
	}
	if d.journals, err = os.MkdirTemp("", "ballast-demo-"); err != nil {
		d.Close()
		return nil, fmt.Errorf("make a directory for the demo's journals (set TMPDIR to a writable one): %w", err)
	}
	conn := profile.Plaintext(d.Name(), d.Bootstrap()...)
	conn.ReadOnly = t.readOnly
	named := actions.NewTarget([]string{"-b", d.Bootstrap()[0], "--state-dir", d.journals}, false)
	if d.session, err = session.OpenWithRestart(conn, session.Options{StateDir: d.journals, Interval: t.interval, Target: named}, d.Restart); err != nil {
		d.Close()
		return nil, errors.Join(err, os.Remove(d.journals))
	}
	return d, nil
}

func (d *openDemo) forConsole() *console.Cluster {
	pace := actions.DefaultPace()
	pace.Throttle = d.Throttle()
	return &console.Cluster{Session: d.session, Faults: d.Cluster, Pace: pace, Close: d.close}
}

func (d *openDemo) close() {
	d.session.Close()
	_ = os.RemoveAll(d.journals) // what is left in a temporary directory harms nothing
	d.Close()
}
