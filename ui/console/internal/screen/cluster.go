package screen

import (
	"slices"
	"time"

	"ballast/actions"
	"ballast/actions/job"
	"ballast/actions/job/progress"
	"ballast/cluster"
	"ballast/cluster/units"
	"ballast/cluster/watch"
	"ballast/ui/console/internal/draw"
	"ballast/ui/console/internal/show"
)

// Reading is one poll, with what the journals and the progress meter said at the time.
type Reading struct {
	*watch.View
	History actions.History
	Moves   progress.Report
}

// Cluster is a screen's view of the open cluster. Screens only read it. It is updated in place, so a dialog that
// keeps it sees the latest poll, and work in the background must take a copy of what it needs.
type Cluster struct {
	Reading // its View is nil until the first poll
	Jobs    Jobs
	Now     func() time.Time

	Name     string
	Target   actions.Target // spells the commands that the console suggests
	Pace     actions.Pace   // what forms start with
	ReadOnly string         // why, or ""
	Live     bool           // it is a cluster, and not a snapshot file
	Demo     bool           // it can be broken on demand
	Files    bool           // the user may open and save files
}

// Answered reports whether there is a snapshot to show.
func (c *Cluster) Answered() bool { return c.View != nil && c.Snapshot != nil }

// Locked says why nothing may be changed now, or is "".
func (c *Cluster) Locked() string {
	switch {
	case c.ReadOnly != "":
		return c.ReadOnly
	case !c.Answered():
		return "the cluster has not answered yet"
	case c.Stale(c.Now()):
		return "what you see is " + c.Age(c.Snapshot.TakenAt) + " old, and the cluster may have changed"
	}
	return ""
}

// Advise words a step that changes the cluster. A read-only console has the step's key off, so it uses the second format.
func (c *Cluster) Advise(withKey, withoutKey string, values ...any) draw.Line {
	if c.ReadOnly != "" {
		return show.Prose(withoutKey, values...)
	}
	return show.Prose(withKey, values...)
}

// WhyNoFiles says why no file can be opened or saved, or is "".
func (c *Cluster) WhyNoFiles() string {
	return Unless(c.Files, "files cannot be opened or saved over SSH")
}

// Label is the cluster's name with its id, as a confirmation shows them.
func (c *Cluster) Label() string {
	if c.Snapshot.ClusterID == "" {
		return c.Name
	}
	return c.Name + " (" + c.Snapshot.ClusterID + ")"
}

// Age is how long ago something was.
func (c *Cluster) Age(since time.Time) string { return units.Duration(c.Now().Sub(since)) }

// BrokersThat lists the brokers that pass a test.
func (r Reading) BrokersThat(test func(*cluster.Broker, cluster.Load) bool) []cluster.BrokerID {
	var ids []cluster.BrokerID
	for i := range r.Snapshot.Brokers {
		if b := &r.Snapshot.Brokers[i]; test(b, r.Loads[b.ID]) {
			ids = append(ids, b.ID)
		}
	}
	return ids
}

// Leaving reports a broker whose decommission has begun, and which is still a member.
func (r Reading) Leaving(b *cluster.Broker) bool {
	return b.Membership == cluster.Draining || b.Membership != cluster.Unregistered && slices.Contains(r.History.Leaving, b.ID)
}

// Drained lists the brokers whose decommission lacks only the last step.
func (r Reading) Drained() []cluster.BrokerID {
	if !r.Snapshot.Can(cluster.Unregistering) {
		return nil
	}
	return r.BrokersThat(func(b *cluster.Broker, load cluster.Load) bool { return r.Leaving(b) && load.Replicas == 0 })
}

// Jobs is the cluster's jobs as last read.
type Jobs struct {
	All []*job.Status // the newest first
	Err error         // why the last read failed

	// What only the console that started a job knows of it, by the job's id: the error that stopped it, which may have
	// come before it had a journal, and its plan's advice.
	Failures map[string]error
	Next     map[string][]actions.Advice
}

// Find returns a job, or nil.
func (j Jobs) Find(id string) *job.Status {
	if i := slices.IndexFunc(j.All, func(s *job.Status) bool { return s.ID == id }); i >= 0 {
		return j.All[i]
	}
	return nil
}

// Unfinished is the oldest job that has not ended, or nil. Any that run beside it are short ones.
func (j Jobs) Unfinished() *job.Status {
	for _, status := range slices.Backward(j.All) {
		if !status.State.Ended() {
			return status
		}
	}
	return nil
}
