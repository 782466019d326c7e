package cli_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"
	"github.com/twmb/franz-go/pkg/kmsg"

	"ballast/broker"
	"ballast/cluster/clustertest"
	"ballast/ui/cli"
)

// quickExit keeps a binary with the race detector from sleeping for a second at each exit.
const quickExit = "GORACE=atexit_sleep_ms=0"

// patience bounds every wait. It is reached only when a test fails.
const patience = 2 * time.Minute

// TestMain puts this binary on the PATH as ballast, so that every test meets real streams, signals and exit codes.
func TestMain(m *testing.M) {
	testscript.Main(withCluster{m}, map[string]func(){"ballast": func() { os.Exit(cli.Main(cli.Build{})) }})
}

type withCluster struct{ *testing.M }

func (m withCluster) Run() (code int) {
	// Children inherit an ignored signal but not a caught one, and those of these tests must feel a hang-up.
	if signal.Ignored(syscall.SIGHUP) {
		signal.Notify(make(chan os.Signal, 1), syscall.SIGHUP)
	}
	clustertest.Run(func() { code = m.M.Run() })
	return code
}

// TestScripts runs testdata/script. With UPDATE set, it rewrites the files that the scripts compare output with.
func TestScripts(t *testing.T) {
	if os.Getenv(clustertest.Variable) != "" {
		t.Skip("the scripts use only the embedded cluster")
	}
	testscript.Run(t, testscript.Params{
		Dir:           "testdata/script",
		UpdateScripts: os.Getenv("UPDATE") != "",
		Setup: func(env *testscript.Env) error {
			env.Vars = append(env.Vars, ownEnvironment(env.WorkDir)...)
			env.Values[stageKey{}] = &stage{}
			snapshot, err := filepath.Abs("testdata/degraded.json")
			env.Setenv("DEGRADED", snapshot)
			return err
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"cluster": startCluster, "fault": fault, "unchanged": unchanged,
			"exits": exits, "until": until, "field": field, "remember": remember, "shape": shape,
		},
	})
}

func ownEnvironment(dir string) []string {
	return []string{
		"XDG_CONFIG_HOME=" + filepath.Join(dir, "config"), "XDG_STATE_HOME=" + filepath.Join(dir, "state"),
		"LANG=C.UTF-8", "TERM=xterm-256color", "BALLAST_INTERVAL=100ms", quickExit,
	}
}

type (
	stageKey struct{}
	stage    struct{ *broker.Cluster }
)

func clusterOf(ts *testscript.TestScript) *stage { return ts.Value(stageKey{}).(*stage) }

// cluster [KIB] starts six brokers in racks a, b, c, a, b, c, with partitions of that size, and sets
// BALLAST_BOOTSTRAP_SERVER to broker 6, which the scripts never stop.
func startCluster(ts *testscript.TestScript, _ bool, args []string) {
	size := int64(4 << 10)
	if len(args) > 0 {
		size = int64(number(ts, args[0])) << 10
	}
	topic := func(name string, minISR string, assignment ...[]int32) broker.Topic {
		t := broker.Topic{Name: name}
		if minISR != "" {
			t.Configs = map[string]string{"min.insync.replicas": minISR}
		}
		for _, replicas := range assignment {
			t.Partitions = append(t.Partitions, broker.Partition{Replicas: replicas, Bytes: size})
		}
		return t
	}
	c, err := broker.Start(broker.Config{
		ClusterID: "test-cluster",
		Settings:  map[string]string{"replica.fetch.wait.max.ms": "20"},
		Topics: []broker.Topic{
			topic("orders", "", []int32{1, 2, 3}, []int32{2, 3, 4}, []int32{3, 4, 5}, []int32{4, 5, 6}, []int32{5, 6, 1}, []int32{6, 1, 2}),
			topic("logs", "1", []int32{1, 2}, []int32{3, 4}, []int32{5, 6}),
		},
	})
	ts.Check(err)
	ts.Defer(func() { c.Close() })
	clusterOf(ts).Cluster = c
	ts.Setenv("BALLAST_BOOTSTRAP_SERVER", c.Addr(6))
}

// fault stop|start ID, fault add RACK and fault no-controller break or mend the cluster.
func fault(ts *testscript.TestScript, _ bool, args []string) {
	switch c := clusterOf(ts); args[0] {
	case "stop":
		ts.Check(c.Stop(int32(number(ts, args[1]))))
	case "start":
		ts.Check(c.Start(int32(number(ts, args[1]))))
	case "add":
		_, err := c.Add(args[1])
		ts.Check(err)
	case "no-controller":
		ts.Check(c.StopController())
	default:
		ts.Fatalf("no such fault: %s", args[0])
	}
}

