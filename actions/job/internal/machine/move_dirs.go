package machine

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	"ballast/actions"
	"ballast/actions/internal/step"
	"ballast/actions/job/internal/journal"
	"ballast/actions/job/internal/ledger"
	"ballast/cluster"
)

// Dirs is what a cluster does whose brokers may have several log directories.
type Dirs interface {
	// MoveToDirs names the directory for each of a broker's replicas, whether it has that replica yet or not.
	MoveToDirs(cluster.BrokerID, map[cluster.PartitionID]string) (cluster.PartitionErrors, error)
}

// dirRequests holds the path to name for each partition on each broker.
type dirRequests map[cluster.BrokerID]map[cluster.PartitionID]string

func (r dirRequests) add(broker cluster.BrokerID, id cluster.PartitionID, path string) {
	if r[broker] == nil {
		r[broker] = map[cluster.PartitionID]string{}
	}
	r[broker][id] = path
}

// cordoned lists the directories that the requests name, and that Kafka therefore refuses.
func (r dirRequests) cordoned(snap *cluster.Snapshot) (dirs []cluster.DirID) {
	for _, dir := range snap.LogDirs {
		if dir.Cordoned && !dir.CordonIgnored && slices.Contains(slices.Collect(maps.Values(r[dir.Broker])), dir.Path) {
			dirs = append(dirs, dir.ID())
		}
	}
	return dirs
}

// send asks one broker after another, and passes on the partitions for which any failed. Only a want of permission or
// support ends the round.
func (r dirRequests) send(then func(cluster.PartitionErrors) next) next {
	failed := cluster.PartitionErrors{}
	var each func(brokers []cluster.BrokerID) next
	each = func(brokers []cluster.BrokerID) next {
		if len(brokers) == 0 {
			return then(failed)
		}
		broker, paths := brokers[0], r[brokers[0]]
		return write(func(w World) Answer { return perPartition(w.MoveToDirs(broker, paths)) }, func(a Answer) next {
			for id := range paths {
				if err := cmp.Or(a.Err, a.Partitions[id]); err != nil && !forbidden(failed[id]) {
					failed[id] = err
				}
			}
			return each(brokers[1:])
		})
	}
	return each(slices.Sorted(maps.Keys(r)))
}

func choosesDirs(t *ledger.Task) bool { return len(t.Dirs) > 0 }

// nameDirs tells the brokers where the replicas of moves that are about to be sent belong. That starts the copy of one
// which changes disks. It passes on the moves that are to be reassigned, which none is before its directories are set.
func (w *window) nameDirs(batch []*ledger.Task, then func([]*ledger.Task) next) next {
	requests := dirRequests{}
	for _, t := range batch {
		for _, c := range t.Dirs {
			requests.add(c.Broker, t.PartitionID, c.To)
		}
		t.DirsNamed = w.now
	}
	return requests.send(func(failed cluster.PartitionErrors) next {
		var denied error
		for _, t := range batch {
			cause := failed[t.PartitionID]
			if permanent(cause) && (len(t.Dirs) == 1 || t.Shifts() == 0) { // else another broker may have begun
				w.reject(t, cause)
			}
			if forbidden(cause) {
				denied = cause
			}
		}
		if denied != nil {
			return fail(denied)
		}
		return then(slices.DeleteFunc(batch, func(t *ledger.Task) bool { return failed[t.PartitionID] != nil || t.WithinBrokers() }))
	})
}

// describeBatch is the log line for moves that are being sent.
func describeBatch(batch []*ledger.Task) string {
	if slices.ContainsFunc(batch, func(t *ledger.Task) bool { return !t.WithinBrokers() }) {
		return "reassign " + step.Few(batch)
	}
	return "move " + step.Few(batch)
}

// awaitsDirs reports a move that has its replicas, and has yet to have them in their directories. Once the job is
// cancelled they stay where they are.
func awaitsDirs(j *job, p *cluster.Partition, t *ledger.Task) bool {
	return !j.Cancelling && !t.Placed(p) && (t.WithinBrokers() || p.Move == nil && sameSet(p.Replicas, t.To))
}

// dirKeeper is one look at where the replicas of the open moves are.
type dirKeeper struct {
	*job
	snap    *cluster.Snapshot
	checker *actions.Rechecker
	renamed dirRequests
	stopped dirRequests // names the directory that a replica is in, which cancels its copy
}

// keepInDirs names a directory again wherever a replica of an open move is neither in it nor on its way there: a
// request may have been lost, and a broker that restarts forgets where a replica to come belongs. It also stops the
// copies that are about to fill their disk.
func keepInDirs(j *job, snap *cluster.Snapshot, then func() next) next {
	k := dirKeeper{job: j, snap: snap, checker: newRechecker(j, snap), renamed: dirRequests{}, stopped: dirRequests{}}
	for _, t := range j.Moves.In(journal.Open) {
		if _, p := snap.Partition(t.PartitionID); p != nil && choosesDirs(t) && j.Cancel == nil && j.since(t.DirsNamed) >= staleness/2 {
			k.follow(p, t)
		}
	}
	return k.renamed.send(unlessForbidden(func(cluster.PartitionErrors) next { return k.stop(k.stopped.cordoned(snap), then) }))
}

