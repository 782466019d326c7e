package ledger

import (
	"maps"
	"slices"

	"ballast/actions"
	"ballast/actions/job/internal/override"
	"ballast/cluster"
)

// Memory is what the journals of a cluster know together. The zero value knows nothing.
type Memory struct {
	Leaving      []cluster.BrokerID                  `json:"leaving,omitempty"`
	Unregistered []cluster.BrokerID                  `json:"unregistered,omitempty"`
	Demoted      map[cluster.BrokerID][]actions.Move `json:"demoted,omitempty"`
	// Lost holds the replicas that jobs have dropped after their broker lost them, until it is seen to be repaired.
	Lost map[cluster.BrokerID][]cluster.PartitionID `json:"lost,omitempty"`
	// Cordons holds the cordons that jobs have set and not lifted, with what each replaced.
	Cordons []override.Note `json:"cordons,omitempty"`
	// Leftovers holds the settings that jobs could not put back, and that no later job has dealt with.
	Leftovers []Leftover `json:"leftovers,omitempty"`
}

// Leftover is an override that outlived its job.
type Leftover struct {
	override.Note
	Job string `json:"job"`
}

// With returns the memory after one more job, which is newer than all before it. It leaves m as it is.
func (m Memory) With(job string, f Facts) Memory {
	if len(f.Returned)+len(f.Leaving)+len(f.Unregistered) > 0 {
		m.Leaving = append(cluster.Without(m.Leaving, slices.Concat(f.Returned, f.Leaving)...), f.Leaving...)
		m.Unregistered = append(cluster.Without(m.Unregistered, slices.Concat(f.Returned, f.Unregistered)...), f.Unregistered...)
		slices.Sort(m.Leaving)
	}
	if len(f.Promoted)+len(f.Demoted) > 0 {
		h := actions.History{Demoted: maps.Clone(m.Demoted)}
		for _, id := range f.Promoted {
			delete(h.Demoted, id)
		}
		if brokers := slices.Sorted(maps.Keys(f.Demoted)); len(brokers) > 0 {
			var moves []actions.Move
			for _, id := range brokers {
				moves = append(moves, f.Demoted[id]...)
			}
			h.RecordDemotion(brokers, moves)
		}
		m.Demoted = h.Demoted
	}
	if len(f.Repaired)+len(f.Lost) > 0 {
		m.Lost = m.lostAfter(f)
	}
	replaced := func(key override.Key) bool {
		is := func(n override.Note) bool { return n.Key == key }
		return slices.Contains(f.Settled, key) || slices.ContainsFunc(f.Unrestored, is) || slices.ContainsFunc(f.Cordons, is)
	}
	m.Cordons = append(slices.DeleteFunc(slices.Clone(m.Cordons), func(n override.Note) bool { return replaced(n.Key) }), f.Cordons...)
	m.Leftovers = slices.DeleteFunc(slices.Clone(m.Leftovers), func(l Leftover) bool { return replaced(l.Key) })
	for _, note := range f.Unrestored {
		m.Leftovers = append(m.Leftovers, Leftover{note, job})
	}
	slices.SortFunc(m.Leftovers, func(a, b Leftover) int { return a.Compare(b.Key) })
	return m
}

func (m Memory) lostAfter(f Facts) map[cluster.BrokerID][]cluster.PartitionID {
	lost := map[cluster.BrokerID][]cluster.PartitionID{}
	for id, partitions := range m.Lost {
		if !slices.Contains(f.Repaired, id) {
			lost[id] = partitions
		}
	}
	for id, partitions := range f.Lost {
		all := slices.Concat(lost[id], partitions)
		slices.SortFunc(all, cluster.PartitionID.Compare)
		lost[id] = slices.Compact(all)
	}
	return lost
}

// Outstanding lists the leftovers that someone can still put back. The settings of an unregistered broker cannot be
// changed, and do nothing.
func (m Memory) Outstanding() []Leftover {
	return slices.DeleteFunc(slices.Clone(m.Leftovers), func(l Leftover) bool { return slices.Contains(m.Unregistered, l.Resource.Broker) })
}

// History is the memory as the planners take it, without the unfinished job.
func (m Memory) History() actions.History {
	h := actions.History{Leaving: slices.Clone(m.Leaving), Unregistered: slices.Clone(m.Unregistered), Demoted: maps.Clone(m.Demoted), Lost: maps.Clone(m.Lost)}
	for _, l := range m.Outstanding() {
		h.Unrestored = append(h.Unrestored, l.Become(l.Before))
		if !slices.Contains(h.Owing, l.Job) {
			h.Owing = append(h.Owing, l.Job)
		}
	}
	return h
}

// Cordon reports whether a job's cordon is still on a broker, and what that replaced.
func (m Memory) Cordon(key override.Key) (before override.Value, cordoned bool) {
	if i := slices.IndexFunc(m.Leftovers, func(l Leftover) bool { return l.Key == key }); i >= 0 {
		return m.Leftovers[i].Before, true
	}
	if i := slices.IndexFunc(m.Cordons, func(n override.Note) bool { return n.Key == key }); i >= 0 {
		return m.Cordons[i].Before, true
	}
	return override.Value{}, false
}
