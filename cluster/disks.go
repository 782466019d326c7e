package cluster

import (
	"cmp"
	"slices"
	"sort"
	"time"
)

// DirID names a log directory.
type DirID struct {
	Broker BrokerID `json:"broker"`
	Path   string   `json:"path"`
}

// String is the form that commands accept: "3:/data/b".
func (id DirID) String() string { return id.Broker.String() + ":" + id.Path }

// ID names the directory.
func (d *LogDir) ID() DirID { return DirID{d.Broker, d.Path} }

// Open reports whether the directory takes new replicas.
func (d *LogDir) Open() bool { return !d.Offline && !d.Cordoned }

// State is "ok", "cordoned", "cordon ignored" or "failed".
func (d *LogDir) State() string {
	switch {
	case d.Offline:
		return "failed"
	case d.Cordoned && d.CordonIgnored:
		return "cordon ignored"
	case d.Cordoned:
		return "cordoned"
	}
	return "ok"
}

// Future is a second copy of a replica, on its way to another of the broker's directories.
type Future struct {
	Dir  string
	Size int64
}

// Stray is a log that a broker keeps for a partition which does not exist, or is not assigned to it. Logs look so for
// a moment whenever replicas come and go.
type Stray struct {
	Dir       DirID
	Partition PartitionID
	Size      int64
}

// DirsOf returns a broker's log directories, as far as they are known.
func (s *Snapshot) DirsOf(id BrokerID) []LogDir {
	first, end := s.dirRange(id)
	return s.LogDirs[first:end:end]
}

func (s *Snapshot) dirRange(id BrokerID) (first, end int) {
	first = sort.Search(len(s.LogDirs), func(i int) bool { return s.LogDirs[i].Broker >= id })
	for end = first; end < len(s.LogDirs) && s.LogDirs[end].Broker == id; {
		end++
	}
	return first, end
}

// Dir returns a log directory, or nil.
func (s *Snapshot) Dir(id DirID) *LogDir {
	dirs := s.DirsOf(id.Broker)
	if i := slices.IndexFunc(dirs, func(d LogDir) bool { return d.Path == id.Path }); i >= 0 {
		return &dirs[i]
	}
	return nil
}

// HasJBOD reports whether any broker is known to have several log directories.
func (s *Snapshot) HasJBOD() bool {
	for i := 1; i < len(s.LogDirs); i++ {
		if s.LogDirs[i].Broker == s.LogDirs[i-1].Broker {
			return true
		}
	}
	return false
}

// DirOf is the path of the directory that holds a broker's replica, or "" if that is unknown.
func (s *Snapshot) DirOf(p *Partition, id BrokerID) string {
	if dirs := s.DirsOf(id); len(dirs) == 1 && p.Has(id) {
		return dirs[0].Path
	}
	return p.Log(id).Dir
}

// OnFailedDisk reports a replica of a running broker that is lost with its log directory. A snapshot that does not
// list offline replicas shows only that it is out of sync.
func (s *Snapshot) OnFailedDisk(p *Partition, id BrokerID) bool {
	b := s.Broker(id)
	if b == nil || !b.Alive || !p.Has(id) {
		return false
	}
	return slices.Contains(p.OfflineReplicas, id) || b.OfflineDirs > 0 && !p.InSync(id) && !p.Log(id).Size.Known
}

// LostOn lists the partitions whose replica on a running broker is lost with a directory. Kafka does not say with
// which, if several have failed.
func (s *Snapshot) LostOn(id BrokerID) []PartitionID {
	var lost []PartitionID
	for t, p := range s.Partitions() {
		if slices.Contains(p.OfflineReplicas, id) && s.Alive(id) {
			lost = append(lost, t.IDOf(p))
		}
	}
	return lost
}

// Disk is a log directory with what it holds.
type Disk struct {
	LogDir
	// Replicas and Bytes count the logs in it. For one that has failed, Replicas is those that its broker has lost.
	Replicas Maybe[int]
	Bytes    Maybe[int64]
	// Used is the file system's own figure if there is one, and else Bytes.
	Used Maybe[int64]
	// Arriving is what open moves have yet to copy into it.
	Arriving int64
	// WriteRate is the bytes a second that producers add to its file system, before retention takes any away.
	WriteRate Maybe[int64]
	// Volume is the same for those directories of a broker that may share a file system.
	Volume int
}

// Share is the used part of the disk, from 0 to 1.
func (d *Disk) Share() Maybe[float64] {
	if !d.Used.Known || d.Total.Value <= 0 {
		return Maybe[float64]{}
	}
	return Known(float64(d.Used.Value) / float64(d.Total.Value))
}

