//go:build linux

package peers

import (
	"fmt"
	"strings"
	"testing"

	"ballast/cluster/clustertest"
	"ballast/cluster/synthetic"
)

// BenchmarkTenfold runs the same commands on twins of 20,000 and of 200,000 partitions, once, whatever b.N is.
func BenchmarkTenfold(b *testing.B) {
	binary := build(b)
	small, large := clustertest.Twin(b, binary, synthetic.Medium.Build(1)), clustertest.Twin(b, binary, synthetic.Large.Build(1))
	for _, args := range [][]string{{"partitions", "--under-replicated"}, {"status"}, {"decommission", "17", "--dry-run"}} {
		costs := compare(b, 7, append([]string{binary, "-b", small}, args...), append([]string{binary, "-b", large}, args...))
		fmt.Printf("%s: %v at 20,000 partitions; %v at 200,000\n", strings.Join(args, " "), costs[0], costs[1])
		atMost(b, args[0]+"-time", over(costs[1].wall, costs[0].wall), 12)
		atMost(b, args[0]+"-memory", over(costs[1].peak, costs[0].peak), 12)
	}
}
