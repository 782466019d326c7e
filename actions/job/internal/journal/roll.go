package journal

import (
	"ballast/actions/internal/roll"
	"ballast/cluster"
)

// Roll is what a record says of a rolling restart.
type Roll struct {
	Nodes []Node `json:"nodes,omitempty"` // each replaces what was known of that node
	// Leads are about to be taken off their brokers. Returned says that all are back, as far as they can be.
	Leads    []roll.Lead `json:"leads,omitempty"`
	Returned bool        `json:"returned,omitempty"`
}

// NodeStage is where one node of a roll stands.
type NodeStage string

// The stages, in order. NodeAsked is written before the command starts, or the operator is told.
const (
	NodeWaiting   NodeStage = "waiting"
	NodePreparing NodeStage = "preparing"
	NodeAsked     NodeStage = "restarting"
	NodeRestarted NodeStage = "recovering"
	NodeDone      NodeStage = "done"
)

// Evidence is how a restart is known to have happened.
type Evidence string

// The kinds of evidence. Only the first is proof.
const (
	// MarkerGone: the marker is gone, and the broker was seen away or its connection broke.
	MarkerGone Evidence = "marker"
	// MarkerOnly: the marker is gone, but no process was watching, so it could have been evicted.
	MarkerOnly Evidence = "marker-only"
	// Absence: the node was seen to go and return, as a frozen one also does.
	Absence Evidence = "absence"
)

// Node is all that a roll must remember of one node.
type Node struct {
	ID     cluster.BrokerID `json:"id"`
	Stage  NodeStage        `json:"stage"`
	Marker cluster.Marker   `json:"marker,omitempty"`
	// Epoch is that of the quorum, for a dedicated controller that led it. A leader that restarts ends its epoch.
	Epoch    cluster.Maybe[int32] `json:"epoch,omitzero"`
	Asked    bool                 `json:"asked,omitempty"`   // at least once; a failed attempt leads back to NodePreparing
	ByHand   bool                 `json:"by_hand,omitempty"` // the operator was told, and no command ran
	Away     bool                 `json:"away,omitempty"`    // it has been seen not to run since it was asked
	Evidence Evidence             `json:"evidence,omitempty"`
}

// Explain puts the evidence into words.
func (e Evidence) Explain() string {
	switch e {
	case MarkerGone:
		return "it is a new process, without the marker that was left in the old one"
	case MarkerOnly:
		return "its marker is gone, but no job saw it stop, and a full fetch session cache also drops markers (weaker evidence)"
	case Absence:
		return "it was seen to go down and come back, but a frozen process would look the same (weaker evidence)"
	}
	return ""
}
