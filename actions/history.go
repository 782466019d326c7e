package actions

import (
	"maps"
	"slices"

	"ballast/cluster"
)

// History is what the job journals know of a cluster and the cluster itself does not.
type History struct {
	// Leaving holds brokers from the start of their decommission until they are recommissioned.
	Leaving []cluster.BrokerID
	// Unregistered holds ids that were unregistered, and should never be seen again.
	Unregistered []cluster.BrokerID
	// Demoted holds, for each demoted broker, the reorders that took leadership off it.
	Demoted map[cluster.BrokerID][]Move
	// Lost holds, in order, the partitions that were taken off each broker after it lost them with a log directory.
	// Kafka no longer tells of those, and does not create them there again before a restart.
	Lost map[cluster.BrokerID][]cluster.PartitionID
	// Unrestored holds the edits that would put back settings which a finished job could not restore.
	Unrestored []cluster.SettingChange
	// Owing names those jobs. Resuming one puts its settings back, and strikes them from its journal.
	Owing []string
	// Damaged names the jobs whose journals cannot be read whole. What their sound part overrides is in Unrestored.
	Damaged []string
	// Unfinished is the job that moves data in the cluster and has not ended, or nil.
	Unfinished *UnfinishedJob
	// Sharing says whether the cluster itself holds the journals.
	Sharing Sharing
	// RestartsItself says that this process has a restart command.
	RestartsItself bool
	// Target leads a suggested command to these journals and their cluster.
	Target Target
}

// UnfinishedJob names a job and the moves that it has sent.
type UnfinishedJob struct {
	ID, Title  string
	Moves      []cluster.PartitionID
	Draining   []cluster.BrokerID // the brokers that it decommissions
	Undriven   bool               // no process carries it out
	Roll       bool               // it is a rolling restart
	Restarting []cluster.BrokerID // the nodes that it is restarting now
}

// Mark returns the snapshot with the leaving brokers shown as Draining, and the demoted ones as Demoted.
// It shares the topics of s. A broker that died
// cordoned, or was unregistered, keeps that standing, because Kafka goes on refusing lists that name it.
func (h History) Mark(s *cluster.Snapshot) *cluster.Snapshot {
	return withMembership(h.markRestarting(h.markDemoted(s)), h.Leaving, func(b *cluster.Broker) cluster.Membership {
		if b.Membership == cluster.Unregistered || b.Membership == cluster.Cordoned && !b.Alive {
			return b.Membership
		}
		return cluster.Draining
	})
}

func withMembership(s *cluster.Snapshot, ids []cluster.BrokerID, standing func(*cluster.Broker) cluster.Membership) *cluster.Snapshot {
	if s == nil || len(ids) == 0 {
		return s
	}
	changed := *s
	changed.Brokers = slices.Clone(s.Brokers)
	for _, id := range ids {
		if b := changed.Broker(id); b != nil {
			b.Membership = standing(b)
		}
	}
	return &changed
}

// markRestarting leaves out the nodes of a job that nothing drives, since nobody is waiting for those to return.
func (h History) markRestarting(s *cluster.Snapshot) *cluster.Snapshot {
	if s == nil || h.Unfinished == nil || h.Unfinished.Undriven || len(h.Unfinished.Restarting) == 0 {
		return s
	}
	changed := *s
	changed.Restarting = h.Unfinished.Restarting
	return &changed
}

func (h History) markDemoted(s *cluster.Snapshot) *cluster.Snapshot {
	if s == nil || len(h.Demoted) == 0 {
		return s
	}
	changed, demoted := *s, h.stillDemoted(s)
	changed.Brokers = slices.Clone(s.Brokers)
	for i := range changed.Brokers {
		changed.Brokers[i].Demoted = len(demoted[changed.Brokers[i].ID]) > 0
	}
	return &changed
}

// RecordDemotion adds the reorders of a job that demoted these brokers. Each partition is recorded with its order
// from before any broker was demoted, so that brokers may be promoted in any order.
func (h *History) RecordDemotion(brokers []cluster.BrokerID, moves []Move) {
	earlier := map[cluster.PartitionID]Move{}
	for _, recorded := range h.Demoted {
		for _, m := range recorded {
			earlier[m.PartitionID] = m
		}
	}
	if h.Demoted == nil {
		h.Demoted = map[cluster.BrokerID][]Move{}
	}
	for _, id := range brokers {
		var own []Move
		replaced := map[cluster.PartitionID]bool{}
		for _, m := range moves {
			if !slices.Contains(m.From, id) {
				continue
			}
			if before, ok := earlier[m.PartitionID]; ok && before.TopicUID == m.TopicUID && slices.Equal(before.To, m.From) {
				m.From = before.From
			}
			own, replaced[m.PartitionID] = append(own, m), true
		}
		if len(own) > 0 {
			h.Demoted[id] = append(slices.DeleteFunc(slices.Clone(h.Demoted[id]), func(m Move) bool { return replaced[m.PartitionID] }), own...)
		}
	}
	// The other demoted brokers' records follow the new order, so that a third demotion is seen to continue it.
	now := make(map[cluster.PartitionID]Move, len(moves))
	for _, m := range moves {
		now[m.PartitionID] = m
	}
	for id, recorded := range h.Demoted {
		h.Demoted[id] = slices.Clone(recorded)
		for i, m := range recorded {
			if later, ok := now[m.PartitionID]; ok && slices.Equal(m.To, later.From) {
				h.Demoted[id][i].To = later.To
			}
		}
	}
}

// stillDemoted drops the demotions of which nothing is left to undo, as after a rollback. A promote would have nothing
// to do, so no job would ever strike them from the journals.
func (h History) stillDemoted(s *cluster.Snapshot) map[cluster.BrokerID][]Move {
	demoted := maps.Clone(h.Demoted)
	maps.DeleteFunc(demoted, func(id cluster.BrokerID, moves []Move) bool {
		return !slices.ContainsFunc(moves, func(m Move) bool {
			t, part := s.Partition(m.PartitionID)
			return part != nil && !recreated(t, m) && overtaken(id, m.From, part.Replicas)
		})
	})
	return demoted
}

// overtaken reports whether a broker now stands behind one that stood behind it, or has lost the first place.
func overtaken(id cluster.BrokerID, earlier, now []cluster.BrokerID) bool {
	was, is := slices.Index(earlier, id), slices.Index(now, id)
	return was >= 0 && is > 0 && (was == 0 || shared(earlier[was+1:], now[:is]) > 0)
}
