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
	"ballast/actions/job/progress"
	"ballast/cluster"
	"ballast/cluster/units"
)

func (s *scheduler) RestoreSettings(step.RestoreSettings) {
	s.add(scheduled{executor: newRestorer(s.job), whilePaused: true})
}

// restorer puts overridden settings back, and reads them again to be sure. Those that it cannot change, such as a
// dead broker's, stay pending in the journal.
type restorer struct {
	*job
	patience  time.Duration // with a setting that cannot be changed yet
	started   time.Time
	abandoned map[override.Key]string // with the reason
}

func newRestorer(j *job) *restorer {
	return &restorer{job: j, patience: j.options.Patience + staleness, abandoned: map[override.Key]string{}}
}

func anyOverride(*override.Override) bool { return true }

func (r *restorer) round() next {
	r.view.Phase = "putting settings back"
	return r.untilRestored(anyOverride, finish)
}

// untilRestored is one round of a step that goes on only when no such override is left to try.
func (r *restorer) untilRestored(due func(*override.Override) bool, then func() next) next {
	return r.try(due, func(more bool) next {
		if more {
			return poll()
		}
		return then()
	})
}

// try reads the overrides that are due, and writes the earlier values. It passes on whether any needs another try.
func (r *restorer) try(due func(*override.Override) bool, then func(more bool) next) next {
	var keys []override.Key
	query := brokersOnly(0)
	for _, o := range r.Overrides.Pending() {
		if due(o) && r.abandoned[o.Key] == "" {
			keys = append(keys, o.Key)
		}
	}
	if len(keys) == 0 {
		return then(false)
	}
	if r.started.IsZero() {
		r.started = r.now
	}
	if elr := elrQuery(keys); elr != nil {
		query.Want = elr.Want
	}
	for _, key := range keys {
		if key.Resource.Topic != "" {
			query.Topics = append(query.Topics, key.Resource.Topic)
		}
	}
	query.Topics = slices.Compact(query.Topics)
	return r.read(reading{query: query}, func(first seen) next {
		keys = slices.DeleteFunc(keys, func(key override.Key) bool {
			down := key.Resource.Broker != cluster.NoBroker && !first.snap.Alive(key.Resource.Broker)
			if down {
				r.abandon(key, "it is down")
			}
			return down
		})
		if len(keys) == 0 {
			return then(false)
		}
		return r.read(reading{settings: keys}, func(s seen) next {
			s.snap = first.snap
			return r.restore(s, keys, then)
		})
	})
}

func (r *restorer) restore(s seen, keys []override.Key, then func(more bool) next) next {
	changes := r.changesFor(s, keys)
	var fresh []cluster.SettingChange
	for _, c := range changes {
		key := override.KeyOf(c)
		if delete(r.applied, key); !r.restoring[key] {
			fresh = append(fresh, c)
		}
	}
	return r.alter(changes, s.failed, func(failed cluster.ResourceErrors) next {
		for _, c := range changes {
			r.restoring[override.KeyOf(c)] = failed[c.Resource] == nil
		}
		if fresh = slices.DeleteFunc(fresh, func(c cluster.SettingChange) bool { return failed[c.Resource] != nil }); len(fresh) > 0 {
			r.log("put back " + describeRestored(fresh))
		}
		more, err := r.judge(s, keys, failed)
		if err != nil {
			return fail(err)
		}
		return then(more)
	})
}

// changesFor journals the overrides that are seen to be restored, and returns the edits for the others. Each is
// written at least once, since a read that shows the old value may merely be stale.
func (r *restorer) changesFor(s seen, keys []override.Key) []cluster.SettingChange {
	var changes []cluster.SettingChange
	var restored []override.Key
	r.view.stalls = nil
	for _, key := range keys {
		if s.failed[key.Resource] != nil {
			continue
		}
		o, now := r.Overrides[key], s.values[key]
		uid := uidOf(s.snap, key.Resource, o.TopicUID)
		final, theirs := o.Restoration(now, uid)
		if theirs {
			r.record(journal.Record{Afterwards: cluster.Plain(fmt.Sprintf("Someone else set %s=%s on %s meanwhile, and it stays.", key.Name, final.Value, key.Resource))})
		}
		reason, impatient := minISRMustStay(r.job, s.snap, key), r.since(r.started) > r.patience
		switch {
		case final == now && (theirs || r.restoring[key] || uid != o.TopicUID && !key.IsList() || reason != "" && impatient):
			restored = append(restored, key)
			delete(r.applied, key)
		case reason == "":
			changes = append(changes, key.Become(final))
		case impatient:
			r.abandon(key, reason)
		case r.since(r.started) >= r.longestWait(): // any sooner, it may be a stale read
			r.view.stalls = []progress.Stall{minISRStall(key, reason)}
		}
	}
	if len(restored) > 0 {
		r.record(journal.Record{Restored: restored})
	}
	return changes
}

