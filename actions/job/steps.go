package job

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"ballast/actions/job/internal/loan"
	"ballast/cluster"
)

// The steps that a journal marks as finished. Each can also be repeated safely, for a crash before the mark.
const (
	stepCancels    step = "cancels"
	stepUncordon   step = "uncordon"
	stepCreate     step = "create"
	stepSettings   step = "settings"
	stepCordon     step = "cordon"
	stepAsked      step = "asked"     // the server has accepted one of its own steps
	stepHandOver   step = "hand-over" // and all of them
	stepProof      step = "proof"     // the brokers are empty
	stepUnregister step = "unregister"
)

// carryOut takes the job to its end, by its plan or by a cancel.
func (d *driver) carryOut(ctx context.Context) error {
	d.phase = "reading the cluster"
	err := d.persist(ctx, func() error {
		_, err := d.read(ctx, cluster.Query{Want: cluster.Members | cluster.Throttles, Topics: []string{}})
		return err
	})
	if d.state().Ended() {
		return d.repayLate(ctx, err)
	}
	if err == nil {
		d.adoptDebts(d.known)
		err = d.takeSteps(ctx)
	}
	if errors.Is(err, errCancelOrdered) {
		d.unwound = true
		if err = d.planCancel(ctx); err == nil {
			err = d.takeSteps(ctx)
		}
	}
	if err != nil {
		return err
	}
	end := &ending{State: Done}
	if d.cancelling {
		end.State = Cancelled
	} else if d.incomplete() {
		end.State, end.Error = Partial, d.unproven
	}
	d.write(record{End: end, Log: "ended: " + string(end.State)})
	return nil
}

func (d *driver) takeSteps(ctx context.Context) error {
	steps := d.steps
	for _, s := range []struct {
		mark   step // none for those that work out from the cluster what is left
		needed bool
		take   func(context.Context) error
	}{
		{stepCancels, len(steps.Cancels) > 0 || d.cancelling, d.cancelMoves},
		{stepUncordon, len(steps.Uncordon) > 0, d.uncordon},
		{stepCreate, len(steps.Create) > 0, d.createTopics},
		{stepSettings, len(steps.Settings) > 0, d.configure},
		{stepCordon, len(steps.Cordon) > 0, d.cordon},
		{stepHandOver, hasNative(steps.Native), d.handOver},
		{"", len(steps.Native.Drain)+len(steps.Native.Rescale) > 0, d.watchServer},
		{"", true, d.moveUntilEmpty},
		{stepUnregister, len(steps.Unregister) > 0, d.unregister},
	} {
		if !s.needed || d.finished[s.mark] {
			continue
		}
		if err := d.proceed(ctx, s.mark != ""); err != nil {
			return err
		}
		if err := s.take(ctx); err != nil {
			return err
		}
		if s.mark != "" {
			d.write(record{Finished: s.mark})
		}
	}
	return nil
}

// proceed takes orders, and sits out a pause unless the caller has open moves to watch meanwhile.
func (d *driver) proceed(ctx context.Context, heedPause bool) error {
	err := d.takeOrders()
	for err == nil && heedPause && d.paused {
		err = d.wait(ctx, d.beat()/4)
	}
	return err
}

// send makes a request that changes the cluster, once the journal tells of it.
func (d *driver) send(ctx context.Context, log string, request func() error) error {
	d.write(record{Log: log})
	return d.persist(ctx, func() error {
		if err := d.commit(ctx); err != nil {
			return err
		}
		return request()
	})
}

func (d *driver) createTopics(ctx context.Context) error {
	for _, topic := range d.steps.Create {
		d.phase = "creating topic " + topic.Name
		query := cluster.Query{Topics: []string{topic.Name}}
		mayExist := d.resumed // an earlier request may have applied unseen
		err := d.send(ctx, "create topic "+topic.Name, func() error {
			if mayExist {
				if snap, err := d.read(ctx, query); err != nil || snap.Topic(topic.Name) != nil {
					return err
				}
			}
			mayExist = true
			return d.cluster.CreateTopic(ctx, topic)
		})
		if err != nil {
			return fmt.Errorf("creating topic %s: %w", topic.Name, err)
		}
		if err := d.await(ctx, query, func(s *cluster.Snapshot) bool { return s.Topic(topic.Name) != nil }); err != nil {
			return err
		}
	}
	return nil
}

func (d *driver) configure(ctx context.Context) error {
	d.phase = "changing settings"
	return d.change(ctx, d.steps.Settings)
}

// change makes edits that are meant to stay, with the earlier values in the journal.
func (d *driver) change(ctx context.Context, changes []cluster.SettingChange) error {
	keys := make([]loan.Key, len(changes))
	for i, c := range changes {
		keys[i] = loan.KeyOf(c)
	}
	var sent time.Time
	return d.persist(ctx, func() error {
		now, err := d.describeAll(ctx, keys)
		if err != nil {
			return err
		}
		if !sent.IsZero() {
			hidden := func(c cluster.SettingChange) bool {
				return c.Edit == cluster.Set && now[loan.KeyOf(c)].Value != c.Value || c.Edit == cluster.Delete && now[loan.KeyOf(c)].Known
			}
			if slices.ContainsFunc(changes, hidden) && time.Since(sent) < staleness {
				return errNotYet
			}
			return nil
		}
		notes := make([]loan.Note, len(changes))
		for i, key := range keys {
			notes[i] = loan.Note{Key: key, Before: now[key], Written: []string{changes[i].Value}}
		}
		d.write(record{Changed: notes})
		failed, err := d.alter(ctx, changes)
		if err = errors.Join(err, firstOf(failed)); err != nil {
			return err
		}
		sent = time.Now()
		d.write(record{Log: "set " + changeWords(changes)})
		return errNotYet
	})
}
