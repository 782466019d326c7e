package watch

import (
	"slices"
	"time"

	"ballast/cluster"
)

const (
	maxEvents = 1000
	// foldAbove is how many partitions may have the same change in one poll before they share an event.
	foldAbove = 3
	// forgiveAfter is how long a replica must stay in sync before its past is forgotten.
	forgiveAfter = 10 * time.Minute
)

// memory derives what only successive snapshots can tell.
type memory struct {
	sized *cluster.Snapshot // the sizes of the last one in which all were fresh
	usual cluster.UsualRates
}

// advance moves a view on to a newer snapshot.
func (m *memory) advance(v *View, now *cluster.Snapshot) {
	before := v.Snapshot
	if before != nil && before.ClusterID != now.ClusterID {
		before, m.sized, v.Replicas = nil, nil, nil
		v.UnhealthySince, v.SeenHealthy = time.Time{}, false
		m.usual, v.Lags = nil, nil
	}
	v.Snapshot, v.Health, v.Loads = now, now.Health(), now.Loads()
	v.noteHealth()
	m.measureWrites(v)
	m.usual = usualRates(m.usual, before, now)
	v.Impact, v.Lags = impactOfFaults(now, v.Health, m.usual), lagHistories(v.Lags, now)

	troubles := remembered(v.Replicas, now)
	sample := Sample{At: now.TakenAt, UnderReplicated: v.Health.Partitions.UnderReplicated, WriteRate: v.WriteRate}
	var events folder
	if before != nil {
		for e := range cluster.Changes(before, now) {
			replica := Replica{e.Partition, e.Broker}
			switch e.Kind {
			case cluster.ISRShrank:
				v.Shrinks++
				sample.ISRChanges++
				if now.IsRestarting(e.Broker) { // a planned stop is no sign of flapping
					break
				}
				trouble := troubles[replica]
				trouble.Shrinks++
				trouble.LastShrink = e.At
				troubles[replica], e.Flapping = trouble, trouble.Flapping()
			case cluster.ISRExpanded:
				v.Expands++
				sample.ISRChanges++
			}
			events.add(e)
		}
	}
	v.Replicas = troubles
	v.addSample(sample)
	v.Events = appendBounded(v.Events, maxEvents, events.fold()...)
}

func (m *memory) measureWrites(v *View) {
	now := v.Snapshot
	switch {
	case now.RatesOver > 0 && now.Rated():
		v.WriteRate, m.sized = v.Loads.In(), now
	case now.SizedAt.IsZero():
		v.WriteRate = cluster.Maybe[int64]{}
	case m.sized == nil:
		m.sized = now
	case now.SizedAt.After(m.sized.SizedAt):
		v.WriteRate, m.sized = cluster.WriteRate(m.sized, now), now
	case now.Gap(cluster.Sizes) != nil:
		v.WriteRate = cluster.Maybe[int64]{}
	}
	if m.sized != nil && m.sized != now {
		m.sized = sizesOf(m.sized, now)
	}
}

// sizesOf returns what cluster.WriteRate needs of an earlier snapshot. It takes a topic from the current one wherever that
// tells the same, so that the earlier snapshot need not stay in memory until the next read of sizes.
func sizesOf(earlier, now *cluster.Snapshot) *cluster.Snapshot {
	sameSizes := func(a, b cluster.Partition) bool {
		return a.ID == b.ID && slices.Equal(a.ISR, b.ISR) && slices.Equal(a.Logs, b.Logs)
	}
	kept := &cluster.Snapshot{SizedAt: earlier.SizedAt, Topics: slices.Clone(earlier.Topics)}
	for i, was := range kept.Topics {
		if t := now.Topic(was.Name); t != nil && t.UID == was.UID && slices.EqualFunc(was.Partitions, t.Partitions, sameSizes) {
			kept.Topics[i] = *t
		}
	}
	return kept
}

// remembered returns the replicas that are out of sync now, and those that lately were.
func remembered(earlier Troubles, now *cluster.Snapshot) Troubles {
	troubles := make(Troubles, len(earlier))
	for replica, trouble := range earlier {
		if now.TakenAt.Sub(trouble.LastShrink) < forgiveAfter {
			trouble.BehindSince = time.Time{}
			troubles[replica] = trouble
		}
	}
	for t, p := range now.Partitions() {
		if len(p.ISR) == len(p.Replicas) {
			continue
		}
		for _, id := range p.Replicas {
			if !t.Lags(p, id) {
				continue
			}
			replica := Replica{t.IDOf(p), id}
			trouble := troubles[replica]
			if trouble.BehindSince = earlier[replica].BehindSince; trouble.BehindSince.IsZero() {
				trouble.BehindSince = now.TakenAt
			}
			troubles[replica] = trouble
		}
	}
	return troubles
}

// folder gathers one poll's events by their kind and broker, so that a broker's death does not flood the timeline.
type folder struct {
	groups []eventGroup
	index  map[groupKey]int
}

type groupKey struct {
	kind     cluster.EventKind
	broker   cluster.BrokerID
	flapping bool
}

type eventGroup struct {
	first []cluster.Event
	count int
}

func (f *folder) add(e cluster.Event) {
	key := groupKey{e.Kind, e.Broker, e.Flapping}
	i, seen := f.index[key]
	if !seen {
		if f.index == nil {
			f.index = map[groupKey]int{}
		}
		i, f.index[key] = len(f.groups), len(f.groups)
		f.groups = append(f.groups, eventGroup{})
	}
	group := &f.groups[i]
	if group.count++; group.count <= foldAbove {
		group.first = append(group.first, e)
	}
}

func (f *folder) fold() []cluster.Event {
	var events []cluster.Event
	for _, group := range f.groups {
		if group.count > foldAbove {
			group.first = group.first[:1]
			group.first[0].Others = group.count - 1
		}
		events = append(events, group.first...)
	}
	return events
}

// appendBounded returns the last limit items of both lists. It never writes into the first, which is published.
func appendBounded[T cluster.Event | Sample](published []T, limit int, more ...T) []T {
	if len(more) == 0 {
		return published
	}
	all := slices.Concat(published, more)
	return all[max(0, len(all)-limit):]
}
