package job

import (
	"context"

	"ballast/actions/job/internal/journal"
	"ballast/actions/job/internal/ledger"
	"ballast/actions/job/internal/machine"
	"ballast/actions/job/progress"
	"ballast/cluster"
)

// Node is a broker or a dedicated controller that is to be restarted. What is unknown of it is "".
type Node struct {
	ID         cluster.BrokerID
	Host, Rack string
}

// RestartFunc restarts one node, and passes each line of its output to the job's log. It is called at once for all nodes
// of a turn. When the context ends it should return soon, and must not leave a restart half done for that.
type RestartFunc func(ctx context.Context, node Node, log func(line string)) error

// NodeStage is where one node of a rolling restart stands.
type NodeStage string

// The stages of a node, in order.
const (
	NodeWaiting    = NodeStage(journal.NodeWaiting)
	NodePreparing  = NodeStage(journal.NodePreparing)
	NodeRestarting = NodeStage(journal.NodeAsked)
	NodeRecovering = NodeStage(journal.NodeRestarted)
	NodeDone       = NodeStage(journal.NodeDone)
)

// NodeStatus is one node of a rolling restart.
type NodeStatus struct {
	ID    cluster.BrokerID `json:"id"`
	Name  string           `json:"name"` // "broker 4" or "controller 100"
	Rack  string           `json:"rack,omitempty"`
	Turn  int              `json:"turn"` // from 1
	Stage NodeStage        `json:"stage"`
	// Evidence is how its restart is known: "marker", which is proof, or the weaker "marker-only" or "absence".
	Evidence string            `json:"evidence,omitempty"`
	Note     string            `json:"note,omitempty"` // what it is waiting for, or its evidence in words
	CatchUp  *progress.CatchUp `json:"catch_up,omitempty"`
}

// Proven reports a restart that is known by proof, and not by weaker evidence.
func (n NodeStatus) Proven() bool { return n.Evidence == string(journal.MarkerGone) }

// NodesDone counts the nodes that have restarted and settled.
func (s *Status) NodesDone() (done int) {
	for _, n := range s.Nodes {
		if n.Stage == NodeDone {
			done++
		}
	}
	return done
}

func listNodes(roll *ledger.Roll, live map[cluster.BrokerID]machine.NodeView) []NodeStatus {
	var nodes []NodeStatus
	for _, n := range roll.Nodes {
		node := NodeStatus{
			ID: n.ID, Name: n.Name(), Rack: cluster.Plain(n.Turn.Rack), Turn: n.Number, Stage: NodeStage(n.Stage),
			Evidence: string(n.Evidence), Note: n.Evidence.Explain(),
		}
		if view, current := live[n.ID]; current {
			node.Note, node.CatchUp = view.Note, view.CatchUp
		}
		nodes = append(nodes, node)
	}
	return nodes
}

// EvidenceLabel is the evidence in a few words, for a table's cell. It is "" until the node has restarted.
func (n NodeStatus) EvidenceLabel() string {
	switch journal.Evidence(n.Evidence) {
	case journal.MarkerGone:
		return "proven: a new process"
	case journal.MarkerOnly:
		return "weaker: marker gone, unwatched"
	case journal.Absence:
		return "weaker: seen to go and return"
	}
	return ""
}