func unlessForbidden(then func(cluster.PartitionErrors) next) func(cluster.PartitionErrors) next {
	return func(failed cluster.PartitionErrors) next {
		for _, cause := range failed {
			if forbidden(cause) {
				return fail(cause)
			}
		}
		return then(failed)
	}
}

// follow adds the requests that one move needs. It gives the move up once nothing of it can go on.
func (k *dirKeeper) follow(p *cluster.Partition, t *ledger.Task) {
	obstacle, going := "", p.Move != nil && !t.WithinBrokers()
	for _, c := range t.Dirs {
		switch log := p.Log(c.Broker); {
		case log.Dir == c.To:
		case log.Future != nil && log.Future.Dir == c.To:
			if going = true; k.checker.Overfills(p, c) { // once it is gone, the move is given up for want of room
				k.stopped.add(c.Broker, t.PartitionID, log.Dir)
				t.DirsNamed = k.now
				k.noteStop(t, c)
			}
		case !k.snap.Answers(c.Broker), len(k.snap.DirsOf(c.Broker)) == 0, c.From == "" && !p.Has(c.Broker):
			going = true
		default:
			why := k.rename(p, t, c)
			obstacle, going = cmp.Or(why, obstacle), going || why == ""
		}
	}
	if obstacle != "" && !going {
		k.stage(journal.Undone, obstacle, t)
	}
}

// rename asks for a replica's directory again, or says why not.
func (k *dirKeeper) rename(p *cluster.Partition, t *ledger.Task, c actions.DirChange) (obstacle string) {
	if why := dirObstacle(k.snap, p, c); why != "" {
		return why
	}
	if dir := p.Log(c.Broker).Dir; dir != "" {
		if t.Renamings >= mostRejections {
			return fmt.Sprintf("broker %d keeps it in %s, although it was asked for %s %d times", c.Broker, dir, c.To, mostRejections)
		}
		switch ruling := k.checker.CheckRoom(t.Move, c); ruling.Outcome {
		case actions.Send:
		case actions.NoRoom:
			return c.Target().String() + " no longer has room for it"
		default:
			return ruling.Reason
		}
		t.Renamings++
		k.log(fmt.Sprintf("%s is in %d:%s, so it is moved to %s", t.PartitionID, c.Broker, dir, c.To))
	}
	k.renamed.add(c.Broker, t.PartitionID, c.To)
	t.DirsNamed = k.now
	return ""
}

func (k *dirKeeper) noteStop(t *ledger.Task, c actions.DirChange) {
	k.logOnce(fmt.Sprintf("stop the copy of %s to %s, which it would nearly fill", t.PartitionID, c.Target()))
	text := fmt.Sprintf("Before Kafka 4.2, a partition whose copy between disks was stopped has no retention or compaction until its broker restarts: restart broker %d.", c.Broker)
	if !k.snap.Can(cluster.Cordoning) && !slices.Contains(k.Afterwards, text) { // the nearest sign of the release
		k.record(journal.Record{Afterwards: text})
	}
}

// stop cancels the copies. Kafka refuses to have a cordoned directory named, so each such cordon is lifted first, as an
// override that the mover puts back later in this turn.
func (k *dirKeeper) stop(cordoned []cluster.DirID, then func() next) next {
	if len(cordoned) == 0 {
		return k.sendStops(k.now, then)
	}
	id := cordoned[0]
	lift := cordonLift{broker: id.Broker, paths: slices.Collect(maps.Values(k.stopped[id.Broker])), temporary: true,
		log: "lift the cordon of " + id.String() + " for a moment, without which its moves cannot be cancelled"}
	return lift.send(k.job, k.snap, func() next {
		return k.stop(slices.DeleteFunc(cordoned, func(other cluster.DirID) bool { return other.Broker == id.Broker }), then)
	})
}

// sendStops tries for a while, since a broker takes a moment to hear that a cordon is lifted.
func (k *dirKeeper) sendStops(began time.Time, then func() next) next {
	return k.stopped.send(unlessForbidden(func(failed cluster.PartitionErrors) next {
		if len(failed) == 0 || k.since(began) >= staleness {
			return then()
		}
		return after(4*shortestWait, func() next { return k.sendStops(began, then) })
	}))
}

// dirObstacle says why a replica cannot be sent to its directory now, or is "".
func dirObstacle(snap *cluster.Snapshot, p *cluster.Partition, c actions.DirChange) string {
	dir, log := snap.Dir(c.Target()), p.Log(c.Broker)
	switch {
	case !p.Has(c.Broker):
		return fmt.Sprintf("someone else has taken its replica off broker %d", c.Broker)
	case dir == nil:
		return fmt.Sprintf("broker %d no longer has %s", c.Broker, c.To)
	case dir.Offline:
		return c.Target().String() + " has failed"
	case dir.Cordoned:
		return c.Target().String() + " has been cordoned"
	case slices.Contains(p.OfflineReplicas, c.Broker) && len(snap.FailedDirs(c.Broker)) > 0:
		return fmt.Sprintf("its replica on broker %d is lost with a failed directory", c.Broker)
	case log.Future != nil:
		return fmt.Sprintf("someone else is moving it to %d:%s", c.Broker, log.Future.Dir)
	case dir.Free.Known && dir.Free.Value < max(log.Size.Value, p.Size.Value):
		return c.Target().String() + " no longer has room for it"
	}
	return ""
}
