// Package actions turns a request and a snapshot into checks and a plan, and audits and assesses a cluster. It does
// no I/O: the console and the command line show what it returns, and package job carries it out.
package actions

import "ballast/cluster"

// Kind is an operation that changes a cluster.
type Kind string

// The operations.
const (
	Decommission Kind = "decommission"
	Recommission Kind = "recommission"
	Unregister   Kind = "unregister"
	Scale        Kind = "scale"
	Elect        Kind = "elect"
	Demote       Kind = "demote"
	Promote      Kind = "promote"
	Rebalance    Kind = "rebalance"
	Apply        Kind = "apply"
	Cancel       Kind = "cancel"
	Rollback     Kind = "rollback"
	CreateTopic  Kind = "create-topic"
	Configure    Kind = "configure"
)

// Request is what an operator asks for. A job's journal keeps it, so the job can plan again when the cluster changes.
type Request struct {
	Kind Kind `json:"kind"`

	// Brokers are those to decommission, recommission, unregister, demote or promote, or to rebalance onto.
	Brokers     []cluster.BrokerID `json:"brokers,omitempty"`
	ReplaceWith []cluster.BrokerID `json:"replace_with,omitempty"`
	Unregister  bool               `json:"unregister,omitempty"` // after the drain, once the broker has stopped
	Force       bool               `json:"force,omitempty"`      // the broker is known to be stopped

	Select     Selection `json:"select,omitzero"` // what to scale or elect
	RF         int       `json:"rf,omitempty"`
	AllowLower bool      `json:"allow_lower,omitempty"`
	Strategy   string    `json:"strategy,omitempty"` // balanced (the default), shift or pattern
	Unclean    bool      `json:"unclean,omitempty"`

	MaxMove     cluster.Maybe[int64] `json:"max_move,omitzero"`
	LeadersOnly bool                 `json:"leaders_only,omitempty"`

	Assignments []cluster.Assignment    `json:"assignments,omitempty"` // to apply
	Undo        *Undo                   `json:"undo,omitempty"`        // the job to cancel or roll back
	NewTopic    cluster.NewTopic        `json:"new_topic,omitzero"`
	Settings    []cluster.SettingChange `json:"settings,omitempty"` // to configure

	Accept      []Risk `json:"accept,omitempty"`
	LowerMinISR bool   `json:"lower_min_isr,omitempty"` // for the length of the copy, where it would block writes
	SkipBlocked bool   `json:"skip_blocked,omitempty"`
	Alongside   bool   `json:"alongside,omitempty"` // go ahead although someone else's moves are open
	Pace        Pace   `json:"pace"`
}

// Selection picks topics and partitions. Match and Exclude are regular expressions for the whole name.
type Selection struct {
	Topics     []string              `json:"topics,omitempty"`
	Partitions []cluster.PartitionID `json:"partitions,omitempty"`
	All        bool                  `json:"all,omitempty"`
	Match      string                `json:"match,omitempty"`
	Exclude    string                `json:"exclude,omitempty"`
}

// Undo is the part of an earlier job that cancel and rollback work from.
type Undo struct {
	Job      string             `json:"job"`
	Moves    []Move             `json:"moves"`              // those that were sent
	Cordoned []cluster.BrokerID `json:"cordoned,omitempty"` // the brokers that it was draining
}

// Pace limits how hard a job works the cluster.
type Pace struct {
	Throttle          int64 `json:"throttle"`                  // bytes a second for each broker; zero is off
	ThrottleChosen    bool  `json:"throttle_chosen,omitempty"` // the operator gave it, so a cluster-wide rate may change
	MaxMoves          int   `json:"max_moves"`
	MaxMovesPerBroker int   `json:"max_moves_per_broker"` // incoming; partitions under 10 MiB do not count
}

// DefaultPace is 50 MiB/s a broker, 50 moves in the cluster and 4 into each broker.
func DefaultPace() Pace { return Pace{Throttle: 50 << 20, MaxMoves: 50, MaxMovesPerBroker: 4} }

// Risk is a harm that an operator can accept by its name.
type Risk string

// The risks.
const (
	WriteOutage Risk = "write-outage"
	DataLoss    Risk = "data-loss"
)

// History is what the job journals know of a cluster and the cluster itself does not.
type History struct {
	// Leaving holds brokers from the start of their decommission until they are recommissioned.
	Leaving []cluster.BrokerID
	// Unregistered holds ids that were unregistered, and should never be seen again.
	Unregistered []cluster.BrokerID
	// Demoted holds, for each demoted broker, the reorders that took leadership off it.
	Demoted map[cluster.BrokerID][]Move
	// Unrestored holds the edits that would put back settings which a finished job could not restore.
	Unrestored []cluster.SettingChange
	// Unfinished is the job that moves data in the cluster and has not ended, or nil.
	Unfinished *UnfinishedJob
}

// UnfinishedJob names a job and the moves that it has sent.
type UnfinishedJob struct {
	ID, Title string
	Moves     []cluster.PartitionID
}
