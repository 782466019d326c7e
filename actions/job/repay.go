package job

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"ballast/actions/job/internal/loan"
	"ballast/cluster"
)

func anyLoan(*loan.Loan) bool    { return true }
func isCordon(l *loan.Loan) bool { return l.Name == cluster.CordonKey }

// repayment is one attempt to put settings back, over as many rounds as it takes.
type repayment struct {
	started  time.Time
	written  map[loan.Key]bool
	hopeless map[loan.Key]bool
}

// repay puts settings back and reads them again to be sure. It leaves those that it cannot change, such as a dead
// broker's, owed in the journal.
func (d *driver) repay(ctx context.Context, due func(*loan.Loan) bool) error {
	r := repayment{time.Now(), map[loan.Key]bool{}, map[loan.Key]bool{}}
	return d.persist(ctx, func() error {
		owed := slices.DeleteFunc(d.loans.Owed(), func(l *loan.Loan) bool { return !due(l) || r.hopeless[l.Key] })
		if len(owed) == 0 {
			return nil
		}
		return d.repayRound(ctx, r, owed)
	})
}

func (d *driver) repayRound(ctx context.Context, r repayment, owed []*loan.Loan) error {
	topics := []string{}
	for _, l := range owed {
		if l.Resource.Topic != "" {
			topics = append(topics, l.Resource.Topic)
		}
	}
	snap, err := d.read(ctx, cluster.Query{Topics: slices.Compact(topics)})
	if err != nil {
		return err
	}
	var keys []loan.Key
	for _, l := range owed {
		if id := l.Resource.Broker; id != cluster.NoBroker && !snap.Alive(id) {
			d.giveUp(r, l.Key, errors.New("it is down"))
		} else {
			keys = append(keys, l.Key)
		}
	}
	now, failed, err := d.describe(ctx, keys)
	if err != nil {
		return err
	}
	changes := d.repaymentsDue(r, snap, keys, now, failed)
	refused, err := d.alter(ctx, changes)
	if err != nil {
		return err
	}
	maps.Copy(failed, refused)
	var fresh []cluster.SettingChange
	for _, c := range changes {
		if key := loan.KeyOf(c); refused[c.Resource] == nil && !r.written[key] {
			r.written[key], fresh = true, append(fresh, c)
		}
	}
	if len(fresh) > 0 {
		d.write(record{Log: "put back " + repaymentWords(fresh)})
	}
	return d.judgeRepayment(r, keys, now, failed)
}

// repaymentsDue journals the loans that are seen to be settled, and returns the edits for the others. Each is written
// at least once, since a read that shows the old value may merely be stale.
func (d *driver) repaymentsDue(r repayment, snap *cluster.Snapshot, keys []loan.Key, now values, failed cluster.ResourceErrors) []cluster.SettingChange {
	var changes []cluster.SettingChange
	var repaid []loan.Key
	for _, key := range keys {
		if failed[key.Resource] != nil {
			continue
		}
		l := d.loans[key]
		uid := uidOf(snap, key.Resource, l.TopicUID)
		final, theirs := l.Repayment(now[key], uid)
		if theirs {
			d.write(record{Afterwards: fmt.Sprintf("Someone else set %s meanwhile, and it stays.", changeWords([]cluster.SettingChange{key.Become(final)}))})
		}
		if final == now[key] && (theirs || r.written[key] || uid != l.TopicUID && !key.IsList()) {
			repaid = append(repaid, key)
			delete(d.lent, key)
		} else {
			changes = append(changes, key.Become(final))
		}
	}
	if len(repaid) > 0 {
		d.write(record{Repaid: repaid})
	}
	return changes
}

func (d *driver) judgeRepayment(r repayment, keys []loan.Key, now values, failed cluster.ResourceErrors) error {
	var result error
	for _, key := range keys {
		err := failed[key.Resource]
		value, told := now[key]
		impatient := time.Since(r.started) > d.options.Patience+staleness
		switch {
		case d.loans[key].Repaid:
		case errors.Is(err, cluster.ErrNotFound) && key.Resource.Topic != "", lasting(err) && told && value == d.loans[key].Before:
			d.write(record{Repaid: []loan.Key{key}}) // the topic is gone, or the change never applied
		case lasting(err), impatient && err != nil && key.Resource.Broker != cluster.NoBroker && !errors.Is(err, cluster.ErrNoController):
			d.giveUp(r, key, err)
		case err != nil:
			result = err
		case result == nil:
			result = errNotYet
		}
	}
	return result
}

func (d *driver) giveUp(r repayment, key loan.Key, cause error) {
	r.hopeless[key] = true
	d.write(record{Log: fmt.Sprintf("cannot put back %s on %s: %v", key.Name, key.Resource, cause)})
}

// adoptDebts takes over the throttles that earlier jobs left on brokers which have since returned. They would
// otherwise pass for the operator's own, and be kept for ever.
func (d *driver) adoptDebts(snap *cluster.Snapshot) {
	if !d.Plan.MovesData() {
		return
	}
	entries, _ := d.store.entries(d.Plan.ClusterID) // without them, the audit still finds the throttles
	debts := slices.DeleteFunc(owed(entries), func(n loan.Note) bool {
		return !n.IsThrottle() || d.loans[n.Key] != nil || !snap.Alive(n.Resource.Broker)
	})
	if len(debts) > 0 {
		d.write(record{Loans: debts})
	}
}

// repayLate tries again to put back what a job that has ended could not.
func (d *driver) repayLate(ctx context.Context, err error) error {
	if err != nil {
		return err
	}
	entries, err := d.store.entries(d.Plan.ClusterID)
	if err != nil {
		return err
	}
	stillOwed := owed(entries)
	for _, l := range d.loans.Owed() {
		if !slices.ContainsFunc(stillOwed, func(n loan.Note) bool { return n.Key == l.Key }) {
			d.write(record{Repaid: []loan.Key{l.Key}}) // a later job has dealt with it
		}
	}
	if err := d.repay(ctx, anyLoan); err != nil {
		return err
	}
	if owed := d.loans.Owed(); len(owed) > 0 {
		return meaning(ErrIncomplete, "%s on %s still cannot be put back: `ballast jobs show %s` says why", owed[0].Name, owed[0].Resource, d.ID)
	}
	return nil
}
