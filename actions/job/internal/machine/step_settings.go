package machine

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"ballast/actions"
	"ballast/actions/internal/step"
	"ballast/actions/job/internal/journal"
	"ballast/actions/job/internal/override"
	"ballast/cluster"
)

func (s *scheduler) ChangeSettings(c step.ChangeSettings) {
	s.add(scheduled{executor: &configurer{job: s.job, changes: slices.Clone(c.Changes)}, mark: journal.SettingsChanged})
}

// configurer makes edits that are meant to stay, with the earlier values in the journal, and waits until they show.
type configurer struct {
	*job
	changes      []cluster.SettingChange
	acknowledged time.Time
}

func (c *configurer) round() next {
	c.view.Phase = "changing settings"
	r := reading{settings: keysOf(c.changes)}
	if c.acknowledged.IsZero() {
		r.query = elrQuery(r.settings)
	}
	return c.read(r, func(s seen) next {
		hidden := func(change cluster.SettingChange) bool { return !shows(change, s) }
		switch err := firstOf(s.failed); {
		case err != nil:
			return fail(err)
		case c.acknowledged.IsZero():
			return c.send(s)
		case slices.ContainsFunc(c.changes, hidden) && c.since(c.acknowledged) < staleness:
			return poll()
		}
		return finish()
	})
}

func shows(change cluster.SettingChange, s seen) bool {
	whole := change.Edit == cluster.Set || change.Edit == cluster.Delete
	return !whole || s.values[override.KeyOf(change)] == override.Value{Value: change.Value, Known: change.Edit == cluster.Set}
}

func (c *configurer) send(s seen) next {
	var edits []cluster.SettingChange
	var notes []override.Note
	for i, change := range c.changes {
		key := override.KeyOf(change)
		if override.EditsDirCordon(change) {
			change = editDirCordon(c.job, change, s.values[key])
			c.changes[i] = change
		}
		if reason := clearsELR(s.snap, key); reason != "" {
			if shows(change, s) { // an earlier request has applied
				continue
			}
			return fail(Errorf(ErrRefused, "the min ISR of %s is not changed: %s", key.Resource, reason))
		}
		// A resumed job may write long after it was checked.
		if r := c.Plan.Request; r.Kind == actions.Configure && !slices.Contains(r.Accept, actions.WriteOutage) {
			if ids := stopsWrites(s.snap, change); len(ids) > 0 {
				return fail(Errorf(ErrRefused, "the min ISR of %s is not changed: %s would refuse acks=all writes, since too few replicas are in sync now", key.Resource, step.Few(ids)))
			}
		}
		if change.Edit == cluster.Append && s.values[key].Value == "" {
			change.Edit = cluster.Set // before 3.3, Kafka breaks a list that is appended to while empty
		}
		edits, notes = append(edits, change), append(notes, override.Note{Key: key, Before: s.values[key], Written: []string{change.Value}})
	}
	c.record(journal.Record{Changed: notes})
	return c.alter(edits, nil, func(failed cluster.ResourceErrors) next {
		if err := firstOf(failed); err != nil {
			return fail(err)
		}
		c.acknowledged = c.now
		c.log(describeChanges(c.changes))
		return again()
	})
}

// describeChanges is how the log shows edits.
func describeChanges(changes []cluster.SettingChange) string {
	texts := make([]string, len(changes))
	for i, c := range changes {
		if texts[i] = fmt.Sprintf("set %s=%s on %s", c.Name, c.Value, c.Resource); c.Edit != cluster.Set {
			text := step.Change(c)
			texts[i] = strings.ToLower(text[:1]) + text[1:]
		}
	}
	return step.Few(texts)
}
