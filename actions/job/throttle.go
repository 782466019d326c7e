package job

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"time"

	"ballast/actions/job/internal/loan"
	"ballast/cluster"
)

// lookahead is how many small moves are listed as throttled before their turn, so that they cost no write each.
// Larger ones are listed only while they are open: writes to a listed partition use up the rate.
const lookahead = 400

// throttle makes sure that the open moves and those about to be sent are throttled, whatever anyone has stripped.
// It returns the resources for which that failed. With trim, it also unlists the moves that have ended.
func (d *driver) throttle(ctx context.Context, snap *cluster.Snapshot, trim bool) (cluster.ResourceErrors, error) {
	if snap.Flavor == cluster.Redpanda {
		return nil, d.limitRecovery(ctx, snap)
	}
	if d.pace.Throttle == 0 || !snap.Can(cluster.Throttling) {
		return nil, nil
	}
	lists, uids, keys := d.throttlesWanted(snap)
	if slices.ContainsFunc(keys, func(key loan.Key) bool { return !key.IsList() && d.loans[key] == nil }) {
		d.adoptDebts(snap) // that broker may have been down when the job began
	}
	now, failed, err := d.describe(ctx, keys)
	if err != nil {
		return nil, err
	}
	var edits throttleEdits
	for _, key := range keys {
		switch {
		case failed[key.Resource] != nil:
		case key.IsList():
			d.editList(&edits, key, uidOf(snap, key.Resource, uids[key.Resource.Topic]), now[key], lists[key], trim)
		default:
			d.editRate(&edits, key, now[key])
		}
	}
	if len(edits.notes) > 0 {
		d.write(record{Loans: edits.notes})
	}
	refused, err := d.alter(ctx, edits.changes)
	if err != nil {
		return nil, err
	}
	maps.Copy(failed, refused)
	if snap.Rules.ZooKeeper {
		d.awaitRates(ctx, edits.changes, failed)
	}
	if trim {
		maps.DeleteFunc(d.throttled, func(topic string, _ bool) bool {
			_, wanted := uids[topic]
			return !wanted && refused[cluster.TopicResource(topic)] == nil
		})
	}
	d.rateOrdered = d.rateOrdered && len(failed) > 0
	if rated := slices.DeleteFunc(slices.Compact(edits.rated), func(id cluster.BrokerID) bool { return failed[cluster.BrokerResource(id)] != nil }); len(rated) > 0 {
		d.write(record{Log: fmt.Sprintf("throttle %s to %s", brokerWords(rated), throttleWords(d.pace.Throttle))})
	}
	for _, err := range failed {
		if forbidden(err) {
			return nil, fmt.Errorf("throttling the copy: %w (--throttle off goes without)", err)
		}
	}
	return failed, nil
}

// awaitRates gives brokers a moment to hear of new rates. ZooKeeper tells them by another way than the controller
// tells them of a move, so a copy could otherwise start at full speed.
func (d *driver) awaitRates(ctx context.Context, changes []cluster.SettingChange, failed cluster.ResourceErrors) {
	var pending []loan.Key
	for _, c := range changes {
		if key := loan.KeyOf(c); !key.IsList() && failed[key.Resource] == nil {
			pending = append(pending, key)
		}
	}
	ctx, cancel := context.WithTimeout(ctx, staleness)
	defer cancel()
	rate := cluster.Known(strconv.FormatInt(d.pace.Throttle, 10))
	for len(pending) > 0 {
		select {
		case <-ctx.Done():
			return
		case <-time.After(briefly):
		}
		now, _, _ := d.describe(ctx, pending) // the rates are acknowledged, so a silent broker holds nothing up for long
		pending = slices.DeleteFunc(pending, func(key loan.Key) bool { return now[key] == rate })
	}
}

// throttlesWanted lists every replica that could serve a copy as a leader, and every new one as a follower.
func (d *driver) throttlesWanted(snap *cluster.Snapshot) (lists map[loan.Key][]string, uids map[string]string, keys []loan.Key) {
	lists, uids = map[loan.Key][]string{}, map[string]string{}
	brokers := map[cluster.BrokerID]bool{}
	for _, t := range d.moves.all {
		if !t.copies() || !t.active() || t.stage == MoveWaiting && !t.listed {
			continue
		}
		uids[t.Topic], d.throttled[t.Topic] = t.TopicUID, true
		for name, ids := range map[string][]cluster.BrokerID{cluster.LeaderThrottledKey: t.From, cluster.FollowerThrottledKey: t.adding} {
			key := loan.Key{Resource: cluster.TopicResource(t.Topic), Name: name}
			for _, id := range ids {
				lists[key], brokers[id] = append(lists[key], loan.Pair(t.Partition, id)), true
			}
		}
	}
	for topic := range d.throttled {
		r := cluster.TopicResource(topic)
		keys = append(keys, loan.Key{Resource: r, Name: cluster.LeaderThrottledKey}, loan.Key{Resource: r, Name: cluster.FollowerThrottledKey})
	}
	for id := range brokers {
		if r := cluster.BrokerResource(id); snap.Alive(id) {
			keys = append(keys, loan.Key{Resource: r, Name: cluster.LeaderRateKey}, loan.Key{Resource: r, Name: cluster.FollowerRateKey})
		}
	}
	slices.SortFunc(keys, loan.Key.Compare)
	return lists, uids, keys
}

