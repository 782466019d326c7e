package cluster

import (
	"cmp"
	"slices"
)

// Load is what a broker, or a rack, carries.
type Load struct {
	Replicas  int // those still being copied in included
	Leaders   int
	Preferred int // partitions that list it first
	OutOfSync int // replicas outside the ISR, not counting those being copied in
	Bytes     Maybe[int64]
	// In is the bytes a second that its replicas take in. Out is what it sends as a leader, to followers and
	// consumers. Both are estimates, and leave out partitions whose rates are unknown.
	In, Out Maybe[int64]
	// FullestDisk is the used part of the fullest disk, for a broker that has several.
	FullestDisk Maybe[float64]
}

// Loads holds the load of every broker in a snapshot.
type Loads map[BrokerID]Load

// Loads adds up each broker's replicas. Bytes are unknown if the size of any of its replicas is.
func (s *Snapshot) Loads() Loads {
	var tallies BrokerTable[loadTally]
	for i := range s.Brokers {
		tallies.Set(s.Brokers[i].ID, &loadTally{Load: Load{Bytes: Known[int64](0)}})
	}
	rated := false
	for t, p := range s.Partitions() {
		rated = rated || p.WriteRate.Known
		for position, id := range p.Replicas {
			if load := tallies.Get(id); load != nil {
				load.count(s, t, p, id, position == 0)
			}
		}
	}
	loads, fullest := make(Loads, len(s.Brokers)), s.fullestDisks()
	for i := range s.Brokers {
		id := s.Brokers[i].ID
		load := tallies.Get(id)
		load.FullestDisk = fullest[id]
		if !load.Bytes.Known {
			load.Bytes.Value = 0
		}
		switch {
		case rated && (load.Replicas == 0 || !s.Alive(id)):
			load.In, load.Out = Known[int64](0), Known[int64](0)
		case load.unrated > 0 && load.unrated == load.Leaders:
			load.Out = Maybe[int64]{}
		}
		loads[id] = load.Load
	}
	return loads
}

type loadTally struct {
	Load
	unrated int // the partitions that it leads, and whose write rate is unknown
}

func (l *loadTally) count(s *Snapshot, t *Topic, p *Partition, id BrokerID, first bool) {
	l.Replicas++
	if first {
		l.Preferred++
	}
	if p.Leader == id {
		l.Leaders++
	}
	if t.Lags(p, id) {
		l.OutOfSync++
	}
	if written := p.WriteRate; written.Known {
		l.In, l.Out.Known = Known(l.In.Value+written.Value), true
		if p.Leader == id {
			l.Out.Value += p.OutRate(s.runningFollowers(p))
		}
	} else if p.Leader == id {
		l.unrated++
	}
	size := p.Log(id).Size
	if !size.Known {
		size = p.Size
	}
	l.Bytes.Value += size.Value
	l.Bytes.Known = l.Bytes.Known && size.Known
}

// Rack is the brokers that share a failure domain. The one named "" gathers those with no known rack.
type Rack struct {
	Name    string
	Brokers []BrokerID
	Alive   int
	Load    Load
}

// Racks groups the brokers by rack, in order of name, with the nameless one last.
func (s *Snapshot) Racks(loads Loads) []Rack {
	var racks []Rack
	for i := range s.Brokers {
		b := &s.Brokers[i]
		at := slices.IndexFunc(racks, func(r Rack) bool { return r.Name == b.Rack })
		if at < 0 {
			at = len(racks)
			racks = append(racks, Rack{Name: b.Rack, Load: Load{Bytes: Known[int64](0)}})
		}
		racks[at].add(b, loads[b.ID])
	}
	slices.SortFunc(racks, func(a, b Rack) int {
		if a.Name == "" || b.Name == "" {
			return cmp.Compare(b.Name, a.Name)
		}
		return cmp.Compare(a.Name, b.Name)
	})
	return racks
}

func (r *Rack) add(b *Broker, load Load) {
	r.Brokers = append(r.Brokers, b.ID)
	if b.Alive {
		r.Alive++
	}
	r.Load.Replicas += load.Replicas
	r.Load.Leaders += load.Leaders
	r.Load.Preferred += load.Preferred
	r.Load.OutOfSync += load.OutOfSync
	r.Load.In, r.Load.Out = plus(r.Load.In, load.In), plus(r.Load.Out, load.Out)
	if r.Load.Bytes.Known && load.Bytes.Known {
		r.Load.Bytes.Value += load.Bytes.Value
	} else {
		r.Load.Bytes = Maybe[int64]{}
	}
}

// WriteRate is the bytes a second that reached the cluster's disks between two snapshots: the sum of each replica's
// growth, leaving out those that shrank or are being copied. It is unknown unless later has newer sizes.
func WriteRate(earlier, later *Snapshot) Maybe[int64] {
	elapsed := later.SizedAt.Sub(earlier.SizedAt).Seconds()
	if earlier.SizedAt.IsZero() || elapsed <= 0 {
		return Maybe[int64]{}
	}
	var grown int64
	for pair := range pairs(earlier, later) {
		for _, log := range pair.after.Logs {
			before := pair.before.Log(log.Broker).Size
			copying := !pair.before.InSync(log.Broker) || !pair.after.InSync(log.Broker)
			if before.Known && log.Size.Known && !copying {
				grown += max(0, log.Size.Value-before.Value)
			}
		}
	}
	return Known(int64(float64(grown) / elapsed))
}
