package clusterfile

import (
	"io"

	"ballast/cluster"
	"ballast/cluster/internal/idlist"
)

// WriteSnapshot writes every fact of a snapshot, so that ReadSnapshot gives it back whole.
func WriteSnapshot(w io.Writer, s *cluster.Snapshot) error {
	return write(w, &snapshotFile{
		Version: given(formatVersion), ClusterID: s.ClusterID, Flavor: s.Flavor, ServerVersion: s.Version,
		TakenAt: s.TakenAt.UTC(), SizedAt: s.SizedAt.UTC(),
		Controller: optional[cluster.BrokerID](s.Controller), ControllerUnknown: !s.Controller.Known && !s.ControllerAssumed,
		DefaultMinISR: optional[int](s.DefaultMinISR), RackAware: optional[bool](s.RackAware),
		ReportedUnderReplicated: optional[int](s.ReportedUnderReplicated),
		MovesUnknown:            s.MovesUnknown, Rules: s.Rules, Server: s.Server, Lacks: s.Lacks,
		DefaultLeaderRate: s.DefaultLeaderRate, DefaultFollowerRate: s.DefaultFollowerRate, DefaultDirRate: s.DefaultDirRate,
		Voters: entries(s.Voters, voterEntryOf), MetadataLog: s.MetadataLog, Restarting: s.Restarting, Gaps: entries(s.Gaps, gapEntryOf),
		Brokers: entries(s.Brokers, func(b *cluster.Broker) brokerEntry { return brokerEntryOf(s, b) }),
		Topics:  entries(s.Topics, topicEntryOf),
		Groups:  entries(s.Groups, groupEntryOf), GroupsAt: s.GroupsAt.UTC(),
	})
}

func entries[Model, Entry any](models []Model, entryOf func(*Model) Entry) []Entry {
	list := make([]Entry, len(models))
	for i := range models {
		list[i] = entryOf(&models[i])
	}
	return list
}

func voterEntryOf(v *cluster.Voter) voterEntry {
	return voterEntry{ID: given(brokerID(v.ID)), Alive: given(v.Alive)}
}

func gapEntryOf(g *cluster.Gap) gapEntry {
	entry := gapEntry{Denied: g.Denied, Reason: g.Reason}
	if g.Broker != cluster.NoBroker {
		entry.Broker = given(brokerID(g.Broker))
	}
	for _, d := range detailNames {
		if g.Detail&d.detail != 0 {
			entry.Details = append(entry.Details, d.name)
		}
	}
	return entry
}

func brokerEntryOf(s *cluster.Snapshot, b *cluster.Broker) brokerEntry {
	entry := brokerEntry{
		ID: given(brokerID(b.ID)), Host: b.Host, Port: b.Port, Rack: optional[string]{Value: b.Rack, Known: b.Rack != ""},
		Alive: given(b.Alive), DownSince: b.DownSince.UTC(), Membership: b.Membership,
		Cores: optional[int](b.Cores), Version: b.Version,
		DiskTotal: optional[int64](b.DiskTotal), DiskFree: optional[int64](b.DiskFree), OfflineDirs: b.OfflineDirs,
		Stored:     optional[storageEntry]{Value: storageEntry(b.Stored.Value), Known: b.Stored.Known},
		LeaderRate: b.LeaderRate, FollowerRate: b.FollowerRate, DirRate: b.DirRate,
		Unreachable: b.Unreachable, Demoted: b.Demoted, MinISR: optional[int](b.MinISR),
	}
	entry.Dirs = entries(s.DirsOf(b.ID), func(dir *cluster.LogDir) dirEntry { return dirEntryOf(dir, s.Strays) })
	return entry
}

func dirEntryOf(dir *cluster.LogDir, strays []cluster.Stray) dirEntry {
	entry := dirEntry{
		Path: dir.Path, Total: optional[int64](dir.Total), Free: optional[int64](dir.Free), Offline: dir.Offline,
		Cordoned: dir.Cordoned, CordonIgnored: dir.CordonIgnored,
		Stored: optional[storageEntry]{Value: storageEntry(dir.Stored.Value), Known: dir.Stored.Known},
	}
	for _, stray := range strays {
		if stray.Dir == dir.ID() {
			entry.Strays = append(entry.Strays, strayEntry{stray.Partition.Topic, stray.Partition.Partition, stray.Size})
		}
	}
	return entry
}

func topicEntryOf(t *cluster.Topic) topicEntry {
	entry := topicEntry{
		Name: t.Name, UID: t.UID, MinISR: optional[int](t.MinISR), MinISRSource: t.MinISRSource, Unclean: t.Unclean,
		LeaderThrottled: t.LeaderThrottled, FollowerThrottled: t.FollowerThrottled, Settings: t.Settings,
		Constraint: t.Constraint, Observers: t.Observers, Partitions: entries(t.Partitions, partitionEntryOf),
		Retention: retentionEntry{t.Retention.Policy, optional[int64](t.Retention.Millis), optional[int64](t.Retention.Bytes)},
	}
	if t.Internal || kafkaInternal(t.Name) {
		entry.Internal = given(t.Internal)
	}
	return entry
}

func partitionEntryOf(p *cluster.Partition) partitionEntry {
	entry := partitionEntry{
		ID: given(p.ID), Leader: given(p.Leader), Epoch: p.Epoch, Sync: syncNames[p.Sync],
		Replicas: idlist.Convert[brokerID](p.Replicas), ISR: idlist.Convert[brokerID](p.ISR), ELR: idlist.Convert[brokerID](p.ELR),
		OfflineReplicas: idlist.Convert[brokerID](p.OfflineReplicas), LeaderUnknown: p.LeaderUnknown,
		WriteRate: optional[int64](p.WriteRate), ReadRate: optional[int64](p.ReadRate),
		Size: optional[int64](p.Size), HighWatermark: optional[int64](p.HighWatermark), Logs: entries(p.Logs, logEntryOf),
	}
	if p.Move != nil {
		entry.Move = &moveEntry{idlist.Convert[brokerID](p.Move.Adding), idlist.Convert[brokerID](p.Move.Removing)}
	}
	return entry
}

func logEntryOf(l *cluster.Log) logEntry {
	return logEntry{Broker: given(brokerID(l.Broker)), Size: optional[int64](l.Size), End: optional[int64](l.End), Dir: l.Dir, Future: (*futureEntry)(l.Future)}
}
