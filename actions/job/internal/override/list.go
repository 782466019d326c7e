package override

import (
	"slices"
	"strconv"
	"strings"

	"ballast/cluster"
)

const (
	// everything throttles every replica of a topic, and cannot be mixed with pairs.
	everything = "*"
	// longestValue is Kafka's limit. A broker answers a longer one by closing the connection.
	longestValue = 32767
)

// Pair is how a list of throttled replicas names one.
func Pair(partition int32, broker cluster.BrokerID) string {
	return strconv.Itoa(int(partition)) + ":" + broker.String()
}

// ListEdit is one change to a list of throttled replicas.
type ListEdit struct {
	Change cluster.SettingChange
	Added  []string // to be journalled first
}

// Editing says how a list that already has items is changed.
type Editing int

const (
	// InPlace appends and subtracts, which keeps whatever someone else adds at the same moment.
	InPlace Editing = iota
	// Whole always sets the whole value. With ZooKeeper, an append that meets an empty list stores a leading comma,
	// which turns the throttle off and keeps brokers from starting. A read cannot rule that out, as it may be stale.
	Whole
)

// Extend returns the edit that makes a list cover the wanted pairs, if it does not. Where the pairs cannot fit, the
// whole topic is throttled. A list with an empty item is written anew.
func (s Set) Extend(key Key, now Value, wanted []string, how Editing) (ListEdit, bool) {
	have := split(now)
	missing := without(wanted, have)
	if len(missing) == 0 && (len(have) == 0 || !hasEmptyItem(now)) || slices.Contains(have, everything) {
		return ListEdit{}, false
	}
	after := join(slices.Concat(have, missing))
	if len(after.Value) <= longestValue && how == InPlace && len(have) > 0 && !hasEmptyItem(now) {
		return ListEdit{key.edit(cluster.Append, join(missing).Value), missing}, true
	}
	if len(after.Value) > longestValue {
		after = join(slices.Concat(without(have, s[key].spent(have, wanted)), missing))
	}
	if len(after.Value) > longestValue {
		after, missing = cluster.Known(everything), []string{everything}
	}
	return ListEdit{key.Become(after), missing}, true
}

// Trim returns the edit that takes out the job's pairs which are no longer wanted, if there are any. What flows to a
// listed replica counts against the rate even when it is in sync, so a finished move would slow the others.
func (s Set) Trim(key Key, now Value, wanted []string, how Editing) (ListEdit, bool) {
	have := split(now)
	spent := s[key].spent(have, wanted)
	switch kept := without(have, spent); {
	case len(spent) == 0:
		return ListEdit{}, false
	case len(kept) == 0: // subtracting the last item would leave an empty override
		return ListEdit{Change: key.Become(Value{})}, true
	case how == Whole:
		return ListEdit{Change: key.Become(join(kept))}, true
	}
	return ListEdit{Change: key.edit(cluster.Subtract, join(spent).Value)}, true
}

// WithoutOwn returns a list without those of the pairs that the job has ever written to it.
func (s Set) WithoutOwn(key Key, list Value, pairs []string) Value {
	o := s[key]
	own := slices.DeleteFunc(slices.Clone(pairs), func(pair string) bool { return o == nil || !o.ours[pair] })
	if kept := without(split(list), own); len(kept) < len(split(list)) {
		return join(kept)
	}
	return list
}

func hasEmptyItem(list Value) bool {
	return list.Value != "" && strings.Count(list.Value, ",") >= len(split(list))
}

func (o *Override) spent(have, wanted []string) []string {
	if o == nil || o.Restored {
		return nil
	}
	unwanted := without(without(have, wanted), split(o.Before))
	return slices.DeleteFunc(unwanted, func(item string) bool { return !o.ours[item] || item == everything })
}

// listRestoration is the earlier list, to the letter but for empty items, with whatever others have added since.
func (o *Override) listRestoration(now Value, recreated bool) Value {
	before := o.Before
	switch {
	case recreated, hasEmptyItem(before) && len(split(before)) == 0:
		before = Value{}
	case hasEmptyItem(before):
		before = join(split(before))
	}
	added := slices.DeleteFunc(without(split(now), split(before)), func(item string) bool { return o.ours[item] })
	switch {
	case len(added) == 0:
		return before
	case slices.Contains(added, everything) || slices.Contains(split(before), everything):
		return join(added)
	}
	return join(slices.Concat(split(before), added))
}

func join(items []string) Value { return cluster.Known(strings.Join(items, ",")) }

// without returns the distinct items, in order, that are not among the unwanted.
func without(items, unwanted []string) []string {
	seen := make(map[string]bool, len(unwanted))
	for _, item := range unwanted {
		seen[item] = true
	}
	var kept []string
	for _, item := range items {
		if !seen[item] {
			seen[item], kept = true, append(kept, item)
		}
	}
	return kept
}
