package cli_test

import (
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"github.com/creack/pty"

	"ballast/cluster/clustertest"
)

// onTerminal leaves a command running on a terminal of its own, which answers no query.
func (o operator) onTerminal(line string) (*exec.Cmd, *os.File, *transcript) {
	command, screen := o.command(line), &transcript{}
	terminal, err := pty.StartWithSize(command, &pty.Winsize{Rows: 40, Cols: 120})
	if err != nil {
		o.t.Fatal(err)
	}
	o.t.Cleanup(func() { terminal.Close() })
	go func() { _, _ = io.Copy(screen, terminal) }()
	return command, terminal, screen
}

func embedded(t *testing.T) (*clustertest.Cluster, operator) {
	if os.Getenv(clustertest.Variable) != "" {
		t.Skip("this test uses only the embedded cluster")
	}
	t.Parallel()
	c := clustertest.Embedded(t, clustertest.Options{})
	return c, newOperator(t, c.BootstrapFlag())
}

func TestOnlyYesConfirms(t *testing.T) {
	_, ballast := embedded(t)
	for _, answer := range []struct {
		keys string
		code int
	}{{"\n", 1}, {"no\n", 1}, {"yesterday\n", 1}, {"\x04", 1}, {"\x03", 1}, {"y\n", 0}} {
		ballast.run(2, "topics invoices")
		command, terminal, screen := ballast.onTerminal("topics create invoices --rf 3")
		screen.await(t, "[y/N]")
		requireText(t, screen.String(), "Plan", " on 127.0.0.1:")
		fmt.Fprint(terminal, answer.keys)
		requireExit(t, command, answer.code, screen)
	}
	ballast.run(0, "topics invoices")
}

func TestWhatCannotBeUndoneNeedsItsNameTyped(t *testing.T) {
	c, ballast := embedded(t)
	c.Stop(t, 5)
	for _, answer := range []struct {
		keys string
		code int
	}{{"y\n", 1}, {"5\n", 0}} {
		ballast.await("brokers", "retired")
		command, terminal, screen := ballast.onTerminal("unregister 5")
		screen.await(t, "Type 5")
		fmt.Fprint(terminal, answer.keys)
		requireExit(t, command, answer.code, screen)
	}
	if stdout, _ := ballast.run(0, "brokers"); strings.Contains(stdout, "retired") {
		t.Errorf("broker 5 is still registered:\n%s", stdout)
	}
}

// slowScale is a command whose job cannot end at its throttle.
func slowScale(t *testing.T, c *clustertest.Cluster) (line, topic string) {
	topic = c.Topic(t, [][]int32{{1, 2}, {2, 3}, {3, 4}})
	c.Fill(t, topic, 4<<20)
	return "scale --rf 3 --yes --throttle 16KiB/s --max-moves 1 " + topic, topic
}

func TestASignalLeavesAJobThatResumesAsPrinted(t *testing.T) {
	for _, signal := range []syscall.Signal{syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP} {
		t.Run(signal.String(), func(t *testing.T) {
			c, ballast := embedded(t)
			line, topic := slowScale(t, c)
			job, output := ballast.start(line)
			ballast.await("partitions --moving", topic)
			if err := job.Process.Signal(signal); err != nil {
				t.Fatal(err)
			}
			requireExit(t, job, 1, output)
			if strings.Contains(output.String(), "\x1b") {
				t.Errorf("a pipe got escape sequences: %q", output)
			}
			var moving []struct{}
			if ballast.decode(0, "partitions --moving", &moving); len(moving) != 1 || len(c.Leftovers(t)) == 0 {
				t.Errorf("%d moves are open, with %v; want the one that was sent, still throttled", len(moving), c.Leftovers(t))
			}

			advice := regexp.MustCompile(`To resume: ballast (.*)`).FindStringSubmatch(output.String())
			if advice == nil {
				t.Fatalf("it did not say how to resume:\n%s", output)
			}
			ballast.run(0, advice[1]+" --throttle off --max-moves 9")
			c.WaitLeftovers(t, nil)
		})
	}
}

func TestProgressRedrawsOnATerminalUntilItHangsUp(t *testing.T) {
	c, ballast := embedded(t)
	line, topic := slowScale(t, c)
	job, terminal, screen := ballast.onTerminal(line)
	screen.await(t, "COPIED")
	requireText(t, screen.String(), "\x1b[J", topic+":")

	terminal.Close()
	requireExit(t, job, 1, screen)
	ballast.await("jobs", "interrupted")
	ballast.run(0, "jobs cancel --yes")
	c.WaitLeftovers(t, nil)
}

func TestHeadlessDemo(t *testing.T) {
	t.Parallel()
	ballast, temp := newOperator(t, ""), t.TempDir()
	demo, output := ballast.command("demo --headless --port 0 --nodes 4 --racks x,y"), &transcript{}
	demo.Env, demo.Stdout = append(demo.Env, "TMPDIR="+temp), output
	faults, err := demo.StdinPipe()
	if err == nil {
		err = demo.Start()
	}
	if err != nil {
		t.Fatal(err)
	}
	output.await(t, "\n")
	first := regexp.MustCompile(`\Abootstrap: (127\.0\.0\.1:\d+(?:,127\.0\.0\.1:\d+){3})\n\z`).FindStringSubmatch(output.String())
	if first == nil {
		t.Fatalf("the first line is %q", output)
	}
	ballast = newOperator(t, first[1])
	ballast.run(0, "status --wait 1m")

	fmt.Fprint(faults, "stop 9\nstop-rack y\n")
	faults.Close()
	output.await(t, "\nok\n")
	requireText(t, output.String(), "\nerror: ")
	stdout, _ := ballast.run(3, "status")
	requireText(t, stdout, "2 down (broker 2 in rack y, broker 4 in rack y)")

	if err := demo.Process.Signal(syscall.SIGTERM); err != nil {
		t.Fatal(err)
	}
	requireExit(t, demo, 0, output)
	if left, _ := os.ReadDir(temp); len(left) > 0 {
		t.Errorf("the demo left %v behind", left)
	}
}

func TestServeOffersMetricsUntilASignal(t *testing.T) {
	_, ballast := embedded(t)
	server, output := ballast.start("serve --metrics 127.0.0.1:0 --read-only")
	output.await(t, "/metrics\n")
	url := regexp.MustCompile(`http://127\.0\.0\.1:\d+/metrics`).FindString(output.String())
	clustertest.Eventually(t, "the metrics of a poll", func() error {
		response, err := http.Get(url)
		if err != nil {
			return err
		}
		defer response.Body.Close()
		if page, _ := io.ReadAll(response.Body); !strings.Contains(string(page), "\nballast_under_replicated_partitions") {
			return fmt.Errorf("the page is:\n%s", page)
		}
		return nil
	})
	if err := server.Process.Signal(syscall.SIGTERM); err != nil {
		t.Fatal(err)
	}
	requireExit(t, server, 0, output)
}
