package job

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"ballast/actions/job/internal/loan"
	"ballast/cluster"
)

// values holds what is set on the resources themselves.
type values map[loan.Key]loan.Value

// describe reads settings, and says which resources did not tell.
func (d *driver) describe(ctx context.Context, keys []loan.Key) (values, cluster.ResourceErrors, error) {
	now, failed := values{}, cluster.ResourceErrors{}
	if len(keys) == 0 {
		return now, failed, nil
	}
	resources, names := map[cluster.Resource]bool{}, map[string]bool{}
	for _, key := range keys {
		resources[key.Resource], names[key.Name] = true, true
	}
	asked := slices.Sorted(maps.Keys(names))
	described, err := d.cluster.Describe(ctx, slices.Collect(maps.Keys(resources)), asked...)
	for _, one := range described {
		if one.Err != nil {
			failed[one.Resource] = one.Err
			continue
		}
		for _, name := range asked {
			now[loan.Key{Resource: one.Resource, Name: name}] = one.Override(name)
		}
	}
	return now, failed, err
}

func (d *driver) describeAll(ctx context.Context, keys []loan.Key) (values, error) {
	now, failed, err := d.describe(ctx, keys)
	return now, cmp.Or(err, firstOf(failed))
}

func (d *driver) alter(ctx context.Context, changes []cluster.SettingChange) (cluster.ResourceErrors, error) {
	if err := d.commit(ctx); err != nil || len(changes) == 0 {
		return nil, err
	}
	return d.cluster.Alter(ctx, changes)
}

// firstOf picks one resource's error, and prefers one that will last.
func firstOf(failed cluster.ResourceErrors) error {
	var first error
	for _, r := range slices.SortedFunc(maps.Keys(failed), func(a, b cluster.Resource) int { return cmp.Compare(a.String(), b.String()) }) {
		if first == nil || lasting(failed[r]) && !lasting(first) {
			first = fmt.Errorf("the settings of %s: %w", r, failed[r])
		}
	}
	return first
}

func uidOf(s *cluster.Snapshot, r cluster.Resource, fallback string) string {
	if t := s.Topic(r.Topic); t != nil {
		return t.UID
	}
	return fallback
}

// borrow makes the plan's temporary changes for the topics of these moves. Each topic's come just before its first
// move and go after its last, so that a lowered minimum lasts no longer than the copy that needs it.
func (d *driver) borrow(ctx context.Context, tasks []*task) error {
	uids := map[string]string{}
	for _, t := range tasks {
		uids[t.Topic] = t.TopicUID
	}
	var keys []loan.Key
	var due []cluster.SettingChange
	for _, c := range d.steps.Borrowed {
		key := loan.KeyOf(c)
		if _, needed := uids[c.Resource.Topic]; (needed || c.Resource.Topic == "") && !d.lent[key] && !slices.Contains(keys, key) {
			keys, due = append(keys, key), append(due, c)
		}
	}
	if len(due) == 0 {
		return nil
	}
	snap, err := d.read(ctx, cluster.Query{Topics: topicsOf(idsOf(tasks))})
	if err != nil {
		return err
	}
	due = slices.DeleteFunc(due, func(c cluster.SettingChange) bool {
		planned := uids[c.Resource.Topic]
		return c.Resource.Topic != "" && (snap.Topic(c.Resource.Topic) == nil || planned != "" && uidOf(snap, c.Resource, "") != planned)
	})
	return d.lend(ctx, snap, due)
}

// lend sets values that are to be put back.
func (d *driver) lend(ctx context.Context, snap *cluster.Snapshot, changes []cluster.SettingChange) error {
	var keys []loan.Key
	for _, c := range changes {
		keys = append(keys, loan.KeyOf(c))
	}
	now, failed, err := d.describe(ctx, keys)
	if err != nil {
		return err
	}
	changes = slices.DeleteFunc(changes, func(c cluster.SettingChange) bool { return failed[c.Resource] != nil })
	for _, c := range changes {
		key := loan.KeyOf(c)
		d.write(record{Loans: []loan.Note{d.loans.Borrow(key, uidOf(snap, c.Resource, ""), now[key], c.Value)}})
	}
	refused, err := d.alter(ctx, changes)
	if err != nil {
		return err
	}
	for _, c := range changes {
		if refused[c.Resource] == nil {
			d.lent[loan.KeyOf(c)] = true
			d.write(record{Log: "set " + changeWords([]cluster.SettingChange{c}) + " for the length of the copy"})
		}
	}
	maps.Copy(failed, refused)
	maps.DeleteFunc(failed, func(_ cluster.Resource, err error) bool { return errors.Is(err, cluster.ErrNotFound) })
	return firstOf(failed)
}
