package cli_test

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"

	"github.com/anmitsu/go-shlex"
	tea "github.com/charmbracelet/bubbletea"
	"github.com/charmbracelet/lipgloss"
	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"ballast/actions"
	"ballast/cluster"
	"ballast/cluster/clusterfile"
	"ballast/cluster/clustertest"
	"ballast/ui/console"
	"ballast/ui/session"
)

// consoleOutput is all that a console has sent to its terminal.
type consoleOutput struct {
	mu   sync.Mutex
	text strings.Builder
}

func (o *consoleOutput) Write(data []byte) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.text.Write(data)
}

func (o *consoleOutput) await(t *testing.T, pattern string) (match []string) {
	t.Helper()
	clustertest.Eventually(t, "the console to send "+pattern, func() error {
		o.mu.Lock()
		defer o.mu.Unlock()
		if match = regexp.MustCompile(pattern).FindStringSubmatch(o.text.String()); match == nil {
			return fmt.Errorf("it sent %q", o.text.String())
		}
		return nil
	})
	return match
}

// copiedCommand fills in a form in a console, and returns the command line that its preview copies.
func copiedCommand(t *testing.T, s *cluster.Snapshot, path, keys string) string {
	var terminal consoleOutput
	offline := session.Offline(path, s)
	model := console.New(console.Options{
		Cluster: &console.Cluster{Session: offline, Close: offline.Close}, Renderer: lipgloss.NewRenderer(io.Discard), Clipboard: &terminal,
	})
	defer model.Close()
	input, keyboard := io.Pipe()
	defer keyboard.Close()
	program := model.Program(&terminal, tea.WithInput(input))
	go func() { _, _ = program.Run() }()
	defer program.Quit()
	terminal.await(t, "4/4 up")
	_, _ = io.WriteString(keyboard, keys+"\r")
	terminal.await(t, "copy command")
	_, _ = io.WriteString(keyboard, "y")
	command, err := base64.StdEncoding.DecodeString(terminal.await(t, `\x1b\]52;c;(.*?)\a`)[1])
	if err != nil {
		t.Fatal(err)
	}
	return string(command)
}

func TestACommandCopiedFromTheConsoleMakesItsFormsRequest(t *testing.T) {
	type ids = []cluster.BrokerID
	s := &cluster.Snapshot{ClusterID: "copied", Controller: cluster.Known[cluster.BrokerID](1), DefaultMinISR: cluster.Known(1)}
	for id := range cluster.BrokerID(4) {
		s.Brokers = append(s.Brokers, cluster.Broker{ID: id + 1, Alive: true})
	}
	for _, name := range []string{"--all", "orders-eu", "payments"} {
		p := cluster.Partition{Leader: 2, Replicas: ids{1, 2}, ISR: ids{1, 2}, Size: cluster.Known[int64](1 << 20)}
		s.Topics = append(s.Topics, cluster.Topic{Name: name, MinISR: cluster.Known(1), MinISRSource: cluster.FromCluster, Partitions: []cluster.Partition{p}})
	}
	path := filepath.Join(t.TempDir(), "my cluster.json")
	var file bytes.Buffer
	if err := errors.Join(clusterfile.WriteSnapshot(&file, s), os.WriteFile(path, file.Bytes(), 0o600)); err != nil {
		t.Fatal(err)
	}
	slow := actions.Pace{Throttle: 10_000_000, ThrottleChosen: true, MaxMoves: 7, MaxMovesPerBroker: 2}
	// On a snapshot an operation's key is pressed twice, and its command needs no second press.
	for keys, want := range map[string]actions.Request{
		":decommission 1\r\t3,4\t \t10MB/s\t7\t2\t90%": {Kind: actions.Decommission, Brokers: ids{1}, ReplaceWith: ids{3, 4}, Unregister: true, Pace: slow, DiskLimit: 0.9},
		":scale /.*s/\r3\tpay.*\t ":                    {Kind: actions.Scale, RF: 3, Select: actions.Selection{Match: ".*s", Exclude: "pay.*"}, Strategy: "shift"},
		":scale --all\r3":                              {Kind: actions.Scale, RF: 3, Select: actions.Selection{Topics: []string{"--all"}}},
		":elect /orders-.*/\r":                         {Kind: actions.Elect, Select: actions.Selection{Match: "orders-.*"}},
		"5/orders\r\x01ee":                             {Kind: actions.Elect, Select: actions.Selection{Partitions: []cluster.PartitionID{{Topic: "orders-eu"}}}},
		":rebalance 4\r\t\t1.5GB":                      {Kind: actions.Rebalance, Brokers: ids{4}, MaxMove: cluster.Known[int64](1_500_000_000)},
		":demote 2,1\r":                                {Kind: actions.Demote, Brokers: ids{2, 1}},
		":create -x\r\t6\t3\t2":                        {Kind: actions.CreateTopic, NewTopic: cluster.NewTopic{Name: "-x", Partitions: 6, RF: 3, MinISR: 2}},
		":min-isr payments\r2":                         {Kind: actions.Configure, Settings: []cluster.SettingChange{actions.MinISRChange("payments", 2)}},
	} {
		line := copiedCommand(t, s, path, keys)
		words, err := shlex.Split(line, true)
		if err != nil {
			t.Fatal(err)
		}
		command := clustertest.Command(t, words[0], append([]string{"-o", "json"}, words[1:]...)...)
		command.Env = ownEnvironment(t.TempDir())
		printed, _ := command.Output() // a plan that is refused is printed too
		var plan actions.Plan
		if err := json.Unmarshal(printed, &plan); err != nil {
			t.Errorf("%s printed no plan: %v", line, err)
			continue
		}
		got := plan.Request
		if want.Pace == (actions.Pace{}) {
			want.Pace = got.Pace
		}
		if !got.SameGoal(want) || got.Pace != want.Pace || !got.Allows(want) {
			t.Errorf("%s makes another request:\n%s", line, cmp.Diff(want, got, cmpopts.EquateEmpty()))
		}
	}
}