// unchanged asserts that the brokers have had requests, and only of kinds that read.
func unchanged(ts *testscript.TestScript, negated bool, _ []string) {
	requests := clusterOf(ts).Requests()
	if requests[kmsg.Metadata] == 0 {
		ts.Fatalf("the brokers have seen no request at all")
	}
	reading := []kmsg.Key{
		kmsg.ApiVersions, kmsg.Metadata, kmsg.ListOffsets, kmsg.DescribeConfigs, kmsg.DescribeLogDirs,
		kmsg.ListPartitionReassignments, kmsg.DescribeQuorum, kmsg.DescribeCluster, kmsg.DescribeTopicPartitions,
		kmsg.ListGroups, kmsg.DescribeGroups, kmsg.OffsetFetch,
	}
	var others []string
	for key, count := range requests {
		if count > 0 && !slices.Contains(reading, key) {
			others = append(others, key.Name())
		}
	}
	if negated != (len(others) > 0) {
		ts.Fatalf("changing requests seen: %v", others)
	}
}

// exits CODE PROGRAM ARGS... runs a program and asserts its exit code.
func exits(ts *testscript.TestScript, _ bool, args []string) {
	got, err := 0, ts.Exec(args[1], args[2:]...)
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		got = exit.ExitCode()
	} else {
		ts.Check(err)
	}
	if want := number(ts, args[0]); got != want {
		ts.Fatalf("exit code %d, want %d", got, want)
	}
}

// until PATTERN PROGRAM ARGS... repeats a program until its standard output matches.
func until(ts *testscript.TestScript, _ bool, args []string) {
	pattern := regexp.MustCompile("(?m)" + args[0])
	for deadline := time.Now().Add(patience); time.Now().Before(deadline); time.Sleep(50 * time.Millisecond) {
		_ = ts.Exec(args[1], args[2:]...)
		if pattern.MatchString(ts.ReadFile("stdout")) {
			return
		}
	}
	ts.Fatalf("the output never matched %s", args[0])
}

// field PATH JSON asserts a value in the last standard output. A path is keys and indexes with dots; # is a length.
func field(ts *testscript.TestScript, negated bool, args []string) {
	got, err := json.Marshal(lookUp(ts, args[0]))
	ts.Check(err)
	if negated == (string(got) == args[1]) {
		ts.Fatalf("%s is %s", args[0], got)
	}
}

// remember NAME PATH keeps a value of the last standard output in a variable.
func remember(ts *testscript.TestScript, _ bool, args []string) {
	ts.Setenv(args[0], fmt.Sprint(lookUp(ts, args[1])))
}

func lookUp(ts *testscript.TestScript, path string) (value any) {
	ts.Check(json.Unmarshal([]byte(ts.ReadFile("stdout")), &value))
	for step := range strings.SplitSeq(path, ".") {
		found := false
		switch v := value.(type) {
		case map[string]any:
			value, found = v[step]
		case []any:
			if value, found = len(v), step == "#"; !found && number(ts, step) < len(v) {
				value, found = v[number(ts, step)], true
			}
		}
		if !found {
			ts.Fatalf("the output has no %s", path)
		}
	}
	return value
}

// shape replaces the last standard output, which is JSON, with the keys of each of its kinds of object.
func shape(ts *testscript.TestScript, _ bool, _ []string) {
	var document any
	ts.Check(json.Unmarshal([]byte(ts.ReadFile("stdout")), &document))
	objects := map[string]map[string]bool{}
	var walk func(path string, value any)
	walk = func(path string, value any) {
		switch v := value.(type) {
		case map[string]any:
			if objects[path] == nil {
				objects[path] = map[string]bool{}
			}
			for key, inner := range v {
				objects[path][key] = true
				walk(path+"."+key, inner)
			}
		case []any:
			for _, inner := range v {
				walk(path+"[]", inner)
			}
		}
	}
	walk("$", document)
	for _, path := range slices.Sorted(maps.Keys(objects)) {
		fmt.Fprintf(ts.Stdout(), "%s: %s\n", path, strings.Join(slices.Sorted(maps.Keys(objects[path])), " "))
	}
}

func number(ts *testscript.TestScript, text string) int {
	n, err := strconv.Atoi(text)
	ts.Check(err)
	return n
}
