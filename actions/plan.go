package actions

import (
	"slices"
	"time"

	"ballast/actions/internal/step"
	"ballast/cluster"
)

// Plan is the answer to a request: whether it may go ahead, what it would do, and what that would cost.
type Plan struct {
	ClusterID string    `json:"cluster_id"`
	Title     string    `json:"title"` // such as "Decommission broker 4"
	Request   Request   `json:"request"`
	Checks    []Check   `json:"checks"`
	Steps     Steps     `json:"steps"`
	Blocked   []Blocked `json:"blocked,omitempty"`
	Preview   Preview   `json:"preview"`
	// Repaired lists the brokers of History.Lost that no longer have a failed directory, for the journals to forget.
	Repaired []cluster.BrokerID `json:"repaired,omitempty"`
	// TypeToConfirm is the broker id or topic name that the operator must type, for a plan that cannot be undone.
	TypeToConfirm string `json:"type_to_confirm,omitempty"`
	// Afterwards lists what is left for the operator to do once the job ends.
	Afterwards []string `json:"afterwards,omitempty"`
	// Next is Afterwards with the request behind each entry. A journal does not keep it.
	Next []Advice `json:"-"`
	// PlannedAt is when the cluster was read for this plan; zero if a file does not say. A journal does not keep it.
	PlannedAt time.Time `json:"-"`
	// Brokers is the cluster as it was then, for a plan that is saved. A journal does not keep it.
	Brokers []BrokerState `json:"-"`
}

// Refused reports whether a check forbids the plan.
func (p *Plan) Refused() bool {
	return slices.ContainsFunc(p.Checks, func(c Check) bool { return c.Verdict == Refuse })
}

// Idle reports that there is nothing to do. A refused plan may have no steps either, so ask Refused first.
func (p *Plan) Idle() bool { return len(p.Sequence()) == 0 }

// MovesData reports whether the plan adds or drops replicas. Only one such job runs in a cluster at a time.
func (p *Plan) MovesData() bool { return step.NeedsOf(p.Sequence()).Exclusive }

// Assignments lists the partitions that the plan changes, each with its new replicas.
func (p *Plan) Assignments() []cluster.Assignment {
	assignments := make([]cluster.Assignment, len(p.Steps.Moves))
	for i, m := range p.Steps.Moves {
		assignments[i] = cluster.Assignment{PartitionID: m.PartitionID, Replicas: m.To, LogDirs: m.logDirs()}
	}
	return assignments
}

// Verdict is a check's result.
type Verdict string

// A refusal stops a plan; the others inform.
const (
	Pass   Verdict = "pass"
	Note   Verdict = "note"
	Warn   Verdict = "warn"
	Refuse Verdict = "refuse"
)

// Check is one question asked of a plan, with its answer.
type Check struct {
	Name    string   `json:"name"` // stable, for scripts: "disk-room"
	Verdict Verdict  `json:"verdict"`
	Summary string   `json:"summary"`
	AtFault []string `json:"at_fault,omitempty"` // topics, partitions or brokers
	Remedy  string   `json:"remedy,omitempty"`
	// Risk is set when accepting it by name would turn this refusal into a warning, or has done so.
	Risk Risk `json:"risk,omitempty"`
	// Offers are the changes to the request that would get past a refusal.
	Offers []Offer `json:"offers,omitempty"`
}

// Offer is a way past a refusal, named after the flag that takes it.
type Offer string

// The ways past a refusal.
const (
	OfferLowerMinISR Offer = "lower-min-isr"
	OfferSkipBlocked Offer = "skip-blocked"
	OfferAlongside   Offer = "alongside"
	OfferForce       Offer = "force"
	OfferAllowLower  Offer = "allow-lower"
	OfferWithoutLock Offer = "without-lock"
)

// Label says in a few words what taking the offer does.
func (o Offer) Label() string {
	switch o {
	case OfferLowerMinISR:
		return "lower min ISR during the copy"
	case OfferSkipBlocked:
		return "skip what is blocked"
	case OfferAlongside:
		return "run alongside the open moves"
	case OfferWithoutLock:
		return "go on without the lock"
	case OfferForce:
		return "the broker is known to be stopped"
	case OfferAllowLower:
		return "lower their RF too"
	}
	return string(o)
}

// Blocked is a partition that the plan cannot handle.
type Blocked struct {
	cluster.PartitionID
	Reason string `json:"reason"`
}

// Steps are the changes of a plan. Plan.Sequence puts them in the order in which a job makes them.
type Steps struct {
	// EndJob is the unfinished job that this plan ends, which is something to do even if no move is open.
	EndJob string `json:"end_job,omitempty"`

	Cancels       []cluster.PartitionID   `json:"cancels,omitempty"`
	Uncordon      []cluster.BrokerID      `json:"uncordon,omitempty"`
	Create        []cluster.NewTopic      `json:"create,omitempty"`
	AddPartitions []cluster.NewPartitions `json:"add_partitions,omitempty"`
	Settings      []cluster.SettingChange `json:"settings,omitempty"` // these stay
	Borrowed      []cluster.SettingChange `json:"borrowed,omitempty"` // these are put back once the copy ends
	Cordon        []cluster.BrokerID      `json:"cordon,omitempty"`
	Moves         []Move                  `json:"moves,omitempty"`
	// Elections hands these partitions to their first replica; UncleanElections does so even if it is out of sync.
	Elections        []cluster.PartitionID `json:"elections,omitempty"`
	UncleanElections []cluster.PartitionID `json:"unclean_elections,omitempty"`
	Native           Native                `json:"native,omitzero"`
	// EmptyDirs lists log directories to scan, and drain again, until they are proven to have no replica.
	EmptyDirs []DrainedDir `json:"empty_dirs,omitempty"`
	// Empty lists brokers to scan, and drain again, until they are proven to hold nothing.
	Empty      []cluster.BrokerID `json:"empty,omitempty"`
	Unregister []cluster.BrokerID `json:"unregister,omitempty"` // each once it has stopped
	Restarts   Restarts           `json:"restarts,omitzero"`
	// Share copies the state directory's jobs to the cluster's topic. Unshare copies them back, and deletes the topic.
	Share   bool `json:"share,omitempty"`
	Unshare bool `json:"unshare,omitempty"`
}

