// Package loan works out how to change a setting for a while and then put it back exactly, although others may
// change it meanwhile and any read of it may be stale. It does no I/O.
package loan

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

// IsList reports a list of throttled replicas.
func (k Key) IsList() bool {
	return k.Name == cluster.LeaderThrottledKey || k.Name == cluster.FollowerThrottledKey
}

// IsThrottle reports a rate or a list that slows copying.
func (k Key) IsThrottle() bool {
	return k.IsList() || k.Name == cluster.LeaderRateKey || k.Name == cluster.FollowerRateKey || k.Name == cluster.RecoveryRateKey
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
func (k Key) Compare(o Key) int {
	return cmp.Or(cmp.Compare(k.Resource.Topic, o.Resource.Topic), cmp.Compare(k.Resource.Broker, o.Resource.Broker), cmp.Compare(k.Name, o.Name))
}

// Note is the journal's record of a write that is about to be made.
type Note struct {
	Key
	TopicUID string `json:"topic_uid,omitempty"`
	Before   Value  `json:"before"`
	// Written holds the new value, or the items added to a list.
	Written []string `json:"written"`
}

// Loan sums up the notes on one setting.
type Loan struct {
	Key
	TopicUID string
	Before   Value
	Repaid   bool
	// ours holds all that was ever written. A stale read may show any of it, and it must not pass for someone else's.
	ours map[string]bool
}

// Book holds a job's loans.
type Book map[Key]*Loan

// Enter adds a note to the book.
func (b Book) Enter(n Note) {
	l := b[n.Key]
	if l == nil {
		l = &Loan{Key: n.Key, ours: map[string]bool{}}
		b[n.Key] = l
	}
	l.TopicUID, l.Before, l.Repaid = n.TopicUID, n.Before, false
	for _, item := range n.Written {
		l.ours[item] = true
	}
}

// Owed lists the loans that are not repaid, in order.
func (b Book) Owed() []*Loan {
	var owed []*Loan
	for _, l := range b {
		if !l.Repaid {
			owed = append(owed, l)
		}
	}
	slices.SortFunc(owed, func(x, y *Loan) int { return x.Compare(y.Key) })
	return owed
}

// Borrow returns the note to journal before writing to a setting that now has the given value.
func (b Book) Borrow(key Key, topicUID string, now Value, written ...string) Note {
	note := Note{Key: key, TopicUID: topicUID, Before: now, Written: written}
	switch l := b[key]; {
	case l == nil, !key.IsList() && l.Overruled(now): // what someone else has set since is the value to come back to
	case l.TopicUID == topicUID && !l.Repaid:
		note.Before = l.Before
	case l.holds(now):
		note.Before, _ = l.Repayment(now, topicUID)
	}
	return note
}

// Note restates the loan, for another job to take over.
func (l *Loan) Note() Note {
	return Note{Key: l.Key, TopicUID: l.TopicUID, Before: l.Before, Written: slices.Sorted(maps.Keys(l.ours))}
}

// Overruled reports a value that someone else has set since the loan began. An empty one is a value withheld.
func (l *Loan) Overruled(now Value) bool {
	return l != nil && !l.Repaid && now.Value != "" && !l.ours[now.Value] && now != l.Before
}

// Covers reports whether the journal already tells of writing this value.
func (l *Loan) Covers(value string) bool { return l != nil && !l.Repaid && l.ours[value] }

// holds reports whether the value shows anything that the job wrote, or the empty list that trimming leaves.
func (l *Loan) holds(v Value) bool {
	if !l.IsList() {
		return v.Known && l.ours[v.Value]
	}
	return v == cluster.Known("") || slices.ContainsFunc(split(v), func(item string) bool { return l.ours[item] })
}

// Repayment is the value that the setting should end with, given the one that it has. A value that someone else has
// set meanwhile is theirs, and stays.
func (l *Loan) Repayment(now Value, topicUID string) (final Value, theirs bool) {
	recreated := l.TopicUID != topicUID
	switch {
	case l.IsList():
		return l.listRepayment(now, recreated), false
	case recreated:
		return now, false
	case l.Overruled(now):
		return now, true
	}
	return l.Before, false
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