// FullIn is how soon today's writes would fill the disk if retention freed nothing. It is unknown for one that
// nothing is written to.
func (d *Disk) FullIn() Maybe[time.Duration] {
	const century = 100 * 365 * 24 * time.Hour
	if !d.Share().Known || d.WriteRate.Value <= 0 {
		return Maybe[time.Duration]{}
	}
	seconds := float64(max(0, d.Total.Value-d.Used.Value)) / float64(d.WriteRate.Value)
	return Known(time.Duration(min(seconds, century.Seconds()) * float64(time.Second)))
}

// MayShareWith lists the paths of those other disks that may be the same file system.
func (d *Disk) MayShareWith(disks []Disk) (paths []string) {
	for i := range disks {
		if other := &disks[i]; other.Broker == d.Broker && other.Volume == d.Volume && other.Path != d.Path {
			paths = append(paths, other.Path)
		}
	}
	return paths
}

// Disks adds up what each log directory holds. They are in the order of LogDirs.
func (s *Snapshot) Disks() []Disk {
	disks := make([]Disk, len(s.LogDirs))
	byBroker := make(map[BrokerID][]Disk, len(s.Brokers))
	for i, dir := range s.LogDirs {
		disks[i] = Disk{LogDir: dir, Replicas: Known(0), Bytes: Known[int64](0)}
		byBroker[dir.Broker] = disks[i-len(byBroker[dir.Broker]) : i+1]
	}
	for _, p := range s.Partitions() {
		for _, id := range p.Replicas {
			if own := byBroker[id]; own != nil {
				s.countReplica(own, p, id)
			}
		}
	}
	for _, own := range byBroker {
		settleDisks(own)
	}
	return disks
}

func (s *Snapshot) countReplica(disks []Disk, p *Partition, id BrokerID) {
	log := p.Log(id)
	missing := max(0, p.Size.Value-log.Size.Value)
	placed := len(disks) == 1 || log.Dir != ""
	lost := !placed && s.OnFailedDisk(p, id)
	for i := range disks {
		d := &disks[i]
		switch {
		case lost && d.Offline:
			d.Replicas.Value++
		case lost || d.Offline:
		case !placed && p.Adding(id): // it has no log yet, and may get it in any of them
			d.Arriving += missing
		case !placed:
			d.Replicas.Known, d.Bytes.Known = false, false
		case len(disks) == 1 || d.Path == log.Dir:
			d.Replicas.Value++
			d.Bytes.Value += log.Size.Or(p.Size.Value)
			d.Bytes.Known = d.Bytes.Known && (log.Size.Known || p.Size.Known)
			d.WriteRate = Maybe[int64]{d.WriteRate.Value + p.WriteRate.Value, d.WriteRate.Known || p.WriteRate.Known}
			if p.Adding(id) {
				d.Arriving += missing
			}
		case log.Future != nil && log.Future.Dir == d.Path:
			d.Bytes.Value += log.Future.Size
			d.Arriving += max(0, log.Size.Value-log.Future.Size)
		}
	}
}

// settleDisks prefers the broker's own count, which no permission filters, and finds the shared file systems.
func settleDisks(disks []Disk) {
	dirs := make([]LogDir, len(disks))
	for i := range disks {
		d := &disks[i]
		switch {
		case d.Offline:
			d.Bytes = Maybe[int64]{}
		case d.Stored.Known:
			d.Replicas, d.Bytes = Known(d.Stored.Value.Replicas), Known(d.Stored.Value.Bytes)
		case !d.Replicas.Known:
			d.Replicas, d.Bytes = Maybe[int]{}, Maybe[int64]{}
		case !d.Bytes.Known:
			d.Bytes = Maybe[int64]{}
		}
		if d.Used = d.Bytes; d.Total.Known && d.Free.Known {
			d.Used = Known(max(0, d.Total.Value-d.Free.Value))
		}
		dirs[i] = d.LogDir
		dirs[i].Stored.Value.Bytes = d.Bytes.Value
	}
	rates := make([]Maybe[int64], len(disks))
	for i, volume := range volumes(dirs) {
		disks[i].Volume = volume
		rates[volume] = Maybe[int64]{rates[volume].Value + disks[i].WriteRate.Value, rates[volume].Known || disks[i].WriteRate.Known}
	}
	for i := range disks {
		disks[i].WriteRate = rates[disks[i].Volume]
	}
}