func minISRStall(key override.Key, reason string) progress.Stall {
	stall := progress.Explain(progress.Unsafe, cluster.NoBroker)
	stall.Summary = cluster.Plain("the min ISR of " + key.Resource.String() + " stays lowered: " + reason)
	stall.Remedy = "start the brokers that are down, or let the move end"
	return stall
}

// judge deals with the overrides whose resource could not be read or changed.
func (r *restorer) judge(s seen, keys []override.Key, failed cluster.ResourceErrors) (more bool, retry error) {
	neverApplied := func(key override.Key) bool {
		return permanent(failed[key.Resource]) && s.failed[key.Resource] == nil && s.values[key] == r.Overrides[key].Before
	}
	// A resource's edits are refused together, so the others may pass once a needless one is dropped.
	retriable := map[cluster.Resource]bool{}
	for _, key := range keys {
		if !r.Overrides[key].Restored && neverApplied(key) {
			retriable[key.Resource] = true
		}
	}
	for _, key := range keys {
		o, err := r.Overrides[key], failed[key.Resource]
		silentBroker := err != nil && key.Resource.Broker != cluster.NoBroker && !errors.Is(err, cluster.ErrNoController)
		switch {
		case o.Restored || r.abandoned[key] != "":
		case errors.Is(err, cluster.ErrNotFound) && key.Resource.Topic != "" && s.snap.Topic(key.Resource.Topic) == nil, neverApplied(key):
			r.record(journal.Record{Restored: []override.Key{key}})
		case errors.Is(err, cluster.ErrNotFound) && key.Resource.Topic != "" && r.since(r.started) < staleness:
			more = true // the two reads disagree on whether the topic exists
		case retriable[key.Resource]:
			more = true
		case permanent(err), silentBroker && r.since(r.started) > r.patience:
			r.abandon(key, err.Error())
		case err != nil:
			retry = err
		default:
			more = true
		}
	}
	return more, retry
}

func (r *restorer) abandon(key override.Key, reason string) {
	r.abandoned[key] = reason
	r.logOnce(fmt.Sprintf("cannot put back %s on %s: %s", key.Name, key.Resource, reason))
}

// describeRestored sums up the throttles, of which every job has dozens, and names any other setting.
func describeRestored(changes []cluster.SettingChange) string {
	var texts, topics []string
	var brokers []cluster.BrokerID
	for _, c := range changes {
		switch key := override.KeyOf(c); {
		case key.IsList():
			topics = append(topics, c.Resource.Topic)
		case key.IsThrottle() && c.Resource.Broker != cluster.NoBroker:
			brokers = append(brokers, c.Resource.Broker)
		case c.Edit == cluster.Delete:
			texts = append(texts, fmt.Sprintf("the inherited %s of %s", c.Name, c.Resource))
		default:
			texts = append(texts, fmt.Sprintf("%s=%s on %s", c.Name, c.Value, c.Resource))
		}
	}
	if len(topics) > 0 {
		texts = slices.Insert(texts, 0, "the throttled replicas of "+units.Count(len(slices.Compact(topics)), "topic"))
	}
	if len(brokers) > 0 {
		texts = slices.Insert(texts, 0, "the throttle rates of "+step.Brokers(slices.Compact(brokers)))
	}
	return step.Few(texts)
}

// stillOverridden is a sentence on what a job leaves changed, to follow another, or "".
func stillOverridden(overrides override.Set) string {
	var texts []string
	for _, o := range overrides.Pending() {
		texts = append(texts, step.Change(o.Become(o.Before)))
	}
	if len(texts) == 0 {
		return ""
	}
	return ". Unless another process goes on with it, these settings are still to be put back: " + strings.Join(texts, "; ")
}
