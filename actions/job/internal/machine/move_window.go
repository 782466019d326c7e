package machine

import (
	"cmp"
	"errors"
	"slices"
	"time"

	"ballast/actions"
	"ballast/actions/job/internal/journal"
	"ballast/actions/job/internal/ledger"
	"ballast/cluster"
)

const (
	// mostAtOnce bounds one request, well under the 10,000 changes that a controller takes.
	mostAtOnce = 2000
	// mostRejections is how often the cluster may reject a move that passes every check.
	mostRejections = 5
)

// window sends waiting moves as the job's limits allow.
type window struct {
	*job
	pacer       *pacer
	sorted      time.Time
	aliveAtSort int
}

// fill sends the next moves, each checked against a read taken for the purpose.
func (w *window) fill(then func() next) next {
	if w.Paused || w.Moves.Count().Waiting == 0 || !w.pacer.ready() {
		return then()
	}
	if alive := countAlive(w.known); w.view.Queue == nil || alive != w.aliveAtSort || w.since(w.sorted) >= 5*time.Minute {
		query := &cluster.Query{Topics: topicsOfTasks(w.Moves.In(journal.Waiting))}
		return w.read(reading{query: query, moves: true}, func(s seen) next {
			w.view.Queue, w.sorted, w.aliveAtSort = queue(&w.Moves, s.snap), w.now, alive
			return w.fill(then)
		})
	}
	if w.Cancel != nil && !w.Cancelling {
		return then()
	}
	pickedUnder := w.LastOrder
	return applyOverrides(w.job, w.pick(), func(picked []*ledger.Task) next {
		if len(picked) == 0 {
			return then()
		}
		return w.read(w.readingFor(picked), func(s seen) next {
			if !w.pacer.ready() { // an order has come meanwhile
				return then()
			}
			w.pacer.makeRoomFor(picked)
			return throttler{w.job}.cover(s.snap, recheck(w.job, s, picked), func(batch []*ledger.Task) next {
				if len(batch) == 0 || w.LastOrder != pickedUnder { // a new order may forbid the batch
					return then()
				}
				return w.send(batch, then)
			})
		})
	})
}

func countAlive(snap *cluster.Snapshot) (alive int) {
	for i := range snap.Brokers {
		if snap.Brokers[i].Alive {
			alive++
		}
	}
	return alive
}

// pick returns the next moves for which the limits have room. A reorder takes no room: it is never open.
func (w *window) pick() []*ledger.Task {
	free, incoming := cmp.Or(w.Pace.MaxMoves, actions.DefaultPace().MaxMoves), map[cluster.BrokerID]int{}
	limit := cmp.Or(w.Pace.MaxMovesPerBroker, actions.DefaultPace().MaxMovesPerBroker)
	book := func(t *ledger.Task) {
		if !instant(t) {
			free--
		}
		for _, id := range t.Receivers() {
			if !t.Small() {
				incoming[id]++
			}
		}
	}
	for _, t := range w.Moves.In(journal.Open) {
		book(t)
	}
	full := func(id cluster.BrokerID) bool { return incoming[id] >= limit }
	var picked []*ledger.Task
	for _, t := range w.view.Queue {
		switch {
		case len(picked) == mostAtOnce:
			return picked
		case t.Stage != journal.Waiting || t.RetryAt.After(w.now):
		case instant(t) || free > 0 && (t.Small() || !slices.ContainsFunc(t.Receivers(), full)):
			picked = append(picked, t)
			book(t)
		}
	}
	return picked
}

func instant(t *ledger.Task) bool { return t.Reorders() && !t.Transfers() }

func (w *window) readingFor(picked []*ledger.Task) reading {
	query := &cluster.Query{Want: cluster.Configs, Topics: topicsOfTasks(picked)}
	if slices.ContainsFunc(picked, (*ledger.Task).Transfers) {
		query.Want |= cluster.Liveness
		large := slices.ContainsFunc(picked, func(t *ledger.Task) bool { return t.Copies() && !t.Small() })
		if large || slices.ContainsFunc(picked, choosesDirs) || w.since(w.known.SizedAt) >= w.options.Interval {
			// The room on each disk, and what the open moves will still take of it. Small moves make do with a recent figure.
			query.Want, query.Topics = query.Want|cluster.Sizes, topicsOfTasks(slices.Concat(picked, w.Moves.In(journal.Open)))
		}
	}
	return reading{query: query, moves: true, memory: true}
}

// send opens moves. Unless the cluster has turned one down it may have applied, so it counts as open until a read shows otherwise.
func (w *window) send(batch []*ledger.Task, then func() next) next {
	w.record(journal.Record{Moves: &journal.Staging{Stage: journal.Open, Partitions: ledger.IDs(batch)}, Log: describeBatch(batch)})
	return w.nameDirs(batch, func(batch []*ledger.Task) next { return w.reassign(batch, then) })
}

func (w *window) reassign(batch []*ledger.Task, then func() next) next {
	if len(batch) == 0 {
		return then()
	}
	assignments := make([]cluster.Assignment, len(batch))
	for i, t := range batch {
		assignments[i] = cluster.Assignment{PartitionID: t.PartitionID, Replicas: t.To}
	}
	return write(func(world World) Answer { return perPartition(world.Reassign(assignments)) }, func(a Answer) next {
		if permanent(a.Err) {
			w.record(journal.Record{Moves: &journal.Staging{Stage: journal.Waiting, Rejected: true, Partitions: ledger.IDs(batch)}})
		}
		if a.Err != nil {
			return fail(a.Err)
		}
		var denied error
		for _, t := range batch {
			cause := a.Partitions[t.PartitionID]
			if t.Acknowledged = cause == nil; permanent(cause) {
				if w.reject(t, cause); forbidden(cause) {
					denied = cause
				}
			}
		}
		if denied != nil {
			return fail(denied)
		}
		return then()
	})
}

// reject takes back a move that the cluster has turned down. Most often the next check then sees why.
func (w *window) reject(t *ledger.Task, cause error) {
	w.record(journal.Record{
		Moves: &journal.Staging{Stage: journal.Waiting, Rejected: true, Partitions: []cluster.PartitionID{t.PartitionID}},
		Log:   "the move of " + t.PartitionID.String() + " was rejected: " + cause.Error(),
	})
	if t.Failures++; t.Failures >= mostRejections && !errors.Is(cause, cluster.ErrNotFound) {
		w.stage(journal.Undone, cause.Error(), t)
		return
	}
	t.Note, t.RetryAt = cluster.Plain(cause.Error()), w.now.Add(time.Duration(t.Failures)*staleness/6)
}
