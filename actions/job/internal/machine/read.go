package machine

import (
	"cmp"
	"errors"
	"maps"
	"slices"

	"ballast/actions/job/internal/ledger"
	"ballast/actions/job/internal/override"
	"ballast/actions/job/progress"
	"ballast/cluster"
)

// reading says what a round needs to know.
type reading struct {
	query *cluster.Query
	// moves fails the read if open moves cannot be listed, so that a hidden move is never taken for a finished one.
	moves    bool
	settings []override.Key
	memory   bool
}

// seen is the answer to a reading.
type seen struct {
	snap   *cluster.Snapshot
	values map[override.Key]override.Value // what is set on the resources themselves
	failed cluster.ResourceErrors          // the resources whose settings could not be read
	memory ledger.Memory
}

func brokersOnly(want cluster.Detail) *cluster.Query {
	return &cluster.Query{Want: want, Topics: []string{}}
}

// forPlanning is all that a planner needs.
func forPlanning() reading {
	const want = cluster.Members | cluster.Sizes | cluster.Configs | cluster.Throttles
	return reading{query: &cluster.Query{Want: want}, moves: true, memory: true}
}

// read asks the world, and makes sure that any snapshot is of the job's own cluster.
func (j *job) read(r reading, then func(seen) next) next {
	var query cluster.Query
	if r.query != nil {
		query = *r.query
		if query.Previous = cmp.Or(query.Previous, j.known); r.moves {
			query.Want |= cluster.Moves
		}
	}
	resources, names := resourcesOf(r.settings)
	send := func(w World) (a Answer) {
		if r.query != nil {
			a.Snapshot, a.Err = w.Read(query)
		}
		if len(resources) > 0 && a.Err == nil {
			a.Described, a.Err = w.Describe(resources, names...)
		}
		if r.memory && a.Err == nil {
			a.Memory, a.Err = w.Memory()
		}
		return a
	}
	return ask(send, func(a Answer) next {
		if r.query != nil {
			if err := j.accept(a.Snapshot, query, r.moves); err != nil {
				return fail(err)
			}
		}
		s := seen{snap: a.Snapshot, memory: a.Memory}
		if len(resources) > 0 {
			s.values, s.failed = valuesOf(a.Described, names)
		}
		return then(s)
	})
}

func (j *job) accept(snap *cluster.Snapshot, query cluster.Query, needsMoves bool) error {
	if snap.ClusterID != j.Plan.ClusterID {
		return Errorf(errFatal, "the job belongs to cluster %s, and this is cluster %s", j.Plan.ClusterID, snap.ClusterID)
	}
	if query.Wants(cluster.Members|cluster.Sizes) || j.known == nil {
		j.known = snap
	}
	switch gap := snap.Gap(cluster.Moves); {
	case gap != nil && gap.Denied && j.Needs.Exclusive:
		return Errorf(cluster.ErrDenied, "%s", gap.Reason)
	case !needsMoves || !snap.MovesUnknown:
		return nil
	case lacksController(snap):
		return errNoController
	}
	return errors.New(progress.Blind(snap).Summary)
}

func lacksController(s *cluster.Snapshot) bool {
	return s.Controller == cluster.Known(cluster.NoBroker)
}

func resourcesOf(keys []override.Key) (resources []cluster.Resource, names []string) {
	for _, key := range slices.SortedFunc(slices.Values(keys), override.Key.Compare) {
		resources, names = append(resources, key.Resource), append(names, key.Name)
	}
	slices.Sort(names)
	return slices.Compact(resources), slices.Compact(names)
}

func valuesOf(described []cluster.Described, names []string) (map[override.Key]override.Value, cluster.ResourceErrors) {
	values, failed := map[override.Key]override.Value{}, cluster.ResourceErrors{}
	for _, one := range described {
		if one.Err != nil {
			failed[one.Resource] = one.Err
			continue
		}
		for _, name := range names {
			if value := one.Override(name); value.Known {
				values[override.Key{Resource: one.Resource, Name: name}] = value
			}
		}
	}
	return values, failed
}

// alter changes settings, if there are any to change. It passes on the resources that could not be changed, together
// with those that could not be read.
func (j *job) alter(changes []cluster.SettingChange, unread cluster.ResourceErrors, then func(failed cluster.ResourceErrors) next) next {
	if len(changes) == 0 {
		return then(unread)
	}
	for _, c := range changes {
		delete(j.restoring, override.KeyOf(c))
	}
	send := func(w World) (a Answer) {
		a.Resources, a.Err = w.Alter(changes)
		return a
	}
	return write(send, orFail(func(a Answer) next {
		failed := cluster.ResourceErrors{}
		maps.Copy(failed, unread)
		maps.Copy(failed, a.Resources)
		return then(failed)
	}))
}

func keysOf(changes []cluster.SettingChange) []override.Key {
	keys := make([]override.Key, len(changes))
	for i, c := range changes {
		keys[i] = override.KeyOf(c)
	}
	return keys
}

// uidOf is the id of the resource's topic, or fallback if the snapshot has no such topic.
func uidOf(s *cluster.Snapshot, r cluster.Resource, fallback string) string {
	if t := s.Topic(r.Topic); t != nil {
		return cmp.Or(t.UID, fallback)
	}
	return fallback
}
