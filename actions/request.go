// Package actions turns a request and a snapshot into checks and a plan, and audits and assesses a cluster. It does
// no I/O: the console and the command line show what it returns, and package job carries it out.
package actions

import (
	"cmp"
	"fmt"
	"slices"

	"ballast/actions/placement"
	"ballast/cluster"
)

// Kind is an operation that changes a cluster.
type Kind string

// The operations.
const (
	Decommission  Kind = "decommission"
	Recommission  Kind = "recommission"
	Unregister    Kind = "unregister"
	Scale         Kind = "scale"
	Elect         Kind = "elect"
	Demote        Kind = "demote"
	Promote       Kind = "promote"
	Rebalance     Kind = "rebalance"
	Apply         Kind = "apply"
	Cancel        Kind = "cancel"
	Rollback      Kind = "rollback"
	Restart       Kind = "restart"
	CreateTopic   Kind = "create-topic"
	Configure     Kind = "configure"
	DrainDir      Kind = "drain-disk"
	ShareJobs     Kind = "share"
	UnshareJobs   Kind = "unshare"
	Relocate      Kind = "move"
	AddPartitions Kind = "add-partitions"
)

// Request is what an operator asks for. A job's journal keeps it, so the job can plan again when the cluster changes.
type Request struct {
	Kind Kind `json:"kind"`
	// Reason is the operator's own words on why, such as a ticket's number. It is kept with the job.
	Reason string `json:"reason,omitempty"`

	// Brokers are those to decommission, recommission, unregister, demote, promote or restart, to rebalance onto, or to move off.
	Brokers     []cluster.BrokerID `json:"brokers,omitempty"`
	ReplaceWith []cluster.BrokerID `json:"replace_with,omitempty"`
	Unregister  bool               `json:"unregister,omitempty"` // after the drain, once the broker has stopped
	Force       bool               `json:"force,omitempty"`      // the broker is known to be stopped

	Select     Selection `json:"select,omitzero"` // what to scale, elect or rebalance
	RF         int       `json:"rf,omitempty"`
	AllowLower bool      `json:"allow_lower,omitempty"`
	Strategy   string    `json:"strategy,omitempty"` // balanced (the default), shift or pattern
	Unclean    bool      `json:"unclean,omitempty"`
	// Leader is the replica to elect, in place of each partition's preferred one.
	Leader cluster.Maybe[cluster.BrokerID] `json:"leader,omitzero"`

	Roll Roll `json:"roll,omitzero"` // of a restart, which also reads Select.Exclude

	To             []cluster.BrokerID `json:"to,omitempty"`              // the only brokers that are to hold what is moved
	PartitionCount int                `json:"partition_count,omitempty"` // that each topic is to have

	MaxMove     cluster.Maybe[int64] `json:"max_move,omitzero"`
	LeadersOnly bool                 `json:"leaders_only,omitempty"`
	// Disks has a rebalance even out each broker's own disks. Its Tolerance is then a share of a disk.
	Disks bool          `json:"disks,omitempty"`
	Dir   cluster.DirID `json:"dir,omitzero"` // to drain
	// Tolerance is the share of the mean by which a rebalance leaves a broker above it.
	Tolerance cluster.Maybe[float64] `json:"tolerance,omitzero"`

	Assignments []cluster.Assignment    `json:"assignments,omitempty"` // to apply
	Undo        *Undo                   `json:"undo,omitempty"`        // the job to cancel or roll back
	NewTopic    cluster.NewTopic        `json:"new_topic,omitzero"`
	Settings    []cluster.SettingChange `json:"settings,omitempty"` // to configure

	Accept      []Risk `json:"accept,omitempty"`
	LowerMinISR bool   `json:"lower_min_isr,omitempty"` // for the length of the copy, where it would block writes
	SkipBlocked bool   `json:"skip_blocked,omitempty"`
	Alongside   bool   `json:"alongside,omitempty"` // go ahead although someone else's moves are open
	Pace        Pace   `json:"pace"`
	// DiskLimit is the share of a disk, up to 1, that new replicas may fill it to. Zero means 85%.
	DiskLimit float64 `json:"disk_limit,omitempty"`

	// WithoutLock lets this process go on while the lock of a cluster that shares its jobs cannot be had. No journal or
	// plan file keeps it.
	WithoutLock bool `json:"-"`
	// Sizing is what is known of the workload beyond the snapshot. It only ever adds warnings.
	Sizing Sizing `json:"-"`
}

