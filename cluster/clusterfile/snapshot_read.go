package clusterfile

import (
	"cmp"
	"io"
	"slices"

	"ballast/cluster"
	"ballast/cluster/internal/idlist"
)

// ReadSnapshot reads a snapshot file. The result is sorted, its text is safe to print, and every replica's broker is
// in Brokers: one that only replica lists name is dead, and otherwise unknown.
func ReadSnapshot(r io.Reader) (*cluster.Snapshot, error) {
	text, err := readText(r)
	if err != nil {
		return nil, err
	}
	var file snapshotFile
	if err := decode(text, &file, &file.Version); err != nil {
		return nil, notSnapshot(text, err)
	}
	if fault := file.check(); fault != nil {
		return nil, notSnapshot(text, fault.in(text))
	}
	return file.model(), nil
}

func (f *snapshotFile) model() *cluster.Snapshot {
	s := &cluster.Snapshot{
		ClusterID: cluster.Plain(f.ClusterID), Flavor: f.Flavor, Version: cluster.Plain(f.ServerVersion),
		TakenAt: f.TakenAt, SizedAt: f.SizedAt, Controller: f.Controller.maybe(),
		ControllerAssumed: !f.Controller.Known && !f.ControllerUnknown,
		DefaultMinISR:     f.DefaultMinISR.maybe(), RackAware: f.RackAware.maybe(),
		ReportedUnderReplicated: f.ReportedUnderReplicated.maybe(), MovesUnknown: f.MovesUnknown, Rules: f.Rules,
		Server:            plainServer(f.Server),
		DefaultLeaderRate: f.DefaultLeaderRate, DefaultFollowerRate: f.DefaultFollowerRate, DefaultDirRate: f.DefaultDirRate,
		Voters: models(f.Voters, (*voterEntry).model), MetadataLog: f.MetadataLog, Restarting: f.Restarting, Gaps: models(f.Gaps, (*gapEntry).model),
		Brokers: models(f.Brokers, (*brokerEntry).model), Topics: models(f.Topics, (*topicEntry).model),
		Groups: models(f.Groups, (*groupEntry).model), GroupsAt: f.GroupsAt,
	}
	for i := range s.MetadataLog.Replicas {
		s.MetadataLog.Replicas[i].Host = plain(s.MetadataLog.Replicas[i].Host)
	}
	if len(f.Lacks) > 0 {
		s.Lacks = cluster.Lacks{}
		for feature, reason := range f.Lacks {
			s.Lacks[plain(feature)] = plain(reason)
		}
	}
	for i := range f.Brokers {
		f.Brokers[i].addDirs(s, &s.Brokers[i])
	}
	slices.SortFunc(s.LogDirs, func(a, b cluster.LogDir) int {
		return cmp.Or(cmp.Compare(a.Broker, b.Broker), cmp.Compare(a.Path, b.Path))
	})
	s.Sort()
	addUnlisted(s)
	return s
}

func addUnlisted(s *cluster.Snapshot) {
	listed := make(map[cluster.BrokerID]bool, len(s.Brokers))
	for i := range s.Brokers {
		listed[s.Brokers[i].ID] = true
	}
	for _, p := range s.Partitions() {
		for _, id := range p.Replicas {
			if !listed[id] {
				listed[id] = true
				s.Brokers = append(s.Brokers, cluster.Broker{ID: id})
			}
		}
	}
	slices.SortFunc(s.Brokers, func(a, b cluster.Broker) int { return cmp.Compare(a.ID, b.ID) })
}

// models is entries, except that an empty list is nil, as it is in a snapshot of a live cluster.
func models[Entry, Model any](list []Entry, modelOf func(*Entry) Model) []Model {
	if len(list) == 0 {
		return nil
	}
	return entries(list, modelOf)
}

func plain[Text ~string](text Text) Text { return Text(cluster.Plain(string(text))) }

func plainServer(s cluster.Server) cluster.Server {
	plainAll := func(texts []string) []string { return models(texts, func(text *string) string { return plain(*text) }) }
	s.Faults, s.Protected = plainAll(s.Faults), plainAll(s.Protected)
	s.Balancer.Status, s.Balancer.Mode = plain(s.Balancer.Status), plain(s.Balancer.Mode)
	for i := range s.Disabled {
		s.Disabled[i].Topic = plain(s.Disabled[i].Topic)
	}
	for topic, racks := range s.LeaderRacks {
		s.LeaderRacks[topic] = plainAll(racks)
	}
	return s
}

func (e *voterEntry) model() cluster.Voter {
	return cluster.Voter{ID: cluster.BrokerID(e.ID.Value), Alive: e.Alive.Value}
}