// volumes gives each of one broker's directories the index of the first that may share its file system.
func volumes(dirs []LogDir) []int {
	volume, held := make([]int, len(dirs)), make([]int64, len(dirs))
	for i := range dirs {
		volume[i] = i
		for first := range i {
			if volume[first] == first && mayShare(&dirs[first], &dirs[i], held[first]) {
				volume[i] = first
				break
			}
		}
		held[volume[i]] += dirs[i].Stored.Value.Bytes
	}
	return volume
}

// mayShare reports whether two directories could be on one file system, which Kafka does not tell. It measures them a
// moment apart, so under writes their free space differs a little even then. held is the bytes of the logs on a's.
func mayShare(a, b *LogDir, held int64) bool {
	if a.Total.Value <= 0 || b.Total.Value <= 0 || !a.Free.Known || !b.Free.Known {
		return false
	}
	apart := max(a.Free.Value-b.Free.Value, b.Free.Value-a.Free.Value)
	if a.Total != b.Total { // the data sets of one pool differ in size, and have the same free space
		return apart <= min(a.Free.Value, b.Free.Value)/10_000 && a.Free.Value > 0
	}
	drift := a.Total.Value / 100
	used := a.Total.Value - min(a.Free.Value, b.Free.Value)
	return apart <= drift && held+b.Stored.Value.Bytes <= used+drift
}

// Capacity adds up the working file systems under one broker's directories. Those that may be one count once.
func Capacity(dirs []LogDir) (total, free Maybe[int64]) {
	free.Known = true
	for i, volume := range volumes(dirs) {
		if d := &dirs[i]; volume == i && d.Total.Value > 0 && !d.Offline {
			total, free = Known(total.Value+d.Total.Value), Maybe[int64]{free.Value + d.Free.Value, free.Known && d.Free.Known}
		}
	}
	if !total.Known || !free.Known {
		free = Maybe[int64]{}
	}
	return total, free
}

// fullestDisks is the share of the fullest disk of each broker that has several.
func (s *Snapshot) fullestDisks() map[BrokerID]Maybe[float64] {
	if !s.HasJBOD() {
		return nil
	}
	measured := !slices.ContainsFunc(s.LogDirs, func(d LogDir) bool { return d.Total.Known && !d.Free.Known })
	disks := make([]Disk, len(s.LogDirs))
	for i, d := range s.LogDirs {
		disks[i] = Disk{LogDir: d, Used: Maybe[int64]{d.Total.Value - d.Free.Value, d.Free.Known}}
	}
	if !measured {
		disks = s.Disks()
	}
	fullest := map[BrokerID]Maybe[float64]{}
	for i := range disks {
		if d, share := &disks[i], disks[i].Share(); share.Known && len(s.DirsOf(d.Broker)) > 1 {
			fullest[d.Broker] = Known(max(fullest[d.Broker].Value, share.Value))
		}
	}
	return fullest
}

// TopicShare is one topic's part of a disk.
type TopicShare struct {
	Topic     string
	Replicas  int
	Bytes     int64
	WriteRate Maybe[int64]
}

// Contents lists the topics in each of these log directories, the largest first.
func (s *Snapshot) Contents(disks []Disk) map[DirID][]TopicShare {
	contents, brokers := make(map[DirID][]TopicShare, len(disks)), map[BrokerID]bool{}
	for i := range disks {
		contents[disks[i].ID()], brokers[disks[i].Broker] = nil, true
	}
	for t, p := range s.Partitions() {
		for _, id := range p.Replicas {
			if !brokers[id] {
				continue
			}
			dir := DirID{id, s.DirOf(p, id)}
			topics, wanted := contents[dir]
			if !wanted {
				continue
			}
			if len(topics) == 0 || topics[len(topics)-1].Topic != t.Name {
				topics = append(topics, TopicShare{Topic: t.Name})
				contents[dir] = topics
			}
			share := &topics[len(topics)-1]
			share.Replicas++
			share.Bytes += p.Log(id).Size.Or(p.Size.Value)
			share.WriteRate = Maybe[int64]{share.WriteRate.Value + p.WriteRate.Value, share.WriteRate.Known || p.WriteRate.Known}
		}
	}
	for _, topics := range contents {
		slices.SortStableFunc(topics, func(a, b TopicShare) int { return cmp.Compare(b.Bytes, a.Bytes) })
	}
	return contents
}

// ChangingDisks reports a partition of which some broker is moving its replica to another directory. Kafka lists no
// reassignment for that.
func (p *Partition) ChangingDisks() bool {
	return slices.ContainsFunc(p.Logs, func(log Log) bool { return log.Future != nil })
}
