package console

import (
	"slices"

	"ballast/cluster"
	"ballast/cluster/synthetic"
)

// jbod has two disks on each broker: one is nearly full, one is cordoned, and one has failed.
func jbod() *standIn {
	s := synthetic.AddTraffic(synthetic.AddDisks(sample(), 1, 0.6, 2, 1), 1)
	full := &s.DirsOf(2)[1]
	full.Free.Value, s.DirsOf(3)[0].Cordoned = full.Total.Value/20, true
	failed := &s.DirsOf(5)[1]
	for _, p := range s.Partitions() {
		if p.Log(5).Dir == failed.Path {
			p.ISR, p.OfflineReplicas = cluster.Without(p.ISR, 5), ids{5}
			p.Leader, p.Logs = p.ISR[0], slices.DeleteFunc(p.Logs, func(log cluster.Log) bool { return log.Broker == 5 })
		}
	}
	*failed, s.Broker(5).OfflineDirs = cluster.LogDir{Broker: 5, Path: failed.Path, Offline: true}, 1
	return showing(s)
}
