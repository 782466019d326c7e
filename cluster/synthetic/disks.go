package synthetic

import (
	"fmt"
	"math/rand/v2"

	"ballast/cluster"
)

// AddDisks gives each broker log directories whose sizes are in these proportions. As in Kafka they hold about the
// same number of replicas, whatever their sizes. The fullest of each broker ends at the given share.
func AddDisks(s *cluster.Snapshot, seed uint64, fullest float64, proportions ...float64) *cluster.Snapshot {
	random := rand.New(rand.NewPCG(seed, 2))
	s.LogDirs = nil
	for i := range s.Brokers {
		for n := range proportions {
			s.LogDirs = append(s.LogDirs, cluster.LogDir{Broker: s.Brokers[i].ID, Path: fmt.Sprintf("/data/%02d", n), Stored: cluster.Known(cluster.Storage{})})
		}
	}
	for _, p := range s.Partitions() {
		p.Logs = make([]cluster.Log, len(p.Replicas))
		for i, id := range p.Replicas {
			dir := &s.DirsOf(id)[random.IntN(len(proportions))]
			dir.Stored.Value.Replicas++
			dir.Stored.Value.Bytes += p.Size.Value
			p.Logs[i] = cluster.Log{Broker: id, Size: p.Size, Dir: dir.Path}
		}
	}
	for i := range s.Brokers {
		b, unit := &s.Brokers[i], 1.0
		dirs := s.DirsOf(b.ID)
		for n := range dirs {
			unit = max(unit, float64(dirs[n].Stored.Value.Bytes)/fullest/proportions[n])
		}
		for n := range dirs {
			total := int64(unit*proportions[n]) + 1
			dirs[n].Total, dirs[n].Free = cluster.Known(total), cluster.Known(total-dirs[n].Stored.Value.Bytes)
		}
		b.DiskTotal, b.DiskFree = cluster.Capacity(dirs)
	}
	return s
}
