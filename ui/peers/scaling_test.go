package peers

import (
	"bufio"
	"bytes"
	"fmt"
	"os"
	"strings"
	"testing"

	"ballast/cluster/clusterfile"
	"ballast/cluster/clustertest"
	"ballast/cluster/synthetic"
)

// BenchmarkTenfold runs the same commands on twins of 20,000 and of 200,000 partitions, once, whatever b.N is.
func BenchmarkTenfold(b *testing.B) {
	binary := build(b)
	small, large := twin(b, binary, synthetic.Medium), twin(b, binary, synthetic.Large)
	for _, args := range [][]string{{"partitions", "--under-replicated"}, {"status"}, {"decommission", "17", "--dry-run"}} {
		costs := compare(b, 7, append([]string{binary, "-b", small}, args...), append([]string{binary, "-b", large}, args...))
		fmt.Printf("%s: %v at 20,000 partitions; %v at 200,000\n", strings.Join(args, " "), costs[0], costs[1])
		atMost(b, args[0]+"-time", over(costs[1].wall, costs[0].wall), 12)
		atMost(b, args[0]+"-memory", over(costs[1].peak, costs[0].peak), 12)
	}
}

// twin starts a headless twin of the shape, and returns its first address.
func twin(b *testing.B, binary string, shape synthetic.Shape) string {
	var snapshot bytes.Buffer
	if err := clusterfile.WriteSnapshot(&snapshot, shape.Build(1)); err != nil {
		b.Fatal(err)
	}
	path := b.TempDir() + "/snapshot.json"
	if err := os.WriteFile(path, snapshot.Bytes(), 0o600); err != nil {
		b.Fatal(err)
	}
	demo := clustertest.Command(b, binary, "demo", "--headless", "--port", "0", "--twin", path)
	stdout, err := demo.StdoutPipe()
	if err == nil {
		err = demo.Start()
	}
	if err != nil {
		b.Fatal(err)
	}
	b.Cleanup(func() {
		_ = demo.Process.Kill()
		_ = demo.Wait()
	})
	line, err := bufio.NewReader(stdout).ReadString('\n')
	addresses, ready := strings.CutPrefix(strings.TrimSpace(line), "bootstrap: ")
	if !ready {
		b.Fatalf("the twin printed %q: %v", line, err)
	}
	first, _, _ := strings.Cut(addresses, ",")
	return first
}
