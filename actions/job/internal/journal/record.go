package journal

import (
	"slices"
	"time"

	"ballast/actions"
	"ballast/actions/internal/step"
	"ballast/actions/job/internal/override"
	"ballast/cluster"
)

// Record is one entry of a journal. The first has Begin; any other has whichever fields it needs.
type Record struct {
	At    time.Time `json:"at"`
	Log   string    `json:"log,omitempty"`
	Begin *Begin    `json:"begin,omitempty"`

	Order   *Order         `json:"order,omitempty"`
	Plan    *actions.Plan  `json:"plan,omitempty"`    // made once the job in Begin.After has ended; it replaces the first
	Cancel  *actions.Steps `json:"cancel,omitempty"`  // these replace the plan's steps
	Planned *actions.Steps `json:"planned,omitempty"` // moves, elections and overrides, added or replaced
	Moves   *Staging       `json:"moves,omitempty"`
	Leaders *Staging       `json:"leaders,omitempty"`
	Roll    *Roll          `json:"roll,omitempty"`

	Throttle int64 `json:"throttle,omitempty"` // the new rate of an automatic throttle
	// ThrottleApplied says that the cluster has acknowledged the throttle of the last order.
	ThrottleApplied bool `json:"throttle_applied,omitempty"`
	// ThrottleMissed goes with it, and names the brokers that were down and have yet to get that throttle.
	ThrottleMissed []cluster.BrokerID `json:"throttle_missed,omitempty"`

	Overrides []override.Note `json:"loans,omitempty"` // settings about to be changed for a while
	Restored  []override.Key  `json:"repaid,omitempty"`
	Changed   []override.Note `json:"changed,omitempty"` // settings about to be changed for good

	Finished     Mark               `json:"finished,omitempty"`
	Withdrawn    Mark               `json:"withdrawn,omitempty"` // written ahead of a request that was then refused
	Unregistered []cluster.BrokerID `json:"unregistered,omitempty"`
	Afterwards   string             `json:"afterwards,omitempty"`
	Unproven     string             `json:"unproven,omitempty"` // why the goal is not known to be met
	End          *End               `json:"end,omitempty"`
}

// LatestVersion is the highest format that this release reads.
const LatestVersion = 2

// Version is the lowest format whose readers act rightly on the record. Older releases share state directories with
// this one, so a record takes a higher version only if they would misread it.
func (r Record) Version() int {
	if r.Throttle > 0 || r.Order != nil && r.Order.AutoThrottle || r.Begin != nil && r.Begin.Plan.Request.Pace.Auto {
		return 2
	}
	if r.Plan != nil || r.Begin != nil && (r.Begin.After != nil || r.Begin.Plan.Request.Leader.Known) {
		return 2
	}
	if r.Planned != nil && slices.ContainsFunc(r.Planned.Moves, func(m actions.Move) bool { return len(m.Dirs) > 0 }) {
		return 2
	}
	if r.Begin != nil && slices.ContainsFunc(r.Begin.Plan.Sequence(), func(s step.Step) bool { return !step.InFirstRelease(s) }) {
		return LatestVersion
	}
	if r.Begin != nil && isNewerRequest(r.Begin.Plan) {
		return 2
	}
	return 1
}

// isNewerRequest reports a plan of old steps whose request the first release cannot read, or would roll back without
// asking about the records that this deletes.
func isNewerRequest(plan *actions.Plan) bool {
	return plan.Request.Kind == actions.Relocate || slices.ContainsFunc(plan.Steps.Settings, cluster.SettingChange.ChangesRetention)
}

// Begin opens a journal.
type Begin struct {
	ID    string        `json:"id"`
	By    string        `json:"by"`
	Plan  *actions.Plan `json:"plan"`
	After *After        `json:"after,omitempty"`
}

// After is the job that a rollback has to end first.
type After struct {
	Job       string `json:"job"`
	Exclusive bool   `json:"exclusive,omitempty"` // the rollback takes that job's place as the one that moves data
}

// Stage is where one partition's move or election stands.
type Stage string

// The stages. Open is written before the request is sent.
const (
	Waiting   Stage = "waiting"
	Open      Stage = "moving"
	Done      Stage = "done"
	Skipped   Stage = "skipped"
	Undone    Stage = "undone"
	Cancelled Stage = "cancelled"
)

// Staging takes partitions to a stage.
type Staging struct {
	Stage      Stage                 `json:"stage"`
	Note       string                `json:"note,omitempty"`
	Rejected   bool                  `json:"rejected,omitempty"` // the last request is known not to have applied
	Partitions []cluster.PartitionID `json:"partitions"`
}

// Outcome is how a job ended.
type Outcome string

// The outcomes.
const (
	JobDone      Outcome = "done"
	JobPartial   Outcome = "partial"
	JobCancelled Outcome = "cancelled"
	JobFailed    Outcome = "failed"
)

// End closes a journal. Only the restoring of settings may follow it.
type End struct {
	Outcome Outcome `json:"state"`
	Error   string  `json:"error,omitempty"`
}

// Mark names a part of a job that is done once. A step that is taken for each broker puts the id in its mark.
type Mark string

// The marks that say something of the job as a whole. Any other is known only to its step.
const (
	Uncordoned      Mark = "uncordon"
	SettingsChanged Mark = "settings"
	Cordoned        Mark = "cordon"
	ServerAsked     Mark = "asked" // a request for one of the server's own operations may have applied
	ProvenEmpty     Mark = "proof"
)
