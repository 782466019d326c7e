package machine

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"time"

	"ballast/actions/internal/step"
	"ballast/actions/job/internal/journal"
	"ballast/actions/job/internal/ledger"
	"ballast/actions/job/internal/override"
	"ballast/actions/job/progress"
	"ballast/cluster"
	"ballast/cluster/units"
)

// lookahead is how many small moves are listed as throttled before their turn, so that they cost no write each.
// Larger ones are listed only while they are open: writes to a listed partition use up the rate.
const lookahead = 400

// throttleState is what a driver remembers of throttles beyond the ledger.
type throttleState struct {
	topics  map[string]bool         // whose lists may hold the job's pairs
	theirs  map[override.Key]string // rates that were found set while someone else's moves were open
	written map[override.Key]string // the rates that this driver has set
}

// throttler keeps the job's moves throttled.
type throttler struct{ *job }

// cover throttles moves that are about to be sent, and passes on those for which that has worked.
func (th throttler) cover(snap *cluster.Snapshot, batch []*ledger.Task, then func([]*ledger.Task) next) next {
	fresh := slices.DeleteFunc(slices.Clone(batch), func(t *ledger.Task) bool { return t.Throttled || !t.Transfers() })
	if len(fresh) == 0 || th.Pace.Throttle == 0 {
		return then(batch)
	}
	if slices.ContainsFunc(fresh, (*ledger.Task).Small) {
		fresh = append(fresh, th.upcomingSmall()...)
	}
	return th.apply(snap, fresh, false, func(failed cluster.ResourceErrors) next {
		for _, t := range fresh {
			t.Throttled = unthrottled(snap, t, failed) == nil
		}
		for _, t := range batch {
			if cause := unthrottled(snap, t, failed); t.Transfers() && !t.Throttled {
				if errors.Is(cause, cluster.ErrRejected) && !th.Underway() {
					return fail(withoutThrottle(cause))
				}
				hold(th.job, t, "it cannot be throttled", throttleStall(cause))
			}
		}
		return then(slices.DeleteFunc(batch, func(t *ledger.Task) bool { return t.Transfers() && !t.Throttled }))
	})
}

func withoutThrottle(cause error) error {
	return fmt.Errorf("throttling the copy: %w (--throttle off copies without a throttle)", cause)
}

func throttleStall(cause error) progress.Stall {
	if !errors.Is(cause, cluster.ErrRejected) {
		return unreachable(cause)
	}
	stall := progress.Explain(progress.ThrottleRejected, cluster.NoBroker)
	stall.Summary += ": " + cluster.Plain(cause.Error())
	return stall
}

func (th throttler) upcomingSmall() []*ledger.Task {
	var upcoming []*ledger.Task
	ahead := 0
	for _, t := range th.view.Queue {
		if t.Stage != journal.Waiting || !t.Small() || !t.Transfers() || t.Problem != "" {
			continue
		}
		if ahead++; ahead > lookahead {
			break
		}
		if !t.Throttled {
			upcoming = append(upcoming, t)
		}
	}
	return upcoming
}

// unthrottled says why a move's topic, leader or targets could not be throttled.
func unthrottled(snap *cluster.Snapshot, t *ledger.Task, failed cluster.ResourceErrors) error {
	err := failed[cluster.TopicResource(t.Topic)]
	if _, p := snap.Partition(t.PartitionID); p != nil {
		err = cmp.Or(err, failed[cluster.BrokerResource(p.Leader)])
	}
	for _, id := range t.Receivers() {
		if err = cmp.Or(err, failed[cluster.BrokerResource(id)]); !snap.Alive(id) {
			err = cmp.Or(err, cluster.ErrUnreachable)
		}
	}
	return err
}

// renew makes sure that the open moves are throttled, whatever anyone has stripped, and unlists those that have ended.
func (th throttler) renew(snap *cluster.Snapshot, then func() next) next {
	return th.apply(snap, nil, true, func(cluster.ResourceErrors) next { return then() })
}