// Native are the steps that a server, Redpanda, plans and carries out by itself.
type Native struct {
	Undrain          []cluster.BrokerID `json:"undrain,omitempty"`
	Drain            []cluster.BrokerID `json:"drain,omitempty"`
	Rescale          []Rescale          `json:"rescale,omitempty"`
	Transfers        []Transfer         `json:"transfers,omitempty"`
	EnterMaintenance []cluster.BrokerID `json:"enter_maintenance,omitempty"`
	LeaveMaintenance []cluster.BrokerID `json:"leave_maintenance,omitempty"`
	// Rebalance asks for one run of the server's balancer.
	Rebalance bool `json:"rebalance,omitempty"`
	// Recover forces these partitions, which have lost their majority, to go on without their dead replicas.
	Recover []cluster.PartitionID `json:"recover,omitempty"`
}

// Rescale sets a topic's RF and leaves the placement to the server.
type Rescale struct {
	Topic string `json:"topic"`
	RF    int    `json:"rf"`
}

// Transfer hands a partition's leadership to a named replica.
type Transfer struct {
	cluster.PartitionID
	To cluster.BrokerID `json:"to"`
}

// Move changes a partition's replicas. One that only reorders or drops them copies nothing.
type Move struct {
	cluster.PartitionID
	TopicUID string               `json:"topic_uid,omitempty"`
	From     []cluster.BrokerID   `json:"from"`
	To       []cluster.BrokerID   `json:"to"`
	Size     cluster.Maybe[int64] `json:"size_bytes"` // of one replica
	// Dirs names log directories, on brokers that have several: for new replicas, and for those that change disks.
	Dirs []DirChange `json:"dirs,omitempty"`
	// WriteRate is the bytes a second that were written to the partition when its copy was planned; zero if unknown.
	WriteRate int64 `json:"write_bytes_per_second,omitempty"`
	// Lost lists the brokers whose replica the move drops, and which have lost it with a log directory.
	Lost []cluster.BrokerID `json:"lost,omitempty"`
}

// Adding lists the brokers that get a new copy.
func (m Move) Adding() []cluster.BrokerID { return cluster.Without(m.To, m.From...) }

// Removing lists the brokers that lose theirs.
func (m Move) Removing() []cluster.BrokerID { return cluster.Without(m.From, m.To...) }

// Preview is what a plan would cost and how it would leave the cluster.
type Preview struct {
	// Estimate says that the server does the planning, so the figures show a likely outcome.
	Estimate   bool                         `json:"estimate,omitempty"`
	Partitions int                          `json:"partitions"`
	Copies     int                          `json:"copies"` // replicas to copy
	Bytes      cluster.Maybe[int64]         `json:"bytes"`
	LeastBytes cluster.Maybe[int64]         `json:"least_bytes"` // that any plan with this goal must copy
	Time       cluster.Maybe[time.Duration] `json:"time_ns"`     // at the chosen throttle
	Brokers    []BrokerChange               `json:"brokers,omitempty"`
	// Disks lists the log directories of the brokers that have several, where the plan changes any.
	Disks []DiskChange `json:"disks,omitempty"`
	// CrowdedBefore and CrowdedAfter count partitions that are spread over racks worse than they could be.
	CrowdedBefore int        `json:"crowded_before"`
	CrowdedAfter  int        `json:"crowded_after"`
	Survivors     []Survivor `json:"survivors,omitempty"` // of an unclean election
	// Deleted is about how much of one copy is past a shorter retention, and Freed how much of all copies.
	Deleted cluster.Maybe[int64] `json:"deleted_bytes,omitzero"`
	Freed   cluster.Maybe[int64] `json:"freed_bytes,omitzero"`
	// Settings lists every edit of a setting that the plan names. Throttles and cordons are not among them.
	Settings []SettingPreview `json:"settings,omitempty"`
}

// BrokerChange is a broker before and after a plan.
type BrokerChange struct {
	ID     cluster.BrokerID `json:"id"`
	Rack   string           `json:"rack,omitempty"`
	Before Share            `json:"before"`
	After  Share            `json:"after"`
}

// Share is what a broker carries.
type Share struct {
	Replicas int                    `json:"replicas"`
	Leaders  int                    `json:"leaders"`
	Bytes    cluster.Maybe[int64]   `json:"bytes"`
	Disk     cluster.Maybe[float64] `json:"disk"` // from 0 to 1
	// In and Out are estimates of its traffic, as in cluster.Load.
	In  cluster.Maybe[int64] `json:"in_bytes_per_second"`
	Out cluster.Maybe[int64] `json:"out_bytes_per_second"`
}

// Survivor is a live replica of a leaderless partition.
type Survivor struct {
	cluster.PartitionID
	Broker  cluster.BrokerID     `json:"broker"`
	LogEnd  cluster.Maybe[int64] `json:"log_end"`
	AtStake cluster.Maybe[int64] `json:"records_at_stake"` // known to exist beyond its log end
	Chosen  bool                 `json:"chosen"`
}