func (e *gapEntry) model() cluster.Gap {
	gap := cluster.Gap{Broker: cluster.NoBroker, Denied: e.Denied, Reason: plain(e.Reason)}
	if e.Broker.Known {
		gap.Broker = cluster.BrokerID(e.Broker.Value)
	}
	for _, d := range detailNames {
		if slices.Contains(e.Details, d.name) {
			gap.Detail |= d.detail
		}
	}
	return gap
}

func (e *brokerEntry) model() cluster.Broker {
	return cluster.Broker{
		ID: cluster.BrokerID(e.ID.Value), Host: plain(e.Host), Port: e.Port, Rack: plain(e.Rack.Value),
		Alive: e.Alive.Value, DownSince: e.DownSince, Membership: e.Membership,
		Cores: e.Cores.maybe(), Version: plain(e.Version),
		DiskTotal: e.DiskTotal.maybe(), DiskFree: e.DiskFree.maybe(), OfflineDirs: e.OfflineDirs,
		Stored:     cluster.Maybe[cluster.Storage]{Value: cluster.Storage(e.Stored.Value), Known: e.Stored.Known},
		LeaderRate: e.LeaderRate, FollowerRate: e.FollowerRate, DirRate: e.DirRate,
		Unreachable: plain(e.Unreachable), Demoted: e.Demoted, MinISR: e.MinISR.maybe(),
	}
}

func (e *brokerEntry) addDirs(s *cluster.Snapshot, b *cluster.Broker) {
	failed := 0
	for _, dir := range e.Dirs {
		s.LogDirs = append(s.LogDirs, cluster.LogDir{
			Broker: b.ID, Path: plain(dir.Path), Total: dir.Total.maybe(), Free: dir.Free.maybe(), Offline: dir.Offline,
			Cordoned: dir.Cordoned, CordonIgnored: dir.CordonIgnored,
			Stored: cluster.Maybe[cluster.Storage]{Value: cluster.Storage(dir.Stored.Value), Known: dir.Stored.Known},
		})
		for _, stray := range dir.Strays {
			s.Strays = append(s.Strays, cluster.Stray{
				Dir:       cluster.DirID{Broker: b.ID, Path: plain(dir.Path)},
				Partition: cluster.PartitionID{Topic: plain(stray.Topic), Partition: stray.Partition}, Size: stray.Size,
			})
		}
		if dir.Offline {
			failed++
		}
	}
	b.OfflineDirs = max(b.OfflineDirs, failed)
	if !b.DiskTotal.Known && !b.DiskFree.Known {
		b.DiskTotal, b.DiskFree = cluster.Capacity(s.LogDirs[len(s.LogDirs)-len(e.Dirs):])
	}
}

func (e *topicEntry) model() cluster.Topic {
	return cluster.Topic{
		Name: plain(e.Name), UID: plain(e.UID), Internal: e.Internal.maybe().Or(kafkaInternal(e.Name)),
		MinISR: e.MinISR.maybe(), MinISRSource: plain(e.MinISRSource), Unclean: e.Unclean,
		LeaderThrottled: plain(e.LeaderThrottled), FollowerThrottled: plain(e.FollowerThrottled),
		Constraint: plain(e.Constraint), Observers: e.Observers,
		Retention: cluster.Retention{Policy: plain(e.Retention.Policy), Millis: e.Retention.Millis.maybe(), Bytes: e.Retention.Bytes.maybe()},
		Settings:  models(e.Settings, plainSetting), Partitions: models(e.Partitions, (*partitionEntry).model),
	}
}

func plainSetting(s *cluster.Setting) cluster.Setting {
	return cluster.Setting{Name: plain(s.Name), Value: plain(s.Value), Source: plain(s.Source)}
}

func (e *partitionEntry) model() cluster.Partition {
	ids := idlist.Convert[cluster.BrokerID, brokerID]
	p := cluster.Partition{
		ID: e.ID.Value, Leader: e.Leader.Value, Epoch: e.Epoch, Sync: cluster.Sync(slices.Index(syncNames, e.Sync)),
		Replicas: ids(e.Replicas), ISR: ids(e.ISR), ELR: ids(e.ELR),
		OfflineReplicas: ids(e.OfflineReplicas), LeaderUnknown: e.LeaderUnknown, WriteRate: e.WriteRate.maybe(), ReadRate: e.ReadRate.maybe(),
		Size: e.Size.maybe(), HighWatermark: e.HighWatermark.maybe(), Logs: models(e.Logs, (*logEntry).model),
	}
	if e.Move != nil {
		p.Move = &cluster.Move{Adding: ids(e.Move.Adding), Removing: ids(e.Move.Removing)}
	}
	return p
}

func (e *logEntry) model() cluster.Log {
	log := cluster.Log{Broker: cluster.BrokerID(e.Broker.Value), Size: e.Size.maybe(), End: e.End.maybe(), Dir: plain(e.Dir)}
	if e.Future != nil {
		log.Future = &cluster.Future{Dir: plain(e.Future.Dir), Size: e.Future.Size}
	}
	return log
}
