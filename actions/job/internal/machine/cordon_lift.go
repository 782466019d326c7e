package machine

import (
	"slices"
	"strings"

	"ballast/actions/job/internal/journal"
	"ballast/actions/job/internal/override"
	"ballast/cluster"
)

// cordonLift takes directories out of a broker's cordon, so that a request may name them.
type cordonLift struct {
	broker    cluster.BrokerID
	paths     []string
	temporary bool // it is journalled as an override, and so put back
	log       string
}

func (l cordonLift) send(j *job, snap *cluster.Snapshot, then func() next) next {
	key := cordonKey(l.broker)
	return j.read(reading{settings: []override.Key{key}}, func(s seen) next {
		if err := firstOf(s.failed); err != nil {
			return fail(err)
		}
		lifted := l.remaining(snap)
		if l.temporary {
			j.record(journal.Record{Overrides: []override.Note{j.Overrides.NoteFor(key, "", s.values[key], lifted)}})
		}
		j.logOnce(l.log)
		return j.alter([]cluster.SettingChange{key.Become(cluster.Known(lifted))}, nil, func(failed cluster.ResourceErrors) next {
			if err := firstOf(failed); err != nil {
				return fail(err)
			}
			return then()
		})
	})
}

// remaining is the value that cordons the broker's other cordoned directories.
func (l cordonLift) remaining(snap *cluster.Snapshot) string {
	var others []string
	for _, dir := range snap.DirsOf(l.broker) {
		if dir.Cordoned && !slices.Contains(l.paths, dir.Path) {
			others = append(others, dir.Path)
		}
	}
	return strings.Join(others, ",")
}