// apply throttles the open moves, those already listed, and the fresh ones. It passes on the resources for which that failed.
func (th throttler) apply(snap *cluster.Snapshot, fresh []*ledger.Task, trim bool, then func(cluster.ResourceErrors) next) next {
	if snap.Can(cluster.RecoveryRate) {
		return limitRecovery(th.job, func() next { return then(nil) })
	}
	if th.Rate() == 0 || !snap.Can(cluster.Throttling) {
		return then(nil)
	}
	e := newThrottleEdits(th.job, snap, fresh, trim)
	if len(e.keys) == 0 {
		return then(nil)
	}
	// A broker that was down when the job began may hold what an earlier job left.
	newBroker := slices.ContainsFunc(e.keys, func(key override.Key) bool { return !key.IsList() && th.Overrides[key] == nil })
	return th.read(reading{settings: e.keys, memory: newBroker}, func(s seen) next {
		adoptLeftovers(th.job, snap, s.memory)
		if !e.meetsUnknownOwner(s) {
			return th.send(e, s, then)
		}
		query := &cluster.Query{}
		if slices.ContainsFunc(e.keys, func(key override.Key) bool { return key.Name == cluster.DirRateKey && e.unclaimed(key, s.values[key]) }) {
			query.Want = cluster.Sizes // only the log directories show a move between disks
		}
		return th.read(reading{query: query, moves: true}, func(all seen) next {
			e.othersMove, e.othersShift = othersMove(th.job, all.snap)
			return th.send(e, s, then)
		})
	})
}

// othersMove reports open moves that the job has not sent: between brokers, and between a broker's disks.
func othersMove(j *job, snap *cluster.Snapshot) (reassigns, shifts bool) {
	for t, p := range snap.Partitions() {
		if own := j.Moves.ByID[t.IDOf(p)]; own == nil || own.Sends == 0 {
			reassigns, shifts = reassigns || p.Move != nil, shifts || p.ChangingDisks()
		}
	}
	return reassigns, shifts
}

func (th throttler) send(e *throttleEdits, s seen, then func(cluster.ResourceErrors) next) next {
	ordered, rate := th.LastOrder, e.rate
	e.work(s)
	if len(e.notes) > 0 {
		th.record(journal.Record{Overrides: e.notes})
	}
	return th.alter(e.changes, s.failed, func(failed cluster.ResourceErrors) next {
		if e.trim {
			maps.DeleteFunc(th.throttles.topics, func(topic string, _ bool) bool {
				_, wanted := e.uids[topic]
				err := failed[cluster.TopicResource(topic)]
				return !wanted && (err == nil || permanent(err))
			})
		}
		if len(failed) == 0 && th.LastOrder == ordered {
			noteApplied(th.job, rate, e.down)
		}
		for _, key := range e.keys {
			if err := failed[key.Resource]; forbidden(err) {
				return fail(withoutThrottle(err))
			}
		}
		rated := slices.DeleteFunc(e.rated, func(key override.Key) bool { return failed[key.Resource] != nil })
		if len(rated) == 0 {
			return then(failed)
		}
		brokers := make([]cluster.BrokerID, len(rated))
		for i, key := range rated {
			brokers[i], th.throttles.written[key] = key.Resource.Broker, strconv.FormatInt(rate, 10)
		}
		if named := step.Brokers(slices.Compact(brokers)); th.Pace.Auto {
			th.logOnce("throttle " + named + " automatically") // each new rate is logged with its reason
		} else {
			th.log(fmt.Sprintf("throttle %s to %s", named, units.Rate(rate)))
		}
		if e.editing == override.InPlace {
			rated = slices.DeleteFunc(rated, func(key override.Key) bool { return key.Name != cluster.DirRateKey })
		}
		return th.awaitRates(rated, rate, th.now, func() next { return then(failed) })
	})
}

// noteApplied records that an ordered throttle is in force, so that no later driver overrides someone else's rate for it.
// It stays due on the brokers that are down.
func noteApplied(j *job, rate int64, down []cluster.BrokerID) {
	missed := slices.DeleteFunc(slices.Compact(slices.Sorted(slices.Values(down))), func(id cluster.BrokerID) bool { return !orderDue(j, id) })
	if rate == j.Pace.Throttle && (j.ThrottleOrdered || !slices.Equal(missed, j.ThrottleMissed)) {
		j.record(journal.Record{ThrottleApplied: true, ThrottleMissed: missed})
	}
}

// orderDue reports a broker that has yet to get an ordered throttle.
func orderDue(j *job, id cluster.BrokerID) bool {
	return j.ThrottleOrdered || slices.Contains(j.ThrottleMissed, id)
}

// awaitRates gives brokers a moment to hear of new rates. ZooKeeper tells them by another way than the controller
// tells them of a move, and a move between disks passes by the controller altogether. A copy could
// otherwise start at full speed.
func (th throttler) awaitRates(keys []override.Key, rate int64, acknowledged time.Time, then func() next) next {
	if len(keys) == 0 || th.since(acknowledged) >= staleness {
		return then()
	}
	return after(shortestWait, func() next {
		return th.read(reading{settings: keys}, func(s seen) next {
			keys = slices.DeleteFunc(keys, func(key override.Key) bool {
				return s.values[key] == withheld || s.values[key].Value == strconv.FormatInt(rate, 10)
			})
			return th.awaitRates(keys, rate, acknowledged, then)
		})
	})
}
