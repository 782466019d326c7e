// Package diskroom books room for copies in the log directories of brokers that have several. Space that a move frees
// is never counted: it comes only when that move has ended and Kafka has deleted the files.
package diskroom

import (
	"cmp"
	"math"

	"ballast/cluster"
)

// Unlimited is the room on a disk of unknown size. Sums of bookings cannot overflow it.
const Unlimited = math.MaxInt64 / 2

// Need is the room that a copy of a partition takes: its size, and what is written to it while it is copied at this
// many bytes a second.
func Need(p *cluster.Partition, size, copyRate int64) int64 {
	if copyRate <= 0 || p.WriteRate.Value <= 0 {
		return size
	}
	// A copy that the writes outrun never ends, which is the throttle's fault and not the disk's.
	return size + int64(float64(size)*min(1, float64(p.WriteRate.Value)/float64(copyRate)))
}

// NeedWithin is Need for a copy between a broker's disks. Kafka pauses the partition's retention meanwhile, so every
// write stays, and a copy that the writes outrun grows until a disk fails. For such a one it returns the size and false.
func NeedWithin(p *cluster.Partition, size, copyRate int64) (need int64, ends bool) {
	switch writes := p.WriteRate.Value; {
	case copyRate <= 0 || writes <= 0:
		return size, true
	case writes >= copyRate:
		return size, false
	default:
		return int64(min(float64(size)*float64(copyRate)/float64(copyRate-writes), Unlimited/1024)), true
	}
}

// Brokers holds the brokers that have several directories. Any other is nil.
type Brokers map[cluster.BrokerID]*Broker

// Broker is the directories of one broker.
type Broker struct {
	Dirs []*Dir
	// Steered says that plans choose the directory of each new replica. Otherwise Kafka does, by counting logs.
	Steered bool
}

// Dir is a directory with what has been booked in it.
type Dir struct {
	cluster.Disk
	volume *volume
	booked int64
	copies int
}

// volume is what the directories that may share a file system have in common. The data sets of one pool differ in
// size, so its figures are those of the one with the least room.
type volume struct {
	used, total int64
	room        int64 // below the limit, before any booking
	booked      int64
}

// Open starts from the disks as they will be once the open moves have ended. The limit is a share of each, up to 1.
func Open(s *cluster.Snapshot, limit float64) Brokers {
	if !s.HasJBOD() {
		return nil
	}
	brokers := Brokers{}
	for _, disk := range s.Disks() {
		if len(s.DirsOf(disk.Broker)) < 2 {
			continue
		}
		if brokers[disk.Broker] == nil {
			brokers[disk.Broker] = &Broker{Steered: s.Can(cluster.ChoosingDirs)}
		}
		brokers[disk.Broker].add(disk, limit)
	}
	return brokers
}

func (b *Broker) add(disk cluster.Disk, limit float64) {
	d := &Dir{Disk: disk, volume: &volume{room: Unlimited}}
	if disk.Volume < len(b.Dirs) {
		d.volume = b.Dirs[disk.Volume].volume
	}
	d.volume.booked += disk.Arriving
	if disk.Share().Known {
		if v, room := d.volume, int64(limit*float64(disk.Total.Value))-disk.Used.Value; room < v.room {
			v.used, v.total, v.room = disk.Used.Value, disk.Total.Value, room
		}
	} else if disk.Open() {
		b.Steered = false // there is nothing to choose by
	}
	b.Dirs = append(b.Dirs, d)
}

// Dir returns the directory with this path, or nil.
func (b *Broker) Dir(path string) *Dir {
	for _, d := range b.Dirs {
		if d.Path == path {
			return d
		}
	}
	return nil
}

// Room is the bytes that may still be booked.
func (d *Dir) Room() int64 { return d.volume.room - d.volume.booked }

// Book takes room for a copy.
func (d *Dir) Book(need int64) { d.change(need, 1) }

// Release gives back what Book took.
func (d *Dir) Release(need int64) { d.change(-need, -1) }

func (d *Dir) change(bytes int64, copies int) {
	d.volume.booked += bytes
	d.booked += bytes
	d.copies += copies
}

// Best returns the open directory that a copy leaves the least full, or nil if it fits in none. It passes over the one
// with the path to avoid.
func (b *Broker) Best(need int64, avoid string) *Dir {
	var best *Dir
	for _, d := range b.Dirs {
		if d.Open() && d.Path != avoid && need <= d.Room() && (best == nil || d.compare(best, need) < 0) {
			best = d
		}
	}
	return best
}

func (d *Dir) compare(other *Dir, need int64) int {
	if d.volume != other.volume && d.volume.total > 0 && other.volume.total > 0 {
		return cmp.Compare(d.fullness(need), other.fullness(need))
	}
	return cmp.Or(cmp.Compare(d.Bytes.Value+d.booked, other.Bytes.Value+other.booked), d.copies-other.copies)
}

// fullness counts a little for each copy, so that empty partitions are spread too. They will grow.
func (d *Dir) fullness(need int64) float64 {
	return float64(d.volume.used+d.volume.booked+need)/float64(d.volume.total) + float64(d.copies)/10_000
}

// Room is the largest new replica that the broker can take.
func (b *Broker) Room() int64 {
	if !b.Steered {
		return b.RoomAnywhere()
	}
	most := int64(-1)
	for _, d := range b.Dirs {
		if d.Open() {
			most = max(most, d.Room())
		}
	}
	return most
}

// RoomAnywhere is the largest new replica that fits whichever directory Kafka picks.
func (b *Broker) RoomAnywhere() int64 {
	least, open := int64(Unlimited), false
	for _, d := range b.Dirs {
		if d.Open() {
			least, open = min(least, d.Room()), true
		}
	}
	if !open {
		return -1
	}
	return least
}

// BookAnywhere takes room, or for a negative need gives it back, in every directory that Kafka might pick.
func (b *Broker) BookAnywhere(need int64) {
	for i, d := range b.Dirs {
		if d.Volume == i {
			d.volume.booked += need
		}
	}
}