type throttleEdits struct {
	changes []cluster.SettingChange
	notes   []loan.Note
	rated   []cluster.BrokerID
}

func (d *driver) editList(edits *throttleEdits, key loan.Key, uid string, now loan.Value, wanted []string, trim bool) {
	how := loan.InPlace
	if !d.known.Can(cluster.ControllerQuorum) {
		how = loan.Whole
	}
	if edit, needed := d.loans.Extend(key, now, wanted, how); needed {
		edits.changes = append(edits.changes, edit.Change)
		edits.notes = append(edits.notes, d.loans.Borrow(key, uid, now, edit.Added...))
	} else if edit, needed := d.loans.Trim(key, now, wanted, how); needed && trim {
		edits.changes = append(edits.changes, edit.Change)
	}
}

func (d *driver) editRate(edits *throttleEdits, key loan.Key, now loan.Value) {
	rate, l := strconv.FormatInt(d.pace.Throttle, 10), d.loans[key]
	withheld := now == cluster.Known("") // it could not be put back
	if withheld || l.Overruled(now) && !d.rateOrdered {
		return
	}
	if !l.Covers(rate) || l.Overruled(now) {
		edits.notes = append(edits.notes, d.loans.Borrow(key, "", now, rate))
	}
	if now.Value != rate {
		edits.changes = append(edits.changes, key.Become(cluster.Known(rate)))
		edits.rated = append(edits.rated, key.Resource.Broker)
	}
}

// throttleFor throttles moves that are about to be sent, and returns those for which that has worked.
func (d *driver) throttleFor(ctx context.Context, snap *cluster.Snapshot, batch []*task) ([]*task, error) {
	unlisted := slices.DeleteFunc(slices.Clone(batch), func(t *task) bool { return t.listed || !t.copies() })
	if len(unlisted) == 0 || d.pace.Throttle == 0 {
		return batch, nil
	}
	if slices.ContainsFunc(unlisted, (*task).small) {
		unlisted = append(unlisted, d.upcomingSmall()...)
	}
	for _, t := range unlisted {
		t.listed = true
	}
	failed, err := d.throttle(ctx, snap, false)
	for _, t := range unlisted {
		if cause := cmp.Or(err, unthrottled(snap, t, failed)); cause != nil {
			t.listed = false
			if err == nil && slices.Contains(batch, t) {
				d.hold(t, "it cannot be throttled", unreachable(cause))
			}
		}
	}
	return slices.DeleteFunc(batch, func(t *task) bool { return t.copies() && !t.listed }), err
}

func (d *driver) upcomingSmall() []*task {
	var upcoming []*task
	ahead := 0
	for _, t := range d.order() {
		if t.stage != MoveWaiting || !t.small() || !t.copies() || t.trouble != "" {
			continue
		}
		if ahead++; ahead > lookahead {
			break
		}
		if !t.listed {
			upcoming = append(upcoming, t)
		}
	}
	return upcoming
}

// unthrottled says why a move's topic, leader or targets could not be throttled.
func unthrottled(snap *cluster.Snapshot, t *task, failed cluster.ResourceErrors) error {
	err := failed[cluster.TopicResource(t.Topic)]
	if _, p := snap.Partition(t.PartitionID); p != nil {
		err = cmp.Or(err, failed[cluster.BrokerResource(p.Leader)])
	}
	for _, id := range t.adding {
		if err = cmp.Or(err, failed[cluster.BrokerResource(id)]); !snap.Alive(id) {
			err = cmp.Or(err, cluster.ErrUnreachable)
		}
	}
	return err
}

// keepSettings is the upkeep of each survey: it renews throttles, and puts back what no move needs any more.
func (d *driver) keepSettings(ctx context.Context, snap *cluster.Snapshot) error {
	if _, err := d.throttle(ctx, snap, true); err != nil {
		return err
	}
	off := d.pace.Throttle == 0
	busy := map[string]bool{}
	for _, t := range d.moves.all {
		t.listed = t.listed && !off
		if t.active() && len(d.steps.Borrowed) > 0 {
			busy[t.Topic] = true
		}
	}
	return d.repay(ctx, func(l *loan.Loan) bool {
		if isCordon(l) { // the broker was down when its cordon fell due, and no move back to it can be sent before
			return snap.Alive(l.Resource.Broker)
		}
		if l.IsThrottle() {
			return off && (l.Resource.Broker == cluster.NoBroker || snap.Alive(l.Resource.Broker))
		}
		return l.Resource.Topic != "" && !busy[l.Resource.Topic]
	})
}

// limitRecovery sets Redpanda's one rate. It governs the whole cluster, so it changes only at the operator's word.
func (d *driver) limitRecovery(ctx context.Context, snap *cluster.Snapshot) error {
	key := loan.Key{Resource: cluster.ClusterResource(), Name: cluster.RecoveryRateKey}
	if !d.pace.ThrottleChosen || d.pace.Throttle == 0 || d.lent[key] && !d.rateOrdered {
		return nil
	}
	err := d.lend(ctx, snap, []cluster.SettingChange{key.Become(cluster.Known(strconv.FormatInt(d.pace.Throttle, 10)))})
	d.rateOrdered = d.rateOrdered && err != nil
	return err
}
