package console_test

import (
	"flag"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	tea "github.com/charmbracelet/bubbletea"
	"github.com/charmbracelet/lipgloss"
	"github.com/charmbracelet/x/ansi"
	"github.com/twmb/franz-go/pkg/kmsg"

	"ballast/broker"
	"ballast/cluster/clustertest"
	"ballast/cluster/profile"
	"ballast/ui/console"
	"ballast/ui/console/consoletest"
	"ballast/ui/session"
)

// terminal runs a console as a real program, fed with the bytes that a terminal would send.
type terminal struct {
	*console.Model
	t        *testing.T
	keyboard io.Writer
	frame    atomic.Pointer[string]
	taken    chan struct{}
}

// bell is a key that no screen uses. When it arrives, all keys before it have been handled.
const bell = "\x1b[34~"

func (term *terminal) Update(message tea.Msg) (tea.Model, tea.Cmd) {
	if key, ok := message.(tea.KeyMsg); ok && key.Type == tea.KeyF20 {
		term.taken <- struct{}{}
		return term, nil
	}
	_, cmd := term.Model.Update(message)
	return term, cmd
}

func (term *terminal) View() string {
	view := term.Model.View()
	term.frame.Store(new(ansi.Strip(view)))
	return view
}

func openTerminal(t *testing.T, bootstrap []string, readOnly bool) *terminal {
	return openTerminalWith(t, bootstrap, readOnly, console.Options{})
}

func openTerminalWith(t *testing.T, bootstrap []string, readOnly bool, options console.Options) *terminal {
	conn := profile.Plaintext("test", bootstrap...)
	conn.ReadOnly = readOnly
	s, err := session.Open(conn, session.Options{StateDir: t.TempDir(), Interval: 200 * time.Millisecond})
	if err != nil {
		t.Fatal(err)
	}
	input, keyboard := io.Pipe()
	term := &terminal{t: t, keyboard: keyboard, taken: make(chan struct{}, 1)}
	options.Cluster, options.Renderer = &console.Cluster{Session: s, Close: s.Close}, lipgloss.NewRenderer(io.Discard)
	term.Model = console.New(options)
	term.View()
	program := tea.NewProgram(term, tea.WithInput(input), tea.WithOutput(io.Discard), tea.WithoutSignalHandler())
	ended := make(chan error)
	go func() {
		_, err := program.Run()
		input.Close()
		close(term.taken)
		ended <- err
	}()
	t.Cleanup(func() {
		program.Quit()
		keyboard.Close()
		if err := <-ended; err != nil {
			t.Error(err)
		}
		term.Close()
	})
	return term.await(" up")
}

func (term *terminal) press(keys string) *terminal {
	term.t.Helper()
	_, _ = io.WriteString(term.keyboard, keys)
	_, _ = io.WriteString(term.keyboard, bell)
	if _, running := <-term.taken; !running {
		term.t.Fatalf("the console ended on %q", keys)
	}
	return term
}

func (term *terminal) await(text string) *terminal {
	term.t.Helper()
	clustertest.Eventually(term.t, "the screen to show "+text, func() error {
		if screen := *term.frame.Load(); !strings.Contains(screen, text) {
			return fmt.Errorf("it shows:\n%s", screen)
		}
		return nil
	})
	return term
}

// run takes a filled-in form through preview and confirmation to the end of its job.
func (term *terminal) run() *terminal {
	term.t.Helper()
	return term.press("\r").await("Ready").press("\r").await("[ No ]").press("y").await("✔ done  ").await("took ")
}

// TestMain seeds the random keys. The flag -rapid.seed still overrides it.
func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "1")
	clustertest.Main(m)
}

func TestTheThreeOperations(t *testing.T) {
	c := clustertest.Shared(t)
	topic := c.Topic(t, [][]int32{{1, 2}, {4, 3}, {2, 4}})
	c.Fill(t, topic, 100_000)
	producer := c.Produce(t, topic)
	term := openTerminal(t, c.Bootstrap(), false)
	expect := func(what string, holds func(clustertest.Partition) bool) {
		clustertest.Eventually(t, what, func() error {
			if partitions := c.Partitions(t, topic); slices.ContainsFunc(partitions, func(p clustertest.Partition) bool { return !holds(p) }) {
				return fmt.Errorf("%+v", partitions)
			}
			return nil
		})
	}

	term.press("4").await(topic[:min(10, len(topic))]).press("s3").run()
	expect("RF 3", func(p clustertest.Partition) bool { return len(p.Replicas) == 3 })
	term.press("4s2").run()
	expect("RF 2", func(p clustertest.Partition) bool { return len(p.Replicas) == 2 })

	c.Stop(t, 1)
	term.press("1").await("Broker 1 is down")
	c.Start(t, 1)
	c.WaitInSync(t, topic)
	term.await("hand leadership back").press("e").run()
	expect("preferred leaders", func(p clustertest.Partition) bool { return p.Leader == p.Replicas[0] })

	term.press("2jjjd").run()
	expect("broker 4 empty", func(p clustertest.Partition) bool { return !slices.Contains(p.Replicas, 4) })
	if !c.ZooKeeper() {
		term.await("U unregister")
	}
	term.press("R4").run()
	producer.Verify(t)
	c.WaitLeftovers(t, nil)
}

