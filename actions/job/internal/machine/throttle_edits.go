package machine

import (
	"fmt"
	"maps"
	"slices"
	"strconv"

	"ballast/actions/job/internal/journal"
	"ballast/actions/job/internal/ledger"
	"ballast/actions/job/internal/override"
	"ballast/cluster"
)

// throttleEdits works out the edits that take the cluster's throttles to those that the job wants.
type throttleEdits struct {
	*job
	snap    *cluster.Snapshot
	rate    int64
	trim    bool // also unlist the moves that have ended
	editing override.Editing
	lists   map[override.Key][]string
	fresh   map[override.Key][]string // the pairs of moves that are about to be sent
	uids    map[string]string         // of the topics that have a move to throttle
	keys    []override.Key
	down    []cluster.BrokerID // would be throttled if they were running
	// othersMove says that someone else's moves are open, so any throttle that is already set may be theirs.
	othersMove bool
	// othersShift says the same of moves between disks, which have a rate of their own.
	othersShift bool

	changes []cluster.SettingChange
	notes   []override.Note
	rated   []override.Key
}

// newThrottleEdits wants every replica that could serve a copy listed as a leader, and every new one as a follower.
func newThrottleEdits(j *job, snap *cluster.Snapshot, fresh []*ledger.Task, trim bool) *throttleEdits {
	e := &throttleEdits{job: j, snap: snap, rate: j.Rate(), trim: trim, lists: map[override.Key][]string{}, uids: map[string]string{}}
	if !snap.Can(cluster.ControllerQuorum) {
		e.editing = override.Whole
	}
	var brokers []cluster.BrokerID
	list := func(t *ledger.Task, name string, ids []cluster.BrokerID) {
		key := override.Key{Resource: cluster.TopicResource(t.Topic), Name: name}
		for _, id := range ids {
			if e.lists[key] = append(e.lists[key], override.Pair(t.Partition, id)); !slices.Contains(brokers, id) {
				brokers = append(brokers, id)
			}
		}
	}
	add := func(t *ledger.Task) {
		for _, c := range t.Dirs { // a new replica that lands in the wrong directory is moved between disks too
			key := override.Key{Resource: cluster.BrokerResource(c.Broker), Name: cluster.DirRateKey}
			if !snap.Alive(c.Broker) {
				e.down = append(e.down, c.Broker)
			} else if !slices.Contains(e.keys, key) {
				e.keys = append(e.keys, key)
			}
		}
		if !t.Copies() {
			return
		}
		e.uids[t.Topic], j.throttles.topics[t.Topic] = t.TopicUID, true
		list(t, cluster.LeaderThrottledKey, t.From)
		list(t, cluster.FollowerThrottledKey, t.Added)
	}
	for _, t := range fresh {
		add(t)
	}
	e.fresh = maps.Clone(e.lists)
	for _, t := range j.Moves.All {
		if t.Transfers() && (t.Stage == journal.Open || t.Stage == journal.Waiting && t.Throttled) {
			add(t)
		}
	}
	want := func(r cluster.Resource, leader, follower string) {
		e.keys = append(e.keys, override.Key{Resource: r, Name: leader}, override.Key{Resource: r, Name: follower})
	}
	for topic := range j.throttles.topics {
		want(cluster.TopicResource(topic), cluster.LeaderThrottledKey, cluster.FollowerThrottledKey)
	}
	for _, id := range brokers {
		if snap.Alive(id) {
			want(cluster.BrokerResource(id), cluster.LeaderRateKey, cluster.FollowerRateKey)
		} else {
			e.down = append(e.down, id)
		}
	}
	slices.SortFunc(e.keys, override.Key.Compare)
	return e
}

// unclaimed reports a setting that has a value, and that the job has neither overridden nor left to its owner.
func (e *throttleEdits) unclaimed(key override.Key, now override.Value) bool {
	o := e.Overrides[key]
	return now.Value != "" && (o == nil || o.Restored) && e.throttles.theirs[key] != now.Value
}

// meetsUnknownOwner reports whether the job is about to take over a throttle that is already set.
func (e *throttleEdits) meetsUnknownOwner(s seen) bool {
	return slices.ContainsFunc(e.keys, func(key override.Key) bool {
		if !e.unclaimed(key, s.values[key]) {
			return false
		}
		_, needed := e.Overrides.Extend(key, s.values[key], e.lists[key], e.editing)
		return needed || !key.IsList()
	})
}

func (e *throttleEdits) work(s seen) {
	for _, key := range e.keys {
		switch {
		case s.failed[key.Resource] != nil:
		case key.IsList():
			e.editList(key, s.values[key])
		default:
			e.editRate(key, s.values[key])
		}
	}
}

func (e *throttleEdits) editList(key override.Key, now override.Value) {
	// A stale read may still show pairs that the job has just taken out, so a move's own are always written.
	certain := e.Overrides.WithoutOwn(key, now, e.fresh[key])
	if edit, needed := e.Overrides.Extend(key, certain, e.lists[key], e.editing); needed {
		note := e.Overrides.NoteFor(key, uidOf(e.snap, key.Resource, e.uids[key.Resource.Topic]), now, edit.Added...)
		if e.othersMove && e.unclaimed(key, now) {
			note.Before = override.Value{} // the items stay for as long as their owner keeps them, and are never written back
		}
		e.changes, e.notes = append(e.changes, edit.Change), append(e.notes, note)
	} else if edit, needed := e.Overrides.Trim(key, now, e.lists[key], e.editing); needed && e.trim {
		e.changes = append(e.changes, edit.Change)
	}
}

// withheld is how Kafka 2.4 shows a rate that is set.
var withheld = override.Value{Known: true}

// editRate leaves a rate that another job may own. That job would take the new rate for an operator's and keep it,
// and this one would then put the other's back for good.
func (e *throttleEdits) editRate(key override.Key, now override.Value) {
	if (e.othersMove || e.othersShift && key.Name == cluster.DirRateKey) && e.unclaimed(key, now) {
		e.throttles.theirs[key] = now.Value
		e.logOnce(fmt.Sprintf("the throttle of %s stays as it is: someone else's moves are open under it", key.Resource))
	}
	rate, o := strconv.FormatInt(e.rate, 10), e.Overrides[key]
	theirs := now.Value != "" && e.throttles.theirs[key] == now.Value
	if now == withheld {
		if o == nil || o.Restored { // it could not be put back
			e.logOnce(fmt.Sprintf("the throttle of %s stays as it is: this Kafka release does not report its rate", key.Resource))
			return
		}
		now.Value = e.throttles.written[key]
	}
	if theirs && now.Value == rate || (theirs || o.Superseded(now)) && !orderDue(e.job, key.Resource.Broker) {
		return
	}
	if delete(e.throttles.theirs, key); theirs {
		e.record(journal.Record{Afterwards: fmt.Sprintf("The throttle that %s had for someone else's moves is put back. "+
			"If those have ended, `ballast audit` shows how to remove it.", key.Resource)})
	}
	if !o.Covers(rate) || o.Superseded(now) {
		e.notes = append(e.notes, e.Overrides.NoteFor(key, "", now, rate))
	}
	if now.Value != rate {
		e.changes, e.rated = append(e.changes, key.Become(cluster.Known(rate))), append(e.rated, key)
	}
}
