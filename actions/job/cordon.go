package job

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"ballast/actions/job/internal/loan"
	"ballast/cluster"
)

// allDirs cordons a whole broker.
const allDirs = "*"

func cordonOf(id cluster.BrokerID) loan.Key {
	return loan.Key{Resource: cluster.BrokerResource(id), Name: cluster.CordonKey}
}

// cordon keeps new topics off the brokers. Where it cannot, the scans at the end find those that land there.
func (d *driver) cordon(ctx context.Context) error {
	for _, id := range d.steps.Cordon {
		d.phase = "cordoning broker " + id.String()
		key := cordonOf(id)
		err := d.persist(ctx, func() error {
			now, err := d.describeAll(ctx, []loan.Key{key})
			if err == nil {
				d.write(record{Changed: []loan.Note{{Key: key, Before: now[key], Written: []string{allDirs}}}})
				var failed cluster.ResourceErrors
				failed, err = d.alter(ctx, []cluster.SettingChange{key.Become(cluster.Known(allDirs))})
				err = errors.Join(err, firstOf(failed))
			}
			if errors.Is(err, cluster.ErrUnreachable) && d.stopped(ctx, id) {
				return meaning(cluster.ErrRejected, "it has stopped")
			}
			return err
		})
		switch {
		case err == nil:
			d.write(record{Log: "cordon broker " + id.String()})
		case errors.Is(err, cluster.ErrRejected):
			d.write(record{Log: fmt.Sprintf("broker %d cannot be cordoned: %v", id, err)})
		default:
			return err
		}
	}
	return nil
}

func (d *driver) stopped(ctx context.Context, id cluster.BrokerID) bool {
	snap, err := d.read(ctx, cluster.Query{Topics: []string{}})
	return err == nil && !snap.Alive(id)
}

// uncordon treats each cordon as a loan that falls due, so that a dead broker's stays on record like any other.
func (d *driver) uncordon(ctx context.Context) error {
	d.phase = "lifting the cordon of " + brokerWords(d.steps.Uncordon)
	query := cluster.Query{Want: cluster.Members | cluster.Throttles, Topics: []string{}}
	if err := d.persist(ctx, func() error { _, err := d.read(ctx, query); return err }); err != nil || !d.known.Can(cluster.Cordoning) {
		return err
	}
	entries, _ := d.store.entries(d.Plan.ClusterID) // without them, the whole cordon goes
	var notes []loan.Note
	for _, id := range d.steps.Uncordon {
		key := cordonOf(id)
		before, ours := earlierCordon(entries, key)
		if _, set := d.changed[key]; set {
			before, ours = d.changed[key], true
		}
		note := loan.Note{Key: key, Before: before, Written: []string{allDirs}}
		if !d.known.Alive(id) {
			if ours {
				notes = append(notes, note)
			}
			continue
		}
		if before.Value == allDirs {
			note.Before = loan.Value{}
		}
		if now, _, err := d.describe(ctx, []loan.Key{key}); err == nil && d.known.Broker(id).Membership == cluster.Cordoned {
			note.Written = append(note.Written, now[key].Value) // a cordon of each directory by name
		}
		notes = append(notes, note)
	}
	d.write(record{Loans: notes})
	if err := d.repay(ctx, isCordon); err != nil {
		return err
	}
	return d.await(ctx, query, func(s *cluster.Snapshot) bool {
		return !slices.ContainsFunc(d.steps.Uncordon, func(id cluster.BrokerID) bool {
			return s.Alive(id) && s.Broker(id).Membership == cluster.Cordoned
		})
	})
}

// recallCordons turns the cordons that this job has set into loans, to be repaid.
func (d *driver) recallCordons() {
	for _, id := range d.Plan.Steps.Cordon {
		key := cordonOf(id)
		if before, set := d.changed[key]; set && d.loans[key] == nil {
			d.write(record{Loans: []loan.Note{{Key: key, Before: before, Written: []string{allDirs}}}})
		}
	}
}
