package machine

import (
	"errors"
	"maps"
	"slices"
	"strconv"

	"ballast/actions/internal/step"
	"ballast/actions/job/internal/journal"
	"ballast/actions/job/internal/ledger"
	"ballast/actions/job/internal/override"
	"ballast/actions/job/progress"
	"ballast/cluster"
)

// elrQuery is what clearsELR needs to judge changes of these settings. It is nil if none is a min ISR.
func elrQuery(keys []override.Key) *cluster.Query {
	var query *cluster.Query
	for _, key := range keys {
		if key.Name != cluster.MinISRKey {
			continue
		}
		if query == nil {
			query = brokersOnly(cluster.Moves | cluster.Configs | cluster.Liveness)
		}
		if key.Resource.Topic == "" { // a default reaches every topic
			query.Topics = nil
			break
		}
		query.Topics = append(query.Topics, key.Resource.Topic)
	}
	return query
}

// clearsELR says why a setting must not change now, or is "". Any change of min ISR makes Kafka forget the eligible
// leader replicas, and a partition that depends on them then stays offline when its brokers return.
func clearsELR(snap *cluster.Snapshot, key override.Key) string {
	if key.Name != cluster.MinISRKey {
		return ""
	}
	var ids []cluster.PartitionID
	for i := range snap.Topics {
		if t := &snap.Topics[i]; key.Resource.Topic == "" || key.Resource.Topic == t.Name {
			ids = append(ids, snap.DependsOnELR(t)...)
		}
	}
	if len(ids) == 0 {
		return ""
	}
	return "no in-sync replica of " + step.Few(ids) + " is running, and a change of min ISR would make Kafka forget which replicas may lead"
}

// stopsWrites lists the partitions that take acks=all writes now, and would not after a change of min ISR.
func stopsWrites(snap *cluster.Snapshot, change cluster.SettingChange) (ids []cluster.PartitionID) {
	if change.Name != cluster.MinISRKey {
		return nil
	}
	value, err := strconv.Atoi(change.Value)
	for _, t := range snap.Topics {
		after := t
		switch own := t.Name == change.Resource.Topic; {
		case own && change.Edit == cluster.Delete:
			after.MinISR, after.MinISRSource = snap.DefaultMinISR, cluster.FromDefault
		case err == nil && (own || change.Resource.Topic == "" && t.MinISRSource != cluster.FromTopic):
			after.MinISR, after.MinISRSource = cluster.Known(value), cluster.FromTopic
		default:
			continue
		}
		for i := range t.Partitions {
			p := &t.Partitions[i]
			was, _ := snap.State(&t, p)
			if is, _ := snap.State(&after, p); (is &^ was).Has(cluster.UnderMinISR) {
				ids = append(ids, t.IDOf(p))
			}
		}
	}
	return ids
}

// minISRMustStay says why a lowered min ISR cannot be put back yet, or is "".
func minISRMustStay(j *job, snap *cluster.Snapshot, key override.Key) string {
	topic := snap.Topic(key.Resource.Topic)
	if reason := clearsELR(snap, key); reason != "" || key.Name != cluster.MinISRKey || topic == nil {
		return reason
	}
	if snap.MovesUnknown {
		return "its open moves cannot be listed"
	}
	for i := range topic.Partitions {
		p := &topic.Partitions[i]
		switch id := topic.IDOf(p); {
		case p.Move != nil && len(p.Move.Adding) > 0:
			return "the move of " + id.String() + " is still open"
		case p.Leaderless() && j.Moves.ByID[id] != nil && j.Moves.ByID[id].Sends > 0:
			return id.String() + " has no leader"
		}
	}
	return ""
}

// applyOverrides makes the plan's temporary changes for the topics of these moves, and passes on the moves that may
// go. Each topic's come just before its first move, so that a lowered minimum lasts no longer than the copy.
func applyOverrides(j *job, tasks []*ledger.Task, then func([]*ledger.Task) next) next {
	uids := map[string]string{}
	for _, t := range tasks {
		uids[t.Topic] = t.TopicUID
	}
	var due []cluster.SettingChange
	for _, c := range j.Steps.Borrowed {
		key := override.KeyOf(c)
		if _, needed := uids[c.Resource.Topic]; (needed || c.Resource.Topic == "") && !j.applied[key] && !slices.Contains(keysOf(due), key) {
			due = append(due, c)
		}
	}
	if len(due) == 0 {
		return then(tasks)
	}
	query := &cluster.Query{Want: cluster.Configs | cluster.Liveness, Topics: topicsOfTasks(tasks)}
	return j.read(reading{query: query, settings: keysOf(due)}, func(s seen) next {
		held := map[string]string{}
		due = slices.DeleteFunc(due, func(c cluster.SettingChange) bool {
			topic, planned := c.Resource.Topic, uids[c.Resource.Topic]
			if topic != "" && (s.snap.Topic(topic) == nil || planned != "" && uidOf(s.snap, c.Resource, planned) != planned) {
				return true
			}
			held[topic] = clearsELR(s.snap, override.KeyOf(c))
			return held[topic] != ""
		})
		tasks = slices.DeleteFunc(tasks, func(t *ledger.Task) bool {
			if reason := held[t.Topic]; reason != "" {
				hold(j, t, "its min ISR cannot be lowered", elrStall(reason))
			}
			return held[t.Topic] != ""
		})
		return setOverrides(j, s, due, func() next { return then(tasks) })
	})
}

func elrStall(reason string) progress.Stall {
	stall := progress.Explain(progress.NoLeader, cluster.NoBroker)
	stall.Summary = reason
	return stall
}

// setOverrides sets values that are to be put back.
func setOverrides(j *job, s seen, changes []cluster.SettingChange, then func() next) next {
	changes = slices.DeleteFunc(changes, func(c cluster.SettingChange) bool { return s.failed[c.Resource] != nil })
	for _, c := range changes {
		key := override.KeyOf(c)
		j.record(journal.Record{Overrides: []override.Note{j.Overrides.NoteFor(key, uidOf(s.snap, c.Resource, ""), s.values[key], c.Value)}})
	}
	return j.alter(changes, s.failed, func(failed cluster.ResourceErrors) next {
		for _, c := range changes {
			if failed[c.Resource] == nil {
				j.applied[override.KeyOf(c)] = true
				j.log(describeChanges([]cluster.SettingChange{c}) + " for the length of the copy")
			}
		}
		maps.DeleteFunc(failed, func(_ cluster.Resource, err error) bool { return errors.Is(err, cluster.ErrNotFound) })
		if err := firstOf(failed); err != nil {
			return fail(err)
		}
		return then()
	})
}
