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
	"ballast/cluster/clusterfile"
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
	tool := func(tool clustertest.JavaTool, args ...string) []string {
		return clustertest.ToolCommand(b, tool, c.BootstrapFlag(), args...).Args
	}
	list := ballast("partitions", "--under-replicated")

	costs := compare(b, 51, list, []string{"kcat", "-L", "-b", c.BootstrapFlag()})
	fmt.Printf("partitions --under-replicated: %v\nkcat -L: %v\n", costs[0], costs[1])
	atMost(b, "time/kcat", over(costs[0].wall, costs[1].wall), 1.5)

	costs = compare(b, 7, list, tool(clustertest.TopicsTool, "--describe", "--under-replicated-partitions"))
	fmt.Printf("partitions --under-replicated: %v\nkafka-topics --describe --under-replicated-partitions: %v\n", costs[0], costs[1])
	atLeast(b, "topics-tool/time", over(costs[1].wall, costs[0].wall), 25)
	atMost(b, "memory/topics-tool", over(costs[0].peak, costs[1].peak), 0.25)

	costs = compare(b, 7,
		ballast("decommission", "6", "--dry-run", "-o", "reassignment"),
		tool(clustertest.ReassignTool, "--generate", "--broker-list", "1,2,3,4,5", "--topics-to-move-json-file", topicsFile(b, names)))
	// The tool prints the present assignment and then its proposal, each on a line of its own.
	documents := slices.DeleteFunc(strings.Split(costs[1].output, "\n"), func(line string) bool { return !strings.HasPrefix(line, "{") })
	if len(documents) != 2 {
		b.Fatalf("unexpected output of --generate: %.300s", costs[1].output)
	}
	fmt.Printf("decommission --dry-run: %v, copies %d replicas\nkafka-reassign-partitions --generate: %v, copies %d replicas\n",
		costs[0], copies(b, documents[0], costs[0].output), costs[1], copies(b, documents[0], documents[1]))
	atLeast(b, "generate/time", over(costs[1].wall, costs[0].wall), 8)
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
		assignments, err := clusterfile.ReadReassignment(strings.NewReader(document))
		if err != nil {
			b.Fatal(err)
		}
		return assignments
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
