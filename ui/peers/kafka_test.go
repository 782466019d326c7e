package peers

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"ballast/cluster"
	"ballast/cluster/clustertest"
)

const topics, partitionsEach = 500, 10

// BenchmarkPeers runs everything once, on one cluster, whatever b.N is.
func BenchmarkPeers(b *testing.B) {
	clustertest.RequireReal(b)
	binary := build(b)
	c := clustertest.New(b, clustertest.Options{Brokers: 6})
	names := seed(b, c)
	ballast := func(args ...string) []string { return append([]string{binary, "-b", c.BootstrapFlag()}, args...) }
	tuned := func(tool clustertest.JavaTool, args ...string) []string {
		return clustertest.ToolCommand(b, tool, c.BootstrapFlag(), args...).Args
	}
	for _, name := range names { // 500 past jobs, whose journals every later command finds
		command := ballast("topics", "set", name, "--min-isr", "2", "--yes")
		if output, err := clustertest.Output(clustertest.Command(b, command[0], command[1:]...)); err != nil {
			b.Fatal(err, output)
		}
	}
	list := ballast("partitions", "--under-replicated")

	costs := compare(b, 51, list, []string{"kcat", "-L", "-b", c.BootstrapFlag()})
	fmt.Printf("partitions --under-replicated: %v\nkcat -L: %v\n", costs[0], costs[1])
	atMost(b, "time/kcat", over(costs[0].wall, costs[1].wall), 1.5)

	describe := tuned(clustertest.TopicsTool, "--describe", "--under-replicated-partitions")
	costs = compare(b, 7, list, asShipped(describe), describe)
	fmt.Printf("partitions --under-replicated: %v\nkafka-topics --describe --under-replicated-partitions: %v; tuned: %v\n", costs[0], costs[1], costs[2])
	atLeast(b, "topics-tool/time", over(costs[1].wall, costs[0].wall), 25)
	atMost(b, "memory/topics-tool", over(costs[0].peak, costs[1].peak), 0.25)
	atLeast(b, "tuned-topics-tool/time", over(costs[2].wall, costs[0].wall), 25)
	atMost(b, "memory/tuned-topics-tool", over(costs[0].peak, costs[2].peak), 0.25)

	generate := tuned(clustertest.ReassignTool, "--generate", "--broker-list", "1,2,3,4,5", "--topics-to-move-json-file", topicsFile(b, names))
	costs = compare(b, 7, ballast("decommission", "6", "--dry-run", "-o", "reassignment"), asShipped(generate), generate)
	// The tool prints the present assignment and then its proposal, each on a line of its own.
	documents := slices.DeleteFunc(strings.Split(costs[1].output, "\n"), func(line string) bool { return !strings.HasPrefix(line, "{") })
	if len(documents) != 2 {
		b.Fatalf("unexpected output of --generate: %.300s", costs[1].output)
	}
	fmt.Printf("decommission --dry-run: %v, copies %d replicas\nkafka-reassign-partitions --generate: %v, copies %d replicas; tuned: %v\n",
		costs[0], copies(b, documents[0], costs[0].output), costs[1], copies(b, documents[0], documents[1]), costs[2])
	atLeast(b, "generate/time", over(costs[1].wall, costs[0].wall), 8)
	atLeast(b, "tuned-generate/time", over(costs[2].wall, costs[0].wall), 8)
}

// asShipped swaps the test harness's JVM flags, which are tuned for a quick start and little memory, for the heap and
// collector that Kafka's own scripts give its tools.
func asShipped(tuned []string) []string {
	shipped := []string{"-Xmx256M", "-server", "-XX:+UseG1GC", "-XX:MaxGCPauseMillis=20", "-XX:InitiatingHeapOccupancyPercent=35"}
	rest := slices.DeleteFunc(slices.Clone(tuned[1:]), func(arg string) bool { return strings.HasPrefix(arg, "-X") })
	return slices.Concat(tuned[:1], shipped, rest)
}

func seed(b *testing.B, c *clustertest.Cluster) []string {
	var names []string
	for i := range topics {
		names = append(names, fmt.Sprintf("topic-%03d", i))
	}
	for batch := range slices.Chunk(names, 50) {
		created, err := c.Admin(b).CreateTopics(b.Context(), partitionsEach, 3, nil, batch...)
		if err != nil || created.Error() != nil {
			b.Fatal(err, created.Error())
		}
		c.WaitInSync(b, batch...)
	}
	return names
}

func topicsFile(b *testing.B, names []string) string {
	var entries []map[string]string
	for _, name := range names {
		entries = append(entries, map[string]string{"topic": name})
	}
	data, err := json.Marshal(map[string]any{"version": 1, "topics": entries})
	if err != nil {
		b.Fatal(err)
	}
	path := filepath.Join(b.TempDir(), "topics.json")
	if err := os.WriteFile(path, data, 0o600); err != nil {
		b.Fatal(err)
	}
	return path
}

// copies counts the replicas that a plan puts on a broker which lacks them now.
func copies(b *testing.B, present, plan string) int {
	read := func(document string) []cluster.Assignment {
		var file struct{ Partitions []cluster.Assignment }
		if err := json.Unmarshal([]byte(document), &file); err != nil {
			b.Fatal(err)
		}
		return file.Partitions
	}
	held := map[cluster.PartitionID][]cluster.BrokerID{}
	for _, a := range read(present) {
		held[a.PartitionID] = a.Replicas
	}
	count := 0
	for _, a := range read(plan) {
		count += len(cluster.Without(a.Replicas, held[a.PartitionID]...))
	}
	return count
}
