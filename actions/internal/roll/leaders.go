package roll

import (
	"cmp"
	"slices"

	"ballast/cluster"
)

// Lead is a partition's replica order and leader, as a roll found them and will leave them.
type Lead struct {
	cluster.PartitionID
	TopicUID string             `json:"topic_uid,omitempty"`
	Replicas []cluster.BrokerID `json:"replicas"`
	Leader   cluster.BrokerID   `json:"leader"`
}

// Handover is a lead to take off a broker. Kafka can only elect the first replica, so Order starts with the successor.
type Handover struct {
	Lead
	Order []cluster.BrokerID
}

// Handovers lists the partitions that the nodes lead and another replica could. The successors share them evenly.
// A moving partition is left to Kafka, since a new order would replace its move.
func Handovers(s *cluster.Snapshot, nodes []cluster.BrokerID) []Handover {
	leads := map[cluster.BrokerID]int{}
	for _, p := range s.Partitions() {
		leads[p.Leader]++
	}
	demoted := func(id cluster.BrokerID) int {
		if s.Broker(id).Demoted {
			return 1
		}
		return 0
	}
	var handovers []Handover
	for t, p := range s.Partitions() {
		if !slices.Contains(nodes, p.Leader) || p.Move != nil {
			continue
		}
		able := successors(s, p, nodes)
		if len(able) == 0 {
			continue
		}
		successor := able[0]
		if successor != p.Replicas[0] {
			successor = slices.MinFunc(able, func(a, b cluster.BrokerID) int { return cmp.Or(demoted(a)-demoted(b), leads[a]-leads[b]) })
		}
		leads[successor]++
		handovers = append(handovers, Handover{Lead{t.IDOf(p), t.UID, p.Replicas, p.Leader}, WithFirst(p.Replicas, successor)})
	}
	return handovers
}

// Stranded lists the partitions that the nodes lead and cannot hand over. Another replica may still come to lead one,
// as when both restart and it is back first.
func Stranded(s *cluster.Snapshot, nodes []cluster.BrokerID) []Lead {
	var leads []Lead
	for t, p := range s.Partitions() {
		if slices.Contains(nodes, p.Leader) && p.Move == nil && len(p.Replicas) > 1 && len(successors(s, p, nodes)) == 0 {
			leads = append(leads, Lead{t.IDOf(p), t.UID, p.Replicas, p.Leader})
		}
	}
	return leads
}

// successors lists the replicas that could lead while the nodes are stopped.
func successors(s *cluster.Snapshot, p *cluster.Partition, nodes []cluster.BrokerID) []cluster.BrokerID {
	return slices.DeleteFunc(cluster.Without(p.Replicas, nodes...), func(id cluster.BrokerID) bool { return !p.InSync(id) || !s.Serves(id) })
}

// WithFirst returns the replicas with this one moved to the front.
func WithFirst(replicas []cluster.BrokerID, id cluster.BrokerID) []cluster.BrokerID {
	return append([]cluster.BrokerID{id}, cluster.Without(replicas, id)...)
}
