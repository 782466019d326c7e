package machine

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"ballast/actions/internal/step"
	"ballast/actions/job/internal/journal"
	"ballast/actions/job/internal/override"
	"ballast/cluster"
)

// allDirs cordons a whole broker.
const allDirs = "*"

func cordonKey(id cluster.BrokerID) override.Key {
	return override.Key{Resource: cluster.BrokerResource(id), Name: cluster.CordonKey}
}

func cordonNote(id cluster.BrokerID, before override.Value) override.Note {
	return override.Note{Key: cordonKey(id), Before: before, Written: []string{allDirs}}
}

func (s *scheduler) Cordon(c step.Cordon) {
	s.add(scheduled{executor: &cordoner{s.job, c.Brokers}, mark: journal.Cordoned})
}

// cordoner keeps new topics off brokers. Where it cannot, the scans at the end find those that land there.
type cordoner struct {
	*job
	left []cluster.BrokerID
}

func (c *cordoner) round() next {
	if len(c.left) == 0 {
		return finish()
	}
	id, key := c.left[0], cordonKey(c.left[0])
	c.view.Phase = "cordoning broker " + id.String()
	conclude := func(failed cluster.ResourceErrors) next {
		switch err := firstOf(failed); {
		case err == nil:
			c.log("cordon broker " + id.String())
		case errors.Is(err, cluster.ErrRejected):
			c.log(fmt.Sprintf("broker %d cannot be cordoned: %v", id, err))
		default:
			return fail(err)
		}
		c.left = c.left[1:]
		return again()
	}
	return c.read(reading{query: brokersOnly(0), settings: []override.Key{key}}, func(s seen) next {
		switch {
		case len(s.failed) > 0 && !s.snap.Alive(id):
			return conclude(cluster.ResourceErrors{key.Resource: Errorf(cluster.ErrRejected, "it has stopped")})
		case len(s.failed) > 0:
			return conclude(s.failed)
		}
		c.record(journal.Record{Changed: []override.Note{cordonNote(id, s.values[key])}})
		return c.alter([]cluster.SettingChange{key.Become(cluster.Known(allDirs))}, nil, conclude)
	})
}

// overrideOwnCordons turns the cordons that this job has set into overrides, so that they are restored.
func overrideOwnCordons(j *job) {
	for _, dir := range j.Plan.Steps.EmptyDirs {
		if set, ok := j.Changed[cordonKey(dir.Broker)]; ok && j.Overrides[set.Key] == nil {
			j.record(journal.Record{Overrides: []override.Note{set}})
		}
	}
	for _, id := range j.Plan.Steps.Cordon {
		if set, ok := j.Changed[cordonKey(id)]; ok && j.Overrides[set.Key] == nil {
			j.record(journal.Record{Overrides: []override.Note{cordonNote(id, set.Before)}})
		}
	}
}

// editDirCordon turns an edit of part of a broker's cordon into one of its whole value. Kafka's own subtraction would
// leave an empty value set, and a path cannot stand beside allDirs.
func editDirCordon(j *job, change cluster.SettingChange, now override.Value) cluster.SettingChange {
	key, named := override.KeyOf(change), strings.Split(change.Value, ",")
	o := j.Overrides[key]
	pending := o != nil && !o.Restored
	if pending {
		now, _ = o.Restoration(now, "")
	}
	paths := slices.DeleteFunc(strings.Split(now.Value, ","), func(path string) bool { return path == "" || slices.Contains(named, path) })
	if change.Edit == cluster.Append && !slices.Contains(paths, allDirs) {
		paths = slices.Sorted(slices.Values(append(paths, named...)))
	}
	final := override.Value{Value: strings.Join(paths, ","), Known: len(paths) > 0}
	if pending { // a cordon was lifted for a moment, and putting it back must not undo this edit
		j.record(journal.Record{Overrides: []override.Note{{Key: key, Before: final, Written: []string{now.Value}}}})
	}
	return key.Become(final)
}

func (s *scheduler) Uncordon(u step.Uncordon) {
	s.add(scheduled{executor: &uncordoner{restorer: newRestorer(s.job), brokers: u.Brokers}, mark: journal.Uncordoned})
}

// uncordoner treats each cordon as an override to restore, so that a dead broker's stays on record like any other.
type uncordoner struct {
	*restorer
	brokers []cluster.BrokerID
	noted   bool
	lifted  time.Time
}

func isCordon(o *override.Override) bool { return o.Name == cluster.CordonKey }

func (u *uncordoner) round() next {
	u.view.Phase = "lifting the cordon of " + step.Brokers(u.brokers)
	r := reading{query: brokersOnly(cluster.Members | cluster.Throttles)}
	switch {
	case !u.noted:
		for _, id := range u.brokers {
			r.settings = append(r.settings, cordonKey(id))
		}
		r.memory = true
		return u.read(r, u.note)
	case u.lifted.IsZero():
		return u.untilRestored(isCordon, func() next {
			u.lifted = u.now
			return again()
		})
	}
	return u.read(r, func(s seen) next {
		cordoned := func(id cluster.BrokerID) bool {
			return s.snap.Alive(id) && s.snap.Broker(id).Membership == cluster.Cordoned
		}
		if slices.ContainsFunc(u.brokers, cordoned) && u.since(u.lifted) < staleness {
			return poll()
		}
		return finish()
	})
}

func (u *uncordoner) note(s seen) next {
	if !s.snap.Can(cluster.Cordoning) {
		return finish()
	}
	var notes []override.Note
	for _, id := range u.brokers {
		key := cordonKey(id)
		before, ours := s.memory.Cordon(key)
		if set, ok := u.Changed[key]; ok {
			before, ours = set.Before, true
		}
		if before.Value == allDirs {
			before = override.Value{}
		}
		note := cordonNote(id, before)
		if now := s.values[key]; now.Known && s.snap.Alive(id) && s.snap.Broker(id).Membership == cluster.Cordoned {
			note.Written = append(note.Written, now.Value) // a cordon of each directory by name
		}
		if ours || s.snap.Alive(id) {
			notes = append(notes, note)
		}
	}
	u.record(journal.Record{Overrides: notes})
	u.noted = true
	return again()
}