// newRequest asks for an operation on brokers, at the default pace.
func newRequest(kind Kind, brokers []cluster.BrokerID) *Request {
	return &Request{Kind: kind, Brokers: brokers, Pace: DefaultPace()}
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
	// Settings holds the edits that put back the settings which it changed for good.
	Settings []cluster.SettingChange `json:"settings,omitempty"`
	// Dirs holds the log directories that it was draining.
	Dirs []cluster.DirID `json:"dirs,omitempty"`
	// Roll says that it is a rolling restart.
	Roll bool `json:"roll,omitempty"`
	// Native holds what it may have asked the server to do by itself.
	Native Native `json:"native,omitzero"`
}

// Pace limits how hard a job works the cluster.
type Pace struct {
	Throttle          int64 `json:"throttle"`                  // bytes a second for each broker; zero is off
	ThrottleChosen    bool  `json:"throttle_chosen,omitempty"` // the operator gave it, so a cluster-wide rate may change
	Auto              bool  `json:"throttle_auto,omitempty"`   // the job raises and lowers Throttle by how the cluster keeps up
	MaxMoves          int   `json:"max_moves"`
	MaxMovesPerBroker int   `json:"max_moves_per_broker"` // incoming; partitions under 10 MiB do not count
}

// DefaultPace is 50 MiB/s a broker, 50 moves in the cluster and 4 into each broker.
func DefaultPace() Pace { return Pace{Throttle: 50 << 20, MaxMoves: 50, MaxMovesPerBroker: 4} }

// firstAutoThrottle is low enough for any cluster. It doubles every few seconds.
const firstAutoThrottle = 1 << 20

// Automatic returns the pace with a throttle that the job sets by itself.
func (p Pace) Automatic() Pace {
	if !p.Auto {
		p.Auto, p.Throttle, p.ThrottleChosen = true, firstAutoThrottle, true
	}
	return p
}

// expectedRate is the throttle to plan with. An automatic one does not stay as low as it starts.
func (p Pace) expectedRate() int64 {
	if p.Auto {
		return max(p.Throttle, DefaultPace().Throttle)
	}
	return p.Throttle
}

// Risk is a harm that an operator can accept by its name.
type Risk string

// The risks.
const (
	WriteOutage Risk = "write-outage"
	DataLoss    Risk = "data-loss"
)

// ParseRisk reads the name of a risk.
func ParseRisk(name string) (Risk, error) {
	if risk := Risk(name); risk == WriteOutage || risk == DataLoss {
		return risk, nil
	}
	return "", fmt.Errorf("%q is not a risk: the risks are %s and %s", name, WriteOutage, DataLoss)
}

// Label says in a few words what accepting the risk means.
func (r Risk) Label() string {
	if r == DataLoss {
		return "accept the loss of records"
	}
	return "accept the write outage"
}

// accepts reports whether the operator has accepted the risk.
func (r Request) accepts(risk Risk) bool { return slices.Contains(r.Accept, risk) }

// Accepting returns the request with the risk accepted.
func (r Request) Accepting(risk Risk) Request {
	if !r.accepts(risk) {
		r.Accept = append(slices.Clone(r.Accept), risk)
	}
	return r
}

func (r Request) diskLimit() float64 { return cmp.Or(r.DiskLimit, placement.DefaultDiskLimit) }

// Take returns the request with the offer taken.
func (r Request) Take(offer Offer) Request {
	switch offer {
	case OfferLowerMinISR:
		r.LowerMinISR = true
	case OfferSkipBlocked:
		r.SkipBlocked = true
	case OfferAlongside:
		r.Alongside = true
	case OfferWithoutLock:
		r.WithoutLock = true
	case OfferForce:
		r.Force = true
	case OfferAllowLower:
		r.AllowLower = true
	}
	return r
}
