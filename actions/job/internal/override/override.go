// Package override works out how to change a setting for a while and then put it back exactly, although others may
// change it meanwhile and any read of it may be stale. It does no I/O.
package override

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"ballast/cluster"
)

// Value is what is set on a resource itself. It is unknown where the resource inherits the setting.
type Value = cluster.Maybe[string]

// Key names a setting of a resource.
type Key struct {
	Resource cluster.Resource `json:"resource"`
	Name     string           `json:"name"`
}

// KeyOf is the setting that a change edits.
func KeyOf(c cluster.SettingChange) Key { return Key{c.Resource, c.Name} }

// EditsDirCordon reports a change that adds to a broker's cordon or takes from it, and leaves the rest as it is.
func EditsDirCordon(c cluster.SettingChange) bool {
	return c.Name == cluster.CordonKey && (c.Edit == cluster.Append || c.Edit == cluster.Subtract)
}

// IsList reports a list of throttled replicas.
func (k Key) IsList() bool {
	return k.Name == cluster.LeaderThrottledKey || k.Name == cluster.FollowerThrottledKey
}

// IsThrottle reports a rate or a list that slows copying.
func (k Key) IsThrottle() bool {
	return k.IsList() || k.Name == cluster.LeaderRateKey || k.Name == cluster.FollowerRateKey || k.Name == cluster.RecoveryRateKey ||
		k.Name == cluster.DirRateKey
}

// Become is the edit that gives the setting a value, or has it inherit again.
func (k Key) Become(v Value) cluster.SettingChange {
	if !v.Known {
		return k.edit(cluster.Delete, "")
	}
	return k.edit(cluster.Set, v.Value)
}

func (k Key) edit(how cluster.Edit, value string) cluster.SettingChange {
	return cluster.SettingChange{Resource: k.Resource, Name: k.Name, Edit: how, Value: value}
}

// Compare orders keys by resource, then by name.
func (k Key) Compare(other Key) int {
	return cmp.Or(cmp.Compare(k.Resource.Topic, other.Resource.Topic), cmp.Compare(k.Resource.Broker, other.Resource.Broker), cmp.Compare(k.Name, other.Name))
}

// Note is the journal's record of a write that is about to be made.
type Note struct {
	Key
	TopicUID string `json:"topic_uid,omitempty"`
	Before   Value  `json:"before"`
	// Written holds the new value, or the items added to a list.
	Written []string `json:"written"`
}

// Override sums up the notes on one setting.
type Override struct {
	Key
	TopicUID string
	Before   Value
	Restored bool
	// ours holds all that was ever written. A stale read may show any of it, and it must not pass for someone else's.
	ours map[string]bool
}

// Set holds a job's overrides.
type Set map[Key]*Override

// Enter adds a note to the set.
func (s Set) Enter(n Note) {
	o := s[n.Key]
	if o == nil {
		o = &Override{Key: n.Key, ours: map[string]bool{}}
		s[n.Key] = o
	}
	o.TopicUID, o.Before, o.Restored = n.TopicUID, n.Before, false
	for _, item := range n.Written {
		o.ours[item] = true
	}
}

// Pending lists the overrides that are not restored, in order.
func (s Set) Pending() []*Override {
	var pending []*Override
	for _, o := range s {
		if !o.Restored {
			pending = append(pending, o)
		}
	}
	slices.SortFunc(pending, func(x, y *Override) int { return x.Compare(y.Key) })
	return pending
}

// NoteFor returns the note to journal before writing to a setting that now has the given value.
func (s Set) NoteFor(key Key, topicUID string, now Value, written ...string) Note {
	note := Note{Key: key, TopicUID: topicUID, Before: now, Written: written}
	switch o := s[key]; {
	case o == nil, !key.IsList() && o.Superseded(now): // what someone else has set since is the value to come back to
	case o.TopicUID == topicUID && !o.Restored:
		note.Before = o.Before
	case o.holds(now):
		note.Before, _ = o.Restoration(now, topicUID)
	}
	return note
}

// Note restates the override, for another job to take over.
func (o *Override) Note() Note {
	return Note{Key: o.Key, TopicUID: o.TopicUID, Before: o.Before, Written: slices.Sorted(maps.Keys(o.ours))}
}

// Superseded reports a value that someone else has set since the override began. An empty one is a value withheld.
func (o *Override) Superseded(now Value) bool {
	return o != nil && !o.Restored && now.Value != "" && !o.ours[now.Value] && now != o.Before
}

// Covers reports whether the journal already tells of writing this value.
func (o *Override) Covers(value string) bool { return o != nil && !o.Restored && o.ours[value] }

// holds reports whether the value shows anything that the job wrote, or the empty list that trimming leaves.
func (o *Override) holds(v Value) bool {
	if !o.IsList() {
		return v.Known && o.ours[v.Value]
	}
	return v == cluster.Known("") || slices.ContainsFunc(split(v), func(item string) bool { return o.ours[item] })
}

// Restoration is the value that the setting should end with, given the one that it has. A value that someone else has
// set meanwhile is theirs, and stays.
func (o *Override) Restoration(now Value, topicUID string) (final Value, theirs bool) {
	recreated := o.TopicUID != topicUID
	switch {
	case o.IsList():
		return o.listRestoration(now, recreated), false
	case recreated:
		return now, false
	case o.Superseded(now):
		return now, true
	}
	return o.Before, false
}

func split(list Value) []string {
	var items []string
	for item := range strings.SplitSeq(list.Value, ",") {
		if item = strings.TrimSpace(item); item != "" {
			items = append(items, item)
		}
	}
	return items
}

// PendingNotes restates the overrides that are not restored, for other jobs to see.
func (s Set) PendingNotes() []Note {
	var notes []Note
	for _, o := range s.Pending() {
		notes = append(notes, o.Note())
	}
	return notes
}