func TestADrainedBrokerIsOfferedItsLastStep(t *testing.T) {
	c := clustertest.Embedded(t, clustertest.Options{})
	c.Topic(t, [][]int32{{1, 4}})
	term := openTerminal(t, c.Bootstrap(), false).press("d4").run().await("Once a broker has stopped")
	c.Stop(t, 4)
	term.press("1").await("empty and stopped").press("U\r").await("Ready").press("\r").await("Type 4").press("4\r").await("✔ done  ")
}

func TestAJobIsPausedAndCancelledFromItsPane(t *testing.T) {
	c := clustertest.Embedded(t, clustertest.Options{})
	topic := c.Topic(t, [][]int32{{1, 4}})
	c.Fill(t, topic, 8<<20)
	term := openTerminal(t, c.Bootstrap(), false)
	term.press("d4\t\t\t10KiB/s\r").await("Ready").press("\ry").await("4 → 1,").await("cancel")
	term.press("py").await("paused").press("c").await("Ready").press("\ry").await("cancelled  ")
	if screen := *term.frame.Load(); strings.Contains(screen, "100%") {
		t.Errorf("a cancelled job looks complete:\n%s", screen)
	}
	c.WaitLeftovers(t, nil)
}

func TestAYesIsForTheClusterAsItIsNow(t *testing.T) {
	c := clustertest.Embedded(t, clustertest.Options{})
	topic := c.Topic(t, [][]int32{{1, 2, 3}})
	term := openTerminal(t, c.Bootstrap(), false).press(":min-isr " + topic + "\r3\r").await("Ready").press("\r").await("[ No ]")
	c.Stop(t, 3)
	term.await("1 under-replicated").press("y").await("This is the new plan").await("Refused")
	term.press("6").await("No job has run")
}

func TestADemotedBrokerIsShownAsSuchUntilItIsPromoted(t *testing.T) {
	c := clustertest.Embedded(t, clustertest.Options{})
	c.Topic(t, [][]int32{{1, 2, 3}})
	term := openTerminal(t, c.Bootstrap(), false).press("D1").run().press("2").await("up, demoted")
	term.press("P").run().press("2").await("D demote")
}

func TestMinISRIsNotLoweredUnderAnOfflinePartition(t *testing.T) {
	c := clustertest.Embedded(t, clustertest.Options{})
	topic := c.Topic(t, [][]int32{{2, 3}})
	term := openTerminal(t, c.Bootstrap(), false).press(":min-isr " + topic + "\r2").run()
	c.Stop(t, 2)
	c.Stop(t, 3)
	term.press("1").await("Outage").press(":min-isr " + topic + "\r1\r").await("Refused")
}

func TestEveryKeyAndCommandChangesNothingWhenReadOnly(t *testing.T) {
	reading := []kmsg.Key{
		kmsg.ApiVersions, kmsg.Metadata, kmsg.DescribeCluster, kmsg.DescribeQuorum, kmsg.DescribeConfigs, kmsg.DescribeLogDirs,
		kmsg.DescribeTopicPartitions, kmsg.ListPartitionReassignments, kmsg.ListOffsets, kmsg.ListGroups,
	}
	// The same input must change a cluster that may be changed, or the test proves nothing.
	for _, readOnly := range []bool{true, false} {
		c, err := broker.Start(broker.Config{Topics: []broker.Topic{{Name: "orders", Partitions: broker.Partitions(6, 1000)}}})
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { c.Close() })
		changes := func() (names []string) {
			for key := range c.Requests() {
				if !slices.Contains(reading, key) {
					names = append(names, key.Name())
				}
			}
			return names
		}
		term := openTerminal(t, c.Addrs(), readOnly)
		for _, keys := range consoletest.Everything(1, "orders") {
			term.press(keys)
			clustertest.Eventually(t, "the plan", func() error {
				if strings.Contains(*term.frame.Load(), "checking the request") {
					return io.ErrNoProgress
				}
				return nil
			})
			if len(changes()) > 0 {
				break
			}
		}
		if seen := changes(); readOnly != (len(seen) == 0) {
			t.Errorf("read-only %v: the brokers saw %v", readOnly, seen)
		}
	}
}
