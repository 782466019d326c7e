package kafka

import (
	"cmp"
	"slices"

	"ballast/cluster"
)

// addDisks takes the log directories of each broker that described them.
func (r *reading) addDisks(replies []reply[brokerFacts]) {
	for _, reply := range replies {
		if dirs := reply.value.dirs; len(dirs) > 0 {
			r.addDisk(r.snap.Broker(reply.broker), dirs)
		}
	}
}

// setLogDirs replaces what is known of one broker's directories.
func (r *reading) setLogDirs(id cluster.BrokerID, dirs logDirs) {
	all := slices.DeleteFunc(r.snap.LogDirs, func(dir cluster.LogDir) bool { return dir.Broker == id })
	for _, listed := range dirs {
		dir := cluster.LogDir{Broker: id, Path: cluster.Plain(listed.Dir), Offline: listed.ErrorCode != 0, Cordoned: listed.IsCordoned}
		if !dir.Offline && listed.TotalBytes > 0 {
			dir.Total, dir.Free = cluster.Known(listed.TotalBytes), cluster.Known(listed.UsableBytes)
		}
		all = append(all, dir)
	}
	slices.SortFunc(all, func(a, b cluster.LogDir) int {
		return cmp.Or(cmp.Compare(a.Broker, b.Broker), cmp.Compare(a.Path, b.Path))
	})
	r.snap.LogDirs = all
}

// addDisk adds up the broker's file systems. Directories that report the very same space are taken to share one.
func (r *reading) addDisk(b *cluster.Broker, dirs logDirs) {
	type space struct{ total, free int64 }
	var seen []space
	var sum space
	cordoned := len(dirs) > 0
	r.setLogDirs(b.ID, dirs)
	b.OfflineDirs = 0
	for _, dir := range dirs {
		if dir.ErrorCode != 0 {
			b.OfflineDirs++
			continue
		}
		cordoned = cordoned && dir.IsCordoned
		if own := (space{dir.TotalBytes, dir.UsableBytes}); own.total > 0 && !slices.Contains(seen, own) {
			seen = append(seen, own)
			sum.total, sum.free = sum.total+own.total, sum.free+own.free
		}
	}
	if b.OfflineDirs > 0 {
		b.Stored = cluster.Maybe[cluster.Storage]{} // a sum from before the failure no longer holds
	}
	if sum.total > 0 {
		b.DiskTotal, b.DiskFree = cluster.Known(sum.total), cluster.Known(sum.free)
	}
	if len(dirs) > b.OfflineDirs {
		r.setCordoned(b, cordoned)
	}
}

func (r *reading) setCordoned(b *cluster.Broker, cordoned bool) {
	b.Membership = cluster.Active
	// Older brokers store the setting and ignore it.
	if cordoned && r.snap.Can(cluster.Cordoning) {
		b.Membership = cluster.Cordoned
	}
}
