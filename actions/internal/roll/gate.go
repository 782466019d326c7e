package roll

import (
	"slices"
	"strings"

	"ballast/actions/internal/step"
	"ballast/cluster"
)

// Obstacle is why nodes may not stop now. The zero value is none.
type Obstacle struct {
	Node            cluster.BrokerID // at fault, or NoBroker
	Summary, Remedy string
	Partitions      []cluster.PartitionID // that the stop would harm
}

// Gate says whether nodes may stop together now. The stop must be known to be safe, and no other node may have failed
// since the roll was planned: a restart that kills brokers after a while must not go on to the next.
func Gate(s *cluster.Snapshot, nodes, tolerated []cluster.BrokerID, excluded cluster.TopicPattern) Obstacle {
	outlook := s.WhatIfExcluding(nodes, excluded)
	verdict := strings.TrimSuffix(strings.ToLower(outlook.Summary[:1])+outlook.Summary[1:], ".")
	if failed := cluster.Without(Absent(s), slices.Concat(nodes, tolerated)...); len(failed) > 0 {
		o := Obstacle{
			Node: failed[0], Partitions: outlook.Harmed, Summary: Name(s, failed[0]) + " " + Condition(s, failed[0]) + ", and this job did not stop it",
			Remedy: "bring it back, and the restart goes on; to restart without it, cancel the job and plan again",
		}
		if !outlook.Safe.Value {
			o.Summary += "; a stop is " + verdict
		}
		return o
	}
	if m := s.Server.Maintenance; m != nil && !slices.Contains(nodes, m.Broker) {
		return Obstacle{Node: m.Broker, Summary: Name(s, m.Broker) + " is in maintenance, and Redpanda allows one broker at a time", Remedy: "end that maintenance, or cancel the job"}
	}
	if outlook.Safe.Value {
		return Obstacle{}
	}
	o := Obstacle{
		Node: cluster.NoBroker, Partitions: outlook.Harmed, Summary: "a stop is " + verdict,
		Remedy: "the restart goes on once it is safe; `ballast whatif --stop " + cluster.JoinIDs(nodes) + "` says what would help",
	}
	if len(outlook.Harmed) > 0 {
		t, p := s.Partition(outlook.Harmed[0])
		others := cluster.Without(p.Replicas, nodes...)
		if i := slices.IndexFunc(others, func(id cluster.BrokerID) bool { return t.Lags(p, id) }); i >= 0 {
			o.Node = others[i]
			o.Summary = Name(s, o.Node) + " " + Condition(s, o.Node) + ", so " + o.Summary
		}
	}
	return o
}

// Absent lists the nodes that are away, and the voters that are behind.
func Absent(s *cluster.Snapshot) []cluster.BrokerID {
	var absent []cluster.BrokerID
	for _, id := range Nodes(s) {
		if Away(s, id) || slices.Contains(s.VotersDown(), id) {
			absent = append(absent, id)
		}
	}
	return absent
}

// Away reports a node that is seen not to run. For a dedicated controller, a few missed fetches count.
func Away(s *cluster.Snapshot, id cluster.BrokerID) bool {
	if s.Broker(id) != nil {
		return !s.Answers(id)
	}
	own := s.MetadataLog.Replica(id)
	return slices.Contains(s.VotersDown(), id) || own.SinceFetch.Known && !own.Fetching()
}

// Behind lists the partitions in which a broker is not known to be in sync. It leaves out those of excluded topics that
// have no leader to follow.
func Behind(s *cluster.Snapshot, id cluster.BrokerID, excluded cluster.TopicPattern) []cluster.PartitionID {
	var behind []cluster.PartitionID
	for t, p := range s.Partitions() {
		if p.Has(id) && (t.Lags(p, id) || p.Sync != cluster.SyncKnown) && (!p.Leaderless() || !excluded.Matches(t.Name)) {
			behind = append(behind, t.IDOf(p))
		}
	}
	return behind
}

// Name is "broker 4", or "controller 100" for a node that is no broker.
func Name(s *cluster.Snapshot, id cluster.BrokerID) string {
	if s.Broker(id) == nil {
		return "controller " + id.String()
	}
	return step.Brokers([]cluster.BrokerID{id})
}

// Condition words what is wrong with a node, to follow its name.
func Condition(s *cluster.Snapshot, id cluster.BrokerID) string {
	switch b := s.Broker(id); {
	case b == nil:
		return "is down or behind in the quorum"
	case !b.Alive && s.Starting(id):
		return "runs but does not serve"
	case !b.Alive:
		return "is down"
	case b.Unreachable != "":
		return "does not answer"
	case slices.Contains(s.VotersDown(), id):
		return "is behind in the quorum"
	}
	return "is out of sync"
}
