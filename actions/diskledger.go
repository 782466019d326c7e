package actions

import (
	"slices"

	"ballast/actions/internal/diskroom"
	"ballast/cluster"
)

// diskLedger tracks how full each disk will be once the open moves and those booked so far are done. Space that a
// move frees is not counted, since it comes only when that move ends.
type diskLedger struct {
	s        *cluster.Snapshot
	limit    float64
	copyRate int64
	// asPlanned says that the moves are past planning, so Kafka picks the directory of a copy that names none.
	asPlanned bool

	used map[cluster.BrokerID]int64 // filled on first use
	jbod diskroom.Brokers
}

func newDiskLedger(s *cluster.Snapshot, r Request) *diskLedger {
	return &diskLedger{s: s, limit: r.diskLimit(), copyRate: r.Pace.expectedRate()}
}

// booking is the room that one copy takes. It has no dir on a broker with one disk, or where Kafka picks among them.
type booking struct {
	broker cluster.BrokerID
	dir    *diskroom.Dir
	need   int64
}

// book reserves room for a move's copies and gives its new replicas their directories, or returns what is in the way,
// and on which broker.
func (l *diskLedger) book(m *Move) (obstacle, cluster.BrokerID) {
	receivers := m.Receivers()
	if len(receivers) == 0 {
		return none, cluster.NoBroker
	}
	l.open()
	_, p := l.s.Partition(m.PartitionID)
	if !p.WriteRate.Known && m.WriteRate > 0 { // a job's own reads measure no traffic
		rated := *p
		p, rated.WriteRate = &rated, cluster.Known(m.WriteRate)
	}
	bookings := make([]booking, len(receivers))
	for i, id := range receivers {
		b := &bookings[i]
		*b = booking{broker: id, need: diskroom.Need(p, m.Size.Value, l.copyRate)}
		if log := p.Log(id); log.Future != nil {
			b.need = 0 // it is under way, and so counted already
		} else if slices.Contains(m.From, id) {
			size := log.Size.Or(m.Size.Value)
			if p.Adding(id) {
				size = max(size, p.Size.Value)
			}
			need, ends := diskroom.NeedWithin(p, size, l.copyRate)
			if !ends {
				return outrun, cluster.NoBroker
			}
			b.need = need
		}
		if !l.fit(b, m.dirOn(id)) {
			return noRoom, id
		}
	}
	for _, b := range bookings {
		switch dirs := l.jbod[b.broker]; {
		case dirs == nil:
			l.used[b.broker] += b.need
		case b.dir == nil:
			dirs.BookAnywhere(b.need)
		default:
			if b.dir.Book(b.need); m.dirOn(b.broker) == "" {
				m.Dirs = append(slices.Clip(m.Dirs), DirChange{Broker: b.broker, To: b.dir.Path})
			}
		}
	}
	return none, cluster.NoBroker
}

// fit finds a booking its directory, which is the one with this path if there is one, and reports whether it has room.
func (l *diskLedger) fit(b *booking, path string) bool {
	switch dirs := l.jbod[b.broker]; {
	case dirs == nil:
		broker := l.s.Broker(b.broker)
		return broker == nil || broker.DiskTotal.Value <= 0 || float64(l.used[b.broker]+b.need) <= l.limit*float64(broker.DiskTotal.Value)
	case path != "":
		b.dir = dirs.Dir(path)
		return b.dir != nil && b.need <= b.dir.Room()
	case l.asPlanned || !dirs.Steered:
		return b.need <= dirs.RoomAnywhere()
	default:
		b.dir = dirs.Best(b.need, "")
		return b.dir != nil
	}
}

// dirs returns the directories of a broker that has several, or nil.
func (l *diskLedger) dirs(id cluster.BrokerID) *diskroom.Broker {
	l.open()
	return l.jbod[id]
}

func (l *diskLedger) open() {
	if l.used != nil {
		return
	}
	l.used, l.jbod = make(map[cluster.BrokerID]int64, len(l.s.Brokers)), diskroom.Open(l.s, l.limit)
	measured := make(map[cluster.BrokerID]bool, len(l.s.Brokers))
	for i := range l.s.Brokers {
		if b := &l.s.Brokers[i]; b.DiskTotal.Known && b.DiskFree.Known {
			l.used[b.ID], measured[b.ID] = b.DiskTotal.Value-b.DiskFree.Value, true
		}
	}
	for _, p := range l.s.Partitions() {
		if p.Move == nil && len(measured) == len(l.s.Brokers) {
			continue
		}
		for _, id := range p.Replicas {
			if !measured[id] {
				l.used[id] += p.Size.Value
			} else if p.Adding(id) {
				l.used[id] += max(0, p.Size.Value-p.Log(id).Size.Value)
			}
		}
	}
}
