package machine

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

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

// keepInDirs names a directory again wherever a replica of an open move is neither in it nor on its way there: a
// request may have been lost, and a broker that restarts forgets where a replica to come belongs.
func keepInDirs(j *job, snap *cluster.Snapshot, then func() next) next {
	requests := dirRequests{}
	for _, t := range j.Moves.In(journal.Open) {
		if _, p := snap.Partition(t.PartitionID); p != nil && choosesDirs(t) && j.Cancel == nil && j.since(t.DirsNamed) >= staleness/2 {
			followDirs(j, snap, p, t, requests)
		}
	}
	return requests.send(func(failed cluster.PartitionErrors) next {
		for _, cause := range failed {
			if forbidden(cause) {
				return fail(cause)
			}
		}
		return then()
	})
}

// followDirs adds the requests that one move needs. It gives the move up once nothing of it can go on.
func followDirs(j *job, snap *cluster.Snapshot, p *cluster.Partition, t *ledger.Task, requests dirRequests) {
	obstacle, going := "", p.Move != nil && !t.WithinBrokers()
	for _, c := range t.Dirs {
		log := p.Log(c.Broker)
		switch why := dirObstacle(snap, p, c); {
		case log.Dir == c.To:
		case log.Future != nil && log.Future.Dir == c.To, !snap.Answers(c.Broker), len(snap.DirsOf(c.Broker)) == 0, c.From == "" && !p.Has(c.Broker):
			going = true
		case why != "":
			obstacle = why
		case log.Dir != "" && t.Renamings >= mostRejections:
			obstacle = fmt.Sprintf("broker %d keeps it in %s, although it was asked for %s %d times", c.Broker, log.Dir, c.To, mostRejections)
		default:
			if log.Dir != "" {
				t.Renamings++
				j.log(fmt.Sprintf("%s is in %d:%s, so it is moved to %s", t.PartitionID, c.Broker, log.Dir, c.To))
			}
			requests.add(c.Broker, t.PartitionID, c.To)
			going, t.DirsNamed = true, j.now
		}
	}
	if obstacle != "" && !going {
		j.stage(journal.Undone, obstacle, t)
	}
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
