package ledger

import (
	"slices"

	"ballast/actions"
	"ballast/actions/internal/roll"
	"ballast/actions/job/internal/journal"
	"ballast/cluster"
)

// Roll is the state of a rolling restart. It is empty for any other job.
type Roll struct {
	Nodes []*RollNode // in the plan's order
	Leads map[cluster.PartitionID]*Lead
}

// RollNode is a node and its place in the plan.
type RollNode struct {
	journal.Node
	Turn   actions.Turn
	Number int // of its turn, from 1
}

// Name is "broker 4" or "controller 100".
func (n *RollNode) Name() string { return n.Turn.Names(n.ID) }

// Dedicated reports a controller that is no broker.
func (n *RollNode) Dedicated() bool { return slices.Contains(n.Turn.Controllers, n.ID) }

// Lead is a partition whose leadership the roll has taken off a broker at some time.
type Lead struct {
	roll.Lead
	Out bool // it has yet to be given back
}

func newRoll(turns []actions.Turn) Roll {
	r := Roll{Leads: map[cluster.PartitionID]*Lead{}}
	for i, turn := range turns {
		for _, id := range turn.Nodes {
			r.Nodes = append(r.Nodes, &RollNode{journal.Node{ID: id, Stage: journal.NodeWaiting}, turn, i + 1})
		}
	}
	return r
}

func (r *Roll) apply(record *journal.Roll) {
	if record == nil || len(r.Nodes) == 0 {
		return
	}
	for _, node := range record.Nodes {
		if i := slices.IndexFunc(r.Nodes, func(n *RollNode) bool { return n.ID == node.ID }); i >= 0 {
			r.Nodes[i].Node = node
		}
	}
	for _, lead := range record.Leads {
		// The first record stands: a stale read could pass an order of the roll's own for the original.
		known := r.Leads[lead.PartitionID]
		if known == nil || known.TopicUID != lead.TopicUID || len(known.Replicas) != len(lead.Replicas) || len(cluster.Without(known.Replicas, lead.Replicas...)) > 0 {
			known = &Lead{Lead: lead}
		}
		known.Out, r.Leads[lead.PartitionID] = true, known
	}
	if record.Returned {
		for _, lead := range r.Leads {
			lead.Out = false
		}
	}
}

// In lists the nodes at any of these stages.
func (r *Roll) In(stages ...journal.NodeStage) []*RollNode {
	var nodes []*RollNode
	for _, n := range r.Nodes {
		if slices.Contains(stages, n.Stage) {
			nodes = append(nodes, n)
		}
	}
	return nodes
}

// Current lists the nodes whose turn has begun and not ended.
func (r *Roll) Current() []*RollNode {
	return r.In(journal.NodePreparing, journal.NodeAsked, journal.NodeRestarted)
}

// NodeIDs names nodes.
func NodeIDs(nodes []*RollNode) []cluster.BrokerID {
	var ids []cluster.BrokerID
	for _, n := range nodes {
		ids = append(ids, n.ID)
	}
	return ids
}

// Begun reports whether any node's turn has come.
func (r *Roll) Begun() bool { return len(r.In(journal.NodeWaiting)) < len(r.Nodes) }
