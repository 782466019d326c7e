package demo

import (
	"errors"
	"slices"

	"ballast/actions"
	"ballast/broker"
	"ballast/cluster"
)

// shopDirs gives each broker two disks. Kafka counts logs and not bytes, so the smaller one fills first.
func shopDirs(nodes []broker.Node) map[int32][]broker.Dir {
	dirs := make(map[int32][]broker.Dir, len(nodes))
	for _, n := range nodes {
		dirs[n.ID] = []broker.Dir{{Path: "/data/a", Size: 38 << 20}, {Path: "/data/b", Size: 26 << 20}}
	}
	return dirs
}

const (
	dirOperand = "ID:PATH"
	// nearlyFull is past every limit of ballast's, and leaves the producer some room.
	nearlyFull = 0.92
)

func onDir(do func(c *broker.Cluster, id int32, path string) error) cause {
	return func(c *Cluster, operand string) error {
		dir, err := actions.ParseDir(operand)
		if err != nil {
			return err
		}
		return do(c.brokers, int32(dir.Broker), dir.Path)
	}
}

func fillTo(share float64) cause {
	return onDir(func(c *broker.Cluster, id int32, path string) error { return c.FillDir(id, path, share) })
}

// twinPaths names the directory of each of a partition's replicas, or "" where it is unknown.
func twinPaths(s *cluster.Snapshot, p *cluster.Partition) []string {
	if !s.HasJBOD() {
		return nil
	}
	paths := make([]string, len(p.Origin()))
	for i, id := range p.Origin() {
		if paths[i] = s.DirOf(p, id); s.OnFailedDisk(p, id) && len(s.FailedDirs(id)) > 0 {
			paths[i] = s.FailedDirs(id)[0]
		}
		if s.Dir(cluster.DirID{Broker: id, Path: paths[i]}) == nil {
			paths[i] = ""
		}
	}
	return paths
}

// twinDirs scales each log directory as the data is scaled. In a twin each has a disk of its own, so those that may
// share a file system split what their logs leave of it.
func twinDirs(s *cluster.Snapshot, config *broker.Config, divisor int64) map[int32][]broker.Dir {
	held := map[cluster.DirID]int64{}
	for _, t := range config.Topics {
		for _, p := range t.Partitions {
			for i, path := range p.Dirs {
				held[cluster.DirID{Broker: cluster.BrokerID(p.Replicas[i]), Path: path}] += p.Bytes
			}
		}
	}
	dirs, disks := map[int32][]broker.Dir{}, s.Disks()
	for _, d := range disks {
		size := config.Nodes[slices.IndexFunc(config.Nodes, func(n broker.Node) bool { return n.ID == int32(d.Broker) })].Disk
		if d.Total.Known && len(s.DirsOf(d.Broker)) > 1 {
			spare, sharing := d.Total.Value/divisor-held[d.ID()], d.MayShareWith(disks)
			for _, path := range sharing {
				spare -= held[cluster.DirID{Broker: d.Broker, Path: path}]
			}
			size = held[d.ID()] + max(1, spare/int64(1+len(sharing)))
		}
		dirs[int32(d.Broker)] = append(dirs[int32(d.Broker)], broker.Dir{Path: d.Path, Size: size})
	}
	return dirs
}

// mirrorDirs fills, cordons and fails the directories of a running twin as those of its original are.
func mirrorDirs(c *broker.Cluster, s *cluster.Snapshot) (err error) {
	disks := s.Disks()
	for _, d := range disks {
		id := int32(d.Broker)
		switch {
		case len(s.FailedDirs(d.Broker)) == len(s.DirsOf(d.Broker)) || len(s.DirsOf(d.Broker)) < 2:
			continue
		case d.Offline:
			err = errors.Join(err, c.FailDir(id, d.Path))
		case d.Cordoned:
			err = errors.Join(err, c.CordonDir(id, d.Path))
		}
		if d.Free.Known && d.Share().Known && len(d.MayShareWith(disks)) == 0 {
			err = errors.Join(err, c.FillDir(id, d.Path, d.Share().Value))
		}
	}
	return err
}
