// Package roll holds the rules of a rolling restart, for the planner and the job engine alike: the order of the nodes,
// when they may stop, and who leads meanwhile. It does no I/O.
package roll

import (
	"maps"
	"slices"
	"strings"

	"ballast/actions/internal/step"
	"ballast/cluster"
)

// DownAlready is the note of the turn whose nodes do not run.
const DownAlready = "down already"

const activeController = "the active controller"

// Unwell reports a turn that goes early because something is wrong with its nodes.
func Unwell(t step.Turn) bool { return t.Note != "" && !strings.Contains(t.Note, activeController) }

// Order deals nodes into turns. Those that are down go first and together, then each that is unwell, then the other
// brokers, then dedicated controllers. The turn of the active controller is last. Racks are split by healed, the cluster once it is whole.
func Order(s, healed *cluster.Snapshot, nodes []cluster.BrokerID, byRack bool, excluded cluster.TopicPattern) []step.Turn {
	var down []cluster.BrokerID
	var unwell, brokers, controllers []step.Turn
	racks := map[string][]cluster.BrokerID{}
	for _, id := range nodes {
		b, alone := s.Broker(id), []cluster.BrokerID{id}
		switch trouble := ailment(s, id); {
		case b != nil && !b.Alive, b == nil && trouble != "":
			down = append(down, id)
		case trouble != "":
			unwell = append(unwell, step.Turn{Nodes: alone, Rack: b.Rack, Note: trouble})
		case b == nil:
			controllers = append(controllers, step.Turn{Nodes: alone})
		case byRack && b.Rack != "":
			racks[b.Rack] = append(racks[b.Rack], id)
		default:
			brokers = append(brokers, step.Turn{Nodes: alone, Rack: b.Rack})
		}
	}
	for _, rack := range slices.Sorted(maps.Keys(racks)) {
		for _, part := range Split(healed, racks[rack], excluded) {
			brokers = append(brokers, step.Turn{Nodes: part, Rack: rack})
		}
	}
	well := slices.Concat(brokers, controllers)
	active := s.Controller.Or(cluster.NoBroker)
	if i := slices.IndexFunc(well, func(t step.Turn) bool { return slices.Contains(t.Nodes, active) }); i >= 0 {
		last := well[i]
		if last.Note = activeController; len(last.Nodes) > 1 {
			last.Note = "with " + activeController + ", " + active.String()
		}
		well = append(slices.Delete(well, i, i+1), last)
	}
	if len(down) > 0 {
		unwell = slices.Insert(unwell, 0, step.Turn{Nodes: down, Note: DownAlready})
	}
	turns := slices.Concat(unwell, well)
	for i, t := range turns {
		for _, id := range t.Nodes {
			if s.Broker(id) == nil {
				turns[i].Controllers = append(turns[i].Controllers, id)
			}
		}
	}
	return turns
}

// ailment says what is wrong with a node, or is "".
func ailment(s *cluster.Snapshot, id cluster.BrokerID) string {
	switch b := s.Broker(id); {
	case slices.Contains(s.VotersDown(), id):
		return "behind in the quorum"
	case b == nil:
		return ""
	case !s.Serves(id):
		return "not serving"
	case b.OfflineDirs > 0:
		return "a log directory has failed"
	case s.Can(cluster.ISRReplication) && len(Behind(s, id, cluster.TopicPattern{})) > 0:
		return "out of sync"
	}
	return ""
}

// Split deals nodes into groups that are each safe to stop together. A node that is not safe even alone stands alone.
func Split(s *cluster.Snapshot, nodes []cluster.BrokerID, excluded cluster.TopicPattern) [][]cluster.BrokerID {
	safe := func(group []cluster.BrokerID) bool { return s.WhatIfExcluding(group, excluded).Safe.Value }
	if len(nodes) == 1 || safe(nodes) {
		return [][]cluster.BrokerID{nodes}
	}
	var groups [][]cluster.BrokerID
	for _, id := range nodes {
		if i := slices.IndexFunc(groups, func(group []cluster.BrokerID) bool { return safe(append(slices.Clip(group), id)) }); i >= 0 {
			groups[i] = append(groups[i], id)
		} else {
			groups = append(groups, []cluster.BrokerID{id})
		}
	}
	return groups
}

// Healed is the cluster with these nodes running and in sync.
func Healed(s *cluster.Snapshot, nodes []cluster.BrokerID) *cluster.Snapshot {
	healed := s.Clone()
	isHealed := func(id cluster.BrokerID) bool { return slices.Contains(nodes, id) }
	healed.Gaps = slices.DeleteFunc(healed.Gaps, func(g cluster.Gap) bool { return isHealed(g.Broker) })
	healed.Server.InRecoveryMode = cluster.Without(s.Server.InRecoveryMode, nodes...)
	for _, id := range nodes {
		if b := healed.Broker(id); b != nil {
			b.Alive, b.Unreachable = true, ""
		}
	}
	for i, v := range healed.Voters {
		healed.Voters[i].Alive = v.Alive || isHealed(v.ID)
	}
	for t, p := range healed.Partitions() {
		if p.Sync == cluster.SyncBehind {
			p.Sync = cluster.SyncKnown
		}
		for _, id := range p.Replicas {
			if t.Lags(p, id) && isHealed(id) {
				p.ISR, p.OfflineReplicas = append(slices.Clip(p.ISR), id), cluster.Without(p.OfflineReplicas, id)
			}
		}
		if i := slices.IndexFunc(p.ISR, healed.Alive); i >= 0 && p.Leader == cluster.NoBroker {
			p.Leader, p.LeaderUnknown = p.ISR[i], false
		}
	}
	return healed
}

// Nodes lists every broker and every voter.
func Nodes(s *cluster.Snapshot) []cluster.BrokerID {
	var ids []cluster.BrokerID
	for i := range s.Brokers {
		ids = append(ids, s.Brokers[i].ID)
	}
	for _, v := range s.Voters {
		ids = append(ids, v.ID)
	}
	return slices.Compact(slices.Sorted(slices.Values(ids)))
}
