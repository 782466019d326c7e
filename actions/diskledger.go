package actions

import "ballast/cluster"

// diskLedger tracks how full each disk will be once the open moves and those booked so far are done. Space that a
// move frees is not counted, since it comes only when that move ends.
type diskLedger struct {
	s     *cluster.Snapshot
	limit float64
	used  map[cluster.BrokerID]int64 // filled on first use
}

// book reserves room for a move's new replicas, or returns the broker that has none.
func (l *diskLedger) book(m Move) (full cluster.BrokerID, ok bool) {
	adding := m.Adding()
	if len(adding) > 0 && l.used == nil {
		l.open()
	}
	for _, id := range adding {
		b := l.s.Broker(id)
		if b != nil && b.DiskTotal.Value > 0 && float64(l.used[id]+m.Size.Value) > l.limit*float64(b.DiskTotal.Value) {
			return id, false
		}
	}
	for _, id := range adding {
		l.used[id] += m.Size.Value
	}
	return cluster.NoBroker, true
}

func (l *diskLedger) open() {
	l.used = make(map[cluster.BrokerID]int64, len(l.s.Brokers))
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
