package metrics

import "ballast/cluster"

var (
	dirFailed   = describe("log_dir_failed", "1 if the log directory has failed.", "broker", "path")
	dirCordoned = describe("log_dir_cordoned", "1 if the log directory takes no new replicas.", "broker", "path")
	dirUsed     = describe("log_dir_used_ratio", "The used part of the file system under the log directory.", "broker", "path")
	dirSize     = describe("log_dir_size_bytes", "The size of that file system. Directories may share one, so do not add them up.", "broker", "path")
	dirLogs     = describe("log_dir_log_bytes", "Bytes of the logs in the directory.", "broker", "path")
	lost        = describe("broker_lost_replicas", "Replicas that a running broker has lost with failed log directories.", "broker")
)

func (s scrape) disks(snapshot *cluster.Snapshot) {
	lostOn := map[cluster.BrokerID]int{}
	for _, d := range snapshot.Disks() {
		id := d.Broker.String()
		s.gauge(dirFailed, oneIf(d.Offline), id, d.Path)
		if d.Offline {
			lostOn[d.Broker] = d.Replicas.Value
			continue
		}
		if _, counted := lostOn[d.Broker]; !counted {
			lostOn[d.Broker] = 0
		}
		s.gauge(dirCordoned, oneIf(d.Cordoned && !d.CordonIgnored), id, d.Path)
		ifKnown(s, dirUsed, d.Share(), id, d.Path)
		ifKnown(s, dirSize, d.Total, id, d.Path)
		ifKnown(s, dirLogs, d.Bytes, id, d.Path)
	}
	for id, count := range lostOn {
		s.gauge(lost, float64(count), id.String())
	}
}
