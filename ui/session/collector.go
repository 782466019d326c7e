package session

import (
	"os"
	"runtime/debug"
	"sync"

	"ballast/cluster"
)

// Polling keeps two snapshots in memory, and by default Go lets the heap grow to twice what is kept. For a large cluster
// that is hundreds of megabytes, so there it may grow by only largeHeapGrowth. Unlike a memory limit, a percentage
// cannot make the collector thrash on a cluster that is larger still.
const (
	largeCluster    = 50_000 // partitions
	largeHeapGrowth = 40     // percent, as in GOGC
)

var tightenCollector = sync.OnceFunc(func() { debug.SetGCPercent(largeHeapGrowth) })

// fitCollector tunes the whole process's collector once a large cluster is polled.
func fitCollector(polled *cluster.Snapshot) {
	if wantsTighterCollector(polled.PartitionCount(), os.Getenv) {
		tightenCollector()
	}
}

// wantsTighterCollector leaves the collector to a user who has tuned it.
func wantsTighterCollector(partitions int, getenv func(string) string) bool {
	return partitions >= largeCluster && getenv("GOGC") == "" && getenv("GOMEMLIMIT") == ""
}
