package actions

import (
	"fmt"
	"slices"

	"ballast/actions/placement"
	"ballast/cluster"
	"ballast/cluster/units"
)

// weighFullestDisk qualifies the disk concern, which adds each broker's disks up and so holds only if they fill alike.
// It warns if the fullest is past the limit, or would overflow once its broker carries a share of the target.
func (w workload) weighFullestDisk(c *Concern, s *cluster.Snapshot, brokers []*cluster.Broker, target int) {
	const uneven = 0.05
	if !s.HasJBOD() {
		return
	}
	var fullest cluster.Disk
	var mean float64
	for _, d := range s.Disks() {
		b := s.Broker(d.Broker)
		whole := b.DiskShare(cluster.Load{})
		if share := d.Share().Value; whole.Known && share > whole.Value+uneven && share > fullest.Share().Value && slices.Contains(brokers, b) {
			fullest, mean = d, whole.Value
		}
	}
	share := fullest.Share()
	if !share.Known {
		return
	}
	c.Detail += fmt.Sprintf(" That assumes evenly filled disks, but %s is at %s while its broker as a whole is at %s: rebalance the disks first.",
		fullest.ID(), units.Percent(share.Value), units.Percent(mean))
	growth := (float64(w.held.Value) + w.written(w.Retention.Value)) / float64(max(1, w.held.Value)) * float64(len(brokers)) / float64(max(1, target))
	if share.Value >= placement.DefaultDiskLimit || share.Value*growth > 1 {
		c.Verdict = Warn
	}
}
