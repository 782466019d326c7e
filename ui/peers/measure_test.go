package peers

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"ballast/cluster/clustertest"
)

// build compiles ballast as a release does, and keeps it away from the user's own profiles and journals.
func build(b *testing.B) string {
	binary := filepath.Join(b.TempDir(), "ballast")
	compile := clustertest.Command(b, "go", "build", "-trimpath", "-o", binary, "ballast")
	compile.Env = append(os.Environ(), "CGO_ENABLED=0")
	if _, err := clustertest.Output(compile); err != nil {
		b.Fatal(err)
	}
	b.Setenv("XDG_CONFIG_HOME", b.TempDir())
	b.Setenv("XDG_STATE_HOME", b.TempDir())
	return binary
}

// cost is what a command takes from start to exit.
type cost struct {
	wall   time.Duration // the median
	peak   int64         // resident bytes
	output string
}

func (c cost) String() string {
	return fmt.Sprintf("%.1f ms, %d MiB", c.wall.Seconds()*1000, c.peak>>20)
}

// compare times the commands in turn, so that a change in the machine's load hits all alike. A first run of each,
// which is not timed, warms the brokers and gives its output and memory.
func compare(b *testing.B, rounds int, commands ...[]string) []cost {
	costs := make([]cost, len(commands))
	walls := make([][]time.Duration, len(commands))
	for i, command := range commands {
		costs[i].output, costs[i].peak = weigh(b, command)
	}
	for range rounds {
		for i, command := range commands {
			cmd := clustertest.Command(b, command[0], command[1:]...)
			started := time.Now()
			if err := cmd.Run(); err != nil {
				b.Fatalf("%v: %v", command, err)
			}
			walls[i] = append(walls[i], time.Since(started))
		}
	}
	for i := range costs {
		slices.Sort(walls[i])
		costs[i].wall = walls[i][rounds/2]
	}
	return costs
}

// weigh goes through GNU time, because Linux charges a child with the peak memory of the process that started it.
func weigh(b *testing.B, command []string) (output string, peak int64) {
	report := filepath.Join(b.TempDir(), "peak")
	output, err := clustertest.Output(clustertest.Command(b, "time", append([]string{"-f", "%M", "-o", report}, command...)...))
	if err != nil {
		b.Fatalf("%v under GNU time: %v", command, err)
	}
	text, err := os.ReadFile(report)
	if err != nil {
		b.Fatal(err)
	}
	kibibytes, err := strconv.ParseInt(strings.TrimSpace(string(text)), 10, 64)
	if err != nil {
		b.Fatal(err)
	}
	return output, kibibytes << 10
}

func atLeast(b *testing.B, unit string, ratio, target float64) {
	verdict(b, unit, ratio, fmt.Sprint("at least ", target), ratio >= target)
}

func atMost(b *testing.B, unit string, ratio, target float64) {
	verdict(b, unit, ratio, fmt.Sprint("at most ", target), ratio <= target)
}

func verdict(b *testing.B, unit string, ratio float64, target string, met bool) {
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(ratio, unit)
	fmt.Printf("    %s: %.2f; target %s: %s\n", unit, ratio, target, map[bool]string{true: "met", false: "MISSED"}[met])
}

func over[N time.Duration | int64](a, b N) float64 { return float64(a) / float64(b) }
