// Package progress measures open reassignments, whoever started them, from successive snapshots, and names the
// cause of each stall. It does no I/O and reads no clock but the snapshots' own.
package progress

import (
	"time"

	"ballast/actions"
	"ballast/cluster"
)

// Wants is what a snapshot needs for a meter to read everything off it.
const Wants = cluster.Moves | cluster.Members | cluster.Configs | cluster.Throttles | cluster.Lag

// Amount is how far a copy has come. Its bytes count every new replica.
type Amount struct {
	Copied cluster.Maybe[int64] `json:"copied_bytes"`
	Total  cluster.Maybe[int64] `json:"total_bytes"`
	Rate   cluster.Maybe[int64] `json:"bytes_per_second"`
	// Left is unknown unless the copy is gaining on the writes.
	Left cluster.Maybe[time.Duration] `json:"left_ns"`
}

// Share is the copied part, from 0 to 1. It is unknown if the sizes are, or if there is nothing to copy.
func (a Amount) Share() cluster.Maybe[float64] {
	if !a.Copied.Known || a.Total.Value <= 0 {
		return cluster.Maybe[float64]{}
	}
	return cluster.Known(min(1, float64(a.Copied.Value)/float64(a.Total.Value)))
}

// Within bounds the time left by that of a set of moves which includes this one. Moves share their throttles, so each
// speeds up as others end, and its own rate overstates its time.
func (a Amount) Within(whole cluster.Maybe[time.Duration]) Amount {
	if a.Left.Known && whole.Known {
		a.Left.Value = min(a.Left.Value, whole.Value)
	}
	return a
}

// Move is one partition's reassignment.
type Move struct {
	cluster.PartitionID
	From []cluster.BrokerID `json:"from"`
	To   []cluster.BrokerID `json:"to"`
	// Dirs is the log directories that a job has named for the move.
	Dirs []actions.DirChange `json:"dirs,omitempty"`
	Amount
	Stalled Cause `json:"stalled,omitempty"`
	Stall   Stall `json:"-"` // the cause in full, for one move
	// Throttle is the lowest one in force on the copy, or nil.
	Throttle *Limit `json:"-"`
}

// Cause is why a move does not advance.
type Cause string

// The causes of a stall.
const (
	NoController   Cause = "no-controller"
	NoLeader       Cause = "no-leader"
	TargetDown     Cause = "target-down"
	ThrottleTooLow Cause = "throttle-too-low"
	DiskFull       Cause = "disk-full"
	KeptOutOfSync  Cause = "kept-out-of-sync"
	// LostReplica is a new replica that its broker has lost with a directory, and does not create again before a restart.
	LostReplica Cause = "lost-replica"
	// NotGaining is a stall that none of the others explains.
	NotGaining Cause = "not-gaining"
	// Foreign is someone else's move of the same partition.
	Foreign Cause = "foreign-move"
	// Unsafe is a move that would block writes or drop the last copy if it were sent now.
	Unsafe Cause = "unsafe"
	// Unplaceable is a partition for which no broker can be found.
	Unplaceable Cause = "unplaceable"
	// Unreachable is a cluster, or a broker in it, that does not answer.
	Unreachable Cause = "unreachable"
	// ThrottleRejected is a throttle that the cluster will not set, and without which no move is sent.
	ThrottleRejected Cause = "throttle-rejected"
	// RestartDue is a rolling restart that waits for the operator to restart a node.
	RestartDue Cause = "restart-due"
	// DriverSilent is a job whose process holds it, and has stopped reporting.
	DriverSilent Cause = "driver-silent"
	// NoLock is a job whose lock, in the cluster's own topic, cannot be read or written.
	NoLock Cause = "no-lock"
)

// Label is the cause in words, for a table's cell.
func (c Cause) Label() string { return labels[c] }

var labels = map[Cause]string{
	NoController:     "no controller",
	NoLeader:         "no leader",
	TargetDown:       "target down",
	ThrottleTooLow:   "throttle below the write rate",
	DiskFull:         "disk full",
	KeptOutOfSync:    "kept replica out of sync",
	LostReplica:      "lost with a failed disk",
	NotGaining:       "not gaining",
	Foreign:          "someone else is moving it",
	Unsafe:           "unsafe now",
	Unplaceable:      "no broker can take it",
	Unreachable:      "no answer",
	ThrottleRejected: "throttle rejected",
	RestartDue:       "restart it now",
	DriverSilent:     "driver not responding",
	NoLock:           "lock unavailable",
}

// Stall is one cause that holds up some moves.
type Stall struct {
	Cause   Cause            `json:"cause"`
	Broker  cluster.BrokerID `json:"broker"` // at fault, or NoBroker
	Summary string           `json:"summary"`
	Remedy  string           `json:"remedy"`
	Count   int              `json:"count"`                // of partitions held up
	Some    []string         `json:"partitions,omitempty"` // the first few of them
}

// Report is every open move at one moment.
type Report struct {
	Amount
	Moves  []Move  `json:"moves"` // in the snapshot's order
	Stalls []Stall `json:"stalls"`
	// CatchUps lists the brokers whose replicas are catching up, apart from any move.
	CatchUps []CatchUp `json:"-"`
}
