package job

import (
	"time"

	"ballast/actions"
	"ballast/actions/job/progress"
	"ballast/cluster"
)

// State is where a job stands.
type State string

// The states of a job. The first four are those of one that has not ended.
const (
	Running     State = "running"
	Paused      State = "paused"
	Cancelling  State = "cancelling"
	Interrupted State = "interrupted" // no process drives it; it can be resumed

	Done      State = "done"
	Partial   State = "partial" // it did all but the partitions in Status.Undone
	Cancelled State = "cancelled"
	Failed    State = "failed"
	Damaged   State = "damaged" // its journal cannot be read; Status.Error says why
)

// Ended reports whether the job can no longer be resumed.
func (s State) Ended() bool {
	return s != Running && s != Paused && s != Cancelling && s != Interrupted
}

// Status is a job at one moment. Once published it is never modified. Its JSON form is what `ballast jobs` prints.
type Status struct {
	ID        string       `json:"id"`
	State     State        `json:"state"`
	ClusterID string       `json:"cluster_id"`
	Title     string       `json:"title"`
	Kind      actions.Kind `json:"kind"`
	By        string       `json:"by"`
	Reason    string       `json:"reason,omitempty"`
	Started   time.Time    `json:"started"`
	Updated   time.Time    `json:"updated"`
	Ended     time.Time    `json:"ended,omitzero"`
	// Driver names the process that carries the job out, and is empty if none does.
	Driver string `json:"driver,omitempty"`
	// NotResponding says that the driver holds the job, and has stopped reporting. The rest is its last report.
	NotResponding bool         `json:"not_responding,omitempty"`
	Phase         string       `json:"phase"` // what it is doing, or how it ended, in words
	Pace          actions.Pace `json:"pace"`
	// ServerPaced says that the server schedules the moves. Of the pace, only a chosen throttle is then in force.
	ServerPaced bool `json:"server_paced,omitempty"`
	// ThrottleInForce is the lowest throttle on an open move, if that is not the one in Pace.
	ThrottleInForce *progress.Limit `json:"throttle_in_force,omitempty"`
	// Alongside sums up other people's open moves, for a job that was started beside them.
	Alongside *OtherMoves `json:"alongside,omitempty"`

	progress.Amount
	Partitions Counts `json:"partitions"`
	// Moves lists all open moves, then the next few hundred to be sent, then as many of the latest to end.
	Moves  []MoveStatus     `json:"moves,omitempty"`
	Stalls []progress.Stall `json:"stalls,omitempty"`
	// Nodes lists those of a rolling restart, in its order.
	Nodes []NodeStatus `json:"nodes,omitempty"`

	Skipped    []actions.Blocked       `json:"skipped,omitempty"`    // no longer needed, as when a topic is deleted
	Undone     []actions.Blocked       `json:"undone,omitempty"`     // needed, and not done
	Unrestored []cluster.SettingChange `json:"unrestored,omitempty"` // the edits that would put settings back
	Afterwards []string                `json:"afterwards,omitempty"` // for the operator to do
	Error      string                  `json:"error,omitempty"`
	Log        []Entry                 `json:"log,omitempty"` // the latest entries, oldest first
}

// OtherMoves is how far the open moves of someone else have come.
type OtherMoves struct {
	Count int `json:"count"`
	progress.Amount
}

// Counts counts the partitions that a job moves or elects.
type Counts struct {
	Total     int `json:"total"`
	Waiting   int `json:"waiting"`
	Open      int `json:"open"`
	Done      int `json:"done"`
	Skipped   int `json:"skipped"`
	Undone    int `json:"undone"`
	Cancelled int `json:"cancelled"`
}

// Share is the finished part of the job, from 0 to 1: by bytes where they are known, else by partitions.
func (s *Status) Share() float64 {
	if s.State == Done {
		return 1
	}
	if len(s.Nodes) > 0 {
		return float64(s.NodesDone()) / float64(len(s.Nodes))
	}
	if s.State.Ended() { // the bytes of the moves that it gave up are no longer in its total
		return float64(s.Partitions.Done) / float64(max(1, s.Partitions.Total))
	}
	byCount := float64(s.Partitions.Done+s.Partitions.Skipped) / float64(max(1, s.Partitions.Total))
	return s.Amount.Share().Or(byCount)
}

// Stage is where one of a job's moves stands.
type Stage string

// The stages of a move.
const (
	MoveWaiting   Stage = "waiting"
	MoveOpen      Stage = "moving"
	MoveDone      Stage = "done"
	MoveSkipped   Stage = "skipped"
	MoveUndone    Stage = "undone"
	MoveCancelled Stage = "cancelled"
)

// MoveStatus is one of a job's moves.
type MoveStatus struct {
	progress.Move
	Stage Stage  `json:"stage"`
	Note  string `json:"note,omitempty"` // why it waits, or was skipped or not done
}

// Entry is a line of a job's log: something sent to the cluster, or an order from an operator.
type Entry struct {
	At   time.Time `json:"at"`
	Text string    `json:"text"`
}
